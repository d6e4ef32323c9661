package store

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/backend"
)

// A Watch wakes an object, once, when something that concerns it has changed.
type Watch struct {
	// Changed reports whether the object would now decide or show something else
	// than it last did. It must make no request.
	Changed func() bool
	Wake    func()
	// SLO is the slo label of the figures that the object shows, if any.
	SLO string
	// Cluster is the label and value that those figures have, if they are one cluster's.
	Cluster labels.Label
	// MayDelete is set if the object's policies let it remove things from the backend.
	MayDelete bool
	// MayUpdate is set if they let it change things there.
	MayUpdate bool
}

type watch[A address] struct {
	Watch
	addresses []A
	// done is set once the object is due to be reconciled anyway.
	done atomic.Bool
}

func (w *watch[A]) check() {
	if !w.done.Load() && w.Changed() && !w.done.Swap(true) {
		w.Wake()
	}
}

// Watch replaces the watch of the holder with the UID. The store's first watch
// starts the polling.
func (s *documents[A, S, D, C]) Watch(holder string, w Watch, addresses ...A) {
	added := &watch[A]{Watch: w, addresses: addresses}
	s.mu.Lock()
	s.removeWatch(holder)
	s.watches[holder] = added
	for _, a := range addresses {
		if s.watched[a] == nil {
			s.watched[a] = map[*watch[A]]bool{}
		}
		s.watched[a][added] = true
	}
	s.mu.Unlock()
	s.poller.Do(func() { go s.pollForever() })
	// The backend may have changed since the object read it.
	added.check()
}

// Forget drops all that the store keeps for the holder with the UID.
func (s *documents[A, S, D, C]) Forget(holder string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeWatch(holder)
	delete(s.refusals, holder)
}

func (s *documents[A, S, D, C]) removeWatch(holder string) {
	old := s.watches[holder]
	if old == nil {
		return
	}
	delete(s.watches, holder)
	for _, a := range old.addresses {
		if delete(s.watched[a], old); len(s.watched[a]) == 0 {
			delete(s.watched, a)
		}
	}
}

func (s *documents[A, S, D, C]) allWatches() []*watch[A] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.watches))
}

// checkSoon has a document's watches checked in the background, so that this takes
// nothing from a write's window. The caller holds mu.
func (s *documents[A, S, D, C]) checkSoon(a A) {
	if s.watched[a] == nil {
		return
	}
	if s.changed == nil {
		s.changed = map[A]bool{}
		go s.checkChanged()
	}
	s.changed[a] = true
}

func (s *documents[A, S, D, C]) checkChanged() {
	for {
		var watches []*watch[A]
		s.mu.Lock()
		for a := range s.changed {
			watches = slices.AppendSeq(watches, maps.Keys(s.watched[a]))
		}
		if clear(s.changed); len(watches) == 0 {
			s.changed = nil
			s.mu.Unlock()
			return
		}
		s.mu.Unlock()
		for _, w := range watches {
			w.check()
		}
	}
}

// changedInBackend has a watched document read at once, for a backend that reports changes.
func (s *documents[A, S, D, C]) changedInBackend(a A) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watched[a] != nil {
		go s.read(s.ctx, a, time.Now())
	}
}

func (s *documents[A, S, D, C]) pollForever() {
	if watcher, ok := s.source.(backend.Watcher[A]); ok {
		watcher.Watch(s.ctx, s.changedInBackend)
	}
	for ; s.ctx.Err() == nil; s.pause(s.opts.Poll) {
		s.poll()
		s.codec.afterPoll()
		for _, w := range s.allWatches() {
			w.check()
		}
	}
}

// poll lists the tenant, or failing that reads the watched documents one by one. A
// busy ruler fails a large listing first, and to wake every object then would keep
// it busy.
func (s *documents[A, S, D, C]) poll() {
	err := s.List(s.ctx, time.Now())
	if s.logOutcome("list the tenant", err); err == nil {
		return
	}
	s.mu.Lock()
	watched := slices.Collect(maps.Keys(s.watched))
	s.mu.Unlock()
	// After this many failures in a row, the backend is taken to be down.
	const mostFailures = 2
	var failed *entry[S, D]
	failures := 0
	for _, a := range watched {
		if failures == mostFailures {
			s.put(a, &entry[S, D]{stamp: failed.stamp, err: failed.err})
		} else if failed = s.fetch(s.ctx, a); failed.err != nil {
			failures++
		} else {
			failures = 0
		}
	}
}

// firstRecheck is how soon a document is read again after a write that another
// writer may have replaced.
const firstRecheck = 250 * time.Millisecond

// A recheck is a read that is due.
type recheck struct {
	timer *time.Timer
	due   time.Time
	// after is the interval from which the following ones grow.
	after time.Duration
}

// recheck has a document read again after a time, and then at growing intervals
// for as long as a late write can land.
func (s *documents[A, S, D, C]) recheck(a A, after time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &recheck{due: time.Now().Add(after), after: after}
	if pending := s.rechecks[a]; pending != nil && pending.due.Before(r.due) {
		pending.after = min(pending.after, after)
		return
	} else if pending != nil {
		pending.timer.Stop()
	}
	s.rechecks[a] = r
	r.timer = time.AfterFunc(after, func() {
		s.mu.Lock()
		if s.rechecks[a] == r {
			delete(s.rechecks, a)
		}
		last := r.after
		s.mu.Unlock()
		if s.ctx.Err() != nil {
			return
		}
		// A failure is cached, so the watches find it for themselves.
		s.read(s.ctx, a, time.Now())
		if limit := s.opts.LateWriteLimit(); last < limit {
			s.recheck(a, min(4*last, limit))
		}
	})
}
