package reconciler

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// compartments is how many provider configs can each have their most reconciles
// running at once.
const compartments = 8

// A compartment is the reconciles of one provider config.
type compartment struct {
	running int
	// parked wait for a place, without taking up a worker.
	parked []reconcile.Request
	queued map[reconcile.Request]bool
}

// bulkhead lets only so many objects of one provider config reconcile at once, so
// that a backend that hangs cannot take the workers of all the others.
func (s *syncer[T]) bulkhead(most int, inner reconcile.Reconciler) reconcile.Reconciler {
	var mu sync.Mutex
	configs := map[string]*compartment{}
	// An object that is woken for a place keeps it, even if it has gone by then.
	invited := map[reconcile.Request]string{}

	enter := func(config string, req reconcile.Request) (string, bool) {
		mu.Lock()
		defer mu.Unlock()
		if config, ok := invited[req]; ok {
			delete(invited, req)
			return config, true
		}
		if configs[config] == nil {
			configs[config] = &compartment{queued: map[reconcile.Request]bool{}}
		}
		c := configs[config]
		if c.running < most {
			c.running++
			return config, true
		}
		if !c.queued[req] {
			c.parked, c.queued[req] = append(c.parked, req), true
		}
		return config, false
	}
	leave := func(config string) {
		mu.Lock()
		defer mu.Unlock()
		c := configs[config]
		for len(c.parked) > 0 {
			next := c.parked[0]
			c.parked = c.parked[1:]
			delete(c.queued, next)
			if _, elsewhere := invited[next]; !elsewhere {
				invited[next] = config
				s.queue.Add(next)
				return
			}
		}
		if c.running--; c.running == 0 {
			delete(configs, config)
		}
	}

	return reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
		config, admitted := enter(s.configOf(ctx, req), req)
		if !admitted {
			return reconcile.Result{}, nil
		}
		defer leave(config)
		return inner.Reconcile(ctx, req)
	})
}

// configOf names the object's provider config. It is empty if the object has gone.
func (s *syncer[T]) configOf(ctx context.Context, req reconcile.Request) string {
	found, _ := s.Catalog.Find(ctx, desired.Query{Kind: s.kind.Object.KindName(), Namespace: req.Namespace, Name: req.Name})
	if len(found) == 0 {
		return ""
	}
	ref := found[0].GetProviderConfigReference()
	if ref.Kind == v1alpha1.ProviderConfigKind {
		return req.Namespace + "/" + ref.Name
	}
	return ref.Name
}
