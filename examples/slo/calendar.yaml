# 99.9 % in each calendar month. The budget is full again at midnight on the first, in Berlin.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: orders
  labels: {database: orders}
spec:
  forProvider:
    target: 99.9
    calendar: {period: Month, timeZone: Europe/Berlin}
    indicator:
      ratio:
        errors: http_requests_total{job="orders",code=~"5.."}
        total: http_requests_total{job="orders"}
