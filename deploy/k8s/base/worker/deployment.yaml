# There is no count of replicas here, so that an apply does not undo an autoscaler's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: troupe-worker
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: troupe-worker}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: troupe-worker
        troupe/nats-client: "true"
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Time to finish the jobs in hand. Those cut short go to another worker.
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: troupe-worker:0.2.0
          command: [/usr/local/bin/worker]
          args:
            - --nats=tls://nats:4222
            - --tlsca=/run/tls/ca.crt
            - --user=worker
            - --name=$(POD_NAME)
            - --listen=0.0.0.0:8080
            - --log-format=json
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: worker}}
          ports:
            - {name: monitor, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: monitor}
            timeoutSeconds: 5
          # The limits set the number of slots and the size of the caches.
          resources:
            requests: {cpu: "4", memory: 2Gi}
            limits: {cpu: "4", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /run/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: troupe-ca}
