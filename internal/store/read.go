package store

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// mostReads bounds the requests that it takes for two reads in a row to agree.
const mostReads = 4

// A stamp says when a read began.
type stamp struct {
	began time.Time
	// order is the store's clock.
	order uint64
}

// An entry is one read of a document. It is never modified.
type entry[S, D any] struct {
	stamp
	stored S
	doc    D
	// err is set if the read failed. The rest is then from the last one that did not.
	err error
}

func (e *entry[S, D]) observed() observed.Read[D] {
	switch {
	case e == nil:
		return observed.Read[D]{Err: problem.Errorf(problem.ErrUnavailable, "the backend has not answered yet")}
	case e.err != nil:
		return observed.Read[D]{Err: e.err}
	}
	return observed.Read[D]{Document: e.doc, Began: e.began}
}

// now stamps a read that is about to begin.
func (s *documents[A, S, D, C]) now() stamp {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock++
	return stamp{time.Now(), s.clock}
}

func (s *documents[A, S, D, C]) entry(a A) *entry[S, D] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries[a]
}

// Recently is the time after which a read counts as current: the last poll or so.
func (s *documents[A, S, D, C]) Recently() time.Time { return time.Now().Add(-2 * s.opts.Poll) }

// Read gives a document as of a read that began after a time. It asks the backend
// only if the cache has no such read, so give time.Now() for a fresh one.
func (s *documents[A, S, D, C]) Read(ctx context.Context, a A, after time.Time) observed.Read[D] {
	return s.read(ctx, a, after).observed()
}

func (s *documents[A, S, D, C]) read(ctx context.Context, a A, after time.Time) *entry[S, D] {
	asked := s.now()
	for {
		s.mu.Lock()
		e, l := s.entries[a], s.listing
		missing := e == nil && l.err == nil && l.began.After(after) && l.exists != nil && !l.exists[a]
		s.mu.Unlock()
		switch {
		case missing:
			// The listing was also a read of every document that it lacks.
			return s.remember(a, s.codec.absent(a), l.stamp)
		case e != nil && (e.order > asked.order || e.err == nil && e.began.After(after)):
			return e
		}
		select {
		case <-s.reads.DoChan(a.String(), func() (any, error) { return s.fetch(s.ctx, a), nil }):
		case <-ctx.Done():
			return &entry[S, D]{err: problem.Errorf(problem.ErrUnavailable, "cannot read %s: no answer in time", a)}
		}
	}
}

// fetch reads a document from the backend, and caches the outcome.
func (s *documents[A, S, D, C]) fetch(ctx context.Context, a A) *entry[S, D] {
	start := s.now()
	stored, err := s.source.Read(ctx, a)
	// An answer that was cut short can look like a smaller document.
	for reads := 1; err == nil && s.codec.size(stored) > 0 && s.mayBeCut(a, stored); reads++ {
		if reads == mostReads {
			err = errDisagree
			break
		}
		first := stored
		if stored, err = s.source.Read(ctx, a); reflect.DeepEqual(first, stored) {
			break
		}
	}
	if err == nil {
		return s.remember(a, stored, start)
	}
	failed := &entry[S, D]{stamp: start, err: fmt.Errorf("cannot read %s: %w", a, err)}
	// A caller's own deadline says nothing about the backend.
	if ctx.Err() == nil || s.ctx.Err() != nil {
		s.put(a, failed)
	}
	return failed
}

var errDisagree = problem.Errorf(problem.ErrUnavailable,
	"no two answers in a row agree, so some may have been cut short; this is retried, "+
		"and if it lasts, check the gateways in front of the backend")

// mayBeCut reports whether a document is smaller than it was at the last read.
func (s *documents[A, S, D, C]) mayBeCut(a A, stored S) bool {
	last := s.entry(a)
	return last != nil && s.source.Capabilities().CutAnswersParse && s.codec.size(stored) < s.codec.size(last.stored)
}

// remember caches a successful read. An unchanged document is not parsed again.
func (s *documents[A, S, D, C]) remember(a A, stored S, start stamp) *entry[S, D] {
	e := &entry[S, D]{stamp: start, stored: stored}
	if last := s.entry(a); last != nil && last.err == nil && reflect.DeepEqual(last.stored, stored) {
		e.stored, e.doc = last.stored, last.doc
	} else {
		e.doc = s.codec.parse(stored)
	}
	s.put(a, e)
	return e
}

// put caches a read unless a later one is known, and tells the document's watches.
func (s *documents[A, S, D, C]) put(a A, e *entry[S, D]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := s.entries[a]
	if last != nil && last.order > e.order {
		return
	}
	if e.err != nil && last != nil {
		e.stored = last.stored
	}
	if s.entries[a] = e; e.err == nil && e.order >= s.listing.order {
		s.listing.note(a, s.codec.size(e.stored) > 0)
	}
	if x, ok := s.codec.(indexer[A, S]); ok && e.err == nil {
		x.indexRead(a, e.stored, e.stamp)
	}
	if last == nil || (last.err == nil) != (e.err == nil) || !reflect.DeepEqual(last.stored, e.stored) {
		s.checkSoon(a)
	}
}

// cached gives the newest read of a document, with the holder's refusal if that
// still applies. The caller holds mu.
func (s *documents[A, S, D, C]) cached(a A, holder string) observed.Read[D] {
	e := s.entries[a]
	read := e.observed()
	if r, ok := s.refusals[holder][a]; ok && read.Err == nil && r.appliesTo(e.stored) {
		read.Refusal = &r.Refusal
	}
	return read
}
