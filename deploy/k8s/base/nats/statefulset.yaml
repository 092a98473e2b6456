apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
spec:
  replicas: 3
  serviceName: nats-servers
  # No server is ready until it has a peer.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: nats}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nats}
    spec:
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nats}
      containers:
        - name: nats
          image: nats:2.15.3-alpine
          command: [nats-server]
          args: [--config, /etc/nats/nats.conf]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: ADMIN_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: admin}}
            - name: DISPATCHER_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: dispatcher}}
            - name: WORKER_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: worker}}
            - name: ROUTE_PASSWORD
              valueFrom: {secretKeyRef: {name: troupe-passwords, key: route}}
            - name: ROUTES
              value: >-
                ["nats://route:$(ROUTE_PASSWORD)@nats-0.nats-servers:6222",
                "nats://route:$(ROUTE_PASSWORD)@nats-1.nats-servers:6222",
                "nats://route:$(ROUTE_PASSWORD)@nats-2.nats-servers:6222"]
            - name: GOMEMLIMIT
              value: 1600MiB
          ports:
            - {name: client, containerPort: 4222}
            - {name: cluster, containerPort: 6222}
            - {name: monitor, containerPort: 8222}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: "/healthz?js-server-only=true", port: monitor}
          livenessProbe:
            httpGet: {path: "/healthz?js-enabled-only=true", port: monitor}
            periodSeconds: 30
          lifecycle:
            preStop:
              exec:
                command: [nats-server, --signal, ldm=1]
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nats, readOnly: true}
            - {name: tls, mountPath: /run/tls, readOnly: true}
            - {name: data, mountPath: /data}
      volumes:
        - name: config
          configMap: {name: nats}
        - name: tls
          secret: {secretName: troupe-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 12Gi}
