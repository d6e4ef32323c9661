// Package reconciler is the part of a managed resource controller that all kinds
// share: watches, references, the guards on deletion, and conditions.
package reconciler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/ratelimiter"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/crossplane/crossplane-runtime/v2/pkg/statemetrics"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller/catalog"
	"github.com/provider-slo/provider-slo/internal/controller/connect"
	"github.com/provider-slo/provider-slo/internal/controller/usage"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// Shared is what the controllers of all kinds have in common.
type Shared struct {
	controller.Options
	Recorder event.Recorder
	Pool     *connect.Pool
	Catalog  *catalog.Catalog
}

// A Kind is how objects of one kind meet their backend.
type Kind[T desired.Object] struct {
	Object T
	// Placed reports whether the object may have anything in its backend.
	Placed func(T) bool
	// Connect gives the client for one reconcile. An object that is deleted and
	// not Placed never gets here.
	Connect func(context.Context, T, Pass) (managed.TypedExternalClient[T], error)
}

type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// A syncer is the controller of one kind.
type syncer[T desired.Object] struct {
	Shared
	kind   Kind[T]
	kube   client.Client
	usages usage.Keeper
	// queue is set before the first reconcile.
	queue workQueue

	mu       sync.Mutex
	memories map[types.UID]*memory
}

// ownPollFactor spaces out each object's own poll, which is only a safety net:
// its tenant's watcher wakes it as soon as there is something to do.
const ownPollFactor = 10

// Setup adds the controller for a kind, to start when that kind is active.
func Setup[T desired.Object](mgr manager.Manager, shared Shared, kind Kind[T]) error {
	return shared.Once(mgr, func() error { return start(mgr, shared, kind) }, kind.Object.KindName())
}

func start[T desired.Object](mgr manager.Manager, shared Shared, kind Kind[T]) error {
	gvk := v1alpha1.GroupVersion.WithKind(kind.Object.KindName())
	name := managed.ControllerName(gvk.GroupKind().String())
	s := &syncer[T]{
		Shared: shared, kind: kind, kube: mgr.GetClient(),
		usages:   usage.Keeper{Writer: mgr.GetClient(), Reader: mgr.GetAPIReader()},
		memories: map[types.UID]*memory{},
	}
	r := managed.NewReconciler(mgr, resource.ManagedKind(gvk),
		managed.WithTypedExternalConnector[T](s),
		managed.WithInitializers(managed.InitializerFn(s.initialize)),
		managed.WithManagementPolicies(),
		managed.WithDeterministicExternalName(true),
		managed.WithCriticalAnnotationUpdater(creationRecorder{mgr.GetClient()}),
		managed.WithCreationGracePeriod(0),
		managed.WithPollInterval(ownPollFactor*shared.PollInterval),
		managed.WithPollJitterHook(shared.PollInterval),
		managed.WithMinPollInterval(time.Second),
		managed.WithTimeout(2*time.Minute),
		managed.WithLogger(shared.Logger.WithValues("controller", name)),
		managed.WithMetricRecorder(shared.MetricOptions.MRMetrics),
		managed.WithRecorder(creationEvents{shared.Recorder, s.memoryOf}))

	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	options, perBackend := shared.ForControllerRuntime(), max(shared.MaxConcurrentReconciles/2, 1)
	options.MaxConcurrentReconciles = compartments * perBackend
	b := builder.ControllerManagedBy(mgr).Named(name).WithOptions(options).
		For(kind.Object, builder.WithPredicates(resource.DesiredStateChanged())).
		Watches(&v1alpha1.ProviderConfig{}, s.wakeAll(s.Catalog.WithConfig), specChanged).
		Watches(&v1alpha1.ClusterProviderConfig{}, s.wakeAll(s.Catalog.WithConfig), specChanged).
		WatchesMetadata(connect.SecretMetadata(), s.wakeAll(s.Catalog.WithSecret)).
		WatchesRawSource(source.Func(func(_ context.Context, q workQueue) error {
			s.queue = q
			return nil
		}))
	limited := ratelimiter.NewReconciler(name, s.forgetting(r), shared.GlobalRateLimiter)
	c, err := b.Build(newBulkhead(limited, perBackend, s.backendOf, func(req reconcile.Request) { s.queue.Add(req) }))
	if err != nil {
		return fmt.Errorf("cannot set up the %s controller: %w", gvk.Kind, err)
	}
	for _, other := range catalog.Related(gvk.Kind) {
		changes := source.Kind[client.Object](mgr.GetCache(), other, s.wakeAll(s.related), predicate.Or(resource.DesiredStateChanged(), linksChanged))
		if err := shared.Once(mgr, func() error { return c.Watch(changes) }, other.KindName()); err != nil {
			return err
		}
	}
	m := shared.MetricOptions
	return mgr.Add(statemetrics.NewMRStateRecorder(uncopied{s.kube}, shared.Logger, m.MRStateMetrics, catalog.List(gvk.Kind), m.PollStateMetricInterval))
}

