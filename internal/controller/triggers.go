package controller

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kevent "sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// A Trigger says which changes in Kubernetes have which objects reconciled.
type Trigger struct {
	// Object is an empty object of the kind to watch.
	Object client.Object
	When   predicate.Predicate
	Wakes  handler.MapFunc
}

// Triggers lists all that the reconciler's objects depend on in Kubernetes.
func (r *Reconciler) Triggers() []Trigger {
	specChanged := predicate.GenerationChangedPredicate{}
	triggers := []Trigger{
		{r.kind.New(), resource.DesiredStateChanged(), func(_ context.Context, o client.Object) []reconcile.Request {
			return []reconcile.Request{requestFor(o)}
		}},
		{&v1alpha1.ProviderConfig{}, specChanged, r.wakeAll(r.Catalog.WithConfig)},
		{&v1alpha1.ClusterProviderConfig{}, specChanged, r.wakeAll(r.Catalog.WithConfig)},
		{connect.SecretMetadata(), predicate.Funcs{}, r.wakeAll(r.Catalog.WithSecret)},
	}
	for _, other := range r.kind.Related() {
		changed := predicate.Or(resource.DesiredStateChanged(), linksChanged)
		triggers = append(triggers, Trigger{other.New(), changed, r.wakeAll(r.related)})
	}
	for _, name := range r.kind.Follows {
		changed := predicate.Or(resource.DesiredStateChanged(), holdChanged)
		triggers = append(triggers, Trigger{kinds.Named(name).New(), changed, r.wakeAll(r.inSameNamespace)})
	}
	return triggers
}

func (r *Reconciler) inSameNamespace(
	ctx context.Context, kind string, changed client.Object,
) ([]desired.Object, error) {
	return r.Catalog.Find(ctx, desired.Query{Kind: kind, Namespace: changed.GetNamespace()})
}

// holdChanged passes an SLO that begins or ceases to wait for its slo label.
var holdChanged = predicate.Funcs{UpdateFunc: func(e kevent.UpdateEvent) bool {
	before, ok1 := e.ObjectOld.(desired.Object)
	after, ok2 := e.ObjectNew.(desired.Object)
	return ok1 && ok2 && kinds.WaitsForItsLabel(before) != kinds.WaitsForItsLabel(after)
}}

// A finder lists the objects of a kind that a changed object concerns.
type finder func(ctx context.Context, kind string, changed client.Object) ([]desired.Object, error)

func (r *Reconciler) wakeAll(find finder) handler.MapFunc {
	return func(ctx context.Context, changed client.Object) []reconcile.Request {
		found, err := find(ctx, r.kind.Name, changed)
		if err != nil {
			r.Logger.Info("Cannot find the objects to wake; they wait for their next poll", "error", err)
		}
		requests := make([]reconcile.Request, len(found))
		for i, o := range found {
			requests[i] = requestFor(o)
		}
		return requests
	}
}

// related lists the objects of a kind that use the changed one, or that it uses.
func (r *Reconciler) related(ctx context.Context, kind string, changed client.Object) ([]desired.Object, error) {
	o, ok := changed.(desired.Object)
	if !ok {
		return nil, nil
	}
	out, err := r.Catalog.MayUse(ctx, kind, o)
	for _, id := range o.Related().Uses {
		if name, ok := strings.CutPrefix(id, kind+"/"); ok && err == nil {
			var used []desired.Object
			used, err = r.Catalog.Find(ctx, desired.Query{Kind: kind, Namespace: o.GetNamespace(), Name: name})
			out = append(out, used...)
		}
	}
	return out, err
}

// linksChanged passes the status changes that concern an object's relations.
var linksChanged = predicate.Funcs{UpdateFunc: func(e kevent.UpdateEvent) bool {
	before, ok1 := e.ObjectOld.(desired.Object)
	after, ok2 := e.ObjectNew.(desired.Object)
	return ok1 && ok2 &&
		(rulerNamespace(before) != rulerNamespace(after) || !slices.Equal(before.Related().Uses, after.Related().Uses))
}}

func rulerNamespace(o desired.Object) string {
	if r, ok := o.(v1alpha1.RuleResource); ok {
		return r.Observed().Namespace
	}
	return ""
}
