namespace: Team/Payments
groups:
  - name: orders
    interval: 30s
    evaluation_delay: 1m
    labels: {team: payments}
    rules:
      - record: orders:rate5m
        expr: |
          sum(rate(orders_total[5m]))
      - {alert: Always, expr: 1, for: 0s, labels: {paged: no, level: 3}, annotations: {summary: "{{ $value }} $1"}}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nodes
  namespace: monitoring
  uid: 0b5c
  annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
spec:
  groups:
    - name: nodes
      partial_response_strategy: abort
      rules:
        - {alert: NodeDown, expr: up == 0, for: 5m, keep_firing_for: 1m}
