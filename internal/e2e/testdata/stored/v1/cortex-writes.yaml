body: |
  name: node
  interval: 1m
  rules:
      - alert: Down
        expr: |-
          up == 0
          # provider-slo:v1 key=RuleGroup~stored-cortex/node live=eaycvmj427 set=interval~1m of=RuleGroup~stored-cortex~node hold.eaycvmj427=eu~pvlfg3mrav~sk0000,us~dvxomwdtc5~sk0000
        for: 5m
method: POST
path: /api/v1/rules/node
---
body: |
  name: checkout
  rules:
      - record: slo:events:rate5m
        expr: |-
          (sum by (cluster) (rate(http_requests_total{cluster=~"eu|us",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * max by (cluster) (last_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1h]))
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts live=3kas4l3nts of=ServiceLevelObjective~stored-cortex~stored-cortex/checkout hold.3kas4l3nts=eu~fhrumoepdn~sk0000,us~hct25vuphv~sk0000
        labels:
          slo: stored-cortex/checkout
      - record: slo:errors:rate5m
        expr: |-
          (sum by (cluster) (((http_requests_total{cluster=~"eu|us",code=~"5..",job="checkout"} unless http_requests_total{cluster=~"eu|us",code=~"5..",job="checkout"} offset 5m) / 285 <= 2 * rate(http_requests_total{cluster=~"eu|us",code=~"5..",job="checkout"}[5m])) > rate(http_requests_total{cluster=~"eu|us",code=~"5..",job="checkout"}[5m]) or rate(http_requests_total{cluster=~"eu|us",code=~"5..",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        labels:
          slo: stored-cortex/checkout
      - record: slo:objective:ratio
        expr: |-
          (label_replace(vector(1), "cluster", "eu", "", "") or label_replace(vector(1), "cluster", "us", "", "")) * 0.999
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        labels:
          namespace: stored-cortex
          slo: stored-cortex/checkout
      - record: slo:error_budget_remaining:ratio
        expr: |-
          1 - (clamp_max((2 * (sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[29d23h56m:2m] offset 1ms) or 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / 43200 / (avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[3h15m]) unless present_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[3h15m:13m] offset 3h15m) or avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[30d:13m])), 1) >= 0 or on (cluster) 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / 0.001
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        labels:
          namespace: stored-cortex
          slo: stored-cortex/checkout
      - alert: ErrorBudgetBurn
        expr: |-
          ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 0.75) / 56.75) / 0.001 > 14.4 and slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"} / slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"} > 0.0144) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 0.75) / 356.75) / 0.001 > 6 and sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[30m]) / sum_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[30m]) > 0.006)
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        labels:
          namespace: stored-cortex
          severity: critical
          slo: stored-cortex/checkout
        annotations:
          summary: SLO stored-cortex/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: ErrorBudgetBurn
        expr: |-
          (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / 1440 / (avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1d:4m])), 1) / 0.001 > 3 and sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[2h:4m]) / sum_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[2h:4m]) > 0.003) or (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[2d23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) + 3 * slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}) / 4320 / (avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[3d:4m])), 1) / 0.001 > 1 and sum_over_time(slo:errors:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[6h:4m]) / sum_over_time(slo:events:rate5m{cluster=~"eu|us",slo="stored-cortex/checkout"}[6h:4m]) > 0.001)
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        labels:
          namespace: stored-cortex
          severity: warning
          slo: stored-cortex/checkout
        annotations:
          summary: SLO stored-cortex/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
      - alert: SLOMetricAbsent
        expr: |-
          max by (cluster) (slo:objective:ratio{cluster=~"eu|us",slo="stored-cortex/checkout"}) unless on (cluster) http_requests_total{cluster=~"eu|us",job="checkout"}
          # provider-slo:v1 key=SLO~stored-cortex/checkout fold=cluster~3kas4l3nts
        for: 2m
        labels:
          namespace: stored-cortex
          severity: warning
          slo: stored-cortex/checkout
        annotations:
          summary: SLO stored-cortex/checkout in cluster {{ index $labels "cluster" }} has no data, so it cannot alert on errors
