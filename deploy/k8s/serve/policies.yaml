apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: troupe-serve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: troupe-serve}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: troupe-serve
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: troupe-serve}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8140}]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 8080}]
