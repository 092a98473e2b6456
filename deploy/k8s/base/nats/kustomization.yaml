apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - statefulset.yaml
  - services.yaml
  - policies.yaml
configMapGenerator:
  - name: nats
    files:
      - nats.conf
      - permissions.conf
