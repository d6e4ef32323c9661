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
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/controller"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

type slo = *v1alpha1.ServiceLevelObjective

// nothing is an external client whose resource exists once it has been created.
var nothing = &managed.TypedExternalClientFns[slo]{
	ObserveFn: func(_ context.Context, o slo) (managed.ExternalObservation, error) {
		exists := !meta.GetExternalCreateSucceeded(o).IsZero()
		if exists {
			o.SetConditions(xpv2.Available())
		}
		return managed.ExternalObservation{ResourceExists: exists, ResourceUpToDate: true}, nil
	},
	CreateFn:     func(context.Context, slo) (managed.ExternalCreation, error) { return managed.ExternalCreation{}, nil },
	DisconnectFn: func(context.Context) error { return nil },
}

// runBaseline runs the provider's own reconciler, at its default settings, on
// that client. It ends with the context.
func runBaseline(ctx context.Context, c *testbed.Cluster) error {
	const rate = 100
	mgr, err := manager.New(ratelimiter.LimitRESTConfig(c.Config, rate), manager.Options{
		Scheme: c.Client.Scheme(), Cache: controller.CacheOptions(), Metrics: server.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	o := xpcontroller.DefaultOptions()
	o.MaxConcurrentReconciles, o.GlobalRateLimiter = rate, ratelimiter.NewGlobal(rate)
	o.MetricOptions = &xpcontroller.MetricOptions{
		PollStateMetricInterval: 30 * time.Second, MRMetrics: managed.NewMRMetricRecorder(), MRStateMetrics: statemetrics.NewMRStateMetrics(),
	}
	shared, err := controller.Share(mgr, o, turn.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second})
	if err != nil {
		return err
	}
	if err := reconciler.Setup(mgr, shared, reconciler.Kind[slo]{
		Object: &v1alpha1.ServiceLevelObjective{}, Placed: func(slo) bool { return false },
		Connect: func(context.Context, slo, reconciler.Pass) (managed.TypedExternalClient[slo], error) {
			return nothing, nil
		},
	}); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
