// Package turn writes to documents that other clusters write to as well. It
// gathers the claims on a document into batches, takes the lock, retries, and
// reads again for as long as a write can still be undone.
package turn

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

const (
	// pace is the pause after a write in which further claims on the document
	// gather into one batch.
	pace = 200 * time.Millisecond
	// attempts bounds the writes for one batch while others overwrite them.
	attempts = 6
)

// An Address names a document, also in messages.
type Address interface {
	comparable
	fmt.Stringer
}

// Options say how to write one kind of document. C is a claim, and R its result.
type Options[A Address, C, R any] struct {
	Timing
	// Locker is optional. The Writer closes it.
	Locker lock.Locker
	// Identity gives a document's name in all clusters. They may reach one
	// backend by different URLs, so it must have none.
	Identity func(A) string
	// Wants counts what a claim adds. Removals go first, since they make room.
	Wants func(C) int
	// Update reads, writes and reads again. It answers the requests that then
	// hold, and those that cannot; the rest are tried again. It wraps the error
	// of a write with Failed.
	Update func(Turn[A], []*Request[C, R]) error
	// Retry reports whether a batch that failed so is worth trying again at once.
	Retry func(A, error) bool
	// Reread reads a document afresh, and Look tells its watchers.
	Reread func(context.Context, A)
	Look   func(A)
}

// A Writer is the only writer of its documents in a process.
type Writer[A Address, C, R any] struct {
	opts Options[A, C, R]
	ctx  context.Context

	mu       sync.Mutex
	queues   map[A][]*Request[C, R]
	rechecks map[A]*time.Timer
}

// NewWriter returns a Writer that works until the context ends.
func NewWriter[A Address, C, R any](ctx context.Context, o Options[A, C, R]) *Writer[A, C, R] {
	if o.Locker != nil {
		context.AfterFunc(ctx, o.Locker.Close)
	}
	return &Writer[A, C, R]{opts: o, ctx: ctx, queues: map[A][]*Request[C, R]{}, rechecks: map[A]*time.Timer{}}
}

// A Request is a claim that waits for its answer. Only Update may touch it.
type Request[C, R any] struct {
	Claim C

	ctx      context.Context
	answered bool
	done     chan struct{}
	result   R
	err      error
}

// Answer ends the request with a result.
func (r *Request[C, R]) Answer(result R) {
	r.result, r.answered = result, true
	close(r.done)
}

// Fail ends the request with an error.
func (r *Request[C, R]) Fail(err error) {
	r.err, r.answered = err, true
	close(r.done)
}

// Open lists the requests that still wait for an answer.
func Open[C, R any](batch []*Request[C, R]) []*Request[C, R] {
	return slices.DeleteFunc(slices.Clone(batch), func(r *Request[C, R]) bool { return r.answered || r.ctx.Err() != nil })
}

// Ensure makes a document hold the claim.
func (w *Writer[A, C, R]) Ensure(ctx context.Context, a A, c C) (R, error) {
	r := &Request[C, R]{Claim: c, ctx: ctx, done: make(chan struct{})}
	w.mu.Lock()
	queue, draining := w.queues[a]
	w.queues[a] = append(queue, r)
	w.mu.Unlock()
	if !draining {
		go w.drain(a)
	}
	select {
	case <-r.done:
		return r.result, r.err
	case <-ctx.Done():
		var none R
		return none, problem.Errorf(problem.ErrUnavailable, "ran out of time waiting to write %s; this is retried", a)
	}
}

func (w *Writer[A, C, R]) drain(a A) {
	for {
		w.mu.Lock()
		batch := w.queues[a]
		if len(batch) == 0 {
			delete(w.queues, a)
			w.mu.Unlock()
			return
		}
		w.queues[a] = nil
		w.mu.Unlock()

		slices.SortStableFunc(batch, func(x, y *Request[C, R]) int { return w.opts.Wants(x.Claim) - w.opts.Wants(y.Claim) })
		w.commit(a, batch)
		w.opts.Look(a)
		Sleep(w.ctx, pace)
	}
}

// commit answers every request of the batch.
func (w *Writer[A, C, R]) commit(a A, batch []*Request[C, R]) {
	var err error
	for attempt := range attempts {
		if batch = Open(batch); len(batch) == 0 {
			return
		}
		if attempt > 0 {
			if !errors.Is(err, problem.ErrRejected) {
				metrics.Conflicts.WithLabelValues(metrics.Overwritten).Inc()
			}
			Sleep(w.ctx, rand.N(25*time.Millisecond<<attempt))
		}
		if err = w.attempt(a, batch); err != nil && !w.opts.Retry(a, err) {
			break
		}
	}

	if (errors.Is(err, problem.ErrRejected) || errors.Is(err, problem.ErrConflict)) && len(batch) > 1 {
		// One bad claim must block nobody. Grafana answers some as it does a conflict.
		for _, r := range Open(batch) {
			w.commit(a, []*Request[C, R]{r})
		}
		return
	}
	if err == nil {
		err = problem.Errorf(problem.ErrUnavailable, "other writers keep overwriting %s; this is retried, and spec.lock prevents it", a)
	}
	for _, r := range Open(batch) {
		r.Fail(err)
	}
}

// A Turn is one cluster's time at a document, under the lock if there is one.
type Turn[A Address] struct {
	Address A
	// Window starts the time in which a read may be followed by its write.
	Window func() (context.Context, context.CancelFunc)
}

// attempt takes the lock and tries the batch once.
func (w *Writer[A, C, R]) attempt(a A, batch []*Request[C, R]) (err error) {
	turn := w.ctx
	if w.opts.Locker != nil {
		wait, cancel := context.WithTimeout(w.ctx, 2*w.opts.LockTTL())
		defer cancel()
		start := time.Now()
		hold, lockErr := w.opts.Locker.Lock(wait, ownership.Hash(w.opts.Identity(a)))
		metrics.LockSeconds.WithLabelValues(strconv.FormatBool(lockErr == nil)).Observe(time.Since(start).Seconds())
		if lockErr != nil {
			return fmt.Errorf("cannot write %s: %w", a, lockErr)
		}
		turn, cancel = context.WithDeadline(w.ctx, hold.Expires.Add(-w.opts.WriteWindow))
		defer cancel()
		defer func() {
			// A write of unknown outcome may yet land, so its lock has to expire.
			if _, wrote := errors.AsType[*writeError](err); !wrote || !errors.Is(err, problem.ErrUnavailable) {
				hold.Release()
			}
		}()
	}
	// Whoever gave up during the wait for the lock may have been deleted since.
	return w.opts.Update(Turn[A]{Address: a, Window: func() (context.Context, context.CancelFunc) {
		return context.WithTimeout(turn, w.opts.WriteWindow)
	}}, Open(batch))
}

// Failed wraps the reason why a document was not written, or may not have been.
func Failed(a fmt.Stringer, err error) error { return &writeError{a, err} }

type writeError struct {
	addr fmt.Stringer
	err  error
}

func (e *writeError) Error() string { return fmt.Sprintf("cannot write %s: %v", e.addr, e.err) }

func (e *writeError) Unwrap() error { return e.err }
