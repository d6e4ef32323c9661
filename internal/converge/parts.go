package converge

import (
	"context"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// partsOf lists a group's further parts: those that the tenant is known to have, and those that
// the object has written to.
func (p *Pass) partsOf(group rules.Address) []rules.Address {
	parts := p.rules.Parts(group)
	if o, ok := p.object.(v1alpha1.RuleResource); ok {
		for _, placed := range o.Observed().Placements {
			a := rules.Address{Namespace: placed.Namespace, Group: placed.Group}
			if base, _ := a.Continues(); base == group && !slices.Contains(parts, a) {
				parts = append(parts, a)
			}
		}
	}
	return parts
}

// findMovedRules lists the tenant if a group says that the object's rules are in another part, and
// none is known. That is so after a restart, before the first poll.
func (p *Pass) findMovedRules(ctx context.Context, group rules.Address) {
	share, _ := p.readGroup(ctx, group, false).Document.Share(p.input.Wanted.Location.Key)
	if share.Content.Body.IsPlaceholder() && len(p.rules.Parts(group)) == 0 {
		p.rules.RefreshIndex(ctx)
	}
}

// readOwnPart reads the part of a group that has the object's rules, or else the group itself.
func (p *Pass) readOwnPart(ctx context.Context, group rules.Address) (_ rules.Document, ok bool) {
	us := desired.Holder(p.object, p.input.Config.Cluster.Name)
	isOurs := func(s rules.Share) bool {
		return (s.Key.Cluster == "" || s.Key.Cluster == us.Cluster) && !s.Content.Body.IsPlaceholder() &&
			slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool { return e.Object == us.Object })
	}
	for _, a := range append([]rules.Address{group}, p.partsOf(group)...) {
		if read := p.readGroup(ctx, a, false); read.Err != nil || slices.ContainsFunc(read.Document.Shares(), isOurs) {
			return read.Document, read.Err == nil
		}
	}
	return p.groupReads[group].Document, true
}
