package controller

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// workerShares is how many backends can each have their most reconciles running at once.
const workerShares = 4

// A backendLimiter lets only so many objects of one backend reconcile at once, so that
// a backend that hangs cannot take the workers of all the others.
type backendLimiter struct {
	inner reconcile.Reconciler
	most  int
	// backend names the request's, and wake has it reconciled again.
	backend func(context.Context, reconcile.Request) string
	wake    func(reconcile.Request)

	mu       sync.Mutex
	backends map[string]*backendLoad
	// reserved has the requests with a reserved worker slot, kept even if the object is deleted.
	reserved map[reconcile.Request]string
}

// A backendLoad is the reconciles of one backend.
type backendLoad struct {
	running int
	// parked are the requests that wait for a slot, without taking up a worker.
	parked []reconcile.Request
	queued map[reconcile.Request]bool
}

func newBackendLimiter(
	inner reconcile.Reconciler, most int, backend func(context.Context, reconcile.Request) string,
	wake func(reconcile.Request),
) *backendLimiter {
	return &backendLimiter{
		inner: inner, most: most, backend: backend, wake: wake, backends: map[string]*backendLoad{},
		reserved: map[reconcile.Request]string{},
	}
}

// Reconcile implements reconcile.Reconciler.
func (b *backendLimiter) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	backend, admitted := b.enter(b.backend(ctx, req), req)
	if !admitted {
		return reconcile.Result{}, nil
	}
	defer b.leave(backend)
	return b.inner.Reconcile(ctx, req)
}

func (b *backendLimiter) enter(backend string, req reconcile.Request) (string, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if backend, ok := b.reserved[req]; ok {
		delete(b.reserved, req)
		return backend, true
	}
	if b.backends[backend] == nil {
		b.backends[backend] = &backendLoad{queued: map[reconcile.Request]bool{}}
	}
	c := b.backends[backend]
	if c.running < b.most {
		c.running++
		return backend, true
	}
	if !c.queued[req] {
		c.parked, c.queued[req] = append(c.parked, req), true
	}
	return backend, false
}

func (b *backendLimiter) leave(backend string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.backends[backend]
	for len(c.parked) > 0 {
		next := c.parked[0]
		c.parked = c.parked[1:]
		delete(c.queued, next)
		if _, elsewhere := b.reserved[next]; !elsewhere {
			b.reserved[next] = backend
			b.wake(next)
			return
		}
	}
	if c.running--; c.running == 0 {
		delete(b.backends, backend)
	}
}
