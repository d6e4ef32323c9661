package rulesync

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func address(p v1alpha1.Placement) rules.Address {
	return rules.Address{Namespace: p.Namespace, Group: p.Group}
}

func placement(o v1alpha1.RuleResource, a rules.Address) *v1alpha1.Placement {
	placements := o.Observed().Placements
	if i := slices.IndexFunc(placements, func(p v1alpha1.Placement) bool { return address(p) == a }); i >= 0 {
		return &placements[i]
	}
	return nil
}

// addPlacements notes the places on the object, and reports whether any is new.
func addPlacements(o v1alpha1.RuleResource, places []*place) bool {
	status := o.Observed()
	before := len(status.Placements)
	for _, p := range places {
		if placement(o, p.addr) == nil {
			status.Placements = append(status.Placements, v1alpha1.Placement{Namespace: p.addr.Namespace, Group: p.addr.Group})
		}
	}
	return len(status.Placements) > before
}

// remember records what the object holds, for the next claim's Past.
func (e *external[T, D]) remember(o T) {
	for _, p := range e.wanted {
		if p.pending || p.err != nil || p.verdict.State == ownership.Occupied {
			continue
		}
		addPlacements(o, []*place{p})
		saved := placement(o, p.addr)
		saved.Key, saved.Digest = p.verdict.Key.String(), ""
		if p.verdict.State == ownership.Live {
			saved.Digest = p.claim.Wants[0].Digest
		}
	}
}

// observeOld looks at the groups that the object no longer wants, and forgets
// those that it has left for good.
func (e *external[T, D]) observeOld(ctx context.Context, o T) error {
	status := o.Observed()
	for _, saved := range slices.Clone(status.Placements) {
		a := address(saved)
		if slices.ContainsFunc(e.wanted, func(p *place) bool { return p.addr == a }) {
			e.Present(a.String())
			continue
		}
		start := time.Now()
		doc, err := e.tenant.ReadFresh(ctx, a)
		if err != nil {
			e.watchForRecovery(o, a)
			return err
		}
		p := &place{addr: a, claim: desired.RuleClaim(o, e.Conn.Config.Cluster.Name, a), doc: doc}
		plan, err := e.tenant.Plan(a, doc, p.claim)
		p.pending = err != nil || plan.Changed

		if p.pending {
			e.Present(a.String())
		} else if e.Absent(a.String(), start) {
			status.Placements = slices.DeleteFunc(status.Placements, func(p v1alpha1.Placement) bool { return address(p) == a })
			continue
		}
		e.old = append(e.old, p)
	}
	return nil
}

// leavable lists the old groups that the object is still in, and may leave now.
func (e *external[T, D]) leavable(o T) []*place {
	var outstanding []rules.Want
	for _, p := range e.wanted {
		if p.pending || p.err != nil || !desired.Arrived(p.verdict) {
			outstanding = append(outstanding, p.claim.Wants...)
		}
	}
	return slices.DeleteFunc(slices.Clone(e.old), func(p *place) bool { return !p.pending || !desired.MayLeave(o, p.doc, outstanding) })
}

// leave takes the object out of those groups.
func (e *external[T, D]) leave(ctx context.Context, o T) error {
	var first error
	for _, p := range e.leavable(o) {
		if _, err := e.tenant.Ensure(ctx, p.addr, p.claim); err != nil {
			first = cmp.Or(first, err)
			continue
		}
		e.Left(p.addr.String())
	}
	return first
}
