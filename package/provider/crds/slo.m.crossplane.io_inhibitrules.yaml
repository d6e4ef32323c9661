---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: inhibitrules.slo.m.crossplane.io
spec:
  group: slo.m.crossplane.io
  names:
    categories:
    - crossplane
    - managed
    kind: InhibitRule
    listKind: InhibitRuleList
    plural: inhibitrules
    singular: inhibitrule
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
    - jsonPath: .status.atProvider.backend
      name: BACKEND
      type: string
    - jsonPath: .status.atProvider.holders
      name: HOLDERS
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Confined')].status
      name: CONFINED
      type: string
    - jsonPath: .status.conditions[?(@.type=='UpToDate')].status
      name: UP-TO-DATE
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          An InhibitRule mutes some alerts while others fire. Rules of one namespace and
          external name hold one rule together across clusters.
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
            description: InhibitRuleSpec is the inhibit rule as it should be.
            properties:
              forProvider:
                default: {}
                description: ForProvider describes the inhibit rule.
                properties:
                  adopt:
                    description: |-
                      Adopt takes over hand-made content that is in this object's place, where the object
                      would otherwise wait. Use it for migrations.
                    type: boolean
                  backend:
                    description: |-
                      Backend is needed only if the provider config has both grafana and alertmanager. It
                      cannot be changed.
                    enum:
                    - Grafana
                    - Alertmanager
                    type: string
                  equal:
                    description: |-
                      Equal lists the labels that must have the same value in both alerts. A label
                      that both lack counts as equal.
                    items:
                      minLength: 1
                      type: string
                    maxItems: 100
                    type: array
                  perCluster:
                    description: |-
                      PerCluster adds the provider config's cluster label to equal, so that an
                      alert mutes only those of its own cluster.
                    type: boolean
                  sourceMatchers:
                    description: |-
                      SourceMatchers select the alerts that mute others, as in severity="critical".
                      All must match. The operators are =, !=, =~ and !~.
                    items:
                      description: A Matcher is a label, an operator and a value,
                        as Alertmanager writes them.
                      maxLength: 4096
                      pattern: ^\s*([^\s{}!=~,\\"']+|"([^"\\]|\\.)+")\s*(=|!=|=~|!~)\s*("([^"\\]|\\.)*"|[^\s"=~,'][^",]*)\s*$
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                  targetMatchers:
                    description: TargetMatchers select the alerts that are muted.
                      All must match.
                    items:
                      description: A Matcher is a label, an operator and a value,
                        as Alertmanager writes them.
                      maxLength: 4096
                      pattern: ^\s*([^\s{}!=~,\\"']+|"([^"\\]|\\.)+")\s*(=|!=|=~|!~)\s*("([^"\\]|\\.)*"|[^\s"=~,'][^",]*)\s*$
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .backend
                  message: is immutable; create a new object for the other backend
                  rule: has(self.backend) == has(oldSelf.backend) && (!has(self.backend)
                    || self.backend == oldSelf.backend)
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
            - fieldPath: .forProvider.sourceMatchers
              message: is required, or any alert would mute the targets; give a matcher
                such as severity=critical
              rule: has(self.forProvider.sourceMatchers) || !('*' in self.managementPolicies
                || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)
            - fieldPath: .forProvider.targetMatchers
              message: is required, or every alert would be muted; give a matcher
                such as severity=warning
              rule: has(self.forProvider.targetMatchers) || !('*' in self.managementPolicies
                || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)
            - message: providerConfigRef is immutable; create a new object for another
                config
              rule: self.providerConfigRef == oldSelf.providerConfigRef
          status:
            description: RoutingStatus is a routing object as last seen.
            properties:
              atProvider:
                description: AtProvider is what the backend has.
                properties:
                  backend:
                    description: Backend is the backend that the object is in.
                    enum:
                    - Grafana
                    - Alertmanager
                    type: string
                  holders:
                    description: |-
                      Holders are the clusters that want this content in the backend. It stays until the last
                      of them has gone.
                    items:
                      type: string
                    type: array
                  placement:
                    description: |-
                      Placement is the provider's own note of where it has written, so that a deletion finds
                      the content.
                    properties:
                      backend:
                        description: Backend is the backend.
                        enum:
                        - Grafana
                        - Alertmanager
                        type: string
                      digest:
                        description: Digest is set if the object's own version was
                          the live one.
                        type: string
                      key:
                        description: Key identifies the share that the object was
                          last seen to hold there.
                        type: string
                      specDigest:
                        description: |-
                          SpecDigest sums up the spec with which the object last held that share. It
                          tells an edit from a provider upgrade that generates other content.
                        type: string
                    required:
                    - backend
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
