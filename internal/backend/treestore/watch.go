package treestore

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Watch wakes an object when what it would see has changed.
type Watch struct {
	// Sight sums up all that the object's status and writes depend on, and Seen
	// is its result for the document that the object last acted on. Without a
	// Sight, the object waits for a read to succeed.
	Sight func(routing.Document) string
	Seen  string
	Wake  func()
	// Deletes is set if the object may remove things from the backend.
	Deletes bool
}

type watch struct {
	Watch
	// serial is the Store's when the watch was last checked.
	serial int
}

// Watch replaces the watch of the object with the UID. The first one starts the
// polling.
func (s *Store) Watch(uid string, w Watch) {
	added := &watch{Watch: w, serial: -1}
	s.mu.Lock()
	s.watches[uid] = added
	s.mu.Unlock()
	s.poller.Do(func() { go s.pollForever() })
	// The backend may have changed since the object read it.
	s.check(added)
}

// Unwatch ends an object's watch, and forgets its claims.
func (s *Store) Unwatch(uid string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.watches, uid)
	delete(s.parked, ownership.Hash(uid))
	delete(s.refused, ownership.Hash(uid))
}

func (s *Store) check(w *watch) {
	s.mu.Lock()
	doc, checked := s.doc, w.serial == s.serial
	w.serial = s.serial
	s.mu.Unlock()
	if checked {
		return
	}
	readable := doc != nil
	if watchesContent := w.Sight != nil; readable != watchesContent || readable && w.Sight(*doc) != w.Seen {
		w.Wake()
	}
}

func (s *Store) look() {
	s.mu.Lock()
	watches := slices.Collect(maps.Values(s.watches))
	s.mu.Unlock()
	for _, w := range watches {
		s.check(w)
	}
}

// Refresh has the backend read again soon, because it is known to have changed.
func (s *Store) Refresh() { s.writer.Recheck(s.address) }

func (s *Store) pollForever() {
	littered := false
	for turn.Sleep(s.ctx, s.opts.Poll); s.ctx.Err() == nil; turn.Sleep(s.ctx, s.opts.Poll) {
		// A failure empties the cache, so the watchers find it for themselves.
		doc, err := s.ReadFresh(s.ctx)
		s.look()

		// A turn that was cut short can leave a share that nobody holds or needs,
		// and no object that knows of it. One sight may be of a turn in progress.
		before := littered
		if littered = err == nil && s.mayDelete() && len(s.sweep(doc)) > 0; littered && before {
			_, _ = s.writer.Ensure(s.ctx, s.address, routing.Claim{}) // The next poll tries again.
		}
	}
}

func (s *Store) mayDelete() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(s.watches)), func(w *watch) bool { return w.Deletes })
}
