package store

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Siblings joins the stores of one process that reach the same tenant with
// different credentials or settings. They write to a document one at a time, and
// tell each other when they have.
//
// Each still makes its own requests. Otherwise a config with wrong credentials
// could read and write by way of another config's. The zero value is ready to use.
type Siblings struct {
	rules siblings[rules.Address]
	trees siblings[routing.Address]
}

type sibling[A address] interface{ siblingWrote(a A) }

type sharedDocument[A address] struct {
	tenant  backend.Identity
	address A
}

type siblings[A address] struct {
	mu     sync.Mutex
	stores map[backend.Identity]map[sibling[A]]bool
	// writing has a channel for each document in use. It closes when the write ends.
	writing map[sharedDocument[A]]chan struct{}
}

func (s *siblings[A]) join(id backend.Identity, store sibling[A]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stores == nil {
		s.stores, s.writing = map[backend.Identity]map[sibling[A]]bool{}, map[sharedDocument[A]]chan struct{}{}
	}
	if id = id.AnyAccount(); s.stores[id] == nil {
		s.stores[id] = map[sibling[A]]bool{}
	}
	s.stores[id][store] = true
}

func (s *siblings[A]) leave(id backend.Identity, store sibling[A]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id = id.AnyAccount()
	if delete(s.stores[id], store); len(s.stores[id]) == 0 {
		delete(s.stores, id)
	}
}

// await waits until no sibling writes to the document, and keeps them from it
// until release is called. It reports whether it had to wait.
func (s *siblings[A]) await(ctx context.Context, id backend.Identity, a A) (release func(), waited bool) {
	key := sharedDocument[A]{id.AnyAccount(), a}
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; s.writing[key] != nil; waited = true {
		busy := s.writing[key]
		s.mu.Unlock()
		select {
		case <-busy:
		case <-ctx.Done():
		}
		if s.mu.Lock(); ctx.Err() != nil {
			return func() {}, true
		}
	}
	ours := make(chan struct{})
	s.writing[key] = ours
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.writing, key)
		close(ours)
	}, waited
}

// tell informs the writer's siblings of a write.
func (s *siblings[A]) tell(id backend.Identity, writer sibling[A], a A) {
	s.mu.Lock()
	all := slices.Collect(maps.Keys(s.stores[id.AnyAccount()]))
	s.mu.Unlock()
	for _, store := range all {
		if store != writer {
			store.siblingWrote(a)
		}
	}
}

// siblingWrote has a watched document read again, so that a takeover within this
// cluster need not wait for a poll.
func (s *documents[A, S, D, C]) siblingWrote(a A) {
	s.mu.Lock()
	watched := s.watched[a] != nil
	s.mu.Unlock()
	if watched {
		s.recheck(a, firstRecheck)
	}
}
