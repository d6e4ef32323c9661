# Fails a Flagger canary's checks while an SLO's budget is too low. In the Canary's analysis:
#
#   metrics:
#     - name: error-budget
#       templateRef: {name: error-budget}
#       templateVariables: {slo: shop/checkout, cluster: eu}
#       thresholdRange: {min: 0}    # in per cent
#       interval: 1m
#
# Flagger fails a check that has no result, so a canary is never promoted without data.
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata:
  name: error-budget
spec:
  provider:
    type: prometheus
    address: https://mimir.example.org/prometheus
    headers: {X-Scope-OrgID: [prod]}
  # Of several series Flagger would take the last, so min makes them one.
  query: |
    100 * min(slo:error_budget_remaining:ratio{slo="{{ variables.slo }}",cluster="{{ variables.cluster }}"})
    and count(slo:errors:rate5m{slo="{{ variables.slo }}",cluster="{{ variables.cluster }}"})
    unless count(ALERTS{alertname="SLOMetricAbsent",slo="{{ variables.slo }}",cluster="{{ variables.cluster }}"})
