# Holds an Argo Rollout while an SLO's budget is too low. Use it as the first step:
#
#   steps:
#     - analysis:
#         templates: [{templateName: error-budget}]
#         args: [{name: slo, value: shop/checkout}, {name: cluster, value: eu}]
#
# With too little budget, the rollout is aborted. Without data, it pauses for a person.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: error-budget
spec:
  args:
    - name: slo
    - name: cluster # Leave it empty for an SLO with scope: Fleet.
    - {name: min-budget, value: "0"} # In per cent.
  metrics:
    - name: error-budget
      successCondition: len(result) == 1 && result[0] >= {{args.min-budget}}
      failureCondition: len(result) == 1 && result[0] < {{args.min-budget}}
      provider:
        prometheus:
          address: https://mimir.example.org/prometheus
          headers: [{key: X-Scope-OrgID, value: prod}]
          # One number, in per cent. There is none while the SLO has no data, or its errors are not recorded.
          query: |
            100 * min(slo:error_budget_remaining:ratio{slo="{{args.slo}}",cluster="{{args.cluster}}"})
            and count(slo:errors:rate5m{slo="{{args.slo}}",cluster="{{args.cluster}}"})
            unless count(ALERTS{alertname="SLOMetricAbsent",slo="{{args.slo}}",cluster="{{args.cluster}}"})
