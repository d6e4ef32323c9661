package v1alpha1

import (
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServiceLevelObjectiveKind is the name of the kind.
const ServiceLevelObjectiveKind = "ServiceLevelObjective"

func init() { register(&ServiceLevelObjective{}, &ServiceLevelObjectiveList{}) }

// A ServiceLevelObjective keeps the recording and alerting rules of one SLO in
// a ruler. Its external name is the slo label of its series and alerts, by
// default <namespace>/<name>.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,shortName=slo;mslo,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="TARGET",type=number,JSONPath=".spec.forProvider.target"
// +kubebuilder:printcolumn:name="WINDOW",type=string,JSONPath=".status.atProvider.window"
// +kubebuilder:printcolumn:name="BUDGET",type=number,JSONPath=".status.atProvider.budgetRemaining"
// +kubebuilder:printcolumn:name="BURN",type=number,JSONPath=".status.atProvider.burnRate"
// +kubebuilder:printcolumn:name="RULER-NAMESPACE",type=string,JSONPath=".status.atProvider.namespace",priority=1
// +kubebuilder:printcolumn:name="GROUP",type=string,JSONPath=".status.atProvider.group",priority=1
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="EVALUATING",type=string,JSONPath=".status.conditions[?(@.type=='Evaluating')].status",priority=1
// +kubebuilder:printcolumn:name="EXTERNAL-NAME",type=string,JSONPath=".metadata.annotations.crossplane\\.io/external-name",priority=1
// +kubebuilder:printcolumn:name="ROUTED",type=string,JSONPath=".status.conditions[?(@.type=='Routed')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ServiceLevelObjective struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	ServiceLevelObjectiveSpec `json:"spec"`
	// +optional
	ServiceLevelObjectiveStatus `json:"status,omitzero"`
}

// ServiceLevelObjectiveSpec is the SLO as it should be.
//
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.target) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required; give a percentage such as 99.9",fieldPath=".forProvider.target"
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.indicator) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required; give one of ratio, latency, probe, query, timeSlice and composite",fieldPath=".forProvider.indicator"
type ServiceLevelObjectiveSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the SLO.
	// +kubebuilder:default={}
	// +optional
	ForProvider SLOParameters `json:"forProvider"`
}

// SLOParameters describe an SLO.
type SLOParameters struct {
	// Target is the percentage of events that should be good: above 0 and below 100, such as
	// 99.9. It is required unless the object only observes.
	// +kubebuilder:validation:XValidation:rule="self > 0.0 && self <= 100.0",message="must be a percentage, such as 99.9"
	// +optional
	Target *float64 `json:"target,omitempty"`

	// Window is the rolling period of the error budget, from 1d to 366d.
	// +kubebuilder:default="30d"
	// +optional
	Window Duration `json:"window,omitempty"`

	// Calendar starts the budget anew with each day, week, month, quarter or year. It takes
	// the place of window.
	// +optional
	Calendar *Calendar `json:"calendar,omitempty"`

	// Description goes into every alert's description annotation, as plain text.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Description string `json:"description,omitempty"`

	// Group is the rule group, by default the object's name. Other SLOs, other clusters and
	// hand-written rules may share it. Changing it restarts the alerts.
	// +kubebuilder:validation:MaxLength=180
	// +optional
	Group string `json:"group,omitempty"`

	// GroupRef names a RuleGroup. The SLO goes in that group, and takes its settings and
	// labels.
	// +optional
	GroupRef *xpv2.Reference `json:"groupRef,omitempty"`

	// GroupSelector picks that RuleGroup by label; the oldest match wins.
	// +optional
	GroupSelector *xpv2.Selector `json:"groupSelector,omitempty"`

	NamespaceLink `json:",inline"`

	// Scope says whose series count. With Cluster, the SLO measures this cluster's series
	// alone, and labels the result with the cluster's name. With Fleet, it uses the selectors
	// as written, and all clusters have one budget.
	// +kubebuilder:default=Cluster
	// +optional
	Scope Scope `json:"scope,omitempty"`

	// Accuracy chooses how the rules compute their long windows. Recorded reads raw series
	// over five minutes only, and builds long windows from running totals. Exact reads raw
	// series over every window, at far greater cost. The default is Recorded, except for a
	// query that is not a plain sum of rates and has a window of up to 90d. Calendars, time
	// slices, composites and maintenance need Recorded.
	// +kubebuilder:validation:Enum=Recorded;Exact
	// +optional
	Accuracy string `json:"accuracy,omitempty"`

	// Indicator says what is measured. Set exactly one of its fields. It is required unless
	// the object only observes.
	// +optional
	Indicator *Indicator `json:"indicator,omitempty"`

	// GroupBy gives each value of these labels a budget and alerts of its own.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	GroupBy []string `json:"groupBy,omitempty"`

	// Labels go on the alerts, and on the series of the objective and the budget. Their values
	// are plain text.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Alerting configures the alerts. By default there are a page, a ticket and
	// an alert for missing data.
	// +optional
	Alerting Alerting `json:"alerting,omitzero"`

	// Adopt takes over the group's rules that have no ownership mark, but have this SLO's rule
	// names and its slo label. Use it for migrations.
	// +optional
	Adopt bool `json:"adopt,omitempty"`
}

