package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The names of the kinds.
const (
	ProviderConfigKind        = "ProviderConfig"
	ClusterProviderConfigKind = "ClusterProviderConfig"
	ProviderConfigUsageKind   = "ProviderConfigUsage"
)

func init() {
	register(&ProviderConfig{}, &ProviderConfigList{})
	register(&ClusterProviderConfig{}, &ClusterProviderConfigList{})
	register(&ProviderConfigUsage{}, &ProviderConfigUsageList{})
}

// A Config is either kind of provider config.
//
// +kubebuilder:object:generate=false
type Config interface {
	resource.ProviderConfig
	Settings() *ProviderConfigSpec
}

// A ProviderConfig serves the managed resources of its own namespace, and
// reads only that namespace's Secrets.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;provider
// +kubebuilder:printcolumn:name="CLUSTER",type=string,JSONPath=".spec.cluster.name"
// +kubebuilder:printcolumn:name="RULER",type=string,JSONPath=".spec.ruler.url"
// +kubebuilder:printcolumn:name="TENANT",type=string,JSONPath=".spec.ruler.tenant"
// +kubebuilder:printcolumn:name="USERS",type=integer,JSONPath=".status.users"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	ProviderConfigSpec `json:"spec"`
	// +optional
	ProviderConfigStatus `json:"status,omitzero"`
}

// A ClusterProviderConfig serves the managed resources of every namespace. The
// one named default applies where no providerConfigRef is given.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=crossplane;provider
// +kubebuilder:printcolumn:name="CLUSTER",type=string,JSONPath=".spec.cluster.name"
// +kubebuilder:printcolumn:name="RULER",type=string,JSONPath=".spec.ruler.url"
// +kubebuilder:printcolumn:name="TENANT",type=string,JSONPath=".spec.ruler.tenant"
// +kubebuilder:printcolumn:name="USERS",type=integer,JSONPath=".status.users"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ClusterProviderConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	ProviderConfigSpec `json:"spec"`
	// +optional
	ProviderConfigStatus `json:"status,omitzero"`
}

// ProviderConfigStatus counts a config's users.
type ProviderConfigStatus struct {
	xpv2.ProviderConfigStatus `json:",inline"`
}

// GetUsers implements resource.ProviderConfig.
func (s *ProviderConfigStatus) GetUsers() int64 { return s.Users }

// SetUsers implements resource.ProviderConfig.
func (s *ProviderConfigStatus) SetUsers(n int64) { s.Users = n }

// ProviderConfigList is a list of ProviderConfigs.
//
// +kubebuilder:object:root=true
type ProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfig `json:"items"`
}

// ClusterProviderConfigList is a list of ClusterProviderConfigs.
//
// +kubebuilder:object:root=true
type ClusterProviderConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ClusterProviderConfig `json:"items"`
}

// A ProviderConfigUsage records that a managed resource uses a config of
// either kind. The provider creates and removes these itself.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Namespaced,categories=crossplane;provider
// +kubebuilder:printcolumn:name="CONFIG-KIND",type=string,JSONPath=".providerConfigRef.kind"
// +kubebuilder:printcolumn:name="CONFIG-NAME",type=string,JSONPath=".providerConfigRef.name"
// +kubebuilder:printcolumn:name="RESOURCE-KIND",type=string,JSONPath=".resourceRef.kind"
// +kubebuilder:printcolumn:name="RESOURCE-NAME",type=string,JSONPath=".resourceRef.name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ProviderConfigUsage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	xpv2.TypedProviderConfigUsage `json:",inline"`
}

// GetProviderConfigReference implements resource.TypedProviderConfigUsage.
func (u *ProviderConfigUsage) GetProviderConfigReference() xpv2.ProviderConfigReference {
	return u.ProviderConfigReference
}

// SetProviderConfigReference implements resource.TypedProviderConfigUsage.
func (u *ProviderConfigUsage) SetProviderConfigReference(r xpv2.ProviderConfigReference) {
	u.ProviderConfigReference = r
}

// GetResourceReference implements resource.TypedProviderConfigUsage.
func (u *ProviderConfigUsage) GetResourceReference() xpv2.TypedReference { return u.ResourceReference }

// SetResourceReference implements resource.TypedProviderConfigUsage.
func (u *ProviderConfigUsage) SetResourceReference(r xpv2.TypedReference) { u.ResourceReference = r }

// ProviderConfigUsageList is a list of ProviderConfigUsages.
//
// +kubebuilder:object:root=true
type ProviderConfigUsageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderConfigUsage `json:"items"`
}

// GetItems implements resource.ProviderConfigUsageList.
func (l *ProviderConfigUsageList) GetItems() []resource.ProviderConfigUsage {
	out := make([]resource.ProviderConfigUsage, len(l.Items))
	for i := range l.Items {
		out[i] = &l.Items[i]
	}
	return out
}
