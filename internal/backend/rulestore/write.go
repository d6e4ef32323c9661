package rulestore

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

const (
	// pace is the pause after a write in which further claims on the group
	// gather into one batch.
	pace = 200 * time.Millisecond
	// attempts bounds the writes for one batch while others overwrite them.
	attempts = 6
)

// A Result is a claim's outcome on the group as it was read after the write.
type Result struct {
	Document rules.Document
	Verdicts []rules.Verdict
}

type request struct {
	ctx   context.Context
	claim rules.Claim
	// answered is only touched by the group's writer.
	answered bool
	done     chan struct{}
	result   Result
	err      error
}

func (r *request) answer(res Result, err error) {
	r.result, r.err, r.answered = res, err, true
	close(r.done)
}

// Ensure makes the group hold the claim, and writes only if it has to.
func (t *Tenant) Ensure(ctx context.Context, a rules.Address, c rules.Claim) (Result, error) {
	r := &request{ctx: ctx, claim: c, done: make(chan struct{})}
	t.mu.Lock()
	queue, draining := t.queues[a]
	t.queues[a] = append(queue, r)
	t.mu.Unlock()
	if !draining {
		go t.drain(a)
	}
	select {
	case <-r.done:
		return r.result, r.err
	case <-ctx.Done():
		return Result{}, backend.Errorf(backend.ErrUnavailable, "ran out of time waiting to write %s; this is retried", a)
	}
}

// drain is the only writer of one group in this Tenant.
func (t *Tenant) drain(a rules.Address) {
	for {
		t.mu.Lock()
		batch := t.queues[a]
		if len(batch) == 0 {
			delete(t.queues, a)
			t.mu.Unlock()
			return
		}
		t.queues[a] = []*request{}
		t.mu.Unlock()

		// Removals go first, since they make room.
		slices.SortStableFunc(batch, func(x, y *request) int { return len(x.claim.Wants) - len(y.claim.Wants) })
		t.commit(a, batch)
		t.look(a)
		t.sleep(pace)
	}
}

func (t *Tenant) sleep(d time.Duration) {
	select {
	case <-t.ctx.Done():
	case <-time.After(d):
	}
}

// commit answers every request of the batch.
func (t *Tenant) commit(a rules.Address, batch []*request) {
	var err error
	for attempt := range attempts {
		batch = slices.DeleteFunc(batch, func(r *request) bool { return r.answered || r.ctx.Err() != nil })
		if len(batch) == 0 {
			return
		}
		if attempt > 0 {
			t.sleep(rand.N(25 * time.Millisecond << attempt))
		}
		if err = t.attempt(a, batch); err != nil && !t.learn(a, err) {
			break
		}
	}

	batch = slices.DeleteFunc(batch, func(r *request) bool { return r.answered })
	if errors.Is(err, backend.ErrRejected) && len(batch) > 1 {
		// One bad claim must block nobody.
		for _, r := range batch {
			t.commit(a, []*request{r})
		}
		return
	}
	if err == nil {
		err = backend.Errorf(backend.ErrUnavailable, "other writers keep overwriting %s; this is retried, and spec.lock prevents it", a)
	}
	for _, r := range batch {
		r.answer(Result{}, err)
	}
}

// A session is one turn at a group.
type session struct {
	addr rules.Address
	// window starts the time in which a read may be followed by its write.
	window func() (context.Context, context.CancelFunc)
}

// attempt takes the lock and tries the batch once.
func (t *Tenant) attempt(a rules.Address, batch []*request) (err error) {
	turn := t.ctx
	if t.opts.Locker != nil {
		wait, cancel := context.WithTimeout(t.ctx, 2*t.opts.LockTTL())
		defer cancel()
		// Clusters may reach one tenant by different URLs, so the name has none.
		hold, lockErr := t.opts.Locker.Lock(wait, ownership.Hash(fmt.Sprintf("%q %q %q", t.opts.Ruler.Tenant, a.Namespace, a.Group)))
		if lockErr != nil {
			return fmt.Errorf("cannot write %s: %w", a, lockErr)
		}
		turn, cancel = context.WithDeadline(t.ctx, hold.Expires.Add(-t.opts.WriteWindow))
		defer cancel()
		defer func() {
			// A write of unknown outcome may yet land, so its lock has to expire.
			if _, wrote := errors.AsType[*writeError](err); !wrote || !errors.Is(err, backend.ErrUnavailable) {
				hold.Release()
			}
		}()
	}
	return t.update(session{addr: a, window: func() (context.Context, context.CancelFunc) {
		return context.WithTimeout(turn, t.opts.WriteWindow)
	}}, batch)
}

type writeError struct {
	addr rules.Address
	err  error
}

func (e *writeError) Error() string { return fmt.Sprintf("cannot write %s: %v", e.addr, e.err) }

func (e *writeError) Unwrap() error { return e.err }

// update reads, writes and reads again. It answers the requests that then
// hold, and those that cannot.
func (t *Tenant) update(s session, batch []*request) error {
	ctx, cancel := s.window()
	defer cancel()
	doc, err := t.ReadFresh(ctx, s.addr)
	if err != nil {
		return err
	}

	next, changed := doc, false
	for _, r := range batch {
		plan, err := t.Plan(s.addr, next, r.claim)
		switch {
		case err != nil:
			r.answer(Result{}, &writeError{s.addr, err})
		case plan.Changed:
			next, changed = plan.Document, true
		case !changed:
			r.answer(Result{Document: doc, Verdicts: plan.Verdicts}, nil)
		}
	}
	if !changed {
		return nil
	}

	group := next.Group()
	err = t.write(ctx, s, doc.Stored(), group)
	if t.opts.Locker == nil && err == nil || errors.Is(err, backend.ErrUnavailable) {
		t.recheck(s.addr, firstRecheck)
	}
	if err != nil {
		return &writeError{s.addr, err}
	}

	ctx, cancel = s.window()
	defer cancel()
	if doc, err = t.ReadFresh(ctx, s.addr); err != nil {
		return err
	}
	t.compare(s.addr, group, doc.Stored())
	for _, r := range batch {
		if r.answered {
			continue
		}
		if plan, err := t.Plan(s.addr, doc, r.claim); err == nil && !plan.Changed {
			r.answer(Result{Document: doc, Verdicts: plan.Verdicts}, nil)
		}
	}
	return nil
}

func (t *Tenant) write(ctx context.Context, s session, old, group rules.Group) error {
	switch {
	case !group.Exists():
		return t.client.Delete(ctx, s.addr)
	case !old.Exists():
		return t.create(ctx, s, group)
	default:
		return t.client.Set(ctx, s.addr.Namespace, group)
	}
}
