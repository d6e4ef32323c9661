package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

const (
	// mostConflicts bounds the attempts for one batch while others get in the way.
	mostConflicts = 6
	// mostWrites bounds all writes for one batch. Grafana takes up to four when
	// nothing is in the way: mark, write, delete and unmark.
	mostWrites = 4 + mostConflicts
	// The least time between a write that nothing guards and the read that checks
	// it, where other clusters hold something in the document and where none does.
	sharedCheckDelay = 200 * time.Millisecond
	aloneCheckDelay  = 50 * time.Millisecond
)

// A write is the next step toward some claims.
type write[S any] struct {
	// send makes the requests. It gives errDecideAgain if nothing was written, and
	// the codec has learned something that changes its decision.
	send func(ctx context.Context) error
	// check is optional. It gets the document as it was read after the write, when
	// the lock has been released. An error is the answer to the claims.
	check func(after S) error
	// repairs counts the shares that the write puts back.
	repairs int
}

var (
	errDecideAgain = errors.New("decide again")
	errContended   = fmt.Errorf("%w: other writers", problem.ErrConflict)
)

// fulfil reads and writes until the document fulfils every claim of the batch.
//
// Deciding happens on a first read, outside the lock and the write window. Inside
// them a second read must agree with the first. Where answers can be cut short, the
// write needs two equal reads in a row, and with a lock both are made under it.
func (s *documents[A, S, D, C]) fulfil(a A, batch []*request[S, D, C]) error {
	var last attempt[S, D]
	decide := func(read *entry[S, D]) *write[S] {
		requests := open(batch)
		for _, r := range requests {
			r.base = read
		}
		return s.codec.next(a, read.doc, requests, last.write != nil)
	}
	read := s.read(s.ctx, a, time.Now())
	conflicts, ignored := 0, 0
	for range mostWrites {
		if read.err != nil {
			return read.err
		}
		made, err := s.attempt(a, read, decide, func() int { return len(open(batch)) })
		switch {
		case errors.Is(err, errDecideAgain):
			read = s.fetch(s.ctx, a)
			continue
		case errors.Is(err, problem.ErrConflict):
			metrics.Conflicts.WithLabelValues(metrics.Overwritten).Inc()
			if conflicts++; conflicts == mostConflicts {
				return err
			}
			s.pause(rand.N(25 * time.Millisecond << conflicts))
			read = s.fetch(s.ctx, a)
			continue
		case err != nil || made.write == nil:
			return err
		}

		last = made
		requests := open(batch)
		s.growBatches(len(requests), made.took)
		metrics.Repairs.Add(float64(made.write.repairs))
		for _, r := range requests {
			r.written = true
		}
		var followed bool
		if read, followed = s.readBack(a, made, batch); read.err != nil {
			return read.err
		}
		if made.write.check != nil {
			if err := made.write.check(read.stored); err != nil {
				return err
			}
		}
		if reflect.DeepEqual(read.stored, made.base.stored) {
			// One unchanged read can also be a stale one, or follow a wipe. A version does not
			// tell, since a document that is gone again has none.
			if ignored++; ignored == 2 {
				return cannotWrite(a, errIgnored)
			}
		}
		if followed && !s.guarded() {
			if decide(read) == nil {
				return nil
			}
			metrics.Conflicts.WithLabelValues(metrics.Overwritten).Inc()
			conflicts = min(conflicts+1, mostConflicts-1)
			s.pause(rand.N(25 * time.Millisecond << conflicts))
			read = s.fetch(s.ctx, a)
		}
	}
	if read.err == nil && decide(read) == nil {
		return nil
	}
	return contended(a)
}

var errIgnored = problem.Errorf(problem.ErrRejected, "the backend accepts the write, but keeps something else; "+
	"remove any setting that it does not have, and spell the others as it does")

func contended(a fmt.Stringer) error {
	return problem.Errorf(errContended,
		"other writers keep overwriting %s; this is retried, and spec.lock prevents it", a)
}

func cannotWrite(a fmt.Stringer, err error) error { return fmt.Errorf("cannot write %s: %w", a, err) }

// guarded reports whether another cluster's write cannot replace one of ours.
func (s *documents[A, S, D, C]) guarded() bool {
	return s.opts.Private || s.opts.Locker != nil || s.source.Capabilities().ConditionalWrite
}

// readBack reads a document after a write, and reports whether another cluster
// has written since.
//
// Without a guard, another cluster may have read before our write landed, and be
// about to replace it. Its write takes about as long as ours did, so this waits
// twice that long. It waits again, a few times, while other clusters' marks change.
func (s *documents[A, S, D, C]) readBack(
	a A, made attempt[S, D], batch []*request[S, D, C],
) (read *entry[S, D], followed bool) {
	if s.guarded() {
		if s.source.Capabilities().CachedReads && !s.opts.Private {
			s.recheck(a, s.opts.LateWriteLimit()/4)
		}
		return s.fetch(s.ctx, a), false
	}
	others := s.otherClusters(made.base.doc, batch)
	delay := sharedCheckDelay
	if len(others) == 0 {
		delay = aloneCheckDelay
		s.recheck(a, s.opts.LateWriteLimit()/4)
	} else {
		s.recheck(a, firstRecheck+delay)
	}
	for range 3 {
		s.pause(min(max(delay, 2*made.took), s.opts.LateWriteLimit()))
		if read = s.fetch(s.ctx, a); read.err != nil {
			break
		}
		now := s.otherClusters(read.doc, batch)
		if slices.Equal(now, others) {
			break
		}
		others, followed, delay = now, true, sharedCheckDelay
	}
	return read, followed
}

// otherClusters lists the holders and waiters whose cluster is not the batch's.
func (s *documents[A, S, D, C]) otherClusters(doc D, batch []*request[S, D, C]) []ownership.Entry {
	var out []ownership.Entry
	for _, m := range s.codec.marks(doc) {
		out = append(out, m.Holders...)
		for _, h := range m.Waiters {
			out = append(out, ownership.Entry{Holder: h})
		}
	}
	return slices.DeleteFunc(out, func(e ownership.Entry) bool { return e.Cluster == batch[0].holder.Cluster })
}
