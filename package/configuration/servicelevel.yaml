# Generated from internal/platform by make generate. Do not edit.
---
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: servicelevels.platform.slo.crossplane.io
spec:
  defaultCompositionRef:
    name: servicelevels.platform.slo.crossplane.io
  group: platform.slo.crossplane.io
  names:
    kind: ServiceLevel
    plural: servicelevels
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.budgetRemaining
      name: BUDGET
      type: number
    - jsonPath: .status.conditions[?(@.type=='Working')].reason
      name: STATE
      type: string
    name: v1alpha1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: A service's SLOs, and who is paged for them. Those of one name
          and namespace in different clusters share their rules and their route.
        properties:
          spec:
            description: Spec is the service level as it should be.
            properties:
              backend:
                description: |-
                  Backend is needed only if the provider config has both grafana and alertmanager. It
                  cannot be changed.
                enum:
                - Grafana
                - Alertmanager
                type: string
              inhibitTickets:
                description: InhibitTickets mutes each SLO's ticket while its page
                  fires. The default is true.
                type: boolean
              labels:
                additionalProperties:
                  type: string
                description: Labels go on every SLO that does not set them itself.
                type: object
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: ProviderConfigRef names the provider config of all parts.
                  It cannot be changed.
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
                x-kubernetes-validations:
                - message: is immutable; create a new object for another config
                  rule: self == oldSelf
              receiver:
                description: Receiver gets the alerts of these SLOs. Without it, they
                  follow the routes that exist already.
                properties:
                  disableResolveMessage:
                    description: DisableResolveMessage sends nothing when an alert
                      resolves.
                    type: boolean
                  secretSettings:
                    additionalProperties:
                      description: A LocalSecretKeyRef selects one key of a Secret
                        in the object's namespace.
                      properties:
                        key:
                          description: Key is the key within the Secret.
                          minLength: 1
                          type: string
                        name:
                          description: Name is the Secret's name.
                          minLength: 1
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    description: |-
                      SecretSettings are settings whose values come from Secrets in this
                      namespace. Dots reach a nested one: http_config.authorization.credentials.
                    maxProperties: 20
                    type: object
                  settings:
                    description: Settings are the backend's own for this type, spelt
                      as the backend does.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: |-
                      Type is the backend's name for it, such as webhook, slack, pagerduty or
                      email. For Alertmanager, that is its section's name without _configs.
                    maxLength: 64
                    pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                    type: string
                required:
                - type
                type: object
              slos:
                description: SLOs are the service's objectives, up to 30. Each has
                  a name and a ServiceLevelObjective's fields, and gets a rule group
                  of its own.
                items:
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
                                    description: BudgetPercent is a percentage of
                                      the whole error budget, such as 2.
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
                                    description: BudgetPercent is a percentage of
                                      the whole error budget, such as 2.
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
                      description: Description goes into every alert's description
                        annotation, as plain text.
                      maxLength: 4096
                      type: string
                    groupBy:
                      description: GroupBy gives each value of these labels a budget
                        and alerts of its own.
                      items:
                        type: string
                      maxItems: 16
                      type: array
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
                          description: Probe counts the samples of a gauge that is
                            1 for success and 0 for failure.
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
                              description: ErrorRatio gives the fraction of failed
                                events, from 0 to 1.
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
                              description: 'Op compares the result with value: lt,
                                lte, gt or gte. The slice is good if that holds.'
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
                      - message: set exactly one of ratio, latency, probe, query,
                          timeSlice and composite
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
                    name:
                      description: Name tells the service's SLOs apart. The slo label
                        of its series and alerts is <namespace>/<service level>/<name>.
                      maxLength: 40
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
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
                  required:
                  - name
                  - target
                  - indicator
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - slos
            type: object
          status:
            description: Status is the service level as last seen.
            properties:
              budgetRemaining:
                description: 'BudgetRemaining is the smallest fraction of an error
                  budget that is left: 1 is all of it.'
                type: number
              slos:
                description: SLOs says how each objective is doing.
                items:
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
                    name:
                      description: Name is the objective's name in the spec.
                      type: string
                    ready:
                      description: Ready is true while its rules are in the ruler.
                      type: boolean
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: servicelevels.platform.slo.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: platform.slo.crossplane.io/v1alpha1
    kind: ServiceLevel
  mode: Pipeline
  pipeline:
  - functionRef:
      name: crossplane-contrib-function-go-templating
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      inline:
        template: |
          {{- /* Every value goes through toJson, so that users' text stays text. */ -}}
          {{- $xr := .observed.composite.resource }}
          {{- $observed := .observed.resources | default dict }}
          {{- /* A claim's composite has a random name. The claim's own is the same in every cluster. */}}
          {{- $owner := $xr.spec.claimRef | default $xr.metadata }}
          {{- $id := printf "%s/%s" $owner.namespace $owner.name }}
          {{- $local := $xr.metadata.name }}

          {{- $parts := list (dict "key" "rule-namespace" "kind" "RuleNamespace" "name" $local "external" (printf "%s.%s" $owner.namespace $owner.name) "spec" dict) }}
          {{- $objects := dict }}
          {{- range $xr.spec.slos }}{{ $_ := set $objects .name (printf "%s.%s" $local .name) }}{{ end }}
          {{- range $slo := $xr.spec.slos }}
            {{- $name := printf "%s.%s" $local $slo.name }}
            {{- $parts = append $parts (dict "key" (print "group-" $slo.name) "kind" "RuleGroup" "name" $name "external" (printf "%s.%s" $owner.name $slo.name)
                  "spec" (dict "namespaceRef" (dict "name" $local))) }}
            {{- $spec := omit $slo "name" | deepCopy }}
            {{- /* A composite's part is another SLO of this service level, or else an object of that name. */}}
            {{- range dig "indicator" "composite" "parts" list $spec }}{{ $_ := set . "name" (get $objects .name | default .name) }}{{ end }}
            {{- $_ := set $spec "groupRef" (dict "name" $name) }}
            {{- $_ := set $spec "labels" (merge dict ($slo.labels | default dict) ($xr.spec.labels | default dict)) }}
            {{- $parts = append $parts (dict "key" (print "slo-" $slo.name) "kind" "ServiceLevelObjective" "name" $name "external" (printf "%s/%s" $id $slo.name)
                  "spec" $spec "slo" $slo.name) }}

            {{- /* The page inhibits the ticket. An SLO is Routed, true or false, only where its config has a routing backend. */}}
            {{- $key := join "-" (compact (list "inhibit" $slo.name $xr.spec.backend)) }}
            {{- $routes := or (hasKey $xr.spec "receiver") (hasKey $observed $key) }}
            {{- range dig (print "slo-" $slo.name) "resource" "status" "conditions" list $observed }}
              {{- if and (eq .type "Routed") (ne .reason "OtherBackend") }}{{ $routes = true }}{{ end }}
            {{- end }}
            {{- $alerting := $slo.alerting | default dict }}
            {{- $both := not (or (dig "page" "disabled" false $alerting) (dig "ticket" "disabled" false $alerting)) }}
            {{- if and $routes $both (dig "inhibitTickets" true $xr.spec) }}
              {{- $rule := merge (dict "equal" (prepend ($slo.groupBy | default list) "slo") "perCluster" true) (pick $xr.spec "backend") }}
              {{- range $side := list (list "sourceMatchers" "page" "critical") (list "targetMatchers" "ticket" "warning") }}
                {{- $labels := dict "slo" (printf "%s/%s" $id $slo.name) "alertname" ($alerting.name | default "ErrorBudgetBurn") "severity" (index $side 2) }}
                {{- range $label, $value := dig (index $side 1) "labels" dict $alerting }}{{ $_ := set $labels $label $value }}{{ end }}
                {{- $matchers := list }}
                {{- range $label, $value := $labels }}
                  {{- $text := $value | replace "\\" "\\\\" | replace "\"" "\\\"" | replace "\n" "\\n" }}
                  {{- $matchers = append $matchers (printf "%s=\"%s\"" (ternary $label (quote $label) (regexMatch "^\\w+$" $label)) $text) }}
                {{- end }}
                {{- $_ := set $rule (index $side 0) $matchers }}
              {{- end }}
              {{- /* A rule's backend is immutable, so another backend gets another object. */}}
              {{- $parts = append $parts (dict "key" $key "kind" "InhibitRule" "name" (join "." (compact (list $name $xr.spec.backend)) | lower)
                    "external" (printf "%s/%s" $owner.name $slo.name) "spec" $rule "optional" true) }}
            {{- end }}
          {{- end }}
          {{- with $xr.spec.receiver }}
            {{- $backend := pick $xr.spec "backend" }}
            {{- $parts = append $parts (dict "key" "contact-point" "kind" "ContactPoint" "name" $local "external" $id
                  "spec" (merge (dict "integrations" (list .)) $backend)) }}
            {{- $route := dict "matchers" (list (printf "slo=~\"%s/.+\"" (replace "." "[.]" $id))) "receiverRef" (dict "name" $local) }}
            {{- $parts = append $parts (dict "key" "route" "kind" "NotificationRoute" "name" $local "external" $id
                  "spec" (merge (dict "route" $route) $backend)) }}
          {{- end }}

          {{- $slos := list }}{{ $budgets := list }}{{ $problems := list }}{{ $inhibiting := dict }}{{ $unready := "" }}{{ $reason := "" }}
          {{- range $part := $parts }}
            {{- $seen := dig $part.key "resource" dict $observed }}
            {{- $conditions := dict }}
            {{- range dig "status" "conditions" list $seen }}
              {{- if eq (toString .observedGeneration) (toString $seen.metadata.generation) }}{{ $_ := set $conditions .type . }}{{ end }}
            {{- end }}
            {{- $ready := eq (dig "Ready" "status" "" $conditions) "True" }}
            {{- /* The first condition that is not true says why no page would come. */}}
            {{- $fault := dict }}
            {{- range $type := list "Ready" "Synced" "UpToDate" "Evaluating" "Routed" }}
              {{- $c := get $conditions $type }}
              {{- if and (not $fault) $c (ne $c.status "True") }}{{ $fault = $c }}{{ end }}
            {{- end }}
            {{- if and (not $ready) (not $fault) }}{{ $fault = dict "reason" "Creating" }}{{ end }}
            {{- if $part.optional }}
              {{- /* Pages arrive without it, so it has a condition of its own. */}}
              {{- if and $fault (ne (get $inhibiting "status") "False") }}
                {{- $inhibiting = dict "status" "False" "reason" $fault.reason "message" (printf "%s %s: %s" $part.kind $part.name ($fault.message | default $fault.reason)) }}
              {{- end }}
              {{- $inhibiting = $inhibiting | default (dict "status" "True" "reason" "Available") }}
              {{- $ready = true }}
            {{- else if $fault }}
              {{- $reason = $reason | default $fault.reason }}
              {{- /* A part that is not Ready matters most, and least of those one that only waits for others. */}}
              {{- if and (not $ready) (has $unready (list "" "Creating" "Waiting")) }}{{ $unready = $fault.reason }}{{ end }}
              {{- $problems = append $problems (printf "%s %s: %s" $part.kind $part.name ($fault.message | default $fault.reason)) }}
            {{- end }}
            {{- if $part.slo }}
              {{- $figures := pick (dig "status" "atProvider" dict $seen) "budgetRemaining" "burnRate" "exhaustsAt" "coverage" }}
              {{- $slos = append $slos (merge (dict "name" $part.slo "ready" $ready) $figures) }}
              {{- if hasKey $figures "budgetRemaining" }}{{ $budgets = append $budgets $figures.budgetRemaining }}{{ end }}
            {{- end }}
          ---
          apiVersion: slo.m.crossplane.io/v1alpha1
          kind: {{ $part.kind }}
          metadata:
            name: {{ toJson $part.name }}
            namespace: {{ toJson $owner.namespace }}
            annotations:
              crossplane.io/external-name: {{ toJson $part.external }}
              {{- if eq $part.kind "RuleNamespace" }}
              slo.m.crossplane.io/follow-tenancy: "true"
              {{- end }}
              gotemplating.fn.crossplane.io/composition-resource-name: {{ toJson $part.key }}
              gotemplating.fn.crossplane.io/ready: {{ ternary "True" "False" $ready | toJson }}
          spec:
            providerConfigRef: {{ toJson $xr.spec.providerConfigRef }}
            forProvider: {{ toJson $part.spec }}
          {{- end }}
          ---
          apiVersion: {{ $xr.apiVersion }}
          kind: {{ $xr.kind }}
          status:
            slos: {{ toJson $slos }}
            {{- if $budgets }}
            {{- $least := first $budgets }}{{ range $budgets }}{{ $least = minf $least . }}{{ end }}
            budgetRemaining: {{ toJson $least }}
            {{- end }}
          ---
          apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
          kind: ClaimConditions
          conditions:
            - type: Working
              target: CompositeAndClaim
              status: {{ ternary "True" "False" (empty $problems) | toJson }}
              reason: {{ coalesce $unready $reason "Available" | toJson }}
              message: {{ join "\n" $problems | toJson }}
            {{- $inhibiting = $inhibiting | default (dict "status" "False" "reason" "NotComposed" "message" "no SLO has a page, a ticket and a routing backend, or inhibitTickets is false") }}
            - {{ merge (dict "type" "Inhibiting" "target" "CompositeAndClaim") $inhibiting | toJson }}
      kind: GoTemplate
      source: Inline
    step: compose
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata:
  name: xservicelevels.platform.slo.crossplane.io
