package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotificationRouteKind is the name of the kind.
const NotificationRouteKind = "NotificationRoute"

func init() { register(&NotificationRoute{}, &NotificationRouteList{}) }

// A NotificationRoute is one team's or cluster's branch under the root of the
// routing tree. Routes of one namespace and external name hold one branch
// together across clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="BACKEND",type=string,JSONPath=".status.atProvider.backend"
// +kubebuilder:printcolumn:name="PRIORITY",type=integer,JSONPath=".spec.forProvider.priority"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type NotificationRoute struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	NotificationRouteSpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// NotificationRouteSpec is the branch as it should be.
//
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.route) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required; give at least a matcher",fieldPath=".forProvider.route"
type NotificationRouteSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the branch.
	// +kubebuilder:default={}
	// +optional
	ForProvider NotificationRouteParameters `json:"forProvider"`
}

// NotificationRouteParameters describe a branch.
type NotificationRouteParameters struct {
	RoutingOptions `json:",inline"`

	// Priority orders the branches: lower comes first, and ties go by namespace and external
	// name. The policy's own routes have priority 0, and hand-made routes come last.
	// +kubebuilder:default=100
	// +optional
	Priority *int32 `json:"priority,omitempty"`

	// Route is the branch. It needs a matcher.
	// +kubebuilder:validation:XValidation:rule="has(self.matchers) && size(self.matchers) > 0",message="is required, or the route would take every alert; give a matcher such as team=payments",fieldPath=".matchers"
	// +optional
	Route *Route `json:"route,omitempty"`
}

// KindName implements Resource.
func (*NotificationRoute) KindName() string { return NotificationRouteKind }

// DefaultExternalName implements Resource.
func (r *NotificationRoute) DefaultExternalName() string { return r.Name }

// Links implements Resource.
func (r *NotificationRoute) Links() []Link { return r.ForProvider.Route.links() }

// Options implements RoutingResource.
func (r *NotificationRoute) Options() RoutingOptions { return r.ForProvider.RoutingOptions }

// NotificationRouteList is a list of NotificationRoutes.
//
// +kubebuilder:object:root=true
type NotificationRouteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NotificationRoute `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *NotificationRouteList) GetItems() []resource.Managed { return managedItems(l.Items) }
