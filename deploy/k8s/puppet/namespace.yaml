# These pods make mount namespaces, which the restricted and the baseline profile both forbid.
# So they live apart, and the other pods stay restricted.
apiVersion: v1
kind: Namespace
metadata:
  name: troupe-puppet
  labels:
    pod-security.kubernetes.io/enforce: privileged
