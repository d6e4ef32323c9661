package v1alpha1

// ProviderConfigSpec says who this cluster is, and how it reaches the backends.
//
// +kubebuilder:validation:XValidation:rule="has(self.ruler) || has(self.grafana) || has(self.alertmanager)",message="set at least one of ruler, grafana and alertmanager"
// +kubebuilder:validation:XValidation:rule="(has(self.ruler) || !has(oldSelf.ruler)) && (has(self.grafana) || !has(oldSelf.grafana)) && (has(self.alertmanager) || !has(oldSelf.alertmanager))",message="ruler, grafana and alertmanager cannot be removed, since what was written there would stay behind; create a new config"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.ruler) || oldSelf.ruler.flavor != 'Grafana' || has(oldSelf.grafana) || !has(self.grafana) || !has(self.grafana.orgId)",message="grafana.orgId cannot be added with flavor: Grafana, since the rules could stay behind in another organisation; leave it out, or create a new config"
type ProviderConfigSpec struct {
	// Cluster identifies this cluster among all that share the backends.
	Cluster ClusterIdentity `json:"cluster"`

	// Ruler is the server that stores and evaluates rules. SLOs, RuleGroups, RuleNamespaces
	// and MaintenanceWindows need it.
	// +optional
	Ruler RulerConfig `json:"ruler,omitzero"`

	// Grafana is an organisation whose notification policy tree is managed. It can be added
	// later, but not removed.
	// +optional
	Grafana *GrafanaConfig `json:"grafana,omitempty"`

	// Alertmanager is a tenant of Mimir's or Cortex's Alertmanager, or a plain Alertmanager.
	// It can be added later, but not removed.
	// +optional
	Alertmanager *AlertmanagerConfig `json:"alertmanager,omitempty"`

	// RouteMatcher is added to every NotificationRoute, so that a team routes
	// only its own alerts: namespace="${namespace}". It is one or more matchers
	// with commas between them, whose values may use ${namespace} and ${cluster}.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{](cluster|namespace)[}])*$')",message="may use only ${namespace} and ${cluster}"
	// +optional
	RouteMatcher string `json:"routeMatcher,omitempty"`

	// Tenancy puts bounds on the teams that share this config. Without it, every
	// Kubernetes namespace is trusted.
	// +optional
	Tenancy *Tenancy `json:"tenancy,omitempty"`

	// Links go into the alerts of SLOs.
	// +optional
	Links AlertLinks `json:"links,omitzero"`

	// Lock makes clusters take turns at writing a group or a tree. Set one of lease and etcd.
	// Without a lock, an update can be lost for a moment when two clusters write at once, and
	// is then repaired. All clusters of a tenant must use the same lock.
	// +optional
	Lock *LockConfig `json:"lock,omitempty"`
}

// Settings implements Config.
func (s *ProviderConfigSpec) Settings() *ProviderConfigSpec { return s }

// AlertLinks are the URLs that an SLO's alerts carry.
type AlertLinks struct {
	// Dashboard becomes the annotation dashboard_url. It may use ${slo} and ${cluster},
	// as in https://grafana.example.org/d/provider-slo?var-slo=${slo}.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^[:space:]]+$')",message="must be an http or https URL without spaces"
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{](cluster|slo)[}])*$')",message="may use only ${slo} and ${cluster}"
	// +optional
	Dashboard string `json:"dashboard,omitempty"`
}

// ClusterIdentity identifies a cluster.
type ClusterIdentity struct {
	// Name stands for this cluster in every ownership mark, and is the value of the cluster
	// label on its series. It must differ between clusters, and cannot be changed.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][A-Za-z0-9._:/@-]*$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable, since the marks in the backends carry it; create a new config"
	Name string `json:"name"`

	// Label is the label that tells the clusters' series apart. Set it to "" if the series
	// have none. The rules then select all series, and add the label cluster to their results.
	// +kubebuilder:default=cluster
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="!(self in ['slo', 'severity', 'alertname', 'le']) && !self.startsWith('__')",message="is reserved; name the label that holds the cluster's name"
	// +optional
	Label *string `json:"label,omitempty"`
}

// A Flavor is a kind of ruler.
//
// +kubebuilder:validation:Enum=Mimir;Cortex;Grafana;Prometheus;Thanos;VictoriaMetrics
type Flavor string

// The flavors.
const (
	FlavorMimir  Flavor = "Mimir"
	FlavorCortex Flavor = "Cortex"
	// FlavorGrafana is Grafana's Prometheus-compatible import API.
	FlavorGrafana Flavor = "Grafana"
	// The rest keep their rules in PrometheusRule objects.
	FlavorPrometheus      Flavor = "Prometheus"
	FlavorThanos          Flavor = "Thanos"
	FlavorVictoriaMetrics Flavor = "VictoriaMetrics"
)