spec:
  claimNames:
    kind: ServiceLevelClaim
    plural: servicelevelclaims
  defaultCompositionRef:
    name: xservicelevels.platform.slo.crossplane.io
  group: platform.slo.crossplane.io
  names:
    kind: XServiceLevel
    plural: xservicelevels
  scope: LegacyCluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.budgetRemaining
      name: BUDGET
      type: number
    - jsonPath: .status.conditions[?(@.type=='Working')].reason
      name: STATE
      type: string
    name: v1alpha1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: A service's SLOs, and who is paged for them. Those of one name
          and namespace in different clusters share their rules and their route.
        properties:
          spec:
            description: Spec is the service level as it should be.
            properties:
              backend:
                description: |-
                  Backend is needed only if the provider config has both grafana and alertmanager. It
                  cannot be changed.
                enum:
                - Grafana
                - Alertmanager
                type: string
              inhibitTickets:
                description: InhibitTickets mutes each SLO's ticket while its page
                  fires. The default is true.
                type: boolean
              labels:
                additionalProperties:
                  type: string
                description: Labels go on every SLO that does not set them itself.
                type: object
              providerConfigRef:
                default:
                  kind: ClusterProviderConfig
                  name: default
                description: ProviderConfigRef names the provider config of all parts.
                  It cannot be changed.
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
                x-kubernetes-validations:
                - message: is immutable; create a new object for another config
                  rule: self == oldSelf
              receiver:
                description: Receiver gets the alerts of these SLOs. Without it, they
                  follow the routes that exist already.
                properties:
                  disableResolveMessage:
                    description: DisableResolveMessage sends nothing when an alert
                      resolves.
                    type: boolean
                  secretSettings:
                    additionalProperties:
                      description: A LocalSecretKeyRef selects one key of a Secret
                        in the object's namespace.
                      properties:
                        key:
                          description: Key is the key within the Secret.
                          minLength: 1
                          type: string
                        name:
                          description: Name is the Secret's name.
                          minLength: 1
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    description: |-
                      SecretSettings are settings whose values come from Secrets in this
                      namespace. Dots reach a nested one: http_config.authorization.credentials.
                    maxProperties: 20
                    type: object
                  settings:
                    description: Settings are the backend's own for this type, spelt
                      as the backend does.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  type:
                    description: |-
                      Type is the backend's name for it, such as webhook, slack, pagerduty or
                      email. For Alertmanager, that is its section's name without _configs.
                    maxLength: 64
                    pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                    type: string
                required:
                - type
                type: object
              slos:
                description: SLOs are the service's objectives, up to 30. Each has
                  a name and a ServiceLevelObjective's fields, and gets a rule group
                  of its own.
                items:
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
                                    description: BudgetPercent is a percentage of
                                      the whole error budget, such as 2.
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
                                    description: BudgetPercent is a percentage of
                                      the whole error budget, such as 2.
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
                      description: Description goes into every alert's description
                        annotation, as plain text.
                      maxLength: 4096
                      type: string
                    groupBy:
                      description: GroupBy gives each value of these labels a budget
                        and alerts of its own.
                      items:
                        type: string
                      maxItems: 16
                      type: array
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
                          description: Probe counts the samples of a gauge that is
                            1 for success and 0 for failure.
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
                              description: ErrorRatio gives the fraction of failed
                                events, from 0 to 1.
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
                              description: 'Op compares the result with value: lt,
                                lte, gt or gte. The slice is good if that holds.'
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
                      - message: set exactly one of ratio, latency, probe, query,
                          timeSlice and composite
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
                    name:
                      description: Name tells the service's SLOs apart. The slo label
                        of its series and alerts is <namespace>/<service level>/<name>.
                      maxLength: 40
                      pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
                      type: string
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
                  required:
                  - name
                  - target
                  - indicator
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - slos
            type: object
          status:
            description: Status is the service level as last seen.
            properties:
              budgetRemaining:
                description: 'BudgetRemaining is the smallest fraction of an error
                  budget that is left: 1 is all of it.'
                type: number
              slos:
                description: SLOs says how each objective is doing.
                items:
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
                    name:
                      description: Name is the objective's name in the spec.
                      type: string
                    ready:
                      description: Ready is true while its rules are in the ruler.
                      type: boolean
                  type: object
                type: array
            type: object
        required:
        - spec
        type: object
    served: true
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: xservicelevels.platform.slo.crossplane.io
spec:
  compositeTypeRef:
    apiVersion: platform.slo.crossplane.io/v1alpha1
    kind: XServiceLevel
  mode: Pipeline
  pipeline:
  - functionRef:
      name: crossplane-contrib-function-go-templating
    input:
      apiVersion: gotemplating.fn.crossplane.io/v1beta1
      inline:
        template: |
          {{- /* Every value goes through toJson, so that users' text stays text. */ -}}
          {{- $xr := .observed.composite.resource }}
          {{- $observed := .observed.resources | default dict }}
          {{- /* A claim's composite has a random name. The claim's own is the same in every cluster. */}}
          {{- $owner := $xr.spec.claimRef | default $xr.metadata }}
          {{- $id := printf "%s/%s" $owner.namespace $owner.name }}
          {{- $local := $xr.metadata.name }}

          {{- $parts := list (dict "key" "rule-namespace" "kind" "RuleNamespace" "name" $local "external" (printf "%s.%s" $owner.namespace $owner.name) "spec" dict) }}
          {{- $objects := dict }}
          {{- range $xr.spec.slos }}{{ $_ := set $objects .name (printf "%s.%s" $local .name) }}{{ end }}
          {{- range $slo := $xr.spec.slos }}
            {{- $name := printf "%s.%s" $local $slo.name }}
            {{- $parts = append $parts (dict "key" (print "group-" $slo.name) "kind" "RuleGroup" "name" $name "external" (printf "%s.%s" $owner.name $slo.name)
                  "spec" (dict "namespaceRef" (dict "name" $local))) }}
            {{- $spec := omit $slo "name" | deepCopy }}
            {{- /* A composite's part is another SLO of this service level, or else an object of that name. */}}
            {{- range dig "indicator" "composite" "parts" list $spec }}{{ $_ := set . "name" (get $objects .name | default .name) }}{{ end }}
            {{- $_ := set $spec "groupRef" (dict "name" $name) }}
            {{- $_ := set $spec "labels" (merge dict ($slo.labels | default dict) ($xr.spec.labels | default dict)) }}
            {{- $parts = append $parts (dict "key" (print "slo-" $slo.name) "kind" "ServiceLevelObjective" "name" $name "external" (printf "%s/%s" $id $slo.name)
                  "spec" $spec "slo" $slo.name) }}

            {{- /* The page inhibits the ticket. An SLO is Routed, true or false, only where its config has a routing backend. */}}
            {{- $key := join "-" (compact (list "inhibit" $slo.name $xr.spec.backend)) }}
            {{- $routes := or (hasKey $xr.spec "receiver") (hasKey $observed $key) }}
            {{- range dig (print "slo-" $slo.name) "resource" "status" "conditions" list $observed }}
              {{- if and (eq .type "Routed") (ne .reason "OtherBackend") }}{{ $routes = true }}{{ end }}
            {{- end }}
            {{- $alerting := $slo.alerting | default dict }}
            {{- $both := not (or (dig "page" "disabled" false $alerting) (dig "ticket" "disabled" false $alerting)) }}
            {{- if and $routes $both (dig "inhibitTickets" true $xr.spec) }}
              {{- $rule := merge (dict "equal" (prepend ($slo.groupBy | default list) "slo") "perCluster" true) (pick $xr.spec "backend") }}
              {{- range $side := list (list "sourceMatchers" "page" "critical") (list "targetMatchers" "ticket" "warning") }}
                {{- $labels := dict "slo" (printf "%s/%s" $id $slo.name) "alertname" ($alerting.name | default "ErrorBudgetBurn") "severity" (index $side 2) }}
                {{- range $label, $value := dig (index $side 1) "labels" dict $alerting }}{{ $_ := set $labels $label $value }}{{ end }}
                {{- $matchers := list }}
                {{- range $label, $value := $labels }}
                  {{- $text := $value | replace "\\" "\\\\" | replace "\"" "\\\"" | replace "\n" "\\n" }}
                  {{- $matchers = append $matchers (printf "%s=\"%s\"" (ternary $label (quote $label) (regexMatch "^\\w+$" $label)) $text) }}
                {{- end }}
                {{- $_ := set $rule (index $side 0) $matchers }}
              {{- end }}
              {{- /* A rule's backend is immutable, so another backend gets another object. */}}
              {{- $parts = append $parts (dict "key" $key "kind" "InhibitRule" "name" (join "." (compact (list $name $xr.spec.backend)) | lower)
                    "external" (printf "%s/%s" $owner.name $slo.name) "spec" $rule "optional" true) }}
            {{- end }}
          {{- end }}
          {{- with $xr.spec.receiver }}
            {{- $backend := pick $xr.spec "backend" }}
            {{- $parts = append $parts (dict "key" "contact-point" "kind" "ContactPoint" "name" $local "external" $id
                  "spec" (merge (dict "integrations" (list .)) $backend)) }}
            {{- $route := dict "matchers" (list (printf "slo=~\"%s/.+\"" (replace "." "[.]" $id))) "receiverRef" (dict "name" $local) }}
            {{- $parts = append $parts (dict "key" "route" "kind" "NotificationRoute" "name" $local "external" $id
                  "spec" (merge (dict "route" $route) $backend)) }}
          {{- end }}

          {{- $slos := list }}{{ $budgets := list }}{{ $problems := list }}{{ $inhibiting := dict }}{{ $unready := "" }}{{ $reason := "" }}
          {{- range $part := $parts }}
            {{- $seen := dig $part.key "resource" dict $observed }}
            {{- $conditions := dict }}
            {{- range dig "status" "conditions" list $seen }}
              {{- if eq (toString .observedGeneration) (toString $seen.metadata.generation) }}{{ $_ := set $conditions .type . }}{{ end }}
            {{- end }}
            {{- $ready := eq (dig "Ready" "status" "" $conditions) "True" }}
            {{- /* The first condition that is not true says why no page would come. */}}
            {{- $fault := dict }}
            {{- range $type := list "Ready" "Synced" "UpToDate" "Evaluating" "Routed" }}
              {{- $c := get $conditions $type }}
              {{- if and (not $fault) $c (ne $c.status "True") }}{{ $fault = $c }}{{ end }}
            {{- end }}
            {{- if and (not $ready) (not $fault) }}{{ $fault = dict "reason" "Creating" }}{{ end }}
            {{- if $part.optional }}
              {{- /* Pages arrive without it, so it has a condition of its own. */}}
              {{- if and $fault (ne (get $inhibiting "status") "False") }}
                {{- $inhibiting = dict "status" "False" "reason" $fault.reason "message" (printf "%s %s: %s" $part.kind $part.name ($fault.message | default $fault.reason)) }}
              {{- end }}
              {{- $inhibiting = $inhibiting | default (dict "status" "True" "reason" "Available") }}
              {{- $ready = true }}
            {{- else if $fault }}
              {{- $reason = $reason | default $fault.reason }}
              {{- /* A part that is not Ready matters most, and least of those one that only waits for others. */}}
              {{- if and (not $ready) (has $unready (list "" "Creating" "Waiting")) }}{{ $unready = $fault.reason }}{{ end }}
              {{- $problems = append $problems (printf "%s %s: %s" $part.kind $part.name ($fault.message | default $fault.reason)) }}
            {{- end }}
            {{- if $part.slo }}
              {{- $figures := pick (dig "status" "atProvider" dict $seen) "budgetRemaining" "burnRate" "exhaustsAt" "coverage" }}
              {{- $slos = append $slos (merge (dict "name" $part.slo "ready" $ready) $figures) }}
              {{- if hasKey $figures "budgetRemaining" }}{{ $budgets = append $budgets $figures.budgetRemaining }}{{ end }}
            {{- end }}
          ---
          apiVersion: slo.m.crossplane.io/v1alpha1
          kind: {{ $part.kind }}
          metadata:
            name: {{ toJson $part.name }}
            namespace: {{ toJson $owner.namespace }}
            annotations:
              crossplane.io/external-name: {{ toJson $part.external }}
              {{- if eq $part.kind "RuleNamespace" }}
              slo.m.crossplane.io/follow-tenancy: "true"
              {{- end }}
              gotemplating.fn.crossplane.io/composition-resource-name: {{ toJson $part.key }}
              gotemplating.fn.crossplane.io/ready: {{ ternary "True" "False" $ready | toJson }}
          spec:
            providerConfigRef: {{ toJson $xr.spec.providerConfigRef }}
            forProvider: {{ toJson $part.spec }}
          {{- end }}
          ---
          apiVersion: {{ $xr.apiVersion }}
          kind: {{ $xr.kind }}
          status:
            slos: {{ toJson $slos }}
            {{- if $budgets }}
            {{- $least := first $budgets }}{{ range $budgets }}{{ $least = minf $least . }}{{ end }}
            budgetRemaining: {{ toJson $least }}
            {{- end }}
          ---
          apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
          kind: ClaimConditions
          conditions:
            - type: Working
              target: CompositeAndClaim
              status: {{ ternary "True" "False" (empty $problems) | toJson }}
              reason: {{ coalesce $unready $reason "Available" | toJson }}
              message: {{ join "\n" $problems | toJson }}
            {{- $inhibiting = $inhibiting | default (dict "status" "False" "reason" "NotComposed" "message" "no SLO has a page, a ticket and a routing backend, or inhibitTickets is false") }}
            - {{ merge (dict "type" "Inhibiting" "target" "CompositeAndClaim") $inhibiting | toJson }}
      kind: GoTemplate
      source: Inline
    step: compose
