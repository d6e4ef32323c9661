package rulestore

import (
	"context"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Result is a claim's outcome on the group as it was read after the write.
type Result struct {
	Document rules.Document
	Verdicts []rules.Verdict
}

type (
	writer  = turn.Writer[rules.Address, rules.Claim, Result]
	request = turn.Request[rules.Claim, Result]
	session = turn.Turn[rules.Address]
)

func (t *Tenant) newWriter() *writer {
	return turn.NewWriter(t.ctx, turn.Options[rules.Address, rules.Claim, Result]{
		Timing: t.opts.Timing, Locker: t.opts.Locker,
		Identity: func(a rules.Address) string {
			return fmt.Sprintf("%q %q %q", t.opts.Ruler.Tenant, a.Namespace, a.Group)
		},
		Wants:  func(c rules.Claim) int { return len(c.Wants) },
		Update: t.update, Retry: t.learn, Look: t.look,
		// A failure empties the cache, so the watchers find it for themselves.
		Reread: func(ctx context.Context, a rules.Address) { _, _ = t.ReadFresh(ctx, a) },
	})
}

// Ensure makes the group hold the claim, and writes only if it has to.
func (t *Tenant) Ensure(ctx context.Context, a rules.Address, c rules.Claim) (Result, error) {
	return t.writer.Ensure(ctx, a, c)
}

func (t *Tenant) update(s session, batch []*request) error {
	ctx, cancel := s.Window()
	defer cancel()
	doc, err := t.ReadFresh(ctx, s.Address)
	if err != nil {
		return err
	}

	next, changed, repairs := doc, false, 0.0
	for _, r := range batch {
		plan, err := t.Plan(s.Address, next, r.Claim)
		switch {
		case err != nil:
			r.Fail(turn.Failed(s.Address, err))
		case plan.Changed:
			next, changed = plan.Document, true
			if slices.ContainsFunc(plan.Verdicts, func(v rules.Verdict) bool { return v.Repaired }) {
				repairs++
			}
		case !changed:
			r.Answer(Result{Document: doc, Verdicts: plan.Verdicts})
		}
	}
	if !changed {
		return nil
	}

	group := next.Group()
	err = t.write(ctx, s, doc.Stored(), group)
	t.writer.Wrote(s.Address, alone(next, batch[0].Claim.Holder.Cluster), err)
	if err != nil {
		return turn.Failed(s.Address, err)
	}
	metrics.Repairs.Add(repairs)

	ctx, cancel = s.Window()
	defer cancel()
	if doc, err = t.ReadFresh(ctx, s.Address); err != nil {
		return err
	}
	t.compare(s.Address, group, doc.Stored())
	for _, r := range turn.Open(batch) {
		if plan, err := t.Plan(s.Address, doc, r.Claim); err == nil && !plan.Changed {
			r.Answer(Result{Document: doc, Verdicts: plan.Verdicts})
		}
	}
	return nil
}

// alone reports whether the group has nothing but one cluster's rules.
func alone(doc rules.Document, cluster string) bool {
	return len(doc.Foreign()) == 0 && !slices.ContainsFunc(doc.Shares(), func(s rules.Share) bool {
		return slices.ContainsFunc(s.Mark.Everyone(), func(h ownership.Holder) bool { return h.Cluster != cluster })
	})
}

func (t *Tenant) write(ctx context.Context, s session, old, group rules.Group) error {
	switch {
	case !group.Exists():
		return t.client.Delete(ctx, s.Address)
	case !old.Exists():
		return t.create(ctx, s, group)
	default:
		return t.client.Set(ctx, s.Address.Namespace, group)
	}
}
