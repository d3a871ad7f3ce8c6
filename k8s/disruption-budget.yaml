apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cluster-health-api
spec:
  maxUnavailable: 1
  # The unready pod of a stalled rollout must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: cluster-health-api
