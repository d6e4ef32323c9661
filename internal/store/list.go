package store

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A listing is the last read of the whole tenant.
type listing[A address] struct {
	stamp
	// exists has every document, and is kept current by later reads. It is nil
	// until a listing has succeeded.
	exists map[A]bool
	err    error
}

func (l *listing[A]) note(a A, exists bool) {
	switch {
	case l.exists == nil:
	case exists:
		l.exists[a] = true
	default:
		delete(l.exists, a)
	}
}

// List makes sure that the store knows which documents exist, as of a listing that
// began after a time. Give time.Now() for a fresh one.
func (s *documents[A, S, D, C]) List(ctx context.Context, after time.Time) error {
	asked := s.now()
	for {
		s.mu.Lock()
		l := s.listing
		s.mu.Unlock()
		if l.order > asked.order || l.err == nil && l.began.After(after) {
			return l.err
		}
		select {
		case <-s.listings.DoChan("", func() (any, error) { s.list(); return nil, nil }):
		case <-ctx.Done():
			return problem.Errorf(problem.ErrUnavailable, "cannot list the tenant: no answer in time")
		}
	}
}

// list reads the whole tenant. It keeps the content of watched documents only.
func (s *documents[A, S, D, C]) list() {
	start := s.now()
	all, err := s.source.List(s.ctx)
	// An answer that was cut short lacks the last documents.
	for reads := 1; err == nil && reads < mostReads && s.lacksKnown(all); reads++ {
		first := len(all.Documents)
		if all, err = s.source.List(s.ctx); len(all.Documents) == first {
			break
		}
	}

	s.mu.Lock()
	if s.listing.stamp, s.listing.err = start, nil; err != nil {
		s.listing.err = fmt.Errorf("cannot list the tenant: %w", err)
		s.mu.Unlock()
		return
	}
	s.listing.exists = addresses(all)
	if x, ok := s.codec.(indexer[A, S]); ok {
		x.indexListing(all, start)
	}
	for a, e := range s.entries {
		if e.order < start.order && s.watched[a] == nil {
			delete(s.entries, a)
		} else if e.order > start.order && e.err == nil {
			s.listing.note(a, s.codec.size(e.stored) > 0)
		}
	}
	watched := slices.Collect(maps.Keys(s.watched))
	s.mu.Unlock()

	for _, a := range watched {
		stored, found := all.Documents[a]
		if !found {
			stored = s.codec.absent(a)
		}
		if e := s.entry(a); e != nil && e.order > start.order {
			continue
		}
		if all.Unreadable[a] != nil || s.mayBeCut(a, stored) {
			s.fetch(s.ctx, a)
		} else {
			s.remember(a, stored, start)
		}
	}
}

func addresses[A address, S any](all backend.Listing[A, S]) map[A]bool {
	out := make(map[A]bool, len(all.Documents))
	for a := range all.Documents {
		out[a] = true
	}
	for a := range all.Unreadable {
		out[a] = true
	}
	return out
}

// lacksKnown reports whether a listing lacks a document that the last one had.
func (s *documents[A, S, D, C]) lacksKnown(all backend.Listing[A, S]) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for a := range s.listing.exists {
		if _, found := all.Documents[a]; !found && all.Unreadable[a] == nil {
			return s.source.Capabilities().CutAnswersParse
		}
	}
	return false
}

// All reads every document afresh, for a command that has no earlier read to
// compare with. Where answers can be cut short, it lists twice, and reads each
// document on its own that the two listings disagree on.
func (s *documents[A, S, D, C]) All(ctx context.Context) (backend.Listing[A, S], error) {
	all, err := s.source.List(ctx)
	second := all
	if err == nil && s.source.Capabilities().CutAnswersParse {
		second, err = s.source.List(ctx)
	}
	if err != nil {
		return backend.Listing[A, S]{}, err
	}
	every := addresses(all)
	maps.Copy(every, addresses(second))
	out := backend.Listing[A, S]{Documents: make(map[A]S, len(every)), Unreadable: map[A]error{}}
	for a := range every {
		stored, found := all.Documents[a]
		if found && reflect.DeepEqual(stored, second.Documents[a]) {
			out.Documents[a] = stored
		} else if e := s.fetch(ctx, a); e.err != nil {
			out.Unreadable[a] = e.err
		} else if s.codec.size(e.stored) > 0 {
			out.Documents[a] = e.stored
		}
	}
	return out, nil
}
