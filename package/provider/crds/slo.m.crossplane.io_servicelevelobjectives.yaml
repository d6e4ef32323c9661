---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: servicelevelobjectives.slo.m.crossplane.io
spec:
  group: slo.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    kind: ServiceLevelObjective
    listKind: ServiceLevelObjectiveList
    plural: servicelevelobjectives
    shortNames:
    - slo
    - mslo
    singular: servicelevelobjective
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Synced')].status
      name: SYNCED
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: READY
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: REASON
      type: string
    - jsonPath: .spec.forProvider.target
      name: TARGET
      type: number
    - jsonPath: .status.atProvider.window
      name: WINDOW
      type: string
    - jsonPath: .status.atProvider.budgetRemaining
      name: BUDGET
      type: number
    - jsonPath: .status.atProvider.burnRate
      name: BURN
      type: number
    - jsonPath: .status.atProvider.namespace
      name: RULER-NAMESPACE
      priority: 1
      type: string
    - jsonPath: .status.atProvider.group
      name: GROUP
      priority: 1
      type: string
    - jsonPath: .status.atProvider.holders
      name: HOLDERS
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='UpToDate')].status
      name: UP-TO-DATE
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Evaluating')].status
      name: EVALUATING
      priority: 1
      type: string
    - jsonPath: .metadata.annotations.crossplane\.io/external-name
      name: EXTERNAL-NAME
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Routed')].status
      name: ROUTED
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ServiceLevelObjective keeps the recording and alerting rules of one SLO in
          a ruler. Its external name is the slo label of its series and alerts, by
          default <namespace>/<name>.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ServiceLevelObjectiveSpec is the SLO as it should be.
            properties:
              forProvider:
                default: {}
                description: ForProvider describes the SLO.
                properties:
                  accuracy:
                    description: |-
                      Accuracy chooses how the rules compute their long windows. Recorded reads raw series
                      over five minutes only, and builds long windows from running totals. Exact reads raw
                      series over every window, at far greater cost. The default is Recorded, except for a
                      query that is not a plain sum of rates and has a window of up to 90d. Calendars, time
                      slices, composites and maintenance need Recorded.
                    enum:
                    - Recorded
                    - Exact
                    type: string
                  adopt:
                    description: |-
                      Adopt takes over the group's rules that have no ownership mark, but have this SLO's rule
                      names and its slo label. Use it for migrations.
                    type: boolean
                  alerting:
                    description: |-
                      Alerting configures the alerts. By default there are a page, a ticket and
                      an alert for missing data.
                    properties:
                      absent:
                        description: |-
                          Absent is SLOMetricAbsent, with severity warning. It fires when the
                          indicator has had no series for two minutes.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations go on this alert, and override
                              alerting.annotations.
                            type: object
                          disabled:
                            description: Disabled leaves the alert out.
                            type: boolean
                          labels:
                            additionalProperties:
                              type: string
                            description: |-
                              Labels go on this alert, as plain text, and override those set elsewhere. Set severity
                              here.
                            type: object
                        type: object
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations go on every alert. They may hold
                          Prometheus templates.
                        type: object
                      exhausted:
                        description: |-
                          Exhausted is ErrorBudgetExhausted, with severity warning. It exists only
                          if this field is set; {} is enough.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations go on this alert, and override
                              alerting.annotations.
                            type: object
                          disabled:
                            description: Disabled leaves the alert out.
                            type: boolean
                          labels:
                            additionalProperties:
                              type: string
                            description: |-
                              Labels go on this alert, as plain text, and override those set elsewhere. Set severity
                              here.
                            type: object
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels go on every alert, as plain text. They
                          override the SLO's labels.
                        type: object
                      minErrors:
                        description: |-
                          MinErrors keeps a page or ticket from firing on fewer failed events than
                          this in its long window. Use it for services with little traffic.
                        format: int64
                        minimum: 0
                        type: integer
                      name:
                        description: Name is the name of the page and ticket alerts,
                          by default ErrorBudgetBurn.
                        maxLength: 253
                        type: string
                      page:
                        description: Page is the alert for a fast burn, with severity
                          critical.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations go on this alert, and override
                              alerting.annotations.
                            type: object
                          disabled:
                            description: Disabled leaves the alert out.
                            type: boolean
                          labels:
                            additionalProperties:
                              type: string
                            description: |-
                              Labels go on this alert, as plain text, and override those set elsewhere. Set severity
                              here.
                            type: object
                          windows:
                            description: |-
                              Windows replace the default pairs of a short and a long window. The alert fires when the
                              condition of any pair holds.
                            items:
                              description: A BurnWindow is one condition of a burn
                                alert.
                              properties:
                                budgetPercent:
                                  description: BudgetPercent is a percentage of the
                                    whole error budget, such as 2.
                                  type: number
                                  x-kubernetes-validations:
                                  - message: must be a percentage, such as 2
                                    rule: self > 0.0 && self <= 100.0
                                long:
                                  description: Long is the window over which budgetPercent
                                    must have been spent.
                                  maxLength: 32
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                                short:
                                  description: Short is the window over which the
                                    burn must still be going on.
                                  maxLength: 32
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                              required:
                              - budgetPercent
                              - long
                              - short
                              type: object
                            maxItems: 4
                            type: array
                        type: object
                      ticket:
                        description: Ticket is the alert for a slow burn, with severity
                          warning.
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            description: Annotations go on this alert, and override
                              alerting.annotations.
                            type: object
                          disabled:
                            description: Disabled leaves the alert out.
                            type: boolean
                          labels:
                            additionalProperties:
                              type: string
                            description: |-
                              Labels go on this alert, as plain text, and override those set elsewhere. Set severity
                              here.
                            type: object
                          windows:
                            description: |-
                              Windows replace the default pairs of a short and a long window. The alert fires when the
                              condition of any pair holds.
                            items:
                              description: A BurnWindow is one condition of a burn
                                alert.
                              properties:
                                budgetPercent:
                                  description: BudgetPercent is a percentage of the
                                    whole error budget, such as 2.
                                  type: number
                                  x-kubernetes-validations:
                                  - message: must be a percentage, such as 2
                                    rule: self > 0.0 && self <= 100.0
                                long:
                                  description: Long is the window over which budgetPercent
                                    must have been spent.
                                  maxLength: 32
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                                short:
                                  description: Short is the window over which the
                                    burn must still be going on.
                                  maxLength: 32
                                  pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                                  type: string
                              required:
                              - budgetPercent
                              - long
                              - short
                              type: object
                            maxItems: 4
                            type: array
                        type: object
                    type: object
                  calendar:
                    description: |-
                      Calendar starts the budget anew with each day, week, month, quarter or year. It takes
                      the place of window.
                    properties:
                      count:
                        description: Count makes the budget last this many periods,
                          up to a year in all. The default is 1.
                        maximum: 366
                        minimum: 1
                        type: integer
                      period:
                        description: |-
                          Period is Day, Week, Month, Quarter or Year. A week begins on Monday, and
                          every period at midnight, unless start says otherwise.
                        enum:
                        - Day
                        - Week
                        - Month
                        - Quarter
                        - Year
                        type: string
                      start:
                        description: |-
                          Start is the local time at which any one period begins, such as
                          2026-04-01T00:00 for a year from April to March.
                        maxLength: 32
                        type: string
                      timeZone:
                        description: TimeZone is a name of the IANA database, such
                          as Europe/Berlin. The default is UTC.
                        maxLength: 64
                        type: string
                    required:
                    - period
                    type: object
                  description:
                    description: Description goes into every alert's description annotation,
                      as plain text.
                    maxLength: 4096
                    type: string
                  group:
                    description: |-
                      Group is the rule group, by default the object's name. Other SLOs, other clusters and
                      hand-written rules may share it. Changing it restarts the alerts.
                    maxLength: 180
                    type: string
                  groupBy:
                    description: GroupBy gives each value of these labels a budget
                      and alerts of its own.
                    items:
                      type: string
                    maxItems: 16
                    type: array
                  groupRef:
                    description: |-
                      GroupRef names a RuleGroup. The SLO goes in that group, and takes its settings and
                      labels.
                    properties:
                      name:
                        description: Name of the referenced object.
                        type: string
                      policy:
                        description: Policies for referencing.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  groupSelector:
                    description: GroupSelector picks that RuleGroup by label; the
                      oldest match wins.
                    properties:
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  indicator:
                    description: |-
                      Indicator says what is measured. Set exactly one of its fields. It is required unless
                      the object only observes.
                    properties:
                      composite:
                        description: Composite combines other SLOs.
                        properties:
                          mode:
                            description: |-
                              Mode says how the parts are combined. All, the default, is a journey that succeeds only
                              if every part does. Weighted is the weighted mean of the parts' error ratios. Sum adds
                              them up, each times its weight.
                            enum:
                            - All
                            - Weighted
                            - Sum
                            type: string
                          parts:
                            description: Parts are the SLOs. They cannot be deleted
                              while the composite uses them.
                            items:
                              description: A CompositePart is one SLO of a composite.
                              properties:
                                name:
                                  description: |-
                                    Name is that of a ServiceLevelObjective in this Kubernetes namespace, with the
                                    same provider config and scope.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                weight:
                                  description: Weight is above 0, and 1 by default.
                                    The mode All takes no weights.
                                  type: number
                              required:
                              - name
                              type: object
                            maxItems: 20
                            minItems: 1
                            type: array
                        required:
                        - parts
                        type: object
                      latency:
                        description: Latency counts a histogram's slow observations
                          as errors.
                        properties:
                          histogram:
                            description: |-
                              Histogram selects the histogram by its base name, without _bucket or le, as in
                              http_request_duration_seconds{job="shop"}.
                            type: string
                          native:
                            description: Native is true for a native histogram.
                            type: boolean
                          threshold:
                            description: |-
                              Threshold is the slowest good observation, in the histogram's unit. For a
                              classic histogram it must be one of the bucket bounds.
                            type: number
                            x-kubernetes-validations:
                            - message: 'must be above 0, in the histogram''s unit:
                                0.3 is 300 ms for a histogram in seconds'
                              rule: self > 0.0
                        required:
                        - histogram
                        - threshold
                        type: object
                      probe:
                        description: Probe counts the samples of a gauge that is 1
                          for success and 0 for failure.
                        properties:
                          success:
                            description: Success selects the gauge, as in probe_success{job="shop"}.
                            type: string
                        required:
                        - success
                        type: object
                      query:
                        description: |-
                          Query is any PromQL, with {{.window}} as its range. Give total with one of errors and
                          good, or errorRatio alone.
                        properties:
                          errorRatio:
                            description: ErrorRatio gives the fraction of failed events,
                              from 0 to 1.
                            type: string
                          errors:
                            description: Errors gives the failed events, as in sum(rate(failures_total[{{.window}}])).
                            type: string
                          good:
                            description: Good gives the successful events.
                            type: string
                          total:
                            description: Total gives all events, in the same unit.
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: set total with one of errors and good, or errorRatio
                            alone
                          rule: 'has(self.errorRatio) ? !has(self.errors) && !has(self.good)
                            && !has(self.total) : has(self.total) && has(self.errors)
                            != has(self.good)'
                      ratio:
                        description: |-
                          Ratio compares two counters. Give total, and one of errors and good, each as a plain
                          selector.
                        properties:
                          errors:
                            description: |-
                              Errors selects the failed events, as in http_requests_total{code=~"5.."}.
                              While it selects nothing, there are no errors.
                            type: string
                          good:
                            description: Good selects the successful events. While
                              it selects nothing, all have failed.
                            type: string
                          total:
                            description: Total selects all events.
                            type: string
                        required:
                        - total
                        type: object
                        x-kubernetes-validations:
                        - message: set exactly one of errors and good
                          rule: has(self.errors) != has(self.good)
                      timeSlice:
                        description: TimeSlice counts the slices of time in which
                          a query meets a condition.
                        properties:
                          missing:
                            description: |-
                              Missing says what a slice is when the query has no result, or NaN: Good (the
                              default), Bad, or Ignore, which leaves it out of the budget.
                            enum:
                            - Good
                            - Bad
                            - Ignore
                            type: string
                          op:
                            description: 'Op compares the result with value: lt, lte,
                              gt or gte. The slice is good if that holds.'
                            enum:
                            - lt
                            - lte
                            - gt
                            - gte
                            type: string
                          query:
                            description: |-
                              Query is evaluated at the end of each slice, with the slice as {{.window}}. If
                              it gives several series, a slice is good only if all of them are.
                            type: string
                          slice:
                            description: |-
                              Slice is the length of a slice. It must divide a day, and be no shorter than
                              the group's interval. The default is 1m.
                            maxLength: 32
                            pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                            type: string
                          value:
                            description: Value is what the result is compared with.
                            type: number
                        required:
                        - op
                        - query
                        - value
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - message: set exactly one of ratio, latency, probe, query, timeSlice
                        and composite
                      rule: '[has(self.ratio), has(self.latency), has(self.probe),
                        has(self.query), has(self.timeSlice), has(self.composite)].exists_one(x,
                        x)'
                  labels:
                    additionalProperties:
                      type: string
                    description: |-
                      Labels go on the alerts, and on the series of the objective and the budget. Their values
                      are plain text.
                    type: object
                  namespace:
                    description: |-
                      Namespace is the namespace in the ruler, not in Kubernetes. If it is unset, an SLO takes
                      that of its RuleGroup. Otherwise the config's defaultNamespace applies, and without that
                      the group's name. Changing it restarts the alerts.
                    maxLength: 180
                    type: string
                  namespaceRef:
                    description: NamespaceRef names the RuleNamespace to take the
                      ruler namespace from.
                    properties:
                      name:
                        description: Name of the referenced object.
                        type: string
                      policy:
                        description: Policies for referencing.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    required:
                    - name
                    type: object
                  namespaceSelector:
                    description: NamespaceSelector picks that RuleNamespace by label;
                      the oldest match wins.
                    properties:
                      matchControllerRef:
                        description: |-
                          MatchControllerRef ensures an object with the same controller reference
                          as the selecting object is selected.
                        type: boolean
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: MatchLabels ensures an object with matching labels
                          is selected.
                        type: object
                      policy:
                        description: Policies for selection.
                        properties:
                          resolution:
                            default: Required
                            description: |-
                              Resolution specifies whether resolution of this reference is required.
                              The default is 'Required', which means the reconcile will fail if the
                              reference cannot be resolved. 'Optional' means this reference will be
                              a no-op if it cannot be resolved.
                            enum:
                            - Required
                            - Optional
                            type: string
                          resolve:
                            description: |-
                              Resolve specifies when this reference should be resolved. The default
                              is 'IfNotPresent', which will attempt to resolve the reference only when
                              the corresponding field is not present. Use 'Always' to resolve the
                              reference on every reconcile.
                            enum:
                            - Always
                            - IfNotPresent
                            type: string
                        type: object
                    type: object
                  scope:
                    default: Cluster
                    description: |-
                      Scope says whose series count. With Cluster, the SLO measures this cluster's series
                      alone, and labels the result with the cluster's name. With Fleet, it uses the selectors
                      as written, and all clusters have one budget.
                    enum:
                    - Cluster
                    - Fleet
                    type: string
                  target:
                    description: |-
                      Target is the percentage of events that should be good: above 0 and below 100, such as
                      99.9. It is required unless the object only observes.
                    type: number
                    x-kubernetes-validations:
                    - message: must be a percentage, such as 99.9
                      rule: self > 0.0 && self <= 100.0
                  window:
                    default: 30d
                    description: Window is the rolling period of the error budget,
                      from 1d to 366d.
                    maxLength: 32
                    pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                    type: string
                type: object
              managementPolicies:
                default:
                - '*'
                description: |-
                  THIS IS A BETA FIELD. It is on by default but can be opted out
                  through a Crossplane feature flag.
                  ManagementPolicies specify the array of actions Crossplane is allowed to
                  take on the managed and external resources.
                  See the design doc for more information: https://github.com/crossplane/crossplane/blob/499895a25d1a1a0ba1604944ef98ac7a1a71f197/design/design-doc-observe-only-resources.md?plain=1#L223
                  and this one: https://github.com/crossplane/crossplane/blob/444267e84783136daa93568b364a5f01228cacbe/design/one-pager-ignore-changes.md
                items:
                  description: |-
                    A ManagementAction represents an action that the Crossplane controllers
                    can take on an external resource.
                  enum:
                  - Observe
                  - Create
                  - Update
                  - Delete
                  - LateInitialize
                  - '*'
                  type: string
                type: array
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: |-
                  ProviderConfigReference specifies how the provider that will be used to
                  create, observe, update, and delete this managed resource should be
                  configured.
                properties:
                  kind:
                    description: Kind of the referenced object.
                    type: string
                  name:
                    description: Name of the referenced object.
                    type: string
                required:
                - kind
                - name
                type: object
              writeConnectionSecretToRef:
                description: |-
                  WriteConnectionSecretToReference specifies the namespace and name of a
                  Secret to which any connection details for this managed resource should
                  be written. Connection details frequently include the endpoint, username,
                  and password required to connect to the managed resource.
                properties:
                  name:
                    description: Name of the secret.
                    type: string
                required:
                - name
                type: object
            type: object
            x-kubernetes-validations:
            - fieldPath: .forProvider.target
              message: is required; give a percentage such as 99.9
              rule: has(self.forProvider.target) || !('*' in self.managementPolicies
                || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)
            - fieldPath: .forProvider.indicator
              message: is required; give one of ratio, latency, probe, query, timeSlice
                and composite
              rule: has(self.forProvider.indicator) || !('*' in self.managementPolicies
                || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)
            - message: providerConfigRef is immutable; create a new object for another
                config
              rule: self.providerConfigRef == oldSelf.providerConfigRef
          status:
            description: ServiceLevelObjectiveStatus is the SLO as last seen.
            properties:
              atProvider:
                description: AtProvider is what the ruler has.
                properties:
                  budgetRemaining:
                    description: |-
                      BudgetRemaining is the fraction of the error budget that is left: 1 is
                      all of it, and below 0 the objective is missed. It is rounded.
                    type: number
                  burnRate:
                    description: |-
                      BurnRate is how fast the last hour spent the budget. At 1, a full budget would last
                      exactly the window. It is rounded.
                    type: number
                  coverage:
                    description: |-
                      Coverage is the fraction of the window that has data, from 0 to 1. Below 1, the
                      budget does not know what happened in the rest. With a calendar, it is a fraction
                      of the period so far. It is rounded.
                    type: number
                  exhaustsAt:
                    description: |-
                      ExhaustsAt is when the budget will be spent at that burn rate. It is left
                      out if the budget is spent already, or lasts for more than another window.
                    format: date-time
                    type: string
                  group:
                    description: Group is the rule group.
                    type: string
                  groups:
                    description: |-
                      Groups lists the groups that have the object's rules. A full group g goes on in g.2,
                      g.3 and so on. A RuleNamespace lists every group in its ruler namespace, whoever wrote it.
                    items:
                      type: string
                    type: array
                  holders:
                    description: |-
                      Holders are the clusters that want these rules in the ruler. The rules stay until the
                      last of them has gone.
                    items:
                      type: string
                    type: array
                  namespace:
                    description: Namespace is the ruler namespace.
                    type: string
                  placements:
                    description: |-
                      Placements are the provider's own notes of the groups that it has written to, so that a
                      move or a deletion finds the rules.
                    items:
                      description: A Placement is one group that an object has written
                        to.
                      properties:
                        digest:
                          description: Digest is set if the object's own version was
                            the live one.
                          type: string
                        group:
                          description: Group is the rule group.
                          type: string
                        key:
                          description: Key identifies the share that the object was
                            last seen to hold there.
                          type: string
                        namespace:
                          description: Namespace is the ruler namespace.
                          type: string
                        specDigest:
                          description: |-
                            SpecDigest sums up the spec with which the object last held that share. It
                            tells an edit from a provider upgrade that generates other content.
                          type: string
                      required:
                      - group
                      - namespace
                      type: object
                    type: array
                  resetsAt:
                    description: ResetsAt is when the calendar's period ends, and
                      the budget is full again.
                    format: date-time
                    type: string
                  room:
                    description: Room is what the tenant's limits leave, where they
                      are known.
                    properties:
                      droppedSettings:
                        description: DroppedSettings are the group settings that this
                          ruler accepts but does not store.
                        items:
                          type: string
                        type: array
                      groups:
                        description: |-
                          Groups is how many more groups the provider would create. It always leaves one free,
                          since a full tenant refuses every update.
                        type: integer
                      rules:
                        description: Rules is how many more rules fit in the object's
                          fullest group.
                        type: integer
                    type: object
                  sumsRatesUntil:
                    description: |-
                      SumsRatesUntil appears after an upgrade from the first release, which recorded no
                      running totals. Until this time, the rules add up the whole window at each evaluation.
                    format: date-time
                    type: string
                  users:
                    description: |-
                      Users lists the objects in this Kubernetes namespace that refer to this
                      one, as Kind/name. Its deletion waits for them.
                    items:
                      type: string
                    type: array
                  uses:
                    description: Uses lists the objects that this one refers to, as
                      Kind/name.
                    items:
                      type: string
                    type: array
                  window:
                    description: Window is the rolling window, or the calendar's period.
                    type: string
                type: object
              conditions:
                description: Conditions of the resource.
                items:
                  description: A Condition that may apply to a resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        LastTransitionTime is the last time this condition transitioned from one
                        status to another.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        A Message containing details about this condition's last transition from
                        one status to another, if any.
                      type: string
                    observedGeneration:
                      description: |-
                        ObservedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: A Reason for this condition's last transition from
                        one status to another.
                      type: string
                    status:
                      description: Status of this condition; is it currently True,
                        False, or Unknown?
                      type: string
                    type:
                      description: |-
                        Type of this condition. At most one of each condition type may apply to
                        a resource at any point in time.
                      type: string
                  required:
                  - lastTransitionTime
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              lastHandledReconcileAt:
                description: |-
                  LastHandledReconcileAt holds the value of the most recent
                  reconcile-requested-at annotation token that the controller has
                  processed. Users can compare this to the annotation to determine
                  whether a reconcile request has been handled.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the latest metadata.generation
                  which resulted in either a ready state, or stalled due to error
                  it can not recover from without human intervention.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
