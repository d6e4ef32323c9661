# A claim's receiver and SLOs are named after its namespace and its own name.
manifests: [../claim.yaml, ../composite.yaml, ../routing/policy.yaml]
cluster: eu
namespace: shop
tests:
  - name: An outage of checkout pages its own team
    traffic:
      - slo: shop/checkout/availability
        phases: [{for: 1h45m, rate: 100}, {for: 15m, rate: 100, errorPercent: 100}]
      - slo: shop/delivery/availability
        phases: [{for: 2h, rate: 20}]
    expect:
      - {receiver: shop/checkout, labels: {severity: critical}, after: 1h45m, by: 1h48m}
      - {receiver: shop/delivery, never: true}
      # 15 minutes are 35 % of the 43.2 that a target of 99.9 % allows in 30 days.
      - {slo: shop/checkout/availability, budgetRemaining: {min: 0.63, max: 0.67}}

  - name: Slow answers page too
    traffic:
      - slo: shop/checkout/latency
        phases: [{for: 1h, rate: 100}, {for: 30m, rate: 100, errorPercent: 50}]
    expect:
      - {receiver: shop/checkout, slo: shop/checkout/latency, labels: {severity: critical}, after: 1h, by: 1h20m}
