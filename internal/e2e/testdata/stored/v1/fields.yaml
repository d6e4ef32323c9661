# Every field of every kind. Nothing here reaches a backend.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: every-field}
spec:
  cluster: {name: eu, label: k8s_cluster}
  ruler:
    url: https://mimir.example.org
    flavor: Mimir
    tenant: prod
    defaultNamespace: ${cluster}-${namespace}-${group}
    limits: {groups: 70, rulesPerGroup: 20}
    credentials: &credentials
      source: Secret
      secretRef: {namespace: crossplane-system, name: backend, key: credentials}
    tls: &tls
      secretRef: {namespace: crossplane-system, name: backend-tls}
  grafana: {url: "https://grafana.example.org", orgId: 2, credentials: *credentials, tls: *tls}
  alertmanager: {url: "https://mimir.example.org", tenant: prod, credentials: *credentials, tls: *tls}
  routeMatcher: namespace="${namespace}"
  lock:
    lease:
      namespace: locks
      kubeconfigSecretRef: {namespace: crossplane-system, name: hub, key: kubeconfig}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: every-field}
spec:
  cluster: {name: eu, label: ""}
  ruler: {url: "https://grafana.example.org", flavor: Grafana, dataSourceUid: mimir}
  lock:
    etcd:
      endpoints: ["https://etcd.example.org:2379"]
      prefix: /provider-slo
      credentials: {source: Secret, secretRef: {name: etcd, key: credentials}}
      tls: {secretRef: {name: etcd-tls}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: ratio}
spec:
  providerConfigRef: {kind: ProviderConfig, name: every-field}
  managementPolicies: [Observe, Create, Update]
  forProvider:
    target: 99.9
    window: 28d
    description: Checkout answers
    group: shop
    namespace: eu
    scope: Fleet
    accuracy: Exact
    adopt: true
    indicator:
      ratio: {errors: 'requests_total{code="500"}', total: requests_total}
    groupBy: [handler]
    labels: {team: payments}
    alerting:
      name: CheckoutBurn
      labels: {tier: "1"}
      annotations: {runbook_url: "https://example.org/checkout"}
      minErrors: 5
      page: &tier
        labels: {notify: pager}
        annotations: {hint: Roll back}
        windows: [{short: 5m, long: 1h, budgetPercent: 2.5}]
      ticket: {<<: *tier, disabled: true}
      absent: {disabled: true, labels: {notify: chat}, annotations: {hint: Check the scrape}}
      exhausted: {disabled: true, labels: {notify: chat}, annotations: {hint: Stop releases}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: good}
spec:
  forProvider:
    target: 99
    groupRef: {name: shop}
    namespaceRef: {name: eu}
    indicator:
      ratio: {good: 'requests_total{code="200"}', total: requests_total}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: latency}
spec:
  forProvider:
    target: 99
    groupSelector: {matchLabels: {team: payments}}
    namespaceSelector: {matchControllerRef: true}
    indicator:
      latency: {histogram: request_seconds, threshold: 0.3, native: true}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: probe}
spec:
  forProvider:
    target: 99
    indicator:
      probe: {success: probe_success}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: query-errors}
spec:
  forProvider:
    target: 99
    indicator:
      query: {errors: "sum(rate(a[{{.window}}]))", total: "sum(rate(b[{{.window}}]))"}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: query-good}
spec:
  forProvider:
    target: 99
    indicator:
      query: {good: "sum(rate(a[{{.window}}]))", total: "sum(rate(b[{{.window}}]))"}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: query-ratio}
spec:
  forProvider:
    target: 99
    indicator:
      query: {errorRatio: "avg(avg_over_time(a[{{.window}}]))"}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: shop}
spec:
  forProvider:
    namespace: eu
    interval: 30s
    limit: 10
    queryOffset: 1m
    labels: {team: payments}
    sourceTenants: [a, b]
    scope: Cluster
    adopt: true
    rules:
      - {record: one, expr: 1}
      - {alert: Down, expr: up == 0, for: 5m, keep_firing_for: 1m, labels: {severity: critical}, annotations: {summary: Down}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: container}
spec:
  forProvider:
    namespaceRef: {name: eu}
    namespaceSelector: {matchLabels: {team: payments}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata: {name: eu}
spec:
  forProvider:
    scope: Cluster
    adopt: true
    groups:
      - name: node
        interval: 30s
        limit: 10
        query_offset: 1m
        labels: {team: platform}
        source_tenants: [a, b]
        rules:
          - {record: one, expr: 1}
          - {alert: Down, expr: up == 0, for: 5m, keep_firing_for: 1m, labels: {severity: critical}, annotations: {summary: Down}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata: {name: root}
spec:
  forProvider:
    backend: Grafana
    adopt: true
    route:
      receiverRef: {name: payments}
      groupBy: [alertname]
      groupWait: 30s
      groupInterval: 5m
      repeatInterval: 4h
      routes:
        - {matchers: ['severity="critical"'], receiver: pager, continue: true, muteTimings: [weekend], activeTimings: [day]}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata: {name: payments}
spec:
  forProvider:
    backend: Alertmanager
    adopt: true
    priority: 10
    route:
      matchers: ['team=~"pay.*"']
      receiver: payments
      continue: true
      groupBy: [slo]
      groupWait: 10s
      groupInterval: 1m
      repeatInterval: 1h
      muteTimings: [weekend]
      activeTimings: [day]
      routes: [{routes: [{routes: [{routes: [{routes: [{routes: [{routes: [{receiverRef: {name: deep}}]}]}]}]}]}]}]
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata: {name: payments}
spec:
  forProvider:
    backend: Grafana
    adopt: true
    integrations:
      - type: webhook
        settings: {url: "https://example.org/hook", maxAlerts: 5}
        secretSettings: {password: {name: hook, key: password}}
        disableResolveMessage: true
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MuteTiming
metadata: {name: weekend}
spec:
  forProvider:
    backend: Grafana
    adopt: true
    intervals:
      - times: [{startTime: "09:00", endTime: "17:00"}]
        weekdays: ["saturday", "monday:friday"]
        daysOfMonth: ["1:7"]
        months: [december]
        years: ["2030"]
        location: Europe/Berlin
