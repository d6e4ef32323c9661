// Package decide has the one function that says what is to be written for an
// object, and what its status shows. It does no I/O, so the controllers and
// kubectl slo plan get the same answer from the same facts.
package decide

import (
	"fmt"
	"maps"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Input is all that a decision depends on, besides the object.
type Input struct {
	Now time.Time
	// Config may be nil if Err is set.
	Config *v1alpha1.ProviderConfigSpec
	// Backend is a routing object's.
	Backend v1alpha1.Backend
	// Wanted is nil for a deleted object, and may be if Err is set.
	Wanted     *desired.Wanted
	SpecDigest string
	// Twins is the value for a claim's Local.
	Twins []string
	// Err is why the rest is incomplete, or why a write may not have happened.
	Err error

	// Ruler has the groups that Groups lists.
	Ruler observed.Ruler
	// Tree is a routing object's own, or the one that an SLO's page goes to.
	Tree observed.Tree

	// Departures is from the last Outcome for the object.
	Departures Departures
	// LateWriteLimit is how long another cluster's write can take to land.
	LateWriteLimit time.Duration
}

// Departures has, for each document that an object is leaving, the time at which it
// was first seen without the object.
//
// Another cluster's write can be based on a read that still had the object, and bring
// it back. A document therefore counts as left only after a second read without the
// object, later than any such write can land.
type Departures map[string]time.Time

// A GroupWrite is a claim on one rule group.
type GroupWrite struct {
	Address rules.Address
	Claim   rules.Claim
}

// An Outcome is what is to be done for an object. If it has writes, make them and
// decide again: the conditions come with the first outcome that has none.
type Outcome struct {
	// Unread lists further groups that the decision needs. If there are any, the rest of the
	// outcome means nothing: read them, and decide again.
	Unread []rules.Address
	// GroupWrites and TreeWrite are only those that managementPolicies allow.
	GroupWrites []GroupWrite
	TreeWrite   *routing.Claim
	// SaveFirst is set if the status must be saved before the writes. It then says
	// where they go, so that a later move or deletion finds them.
	SaveFirst bool
	// UsesQuota is set if the writes take some of a team's quota.
	UsesQuota bool
	// Absent is set if the backend has nothing of the object.
	Absent bool
	// Paused is set if the provider leaves the object alone altogether.
	Paused bool

	Conditions []xpv2.Condition
	// Err is why the object is not as it should be, unless it only waits for a rival.
	Err error
	// Blocked is set if another object, or foreign content, is in the way.
	Blocked bool

	// RecheckAt is when to decide again even if nothing changes, or zero.
	RecheckAt  time.Time
	Departures Departures
	// RulerFingerprint and TreeFingerprint change whenever this outcome could. They are
	// nil if it does not depend on that backend, and keep no reference to the object.
	RulerFingerprint func(observed.Ruler) string
	TreeFingerprint  func(observed.Tree) string

	ruler   *v1alpha1.RulerObservation
	details kinds.Details
	wanted  *desired.Wanted
	routing *v1alpha1.RoutingObservation
}

// Writes reports whether the backend needs a write.
func (out Outcome) Writes() bool { return len(out.GroupWrites) > 0 || out.TreeWrite != nil }

// Record puts the outcome in the object's status.
func (out Outcome) Record(o desired.Object) {
	if r, ok := o.(v1alpha1.RuleResource); ok && out.ruler != nil {
		*r.Observed() = *out.ruler.DeepCopy()
		out.details.Record(o)
		if remember := kinds.Of(o).Rules.Remember; remember != nil && out.wanted != nil {
			remember(o, *out.wanted)
		}
	}
	if r, ok := o.(v1alpha1.RoutingResource); ok && out.routing != nil {
		*r.Observed() = *out.routing.DeepCopy()
	}
	// A condition that says the same as before keeps its time.
	o.SetConditions(out.Conditions...)
}

// Condition gives the outcome's condition of a type. It has no reason if there is none.
func (out Outcome) Condition(t xpv2.ConditionType) xpv2.Condition {
	return (&xpv2.ConditionedStatus{Conditions: out.Conditions}).GetCondition(t)
}

type decider struct {
	Input
	object desired.Object
	kind   *kinds.Kind
	out    Outcome
	// parts is from partsOf, and lacksRoom is set if a version has found no room in them.
	parts     map[rules.Address][]rules.Address
	lacksRoom bool
	// treeBounds is set for a team's object. It sums up what the tree says of its bounds.
	treeBounds func(observed.Tree) string
}

// Object decides. It modifies neither the object nor the input.
func Object(o desired.Object, in Input) Outcome {
	d := &decider{Input: in, object: o, kind: kinds.Of(o)}
	d.out.Departures = Departures{}
	maps.Copy(d.out.Departures, in.Departures)
	if d.settledInKubernetes() {
		return d.out
	}
	switch o := o.(type) {
	case v1alpha1.RuleResource:
		d.inRuler(o)
	case v1alpha1.RoutingResource:
		d.inTree(o)
	}
	return d.out
}

// NeedsBackend reports whether the outcome for an object depends on its config and
// its backend. If not, Object needs no input but the time.
func NeedsBackend(o desired.Object) bool {
	return !(&decider{object: o}).settledInKubernetes()
}

// settledInKubernetes decides the cases that the object alone settles. Crossplane's
// reconciler handles the first three in the same way before it asks the provider.
func (d *decider) settledInKubernetes() bool {
	o := d.object
	policies := managed.NewManagementPoliciesResolver(true, o.GetManagementPolicies())
	switch users := o.Related().Users; {
	case meta.IsPaused(o) || policies.IsPaused():
		d.out.Paused = true
	case policies.Validate() != nil:
		d.fail(problem.Invalid("spec.managementPolicies", "is %v, which Crossplane does not support; "+
			"use Observe together with any of Create, Update and Delete that it accepts", o.GetManagementPolicies()))
	case !meta.WasDeleted(o):
		return false
	case !policies.ShouldDelete():
		d.out.Absent = true
	case len(users) > 0:
		// A Usage can be bypassed, so the provider has a guard of its own.
		d.out.Err = fmt.Errorf(
			"still used by %s; delete them or move them elsewhere, and this deletion finishes by itself",
			desired.List(users))
		d.notReady(corev1.ConditionFalse, finding{v1alpha1.ReasonInUse, d.out.Err.Error()})
	case hasWritten(o):
		return false
	default:
		d.out.Absent = true
	}
	return true
}

// hasWritten reports whether the object may have anything in its backend.
func hasWritten(o desired.Object) bool {
	if r, ok := o.(v1alpha1.RuleResource); ok {
		return len(r.Observed().Placements) > 0
	}
	r, ok := o.(v1alpha1.RoutingResource)
	return ok && r.Observed().Placement != nil
}

// mayWrite reports whether managementPolicies allow the writes that are due.
func (d *decider) mayWrite() bool {
	switch {
	case meta.WasDeleted(d.object):
		return true
	case d.out.Absent:
		return desired.Allows(d.object, xpv2.ManagementActionCreate)
	default:
		return desired.Allows(d.object, xpv2.ManagementActionUpdate)
	}
}

// hasLeft takes a read of a document that lacks the object, and reports whether it
// is the second one that Departures describes.
func (d *decider) hasLeft(document string, readBegan time.Time) bool {
	since, seen := d.out.Departures[document]
	if seen && readBegan.Sub(since) >= d.LateWriteLimit {
		delete(d.out.Departures, document)
		return true
	}
	if !seen {
		since, d.out.Departures[document] = d.Now, d.Now
	}
	d.recheckAt(since.Add(d.LateWriteLimit))
	return false
}

func (d *decider) recheckAt(t time.Time) {
	if !t.IsZero() && (d.out.RecheckAt.IsZero() || t.Before(d.out.RecheckAt)) {
		d.out.RecheckAt = t
	}
}

// A memory is what an object's status says of the share that it holds in one document.
type memory struct{ key, digest, specDigest string }

// identify fills in who makes a claim, and what that holder remembers.
func identify[B ownership.Body[B]](d *decider, c *ownership.Claim[B], m memory) {
	c.Holder = desired.Holder(d.object, d.Config.Cluster.Name)
	if m.key != "" {
		c.Past = map[string]string{m.key: m.digest}
	}
	if len(c.Wants) > 0 {
		c.Local, c.SpecUnchanged = d.Twins, m.specDigest == d.SpecDigest
	}
}

// remember gives the memory of a claim that the backend fulfils.
func remember[B ownership.Body[B]](d *decider, w ownership.Want[B], state ownership.State) memory {
	m := memory{key: w.Key.String(), specDigest: d.SpecDigest}
	if state == ownership.Live {
		m.digest = w.Digest
	}
	return m
}

// specDigestOf gives the spec digest for a placement. The first release of the provider
// saved none. Its object counts as unedited if it has never been changed, or if that
// release had finished with the present generation.
func (d *decider) specDigestOf(key, saved string) string {
	if saved != "" || key == "" || d.Wanted == nil {
		return saved
	}
	c, generation := d.object.GetCondition(xpv2.TypeUpToDate), d.object.GetGeneration()
	finished := c.Status == corev1.ConditionTrue ||
		c.Reason == v1alpha1.ReasonSuperseded || c.Reason == v1alpha1.ReasonNoRoom
	if generation <= 1 || finished && c.ObservedGeneration == generation {
		return d.SpecDigest
	}
	return ""
}
