package decide

import (
	"cmp"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// TreeDeparture is the key in Departures of a routing object's one document.
const TreeDeparture = "tree"

// A treeState is where a claim on a tree stands.
type treeState struct {
	routing.Result
	doc   routing.Document
	claim routing.Claim
	// refusal is set in place of Changed if the backend has refused the write.
	refusal *observed.Refusal
}

func examineTree(t observed.Tree, c routing.Claim) treeState {
	s := treeState{Result: t.Decide(c), doc: t.Document, claim: c}
	if refusal := t.Refusal.Of(c.Summary()); refusal != nil && s.Changed {
		s.Changed, s.refusal = false, refusal
	}
	return s
}

func (d *decider) inTree(o v1alpha1.RoutingResource) {
	status := o.Observed().DeepCopy()
	d.out.routing, status.Backend = status, cmp.Or(d.Backend, status.Backend)
	if p := status.Placement; p != nil {
		p.SpecDigest = d.specDigestOf(p.Key, p.SpecDigest)
	}
	if err := cmp.Or(d.Err, d.Tree.Err); err != nil {
		if d.fail(err); d.Wanted != nil || d.Err == nil {
			// The watch wakes the object as soon as the backend can be read again.
			d.out.TreeFingerprint = treeFailures
		}
		return
	}
	if d.Wanted != nil && desired.OnlyObserves(o) {
		d.observeInTree(d.Wanted.Key)
		return
	}

	if d.outOfBoundsInTree(d.treeClaim()) {
		return
	}
	s := examineTree(d.Tree, d.treeClaim())
	if s.Changed || s.refusal != nil {
		delete(d.out.Departures, TreeDeparture)
	} else if d.Wanted == nil && d.hasLeft(TreeDeparture, d.Tree.Began) {
		status.Placement, d.out.Absent = nil, true
	}
	if d.Wanted != nil {
		share, _ := s.doc.Share(d.Wanted.Key)
		d.out.Absent = s.Changed && !holds(share, s.claim.Claim)
	}

	d.out.TreeFingerprint = treeFailures
	switch {
	case s.Changed && d.mayWrite():
		d.out.TreeWrite, d.out.SaveFirst = &s.claim, status.Placement == nil
		status.Placement = cmp.Or(status.Placement, &v1alpha1.RoutingPlacement{Backend: d.Backend})
	case s.refusal != nil:
		d.fail(s.refusal.Err)
		d.recheckAt(s.refusal.Until)
	case d.Wanted != nil:
		d.reportInTree(s)
	}
}

// treeClaim gives the object's claim. That of a deleted object wants nothing.
func (d *decider) treeClaim() (c routing.Claim) {
	if d.Wanted != nil {
		c = d.Wanted.Claim
	}
	var m memory
	if p := d.out.routing.Placement; p != nil {
		m = memory{p.Key, p.Digest, p.SpecDigest}
	}
	identify(d, &c.Claim, m)
	return c
}

func (d *decider) reportInTree(s treeState) {
	status, key, v := d.out.routing, d.Wanted.Key, s.Verdict
	hasRival := v.Rival != ownership.Holder{}
	status.Holders = s.doc.Holders(key)
	if !s.Changed && (v.State.Held() || hasRival) {
		m := remember(d, s.claim.Wants[0], v.State)
		status.Placement = &v1alpha1.RoutingPlacement{
			Backend: d.Backend, Key: m.key, Digest: m.digest, SpecDigest: m.specDigest,
		}
	}
	d.judge(s.finding())
	if known, f := notLoaded(d.Tree, key); f.reason != "" && s.finding().stillReady() {
		d.notReady(known, f)
	}
	d.advise(s.claim.Wants[0].Content.Body)
	// Waiting for a receiver or a root is part of any install, and no conflict.
	d.out.Blocked = hasRival || v.State == ownership.Occupied

	claim, bounds := d.treeClaim(), d.treeBounds
	d.out.TreeFingerprint = func(t observed.Tree) string {
		if t.Err != nil {
			return treeFailures(t)
		}
		s := examineTree(t, claim)
		_, loading := notLoaded(t, key)
		facts := fmt.Sprint(s.Changed, s.finding(), loading, t.Document.Holders(key))
		if bounds != nil {
			facts += bounds(t)
		}
		return ownership.Hash(facts)
	}
}

func (d *decider) advise(wanted routing.Body) {
	if d.kind.Routing.Advice == nil {
		return
	}
	advice := d.kind.Routing.Advice(wanted, d.Config)
	if advice.Message != "" {
		advice.Message = advice.Field + ": " + advice.Message
	}
	d.set(advice.Condition)
}

func (d *decider) observeInTree(key ownership.Key) {
	d.out.routing.Holders = d.Tree.Document.Holders(key)
	d.judgeObserver(d.Tree.Document.Has(key),
		"the backend has nothing of this name; correct the external name, or allow Create")
	d.out.TreeFingerprint = func(t observed.Tree) string {
		return fmt.Sprint(t.Err != nil, t.Document.Has(key), t.Document.Holders(key))
	}
}

// finding says why the object's share is not held or not live, and the way out. A
// write that is still due here is one that managementPolicies forbid.
func (s treeState) finding() finding {
	key, v, dialect := s.claim.Wants[0].Key, s.Verdict, s.doc.Config().Dialect
	share, _ := s.doc.Share(key)
	switch {
	case v.State == ownership.Conflict:
		return finding{v1alpha1.ReasonConflict, v.Explain(dialect)}
	case v.Unsupported != "":
		return finding{v1alpha1.ReasonRejected, v.Explain(dialect)}
	case len(v.Redefined) > 0:
		return finding{v1alpha1.ReasonInvalid, v.Explain(dialect)}
	case !v.State.Held():
		return finding{v1alpha1.ReasonWaiting, v.Explain(dialect)}
	case s.Changed && lost(share, s.claim.Claim):
		return finding{xpv2.ReasonUnavailable, "it is missing or changed in the backend, " + forbiddenFix}
	case !s.doc.Has(key):
		return found(v1alpha1.ReasonWaiting, "the version of %s should be live, but is not in the backend; "+
			"see that cluster's object, or edit this one to make its own live", desired.List(v.Mark.LiveClusters()))
	case s.Changed:
		return finding{xpv2.ReasonUpdateRestricted, "the backend needs a write, which managementPolicies forbid"}
	case v.State == ownership.Superseded:
		return found(v1alpha1.ReasonSuperseded, "the version of %s is live; "+supersededFix,
			desired.List(v.Mark.LiveClusters()))
	}
	return finding{}
}

// treeFailures sums up whether the tree can be read, and whether it refuses the object.
func treeFailures(t observed.Tree) string { return fmt.Sprint(t.Err != nil, isRefused(t.Refusal)) }
