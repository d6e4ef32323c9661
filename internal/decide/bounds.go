package decide

import (
	"cmp"
	"fmt"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/tenancy"
)

// Most of a team's bounds are part of what its objects want. This file applies those
// that depend on what the backend has.

// groupQuota gives the object's team, if that has a quota of groups.
func groupQuota(o desired.Object, cfg *v1alpha1.ProviderConfigSpec) (tenancy.Team, bool) {
	team, ok := tenancy.TeamOf(cfg, o.GetNamespace())
	return team, ok && team.Quota.Groups != nil
}

// keepToQuota refuses the new groups that the team has no room for, and gives what that
// outcome depends on, or nil. Each part of a group counts, as it does for the tenant's limit.
func (d *decider) keepToQuota(blocks [][]groupState, leaving []rules.Address) (facts func(observed.Ruler) string) {
	team, ok := groupQuota(d.object, d.Config)
	if !ok {
		return nil
	}
	holder := desired.Holder(d.object, d.Config.Cluster.Name)
	count := func(v observed.Ruler) *tenancy.GroupCount {
		if v.HeldBy == nil {
			return nil
		}
		return team.CountGroups(v.HeldBy(team.Name), holder, leaving)
	}
	var counted *tenancy.GroupCount
	var wanted []*groupState
	for _, states := range blocks {
		for i := range states {
			wanted = append(wanted, &states[i])
		}
	}
	for _, g := range wanted {
		// An object may always put back the rules that it has had.
		if !g.needsWrite || len(g.Claim.Past) > 0 {
			continue
		}
		if counted == nil {
			counted = count(d.Ruler)
		}
		var err error
		switch {
		case counted == nil:
			err = problem.Errorf(problem.ErrUnavailable,
				"cannot count this team's groups for its quota, since the tenant has not been listed; this is retried")
		case !counted.Has(g.Address):
			err = counted.Add(g.Address)
			d.out.UsesQuota = d.out.UsesQuota || err == nil
		}
		if err != nil {
			g.needsWrite, g.refusal = false, err
			facts = func(v observed.Ruler) string { return count(v).String() }
		}
	}
	return facts
}

// outOfBoundsInTree refuses a team's claim that the tree does not allow, and reports
// whether it did.
func (d *decider) outOfBoundsInTree(c routing.Claim) bool {
	team, ok := tenancy.TeamOf(d.Config, d.object.GetNamespace())
	if !ok {
		return false
	}
	check := func(t observed.Tree) (usesQuota bool, _ error) {
		if err := cmp.Or(t.Err, team.CheckNames(t.Document, c)); err != nil {
			return false, err
		}
		return team.CheckRouteQuota(t.Document, c)
	}
	d.treeBounds = func(t observed.Tree) string { return fmt.Sprint(check(t)) }
	var err error
	if d.out.UsesQuota, err = check(d.Tree); err != nil {
		d.fail(err)
		d.out.TreeFingerprint = d.treeBounds
	}
	return err != nil
}
