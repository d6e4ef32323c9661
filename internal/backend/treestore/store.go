package treestore

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/lock"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Options configure a Store.
type Options struct {
	turn.Timing
	Address Address
	// Backend and the optional Locker are closed by the Store.
	Backend Backend
	Locker  lock.Locker
	// Wrote is optional, and is called after each write.
	Wrote func()
}

// An Address names a tree in all clusters.
type Address struct {
	Dialect routing.Dialect
	// Tenant is Alertmanager's. Grafana's organisation may follow from the
	// credentials in one cluster and be named in another, so it is left out.
	Tenant string
}

func (a Address) String() string { return "the " + string(a.Dialect) + " configuration" }

// A Store is one organisation or tenant. It is safe for concurrent use.
type Store struct {
	opts Options
	// ctx ends the background work on Close.
	ctx    context.Context
	cancel context.CancelFunc
	poller sync.Once
	writer *turn.Writer[Address, routing.Claim, routing.Plan]

	mu sync.Mutex
	// doc is the newest read, or nil if that failed, and at is when it began.
	doc *routing.Document
	at  time.Time
	// serial rises whenever a Plan could come out differently.
	serial  int
	watches map[string]*watch
	memory
}

// New returns a Store. It makes no request until it is used.
func New(o Options) *Store {
	s := &Store{opts: o, watches: map[string]*watch{}, memory: newMemory()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.writer = s.newWriter()
	return s
}

// Close stops all work.
func (s *Store) Close() {
	s.cancel()
	s.opts.Backend.Close()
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

// ReadFresh reads the configuration from the backend.
func (s *Store) ReadFresh(ctx context.Context) (routing.Document, error) {
	start := time.Now()
	c, err := s.opts.Backend.Read(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		// What we knew is no longer "just read".
		s.doc = nil
		s.serial++
		return routing.Document{}, fmt.Errorf("cannot read %s: %w", s.opts.Address, err)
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
