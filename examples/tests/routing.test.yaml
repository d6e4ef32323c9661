# Run it with: kubectl slo test examples/tests
# The billing team is paged at any time, and gets tickets except at weekends.
manifests: [../slo/query.yaml, ../routing]
cluster: eu
tests:
  - name: An outage pages billing, also at the weekend
    start: 2026-03-07T03:00:00Z # a Saturday
    traffic:
      - slo: invoices
        phases: [{for: 2h, rate: 5}, {for: 1h, rate: 5, errorPercent: 100}]
    expect:
      - {receiver: billing-pager, labels: {severity: critical}, after: 2h, by: 2h20m}
      - {receiver: billing-tickets, never: true}

  - name: A slow burn on Sunday raises a ticket on Monday
    start: 2026-03-08T00:00:00+01:00 # midnight in Berlin
    traffic:
      - slo: invoices
        phases: [{for: 25h, rate: 5, errorPercent: 5}]
    expect:
      - {alert: ErrorBudgetBurn, labels: {severity: warning}, by: 16h}
      - {receiver: billing-tickets, after: 24h, by: 24h10m}
      - {receiver: billing-pager, never: true}
