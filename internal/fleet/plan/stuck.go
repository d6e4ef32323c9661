package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// retry plans the cluster's objects that are Waiting or Rejected in a backend of
// the subjects. They want what they wanted before, and may now get it.
func (p *planner) retry(ctx context.Context, subjects []*subject) []*subject {
	planned := map[string]bool{}
	for _, s := range subjects {
		planned[s.outcome.Object] = true
	}
	var stuck []*subject
	for _, o := range p.after.objects {
		reason := o.GetCondition(xpv2.TypeReady).Reason
		if reason != v1alpha1.ReasonWaiting && reason != v1alpha1.ReasonRejected || planned[manifest.Name(o)] || meta.WasDeleted(o) {
			continue
		}
		s := &subject{Object: o, stuck: reason, outcome: Outcome{Object: manifest.Name(o)}}
		var err error
		// An object whose config is missing waits for that.
		if s.config, err = p.after.config(ctx, o); err == nil && slices.ContainsFunc(subjects, s.beside) {
			stuck = append(stuck, s)
		}
	}
	slices.SortStableFunc(stuck, func(a, b *subject) int { return cmp.Compare(rank(a), rank(b)) })
	var taken []*subject
	for _, s := range stuck {
		if err := p.take(ctx, s); err != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("Whether %s would go in is not known: %v", s.outcome.Object, err))
		} else {
			taken = append(taken, s)
		}
	}
	return taken
}

// beside reports whether two subjects are for the same backend.
func (s *subject) beside(other *subject) bool {
	a, aRoutes := s.Object.(v1alpha1.RoutingResource)
	b, bRoutes := other.Object.(v1alpha1.RoutingResource)
	if other.config.Spec == nil || aRoutes != bRoutes {
		return false
	}
	if !aRoutes {
		return sameRuler(s.config.Spec, other.config.Spec)
	}
	ours, ourErr := desired.Backend(a, s.config.Spec)
	theirs, theirErr := desired.Backend(b, other.config.Spec)
	return ourErr == nil && theirErr == nil && ours == theirs && sameTree(ours, s.config.Spec, other.config.Spec)
}

// lacksRoom reports whether a limit explains why an object is Rejected now. If
// none does, the backend refuses its content, and will go on doing so.
func (p *planner) lacksRoom(t tenant, s subject, o v1alpha1.RuleResource, parts []desired.Part) bool {
	t.after, t.groupsLeft = map[rules.Address]rules.Group{}, nil
	if t.groupsLeftBefore != nil {
		t.groupsLeft = new(*t.groupsLeftBefore)
	}
	p.place(&t, &s, o, parts)
	return s.outcome.State == string(v1alpha1.ReasonRejected)
}

// supplies reports whether the planned claims add something that a claim needs.
// Nothing else would change the backend's mind about one that it has refused.
func (t *tree) supplies(c routing.Claim) bool {
	return slices.ContainsFunc(t.claims, func(other routing.Claim) bool {
		return slices.ContainsFunc(other.Wants, func(w routing.Want) bool {
			return !t.before.Has(w.Key) && slices.ContainsFunc(w.Content.Names, func(name string) bool { return slices.Contains(c.Wants[0].Content.Needs, name) })
		})
	})
}
