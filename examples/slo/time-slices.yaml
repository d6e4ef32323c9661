# The 95th percentile is under 300 ms in 99 % of all minutes.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: catalog-latency
spec:
  forProvider:
    target: 99
    indicator:
      timeSlice:
        query: histogram_quantile(0.95, sum by (le) (rate(http_request_duration_seconds_bucket{job="catalog"}[{{.window}}])))
        op: lt
        value: 0.3
        slice: 1m
        missing: Good
