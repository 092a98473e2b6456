- {op: replace, path: /spec/selector/matchLabels/app.kubernetes.io~1name, value: troupe-worker-puppet}
- {op: replace, path: /spec/template/metadata/labels/app.kubernetes.io~1name, value: troupe-worker-puppet}
- {op: replace, path: /spec/template/spec/containers/0/image, value: "troupe-worker-puppet:0.2.0"}
- {op: replace, path: /spec/template/spec/containers/0/args/0, value: "--nats=tls://nats.troupe:4222"}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --puppet-only}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --puppet-jobs=4}
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --cache-size=256MB}
- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: HOME, value: /tmp}}
- {op: replace, path: /spec/template/spec/containers/0/resources/requests/memory, value: 4Gi}
- {op: replace, path: /spec/template/spec/containers/0/resources/limits/memory, value: 4Gi}
# Puppet reads its code from disk.
- {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: scratch, mountPath: /tmp}}
- {op: add, path: /spec/template/spec/volumes/-, value: {name: scratch, emptyDir: {sizeLimit: 8Gi}}}
# It sees that code through a mount namespace, which the runtime's default profiles forbid.
# The worker still runs as no root, and without capabilities.
- {op: replace, path: /spec/template/spec/securityContext/seccompProfile, value: {type: Unconfined}}
- {op: add, path: /spec/template/spec/securityContext/appArmorProfile, value: {type: Unconfined}}
