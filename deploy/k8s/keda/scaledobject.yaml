apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: troupe-worker
spec:
  scaleTargetRef:
    name: troupe-worker
  minReplicaCount: 1
  maxReplicaCount: 16
  pollingInterval: 5
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats-servers.troupe.svc.cluster.local:8222
        account: TROUPE
        stream: JOBS
        consumer: native
        # The slots of one pod. A dispatcher queues two jobs for each slot that it
        # sees, so the pool doubles for as long as a batch has more.
        lagThreshold: "4"