// RulerConfig is one tenant of a ruler.
//
// +kubebuilder:validation:XValidation:rule="has(self.tenant) == has(oldSelf.tenant) && (!has(self.tenant) || self.tenant == oldSelf.tenant)",message="is immutable, since the rules would stay behind in the old tenant; create a new config",fieldPath=".tenant"
// +kubebuilder:validation:XValidation:rule="!has(self.dataSourceUid) || self.flavor == 'Grafana'",message="is only for flavor: Grafana; remove it",fieldPath=".dataSourceUid"
// +kubebuilder:validation:XValidation:rule="!has(self.prometheusPrefix) || self.flavor != 'Grafana'",message="is not for flavor: Grafana; remove it",fieldPath=".prometheusPrefix"
// +kubebuilder:validation:XValidation:rule="has(self.objects) == (self.flavor in ['Prometheus', 'Thanos', 'VictoriaMetrics'])",message="must be set with flavor: Prometheus, Thanos or VictoriaMetrics, as in objects: {namespace: monitoring}, and with no other flavor",fieldPath=".objects"
// +kubebuilder:validation:XValidation:rule="has(self.objects) == has(oldSelf.objects)",message="cannot be added or removed, since the rules would stay behind; create a new config",fieldPath=".objects"
// +kubebuilder:validation:XValidation:rule="!has(self.rulesURL) || has(self.objects)",message="is only for flavor: Prometheus, Thanos or VictoriaMetrics; remove it",fieldPath=".rulesURL"
type RulerConfig struct {
	// URL is the server's address, without an API path such as /prometheus.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')",message="must be an http or https URL with no query; put a user and password in credentials"
	URL string `json:"url"`

	// Flavor is the kind of server. With Grafana, the rules go to the organisation in
	// spec.grafana.orgId, or else to the one that the credentials belong to.
	// +kubebuilder:default=Mimir
	// +optional
	Flavor Flavor `json:"flavor,omitempty"`

	// Objects says where the flavors Prometheus, Thanos and VictoriaMetrics store their
	// rules. With those, url serves only queries and the rules' health.
	// +optional
	Objects *RuleObjects `json:"objects,omitempty"`

	// RulesURL is the address of the server that runs the rules, such as vmalert or Thanos
	// Ruler, if url does not report their health. It gets the same credentials.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:XValidation:rule="self.matches('^https?://[^/@?#[:space:]]+(/[^?#[:space:]]*)?$')",message="must be an http or https URL with no query; put a user and password in credentials"
	// +optional
	RulesURL string `json:"rulesURL,omitempty"`

	// DataSourceUID is for flavor: Grafana. It names the Prometheus data source that the rules
	// query and record to. Without it, Grafana uses its default for imported rules, and SLOs
	// show no figures.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-]+$`
	// +optional
	DataSourceUID string `json:"dataSourceUid,omitempty"`

	// PrometheusPrefix is the server's -http.prometheus-http-prefix, if that is not /prometheus.
	// With objects, it is the path under url that leads to /api/v1, and defaults to none.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/[A-Za-z0-9._~/-]*$`
	// +optional
	PrometheusPrefix string `json:"prometheusPrefix,omitempty"`

	// Tenant is sent as X-Scope-OrgID, and cannot be changed. Leave it out if a gateway sets
	// it.
	// +kubebuilder:validation:MaxLength=150
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9!._*'()-]+$`
	// +optional
	Tenant string `json:"tenant,omitempty"`

	// DefaultNamespace is the ruler namespace of objects that name none. It may
	// use ${cluster} (which is "fleet" under scope: Fleet), ${namespace} and ${group}.
	// With flavor: Grafana it is a folder's title, and defaults to ${cluster}.
	// +kubebuilder:validation:MaxLength=180
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^$]|[$][{](cluster|namespace|group)[}])*$')",message="may use only ${cluster}, ${namespace} and ${group}"
	// +optional
	DefaultNamespace string `json:"defaultNamespace,omitempty"`

	// Limits are the tenant's limits in the ruler. The provider learns one that is unset when
	// the ruler first refuses a write because of it.
	// +optional
	Limits RulerLimits `json:"limits,omitzero"`

	// Overflow says what becomes of rules that do not fit in their group. With Continue,
	// the default, the group g goes on in g.2, g.3 and so on. Refuse rejects them.
	// +optional
	Overflow Overflow `json:"overflow,omitempty"`

	Access `json:",inline"`
}

// Overflow says what becomes of rules that do not fit in their group.
//
// +kubebuilder:validation:Enum=Continue;Refuse
type Overflow string

// The values of Overflow.
const (
	OverflowContinue Overflow = "Continue"
	OverflowRefuse   Overflow = "Refuse"
)

