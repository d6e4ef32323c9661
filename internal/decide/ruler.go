package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Groups lists the groups that a decision on the object needs: those that it wants or
// observes, and the others that it has written to. wanted is nil for a deleted object. The
// decision also needs the parts of the current ones that exist, and may ask for more: see Unread.
func Groups(o v1alpha1.RuleResource, wanted *desired.Wanted) (current, old []rules.Address) {
	switch {
	case wanted == nil:
	case !desired.OnlyObserves(o):
		for _, part := range wanted.Parts {
			current = append(current, part.Address)
		}
	case wanted.Location.Address.Group == "":
		return nil, nil
	default:
		return []rules.Address{wanted.Location.Address}, nil
	}
	for _, p := range o.Observed().Placements {
		if !slices.Contains(current, addressOf(p)) {
			old = append(old, addressOf(p))
		}
	}
	return current, old
}

func addressOf(p v1alpha1.Placement) rules.Address {
	return rules.Address{Namespace: p.Namespace, Group: p.Group}
}

// A groupState is one group, and where the object's claim on it stands.
type groupState struct {
	GroupWrite
	observed.Group
	// The verdict is final unless the group needs a write, or has refused one.
	needsWrite bool
	refusal    error
	verdict    rules.Verdict
	// overfull is set if the claim does not fit, and heldBack if its write has to follow another part's.
	overfull, heldBack bool
	// keepsOld is set if the part has no room for an edit of a user's rules, and keeps the old ones.
	keepsOld bool
}

func (g groupState) fulfilled() bool { return g.Err == nil && !g.needsWrite && g.refusal == nil }

func (g groupState) share() rules.Share {
	share, _ := g.Document.Share(g.Claim.Wants[0].Key)
	return share
}

func (d *decider) inRuler(o v1alpha1.RuleResource) {
	status := o.Observed().DeepCopy()
	d.out.ruler, d.out.details, d.out.wanted = status, d.kind.Rules.Details(o), d.Wanted
	for i, p := range status.Placements {
		status.Placements[i].SpecDigest = d.specDigestOf(p.Key, p.SpecDigest)
	}
	if d.Wanted == nil && d.Err != nil {
		d.failInRuler(d.Err)
		return
	}
	d.followPage()

	current, earlier := Groups(o, d.Wanted)
	d.parts = partsOf(current, d.Ruler)
	blocks := d.examineWanted()
	err := d.Err
	for _, a := range slices.Concat(d.allParts(), earlier) {
		err = cmp.Or(err, d.Ruler.Groups[a].Err)
	}
	if err != nil {
		// The watch wakes the object as soon as the ruler can be read again.
		d.failInRuler(err)
		d.out.RulerFingerprint, d.out.Unread = failures, nil
		return
	}
	if len(d.out.Unread) > 0 {
		return
	}
	if d.Wanted != nil && desired.OnlyObserves(o) {
		parts, exists := d.observedParts()
		d.show(parts)
		d.watchParts(parts)
		d.judgeObserver(exists, "the ruler has nothing of this name at this address; "+
			"correct the external name, group or namespace, or allow Create")
		return
	}

	quota := d.keepToQuota(blocks, d.leaving(slices.Concat(blocks...)))
	var wanted []groupState
	for i, states := range blocks {
		states = d.avoidRefusedParts(d.Wanted.Parts[i], states)
		holdBackMoves(states)
		holdBackEdit(states)
		d.recordHeld(states)
		wanted = append(wanted, states...)
	}
	for _, g := range wanted {
		delete(d.out.Departures, g.Address.String())
	}
	old := d.examineOld(d.leaving(wanted))
	if d.waitsForLabel(wanted, old) {
		return
	}
	writes := d.dueWrites(wanted, old)
	if meta.WasDeleted(o) {
		d.out.Absent = len(status.Placements) == 0
	} else {
		d.out.Absent = len(writes) > 0 && len(old) == 0 &&
			!slices.ContainsFunc(wanted, func(g groupState) bool { return holds(g.share(), g.Claim) })
	}
	if len(writes) > 0 && d.mayWrite() {
		d.out.GroupWrites = writes
		for _, w := range writes {
			d.placement(w.Address)
		}
		d.out.SaveFirst = slices.ContainsFunc(status.Placements, func(p v1alpha1.Placement) bool {
			return !slices.ContainsFunc(o.Observed().Placements, func(saved v1alpha1.Placement) bool {
				return addressOf(saved) == addressOf(p)
			})
		})
		return
	}
	if d.report(wanted, old); quota != nil {
		d.watchInRuler(quota)
	}
}

