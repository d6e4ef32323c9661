// Package controller joins package converge to Kubernetes and to Crossplane's managed
// reconciler. One controller serves every kind in package kinds.
package controller

import (
	"cmp"
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/gate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/customresourcesgate"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	protection "github.com/crossplane/crossplane/apis/v2/protection/v1beta1"
	"github.com/go-logr/logr"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/controller/catalog"
	"github.com/provider-slo/provider-slo/internal/controller/config"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/store"
)

// NewScheme returns a scheme with every kind that the provider touches.
func NewScheme() (*runtime.Scheme, error) {
	s := runtime.NewScheme()
	if err := cmp.Or(clientgoscheme.AddToScheme(s), extv1.AddToScheme(s), v1alpha1.AddToScheme(s),
		protection.AddToScheme(s)); err != nil {
		return nil, fmt.Errorf("cannot build the scheme: %w", err)
	}
	return s, nil
}

// CacheOptions keep the cache small, and free of secrets: kubectl apply copies
// a Secret's data into an annotation.
func CacheOptions() cache.Options {
	strip := cache.TransformStripManagedFields()
	return cache.Options{DefaultTransform: func(in any) (any, error) {
		if secret, ok := in.(*metav1.PartialObjectMetadata); ok {
			secret.Annotations = nil
		}
		in, err := customresourcesgate.TransformStripCRDSchema(in)
		if err != nil {
			return nil, err
		}
		return strip(in)
	}}
}

// Options configure the controllers.
type Options struct {
	controller.Options
	Timing store.Timing
	Log    logr.Logger
	// External is for benchmarks. See Shared.
	External managed.TypedExternalClient[desired.Object]
}

// Setup adds a controller for each kind, to start when Crossplane activates that kind.
func Setup(mgr manager.Manager, o Options) error {
	o.Gate = new(gate.Gate[schema.GroupVersionKind])
	//nolint:staticcheck // Crossplane lets a provider write core Events only, not events.k8s.io.
	recorder := event.NewAPIRecorder(mgr.GetEventRecorderFor("provider-slo"))
	shared := Shared{
		Options: o.Options, Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Recorder: recorder,
		Catalog: catalog.New(mgr.GetCache()), External: o.External,
		Pool: connect.NewPool(connect.PoolOptions{
			Client: mgr.GetClient(), Cache: mgr.GetCache(), Live: mgr.GetAPIReader(),
			Opener: connect.Network{Cluster: mgr.GetConfig()}, Timing: o.Timing, Log: o.Log,
		}),
	}
	err := cmp.Or(
		customresourcesgate.Setup(mgr, o.Options),
		once(mgr, o.Gate, func() error { return config.Setup(mgr, o.Options, recorder) }),
	)
	for _, kind := range kinds.All() {
		err = cmp.Or(err, once(mgr, o.Gate, func() error { return start(mgr, shared, kind) }, kind.Name))
	}
	return err
}

func start(mgr manager.Manager, shared Shared, kind *kinds.Kind) error {
	r := NewReconciler(mgr, shared, kind)
	options, perBackend := shared.ForControllerRuntime(), max(shared.MaxConcurrentReconciles/2, 1)
	options.MaxConcurrentReconciles = workerShares * perBackend
	limited := ratelimiter.NewReconciler(r.name(), r, shared.GlobalRateLimiter)
	c, err := builder.ControllerManagedBy(mgr).Named(r.name()).WithOptions(options).
		WatchesRawSource(source.Func(func(_ context.Context,
			q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.Queue = q
			return nil
		})).
		Build(newBackendLimiter(limited, perBackend, r.serverOf, func(req reconcile.Request) { r.Queue.Add(req) }))
	if err != nil {
		return fmt.Errorf("cannot set up the %s controller: %w", kind.Name, err)
	}
	for _, t := range r.Triggers() {
		watch := func() error {
			return c.Watch(source.Kind(mgr.GetCache(), t.Object, handler.EnqueueRequestsFromMapFunc(t.Wakes), t.When))
		}
		// Another kind may be activated later, or never.
		if other, ok := t.Object.(desired.Object); ok && other.KindName() != kind.Name {
			err = once(mgr, shared.Gate, watch, other.KindName())
		} else {
			err = watch()
		}
		if err != nil {
			return err
		}
	}
	m := shared.MetricOptions
	return mgr.Add(statemetrics.NewMRStateRecorder(
		uncopied{shared.Client}, shared.Logger, m.MRStateMetrics, kind.NewList(), m.PollStateMetricInterval))
}

// uncopied lists the cache's own objects. The state recorder only counts them,
// and would keep its copy of them all until the next count.
type uncopied struct{ client.Client }

func (c uncopied) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.Client.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...)
}
