# For a cluster without KEDA. A worker with jobs uses all of its cores.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: troupe-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: troupe-worker}
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 50}
