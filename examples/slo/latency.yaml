# One budget for each handler. A quiet handler does not page on a few slow requests.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: search-latency
spec:
  forProvider:
    target: 99
    window: 28d
    description: Search answers within 300 ms
    indicator:
      latency:
        histogram: http_request_duration_seconds{job="search"}
        threshold: 0.3
    groupBy: [handler]
    labels: {team: search}
    alerting:
      minErrors: 5
      exhausted: {}
