# Creates the stream, the consumers and the bucket, which the other users may not.
apiVersion: batch/v1
kind: Job
metadata:
  name: troupe-init
spec:
  # A Job cannot be changed, so it makes way for the next apply.
  ttlSecondsAfterFinished: 60
  template:
    metadata:
      labels:
        app.kubernetes.io/name: troupe-init
        troupe/nats-client: "true"
    spec:
      restartPolicy: OnFailure
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: init
          image: troupe-dispatcher:0.2.0
          command: [/usr/local/bin/dispatcher]
          args:
            - init
            - --nats=tls://nats:4222
            - --tlsca=/run/tls/ca.crt
            - --user=admin
            - --replicas=3
            - --max-job-bytes=1GB
            - --max-code-bytes=6GB
            - --wait=5m
          env:
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: admin}}
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /run/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: troupe-ca}