// uncopied lists the cache's own objects. The state recorder only counts them,
// and would keep its copy of them all until the next count.
type uncopied struct{ client.Client }

func (c uncopied) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	return c.Client.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...)
}

// initialize sets the external name and the finalizer in one write. Adding the
// finalizer this early keeps the reconciler's own update from discarding the
// first status.
func (s *syncer[T]) initialize(ctx context.Context, mg resource.Managed) error {
	o, ok := mg.(T)
	if !ok || meta.WasDeleted(o) || meta.GetExternalName(o) != "" && meta.FinalizerExists(o, managed.FinalizerName) {
		return nil
	}
	meta.SetExternalName(o, desired.ExternalName(o))
	meta.AddFinalizer(o, managed.FinalizerName)
	if err := s.kube.Update(ctx, o); err != nil {
		return fmt.Errorf("cannot set the external name: %w", err)
	}
	return nil
}

// forgetting frees what is kept for an object once it has gone. It runs in the
// object's own turn, so it cannot overtake a reconcile that is still running.
func (s *syncer[T]) forgetting(inner reconcile.Reconciler) reconcile.Reconciler {
	known := map[reconcile.Request]types.UID{}
	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		result, err := inner.Reconcile(ctx, req)
		found, findErr := s.Catalog.Find(ctx, desired.Query{Kind: s.kind.Object.KindName(), Namespace: req.Namespace, Name: req.Name})
		if findErr != nil {
			return result, findErr
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		uid, had := known[req]
		if delete(known, req); len(found) > 0 {
			known[req] = found[0].GetUID()
		}
		if had && known[req] != uid {
			s.Pool.Release(uid)
			delete(s.memories, uid)
		}
		return result, err
	})
}

// backendOf gives the address that the object is written to. It is empty if the
// object or its config has gone.
func (s *syncer[T]) backendOf(ctx context.Context, req reconcile.Request) string {
	found, _ := s.Catalog.Find(ctx, desired.Query{Kind: s.kind.Object.KindName(), Namespace: req.Namespace, Name: req.Name})
	if len(found) == 0 {
		return ""
	}
	cfg, err := s.Pool.Config(ctx, found[0])
	if err != nil {
		return ""
	}
	if o, ok := found[0].(v1alpha1.RoutingResource); ok {
		if b, _ := desired.Backend(o, cfg); b == v1alpha1.BackendGrafana && cfg.Grafana != nil {
			return cfg.Grafana.URL
		} else if cfg.Alertmanager != nil {
			return cfg.Alertmanager.URL
		}
	}
	return cfg.Ruler.URL
}

// wakeAll wakes the objects of this kind that a changed object concerns.
func (s *syncer[T]) wakeAll(find func(context.Context, string, client.Object) ([]desired.Object, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) []reconcile.Request {
		found, err := find(ctx, s.kind.Object.KindName(), changed)
		if err != nil {
			s.Logger.Info("Cannot find the objects to wake; they wait for their next poll", "error", err)
		}
		requests := make([]reconcile.Request, len(found))
		for i, o := range found {
			requests[i].NamespacedName = client.ObjectKeyFromObject(o)
		}
		return requests
	})
}

// related lists the objects of a kind that use the changed one, or that it uses.
func (s *syncer[T]) related(ctx context.Context, kind string, changed client.Object) ([]desired.Object, error) {
	o, ok := changed.(desired.Object)
	if !ok {
		return nil, nil
	}
	out, err := s.Catalog.MayUse(ctx, kind, o)
	for _, id := range o.Related().Uses {
		if name, ok := strings.CutPrefix(id, kind+"/"); ok && err == nil {
			var used []desired.Object
			used, err = s.Catalog.Find(ctx, desired.Query{Kind: kind, Namespace: o.GetNamespace(), Name: name})
			out = append(out, used...)
		}
	}
	return out, err
}

// linksChanged passes the status changes that concern an object's relations.
var linksChanged = predicate.Funcs{UpdateFunc: func(e kevent.UpdateEvent) bool {
	before, ok1 := e.ObjectOld.(desired.Object)
	after, ok2 := e.ObjectNew.(desired.Object)
	return ok1 && ok2 && (rulerNamespace(before) != rulerNamespace(after) || !slices.Equal(before.Related().Uses, after.Related().Uses))
}}

func rulerNamespace(o desired.Object) string {
	if r, ok := o.(v1alpha1.RuleResource); ok {
		return r.Observed().Namespace
	}
	return ""
}
