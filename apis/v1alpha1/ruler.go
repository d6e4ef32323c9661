package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// A RuleResource is a managed resource that lives in a ruler.
//
// +kubebuilder:object:generate=false
type RuleResource interface {
	Resource
	// Observed returns the part of the status that all such kinds share.
	Observed() *RulerObservation
}

// Scope says whether rules are about one cluster or about all.
//
// +kubebuilder:validation:Enum=Cluster;Fleet
type Scope string

// The scopes.
const (
	ScopeCluster Scope = "Cluster"
	ScopeFleet   Scope = "Fleet"
)

// NamespaceLink chooses a ruler namespace.
type NamespaceLink struct {
	// Namespace is the namespace in the ruler, not in Kubernetes. If it is unset, an SLO takes
	// that of its RuleGroup. Otherwise the config's defaultNamespace applies, and without that
	// the group's name. Changing it restarts the alerts.
	// +kubebuilder:validation:MaxLength=180
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// NamespaceRef names the RuleNamespace to take the ruler namespace from.
	// +optional
	NamespaceRef *xpv2.Reference `json:"namespaceRef,omitempty"`

	// NamespaceSelector picks that RuleNamespace by label; the oldest match wins.
	// +optional
	NamespaceSelector *xpv2.Selector `json:"namespaceSelector,omitempty"`
}

func (l NamespaceLink) link() Link {
	return Link{
		Field: "namespace", Kind: RuleNamespaceKind, Name: l.Namespace, Ref: l.NamespaceRef,
		Selector: l.NamespaceSelector,
	}
}

// RulerObservation is what was last seen in the ruler.
type RulerObservation struct {
	// Namespace is the ruler namespace.
	// +optional
	Namespace string `json:"namespace,omitempty"`

	// Group is the rule group.
	// +optional
	Group string `json:"group,omitempty"`

	// Groups lists the groups that have the object's rules. A full group g goes on in g.2,
	// g.3 and so on. A RuleNamespace lists every group in its ruler namespace, whoever wrote it.
	// +optional
	Groups []string `json:"groups,omitempty"`

	// Holders are the clusters that want these rules in the ruler. The rules stay until the
	// last of them has gone.
	// +optional
	Holders []string `json:"holders,omitempty"`

	// Room is what the tenant's limits leave, where they are known.
	// +optional
	Room *Room `json:"room,omitempty"`

	Relations `json:",inline"`

	// Placements are the provider's own notes of the groups that it has written to, so that a
	// move or a deletion finds the rules.
	// +optional
	Placements []Placement `json:"placements,omitempty"`
}

// Room is what a tenant's limits leave.
type Room struct {
	// Groups is how many more groups the provider would create. It always leaves one free,
	// since a full tenant refuses every update.
	// +optional
	Groups *int `json:"groups,omitempty"`

	// Rules is how many more rules fit in the object's fullest group.
	// +optional
	Rules *int `json:"rules,omitempty"`

	// DroppedSettings are the group settings that this ruler accepts but does not store.
	// +optional
	DroppedSettings []string `json:"droppedSettings,omitempty"`
}

// A Placement is one group that an object has written to.
type Placement struct {
	// Namespace is the ruler namespace.
	Namespace string `json:"namespace"`

	// Group is the rule group.
	Group string `json:"group"`

	// Key identifies the share that the object was last seen to hold there.
	// +optional
	Key string `json:"key,omitempty"`

	// Digest is set if the object's own version was the live one.
	// +optional
	Digest string `json:"digest,omitempty"`

	// SpecDigest sums up the spec with which the object last held that share. It
	// tells an edit from a provider upgrade that generates other content.
	// +optional
	SpecDigest string `json:"specDigest,omitempty"`
}
