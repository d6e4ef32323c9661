apiVersion: pyrra.dev/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: checkout-errors
  namespace: shop
  labels: {pyrra.dev/team: payments, app: checkout}
  annotations: {pyrra.dev/runbook: "https://example.org/{{ $labels.handler }}"}
spec:
  description: Checkout answers
  target: "99.9"
  window: 4w
  indicator:
    ratio:
      errors: {metric: 'http_requests_total{job="checkout",code=~"5.."}'}
      total: {metric: 'http_requests_total{job="checkout"}'}
      grouping: [handler]
  alerting:
    name: CheckoutBurn
    absentName: CheckoutSilent
    severities: {fastBurn: page, mediumBurn: page}
---
# Pyrra's file mode reads neither apiVersion nor kind, and takes any name.
metadata: {name: Checkout_Latency}
spec:
  target: 90
  window: 1w
  indicator:
    latency:
      success: {metric: 'duration_seconds_bucket{job="checkout",le="0.50"}'}
      total: {metric: 'duration_seconds_count{job="checkout"}'}
---
apiVersion: pyrra.dev/v1
kind: ServiceLevelObjective
metadata: {name: fast-and-right}
spec:
  target: "99"
  window: 4w
  partial_response_strategy: warn
  alerting: {burnrates: false, absent: false}
  indicator:
    latency:
      success: {metric: 'duration_seconds_bucket{job="checkout",code="200",le="0.5"}'}
      total: {metric: 'duration_seconds_count{job="checkout"}'}
---
apiVersion: pyrra.dev/v1alpha1
kind: ServiceLevelObjective
metadata: {name: native}
spec:
  target: "99"
  window: 4w
  alerting: {disabled: true}
  indicator:
    latencyNative: {latency: 500ms, total: {metric: native_seconds}}
---
apiVersion: pyrra.dev/v1alpha1
kind: ServiceLevelObjective
metadata: {name: probes}
spec:
  target: "99"
  window: 4w
  alerting: {disabled: true}
  indicator:
    bool_gauge: {metric: probe_success}
