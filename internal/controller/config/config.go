// Package config counts the users of each provider config, and keeps a config
// until the last of them has gone.
package config

import (
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// Setup adds a controller for each kind of config.
func Setup(mgr manager.Manager, o controller.Options, recorder event.Recorder) error {
	gv := v1alpha1.GroupVersion
	for kind, object := range map[string]v1alpha1.Config{
		v1alpha1.ProviderConfigKind:        &v1alpha1.ProviderConfig{},
		v1alpha1.ClusterProviderConfigKind: &v1alpha1.ClusterProviderConfig{},
	} {
		name := providerconfig.ControllerName(gv.WithKind(kind).GroupKind().String())
		r := providerconfig.NewReconciler(mgr,
			resource.ProviderConfigKinds{
				Config:    gv.WithKind(kind),
				Usage:     gv.WithKind(v1alpha1.ProviderConfigUsageKind),
				UsageList: gv.WithKind(v1alpha1.ProviderConfigUsageKind + "List"),
			},
			providerconfig.WithLogger(o.Logger.WithValues("controller", name)),
			providerconfig.WithRecorder(recorder))
		err := builder.ControllerManagedBy(mgr).Named(name).WithOptions(o.ForControllerRuntime()).
			For(object).
			Watches(&v1alpha1.ProviderConfigUsage{}, &resource.EnqueueRequestForProviderConfig{Kind: kind}).
			Complete(r)
		if err != nil {
			return fmt.Errorf("cannot set up the %s controller: %w", kind, err)
		}
	}
	return nil
}
