package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/converge"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/store"
)

// copies are the backends in memory, each made when a subject first needs it.
type copies struct {
	*planner
	rulers []*tenant
	trees  []*tree
}

// privateCopy describes a copy that has no other writer, and no limit that is yet to be found out.
var privateCopy = backend.Capabilities{ConditionalWrite: true, NoGroupLimit: true}

// privateStore never pauses, and its reads never grow old.
func privateStore(id backend.Identity) store.Options {
	return store.Options{Identity: id, Private: true, Timing: store.Timing{Poll: time.Hour, WriteWindow: time.Hour}}
}

func (c *copies) close() {
	for _, t := range c.rulers {
		t.store.Close()
	}
	for _, t := range c.trees {
		t.store.Close()
	}
}

// A connection leads one config to the copies of its backends.
type connection struct {
	copies *copies
	config connect.Config
	// forRules is set for an object in a ruler.
	forRules bool
}

func (c connection) Spec() *v1alpha1.ProviderConfigSpec { return c.config.Spec }

func (c connection) Rules(ctx context.Context) (*store.Rules, error) {
	t, err := c.copies.tenant(ctx, c.config)
	if err != nil {
		return nil, err
	}
	return t.store, nil
}

func (c connection) Tree(ctx context.Context, b v1alpha1.Backend) (*store.Tree, error) {
	if c.forRules {
		// This is only for an SLO's Routed condition. The plan follows all pages later.
		return nil, errors.ErrUnsupported
	}
	t, err := c.copies.tree(ctx, c.config, b)
	if err != nil {
		return nil, err
	}
	return t.store, nil
}

// reconcile does to the copies what one reconcile would do to the backends.
func (c *copies) reconcile(ctx context.Context, s *subject, in state) (out decide.Outcome, wrote bool) {
	conn := connection{copies: c, config: s.config, forRules: kinds.Of(s.Object).Rules != nil}
	pass := converge.Observe(ctx, s.Object, converge.Options{
		Catalog: in.catalog, Secrets: in.secrets,
		Connect: func(context.Context) (converge.Connection, error) { return conn, nil },
	})
	if wrote = pass.Writes(); wrote {
		_ = pass.Write(ctx) // The outcome has the error.
	}
	return pass.Outcome, wrote
}

// mostRounds is far more than the longest chain of objects that wait for each other.
const mostRounds = 10

// settle reconciles the subjects until none has anything left to write.
func (p *planner) settle(ctx context.Context, subjects, stuck []*subject, progress func(string)) error {
	// Removals go first, since they make room, and then what others refer to.
	rank := func(s *subject) int {
		if meta.WasDeleted(s) {
			return -1 - kinds.Of(s.Object).Depth()
		}
		return kinds.Of(s.Object).Depth()
	}
	byRank := func(a, b *subject) int { return rank(a) - rank(b) }
	all := slices.Concat(
		slices.SortedStableFunc(slices.Values(subjects), byRank), slices.SortedStableFunc(slices.Values(stuck), byRank))

	for round, again := 0, true; again && round < mostRounds; round++ {
		again = false
		for _, s := range all {
			if s.fixed {
				continue
			}
			progress("Planning " + s.outcome.Object)
			wrote, err := p.take(ctx, s)
			if again = again || wrote; err != nil && s.stuck == "" {
				return err
			} else if err != nil {
				s.fix(v1alpha1.ReasonUnreachable, "")
				p.Notes = append(p.Notes, fmt.Sprintf("Whether %s would go in is not known: %v", s.outcome.Object, err))
			}
		}
		if err := p.copies.endRound(ctx); err != nil {
			return err
		}
	}
	return nil
}

// endRound does what the stores' polls would do between two rounds.
func (c *copies) endRound(ctx context.Context) (err error) {
	for _, t := range c.rulers {
		err = cmp.Or(err, t.store.List(ctx, time.Now()))
	}
	for _, t := range c.trees {
		// This also waits for the removals that the store finishes in the background.
		if t.written.Load() {
			err = cmp.Or(err, t.store.Sweep(ctx))
		}
	}
	return err
}

// take reconciles one subject, and notes its outcome. An error means that the plan
// cannot tell.
func (p *planner) take(ctx context.Context, s *subject) (wrote bool, _ error) {
	wasReady := s.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	out, wrote := p.copies.reconcile(ctx, s, p.after)
	for _, t := range p.copies.rulers {
		for _, g := range t.grown {
			before := t.total
			if t.total += g.to - g.from; s.item != nil {
				p.Problems = append(p.Problems, s.item.QuotaWarning(t.can, before, t.total)...)
			}
			if s.item != nil && t.limits.Rules == nil && !decide.Overflows(s.config.Spec) {
				p.Problems = append(p.Problems, s.item.DefaultLimitWarning(g.address, g.from, g.to)...)
			}
		}
		t.grown = nil
	}

	ready, upToDate := out.Condition(xpv2.TypeReady), out.Condition(xpv2.TypeUpToDate)
	_, inConfig := errors.AsType[*problem.ConfigError](out.Err)
	switch s.err = out.Err; {
	case out.Paused && wasReady && !meta.WasDeleted(s):
		s.is(Skipped, "it is paused")
	case out.Paused:
		s.is(xpv2.ReasonReconcilePaused, "it is paused")
	case out.Err != nil && (ready.Status == corev1.ConditionUnknown || inConfig):
		return wrote, out.Err
	case ready.Status == corev1.ConditionFalse:
		s.is(ready.Reason, ready.Message)
	case meta.WasDeleted(s) && !desired.Allows(s.Object, xpv2.ManagementActionDelete):
		s.is(Deleted, "managementPolicies leave its content in place, and it stays a holder")
	case meta.WasDeleted(s):
		s.is(Deleted, "")
	case desired.OnlyObserves(s.Object):
		s.is(Skipped, "it only observes")
	case upToDate.Status == corev1.ConditionFalse:
		s.is(upToDate.Reason, upToDate.Message)
	default:
		s.is(Ready, "")
	}
	return wrote, nil
}