func (d *decider) failInRuler(err error) {
	d.fail(err)
	// Figures that are no longer kept current would mislead.
	d.out.details = d.out.details.Cleared()
}

func (d *decider) report(wanted, old []groupState) {
	for _, g := range slices.Concat(wanted, old) {
		d.out.Err = cmp.Or(d.out.Err, g.refusal)
	}
	if d.Wanted == nil {
		if d.out.RulerFingerprint = failures; d.out.Err != nil {
			d.fail(d.out.Err)
		}
		return
	}
	var findings []finding
	for _, g := range wanted {
		findings = append(findings, g.finding(), d.hindered(g))
		d.lacksRoom = d.lacksRoom || g.verdict.NoRoom
	}
	d.judge(append(findings, d.leftOut())...)
	d.recheckAt(d.Wanted.RecheckAt)
	ready := d.out.Condition(xpv2.TypeReady).Reason
	d.out.Blocked = ready == v1alpha1.ReasonWaiting || ready == v1alpha1.ReasonConflict
	d.show(inUse(wanted))
	d.watchParts(inUse(wanted))
	d.watchLabel()
	d.watchFleetWindows()
}

// placement gives the status's entry for a group, and adds one if there is none.
func (d *decider) placement(a rules.Address) *v1alpha1.Placement {
	status := d.out.ruler
	i := slices.IndexFunc(status.Placements, func(p v1alpha1.Placement) bool { return addressOf(p) == a })
	if i < 0 {
		i = len(status.Placements)
		status.Placements = append(status.Placements, v1alpha1.Placement{Namespace: a.Namespace, Group: a.Group})
	}
	return &status.Placements[i]
}

// claimOn gives the object's claim for some wants, or for none, on one group.
func (d *decider) claimOn(a rules.Address, wants ...rules.Want) rules.Claim {
	c := rules.Claim{Wants: wants}
	var m memory
	for _, p := range d.out.ruler.Placements {
		if addressOf(p) == a {
			m = memory{p.Key, p.Digest, p.SpecDigest}
		}
	}
	identify(d, &c, m)
	c.Incomplete = m.key != "" && m.digest == ""
	return c
}

// examine decides that claim.
func (d *decider) examine(a rules.Address, wants ...rules.Want) groupState {
	g := groupState{GroupWrite: GroupWrite{Address: a, Claim: d.claimOn(a, wants...)}, Group: d.Ruler.Groups[a]}
	if g.Err != nil {
		return g
	}
	// A claim that does not fit is still sent, to be tried on a fresh read.
	plan, err := g.Document.Apply(g.Claim, g.Limits)
	g.needsWrite, g.overfull = err != nil || plan.Changed, errors.As(err, new(*rules.FullError))
	g.keepsOld = err == nil && len(wants) > 0 && plan.Verdicts[0].NoRoom && !wants[0].Content.Body.Generated
	if refusal := g.Refusal.Of(g.Claim.Summary()); refusal != nil && g.needsWrite {
		g.needsWrite, g.refusal = false, refusal.Err
		d.recheckAt(refusal.Until)
	}
	if g.fulfilled() && len(wants) > 0 {
		g.verdict = plan.Verdicts[0]
	}
	return g
}

// examineWanted gives, for each block that the object wants, the parts that it goes to.
func (d *decider) examineWanted() [][]groupState {
	if d.Wanted == nil {
		return nil
	}
	blocks := make([][]groupState, len(d.Wanted.Parts))
	for i, block := range d.Wanted.Parts {
		blocks[i] = d.place(block, func(rules.Address) bool { return Overflows(d.Config) })
		d.recordHeld(blocks[i])
	}
	return blocks
}

// recordHeld notes in the status what the object holds of one block. A version counts as live
// only once every part has it.
func (d *decider) recordHeld(states []groupState) {
	complete := !slices.ContainsFunc(states, func(g groupState) bool {
		return !g.fulfilled() || g.verdict.State != ownership.Live
	})
	for _, g := range states {
		if g.fulfilled() && g.verdict.State != ownership.Occupied {
			p, m := d.placement(g.Address), remember(d, g.Claim.Wants[0], g.verdict.State)
			if !complete && p.Digest != m.digest {
				m.digest = ""
			}
			if g.verdict.NoRoom && p.SpecDigest != "" {
				// An edit that waits for room is still an edit.
				m.specDigest = p.SpecDigest
			}
			p.Key, p.Digest, p.SpecDigest = m.key, m.digest, m.specDigest
		}
	}
}

