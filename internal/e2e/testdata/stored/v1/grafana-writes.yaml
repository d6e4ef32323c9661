body: |
  name: checkout
  rules:
      - record: slo:events:rate5m
        expr: |-
          (sum by (cluster) (rate(http_requests_total{cluster="eu",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * max by (cluster) (last_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1h]))
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu live=epwdt7wprh of=ServiceLevelObjective~stored-grafana~stored-grafana/checkout hold.epwdt7wprh=eu~e4nrxymzqb~sk0000
        labels:
          slo: stored-grafana/checkout
      - record: slo:errors:rate5m
        expr: |-
          (sum by (cluster) (((http_requests_total{cluster="eu",code=~"5..",job="checkout"} unless http_requests_total{cluster="eu",code=~"5..",job="checkout"} offset 5m) / 285 <= 2 * rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) > rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m]) or rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        labels:
          slo: stored-grafana/checkout
      - record: slo:objective:ratio
        expr: |-
          (label_replace(vector(1), "cluster", "eu", "", "")) * 0.999
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        labels:
          namespace: stored-grafana
          slo: stored-grafana/checkout
      - record: slo:error_budget_remaining:ratio
        expr: |-
          1 - (clamp_max((2 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[29d23h56m:2m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / 43200 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[3h15m]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[3h15m:13m] offset 3h15m) or avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[30d:13m])), 1) >= 0 or on (cluster) 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / 0.001
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        labels:
          namespace: stored-grafana
          slo: stored-grafana/checkout
      - alert: ErrorBudgetBurn
        expr: |-
          ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 0.75) / 56.75) / 0.001 > 14.4 and slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"} / slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"} > 0.0144) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 0.75) / 356.75) / 0.001 > 6 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[30m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[30m]) > 0.006)
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        labels:
          namespace: stored-grafana
          severity: critical
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: ErrorBudgetBurn
        expr: |-
          (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / 1440 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1d:4m])), 1) / 0.001 > 3 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[2h:4m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[2h:4m]) > 0.003) or (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[2d23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}) / 4320 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[3d:4m])), 1) / 0.001 > 1 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="stored-grafana/checkout"}[6h:4m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="stored-grafana/checkout"}[6h:4m]) > 0.001)
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        labels:
          namespace: stored-grafana
          severity: warning
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: SLOMetricAbsent
        expr: |-
          max by (cluster) (slo:objective:ratio{cluster="eu",slo="stored-grafana/checkout"}) unless on (cluster) http_requests_total{cluster="eu",job="checkout"}
          # provider-slo:v1 key=SLO~stored-grafana/checkout~eu
        for: 2m
        labels:
          namespace: stored-grafana
          severity: warning
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} has no data, so it cannot alert on errors
header:
  Content-Type:
  - application/yaml
  X-Grafana-Alerting-Datasource-Uid:
  - prometheus
method: POST
path: /api/convert/prometheus/config/v1/rules/eu
---
body: |
  {"name":"payments","settings":{"password":"stored","url":"https://example.org/payments"},"type":"webhook","uid":"slo-344ev2l4o6-000"}
method: POST
path: /api/v1/provisioning/contact-points
---
body: |
  {"name":"weekend","time_intervals":[{"weekdays":["saturday","sunday"]}]}
method: POST
path: /api/v1/provisioning/mute-timings
---
body: |
  name: node
  interval: 1m
  rules:
      - alert: Down
        expr: |-
          up == 0
          # provider-slo:v1 key=RuleGroup~stored-grafana/node
        for: 5m
        annotations:
          __provider_slo__: live=w623n3dtct set=interval~1m of=RuleGroup~stored-grafana~node hold.w623n3dtct=eu~dmqkzy2yxh~sk0000,us~jtq4rx3yhr~sk0000
header:
  Content-Type:
  - application/yaml
  X-Grafana-Alerting-Datasource-Uid:
  - prometheus
