---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: rulegroups.slo.m.crossplane.io
spec:
  group: slo.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    kind: RuleGroup
    listKind: RuleGroupList
    plural: rulegroups
    singular: rulegroup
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
    - jsonPath: .status.atProvider.namespace
      name: RULER-NAMESPACE
      type: string
    - jsonPath: .status.atProvider.group
      name: GROUP
      type: string
    - jsonPath: .status.atProvider.holders
      name: HOLDERS
      priority: 1
      type: string
    - jsonPath: .status.atProvider.users
      name: USERS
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
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A RuleGroup keeps a block of rules in a ruler's group, beside those of other
          objects and clusters. Without rules it is a container, whose SLOs carry its
          settings. Its external name is the group's name, by default its own.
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
            description: RuleGroupSpec is the group as it should be.
            properties:
              forProvider:
                default: {}
                description: ForProvider describes the group.
                properties:
                  adopt:
                    description: |-
                      Adopt takes over hand-made rules of the same names, and lets this object's settings
                      apply to a group that has hand-made rules. Use it for migrations.
                    type: boolean
                  interval:
                    description: |-
                      Interval is how often the group is evaluated. If it is unset, the object accepts
                      whatever the group has. The same goes for limit, queryOffset and sourceTenants.
                    maxLength: 32
                    pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                    type: string
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels go on this object's rules and on its SLOs,
                      and on no others.
                    type: object
                  limit:
                    description: Limit is the most series or alerts that one rule
                      may produce.
                    minimum: 0
                    type: integer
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
                  queryOffset:
                    description: QueryOffset makes the rules look this far into the
                      past, for late data.
                    maxLength: 32
                    pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                    type: string
                  rules:
                    description: |-
                      Rules are written as in a Prometheus rule file. Without any, the object writes nothing,
                      and only gives its settings to the SLOs that refer to it.
                    items:
                      description: A Rule is a recording or an alerting rule.
                      properties:
                        alert:
                          description: Alert is the name of the alert.
                          type: string
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations go on the alert.
                          type: object
                        expr:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Expr is the PromQL expression.
                          x-kubernetes-int-or-string: true
                        for:
                          description: For is how long the expression must hold before
                            the alert fires.
                          maxLength: 32
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        keep_firing_for:
                          description: KeepFiringFor is how long the alert goes on
                            firing afterwards.
                          maxLength: 32
                          pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                          type: string
                        labels:
                          additionalProperties:
                            type: string
                          description: Labels go on the series or the alert.
                          type: object
                        record:
                          description: Record is the name of the series to record.
                            Set exactly one of record and alert.
                          type: string
                      required:
                      - expr
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of record and alert
                        rule: has(self.record) != has(self.alert)
                    maxItems: 2000
                    type: array
                  scope:
                    default: Fleet
                    description: |-
                      Scope says whose series the rules read. With Fleet, all clusters share one copy of the
                      rules, as they are written. With Cluster, each cluster's rules read only that cluster's
                      series, and their results have its label. Rules that are equal in several clusters are
                      stored once.
                    enum:
                    - Cluster
                    - Fleet
                    type: string
                  sourceTenants:
                    description: SourceTenants makes the group read these tenants'
                      data. Mimir only.
                    items:
                      type: string
                    type: array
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
            - message: providerConfigRef is immutable; create a new object for another
                config
              rule: self.providerConfigRef == oldSelf.providerConfigRef
          status:
            description: RuleGroupStatus is the group as last seen.
            properties:
              atProvider:
                description: AtProvider is what the ruler has.
                properties:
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
                  namespaces:
                    description: Namespaces lists every ruler namespace that has a
                      group of this name.
                    items:
                      type: string
                    type: array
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