// ServiceLevelObjectiveStatus is the SLO as last seen.
type ServiceLevelObjectiveStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what the ruler has.
	// +optional
	AtProvider SLOObservation `json:"atProvider,omitzero"`
}

// SLOObservation is an SLO in the ruler.
type SLOObservation struct {
	RulerObservation `json:",inline"`
	SLOFigures       `json:",inline"`

	// Window is the rolling window, or the calendar's period.
	// +optional
	Window string `json:"window,omitempty"`

	// SumsRatesUntil appears after an upgrade from the first release, which recorded no
	// running totals. Until this time, the rules add up the whole window at each evaluation.
	// +optional
	SumsRatesUntil *metav1.Time `json:"sumsRatesUntil,omitempty"`
}

// SLOFigures say how an SLO is doing. With groupBy, they are the worst group's.
type SLOFigures struct {
	// BudgetRemaining is the fraction of the error budget that is left: 1 is
	// all of it, and below 0 the objective is missed. It is rounded.
	// +optional
	BudgetRemaining *float64 `json:"budgetRemaining,omitempty"`

	// BurnRate is how fast the last hour spent the budget. At 1, a full budget would last
	// exactly the window. It is rounded.
	// +optional
	BurnRate *float64 `json:"burnRate,omitempty"`

	// ExhaustsAt is when the budget will be spent at that burn rate. It is left
	// out if the budget is spent already, or lasts for more than another window.
	// +optional
	ExhaustsAt *metav1.Time `json:"exhaustsAt,omitempty"`

	// Coverage is the fraction of the window that has data, from 0 to 1. Below 1, the
	// budget does not know what happened in the rest. With a calendar, it is a fraction
	// of the period so far. It is rounded.
	// +optional
	Coverage *float64 `json:"coverage,omitempty"`

	// ResetsAt is when the calendar's period ends, and the budget is full again.
	// +optional
	ResetsAt *metav1.Time `json:"resetsAt,omitempty"`
}

// KindName implements RuleResource.
func (*ServiceLevelObjective) KindName() string { return ServiceLevelObjectiveKind }

// DefaultExternalName implements RuleResource.
func (o *ServiceLevelObjective) DefaultExternalName() string { return o.Namespace + "/" + o.Name }

// Related implements Resource.
func (o *ServiceLevelObjective) Related() *Relations { return &o.AtProvider.Relations }

// Observed implements RuleResource.
func (o *ServiceLevelObjective) Observed() *RulerObservation { return &o.AtProvider.RulerObservation }

// Links implements RuleResource.
func (o *ServiceLevelObjective) Links() []Link {
	p := o.ForProvider
	links := []Link{p.link(), {
		Field: "group", Kind: RuleGroupKind, Name: p.Group, Default: o.Name, Ref: p.GroupRef, Selector: p.GroupSelector,
	}}
	for i, part := range p.Parts() {
		ref := &xpv2.Reference{Name: part.Name}
		if part.MayBeMissing {
			ref.Policy = &xpv2.Policy{Resolution: new(xpv2.ResolutionPolicyOptional)}
		}
		links = append(links, Link{Field: PartField(i), OnlyRef: true, Kind: ServiceLevelObjectiveKind, Ref: ref})
	}
	return links
}

// Parts lists the parts of a composite, and nothing for any other SLO.
func (p SLOParameters) Parts() []CompositePart {
	if p.Indicator == nil || p.Indicator.Composite == nil {
		return nil
	}
	return p.Indicator.Composite.Parts
}

// PartField is the Field of the link to one part of a composite.
func PartField(i int) string { return fmt.Sprintf("indicator.composite.parts[%d].name", i) }

// ServiceLevelObjectiveList is a list of SLOs.
//
// +kubebuilder:object:root=true
type ServiceLevelObjectiveList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ServiceLevelObjective `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *ServiceLevelObjectiveList) GetItems() []resource.Managed { return managedItems(l.Items) }
