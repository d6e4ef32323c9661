package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotificationPolicyKind is the name of the kind.
const NotificationPolicyKind = "NotificationPolicy"

func init() { register(&NotificationPolicy{}, &NotificationPolicyList{}) }

// A NotificationPolicy is the root of the routing tree of a Grafana organisation
// or an Alertmanager tenant. One is live at a time, and any other waits.
// Policies of one namespace and external name hold it together across clusters.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;managed
// +kubebuilder:printcolumn:name="SYNCED",type=string,JSONPath=".status.conditions[?(@.type=='Synced')].status"
// +kubebuilder:printcolumn:name="READY",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="REASON",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].reason"
// +kubebuilder:printcolumn:name="BACKEND",type=string,JSONPath=".status.atProvider.backend"
// +kubebuilder:printcolumn:name="HOLDERS",type=string,JSONPath=".status.atProvider.holders",priority=1
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=string,JSONPath=".status.conditions[?(@.type=='UpToDate')].status",priority=1
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type NotificationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	NotificationPolicySpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// NotificationPolicySpec is the policy as it should be.
//
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.route) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required; give at least a receiver",fieldPath=".forProvider.route"
type NotificationPolicySpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the policy.
	// +kubebuilder:default={}
	// +optional
	ForProvider NotificationPolicyParameters `json:"forProvider"`
}

// NotificationPolicyParameters describe a policy.
type NotificationPolicyParameters struct {
	RoutingOptions `json:",inline"`

	// Route is the root, which receives every alert. It needs a receiver. Matchers, continue,
	// muteTimings and activeTimings are allowed only on the routes under it. Those routes have
	// priority 0 among the NotificationRoutes.
	// +kubebuilder:validation:XValidation:rule="has(self.receiver) || has(self.receiverRef)",message="is required at the root; give receiver or receiverRef",fieldPath=".receiver"
	// +kubebuilder:validation:XValidation:rule="!has(self.matchers) || size(self.matchers) == 0",message="is not allowed at the root, which receives every alert; move it to a route under routes",fieldPath=".matchers"
	// +kubebuilder:validation:XValidation:rule="!has(self.__continue__) || !self.__continue__",message="continue is not allowed at the root, which has no siblings; remove it"
	// +kubebuilder:validation:XValidation:rule="!has(self.muteTimings) || size(self.muteTimings) == 0",message="is not allowed at the root; move it to a route under routes",fieldPath=".muteTimings"
	// +kubebuilder:validation:XValidation:rule="!has(self.activeTimings) || size(self.activeTimings) == 0",message="is not allowed at the root; move it to a route under routes",fieldPath=".activeTimings"
	// +optional
	Route *Route `json:"route,omitempty"`
}

// KindName implements Resource.
func (*NotificationPolicy) KindName() string { return NotificationPolicyKind }

// DefaultExternalName implements Resource.
func (p *NotificationPolicy) DefaultExternalName() string { return p.Name }

// Links implements Resource.
func (p *NotificationPolicy) Links() []Link { return p.ForProvider.Route.links() }

// Options implements RoutingResource.
func (p *NotificationPolicy) Options() RoutingOptions { return p.ForProvider.RoutingOptions }

// NotificationPolicyList is a list of NotificationPolicies.
//
// +kubebuilder:object:root=true
type NotificationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NotificationPolicy `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *NotificationPolicyList) GetItems() []resource.Managed { return managedItems(l.Items) }
