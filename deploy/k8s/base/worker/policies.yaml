apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: troupe-worker
spec:
  maxUnavailable: 25%
  selector:
    matchLabels: {app.kubernetes.io/name: troupe-worker}
---
# A worker reaches NATS and DNS, and nothing else.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: troupe-worker
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: troupe-worker}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 8080}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nats}
      ports: [{port: 4222}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
