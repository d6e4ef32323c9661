package treestore

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Options configure a Store.
type Options struct {
	turn.Timing
	// Locker is optional. The Store closes it.
	Locker lock.Locker
	// Wrote is optional, and is called after each write.
	Wrote func(*Store)
}

// A Store is one organisation or tenant. It is safe for concurrent use.
type Store struct {
	opts    Options
	address address
	backend Backend
	// ctx ends the background work on Close.
	ctx    context.Context
	cancel context.CancelFunc
	poller sync.Once
	writer *turn.Writer[address, routing.Claim, routing.Plan]

	mu sync.Mutex
	// doc is the newest read, or nil if that failed, and at is when it began.
	doc *routing.Document
	at  time.Time
	// failure is why doc is nil, unless nothing has been read yet.
	failure error
	// serial rises whenever a Plan could come out differently.
	serial  int
	watches map[string]*watch
	memory
}

func newStore(b Backend, a address, o Options) *Store {
	s := &Store{opts: o, address: a, backend: b, watches: map[string]*watch{}, memory: newMemory()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.writer = s.newWriter()
	return s
}

// Close stops all work.
func (s *Store) Close() {
	s.cancel()
	s.backend.Close()
}

// Read gives the configuration as of the last poll or write, or reads it if
// there was none.
func (s *Store) Read(ctx context.Context) (routing.Document, error) {
	s.mu.Lock()
	doc, at := s.doc, s.at
	s.mu.Unlock()
	if doc != nil && time.Since(at) < 2*s.opts.Poll {
		return *doc, nil
	}
	return s.ReadFresh(ctx)
}

// Peek is Read for a watcher that must not be held up by a backend that hangs:
// after a failure it gives that failure, until a poll succeeds.
func (s *Store) Peek(ctx context.Context) (routing.Document, error) {
	s.mu.Lock()
	doc, failure := s.doc, s.failure
	s.mu.Unlock()
	if doc == nil && failure != nil {
		return routing.Document{}, failure
	}
	ctx, cancel := context.WithTimeout(ctx, s.opts.WriteWindow)
	defer cancel()
	return s.Read(ctx)
}

// ReadFresh reads the configuration from the backend.
func (s *Store) ReadFresh(ctx context.Context) (routing.Document, error) {
	start := time.Now()
	c, err := s.backend.Read(ctx, routing.Address{})

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		// What we knew is no longer "just read".
		s.doc, s.failure = nil, fmt.Errorf("cannot read %s: %w", s.address, err)
		s.serial++
		return routing.Document{}, s.failure
	}
	doc := s.doc
	if doc == nil || !reflect.DeepEqual(doc.Config(), c) {
		doc = new(routing.Read(c))
	}
	if start.After(s.at) {
		if doc != s.doc {
			s.serial++
		}
		if s.doc, s.at = doc, start; c.Root != nil {
			clear(s.parked)
		}
	}
	return *doc, nil
}
