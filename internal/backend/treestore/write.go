package treestore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const (
	// steps bounds the reads of one turn. Grafana takes the most: mark, write,
	// delete, unmark, and a last read.
	steps = 5
	// perWrite bounds the claims in one write. Deciding each takes time in
	// proportion to the tree, which counts against the write window.
	perWrite = 32
)

type request = turn.Request[routing.Claim, routing.Plan]

func (s *Store) newWriter() *turn.Writer[address, routing.Claim, routing.Plan] {
	return turn.NewWriter(s.ctx, turn.Options[address, routing.Claim, routing.Plan]{
		Timing: s.opts.Timing, Locker: s.opts.Locker,
		// An organisation may be named in one cluster and follow from the
		// credentials in another, so all of a lock's organisations share it.
		Identity: func(a address) string { return fmt.Sprintf("%s %q", a.dialect, a.tenant) },
		Wants:    rank, Update: s.update,
		Retry: func(_ address, err error) bool { return errors.Is(err, problem.ErrConflict) },
		// A failure empties the cache, so the watchers find it for themselves.
		Reread: func(ctx context.Context, _ address) { _, _ = s.ReadFresh(ctx) },
		Look:   func(address) { s.look() },
	})
}

// rank puts removals first, and what routes need before the routes.
func rank(c routing.Claim) int {
	switch {
	case len(c.Wants) == 0:
		return 0
	case c.Wants[0].Content.Body.Route == nil:
		return 1
	default:
		return 2
	}
}

// Ensure makes the backend hold the claim, and writes only if it has to. The
// Plan is of the configuration as it was read afterwards.
func (s *Store) Ensure(ctx context.Context, c routing.Claim) (routing.Plan, error) {
	plan, err := s.writer.Ensure(ctx, s.address, c)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.refused, c.Holder.UID)
	if r, ok := errors.AsType[*refusal](err); ok {
		s.refused[c.Holder.UID] = refusedClaim{r, c}
	}
	return plan, err
}

func (s *Store) update(t turn.Turn[address], batch []*request) error {
	var last *routing.Config
	for range steps + 2*len(batch)/perWrite {
		ctx, cancel := t.Window()
		base, err := s.step(ctx, turn.Open(batch), last)
		cancel()
		if base == nil || err != nil {
			return err
		}
		last = base
	}
	return nil
}

// step reads, answers the requests that hold, and makes the next write for the
// others. It returns what it based that on, or nil if there was nothing to
// write. last is what the step before returned.
func (s *Store) step(ctx context.Context, batch []*request, last *routing.Config) (*routing.Config, error) {
	doc, err := s.ReadFresh(ctx)
	if err != nil {
		return nil, err
	}
	next := doc
	var marking []*request
	taken, repairs := 0, 0.0
	for _, r := range batch {
		if taken == perWrite {
			break
		}
		s.park(doc, r.Claim)
		if plan := s.apply(doc, r.Claim); !plan.Changed {
			plan.Document = doc
			r.Answer(plan)
			continue
		}
		taken++
		plan := s.apply(next, r.Claim)
		// The later steps of a turn only finish what its first began.
		if plan.Verdict.Repaired && last == nil {
			repairs++
		}
		if next = plan.Document; rank(r.Claim) == 1 && plan.Verdict.State == ownership.Live {
			marking = append(marking, r)
		}
	}

	config, change := doc.Config(), next.Change()
	switch {
	case change.Empty() && last == nil && len(turn.Open(batch)) == 0:
		return nil, nil
	case change.Empty():
		return s.clear(ctx, doc)
	case last != nil && reflect.DeepEqual(*last, config):
		return nil, s.failed(change, problem.Errorf(problem.ErrRejected,
			"the backend accepts the write, but keeps something else; remove any setting that it does not have, and spell the others as it does"))
	}
	if err := s.write(ctx, change); err != nil {
		return nil, err
	}
	metrics.Repairs.Add(repairs)
	// Another cluster's write can cost us the mark and leave us the content,
	// which is then ours to reclaim.
	for _, r := range marking {
		w, past := r.Claim.Wants[0], map[string]string{}
		maps.Copy(past, r.Claim.Past)
		past[w.Key.String()], r.Claim.Past = w.Digest, past
	}
	return &config, nil
}

// clear makes the writes that finish removals. A refusal blocks nobody: what
// Grafana keeps stays unheld.
func (s *Store) clear(ctx context.Context, doc routing.Document) (*routing.Config, error) {
	changes := s.sweep(doc)
	if len(changes) == 0 {
		return nil, nil
	}
	for _, c := range changes {
		err := s.write(ctx, c)
		if errors.Is(err, problem.ErrRejected) && c.Root == nil {
			s.mu.Lock()
			s.kept[deletionIn(c)] = time.Now()
			s.mu.Unlock()
		} else if err != nil {
			return nil, err
		}
	}
	// A refused deletion changes nothing, so the next step has nothing to compare.
	return &routing.Config{}, nil
}

func (s *Store) write(ctx context.Context, c routing.Change) error {
	err := s.backend.Write(ctx, routing.Address{}, c)
	s.writer.Wrote(s.address, false, err)
	if s.opts.Wrote != nil {
		s.opts.Wrote(s)
	}
	if err != nil {
		return s.failed(c, err)
	}
	return nil
}

// failed gives a write's error without the change's secrets.
func (s *Store) failed(c routing.Change, err error) error {
	var secrets []string
	for _, r := range c.PutReceivers {
		secrets = slices.Concat(secrets, r.SecretValues())
	}
	class := problem.ErrUnavailable
	if e, ok := errors.AsType[*problem.Error](err); ok {
		class = e.Class
	}
	err = turn.Failed(s.address, &problem.Error{Class: class, Message: routing.Scrub(err.Error(), secrets)})
	if errors.Is(err, problem.ErrRejected) {
		return &refusal{err: err, base: c.Base, at: time.Now()}
	}
	return err
}
