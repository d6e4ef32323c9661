package desired

import (
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// RuleClaim gives an object's claim on a group, with nothing wanted.
func RuleClaim(o v1alpha1.RuleResource, cluster string, a rules.Address) rules.Claim {
	c := rules.Claim{Holder: Holder(o, cluster)}
	for _, p := range o.Observed().Placements {
		if p.Namespace == a.Namespace && p.Group == a.Group && p.Key != "" {
			c.Past = map[string]string{p.Key: p.Digest}
		}
	}
	return c
}

// Arrived reports whether a verdict lets an object leave what it held before. A
// waiter leaves too: two objects that swap names would wait for ever.
func Arrived(v rules.Verdict) bool { return v.State.Held() || v.State == ownership.Waiting }

// MayLeave reports whether an object can leave a group without a gap in its
// alerts, while some wants have not arrived. A RuleNamespace's groups stand alone,
// unless rules move from one to another.
func MayLeave(o v1alpha1.RuleResource, old rules.Document, outstanding []rules.Want) bool {
	_, separate := o.(*v1alpha1.RuleNamespace)
	return !slices.ContainsFunc(outstanding, func(w rules.Want) bool {
		return !separate || slices.ContainsFunc(old.Shares(), func(s rules.Share) bool {
			return slices.ContainsFunc(s.Content.Names, func(name string) bool { return slices.Contains(w.Content.Names, name) })
		})
	})
}

// Explain says why a share of rules is not held, or is not the live version,
// and the way out. The reason is empty if all is well.
func Explain(a rules.Address, v rules.Verdict) (xpv2.ConditionReason, string) {
	switch {
	case v.State == ownership.Waiting:
		return v1alpha1.ReasonWaiting, fmt.Sprintf("%s holds this name in %s; this object takes over when that one goes, or give it another external name", v.Rival, a)
	case v.State == ownership.Conflict:
		return v1alpha1.ReasonConflict, fmt.Sprintf("a newer object holds this share in %s under the same cluster name, %q; give each cluster its own spec.cluster.name",
			a, v.Rival.Cluster)
	case v.Crowded:
		return v1alpha1.ReasonWaiting, fmt.Sprintf("%s already has %s, and on Grafana a group holds the rules of one object; use another group, or a namespace for each cluster",
			a, List(v.Clashes))
	case v.State == ownership.Occupied && v.Protected:
		return v1alpha1.ReasonWaiting, fmt.Sprintf("%s has %s under a mark from a newer provider-slo; upgrade this cluster's provider", a, List(v.Clashes))
	case v.State == ownership.Occupied:
		return v1alpha1.ReasonWaiting, fmt.Sprintf("%s already has %s, which no object owns; set adopt: true to take over, or use another group", a, List(v.Clashes))
	case v.NoRoom:
		return v1alpha1.ReasonNoRoom, fmt.Sprintf(
			"%s has no room for this version beside the live one; it goes live once the other clusters want it too, or there is room", a)
	case v.State == ownership.Superseded:
		return v1alpha1.ReasonSuperseded, fmt.Sprintf(
			"the version of %s is live in %s; bring this object to that version, or edit it to make its own live", List(v.Mark.LiveClusters()), a)
	case len(v.Unmet) > 0:
		return v1alpha1.ReasonSuperseded, fmt.Sprintf(
			"in %s the %s, because other rules in it have that setting; agree on one, or use another group", a, v.Unmet[0])
	}
	return "", ""
}

// List joins names for a message, and cuts a long list short.
func List(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
