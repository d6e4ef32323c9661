package v1alpha1

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
)

// Each kind embeds its spec and status, under the JSON names spec and status,
// so that the methods here and on Crossplane's status type serve all kinds.

// ManagedSpec is the part of a spec that all managed resources share.
//
// +kubebuilder:validation:XValidation:rule="self.providerConfigRef == oldSelf.providerConfigRef",message="providerConfigRef is immutable; create a new object for another config"
type ManagedSpec struct {
	xpv2.ManagedResourceSpec `json:",inline"`
}

// GetManagementPolicies implements resource.ModernManaged.
func (s *ManagedSpec) GetManagementPolicies() xpv2.ManagementPolicies { return s.ManagementPolicies }

// SetManagementPolicies implements resource.ModernManaged.
func (s *ManagedSpec) SetManagementPolicies(p xpv2.ManagementPolicies) { s.ManagementPolicies = p }

// GetProviderConfigReference implements resource.ModernManaged.
func (s *ManagedSpec) GetProviderConfigReference() *xpv2.ProviderConfigReference {
	return s.ProviderConfigReference
}

// SetProviderConfigReference implements resource.ModernManaged.
func (s *ManagedSpec) SetProviderConfigReference(r *xpv2.ProviderConfigReference) {
	s.ProviderConfigReference = r
}

// GetWriteConnectionSecretToReference implements resource.ModernManaged.
func (s *ManagedSpec) GetWriteConnectionSecretToReference() *xpv2.LocalSecretReference {
	return s.WriteConnectionSecretToReference
}

// SetWriteConnectionSecretToReference implements resource.ModernManaged.
func (s *ManagedSpec) SetWriteConnectionSecretToReference(r *xpv2.LocalSecretReference) {
	s.WriteConnectionSecretToReference = r
}

// managedItems lists a kind's items as managed resources.
func managedItems[T any, P interface {
	*T
	resource.Managed
}](items []T) []resource.Managed {
	out := make([]resource.Managed, len(items))
	for i := range items {
		out[i] = P(&items[i])
	}
	return out
}

// A Duration is written as in Prometheus: 30s, 5m, 1h30m, 30d.
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(0|([0-9]+y)?([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?([0-9]+ms)?)$`
type Duration string
