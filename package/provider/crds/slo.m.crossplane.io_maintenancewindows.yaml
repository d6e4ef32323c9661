---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: maintenancewindows.slo.m.crossplane.io
spec:
  group: slo.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    kind: MaintenanceWindow
    listKind: MaintenanceWindowList
    plural: maintenancewindows
    singular: maintenancewindow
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
    - jsonPath: .status.conditions[?(@.type=='UpToDate')].status
      name: UP-TO-DATE
      type: string
    - jsonPath: .status.atProvider.next.start
      name: NEXT
      type: string
    - jsonPath: .spec.forProvider.duration
      name: DURATION
      type: string
    - jsonPath: .status.atProvider.excusedErrors
      name: EXCUSED
      type: integer
    - jsonPath: .status.atProvider.slos
      name: SLOS
      priority: 1
      type: string
    - jsonPath: .status.atProvider.holders
      name: HOLDERS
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
          A MaintenanceWindow takes the events of some time out of the error budgets and
          burn alerts of the SLOs that it selects. It may be planned, or declared
          afterwards. Deleting it brings the events back.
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
            description: MaintenanceWindowSpec is the maintenance as it should be.
            properties:
              forProvider:
                description: ForProvider describes the maintenance.
                properties:
                  duration:
                    description: Duration is how long each occurrence lasts, from
                      1m to 31d.
                    maxLength: 32
                    pattern: ^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$
                    type: string
                  group:
                    description: Group is the rule group, by default maintenance-<name>.
                    maxLength: 180
                    type: string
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
                  reason:
                    description: Reason says what the maintenance is for, as plain
                      text.
                    maxLength: 256
                    type: string
                  rrule:
                    description: |-
                      RRule repeats the maintenance, at the local time of day of start. It is a
                      recurrence rule of RFC 5545, such as FREQ=WEEKLY;BYDAY=SA.
                    maxLength: 512
                    type: string
                  scope:
                    default: Cluster
                    description: |-
                      Scope says which clusters' SLOs are covered. Cluster covers this cluster's copy of each
                      SLO. Fleet covers every cluster's copy, and SLOs with scope Fleet.
                    enum:
                    - Cluster
                    - Fleet
                    type: string
                  selector:
                    description: |-
                      Selector picks ServiceLevelObjectives by their Kubernetes labels, among those
                      of this namespace and provider config. {} picks all of them.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  start:
                    description: |-
                      Start is when the maintenance begins, such as 2026-03-07T02:00:00Z. It may be past. With
                      rrule, it gives the time of day and the earliest date. An occurrence is widened to whole
                      minutes.
                    format: date-time
                    type: string
                  timeZone:
                    description: TimeZone is the zone of the rrule, such as Europe/Berlin.
                      The default is UTC.
                    maxLength: 64
                    type: string
                required:
                - duration
                - selector
                - start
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
            required:
            - forProvider
            type: object
            x-kubernetes-validations:
            - message: providerConfigRef is immutable; create a new object for another
                config
              rule: self.providerConfigRef == oldSelf.providerConfigRef
          status:
            description: MaintenanceWindowStatus is the maintenance as last seen.
            properties:
              atProvider:
                description: AtProvider is what the ruler has.
                properties:
                  excusedErrors:
                    description: |-
                      ExcusedErrors is how many failed events the window takes out of the present
                      budgets, over all of its SLOs. Where windows overlap, only one counts an error.
                    format: int64
                    type: integer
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
                  next:
                    description: |-
                      Next is the occurrence that is under way, or else the next one. It is left
                      out once the last has ended.
                    properties:
                      end:
                        description: End is when it is over.
                        format: date-time
                        type: string
                      start:
                        description: Start is when it begins.
                        format: date-time
                        type: string
                    required:
                    - end
                    - start
                    type: object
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
                  slos:
                    description: SLOs are the names of the ServiceLevelObjectives
                      that the window covers.
                    items:
                      type: string
                    type: array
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
