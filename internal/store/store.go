// Package store keeps claims true in one tenant of a backend. It caches what it
// reads, polls for changes, wakes the objects that they concern, and writes
// claims in batches under the lock.
//
// Rules and Tree are the two kinds of store. All that they have in common is in
// the type documents, and each adds a codec for its own kind of document.
package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/singleflight"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Timing is the same for all stores of a process.
type Timing struct {
	// Poll is how often a watched tenant is read in full.
	Poll time.Duration
	// WriteWindow is the longest time from a read to the end of the write that
	// is based on it. All clusters of a tenant should agree on it.
	WriteWindow time.Duration
}

// LockTTL is how long a lock must last: two write windows, and one as a margin.
func (t Timing) LockTTL() time.Duration { return 3 * t.WriteWindow }

// LateWriteLimit is how long after a read a write that is based on it can still land.
func (t Timing) LateWriteLimit() time.Duration { return t.WriteWindow + t.WriteWindow/5 }

// Options configure a store.
type Options struct {
	Timing
	Identity backend.Identity
	// Locker is optional. The store closes it.
	Locker lock.Locker
	// Siblings is optional. The stores of one process share it.
	Siblings *Siblings
	// Log gets the failures that no object is told of.
	Log logr.Logger
	// Private is set if nobody else writes to the backend, as in a plan. The store
	// then never pauses, and never checks a write later.
	Private bool
}

// An address names a document, also in messages.
type address interface {
	comparable
	fmt.Stringer
}

// A source is the reading half of backend.Documents.
type source[A address, S any] interface {
	List(ctx context.Context) (backend.Listing[A, S], error)
	Read(ctx context.Context, a A) (S, error)
	Capabilities() backend.Capabilities
	Close()
}

// A codec is what differs between kinds of document. A is an address, S a
// document as the backend stores it, D the same with its marks read, and C a claim.
type codec[A address, S, D, C any] interface {
	parse(S) D
	// absent gives the stored form of a document that does not exist.
	absent(A) S
	// size is zero for a document that does not exist, and falls if its end is cut off.
	size(S) int
	marks(D) []ownership.Mark
	// lockName must be the same in all clusters and all releases. Clusters may reach
	// one backend by different URLs, so it contains none.
	lockName(a A, tenant string) string
	// describe gives a claim's rank in a batch, where the lowest goes first, and its
	// holder and summary.
	describe(C) (rank int, holder ownership.Holder, summary string)
	// next answers the requests that the document fulfils, and gives the next write
	// for the others, or nil. It is called again after that write, with wrote set.
	next(a A, doc D, batch []*request[S, D, C], wrote bool) *write[S]
	// stillApplies gives a test of whether what caused a refusal, apart from the
	// document itself, is unchanged. Both run with mu held.
	stillApplies(refusal error) func() bool
	// afterPoll does whatever else is due once in each poll.
	afterPoll()
}

// documents is one tenant. It is safe for concurrent use.
type documents[A address, S, D, C any] struct {
	opts     Options
	source   source[A, S]
	codec    codec[A, S, D, C]
	siblings *siblings[A]
	// ctx ends the background work on Close.
	ctx    context.Context
	cancel context.CancelFunc
	poller sync.Once
	// reads and listings let callers that ask at the same time share a request.
	reads, listings singleflight.Group

	// mu guards all below, and the codec's own state.
	mu sync.Mutex
	// clock counts the reads that have begun. It orders them even where the time
	// stands still between two of them.
	clock   uint64
	entries map[A]*entry[S, D]
	listing listing[A]
	// watches is by holder's UID, and watched has the same watches by document.
	watches map[string]*watch[A]
	watched map[A]map[*watch[A]]bool
	// changed has the documents whose watches have yet to be checked.
	changed  map[A]bool
	queues   map[A][]*request[S, D, C]
	rechecks map[A]*recheck
	// batchLimit is zero until a batch has missed its write window.
	batchLimit int
	// refusals is by holder's UID.
	refusals map[string]map[A]refusal[S]
	// turns has a channel for each name that TakeTurn was given.
	turns map[string]chan struct{}
	// logged has the last failure of each background task.
	logged map[string]string
}

func newDocuments[A address, S, D, C any](
	o Options, b source[A, S], c codec[A, S, D, C], others *siblings[A],
) *documents[A, S, D, C] {
	s := &documents[A, S, D, C]{
		opts: o, source: b, codec: c, siblings: others,
		entries: map[A]*entry[S, D]{}, watches: map[string]*watch[A]{}, watched: map[A]map[*watch[A]]bool{},
		queues: map[A][]*request[S, D, C]{}, rechecks: map[A]*recheck{},
		refusals: map[string]map[A]refusal[S]{}, logged: map[string]string{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	others.join(o.Identity, s)
	return s
}

// Identity says which tenant this is.
func (s *documents[A, S, D, C]) Identity() backend.Identity { return s.opts.Identity }

// Timing gives the store's timing.
func (s *documents[A, S, D, C]) Timing() Timing { return s.opts.Timing }

// Close stops all work.
func (s *documents[A, S, D, C]) Close() {
	s.cancel()
	s.siblings.leave(s.opts.Identity, s)
	s.source.Close()
	if s.opts.Locker != nil {
		s.opts.Locker.Close()
	}
}

// logOutcome logs a background task's failure when it begins or changes, and its end.
func (s *documents[A, S, D, C]) logOutcome(task string, err error) {
	var text string
	if err != nil {
		text = err.Error()
	}
	s.mu.Lock()
	before := s.logged[task]
	s.logged[task] = text
	s.mu.Unlock()
	switch {
	case text == before || s.ctx.Err() != nil:
	case err != nil:
		s.opts.Log.Info("Cannot "+task, "backend", s.opts.Identity.String(), "error", text)
	default:
		s.opts.Log.Info("Can "+task+" again", "backend", s.opts.Identity.String())
	}
}

// pause waits for the time to pass, or the store to close.
func (s *documents[A, S, D, C]) pause(d time.Duration) {
	if s.opts.Private {
		return
	}
	select {
	case <-s.ctx.Done():
	case <-time.After(d):
	}
}
