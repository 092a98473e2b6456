# Compiles a fleet once. The claim troupe-work is yours to make, with code/ and facts/ in it.
apiVersion: batch/v1
kind: Job
metadata:
  name: troupe-compile
spec:
  # A node that does not compile will not compile the second time either.
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        app.kubernetes.io/name: troupe-dispatcher
        troupe/nats-client: "true"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532
      containers:
        - name: dispatcher
          image: troupe-dispatcher:0.2.0
          command: [/usr/local/bin/dispatcher]
          args:
            - compile
            - --nats=tls://nats:4222
            - --tlsca=/run/tls/ca.crt
            - --user=dispatcher
            - --wait=5m
            - --code=/fleet/code
            - --facts=/fleet/facts
            - --out=/fleet/catalogs
          env:
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: dispatcher}}
          resources:
            requests: {cpu: "2", memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: fleet, mountPath: /fleet}
            - {name: scratch, mountPath: /tmp}
            - {name: tls, mountPath: /run/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: troupe-ca}
        - name: fleet
          persistentVolumeClaim: {claimName: troupe-work}
        - name: scratch
          emptyDir: {}
