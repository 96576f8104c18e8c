apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gcasun
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: gcasun }
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Pods # needs prometheus-adapter, or another source of custom metrics
      pods:
        metric: { name: gcasun_inflight_requests }
        target: { type: AverageValue, averageValue: "16" } # a quarter of GCASUN_MAX_REQUESTS
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gcasun
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: gcasun }
