# A second set of workers, for the nodes that troupe declines. Real Puppet has no
# sandbox: read docs/security.md first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: troupe-puppet
nameSuffix: -puppet
resources:
  - namespace.yaml
  - ../base/worker
patches:
  - target: {kind: Deployment}
    path: deployment.yaml
  - target: {kind: PodDisruptionBudget}
    patch: |
      - op: replace
        path: /spec/selector/matchLabels/app.kubernetes.io~1name
        value: troupe-worker-puppet
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/podSelector/matchLabels/app.kubernetes.io~1name
        value: troupe-worker-puppet
      - op: add
        path: /spec/egress/0/to/0/namespaceSelector
        value: {matchLabels: {kubernetes.io/metadata.name: troupe}}
