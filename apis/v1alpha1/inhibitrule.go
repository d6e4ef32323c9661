package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// InhibitRuleKind is the name of the kind.
const InhibitRuleKind = "InhibitRule"

func init() { register(&InhibitRule{}, &InhibitRuleList{}) }

// An InhibitRule mutes some alerts while others fire. Rules of one namespace and
// external name hold one rule together across clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="BACKEND",type=string,JSONPath=".status.atProvider.backend"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="CONFINED",type=string,JSONPath=".status.conditions[?(@.type=='Confined')].status"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type InhibitRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	InhibitRuleSpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// InhibitRuleSpec is the inhibit rule as it should be.
//
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.sourceMatchers) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required, or any alert would mute the targets; give a matcher such as severity=critical",fieldPath=".forProvider.sourceMatchers"
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.targetMatchers) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required, or every alert would be muted; give a matcher such as severity=warning",fieldPath=".forProvider.targetMatchers"
type InhibitRuleSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the inhibit rule.
	// +kubebuilder:default={}
	// +optional
	ForProvider InhibitRuleParameters `json:"forProvider"`
}

// InhibitRuleParameters describe an inhibit rule.
type InhibitRuleParameters struct {
	RoutingOptions `json:",inline"`

	// SourceMatchers select the alerts that mute others, as in severity="critical".
	// All must match. The operators are =, !=, =~ and !~.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +optional
	SourceMatchers []Matcher `json:"sourceMatchers,omitempty"`

	// TargetMatchers select the alerts that are muted. All must match.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +optional
	TargetMatchers []Matcher `json:"targetMatchers,omitempty"`

	// Equal lists the labels that must have the same value in both alerts. A label
	// that both lack counts as equal.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +optional
	Equal []string `json:"equal,omitempty"`

	// PerCluster adds the provider config's cluster label to equal, so that an
	// alert mutes only those of its own cluster.
	// +optional
	PerCluster bool `json:"perCluster,omitempty"`
}

// TypeConfined says whether an InhibitRule keeps clusters and SLOs apart. It never affects Ready.
const TypeConfined xpv2.ConditionType = "Confined"

// Reasons for Confined.
const (
	// ReasonConfined means that no cluster or SLO can mute all the others.
	ReasonConfined xpv2.ConditionReason = "Confined"
	// ReasonTooBroad means that one cluster's or one SLO's alerts mute those of all.
	ReasonTooBroad xpv2.ConditionReason = "TooBroad"
)

// KindName implements Resource.
func (*InhibitRule) KindName() string { return InhibitRuleKind }

// DefaultExternalName implements Resource.
func (r *InhibitRule) DefaultExternalName() string { return r.Name }

// Links implements Resource.
func (*InhibitRule) Links() []Link { return nil }

// Options implements RoutingResource.
func (r *InhibitRule) Options() RoutingOptions { return r.ForProvider.RoutingOptions }

// InhibitRuleList is a list of InhibitRules.
//
// +kubebuilder:object:root=true
type InhibitRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []InhibitRule `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *InhibitRuleList) GetItems() []resource.Managed { return managedItems(l.Items) }
