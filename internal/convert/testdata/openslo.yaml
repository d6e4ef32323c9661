apiVersion: openslo/v1alpha
kind: SLO
metadata: {name: alpha, displayName: Orders succeed}
spec:
  service: shop
  budgetingMethod: Occurrences
  timeWindows: [{count: 4, unit: Week, isRolling: true}]
  objectives:
    - target: 0.999
      ratioMetrics:
        good: {source: prometheus, queryType: promql, query: 'sum(rate(http_requests_total{code="200"}[{{.window}}]))'}
        total: {source: prometheus, queryType: promql, query: 'sum(rate(http_requests_total[{{.window}}]))'}
    - target: 0.99
      ratioMetrics:
        good: {source: prometheus, queryType: promql, query: 'sum(rate(duration_seconds_bucket{le="0.5"}[1m]))'}
        total: {source: prometheus, queryType: promql, query: 'sum(rate(duration_seconds_count[1m]))'}
---
- apiVersion: openslo/v1
  kind: SLO
  metadata:
    name: referring
    labels: {team: [payments], env: prod}
  spec:
    service: shop
    indicatorRef: failures
    timeWindow: [{duration: 30d, isRolling: true}]
    objectives: [{targetPercent: 99.5}]
    alertPolicies: [{alertPolicyRef: urgent}]
- apiVersion: openslo/v1
  kind: SLI
  metadata: {name: failures}
  spec:
    ratioMetric:
      counter: true
      bad: {metricSource: {type: Prometheus, spec: {query: 'sum by (handler) (http_requests_total{code="500"})'}}}
      total: {metricSource: {type: Prometheus, spec: {query: sum by (handler) (http_requests_total)}}}
- apiVersion: openslo/v1
  kind: AlertPolicy
  metadata: {name: urgent}
  spec:
    alertWhenBreaching: true
    alertWhenNoData: true
    conditions:
      - kind: AlertCondition
        metadata: {name: fast}
        spec:
          severity: phone
          condition: {kind: burnrate, op: gt, threshold: 10, lookbackWindow: 2h, alertAfter: 5m}
- apiVersion: openslo/v1
  kind: SLO
  metadata: {name: raw}
  spec:
    service: edge
    timeWindow: [{duration: 1w, isRolling: true}]
    objectives: [{target: 0.95}]
    indicator:
      spec:
        ratioMetric:
          rawType: success
          raw: {metricSource: {type: Prometheus, spec: {query: probe_success}}}
---
apiVersion: openslo.com/v1
kind: SLO
metadata:
  name: osko
  namespace: shop
  labels: {label.osko.dev/team: payments, app: shop}
  annotations: {osko.dev/datasourceRef: central}
spec:
  service: shop
  timeWindow: [{duration: 28d, isRolling: true}]
  objectives: [{target: "0.99"}]
  indicator:
    metadata: {name: fast}
    spec:
      ratioMetric:
        good: {metricSource: {metricSourceRef: central, spec: {query: 'duration_seconds_bucket{le="0.5"}'}}}
        total: {metricSource: {metricSourceRef: central, spec: {query: duration_seconds_count}}}
---
apiVersion: openslo.com/v1
kind: Datasource
metadata: {name: central}
spec:
  type: mimir
  connectionDetails: {address: "https://mimir.example.org", sourceTenants: [a, b], targetTenant: a}
