package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MuteTimingKind is the name of the kind.
const MuteTimingKind = "MuteTiming"

func init() { register(&MuteTiming{}, &MuteTimingList{}) }

// A MuteTiming is a named set of times, in which routes are muted or active.
// Its external name is the name that routes give, by default its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="BACKEND",type=string,JSONPath=".status.atProvider.backend"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="USERS",type=string,JSONPath=".status.atProvider.users",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type MuteTiming struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	MuteTimingSpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// MuteTimingSpec is the mute timing as it should be.
type MuteTimingSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the mute timing.
	// +kubebuilder:default={}
	// +optional
	ForProvider MuteTimingParameters `json:"forProvider"`
}

// MuteTimingParameters describe a mute timing.
type MuteTimingParameters struct {
	RoutingOptions `json:",inline"`

	// Intervals are the times of the timing. A time that fits any one of them is in it.
	// +kubebuilder:validation:MaxItems=100
	// +optional
	Intervals []TimeInterval `json:"intervals,omitempty"`
}

// A TimeInterval is the times that fit all of its fields. An empty one is always.
type TimeInterval struct {
	// Times are ranges within a day.
	// +optional
	Times []TimeRange `json:"times,omitempty"`

	// Weekdays are days or ranges of days: saturday, monday:friday.
	// +kubebuilder:validation:items:Pattern=`^(?i)(mon|tues|wednes|thurs|fri|satur|sun)day(:(mon|tues|wednes|thurs|fri|satur|sun)day)?$`
	// +optional
	Weekdays []string `json:"weekdays,omitempty"`

	// DaysOfMonth are days or ranges of days; negative ones count from the
	// month's end: "1:5", "-1".
	// +kubebuilder:validation:items:Pattern=`^-?[0-9]{1,2}(:-?[0-9]{1,2})?$`
	// +optional
	DaysOfMonth []string `json:"daysOfMonth,omitempty"`

	// Months are months or ranges of months, by name or number: december, "1:3".
	// +kubebuilder:validation:items:Pattern=`^([A-Za-z]+|[0-9]{1,2})(:([A-Za-z]+|[0-9]{1,2}))?$`
	// +optional
	Months []string `json:"months,omitempty"`

	// Years are years or ranges of years: "2030:2031".
	// +kubebuilder:validation:items:Pattern=`^[0-9]{4}(:[0-9]{4})?$`
	// +optional
	Years []string `json:"years,omitempty"`

	// Location is a time zone, such as Europe/Berlin. The default is UTC.
	// +optional
	Location string `json:"location,omitempty"`
}

// A TimeRange is part of a day.
type TimeRange struct {
	// StartTime is the first minute, as in "09:00".
	// +kubebuilder:validation:Pattern=`^([01][0-9]|2[0-3]):[0-5][0-9]$`
	StartTime string `json:"startTime"`

	// EndTime is the first minute after the range, up to "24:00".
	// +kubebuilder:validation:Pattern=`^(([01][0-9]|2[0-3]):[0-5][0-9]|24:00)$`
	EndTime string `json:"endTime"`
}

// KindName implements Resource.
func (*MuteTiming) KindName() string { return MuteTimingKind }

// DefaultExternalName implements Resource.
func (m *MuteTiming) DefaultExternalName() string { return m.Name }

// Links implements Resource.
func (*MuteTiming) Links() []Link { return nil }

// Options implements RoutingResource.
func (m *MuteTiming) Options() RoutingOptions { return m.ForProvider.RoutingOptions }

// MuteTimingList is a list of MuteTimings.
//
// +kubebuilder:object:root=true
type MuteTimingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []MuteTiming `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *MuteTimingList) GetItems() []resource.Managed { return managedItems(l.Items) }
