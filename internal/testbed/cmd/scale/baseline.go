package main

import (
	"context"
	"time"

	xpcontroller "github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-slo/provider-slo/internal/controller"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/store"
)

// nothing gives an external client that makes no request. Its resource exists once it
// has been created, or else always, and until Delete has been called once.
func nothing(create bool) managed.TypedExternalClient[desired.Object] {
	return &managed.TypedExternalClientFns[desired.Object]{
		ObserveFn: func(_ context.Context, o desired.Object) (managed.ExternalObservation, error) {
			exists := !create || !meta.GetExternalCreateSucceeded(o).IsZero()
			if meta.WasDeleted(o) {
				exists = o.GetCondition(xpv2.TypeReady).Reason != xpv2.ReasonDeleting
			} else if exists {
				o.SetConditions(xpv2.Available().WithObservedGeneration(o.GetGeneration()))
			}
			return managed.ExternalObservation{ResourceExists: exists, ResourceUpToDate: true}, nil
		},
		CreateFn: func(context.Context, desired.Object) (managed.ExternalCreation, error) {
			return managed.ExternalCreation{}, nil
		},
		DeleteFn: func(context.Context, desired.Object) (managed.ExternalDelete, error) {
			return managed.ExternalDelete{}, nil
		},
		DisconnectFn: func(context.Context) error { return nil },
	}
}

// runBaseline runs the provider's own reconciler, at its default settings, on
// such a client. It ends with the context.
func (f *fleet) runBaseline(ctx context.Context, external managed.TypedExternalClient[desired.Object]) error {
	const rate = 100
	own := controller.CacheOptions()
	own.DefaultNamespaces = map[string]cache.Config{f.name: {}}
	mgr, err := manager.New(ratelimiter.LimitRESTConfig(f.Config, rate), manager.Options{
		Scheme: f.Client.Scheme(), Cache: own, Metrics: server.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	o := xpcontroller.DefaultOptions()
	o.MaxConcurrentReconciles, o.GlobalRateLimiter = rate, ratelimiter.NewGlobal(rate)
	o.MetricOptions = &xpcontroller.MetricOptions{
		PollStateMetricInterval: 30 * time.Second, MRMetrics: managed.NewMRMetricRecorder(),
		MRStateMetrics: statemetrics.NewMRStateMetrics(),
	}
	if err := controller.Setup(mgr, controller.Options{
		Options: o, Timing: store.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}, External: external,
	}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
