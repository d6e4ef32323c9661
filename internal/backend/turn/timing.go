package turn

import (
	"context"
	"errors"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// Timing is the same for all backends of a process.
type Timing struct {
	// Poll is how often a watched tenant is read in full.
	Poll time.Duration
	// WriteWindow is the longest time from a read to the end of the write that
	// is based on it. All clusters of a tenant should agree on it.
	WriteWindow time.Duration
}

// LockTTL is how long a lock must last: a write, its check, and a margin.
func (t Timing) LockTTL() time.Duration { return 3 * t.WriteWindow }

// Settle is how long after a read a write based on it can still land.
func (t Timing) Settle() time.Duration { return t.WriteWindow + t.WriteWindow/5 }

// Sleep waits for the time to pass, or the context to end.
func Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

const firstRecheck = 250 * time.Millisecond

// Wrote takes the outcome of a write. If another write can still replace it, or
// it may yet land, the document is rechecked: less often if it shows no sign of
// another writer.
func (w *Writer[A, C, R]) Wrote(a A, alone bool, err error) {
	switch unlocked := w.opts.Locker == nil && err == nil; {
	case unlocked && alone:
		w.recheck(a, w.opts.Settle()/4)
	case unlocked || errors.Is(err, problem.ErrUnavailable):
		w.Recheck(a)
	}
}

// Recheck has a document read again soon, and then at growing intervals.
func (w *Writer[A, C, R]) Recheck(a A) { w.recheck(a, firstRecheck) }

func (w *Writer[A, C, R]) recheck(a A, after time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if timer := w.rechecks[a]; timer != nil {
		timer.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		w.opts.Reread(w.ctx, a)
		w.mu.Lock()
		current := w.rechecks[a] == timer
		if current {
			delete(w.rechecks, a)
		}
		w.mu.Unlock()
		if w.ctx.Err() != nil {
			return
		}
		w.opts.Look(a)
		if current && after < w.opts.Settle() {
			w.recheck(a, min(4*after, w.opts.Settle()))
		}
	})
	w.rechecks[a] = timer
}
