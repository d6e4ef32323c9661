package treesync

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// An external is one reconcile of one object. Observe works out its claim, and
// Create, Update or Delete makes it true.
type external[T v1alpha1.RoutingResource] struct {
	reconciler.Pass
	backend v1alpha1.Backend
	store   *treestore.Store

	claim routing.Claim
	// doc is what Observe read, and pending is set if that needs a write.
	doc     routing.Document
	pending bool
}

// Observe never writes to the backend.
func (e *external[T]) Observe(ctx context.Context, o T) (managed.ExternalObservation, error) {
	o.Observed().Backend = e.backend
	observe := e.observeWanted
	switch {
	case meta.WasDeleted(o):
		observe = e.observeLeaving
	case desired.Imports(o):
		observe = e.observeImport
	}
	obs, err := observe(ctx, o)
	if err != nil {
		reconciler.SetFailed(o, err)
	}
	return obs, err
}

// read uses the watcher's copy unless it must be fresh. After a failure the
// watcher wakes the object as soon as the backend can be read again.
func (e *external[T]) read(ctx context.Context, o T, fresh bool) (err error) {
	if fresh || reconciler.Asked(o) {
		e.doc, err = e.store.ReadFresh(ctx)
	} else {
		e.doc, err = e.store.Read(ctx)
	}
	if err != nil {
		e.store.Watch(string(o.GetUID()), treestore.Watch{Wake: e.Wake})
	}
	return err
}

func (e *external[T]) observeWanted(ctx context.Context, o T) (managed.ExternalObservation, error) {
	if err := e.want(ctx, o); err != nil {
		// Only an edit in Kubernetes can mend this, not a change in the backend.
		e.store.Unwatch(string(o.GetUID()))
		return managed.ExternalObservation{}, err
	}
	if err := e.read(ctx, o, false); err != nil {
		return managed.ExternalObservation{}, err
	}
	plan, err := e.store.Plan(e.doc, e.claim)
	if err != nil {
		e.watch(o, e.doc)
		return managed.ExternalObservation{}, err
	}
	e.pending = plan.Changed
	obs, writes := e.Observation(o, e.pending && !holds(e.doc, e.claim), !e.pending)
	if !writes {
		e.report(o, e.doc, plan)
	}
	return obs, nil
}

func (e *external[T]) want(ctx context.Context, o T) (err error) {
	if e.LinkErr != nil {
		return e.LinkErr
	}
	e.claim, err = desired.Claim(ctx, o, desired.Setting{Config: e.Conn.Config, Backend: e.backend, Links: e.Links, Secrets: e.Pool.Secret})
	if err == nil {
		e.claim.Local, err = e.Twins(ctx, o)
	}
	return err
}

func (e *external[T]) observeLeaving(ctx context.Context, o T) (managed.ExternalObservation, error) {
	e.claim = desired.Leaving(o, e.Conn.Config.Cluster.Name)
	// What it wanted must not be written on its behalf any more.
	e.store.Unwatch(string(o.GetUID()))
	start := time.Now()
	if err := e.read(ctx, o, true); err != nil {
		return managed.ExternalObservation{}, err
	}
	plan, err := e.store.Plan(e.doc, e.claim)
	if e.pending = plan.Changed; e.pending {
		e.Present(string(e.backend))
	} else if e.Absent(string(e.backend), start) {
		o.Observed().Placement = nil
	}
	return managed.ExternalObservation{ResourceExists: o.Observed().Placement != nil}, err
}

// Create implements managed.TypedExternalClient.
func (e *external[T]) Create(ctx context.Context, o T) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, e.write(ctx, o)
}

// Update implements managed.TypedExternalClient.
func (e *external[T]) Update(ctx context.Context, o T) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, e.write(ctx, o)
}

// Delete implements managed.TypedExternalClient.
func (e *external[T]) Delete(ctx context.Context, _ T) (managed.ExternalDelete, error) {
	if !e.pending {
		return managed.ExternalDelete{}, nil
	}
	_, err := e.store.Ensure(ctx, e.claim)
	if err == nil {
		e.Left(string(e.backend))
	}
	return managed.ExternalDelete{}, err
}

// Disconnect leaves the connection open: it is shared.
func (*external[T]) Disconnect(context.Context) error { return nil }

func (e *external[T]) write(ctx context.Context, o T) error {
	if status := o.Observed(); status.Placement == nil {
		status.Placement = &v1alpha1.RoutingPlacement{Backend: e.backend}
		if err := e.Kube.Status().Update(ctx, o); err != nil {
			return fmt.Errorf("cannot save which backend the object goes to: %w", err)
		}
	}
	plan, err := e.store.Ensure(ctx, e.claim)
	if err != nil {
		reconciler.SetFailed(o, err)
		e.watch(o, e.doc)
		return err
	}
	e.report(o, plan.Document, plan)
	return nil
}
