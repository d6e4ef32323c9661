package connect

import (
	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// Serves reports whether this is the config that an object uses.
func (c Config) Serves(o desired.Object) bool {
	ref := o.GetProviderConfigReference()
	if ref == nil || ref.Name != c.Name {
		return false
	}
	if ref.Kind == v1alpha1.ProviderConfigKind {
		return c.namespace == o.GetNamespace()
	}
	return c.namespace == ""
}
