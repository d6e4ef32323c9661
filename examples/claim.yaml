# An application team's whole setup: two SLOs, and where their alerts go.
# Apply the same file in every cluster.
apiVersion: platform.slo.crossplane.io/v1alpha1
kind: ServiceLevelClaim
metadata:
  name: checkout
spec:
  receiver:
    type: webhook
    settings: {url: "http://127.0.0.1:9099/payments"}
  slos:
    - name: availability
      target: 99.9
      indicator:
        ratio:
          errors: http_requests_total{job="checkout",code=~"5.."}
          total: http_requests_total{job="checkout"}
    - name: latency
      target: 99
      indicator:
        latency:
          histogram: http_request_duration_seconds{job="checkout"}
          threshold: 0.3
