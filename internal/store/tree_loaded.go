package store

import (
	"context"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// loadedTree is what a backend.Reloader's server runs.
type loadedTree struct {
	first sync.Once
	// read is guarded by the store's mu, and is nil until the server has been asked.
	read *observed.Read[routing.Document]
}

// Read is that of any store. The first one also asks what the server has loaded, so that a
// restart of the provider changes no condition. From then on each poll does.
func (t *Tree) Read(ctx context.Context, a routing.Address, after time.Time) observed.Read[routing.Document] {
	t.loaded.first.Do(t.readLoaded)
	return t.documents.Read(ctx, a, after)
}

func (t *Tree) readLoaded() {
	reloader, ok := t.Backend.(backend.Reloader)
	if !ok {
		return
	}
	// A server that hangs must not hold up the writes, which may be what mends it.
	ctx, cancel := context.WithTimeout(t.ctx, t.opts.WriteWindow)
	defer cancel()
	read := &observed.Read[routing.Document]{Began: time.Now()}
	config, err := reloader.Loaded(ctx)
	if read.Err = err; err == nil {
		read.Document = routing.Read(config)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.loaded.read = read
}

// loadedView gives nil for a backend whose server runs what is stored. The caller holds mu.
func (t *Tree) loadedView() *observed.Read[routing.Document] {
	if _, ok := t.Backend.(backend.Reloader); ok && t.loaded.read == nil {
		err := problem.Errorf(problem.ErrUnavailable, "the Alertmanager has not answered yet")
		return &observed.Read[routing.Document]{Err: err}
	}
	return t.loaded.read
}
