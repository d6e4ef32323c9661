apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: checkout
spec:
  forProvider:
    target: {{ .Values.target }}
    description: Checkout answers without errors
    indicator:
      ratio:
        errors: http_requests_total{job="checkout",code=~"5.."}
        total: http_requests_total{job="checkout"}
    alerting:
      annotations:
        # The outer braces are Helm's. The inner ones reach the ruler.
        runbook_url: 'https://runbooks.example.org/checkout?cluster={{ "{{ $labels.cluster }}" }}'
