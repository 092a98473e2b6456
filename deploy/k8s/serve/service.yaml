# The balancer must pass TCP through, since a node is known only by its own handshake.
apiVersion: v1
kind: Service
metadata:
  name: troupe-serve
spec:
  type: LoadBalancer
  selector: {app.kubernetes.io/name: troupe-serve}
  ports:
    - {name: puppet, port: 8140, targetPort: puppet}
