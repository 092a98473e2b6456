apiVersion: apps/v1
kind: Deployment
metadata:
  name: troupe-serve
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: troupe-serve}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: troupe-serve
        troupe/nats-client: "true"
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Time for the balancer to let go, and then to finish the requests in hand.
      terminationGracePeriodSeconds: 330
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: serve
          image: troupe-dispatcher:0.2.0
          command: [/usr/local/bin/dispatcher]
          args:
            - serve
            - --config=/run/config/troupe.yaml
            - --environmentpath=/etc/puppetlabs/code/environments
            - --ssldir=/run/ssl
            - --certname=troupe
            - --listen=0.0.0.0:8140
            - --monitor=0.0.0.0:8080
            - --log-format=json
            - --nats=tls://nats:4222
            - --tlsca=/run/tls/ca.crt
            - --user=dispatcher
          env:
            - name: NATS_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: dispatcher}}
          ports:
            - {name: puppet, containerPort: 8140}
            - {name: monitor, containerPort: 8080}
          startupProbe:
            httpGet: {path: /livez, port: monitor}
            periodSeconds: 2
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /livez, port: monitor}
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 10}
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: code, mountPath: /etc/puppetlabs/code, readOnly: true}
            - {name: config, mountPath: /run/config, readOnly: true}
            - {name: ssl, mountPath: /run/ssl, readOnly: true}
            - {name: tls, mountPath: /run/tls, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: code
          persistentVolumeClaim: {claimName: troupe-code, readOnly: true}
        - name: config
          configMap: {name: troupe-serve}
        - name: ssl
          secret:
            secretName: troupe-ssl
            items:
              - {key: ca.pem, path: certs/ca.pem}
              - {key: crl.pem, path: crl.pem}
              - {key: cert.pem, path: certs/troupe.pem}
              - {key: key.pem, path: private_keys/troupe.pem}
        - name: tls
          secret: {secretName: troupe-ca}
        - name: scratch
          emptyDir: {}
