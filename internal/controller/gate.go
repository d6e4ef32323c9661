package controller

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// once runs start when the kinds, and those of the provider configs, exist.
// Crossplane creates a kind only when it is activated, which may be never. An
// error stops the provider.
func once(mgr manager.Manager, gate controller.Gate, start func() error, kinds ...string) error {
	var needs []schema.GroupVersionKind
	for _, kind := range append(kinds, v1alpha1.ProviderConfigKind, v1alpha1.ClusterProviderConfigKind,
		v1alpha1.ProviderConfigUsageKind) {
		needs = append(needs, v1alpha1.GroupVersion.WithKind(kind))
	}
	open := make(chan struct{})
	gate.Register(func() { close(open) }, needs...)
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case <-open:
			return start()
		}
	}))
}
