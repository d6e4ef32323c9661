# An SLO and a hand-written alert in one group. Neither the group nor the
# namespace can be deleted while something uses it.
# It chooses its ruler namespace, so with tenancy it needs a trusted namespace.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata:
  name: warehouse
spec: {}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata:
  name: stock
spec:
  forProvider:
    namespaceRef: {name: warehouse}
    interval: 30s
    labels: {team: warehouse}
    rules:
      - alert: StockQueueStuck
        expr: max by (cluster) (stock_queue_oldest_seconds) > 600
        for: 5m
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: stock-updates
spec:
  forProvider:
    groupRef: {name: stock}
    target: 99.5
    indicator:
      ratio:
        good: stock_updates_total{result="applied"}
        total: stock_updates_total
