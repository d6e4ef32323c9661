package store

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

const (
	// gatherTime is the pause after a batch, in which further claims on the
	// document gather into the next one.
	gatherTime = 200 * time.Millisecond
	// retryRefusalAfter is how long a refusal applies while nothing visible changes.
	// The backend's limits or version may have.
	retryRefusalAfter = 5 * time.Minute
)

// A request is a claim that waits for its answer.
type request[S, D, C any] struct {
	claim   C
	rank    int
	holder  ownership.Holder
	summary string
	ctx     context.Context
	// base is the read that the claim was last decided on.
	base *entry[S, D]
	// written is set once a write has been made for the claim.
	written bool

	answered bool
	done     chan struct{}
	err      error
}

// answer ends the request. Without an error, base fulfils the claim.
func (r *request[S, D, C]) answer(err error) {
	r.err, r.answered = err, true
	close(r.done)
}

// open lists the requests that still wait for an answer.
func open[S, D, C any](batch []*request[S, D, C]) []*request[S, D, C] {
	return slices.DeleteFunc(slices.Clone(batch), func(r *request[S, D, C]) bool {
		return r.answered || r.ctx.Err() != nil
	})
}

// A refusal is a claim that failed for a lasting reason.
type refusal[S any] struct {
	observed.Refusal
	// base is the document that the claim was decided on.
	base         S
	stillApplies func() bool
}

func (r refusal[S]) appliesTo(stored S) bool {
	return time.Now().Before(r.Until) && r.stillApplies() && reflect.DeepEqual(r.base, stored)
}

// Ensure makes a document fulfil the claim, and writes only if it has to. It gives
// a later read that shows the claim fulfilled.
func (s *documents[A, S, D, C]) Ensure(ctx context.Context, a A, c C) (observed.Read[D], error) {
	r := &request[S, D, C]{claim: c, ctx: ctx, done: make(chan struct{})}
	r.rank, r.holder, r.summary = s.codec.describe(c)
	s.mu.Lock()
	if w := s.watches[r.holder.UID]; w != nil {
		// The object's own write need not wake it.
		w.done.Store(true)
	}
	queue, draining := s.queues[a]
	s.queues[a] = append(queue, r)
	s.mu.Unlock()
	if !draining {
		go s.drain(a)
	}

	select {
	case <-r.done:
	case <-ctx.Done():
		return observed.Read[D]{}, problem.Errorf(problem.ErrUnavailable,
			"ran out of time behind other writes to %s; this is retried", a)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.refusals[r.holder.UID], a)
	if problem.IsLasting(r.err) && r.base != nil {
		if s.refusals[r.holder.UID] == nil {
			s.refusals[r.holder.UID] = map[A]refusal[S]{}
		}
		s.refusals[r.holder.UID][a] = refusal[S]{
			observed.Refusal{Claim: r.summary, Err: r.err, Until: time.Now().Add(retryRefusalAfter)},
			r.base.stored, s.codec.stillApplies(r.err),
		}
	}
	return r.base.observed(), r.err
}

// drain writes a document's queue, one batch after another.
func (s *documents[A, S, D, C]) drain(a A) {
	for {
		s.mu.Lock()
		queue := open(s.queues[a])
		if len(queue) == 0 {
			delete(s.queues, a)
			s.mu.Unlock()
			return
		}
		slices.SortStableFunc(queue, func(x, y *request[S, D, C]) int { return x.rank - y.rank })
		size := min(len(queue), cmp.Or(s.batchLimit, len(queue)))
		s.queues[a] = queue[size:]
		s.mu.Unlock()

		start := time.Now()
		s.commit(a, queue[:size:size])
		s.pause(gatherTime - time.Since(start))
	}
}

// commit answers every request of the batch, or puts it back in the queue.
func (s *documents[A, S, D, C]) commit(a A, batch []*request[S, D, C]) {
	err := s.fulfil(a, batch)
	if batch = open(batch); len(batch) == 0 {
		s.logOutcome("finish a removal", err)
		return
	}
	missed, _ := errors.AsType[*windowError](err)
	switch {
	case missed != nil && missed.writing && len(batch) > 1:
		s.mu.Lock()
		s.batchLimit, s.queues[a] = len(batch)/2, append(batch, s.queues[a]...)
		s.mu.Unlock()
		return
	case missed != nil:
		// The claims in the queue would each wait their turn only to fail alike.
		s.mu.Lock()
		batch, s.queues[a] = append(batch, s.queues[a]...), nil
		s.mu.Unlock()
	case len(batch) > 1 && !errors.Is(err, errContended) &&
		(errors.Is(err, problem.ErrRejected) || errors.Is(err, problem.ErrConflict)):
		// One bad claim must block nobody. Grafana answers some as it does a conflict.
		s.commit(a, batch[:len(batch)/2:len(batch)/2])
		s.commit(a, batch[len(batch)/2:])
		return
	}
	for _, r := range batch {
		r.answer(err)
	}
}

// growBatches doubles the limit on batches after a full one that had time to spare.
func (s *documents[A, S, D, C]) growBatches(size int, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if size == s.batchLimit && took < s.opts.WriteWindow/3 {
		s.batchLimit *= 2
	}
}
