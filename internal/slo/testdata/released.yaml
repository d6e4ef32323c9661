# The rules that the first release generated for one SLO in cluster eu: 97 % over 1d, and 99.9 % over 30d.
# Tests upgrade from them, so this file never changes.
1d:
  - record: slo:events:rate5m
    expr: (sum by (cluster) (rate(http_requests_total{cluster="eu",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * max by (cluster) (last_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h]))
    labels:
      slo: shop/checkout
  - record: slo:errors:rate5m
    expr: (sum by (cluster) (((http_requests_total{cluster="eu",code=~"5..",job="checkout"} unless http_requests_total{cluster="eu",code=~"5..",job="checkout"} offset 5m) / 285 <= 2 * rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) > rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m]) or rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}
    labels:
      slo: shop/checkout
  - record: slo:objective:ratio
    expr: (label_replace(vector(1), "cluster", "eu", "", "")) * 0.97
    labels:
      namespace: shop
      slo: shop/checkout
  - record: slo:error_budget_remaining:ratio
    expr: 1 - (clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[23h56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 1440 / avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1d]), 1) >= 0 or on (cluster) 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 0.03
    labels:
      namespace: shop
      slo: shop/checkout
  - alert: ErrorBudgetBurn
    expr: ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[6m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[6m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[6m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 6.75) / 0.03 > 14.4 and slo:errors:rate5m{cluster="eu",slo="shop/checkout"} / slo:events:rate5m{cluster="eu",slo="shop/checkout"} > 0.432) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[8m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[8m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[8m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 8.75) / 0.03 > 6 and slo:errors:rate5m{cluster="eu",slo="shop/checkout"} / slo:events:rate5m{cluster="eu",slo="shop/checkout"} > 0.18)
    labels:
      namespace: shop
      severity: critical
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} is burning its 1d error budget {{ printf "%.1f" $value }} times as fast as its 97% target allows
  - alert: ErrorBudgetBurn
    expr: ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[44m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[44m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[44m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 44.75) / 0.03 > 3 and slo:errors:rate5m{cluster="eu",slo="shop/checkout"} / slo:events:rate5m{cluster="eu",slo="shop/checkout"} > 0.09) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[2h20m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[2h20m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[2h20m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 140.75) / 0.03 > 1 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[12m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[12m]) > 0.03)
    labels:
      namespace: shop
      severity: warning
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} is burning its 1d error budget {{ printf "%.1f" $value }} times as fast as its 97% target allows
  - alert: SLOMetricAbsent
    expr: max by (cluster) (slo:objective:ratio{cluster="eu",slo="shop/checkout"}) unless on (cluster) http_requests_total{cluster="eu",job="checkout"}
    for: 2m
    labels:
      namespace: shop
      severity: warning
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} has no data, so it cannot alert on errors
30d:
  - record: slo:events:rate5m
    expr: (sum by (cluster) (rate(http_requests_total{cluster="eu",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * max by (cluster) (last_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h]))
    labels:
      slo: shop/checkout
  - record: slo:errors:rate5m
    expr: (sum by (cluster) (((http_requests_total{cluster="eu",code=~"5..",job="checkout"} unless http_requests_total{cluster="eu",code=~"5..",job="checkout"} offset 5m) / 285 <= 2 * rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) > rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m]) or rate(http_requests_total{cluster="eu",code=~"5..",job="checkout"}[5m])) >= 0 < +Inf) or on (cluster) 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}
    labels:
      slo: shop/checkout
  - record: slo:objective:ratio
    expr: (label_replace(vector(1), "cluster", "eu", "", "")) * 0.999
    labels:
      namespace: shop
      slo: shop/checkout
  - record: slo:error_budget_remaining:ratio
    expr: 1 - (clamp_max((2 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[29d23h56m:2m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 43200 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[3h15m]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[3h15m:13m] offset 3h15m) or avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[30d:13m])), 1) >= 0 or on (cluster) 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 0.001
    labels:
      namespace: shop
      slo: shop/checkout
  - alert: ErrorBudgetBurn
    expr: ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 56.75) / 0.001 > 14.4 and slo:errors:rate5m{cluster="eu",slo="shop/checkout"} / slo:events:rate5m{cluster="eu",slo="shop/checkout"} > 0.0144) or ((clamp_max(((sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / ((sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}), 1) * ((count_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[5h56m:1m] offset 1ms) or 0 * slo:events:rate5m{cluster="eu",slo="shop/checkout"}) + 0.75) / 356.75) / 0.001 > 6 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[30m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[30m]) > 0.006)
    labels:
      namespace: shop
      severity: critical
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
  - alert: ErrorBudgetBurn
    expr: (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 1440 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1d:4m])), 1) / 0.001 > 3 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[2h:4m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[2h:4m]) > 0.003) or (clamp_max((4 * (sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[2d23h56m:4m] offset 1ms) or 0 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) + 3 * slo:errors:rate5m{cluster="eu",slo="shop/checkout"}) / 4320 / (avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h]) unless present_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[1h:4m] offset 1h) or avg_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[3d:4m])), 1) / 0.001 > 1 and sum_over_time(slo:errors:rate5m{cluster="eu",slo="shop/checkout"}[6h:4m]) / sum_over_time(slo:events:rate5m{cluster="eu",slo="shop/checkout"}[6h:4m]) > 0.001)
    labels:
      namespace: shop
      severity: warning
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} is burning its 30d error budget {{ printf "%.1f" $value }} times as fast as its 99.9% target allows
  - alert: SLOMetricAbsent
    expr: max by (cluster) (slo:objective:ratio{cluster="eu",slo="shop/checkout"}) unless on (cluster) http_requests_total{cluster="eu",job="checkout"}
    for: 2m
    labels:
      namespace: shop
      severity: warning
      slo: shop/checkout
    annotations:
      summary: SLO shop/checkout in cluster {{ index $labels "cluster" }} has no data, so it cannot alert on errors
