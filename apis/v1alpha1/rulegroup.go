package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// RuleGroupKind is the name of the kind.
const RuleGroupKind = "RuleGroup"

func init() { register(&RuleGroup{}, &RuleGroupList{}) }

// A RuleGroup keeps a block of rules in a ruler's group, beside those of other
// objects and clusters. Without rules it is a container, whose SLOs carry its
// settings. Its external name is the group's name, by default its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="RULER-NAMESPACE",type=string,JSONPath=".status.atProvider.namespace"
// +kubebuilder:printcolumn:name="GROUP",type=string,JSONPath=".status.atProvider.group"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="USERS",type=string,JSONPath=".status.atProvider.users",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="EVALUATING",type=string,JSONPath=".status.conditions[?(@.type=='Evaluating')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type RuleGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	RuleGroupSpec `json:"spec"`
	// +optional
	RuleGroupStatus `json:"status,omitzero"`
}

// RuleGroupSpec is the group as it should be.
type RuleGroupSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the group.
	// +kubebuilder:default={}
	// +optional
	ForProvider RuleGroupParameters `json:"forProvider"`
}

// RuleGroupParameters describe a group.
type RuleGroupParameters struct {
	NamespaceLink `json:",inline"`

	// Interval is how often the group is evaluated. If it is unset, the object accepts
	// whatever the group has. The same goes for limit, queryOffset and sourceTenants.
	// +optional
	Interval Duration `json:"interval,omitempty"`

	// Limit is the most series or alerts that one rule may produce.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Limit int `json:"limit,omitempty"`

	// QueryOffset makes the rules look this far into the past, for late data.
	// +optional
	QueryOffset Duration `json:"queryOffset,omitempty"`

	// Labels go on this object's rules and on its SLOs, and on no others.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// SourceTenants makes the group read these tenants' data. Mimir only.
	// +optional
	SourceTenants []string `json:"sourceTenants,omitempty"`

	RuleOptions `json:",inline"`

	// Rules are written as in a Prometheus rule file. Without any, the object writes nothing,
	// and only gives its settings to the SLOs that refer to it.
	// +kubebuilder:validation:MaxItems=2000
	// +optional
	Rules []Rule `json:"rules,omitempty"`
}

// RuleOptions say how hand-written rules are shared.
type RuleOptions struct {
	// Scope says whose series the rules read. With Fleet, all clusters share one copy of the
	// rules, as they are written. With Cluster, each cluster's rules read only that cluster's
	// series, and their results have its label. Rules that are equal in several clusters are
	// stored once.
	// +kubebuilder:default=Fleet
	// +optional
	Scope Scope `json:"scope,omitempty"`

	// Adopt takes over hand-made rules of the same names, and lets this object's settings
	// apply to a group that has hand-made rules. Use it for migrations.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
}

// A Rule is a recording or an alerting rule.
//
// +kubebuilder:validation:XValidation:rule="has(self.record) != has(self.alert)",message="set exactly one of record and alert"
type Rule struct {
	// Record is the name of the series to record. Set exactly one of record and alert.
	// +optional
	Record string `json:"record,omitempty"`

	// Alert is the name of the alert.
	// +optional
	Alert string `json:"alert,omitempty"`

	// Expr is the PromQL expression.
	Expr intstr.IntOrString `json:"expr"`

	// For is how long the expression must hold before the alert fires.
	// +optional
	For Duration `json:"for,omitempty"`

	// KeepFiringFor is how long the alert goes on firing afterwards.
	// +optional
	KeepFiringFor Duration `json:"keep_firing_for,omitempty"`

	// Labels go on the series or the alert.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations go on the alert.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// RuleGroupStatus is the group as last seen.
type RuleGroupStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what the ruler has.
	// +optional
	AtProvider RuleGroupObservation `json:"atProvider,omitzero"`
}

// RuleGroupObservation is a group in the ruler.
type RuleGroupObservation struct {
	RulerObservation `json:",inline"`
	RuleGroupSpread  `json:",inline"`
}

// RuleGroupSpread says where a group exists.
type RuleGroupSpread struct {
	// Namespaces lists every ruler namespace that has a group of this name.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
}

// KindName implements RuleResource.
func (*RuleGroup) KindName() string { return RuleGroupKind }

// DefaultExternalName implements RuleResource.
func (g *RuleGroup) DefaultExternalName() string { return g.Name }

// Related implements Resource.
func (g *RuleGroup) Related() *Relations { return &g.AtProvider.Relations }

// Observed implements RuleResource.
func (g *RuleGroup) Observed() *RulerObservation { return &g.AtProvider.RulerObservation }

// Links implements RuleResource.
func (g *RuleGroup) Links() []Link { return []Link{g.ForProvider.link()} }

// RuleGroupList is a list of RuleGroups.
//
// +kubebuilder:object:root=true
type RuleGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RuleGroup `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *RuleGroupList) GetItems() []resource.Managed { return managedItems(l.Items) }
