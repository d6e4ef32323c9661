---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: providerconfigs.slo.m.crossplane.io
spec:
  group: slo.m.crossplane.io
  names:
    categories:
    - crossplane
    - provider
    kind: ProviderConfig
    listKind: ProviderConfigList
    plural: providerconfigs
    singular: providerconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster.name
      name: CLUSTER
      type: string
    - jsonPath: .spec.ruler.url
      name: RULER
      type: string
    - jsonPath: .spec.ruler.tenant
      name: TENANT
      type: string
    - jsonPath: .status.users
      name: USERS
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: AGE
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A ProviderConfig serves the managed resources of its own namespace, and
          reads only that namespace's Secrets.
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
            description: ProviderConfigSpec says who this cluster is, and how it reaches
              the backends.
            properties:
              alertmanager:
                description: |-
                  Alertmanager is a tenant of Mimir's or Cortex's Alertmanager, or a plain Alertmanager.
                  It can be added later, but not removed.
                properties:
                  configSecret:
                    description: |-
                      ConfigSecret is for a plain Alertmanager, which has no API for its configuration. The
                      provider edits this Secret instead, and asks url whether the result has been loaded.
                    properties:
                      key:
                        default: alertmanager.yaml
                        description: Key holds the configuration. The Secret's other
                          keys are its template files.
                        maxLength: 253
                        pattern: ^[-._a-zA-Z0-9]+$
                        type: string
                      kubeconfigSecretRef:
                        description: |-
                          KubeconfigSecretRef selects the kubeconfig of another cluster that holds the
                          Secret. It must embed its credentials.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      mountPath:
                        description: |-
                          MountPath is the folder in which the Alertmanager finds the Secret's keys as files.
                          The default, /etc/alertmanager/config, is right under prometheus-operator.
                        maxLength: 256
                        pattern: ^/[-._/a-zA-Z0-9]*$
                        type: string
                      name:
                        description: Name is the Secret's name. The provider creates
                          the Secret if there is none.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: |-
                          Namespace is required in a ClusterProviderConfig. In a ProviderConfig it defaults
                          to the config's own, and can be another only with kubeconfigSecretRef.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                    x-kubernetes-validations:
                    - message: cannot name another Secret or key, since the routes
                        would stay behind; create a new config
                      rule: has(self.__namespace__) == has(oldSelf.__namespace__)
                        && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)
                        && self.name == oldSelf.name && self.key == oldSelf.key &&
                        has(self.kubeconfigSecretRef) == has(oldSelf.kubeconfigSecretRef)
                  credentials:
                    description: Credentials are sent with every request.
                    properties:
                      secretRef:
                        description: |-
                          SecretRef selects a bare token, or JSON with token, or username and
                          password, and optionally headers.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      source:
                        default: Secret
                        description: Source is Secret, or None to send no credentials.
                        enum:
                        - Secret
                        - None
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .secretRef
                      message: 'is required with source: Secret'
                      rule: self.source != 'Secret' || has(self.secretRef)
                  extraIntegrations:
                    description: |-
                      ExtraIntegrations are the types among incidentio, jira, mattermost and rocketchat
                      that this Alertmanager does send. Beside a Mimir ruler they are otherwise refused,
                      since Mimir stores them and notifies nobody.
                    items:
                      enum:
                      - incidentio
                      - jira
                      - mattermost
                      - rocketchat
                      type: string
                    maxItems: 16
                    type: array
                  prefix:
                    description: |-
                      Prefix is the server's -http.alertmanager-http-prefix, if that is not /alertmanager. The
                      commands why and drill read alerts and silences there. With configSecret it defaults to
                      none.
                    maxLength: 256
                    pattern: ^/[A-Za-z0-9._~/-]*$
                    type: string
                  tenant:
                    description: |-
                      Tenant is sent as X-Scope-OrgID, and cannot be changed. Leave it out if a gateway sets
                      it.
                    maxLength: 150
                    pattern: ^[A-Za-z0-9!._*'()-]+$
                    type: string
                  tls:
                    description: TLS gives a private certificate authority, a client
                      certificate, or both.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret with ca.crt, or tls.crt
                          and tls.key, or all three.
                        properties:
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - secretRef
                    type: object
                  url:
                    description: URL is the server's address, without an API path
                      such as /alertmanager.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no query; put a user
                        and password in credentials
                      rule: self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')
                required:
                - url
                type: object
                x-kubernetes-validations:
                - fieldPath: .tenant
                  message: is immutable, since the routes would stay behind in the
                    old tenant; create a new config
                  rule: has(self.tenant) == has(oldSelf.tenant) && (!has(self.tenant)
                    || self.tenant == oldSelf.tenant)
                - fieldPath: .configSecret
                  message: cannot be added or removed, since the routes would stay
                    behind; create a new config
                  rule: has(self.configSecret) == has(oldSelf.configSecret)
              cluster:
                description: Cluster identifies this cluster among all that share
                  the backends.
                properties:
                  label:
                    default: cluster
                    description: |-
                      Label is the label that tells the clusters' series apart. Set it to "" if the series
                      have none. The rules then select all series, and add the label cluster to their results.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - message: is reserved; name the label that holds the cluster's
                        name
                      rule: '!(self in [''slo'', ''severity'', ''alertname'', ''le''])
                        && !self.startsWith(''__'')'
                  name:
                    description: |-
                      Name stands for this cluster in every ownership mark, and is the value of the cluster
                      label on its series. It must differ between clusters, and cannot be changed.
                    maxLength: 128
                    pattern: ^[A-Za-z0-9][A-Za-z0-9._:/@-]*$
                    type: string
                    x-kubernetes-validations:
                    - message: is immutable, since the marks in the backends carry
                        it; create a new config
                      rule: self == oldSelf
                required:
                - name
                type: object
              grafana:
                description: |-
                  Grafana is an organisation whose notification policy tree is managed. It can be added
                  later, but not removed.
                properties:
                  credentials:
                    description: Credentials are sent with every request.
                    properties:
                      secretRef:
                        description: |-
                          SecretRef selects a bare token, or JSON with token, or username and
                          password, and optionally headers.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      source:
                        default: Secret
                        description: Source is Secret, or None to send no credentials.
                        enum:
                        - Secret
                        - None
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .secretRef
                      message: 'is required with source: Secret'
                      rule: self.source != 'Secret' || has(self.secretRef)
                  orgId:
                    description: |-
                      OrgID selects the organisation, and cannot be changed. Leave it out for the one that the
                      credentials belong to.
                    format: int64
                    minimum: 1
                    type: integer
                  tls:
                    description: TLS gives a private certificate authority, a client
                      certificate, or both.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret with ca.crt, or tls.crt
                          and tls.key, or all three.
                        properties:
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - secretRef
                    type: object
                  url:
                    description: URL is Grafana's address, with its sub-path if it
                      has one, and without /api.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no query; put a user
                        and password in credentials
                      rule: self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')
                required:
                - url
                type: object
                x-kubernetes-validations:
                - fieldPath: .orgId
                  message: is immutable, since the routes would stay behind in the
                    old organisation; create a new config
                  rule: has(self.orgId) == has(oldSelf.orgId) && (!has(self.orgId)
                    || self.orgId == oldSelf.orgId)
              links:
                description: Links go into the alerts of SLOs.
                properties:
                  dashboard:
                    description: |-
                      Dashboard becomes the annotation dashboard_url. It may use ${slo} and ${cluster},
                      as in https://grafana.example.org/d/provider-slo?var-slo=${slo}.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL without spaces
                      rule: self.matches('^https?://[^[:space:]]+$')
                    - message: may use only ${slo} and ${cluster}
                      rule: self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{](cluster|slo)[}])*$')
                type: object
              lock:
                description: |-
                  Lock makes clusters take turns at writing a group or a tree. Set one of lease and etcd.
                  Without a lock, an update can be lost for a moment when two clusters write at once, and
                  is then repaired. All clusters of a tenant must use the same lock.
                properties:
                  etcd:
                    description: Etcd locks in an etcd cluster.
                    properties:
                      credentials:
                        description: Credentials are sent with every request.
                        properties:
                          secretRef:
                            description: |-
                              SecretRef selects a bare token, or JSON with token, or username and
                              password, and optionally headers.
                            properties:
                              key:
                                description: Key is the key within the Secret.
                                type: string
                              name:
                                description: Name is the Secret's name.
                                type: string
                              namespace:
                                description: |-
                                  Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                                  can only be the config's own, which is the default.
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          source:
                            default: Secret
                            description: Source is Secret, or None to send no credentials.
                            enum:
                            - Secret
                            - None
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .secretRef
                          message: 'is required with source: Secret'
                          rule: self.source != 'Secret' || has(self.secretRef)
                      endpoints:
                        description: Endpoints are etcd's client URLs.
                        items:
                          type: string
                        minItems: 1
                        type: array
                      prefix:
                        default: /provider-slo
                        description: Prefix is the key under which the locks are kept.
                        type: string
                      tls:
                        description: TLS gives a private certificate authority, a
                          client certificate, or both.
                        properties:
                          secretRef:
                            description: SecretRef names a Secret with ca.crt, or
                              tls.crt and tls.key, or all three.
                            properties:
                              name:
                                description: Name is the Secret's name.
                                type: string
                              namespace:
                                description: |-
                                  Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                                  can only be the config's own, which is the default.
                                type: string
                            required:
                            - name
                            type: object
                        required:
                        - secretRef
                        type: object
                    required:
                    - endpoints
                    type: object
                  lease:
                    description: Lease locks with Kubernetes Leases in a cluster that
                      all others can reach.
                    properties:
                      kubeconfigSecretRef:
                        description: |-
                          KubeconfigSecretRef selects the hub's kubeconfig, which must embed its
                          credentials. Leave it out in the hub itself.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      namespace:
                        description: |-
                          Namespace holds the Leases. The provider must be allowed to get, create,
                          update and delete Leases in it.
                        minLength: 1
                        type: string
                    required:
                    - namespace
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of lease and etcd
                  rule: has(self.lease) != has(self.etcd)
              routeMatcher:
                description: |-
                  RouteMatcher is added to every NotificationRoute, so that a team routes
                  only its own alerts: namespace="${namespace}". It is one or more matchers
                  with commas between them, whose values may use ${namespace} and ${cluster}.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: may use only ${namespace} and ${cluster}
                  rule: self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{](cluster|namespace)[}])*$')
              ruler:
                description: |-
                  Ruler is the server that stores and evaluates rules. SLOs, RuleGroups, RuleNamespaces
                  and MaintenanceWindows need it.
                properties:
                  credentials:
                    description: Credentials are sent with every request.
                    properties:
                      secretRef:
                        description: |-
                          SecretRef selects a bare token, or JSON with token, or username and
                          password, and optionally headers.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      source:
                        default: Secret
                        description: Source is Secret, or None to send no credentials.
                        enum:
                        - Secret
                        - None
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .secretRef
                      message: 'is required with source: Secret'
                      rule: self.source != 'Secret' || has(self.secretRef)
                  dataSourceUid:
                    description: |-
                      DataSourceUID is for flavor: Grafana. It names the Prometheus data source that the rules
                      query and record to. Without it, Grafana uses its default for imported rules, and SLOs
                      show no figures.
                    maxLength: 40
                    pattern: ^[A-Za-z0-9_-]+$
                    type: string
                  defaultNamespace:
                    description: |-
                      DefaultNamespace is the ruler namespace of objects that name none. It may
                      use ${cluster} (which is "fleet" under scope: Fleet), ${namespace} and ${group}.
                      With flavor: Grafana it is a folder's title, and defaults to ${cluster}.
                    maxLength: 180
                    type: string
                    x-kubernetes-validations:
                    - message: may use only ${cluster}, ${namespace} and ${group}
                      rule: self.matches('^([^$]|[$][{](cluster|namespace|group)[}])*$')
                  flavor:
                    default: Mimir
                    description: |-
                      Flavor is the kind of server. With Grafana, the rules go to the organisation in
                      spec.grafana.orgId, or else to the one that the credentials belong to.
                    enum:
                    - Mimir
                    - Cortex
                    - Grafana
                    - Prometheus
                    - Thanos
                    - VictoriaMetrics
                    type: string
                  limits:
                    description: |-
                      Limits are the tenant's limits in the ruler. The provider learns one that is unset when
                      the ruler first refuses a write because of it.
                    properties:
                      groups:
                        description: Groups is the most groups in the tenant; 0 is
                          no limit.
                        minimum: 0
                        type: integer
                      groupsByNamespace:
                        additionalProperties:
                          type: integer
                        description: |-
                          GroupsByNamespace gives the ruler namespaces that have their own limit on groups, as
                          Mimir allows. Such a limit replaces the tenant's, and counts only that namespace's
                          groups; 0 is no limit.
                        maxProperties: 1000
                        type: object
                        x-kubernetes-validations:
                        - message: must have no limit below 0
                          rule: self.all(name, self[name] >= 0)
                      rulesPerGroup:
                        description: RulesPerGroup is the most rules in one group;
                          0 is no limit.
                        minimum: 0
                        type: integer
                    type: object
                  objects:
                    description: |-
                      Objects says where the flavors Prometheus, Thanos and VictoriaMetrics store their
                      rules. With those, url serves only queries and the rules' health.
                    properties:
                      kubeconfigSecretRef:
                        description: |-
                          KubeconfigSecretRef selects the kubeconfig of another cluster that holds the
                          objects, such as one with a central Thanos Ruler. It must embed its credentials.
                        properties:
                          key:
                            description: Key is the key within the Secret.
                            type: string
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: |-
                          Labels are what the server's ruleSelector wants, such as release:
                          kube-prometheus-stack. They are put on the objects that the provider creates.
                        maxProperties: 32
                        type: object
                      namespace:
                        description: |-
                          Namespace is the Kubernetes namespace of the objects. It is required in a
                          ClusterProviderConfig. In a ProviderConfig it defaults to the config's own, and
                          can be another only with kubeconfigSecretRef.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: cannot move to another namespace or cluster, since
                        the rules would stay behind; create a new config
                      rule: has(self.__namespace__) == has(oldSelf.__namespace__)
                        && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)
                        && has(self.kubeconfigSecretRef) == has(oldSelf.kubeconfigSecretRef)
                  overflow:
                    description: |-
                      Overflow says what becomes of rules that do not fit in their group. With Continue,
                      the default, the group g goes on in g.2, g.3 and so on. Refuse rejects them.
                    enum:
                    - Continue
                    - Refuse
                    type: string
                  prometheusPrefix:
                    description: |-
                      PrometheusPrefix is the server's -http.prometheus-http-prefix, if that is not /prometheus.
                      With objects, it is the path under url that leads to /api/v1, and defaults to none.
                    maxLength: 256
                    pattern: ^/[A-Za-z0-9._~/-]*$
                    type: string
                  rulesURL:
                    description: |-
                      RulesURL is the address of the server that runs the rules, such as vmalert or Thanos
                      Ruler, if url does not report their health. It gets the same credentials.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no query; put a user
                        and password in credentials
                      rule: self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')
                  tenant:
                    description: |-
                      Tenant is sent as X-Scope-OrgID, and cannot be changed. Leave it out if a gateway sets
                      it.
                    maxLength: 150
                    pattern: ^[A-Za-z0-9!._*'()-]+$
                    type: string
                  tls:
                    description: TLS gives a private certificate authority, a client
                      certificate, or both.
                    properties:
                      secretRef:
                        description: SecretRef names a Secret with ca.crt, or tls.crt
                          and tls.key, or all three.
                        properties:
                          name:
                            description: Name is the Secret's name.
                            type: string
                          namespace:
                            description: |-
                              Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
                              can only be the config's own, which is the default.
                            type: string
                        required:
                        - name
                        type: object
                    required:
                    - secretRef
                    type: object
                  url:
                    description: URL is the server's address, without an API path
                      such as /prometheus.
                    maxLength: 2048
                    type: string
                    x-kubernetes-validations:
                    - message: must be an http or https URL with no query; put a user
                        and password in credentials
                      rule: self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')
                required:
                - url
                type: object
                x-kubernetes-validations:
                - fieldPath: .tenant
                  message: is immutable, since the rules would stay behind in the
                    old tenant; create a new config
                  rule: has(self.tenant) == has(oldSelf.tenant) && (!has(self.tenant)
                    || self.tenant == oldSelf.tenant)
                - fieldPath: .dataSourceUid
                  message: 'is only for flavor: Grafana; remove it'
                  rule: '!has(self.dataSourceUid) || self.flavor == ''Grafana'''
                - fieldPath: .prometheusPrefix
                  message: 'is not for flavor: Grafana; remove it'
                  rule: '!has(self.prometheusPrefix) || self.flavor != ''Grafana'''
                - fieldPath: .objects
                  message: 'must be set with flavor: Prometheus, Thanos or VictoriaMetrics,
                    as in objects: {namespace: monitoring}, and with no other flavor'
                  rule: has(self.objects) == (self.flavor in ['Prometheus', 'Thanos',
                    'VictoriaMetrics'])
                - fieldPath: .objects
                  message: cannot be added or removed, since the rules would stay
                    behind; create a new config
                  rule: has(self.objects) == has(oldSelf.objects)
                - fieldPath: .rulesURL
                  message: 'is only for flavor: Prometheus, Thanos or VictoriaMetrics;
                    remove it'
                  rule: '!has(self.rulesURL) || has(self.objects)'
              tenancy:
                description: |-
                  Tenancy puts bounds on the teams that share this config. Without it, every
                  Kubernetes namespace is trusted.
                properties:
                  quota:
                    description: Quota is what each team may have, over all clusters.
                      What is unset has no limit.
                    properties:
                      groups:
                        description: |-
                          Groups is the most rule groups in which the team has rules. A group that overflows into
                          g.2 counts as two.
                        minimum: 0
                        type: integer
                      routes:
                        description: Routes is the most NotificationRoutes. One that
                          several clusters hold together counts once.
                        minimum: 0
                        type: integer
                    type: object
                  rulerNamespace:
                    description: |-
                      RulerNamespace is the only ruler namespace that a team may write, and the default of its
                      objects. It may use ${namespace} and ${cluster} (which is "fleet" under scope: Fleet),
                      and needs ${cluster} if several clusters use flavor: Grafana. The default is
                      ${namespace}.
                    maxLength: 180
                    type: string
                    x-kubernetes-validations:
                    - message: may use only ${namespace} and ${cluster}
                      rule: self.matches('^([^$]|[$][{](cluster|namespace)[}])*$')
                  seriesMatcher:
                    description: |-
                      SeriesMatcher is added to every selector that a team writes, so that it reads only
                      its own series: namespace="${namespace}". It is one or more PromQL matchers with
                      commas between them, whose values may use ${namespace}.
                    maxLength: 1024
                    type: string
                    x-kubernetes-validations:
                    - message: may use only ${namespace}
                      rule: self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{]namespace[}])*$')
                  trusted:
                    description: |-
                      Trusted lists the Kubernetes namespaces that have no bounds. Every other
                      namespace is a team.
                    items:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    maxItems: 1000
                    type: array
                type: object
            required:
            - cluster
            type: object
            x-kubernetes-validations:
            - message: set at least one of ruler, grafana and alertmanager
              rule: has(self.ruler) || has(self.grafana) || has(self.alertmanager)
            - message: ruler, grafana and alertmanager cannot be removed, since what
                was written there would stay behind; create a new config
              rule: (has(self.ruler) || !has(oldSelf.ruler)) && (has(self.grafana)
                || !has(oldSelf.grafana)) && (has(self.alertmanager) || !has(oldSelf.alertmanager))
            - message: 'grafana.orgId cannot be added with flavor: Grafana, since
                the rules could stay behind in another organisation; leave it out,
                or create a new config'
              rule: '!has(oldSelf.ruler) || oldSelf.ruler.flavor != ''Grafana'' ||
                has(oldSelf.grafana) || !has(self.grafana) || !has(self.grafana.orgId)'
          status:
            description: ProviderConfigStatus counts a config's users.
            properties:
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
              users:
                description: Users of this provider configuration.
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
