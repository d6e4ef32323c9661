package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RuleNamespaceKind is the name of the kind.
const RuleNamespaceKind = "RuleNamespace"

func init() { register(&RuleNamespace{}, &RuleNamespaceList{}) }

// A RuleNamespace keeps the groups of a rule file in a ruler's namespace, and
// leaves its other groups alone. Without groups it is a container. Its
// external name is the namespace's name, by default its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="RULER-NAMESPACE",type=string,JSONPath=".status.atProvider.namespace"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="USERS",type=string,JSONPath=".status.atProvider.users",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="EVALUATING",type=string,JSONPath=".status.conditions[?(@.type=='Evaluating')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type RuleNamespace struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	RuleNamespaceSpec `json:"spec"`
	// +optional
	RuleNamespaceStatus `json:"status,omitzero"`
}

// RuleNamespaceSpec is the namespace as it should be.
type RuleNamespaceSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the namespace.
	// +kubebuilder:default={}
	// +optional
	ForProvider RuleNamespaceParameters `json:"forProvider"`
}

// RuleNamespaceParameters describe a namespace.
type RuleNamespaceParameters struct {
	// Groups are pasted from a Prometheus rule file or a PrometheusRule.
	// +kubebuilder:validation:MaxItems=500
	// +listType=map
	// +listMapKey=name
	// +optional
	Groups []FileGroup `json:"groups,omitempty"`

	RuleOptions `json:",inline"`
}

// A FileGroup is a group as a Prometheus rule file writes it.
type FileGroup struct {
	// Name is the group's name.
	// +kubebuilder:validation:MaxLength=180
	Name string `json:"name"`

	// Interval is how often the group is evaluated.
	// +optional
	Interval Duration `json:"interval,omitempty"`

	// Limit is the most series or alerts that one rule may produce.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Limit int `json:"limit,omitempty"`

	// QueryOffset makes the rules look this far into the past, for late data.
	// +optional
	QueryOffset Duration `json:"query_offset,omitempty"`

	// Labels go on each of these rules that does not set them itself.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// SourceTenants makes the group read these tenants' data. Mimir only.
	// +optional
	SourceTenants []string `json:"source_tenants,omitempty"`

	// Rules are the group's rules. A group without any is not written.
	// +kubebuilder:validation:MaxItems=2000
	// +optional
	Rules []Rule `json:"rules,omitempty"`
}

// RuleNamespaceStatus is the namespace as last seen.
type RuleNamespaceStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what the ruler has.
	// +optional
	AtProvider RuleNamespaceObservation `json:"atProvider,omitzero"`
}

// RuleNamespaceObservation is a namespace in the ruler.
type RuleNamespaceObservation struct {
	RulerObservation `json:",inline"`
}

// KindName implements RuleResource.
func (*RuleNamespace) KindName() string { return RuleNamespaceKind }

// DefaultExternalName implements RuleResource.
func (n *RuleNamespace) DefaultExternalName() string { return n.Name }

// Related implements Resource.
func (n *RuleNamespace) Related() *Relations { return &n.AtProvider.Relations }

// Observed implements RuleResource.
func (n *RuleNamespace) Observed() *RulerObservation { return &n.AtProvider.RulerObservation }

// Links implements RuleResource.
func (*RuleNamespace) Links() []Link { return nil }

// RuleNamespaceList is a list of RuleNamespaces.
//
// +kubebuilder:object:root=true
type RuleNamespaceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RuleNamespace `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *RuleNamespaceList) GetItems() []resource.Managed { return managedItems(l.Items) }
