// Package config counts the users of each provider config, and keeps a config
// until the last of them has gone.
package config

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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
			Watches(&v1alpha1.ProviderConfigUsage{}, recount(kind)).
			Complete(r)
		if err != nil {
			return fmt.Errorf("cannot set up the %s controller: %w", kind, err)
		}
	}
	return nil
}

// recount wakes a config a moment after a usage comes or goes. Each count lists
// all of its usages and writes to it, so those of one moment share one.
func recount(kind string) handler.EventHandler {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	wake := func(o client.Object, q queue) {
		u, ok := o.(*v1alpha1.ProviderConfigUsage)
		if !ok || u.GetProviderConfigReference().Kind != kind {
			return
		}
		name := types.NamespacedName{Name: u.GetProviderConfigReference().Name}
		if kind == v1alpha1.ProviderConfigKind {
			name.Namespace = u.Namespace
		}
		q.AddAfter(reconcile.Request{NamespacedName: name}, 2*time.Second)
	}
	return handler.Funcs{
		CreateFunc: func(_ context.Context, e kevent.CreateEvent, q queue) { wake(e.Object, q) },
		UpdateFunc: func(_ context.Context, e kevent.UpdateEvent, q queue) { wake(e.ObjectNew, q) },
		DeleteFunc: func(_ context.Context, e kevent.DeleteEvent, q queue) { wake(e.Object, q) },
	}
}
