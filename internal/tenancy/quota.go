package tenancy

import (
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Quotas are counted from the marks, and so over all clusters. They refuse only what is
// new: what a team has beyond its quota stays, and can be edited.

// A GroupCount is the groups in which a team has rules, as one of its objects sees them.
type GroupCount struct {
	team Team
	held map[rules.Address]bool
	used int
}

// CountGroups counts a team's holdings for one object, and the groups that it is leaving.
// So that it can move at the quota, those do not count that will then be free of the team.
func (t Team) CountGroups(held []rules.Holding, mover ownership.Holder, leaving []rules.Address) *GroupCount {
	c, needed := &GroupCount{team: t, held: map[rules.Address]bool{}}, map[rules.Address]bool{}
	for _, h := range held {
		c.held[h.Address] = true
		needed[h.Address] = needed[h.Address] || h.Holder.UID != mover.UID || h.Holder.Cluster != mover.Cluster
	}
	c.used = len(c.held)
	for _, a := range leaving {
		// A team that is over its quota gets no such room, or unfinished moves could add up.
		freed := !needed[a] && len(c.held) <= *t.Quota.Groups
		if c.held[a] && (freed || !t.MayWrite(a.Namespace, mover.Cluster)) {
			c.used--
		}
	}
	return c
}

// Has reports whether the team has rules in a group already.
func (c *GroupCount) Has(a rules.Address) bool { return c.held[a] }

// String changes whenever there could be more room. A nil count is one that is not known.
func (c *GroupCount) String() string {
	if c == nil {
		return "unknown"
	}
	return fmt.Sprint(c.used, len(c.held))
}

// Add counts one more group, or gives a problem.ErrRejected if the quota has no room for it.
func (c *GroupCount) Add(a rules.Address) error {
	if most := *c.team.Quota.Groups; c.used >= most {
		return problem.Errorf(problem.ErrRejected, "%s would exceed this team's quota of %d groups in all clusters "+
			"(the provider config's tenancy.quota.groups); use one of the team's groups, or delete one", a, most)
	}
	c.used++
	return nil
}

// CheckRouteQuota reports whether a claim would add a route under a quota, and gives a
// problem.ErrRejected if there is no room for it.
func (t Team) CheckRouteQuota(doc routing.Document, c routing.Claim) (adds bool, _ error) {
	if t.Quota.Routes == nil || !c.WantsRoute() {
		return false, nil
	}
	used := 0
	for _, s := range doc.Shares() {
		holders := s.Mark.Holders
		if s.Key.Kind != routing.BranchKind || len(holders) == 0 || holders[0].Object.Namespace != t.Name {
			continue
		}
		if s.Key == c.Wants[0].Key {
			return false, nil
		}
		// A renamed route gives up its old share in the same write.
		if slices.ContainsFunc(holders, func(e ownership.Entry) bool { return e.UID != c.Holder.UID }) {
			used++
		}
	}
	if most := *t.Quota.Routes; used >= most && c.Past[c.Wants[0].Key.String()] == "" {
		return true, problem.Errorf(problem.ErrRejected, "it would exceed this team's quota of %d routes in all "+
			"clusters (the provider config's tenancy.quota.routes); nest it under another route, or delete one", most)
	}
	return true, nil
}
