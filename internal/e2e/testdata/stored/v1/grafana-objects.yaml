apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: stored-grafana/checkout
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: checkout
  namespace: stored-grafana
  resourceVersion: "739"
  uid: 5e5b6dc2-2257-4ddf-8dbc-021729d77f73
spec:
  forProvider:
    indicator:
      ratio:
        errors: http_requests_total{job="checkout",code=~"5.."}
        total: http_requests_total{job="checkout"}
    scope: Cluster
    target: 99.9
    window: 30d
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    group: checkout
    holders:
    - eu
    namespace: eu
    placements:
    - digest: epwdt7wprh
      group: checkout
      key: SLO/stored-grafana/checkout@eu
      namespace: eu
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    message: the page goes to "by-hand"
    observedGeneration: 1
    reason: Received
    status: "True"
    type: Routed
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    message: the ruler has not evaluated group "checkout" in namespace "eu" yet; this
      takes one sync and one interval, so look in the ruler's log if it lasts
    observedGeneration: 1
    reason: NotLoaded
    status: "False"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: node
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: node
  namespace: stored-grafana
  resourceVersion: "844"
  uid: f91ff43a-c8f5-4381-a52b-2d75bdb217a5
spec:
  forProvider:
    interval: 1m
    rules:
    - alert: Down
      expr: up == 0
      for: 5m
    scope: Fleet
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    group: node
    holders:
    - eu
    - us
    namespace: fleet
    namespaces:
    - fleet
    placements:
    - digest: w623n3dtct
      group: node
      key: RuleGroup/stored-grafana/node
      namespace: fleet
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:56Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:56Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:48:56Z"
    message: the ruler has not evaluated group "node" in namespace "fleet" yet; this
      takes one sync and one interval, so look in the ruler's log if it lasts
    observedGeneration: 1
    reason: NotLoaded
    status: "False"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: platform
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: platform
  namespace: stored-grafana
  resourceVersion: "843"
  uid: f08d9170-c4f2-432a-91e3-28953691fad2
spec:
  forProvider:
    groups:
    - name: jobs
      rules:
      - expr: sum by (job) (up)
        record: job:up:sum
    scope: Fleet
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    groups:
    - jobs
    holders:
    - eu
    - us
    namespace: platform
    placements:
    - digest: s5ihyflqof
      group: jobs
      key: RuleNamespace/stored-grafana/platform
      namespace: platform
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    message: the ruler has not evaluated group "jobs" in namespace "platform" yet;
      this takes one sync and one interval, so look in the ruler's log if it lasts
    observedGeneration: 1
    reason: NotLoaded
    status: "False"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: payments
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: payments
  namespace: stored-grafana
  resourceVersion: "839"
  uid: 5bce1518-99ea-4c39-9245-60382a3fe285
spec:
  forProvider:
    integrations:
    - secretSettings:
        password:
          key: password
          name: hook
      settings:
        url: https://example.org/payments
      type: webhook
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    backend: Grafana
    holders:
    - eu
    - us
    placement:
      backend: Grafana
      digest: pervlkva4g
      key: ContactPoint/payments
    users:
    - NotificationRoute/payments
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MuteTiming
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: weekend
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: weekend
  namespace: stored-grafana
  resourceVersion: "841"
  uid: 1d38b8d1-9524-4f07-82ce-e5e0b4e3de6e
spec:
  forProvider:
    intervals:
    - weekdays:
      - saturday
      - sunday
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    backend: Grafana
    holders:
    - eu
    - us
    placement:
      backend: Grafana
      digest: dncywlxbmy
      key: MuteTiming/weekend
    users:
    - NotificationRoute/payments
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:54Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:54Z"
    crossplane.io/external-name: root
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: root
  namespace: stored-grafana
  resourceVersion: "840"
  uid: 7f46a24b-79cd-48cf-bd11-17c7fe0c6a3e
spec:
  forProvider:
    adopt: true
    route:
      groupBy:
      - slo
      receiver: by-hand
      routes:
      - matchers:
        - severity=info
        receiver: by-hand
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    backend: Grafana
    holders:
    - eu
    - us
    placement:
      backend: Grafana
      digest: ljrzses7ix
      key: NotificationPolicy/root
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:48:55Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:48:55Z"
    crossplane.io/external-name: payments
  creationTimestamp: "2026-12-25T17:48:54Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: payments
  namespace: stored-grafana
  resourceVersion: "842"
  uid: 93bb6fde-1070-4899-bb6c-8a2449210f2e
spec:
  forProvider:
    priority: 10
    route:
      matchers:
      - team=payments
      muteTimings:
      - weekend
      receiver: payments
  managementPolicies:
  - '*'
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
status:
  atProvider:
    backend: Grafana
    holders:
    - eu
    - us
    placement:
      backend: Grafana
      digest: mszy6lotli
      key: NotificationRoute/stored-grafana/payments
    uses:
    - ContactPoint/payments
    - MuteTiming/weekend
  conditions:
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:48:55Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:48:54Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
