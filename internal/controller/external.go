package controller

import (
	"context"
	"errors"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/converge"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// An external is one reconcile of one object, as Crossplane's reconciler sees it.
type external struct {
	reconciler *Reconciler
	object     desired.Object
	memory     *memory
	pass       *converge.Pass
	// ready and synced are the conditions that the object had before.
	ready, synced xpv2.Condition
}

// connect decides on the object. It first does all that needs only Kubernetes, so that
// references and the guards on deletion work while the config or the backend does not.
func (r *Reconciler) connect(ctx context.Context, o desired.Object) (
	managed.TypedExternalClient[desired.Object], error,
) {
	req := requestFor(o)
	e := &external{
		reconciler: r, object: o, memory: r.memoryOf(req.NamespacedName),
		ready: o.GetCondition(xpv2.TypeReady), synced: o.GetCondition(xpv2.TypeSynced),
	}
	if e.memory.uid != o.GetUID() {
		// The name may have belonged to another object.
		r.Pool.Release(e.memory.uid)
		*e.memory = memory{uid: o.GetUID()}
	}
	var err error
	if o.Related().Users, err = r.Catalog.Users(ctx, o); err != nil {
		decide.Object(o, decide.Input{Now: time.Now(), Err: err}).Record(o)
		return nil, err
	}
	if !meta.WasDeleted(o) {
		r.keepUsages(ctx, o)
	}

	secrets, done := r.Pool.Secrets(o.GetUID())
	defer done()
	if r.External != nil {
		_, err := r.Pool.Connect(ctx, o, secrets)
		return r.External, err
	}
	// A user who asks for a reconcile expects the backend to be read.
	token, asked := meta.GetReconcileRequest(o)
	e.pass = converge.Observe(ctx, o, converge.Options{
		Catalog: r.Catalog, Secrets: secrets, Departures: e.memory.departures,
		Fresh:      asked && token != o.GetLastHandledReconcileAt(),
		Connect:    func(ctx context.Context) (converge.Connection, error) { return r.Pool.Connect(ctx, o, secrets) },
		SaveStatus: func(ctx context.Context) error { return r.Client.Status().Update(ctx, o) },
		Wake:       r.waker(req),
	})
	e.afterDecision()
	e.memory.stuck = problem.IsLasting(e.pass.Err) && e.alreadyShown()
	if !e.pass.Connected() && e.pass.Err != nil {
		return nil, e.pass.Err
	}
	return e, nil
}

// waker gives a function that refers to nothing of the reconcile, which it outlives.
func (r *Reconciler) waker(req reconcile.Request) func() { return func() { r.Queue.Add(req) } }

// alreadyShown reports whether the object's saved status has the pass's error already.
func (e *external) alreadyShown() bool {
	return e.synced.Reason == xpv2.ReasonReconcileError && e.ready.ObservedGeneration == e.object.GetGeneration() &&
		e.ready.Equal(e.object.GetCondition(xpv2.TypeReady))
}

// afterDecision acts on what an outcome asks of the controller.
func (e *external) afterDecision() {
	r, out := e.reconciler, e.pass.Outcome
	e.memory.departures = out.Departures
	if !out.RecheckAt.IsZero() {
		r.Queue.AddAfter(requestFor(e.object), time.Until(out.RecheckAt))
	}
	if ready := out.Condition(xpv2.TypeReady); out.Blocked && ready.Reason != e.ready.Reason {
		reason := metrics.Waiting
		if ready.Reason == v1alpha1.ReasonConflict {
			reason = metrics.ClusterName
		}
		metrics.Conflicts.WithLabelValues(reason).Inc()
		r.Recorder.Event(e.object, event.Warning(event.Reason(ready.Reason), errors.New(ready.Message)))
	}
}

// Observe answers so that Crossplane calls Create, Update or Delete exactly when the
// outcome has writes, and keeps a deleted object until it has left its backend.
func (e *external) Observe(_ context.Context, o desired.Object) (managed.ExternalObservation, error) {
	out := e.pass.Outcome
	// Crossplane's Create guards against leaking what it makes, which a mark does
	// already. It costs three more writes to Kubernetes and drops our conditions,
	// so a first write goes through Update unless the policies leave no other way.
	byUpdate := out.Writes() && !meta.WasDeleted(o) && desired.Allows(o, xpv2.ManagementActionUpdate)
	e.memory.creating = out.Absent
	return managed.ExternalObservation{
		ResourceExists: !out.Absent || byUpdate, ResourceUpToDate: !out.Writes(),
	}, out.Err
}

func (e *external) write(ctx context.Context) error {
	if !e.pass.Writes() {
		return nil
	}
	err := e.pass.Write(ctx)
	e.afterDecision()
	return err
}

// Create implements managed.TypedExternalClient.
func (e *external) Create(ctx context.Context, _ desired.Object) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.write(ctx)
}

// Update implements managed.TypedExternalClient.
func (e *external) Update(ctx context.Context, _ desired.Object) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.write(ctx)
}

// Delete implements managed.TypedExternalClient.
func (e *external) Delete(ctx context.Context, _ desired.Object) (managed.ExternalDelete, error) {
	return managed.ExternalDelete{}, e.write(ctx)
}

// Disconnect leaves the stores open, since they are shared.
func (*external) Disconnect(context.Context) error { return nil }
