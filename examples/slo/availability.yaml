apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: search
spec:
  forProvider:
    target: 99.9
    indicator:
      ratio:
        errors: http_requests_total{job="search",code=~"5.."}
        total: http_requests_total{job="search"}
