package decide

import (
	"cmp"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A labelClaim is an SLO's claim on its slo label, which has one owner in a tenant. Two
// owners would write the same series, whichever groups they were in.
type labelClaim struct {
	holder ownership.Holder
	key    ownership.Key
	groups []rules.Address
	// twins are the UIDs of this cluster's other objects of the holder's name.
	twins []string
}

// rival finds the object that has the better right to the label. One that holds it
// comes before one that does not, and of two that hold it the older comes first.
func (c labelClaim) rival(v observed.Ruler) (rules.Holding, bool) {
	var owners, twins []rules.Holding
	weHold, twinIsHere := false, false
	for _, h := range slices.SortedFunc(slices.Values(v.SLOHolders), oldestFirst) {
		namesake := h.Holder.Object == c.holder.Object
		// Within one share, its mark decides who waits, and the takeover leaves no gap.
		sameShare := h.Key == c.key && slices.Contains(c.groups, h.Address)
		if namesake || !sameShare {
			owners = append(owners, h)
		}
		switch {
		case !namesake || h.Holder.Cluster != c.holder.Cluster:
		case h.Holder.UID == c.holder.UID:
			weHold = true
		case sameShare:
			twinIsHere = true
		case !weHold:
			twins = append(twins, h)
		}
	}
	if len(owners) > 0 && owners[0].Holder.Object != c.holder.Object {
		return owners[0], true
	}
	for _, h := range twins {
		// An object that has gone is no reason to remove the rules of one that exists.
		if slices.Contains(c.twins, h.Holder.UID) || !weHold && !twinIsHere {
			return h, true
		}
	}
	return rules.Holding{}, false
}

func oldestFirst(a, b rules.Holding) int {
	x, y := a.Holder, b.Holder
	return cmp.Or(cmp.Compare(x.Created, y.Created), cmp.Compare(x.Object.Namespace, y.Object.Namespace),
		cmp.Compare(x.Cluster, y.Cluster), cmp.Compare(x.UID, y.UID),
		cmp.Compare(a.Address.String(), b.Address.String()))
}

// claimLabel gives the object's claim on an slo label, if it makes one.
func (d *decider) claimLabel() (labelClaim, bool) {
	if d.Wanted == nil || d.Wanted.Location.Key.Kind != rules.SLOShare {
		return labelClaim{}, false
	}
	holder := desired.Holder(d.object, d.Config.Cluster.Name)
	return labelClaim{holder, d.Wanted.Location.Key, d.allParts(), d.Twins}, true
}

// waitsForLabel decides for an SLO whose label is another's, and reports whether that is
// so. The SLO gives up any rules that it has, since they would spoil the owner's series.
func (d *decider) waitsForLabel(wanted, old []groupState) bool {
	claim, ok := d.claimLabel()
	if !ok {
		return false
	}
	rival, waits := claim.rival(d.Ruler)
	if !waits {
		return false
	}
	var writes []GroupWrite
	for _, g := range old {
		if d.out.Err = cmp.Or(d.out.Err, g.refusal); g.needsWrite {
			writes = append(writes, g.GroupWrite)
		}
	}
	for _, w := range wanted {
		a := w.Address
		g := d.examine(a)
		if d.out.Err = cmp.Or(d.out.Err, g.refusal); g.needsWrite {
			writes = append(writes, g.GroupWrite)
		}
		for i, p := range d.out.ruler.Placements {
			if g.fulfilled() && addressOf(p) == a {
				d.out.ruler.Placements[i] = v1alpha1.Placement{Namespace: a.Namespace, Group: a.Group}
			}
		}
	}
	if len(writes) > 0 && d.mayWrite() {
		d.out.GroupWrites, d.out.Err = writes, nil
		return true
	}

	fix := "this object takes over when that one goes, or give it another external name"
	if h := rival.Holder; h.Object == claim.holder.Object && !slices.Contains(d.Twins, h.UID) {
		fix = "that object has gone or has another name now, so use its group, or free it with kubectl slo release"
	}
	d.judge(found(v1alpha1.ReasonWaiting, "%s holds the slo label %q in %s, and both would write the same series; %s",
		rival.Holder, claim.key.Name, rival.Address, fix))
	d.out.Blocked = true
	d.show(inUse(wanted))
	// The label's figures are the owner's.
	d.out.details = d.out.details.Cleared()
	d.watchLabel()
	return true
}

// watchLabel has the object woken when it gains or loses a rival.
func (d *decider) watchLabel() {
	if claim, ok := d.claimLabel(); ok {
		d.watchInRuler(func(v observed.Ruler) string { return fmt.Sprint(claim.rival(v)) })
	}
}

// watchInRuler adds to what the outcome depends on. more must not refer to the object.
func (d *decider) watchInRuler(more func(observed.Ruler) string) {
	rest := d.out.RulerFingerprint
	d.out.RulerFingerprint = func(v observed.Ruler) string { return rest(v) + more(v) }
}

// NeedsIndex reports whether an object is about to take an slo label, some of a quota or a place
// among a group's parts, so that the tenant should be listed first. listed says whether it ever was.
func NeedsIndex(o v1alpha1.RuleResource, wanted *desired.Wanted, cfg *v1alpha1.ProviderConfigSpec, listed bool) bool {
	_, counts := groupQuota(o, cfg)
	if wanted == nil || !counts && !Overflows(cfg) && wanted.Location.Key.Kind != rules.SLOShare {
		return false
	}
	switch c := o.GetCondition(xpv2.TypeReady); {
	case c.ObservedGeneration != o.GetGeneration() && Overflows(cfg) && len(wanted.Parts) > 0:
		// Another cluster may just have put the new version in another part.
		return true
	case c.ObservedGeneration == o.GetGeneration() && listed &&
		(c.Reason == v1alpha1.ReasonWaiting || c.Reason == v1alpha1.ReasonRejected):
		// The polls wake an object that is held up, so its retries need no listing.
		return false
	}
	return slices.ContainsFunc(wanted.Parts, func(part desired.Part) bool {
		return !slices.ContainsFunc(o.Observed().Placements, func(p v1alpha1.Placement) bool {
			base, _ := addressOf(p).Continues()
			return (addressOf(p) == part.Address || base == part.Address) && p.Key == part.Want.Key.String()
		})
	})
}
