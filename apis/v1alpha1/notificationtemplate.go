package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NotificationTemplateKind is the name of the kind.
const NotificationTemplateKind = "NotificationTemplate"

func init() { register(&NotificationTemplate{}, &NotificationTemplateList{}) }

// A NotificationTemplate is a file of templates for the text of notifications. Its
// external name is the file's name, or in Grafana the template group's, by default its own.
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
type NotificationTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	NotificationTemplateSpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// NotificationTemplateSpec is the template file as it should be.
//
// +kubebuilder:validation:XValidation:rule="has(self.forProvider.template) || !('*' in self.managementPolicies || 'Create' in self.managementPolicies || 'Update' in self.managementPolicies)",message="is required; give the file's text",fieldPath=".forProvider.template"
type NotificationTemplateSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the template file.
	// +kubebuilder:default={}
	// +optional
	ForProvider NotificationTemplateParameters `json:"forProvider"`
}

// NotificationTemplateParameters describe a template file.
type NotificationTemplateParameters struct {
	RoutingOptions `json:",inline"`

	// Template is the file's text, of at most 256 KiB: Go templates, each in a define
	// action. No other file of the tenant may define the same names.
	// +kubebuilder:validation:MinLength=1
	// +optional
	Template string `json:"template,omitempty"`
}

// KindName implements Resource.
func (*NotificationTemplate) KindName() string { return NotificationTemplateKind }

// DefaultExternalName implements Resource.
func (t *NotificationTemplate) DefaultExternalName() string { return t.Name }

// Links implements Resource.
func (*NotificationTemplate) Links() []Link { return nil }

// Options implements RoutingResource.
func (t *NotificationTemplate) Options() RoutingOptions { return t.ForProvider.RoutingOptions }

// NotificationTemplateList is a list of NotificationTemplates.
//
// +kubebuilder:object:root=true
type NotificationTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []NotificationTemplate `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *NotificationTemplateList) GetItems() []resource.Managed { return managedItems(l.Items) }
