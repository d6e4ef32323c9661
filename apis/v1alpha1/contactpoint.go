package v1alpha1

import (
	"bytes"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ContactPointKind is the name of the kind.
const ContactPointKind = "ContactPoint"

func init() { register(&ContactPoint{}, &ContactPointList{}) }

// A ContactPoint is a contact point in Grafana, or a receiver in Alertmanager.
// Its external name is the name that routes give as receiver, by default its own.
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
type ContactPoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	ContactPointSpec `json:"spec"`
	// +optional
	RoutingStatus `json:"status,omitzero"`
}

// ContactPointSpec is the contact point as it should be.
type ContactPointSpec struct {
	ManagedSpec `json:",inline"`

	// ForProvider describes the contact point.
	// +kubebuilder:default={}
	// +optional
	ForProvider ContactPointParameters `json:"forProvider"`
}

// ContactPointParameters describe a contact point.
type ContactPointParameters struct {
	RoutingOptions `json:",inline"`

	// Integrations are all notified. Without any, Alertmanager drops the alerts;
	// Grafana needs at least one.
	// +kubebuilder:validation:MaxItems=50
	// +optional
	Integrations []Integration `json:"integrations,omitempty"`
}

// An Integration is one way of notifying somebody.
type Integration struct {
	// Type is the backend's name for it, such as webhook, slack, pagerduty or
	// email. For Alertmanager, that is its section's name without _configs.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[A-Za-z][A-Za-z0-9_-]*$`
	Type string `json:"type"`

	// Settings are the backend's own for this type, spelt as the backend does.
	// +kubebuilder:validation:Type=object
	// +optional
	Settings *apiextensionsv1.JSON `json:"settings,omitempty"`

	// SecretSettings are settings whose values come from Secrets in this
	// namespace. Dots reach a nested one: http_config.authorization.credentials.
	// +kubebuilder:validation:MaxProperties=20
	// +optional
	SecretSettings map[string]LocalSecretKeyRef `json:"secretSettings,omitempty"`

	// DisableResolveMessage sends nothing when an alert resolves.
	// +optional
	DisableResolveMessage bool `json:"disableResolveMessage,omitempty"`
}

// A LocalSecretKeyRef selects one key of a Secret in the object's namespace.
type LocalSecretKeyRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Key is the key within the Secret.
	// +kubebuilder:validation:MinLength=1
	Key string `json:"key"`
}

// KindName implements Resource.
func (*ContactPoint) KindName() string { return ContactPointKind }

// DefaultExternalName implements Resource.
func (c *ContactPoint) DefaultExternalName() string { return c.Name }

// Links implements Resource. Any NotificationTemplate may define what the settings call.
func (c *ContactPoint) Links() []Link {
	for _, in := range c.ForProvider.Integrations {
		if in.Settings != nil && bytes.Contains(in.Settings.Raw, []byte("template")) {
			return []Link{{Field: "integrations", Kind: NotificationTemplateKind, Selector: &xpv2.Selector{}}}
		}
	}
	return nil
}

// Options implements RoutingResource.
func (c *ContactPoint) Options() RoutingOptions { return c.ForProvider.RoutingOptions }

// ContactPointList is a list of ContactPoints.
//
// +kubebuilder:object:root=true
type ContactPointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ContactPoint `json:"items"`
}

// GetItems implements resource.ManagedList.
func (l *ContactPointList) GetItems() []resource.Managed { return managedItems(l.Items) }