// examineOld gives the groups that the object is still leaving, and removes from the
// status those that it has left for good.
func (d *decider) examineOld(addresses []rules.Address) (old []groupState) {
	for _, a := range addresses {
		g := d.examine(a)
		if !g.fulfilled() {
			delete(d.out.Departures, a.String())
		} else if d.hasLeft(a.String(), g.Began) {
			d.out.ruler.Placements = slices.DeleteFunc(d.out.ruler.Placements,
				func(p v1alpha1.Placement) bool { return addressOf(p) == a })
			continue
		}
		old = append(old, g)
	}
	return old
}

// dueWrites joins the wanted groups, and leaves an old one only if that makes no gap
// in the object's alerts.
func (d *decider) dueWrites(wanted, old []groupState) (writes []GroupWrite) {
	var heldUp []string
	for _, g := range wanted {
		if g.needsWrite && !g.heldBack {
			writes = append(writes, g.GroupWrite)
		}
		// A waiter leaves too, or two objects that swap names would wait for ever.
		if !g.fulfilled() || !g.verdict.State.Held() && g.verdict.State != ownership.Waiting {
			heldUp = append(heldUp, g.Claim.Wants[0].Content.Names...)
		}
	}
	for _, g := range old {
		rulesMove := slices.ContainsFunc(g.Document.Shares(), func(s rules.Share) bool {
			return slices.ContainsFunc(s.Content.Names, func(name string) bool { return slices.Contains(heldUp, name) })
		})
		if g.needsWrite && (len(heldUp) == 0 || d.kind.Rules.IndependentGroups && !rulesMove) &&
			!d.waitsForRoom(g.Address, wanted) {
			writes = append(writes, g.GroupWrite)
		}
	}
	return writes
}

// finding says why the object's rules are not held or not live in a group, and the way out.
func (g groupState) finding() finding {
	switch a, v := g.Address, g.verdict; {
	case g.refusal != nil:
		_, f := classify(g.refusal)
		return f
	case g.heldBack, !g.needsWrite && g.Claim.Wants[0].Content.Body.StandsBy():
		// Another of the group's parts says why.
		return finding{}
	case g.needsWrite && lost(g.share(), g.Claim):
		return found(xpv2.ReasonUnavailable, "the rules in %s are missing or changed, "+forbiddenFix, a)
	case g.needsWrite:
		return found(xpv2.ReasonUpdateRestricted, "%s needs a write, which managementPolicies forbid", a)
	case v.State == ownership.Waiting:
		return found(v1alpha1.ReasonWaiting, "%s holds this name in %s; "+
			"this object takes over when that one goes, or give it another external name", v.Rival, a)
	case v.State == ownership.Conflict:
		return found(v1alpha1.ReasonConflict, "a newer object holds this share in %s under the same cluster name, "+
			"%q; give each cluster its own spec.cluster.name", a, v.Rival.Cluster)
	case v.Crowded:
		return found(v1alpha1.ReasonWaiting, "%s already has %s, and on Grafana a group holds the rules of one "+
			"object; use another group, or a namespace for each cluster", a, desired.List(v.Clashes))
	case v.State == ownership.Occupied && v.Protected:
		return found(v1alpha1.ReasonWaiting, "%s has %s under a mark from a newer provider-slo; "+
			"upgrade this cluster's provider", a, desired.List(v.Clashes))
	case v.State == ownership.Occupied:
		return found(v1alpha1.ReasonWaiting, "%s already has %s, which no object owns; "+
			"set adopt: true to take over, or use another group", a, desired.List(v.Clashes))
	case v.NoRoom:
		return found(v1alpha1.ReasonNoRoom, "%s has no room for this version beside the live one; "+
			"it goes live once the other clusters want it too, or there is room", a)
	case v.State == ownership.Superseded:
		return found(v1alpha1.ReasonSuperseded, "the version of %s is live in %s; "+supersededFix,
			desired.List(v.Mark.LiveClusters()), a)
	case len(v.Unmet) > 0:
		return unmetSetting(a, v)
	}
	return finding{}
}

// failures sums up which of the object's groups cannot be read, and which refuse it.
func failures(v observed.Ruler) string {
	var lines []string
	for a, g := range v.Groups {
		lines = append(lines, fmt.Sprintln(a, g.Err != nil, isRefused(g.Refusal)))
	}
	slices.Sort(lines)
	// An object without groups has only the listing to go by.
	return fmt.Sprint(lines, len(lines) == 0 && v.ListErr != nil)
}

func isRefused(r *observed.Refusal) bool { return r != nil && problem.IsLasting(r.Err) }