method: POST
path: /api/convert/prometheus/config/v1/rules/fleet
---
body: |
  name: checkout
  rules:
      - record: slo:events:rate5m
        expr: |-
          (sum by (cluster) (rate(http_requests_total{cluster="us",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * max by (cluster) (last_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1h]))
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us live=izr5i5cjff of=ServiceLevelObjective~stored-grafana~stored-grafana/checkout hold.izr5i5cjff=us~wok6qqz2cg~sk0000
        labels:
          slo: stored-grafana/checkout
      - record: slo:errors:rate5m
        expr: |-
          (sum by (cluster) (((http_requests_total{cluster="us",code=~"5..",job="checkout"} unless http_requests_total{cluster="us",code=~"5..",job="checkout"} offset 5m) / 285 <= 2 * rate(http_requests_total{cluster="us",code=~"5..",job="checkout"}[5m])) > rate(http_requests_total{cluster="us",code=~"5..",job="checkout"}[5m]) or rate(http_requests_total{cluster="us",code=~"5..",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        labels:
          slo: stored-grafana/checkout
      - record: slo:objective:ratio
        expr: |-
          (label_replace(vector(1), "cluster", "us", "", "")) * 0.999
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        labels:
          namespace: stored-grafana
          slo: stored-grafana/checkout
      - record: slo:error_budget_remaining:ratio
        expr: |-
          1 - (clamp_max((2 * (sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[29d23h56m:2m] offset 1ms) or 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / 43200 / (avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[3h15m]) unless present_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[3h15m:13m] offset 3h15m) or avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[30d:13m])), 1) >= 0 or on (cluster) 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / 0.001
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        labels:
          namespace: stored-grafana
          slo: stored-grafana/checkout
      - alert: ErrorBudgetBurn
        expr: |-
          ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 0.75) / 56.75) / 0.001 > 14.4 and slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"} / slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"} > 0.0144) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 0.75) / 356.75) / 0.001 > 6 and sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[30m]) / sum_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[30m]) > 0.006)
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        labels:
          namespace: stored-grafana
          severity: critical
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: ErrorBudgetBurn
        expr: |-
          (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / 1440 / (avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1d:4m])), 1) / 0.001 > 3 and sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[2h:4m]) / sum_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[2h:4m]) > 0.003) or (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[2d23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) + 3 * slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}) / 4320 / (avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[3d:4m])), 1) / 0.001 > 1 and sum_over_time(slo:errors:rate5m{cluster="us",slo="stored-grafana/checkout"}[6h:4m]) / sum_over_time(slo:events:rate5m{cluster="us",slo="stored-grafana/checkout"}[6h:4m]) > 0.001)
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        labels:
          namespace: stored-grafana
          severity: warning
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: SLOMetricAbsent
        expr: |-
          max by (cluster) (slo:objective:ratio{cluster="us",slo="stored-grafana/checkout"}) unless on (cluster) http_requests_total{cluster="us",job="checkout"}
          # provider-slo:v1 key=SLO~stored-grafana/checkout~us
        for: 2m
        labels:
          namespace: stored-grafana
          severity: warning
          slo: stored-grafana/checkout
        annotations:
          summary: SLO stored-grafana/checkout in cluster {{ index $labels "cluster" }} has no data, so it cannot alert on errors
header:
  Content-Type:
  - application/yaml
  X-Grafana-Alerting-Datasource-Uid:
  - prometheus
method: POST
path: /api/convert/prometheus/config/v1/rules/us
---
body: |
  name: jobs
  interval: 1m
  rules:
      - record: job:up:sum
        expr: |-
          sum by (job) (up)
          # provider-slo:v1 key=RuleNamespace~stored-grafana/platform live=s5ihyflqof of=RuleNamespace~stored-grafana~platform hold.s5ihyflqof=eu~dmslxlvdoh~sk0000,us~r2zsuwrzr6~sk0000
header:
  Content-Type:
  - application/yaml
  X-Grafana-Alerting-Datasource-Uid:
  - prometheus
method: POST
path: /api/convert/prometheus/config/v1/rules/platform
---
body: '{"receiver":"by-hand","group_by":["slo"],"routes":[{"receiver":"by-hand","object_matchers":[["severity","=","info"]],"routes":[{"object_matchers":[["provider_slo","=","never"],["provider_slo","=","v1
  key=NotificationPolicy~root"]]}]},{"receiver":"payments","object_matchers":[["team","=","payments"]],"mute_time_intervals":["weekend"],"routes":[{"object_matchers":[["provider_slo","=","never"],["provider_slo","=","v1
  key=NotificationRoute~stored-grafana/payments live=mszy6lotli priority=10 of=NotificationRoute~stored-grafana~payments
  hold.mszy6lotli=eu~ims5qmoqk4~sk0000,us~li3krnz4q5~sk0000"]]}]},{"receiver":"dba","object_matchers":[["team","=","db"]],"routes":[{"receiver":"by-hand","object_matchers":[["env","=~","dev|test"]]}]},{"receiver":"by-hand","object_matchers":[["team","=","web"]],"continue":true},{"object_matchers":[["provider_slo","=","never"],["provider_slo","=","v1
  key=ContactPoint~payments live=pervlkva4g sent=tczqnxgffa~w3u3uporp4,yhf6ewmq3q~aapk3ydxmx
  from=tczqnxgffa of=ContactPoint~stored-grafana~payments hold.pervlkva4g=eu~tczqnxgffa~sk0000,us~yhf6ewmq3q~sk0000"]]},{"object_matchers":[["provider_slo","=","never"],["provider_slo","=","v1
  key=MuteTiming~weekend live=dncywlxbmy of=MuteTiming~stored-grafana~weekend hold.dncywlxbmy=eu~jlyjkssk5m~sk0000,us~gqwsnkzddd~sk0000"]]},{"object_matchers":[["provider_slo","=","never"],["provider_slo","=","v1
  key=NotificationPolicy~root live=ljrzses7ix earlier=eyJyZWNlaXZlciI6ImJ5LWhhbmQiLCJncm91cFdhaXQiOiIxbSIsInN0b3JlZCI6IntcImdyb3VwX3dhaXRcIjpcIjFtXCIsXCJyZWNlaXZlclwiOlwiYnktaGFuZFwifSJ9
  of=NotificationPolicy~stored-grafana~root hold.ljrzses7ix=eu~ejjbaq2h4j~sk0000,us~pdeoxb3kn6~sk0000
  of=NotificationPolicy~stored-grafana~rival wait=us~7k2daujps7~sk0000"]]}]}'
header:
  X-Disable-Provenance:
  - "true"
method: PUT
path: /api/v1/provisioning/policies
