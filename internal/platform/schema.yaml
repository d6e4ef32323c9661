# The schema of ServiceLevel and its claim. Each empty object is filled from the
# provider's own CRDs, so that both APIs take, check and explain the same fields.
type: object
description: >-
  A service's SLOs, and who is paged for them. Those of one name and namespace in
  different clusters share their rules and their route.
required: [spec]
properties:
  spec:
    type: object
    description: Spec is the service level as it should be.
    required: [slos]
    properties:
      slos:
        type: array
        description: SLOs are the service's objectives, up to 30. Each has a name and a ServiceLevelObjective's fields, and gets a rule group of its own.
        minItems: 1
        maxItems: 30
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items:
          type: object
          required: [name, target, indicator]
          properties:
            name:
              type: string
              description: Name tells the service's SLOs apart. The slo label of its series and alerts is <namespace>/<service level>/<name>.
              maxLength: 40
              pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
      receiver:
        description: Receiver gets the alerts of these SLOs. Without it, they follow the routes that exist already.
      labels:
        type: object
        description: Labels go on every SLO that does not set them itself.
        additionalProperties: {type: string}
      inhibitTickets:
        type: boolean
        description: InhibitTickets mutes each SLO's ticket while its page fires. The default is true.
      backend: {}
      providerConfigRef:
        description: ProviderConfigRef names the provider config of all parts. It cannot be changed.
  status:
    type: object
    description: Status is the service level as last seen.
    properties:
      budgetRemaining:
        type: number
        description: "BudgetRemaining is the smallest fraction of an error budget that is left: 1 is all of it."
      slos:
        type: array
        description: SLOs says how each objective is doing.
        items:
          type: object
          properties:
            name: {type: string, description: Name is the objective's name in the spec.}
            ready: {type: boolean, description: Ready is true while its rules are in the ruler.}
            budgetRemaining: {}
            burnRate: {}
            exhaustsAt: {}
            coverage: {}
