package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// A RoutingResource is a managed resource that lives in the notification
// configuration of a Grafana organisation or an Alertmanager tenant.
//
// +kubebuilder:object:generate=false
type RoutingResource interface {
	Resource
	// Options returns the part of the spec that all such kinds share.
	Options() RoutingOptions
	// Observed returns the part of the status that all such kinds share.
	Observed() *RoutingObservation
}

// A Backend is a kind of server that routes alerts.
//
// +kubebuilder:validation:Enum=Grafana;Alertmanager
type Backend string

// The backends.
const (
	BackendGrafana      Backend = "Grafana"
	BackendAlertmanager Backend = "Alertmanager"
)

// RoutingOptions are the fields that all routing kinds have.
//
// +kubebuilder:validation:XValidation:rule="has(self.backend) == has(oldSelf.backend) && (!has(self.backend) || self.backend == oldSelf.backend)",message="is immutable; create a new object for the other backend",fieldPath=".backend"
type RoutingOptions struct {
	// Backend is needed only if the provider config has both grafana and alertmanager. It
	// cannot be changed.
	// +optional
	Backend Backend `json:"backend,omitempty"`

	// Adopt takes over hand-made content that is in this object's place, where the object
	// would otherwise wait. Use it for migrations.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
}

// RoutingStatus is a routing object as last seen.
type RoutingStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what the backend has.
	// +optional
	AtProvider RoutingObservation `json:"atProvider,omitzero"`
}

// Observed implements RoutingResource.
func (s *RoutingStatus) Observed() *RoutingObservation { return &s.AtProvider }

// Related implements Resource.
func (s *RoutingStatus) Related() *Relations { return &s.AtProvider.Relations }

// RoutingObservation is what was last seen in a routing backend.
type RoutingObservation struct {
	// Backend is the backend that the object is in.
	// +optional
	Backend Backend `json:"backend,omitempty"`

	// Holders are the clusters that want this content in the backend. It stays until the last
	// of them has gone.
	// +optional
	Holders []string `json:"holders,omitempty"`

	Relations `json:",inline"`

	// Placement is the provider's own note of where it has written, so that a deletion finds
	// the content.
	// +optional
	Placement *RoutingPlacement `json:"placement,omitempty"`
}

// A RoutingPlacement is a backend that an object has written to.
type RoutingPlacement struct {
	// Backend is the backend.
	Backend Backend `json:"backend"`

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
