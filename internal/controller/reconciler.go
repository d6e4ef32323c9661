package controller

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/controller/catalog"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// Shared is what the controllers of all kinds have in common.
type Shared struct {
	controller.Options
	// Client reads from the cache, and Live from the API server.
	Client   client.Client
	Live     client.Reader
	Recorder event.Recorder
	Pool     *connect.Pool
	Catalog  *catalog.Catalog
	// External is for benchmarks. If set, it takes the place of all work on backends.
	External managed.TypedExternalClient[desired.Object]
}

// A Queue takes the objects that are to be reconciled.
type Queue interface {
	Add(reconcile.Request)
	AddAfter(reconcile.Request, time.Duration)
}

// A Reconciler reconciles the objects of one kind.
type Reconciler struct {
	Shared
	// Queue must be set before the first reconcile.
	Queue Queue

	kind    *kinds.Kind
	managed reconcile.Reconciler

	mu       sync.Mutex
	memories map[types.NamespacedName]*memory
}

// A memory is what is kept for one object. Only its own reconcile touches it.
type memory struct {
	uid        types.UID
	departures decide.Departures
	// creating is set if the backend had nothing of the object when last observed.
	creating bool
	// stuck is set if the last reconcile only found again a fault that no retry mends.
	stuck bool
}

// ownPollFactor spaces out each object's own poll, which is only a safety net: its
// store wakes it as soon as there is something to do.
const ownPollFactor = 10

// NewReconciler uses only the manager's client and scheme.
func NewReconciler(mgr manager.Manager, shared Shared, kind *kinds.Kind) *Reconciler {
	r := &Reconciler{Shared: shared, kind: kind, memories: map[types.NamespacedName]*memory{}}
	r.managed = managed.NewReconciler(mgr, resource.ManagedKind(v1alpha1.GroupVersion.WithKind(kind.Name)),
		managed.WithTypedExternalConnector(managed.TypedExternalConnectorFn[desired.Object](r.connect)),
		managed.WithInitializers(managed.InitializerFn(r.initialize)),
		managed.WithManagementPolicies(),
		managed.WithDeterministicExternalName(true),
		managed.WithCriticalAnnotationUpdater(creationRecorder{shared.Client}),
		managed.WithCreationGracePeriod(0),
		managed.WithPollInterval(ownPollFactor*shared.PollInterval),
		managed.WithPollJitterHook(shared.PollInterval),
		managed.WithMinPollInterval(time.Second),
		managed.WithTimeout(2*time.Minute),
		managed.WithLogger(shared.Logger.WithValues("controller", r.name())),
		managed.WithMetricRecorder(shared.MetricOptions.MRMetrics),
		managed.WithRecorder(creationEvents{shared.Recorder, r.memoryOf}))
	return r
}

func (r *Reconciler) name() string {
	return managed.ControllerName(v1alpha1.GroupVersion.WithKind(r.kind.Name).GroupKind().String())
}

func requestFor(o client.Object) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(o)}
}

// Reconcile implements reconcile.Reconciler.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	m := r.memoryOf(req.NamespacedName)
	m.stuck = false
	result, err := r.managed.Reconcile(ctx, req)
	if m.stuck && err == nil {
		// Crossplane would retry every minute for ever. A change wakes the object anyway.
		result = reconcile.Result{RequeueAfter: ownPollFactor * r.PollInterval}
	}

	// This frees what is kept for an object that has gone. It happens in the object's
	// own turn, so it cannot overtake a reconcile that is still running.
	o, findErr := r.find(ctx, req)
	if findErr == nil && (o == nil || o.GetUID() != m.uid) {
		r.Pool.Release(m.uid)
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.memories, req.NamespacedName)
	}
	return result, cmp.Or(findErr, err)
}

func (r *Reconciler) memoryOf(name types.NamespacedName) *memory {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memories[name] == nil {
		r.memories[name] = &memory{}
	}
	return r.memories[name]
}

// find gives the request's object from the cache, or nil. Do not modify it.
func (r *Reconciler) find(ctx context.Context, req reconcile.Request) (desired.Object, error) {
	found, err := r.Catalog.Find(ctx, desired.Query{Kind: r.kind.Name, Namespace: req.Namespace, Name: req.Name})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// serverOf gives the URL that an object is written to, or "" if it or its config has gone.
func (r *Reconciler) serverOf(ctx context.Context, req reconcile.Request) string {
	if o, _ := r.find(ctx, req); o != nil {
		return r.Pool.IdentityOf(ctx, o).URL
	}
	return ""
}

// initialize sets the external name and the finalizer in one write. Adding the
// finalizer this early keeps the reconciler's own update from discarding the
// first status.
func (r *Reconciler) initialize(ctx context.Context, mg resource.Managed) error {
	o, ok := mg.(desired.Object)
	if !ok || meta.WasDeleted(o) || meta.GetExternalName(o) != "" && meta.FinalizerExists(o, managed.FinalizerName) {
		return nil
	}
	meta.SetExternalName(o, desired.ExternalName(o))
	meta.AddFinalizer(o, managed.FinalizerName)
	if err := r.Client.Update(ctx, o); err != nil {
		return fmt.Errorf("cannot set the external name: %w", err)
	}
	return nil
}
