# These manifests have no routes, so the tests say which alerts fire.
manifests: [../slo, ../rules/group.yaml]
cluster: eu
tests:
  - name: An outage of search fires the page within two minutes
    traffic:
      - slo: search
        phases: [{for: 1h, rate: 100}, {for: 10m, rate: 100, errorPercent: 100}]
    expect:
      - {alert: ErrorBudgetBurn, labels: {severity: critical}, after: 1h, by: 1h2m}

  - name: A blip of 30 seconds fires nothing
    traffic:
      - slo: search
        phases: [{for: 1h}, {for: 30s, errorPercent: 100}, {for: 1h}]
    expect:
      - {alert: ErrorBudgetBurn, never: true}

  - name: A service that is no longer scraped is noticed
    traffic:
      - slo: search
        phases: [{for: 30m}, {for: 10m, absent: true}]
    expect:
      - {alert: SLOMetricAbsent, slo: search, after: 30m, by: 33m}

  - name: Only the slow handler fires
    traffic:
      - slo: search-latency
        labels: {handler: /query}
        phases: [{for: 1h}, {for: 30m, errorPercent: 50}]
      - slo: search-latency
        labels: {handler: /suggest}
        phases: [{for: 1h30m}]
    expect:
      - {alert: ErrorBudgetBurn, labels: {handler: /query, severity: critical}, by: 1h20m}
      - {alert: ErrorBudgetBurn, labels: {handler: /suggest}, never: true}

  - name: A homepage that is down gives a ticket and no page
    traffic:
      - slo: homepage
        phases: [{for: 1h}, {for: 1h, errorPercent: 100}]
    expect:
      - {alert: ErrorBudgetBurn, slo: homepage, labels: {severity: warning}}
      - {alert: ErrorBudgetBurn, slo: homepage, labels: {severity: critical}, never: true}

  - name: A queue that is stuck for five minutes fires
    series:
      # It is 600 seconds old after ten minutes.
      - {series: 'stock_queue_oldest_seconds{cluster="eu"}', values: 0+60x30}
    expect:
      - {alert: StockQueueStuck, labels: {team: warehouse}, after: 15m, by: 16m}
