package v1alpha1

// AnnotationFollowTenancy is an annotation for a team's RuleNamespace. Set to "true", it
// makes that object stand for the team's ruler namespace, whatever its external name.
// A Composition uses it, since it cannot know the provider config.
const AnnotationFollowTenancy = "slo.m.crossplane.io/follow-tenancy"

// Tenancy keeps the teams that share a config from hurting one another.
type Tenancy struct {
	// Trusted lists the Kubernetes namespaces that have no bounds. Every other
	// namespace is a team.
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +optional
	Trusted []string `json:"trusted,omitempty"`

	// RulerNamespace is the only ruler namespace that a team may write, and the default of its
	// objects. It may use ${namespace} and ${cluster} (which is "fleet" under scope: Fleet),
	// and needs ${cluster} if several clusters use flavor: Grafana. The default is
	// ${namespace}.
	// +kubebuilder:validation:MaxLength=180
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^$]|[$][{](cluster|namespace)[}])*$')",message="may use only ${namespace} and ${cluster}"
	// +optional
	RulerNamespace string `json:"rulerNamespace,omitempty"`

	// SeriesMatcher is added to every selector that a team writes, so that it reads only
	// its own series: namespace="${namespace}". It is one or more PromQL matchers with
	// commas between them, whose values may use ${namespace}.
	// +kubebuilder:validation:MaxLength=1024
	// +kubebuilder:validation:XValidation:rule="self.matches('^([^$]|[$]+([^{$]|$)|[$]+[{]namespace[}])*$')",message="may use only ${namespace}"
	// +optional
	SeriesMatcher string `json:"seriesMatcher,omitempty"`

	// Quota is what each team may have, over all clusters. What is unset has no limit.
	// +optional
	Quota Quota `json:"quota,omitzero"`
}

// A Quota is what one team may have. What is unset has no limit.
type Quota struct {
	// Groups is the most rule groups in which the team has rules. A group that overflows into
	// g.2 counts as two.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Groups *int `json:"groups,omitempty"`

	// Routes is the most NotificationRoutes. One that several clusters hold together counts once.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Routes *int `json:"routes,omitempty"`
}
