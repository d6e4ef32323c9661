# In a Helm chart, write the range as [{{ "{{.window}}" }}].
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: invoices
spec:
  forProvider:
    target: 99
    labels: {team: billing}
    indicator:
      query:
        errors: sum(rate(invoices_total{result=~"lost|late"}[{{.window}}]))
        total: sum(rate(invoices_total[{{.window}}]))
    alerting:
      page:
        windows: [{short: 10m, long: 2h, budgetPercent: 3}]
