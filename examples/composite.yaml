# The same API as the claim, in the form that Crossplane 2 prefers.
apiVersion: platform.slo.crossplane.io/v1alpha1
kind: ServiceLevel
metadata:
  name: delivery
spec:
  receiver:
    type: webhook
    settings: {url: "http://127.0.0.1:9099/delivery"}
  labels: {team: delivery}
  slos:
    - name: availability
      target: 99.9
      indicator:
        ratio:
          errors: http_requests_total{job="delivery",code=~"5.."}
          total: http_requests_total{job="delivery"}
