apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: stored-cortex/checkout
  creationTimestamp: "2026-12-25T17:45:26Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: checkout
  namespace: stored-cortex
  resourceVersion: "963"
  uid: 63065ca6-fa17-4b8c-8aef-e2d5079d6906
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
    - us
    namespace: checkout
    placements:
    - digest: 3kas4l3nts
      group: checkout
      key: SLO/stored-cortex/checkout@eu
      namespace: checkout
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    message: the page goes to "by-hand", which notifies nobody; add a NotificationRoute
      that matches its labels
    observedGeneration: 1
    reason: NoReceiver
    status: "False"
    type: Routed
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:45:33Z"
    message: the indicator selects no series; check its selectors, and that the series
      have the cluster's label
    observedGeneration: 1
    reason: NoData
    status: "False"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: node
  creationTimestamp: "2026-12-25T17:45:26Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: node
  namespace: stored-cortex
  resourceVersion: "947"
  uid: ea0aa5db-5685-489e-a221-53e907d2d686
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
    namespace: node
    namespaces:
    - node
    placements:
    - digest: eaycvmj427
      group: node
      key: RuleGroup/stored-cortex/node
      namespace: node
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:45:31Z"
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: platform
  creationTimestamp: "2026-12-25T17:45:26Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: platform
  namespace: stored-cortex
  resourceVersion: "946"
  uid: c4c814a3-0156-433e-9417-076564e604fe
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
    - digest: xzlbkt3qzr
      group: jobs
      key: RuleNamespace/stored-cortex/platform
      namespace: platform
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:45:31Z"
    observedGeneration: 1
    reason: Healthy
    status: "True"
    type: Evaluating
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: payments
  creationTimestamp: "2026-12-25T17:45:26Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: payments
  namespace: stored-cortex
  resourceVersion: "915"
  uid: 00b2dfbb-47b3-459b-8059-3956c11fbd00
spec:
  forProvider:
    integrations:
    - secretSettings:
        http_config.authorization.credentials:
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
    backend: Alertmanager
    holders:
    - eu
    - us
    placement:
      backend: Alertmanager
      digest: wub3md7era
      key: ContactPoint/payments
    users:
    - NotificationRoute/payments
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MuteTiming
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: weekend
  creationTimestamp: "2026-12-25T17:45:27Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: weekend
  namespace: stored-cortex
  resourceVersion: "922"
  uid: 0ffb014c-58a7-4714-b03d-f320bdb61910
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
    backend: Alertmanager
    holders:
    - eu
    - us
    placement:
      backend: Alertmanager
      digest: dncywlxbmy
      key: MuteTiming/weekend
    users:
    - NotificationRoute/payments
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:27Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:27Z"
    crossplane.io/external-name: root
  creationTimestamp: "2026-12-25T17:45:27Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: root
  namespace: stored-cortex
  resourceVersion: "919"
  uid: 4a6cf5ea-4618-4e28-85cb-c13ee9f5e38b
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
    backend: Alertmanager
    holders:
    - eu
    - us
    placement:
      backend: Alertmanager
      digest: ljrzses7ix
      key: NotificationPolicy/root
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata:
  annotations:
    crossplane.io/external-create-pending: "2026-12-25T17:45:28Z"
    crossplane.io/external-create-succeeded: "2026-12-25T17:45:28Z"
    crossplane.io/external-name: payments
  creationTimestamp: "2026-12-25T17:45:27Z"
  finalizers:
  - finalizer.managedresource.crossplane.io
  generation: 1
  name: payments
  namespace: stored-cortex
  resourceVersion: "944"
  uid: 496a4a3e-4d46-4ea4-b3f0-896a15d05458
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
    backend: Alertmanager
    holders:
    - eu
    - us
    placement:
      backend: Alertmanager
      digest: mszy6lotli
      key: NotificationRoute/stored-cortex/payments
    uses:
    - ContactPoint/payments
    - MuteTiming/weekend
  conditions:
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: Available
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T17:45:28Z"
    observedGeneration: 1
    reason: ObserveMatched
    status: "True"
    type: UpToDate
  - lastTransitionTime: "2026-12-25T17:45:27Z"
    observedGeneration: 1
    reason: ReconcileSuccess
    status: "True"
    type: Synced
