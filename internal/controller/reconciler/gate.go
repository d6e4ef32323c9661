package reconciler

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// Once runs start when the kinds, and those of the provider configs, exist.
// Crossplane creates a kind only when it is activated, which may be never. An
// error stops the provider.
func (s Shared) Once(mgr manager.Manager, start func() error, kinds ...string) error {
	var needs []schema.GroupVersionKind
	for _, kind := range append(kinds, v1alpha1.ProviderConfigKind, v1alpha1.ClusterProviderConfigKind, v1alpha1.ProviderConfigUsageKind) {
		needs = append(needs, v1alpha1.GroupVersion.WithKind(kind))
	}
	open := make(chan struct{})
	s.Gate.Register(func() { close(open) }, needs...)
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case <-open:
			return start()
		}
	}))
}
