version: prometheus/v1
service: shop
labels: {team: payments, cluster: main, tier: 2}
slos:
  - name: orders
    objective: 99.9
    sli:
      events:
        error_query: sum by (handler) (rate(http_requests_total{code=~"5.."}[{{.window}}]))
        total_query: sum by (handler) (rate(http_requests_total[{{ .window }}]))
    alerting:
      name: OrdersFail
      labels: {severity: chat}
      page_alert:
        labels: {severity: phone}
  - name: slow
    objective: 99
    plugins:
      chain:
        - {id: sloth.dev/contrib/rule_intervals/v1, config: {interval: {default: 2m}}}
        - {id: sloth.dev/contrib/error_budget_exhausted_alert/v1, config: {alert_labels: {severity: info}}}
    sli:
      events:
        error_query: |
          sum(rate(duration_seconds_count[{{.window}}]))
          - sum(rate(duration_seconds_bucket{le="0.5"}[{{.window}}]))
        total_query: sum(rate(duration_seconds_count[{{.window}}]))
    alerting:
      page_alert: {disable: true}
      ticket_alert: {disable: true}
---
apiVersion: sloth.slok.dev/v1
kind: PrometheusServiceLevel
metadata: {name: edge, namespace: network}
spec:
  service: edge
  slos:
    - name: reachable
      objective: 95
      sli:
        raw:
          errorRatioQuery: 1 - avg(avg_over_time(probe_success[{{.window}}]))
      alerting:
        name: EdgeDown
        ticketAlert: {disable: true}
        page_alert: {disable: true}