// RulerLimits are a tenant's limits.
type RulerLimits struct {
	// Groups is the most groups in the tenant; 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Groups *int `json:"groups,omitempty"`

	// GroupsByNamespace gives the ruler namespaces that have their own limit on groups, as
	// Mimir allows. Such a limit replaces the tenant's, and counts only that namespace's
	// groups; 0 is no limit.
	// +kubebuilder:validation:MaxProperties=1000
	// +kubebuilder:validation:XValidation:rule="self.all(name, self[name] >= 0)",message="must have no limit below 0"
	// +optional
	GroupsByNamespace map[string]int `json:"groupsByNamespace,omitempty"`

	// RulesPerGroup is the most rules in one group; 0 is no limit.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RulesPerGroup *int `json:"rulesPerGroup,omitempty"`
}

// Access is how to authenticate to a server. A change to either Secret takes
// effect at once.
type Access struct {
	// Credentials are sent with every request.
	// +optional
	Credentials *Credentials `json:"credentials,omitempty"`

	// TLS gives a private certificate authority, a client certificate, or both.
	// +optional
	TLS *TLS `json:"tls,omitempty"`
}

// Credentials point at a token or a password.
//
// +kubebuilder:validation:XValidation:rule="self.source != 'Secret' || has(self.secretRef)",message="is required with source: Secret",fieldPath=".secretRef"
type Credentials struct {
	// Source is Secret, or None to send no credentials.
	// +kubebuilder:validation:Enum=Secret;None
	// +kubebuilder:default=Secret
	// +optional
	Source string `json:"source,omitempty"`

	// SecretRef selects a bare token, or JSON with token, or username and
	// password, and optionally headers.
	// +optional
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// TLS points at certificates.
type TLS struct {
	// SecretRef names a Secret with ca.crt, or tls.crt and tls.key, or all three.
	SecretRef SecretRef `json:"secretRef"`
}

// A SecretRef names a Secret.
type SecretRef struct {
	// Namespace is required in a ClusterProviderConfig. In a ProviderConfig it
	// can only be the config's own, which is the default.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Name is the Secret's name.
	Name string `json:"name"`
}

// A SecretKeyRef selects one key of a Secret.
type SecretKeyRef struct {
	SecretRef `json:",inline"`

	// Key is the key within the Secret.
	Key string `json:"key"`
}

// LockConfig chooses a lock server.
//
// +kubebuilder:validation:XValidation:rule="has(self.lease) != has(self.etcd)",message="set exactly one of lease and etcd"
type LockConfig struct {
	// Lease locks with Kubernetes Leases in a cluster that all others can reach.
	// +optional
	Lease *LeaseLock `json:"lease,omitempty"`

	// Etcd locks in an etcd cluster.
	// +optional
	Etcd *EtcdLock `json:"etcd,omitempty"`
}

// A LeaseLock is a namespace in a hub cluster.
type LeaseLock struct {
	// Namespace holds the Leases. The provider must be allowed to get, create,
	// update and delete Leases in it.
	// +kubebuilder:validation:MinLength=1
	Namespace string `json:"namespace"`

	// KubeconfigSecretRef selects the hub's kubeconfig, which must embed its
	// credentials. Leave it out in the hub itself.
	// +optional
	KubeconfigSecretRef *SecretKeyRef `json:"kubeconfigSecretRef,omitempty"`
}

// An EtcdLock is a prefix in an etcd cluster.
type EtcdLock struct {
	// Endpoints are etcd's client URLs.
	// +kubebuilder:validation:MinItems=1
	Endpoints []string `json:"endpoints"`

	// Prefix is the key under which the locks are kept.
	// +kubebuilder:default=/provider-slo
	// +optional
	Prefix string `json:"prefix,omitempty"`

	Access `json:",inline"`
}

// Secrets lists every Secret that the config refers to.
func (s *ProviderConfigSpec) Secrets() []SecretRef {
	refs := append(s.Ruler.secrets(), s.kubeconfigs()...)
	if s.Grafana != nil {
		refs = append(refs, s.Grafana.secrets()...)
	}
	if s.Alertmanager != nil {
		refs = append(refs, s.Alertmanager.secrets()...)
	}
	if l := s.Lock; l != nil && l.Etcd != nil {
		refs = append(refs, l.Etcd.secrets()...)
	}
	if l := s.Lock; l != nil && l.Lease != nil && l.Lease.KubeconfigSecretRef != nil {
		refs = append(refs, l.Lease.KubeconfigSecretRef.SecretRef)
	}
	return refs
}

// Key returns the Secret key that holds the credentials, if there are any.
func (c *Credentials) Key() *SecretKeyRef {
	if c == nil || c.Source == "None" {
		return nil
	}
	return c.SecretRef
}

func (a Access) secrets() []SecretRef {
	var refs []SecretRef
	if key := a.Credentials.Key(); key != nil {
		refs = append(refs, key.SecretRef)
	}
	if a.TLS != nil {
		refs = append(refs, a.TLS.SecretRef)
	}
	return refs
}
