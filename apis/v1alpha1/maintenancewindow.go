package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MaintenanceWindowKind is the name of the kind.
const MaintenanceWindowKind = "MaintenanceWindow"

// ReasonLeftOut is a reason for UpToDate to be false: a MaintenanceWindow selects an SLO
// that it cannot cover.
const ReasonLeftOut xpv2.ConditionReason = "LeftOut"

func init() { register(&MaintenanceWindow{}, &MaintenanceWindowList{}) }

// A MaintenanceWindow takes the events of some time out of the error budgets and
// burn alerts of the SLOs that it selects. It may be planned, or declared
// afterwards. Deleting it brings the events back.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status"
// +kubebuilder:printcolumn:name="NEXT",type=string,JSONPath=".status.atProvider.next.start"
// +kubebuilder:printcolumn:name="DURATION",type=string,JSONPath=".spec.forProvider.duration"
// +kubebuilder:printcolumn:name="EXCUSED",type=integer,JSONPath=".status.atProvider.excusedErrors"
// +kubebuilder:printcolumn:name="SLOS",type=string,JSONPath=".status.atProvider.slos",priority=1
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="EVALUATING",type=string,JSONPath=".status.conditions[?(@.type=='Evaluating')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type MaintenanceWindow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	MaintenanceWindowSpec `json:"spec"`
	// +optional
	MaintenanceWindowStatus `json:"status,omitzero"`
}

// MaintenanceWindowSpec is the maintenance as it should be.
type MaintenanceWindowSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the maintenance.
	ForProvider MaintenanceParameters `json:"forProvider"`
}

// MaintenanceParameters say when maintenance is, and which SLOs it concerns.
type MaintenanceParameters struct {
	// Selector picks ServiceLevelObjectives by their Kubernetes labels, among those
	// of this namespace and provider config. {} picks all of them.
	Selector metav1.LabelSelector `json:"selector"`

	// Reason says what the maintenance is for, as plain text.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Reason string `json:"reason,omitempty"`

	// Start is when the maintenance begins, such as 2026-03-07T02:00:00Z. It may be past. With
	// rrule, it gives the time of day and the earliest date. An occurrence is widened to whole
	// minutes.
	Start metav1.Time `json:"start"`

	// Duration is how long each occurrence lasts, from 1m to 31d.
	Duration Duration `json:"duration"`

	// RRule repeats the maintenance, at the local time of day of start. It is a
	// recurrence rule of RFC 5545, such as FREQ=WEEKLY;BYDAY=SA.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	RRule string `json:"rrule,omitempty"`

	// TimeZone is the zone of the rrule, such as Europe/Berlin. The default is UTC.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`

	// Scope says which clusters' SLOs are covered. Cluster covers this cluster's copy of each
	// SLO. Fleet covers every cluster's copy, and SLOs with scope Fleet.
	// +kubebuilder:default=Cluster
	// +optional
	Scope Scope `json:"scope,omitempty"`

	// Group is the rule group, by default maintenance-<name>.
	// +kubebuilder:validation:MaxLength=180
	// +optional
	Group string `json:"group,omitempty"`

	NamespaceLink `json:",inline"`
}

// MaintenanceWindowStatus is the maintenance as last seen.
type MaintenanceWindowStatus struct {
	xpv2.ManagedResourceStatus `json:",inline"`

	// AtProvider is what the ruler has.
	// +optional
	AtProvider MaintenanceObservation `json:"atProvider,omitzero"`
}

// MaintenanceObservation is a MaintenanceWindow in the ruler.
type MaintenanceObservation struct {
	RulerObservation   `json:",inline"`
	MaintenanceFigures `json:",inline"`

	// SLOs are the names of the ServiceLevelObjectives that the window covers.
	// +optional
	SLOs []string `json:"slos,omitempty"`

	// Next is the occurrence that is under way, or else the next one. It is left
	// out once the last has ended.
	// +optional
	Next *Occurrence `json:"next,omitempty"`
}

// MaintenanceFigures say what a MaintenanceWindow has done.
type MaintenanceFigures struct {
	// ExcusedErrors is how many failed events the window takes out of the present
	// budgets, over all of its SLOs. Where windows overlap, only one counts an error.
	// +optional
	ExcusedErrors *int64 `json:"excusedErrors,omitempty"`
}

// An Occurrence is one stretch of maintenance.
type Occurrence struct {
	// Start is when it begins.
	Start metav1.Time `json:"start"`

	// End is when it is over.
	End metav1.Time `json:"end"`
}

// KindName implements RuleResource.
func (*MaintenanceWindow) KindName() string { return MaintenanceWindowKind }

// DefaultExternalName implements RuleResource.
func (o *MaintenanceWindow) DefaultExternalName() string { return o.Name }

// Related implements Resource.
func (o *MaintenanceWindow) Related() *Relations { return &o.AtProvider.Relations }

// Observed implements RuleResource.
func (o *MaintenanceWindow) Observed() *RulerObservation { return &o.AtProvider.RulerObservation }

// Links implements RuleResource.
func (o *MaintenanceWindow) Links() []Link { return []Link{o.ForProvider.link()} }

// MaintenanceWindowList is a list of MaintenanceWindows.
//
// +kubebuilder:object:root=true
type MaintenanceWindowList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MaintenanceWindow `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *MaintenanceWindowList) GetItems() []resource.Managed { return managedItems(l.Items) }