method: POST
path: /api/v1/rules/checkout
---
body: |
  name: jobs
  rules:
      - record: job:up:sum
        expr: |-
          sum by (job) (up)
          # provider-slo:v1 key=RuleNamespace~stored-cortex/platform live=xzlbkt3qzr of=RuleNamespace~stored-cortex~platform hold.xzlbkt3qzr=eu~xv5iy2ngxy~sk0000,us~rticsnkpj4~sk0000
method: POST
path: /api/v1/rules/platform
---
body: |
  template_files:
      hand.tmpl: "  {{ define \"hand\" }}\nmade\n{{ end }}"
  alertmanager_config: "# Ask the platform team before editing.\nglobal: {smtp_auth_password: hand-made-password}\ntemplates: [hand.tmpl]\nroute:\n  receiver: by-hand\n  group_by: [slo]\n  routes:\n    - receiver: by-hand\n      matchers:\n        - severity=\"info\"\n      routes:\n        - matchers:\n            - provider_slo=\"never\"\n            - provider_slo=\"v1 key=NotificationPolicy~root\"\n    - receiver: payments\n      matchers:\n        - team=\"payments\"\n      mute_time_intervals:\n        - weekend\n      routes:\n        - matchers:\n            - provider_slo=\"never\"\n            - provider_slo=\"v1 key=NotificationRoute~stored-cortex/payments live=mszy6lotli priority=10 of=NotificationRoute~stored-cortex~payments hold.mszy6lotli=eu~zdnerbfsa5~sk0000,us~hzcozitjzl~sk0000\"\n    - {match: {team: db}, receiver: dba, routes: [{match_re: {env: dev|test}, receiver: by-hand}]}\n    - {matchers: ['team = \"web\"'], receiver: by-hand, continue: true}\n    - matchers:\n        - provider_slo=\"never\"\n        - provider_slo=\"v1 key=ContactPoint~payments live=wub3md7era sent=davsrez3mp~4ce6sbewxk,t5pbbogr32~evefzkiz2i from=davsrez3mp of=ContactPoint~stored-cortex~payments hold.wub3md7era=eu~davsrez3mp~sk0000,us~t5pbbogr32~sk0000\"\n    - matchers:\n        - provider_slo=\"never\"\n        - provider_slo=\"v1 key=MuteTiming~weekend live=dncywlxbmy of=MuteTiming~stored-cortex~weekend hold.dncywlxbmy=eu~nocxztz7gz~sk0000,us~3zomx5dfgp~sk0000\"\n    - matchers:\n        - provider_slo=\"never\"\n        - provider_slo=\"v1 key=NotificationPolicy~root live=ljrzses7ix earlier=eyJyZWNlaXZlciI6ImJ5LWhhbmQiLCJncm91cFdhaXQiOiIxbSIsInN0b3JlZCI6InJlY2VpdmVyOiBieS1oYW5kXG5ncm91cF93YWl0OiA2MHNcbiJ9 of=NotificationPolicy~stored-cortex~root hold.ljrzses7ix=eu~xglmvjcc4e~sk0000,us~4wg265v4om~sk0000 of=NotificationPolicy~stored-cortex~rival wait=us~ceaava3a3y~sk0000\"\ninhibit_rules:\n  - {source_matchers: [severity=critical], target_matchers: [severity=warning], equal: [slo]}\nreceivers:\n  - name: by-hand\n  - name: dba\n    webhook_configs: [{url: \"https://example.org/dba\", http_config: {authorization: {credentials: hand-made-token}}}]\n  - name: \"payments\"\n    webhook_configs:\n      - http_config:\n          authorization:\n            credentials: \"stored\"\n        url: \"https://example.org/payments\"\ntime_intervals:\n  - name: weekend\n    time_intervals:\n      - weekdays:\n          - saturday\n          - sunday\n"
method: POST
path: /api/v1/alerts
