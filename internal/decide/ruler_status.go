package decide

import (
	"encoding/json"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An observedStatus is all that an object shows of the ruler, or acts on.
type observedStatus struct {
	Fingerprints []string
	Exists       bool
	Groups       []string
	Holders      []string
	Room         *v1alpha1.Room
	Details      kinds.Details
	// Evaluating has no Type for an object without rules.
	Evaluating xpv2.Condition
	// WithinBudget has no Type for a kind without a budget.
	WithinBudget xpv2.Condition
}

// An observer works out an object's observedStatus. It outlives the reconcile, so it
// holds neither the object nor its rules.
type observer struct {
	kind         *kinds.Rules
	location     desired.Location
	groups       []rules.Address
	onlyObserves bool
	details      kinds.Details
	// lastEvaluating is the object's condition, if that is about its present spec.
	lastEvaluating xpv2.Condition
	// lastBudget is likewise its WithinBudget.
	lastBudget xpv2.Condition
}

// show puts what the ruler has of the object's groups in the status.
func (d *decider) show(groups []rules.Address) {
	o := observer{
		kind: d.kind.Rules, location: d.Wanted.Location, groups: groups,
		onlyObserves: desired.OnlyObserves(d.object), details: d.out.details,
	}
	last := d.object.GetCondition(v1alpha1.TypeEvaluating)
	if last.ObservedGeneration == d.object.GetGeneration() && last.Status != corev1.ConditionUnknown {
		o.lastEvaluating = finding{last.Reason, last.Message}.as(last.Type, last.Status)
	}
	if c := d.object.GetCondition(v1alpha1.TypeWithinBudget); c.ObservedGeneration == d.object.GetGeneration() &&
		c.Status != corev1.ConditionUnknown {
		o.lastBudget = finding{c.Reason, c.Message}.as(c.Type, c.Status)
	}
	now := o.observe(d.Ruler)
	if now.WithinBudget.Type != "" {
		d.set(now.WithinBudget)
	}

	status := d.out.ruler
	status.Namespace, status.Group = o.location.Address.Namespace, o.location.Address.Group
	if o.kind.Groups == nil || d.Ruler.Addresses != nil {
		status.Groups = now.Groups
	}
	status.Holders, status.Room, d.out.details = now.Holders, now.Room, now.Details
	if now.Evaluating.Type != "" {
		d.set(now.Evaluating)
	} else if last.Reason != "" {
		d.set(finding{v1alpha1.ReasonNotLoaded, "this object has no rules of its own"}.
			as(v1alpha1.TypeEvaluating, corev1.ConditionUnknown))
	}

	o.details = now.Details
	d.out.RulerFingerprint = func(v observed.Ruler) string {
		text, _ := json.Marshal(o.observe(v)) //nolint:errchkjson // It has only text and whole numbers.
		return ownership.Hash(failures(v) + string(text))
	}
}

func (o observer) observe(v observed.Ruler) observedStatus {
	s := observedStatus{
		Details: o.details.Measure(o.location, v), Exists: o.onlyObserves && o.kind.Exists(o.location, v),
	}
	var rulesLeft *int
	for _, a := range o.groups {
		doc := v.Groups[a].Document
		if left := v.Groups[a].RulesLeft; left != nil && (rulesLeft == nil || *left < *rulesLeft) {
			rulesLeft = left
		}
		if _, has := doc.Share(o.location.Key); has {
			s.Groups = append(s.Groups, a.Group)
		}
		s.Fingerprints = append(s.Fingerprints, doc.Fingerprint(o.location.Key))
		s.Holders = append(s.Holders, doc.Holders(o.location.Key)...)
	}
	if o.kind.Groups != nil {
		s.Groups, _ = o.kind.Groups(o.location, v)
	}
	s.Holders = slices.Compact(slices.Sorted(slices.Values(s.Holders)))
	if v.GroupsLeft != nil || rulesLeft != nil || len(v.DroppedSettings) > 0 {
		s.Room = &v1alpha1.Room{Groups: v.GroupsLeft, Rules: rulesLeft, DroppedSettings: v.DroppedSettings}
	}
	switch {
	case len(o.groups) == 0 || o.onlyObserves:
	case !v.Polled && o.lastEvaluating.Type != "":
		// After a restart, keep the previous Evaluating condition until the first poll.
		s.Evaluating = o.lastEvaluating
	default:
		status, f := o.evaluating(v)
		s.Evaluating = f.as(v1alpha1.TypeEvaluating, status)
	}
	s.WithinBudget = o.withinBudget(v, s.Evaluating)
	return s
}

// evaluating judges the object's rules by the ruler's health API.
func (o observer) evaluating(v observed.Ruler) (corev1.ConditionStatus, finding) {
	if v.HealthErr != nil {
		return corev1.ConditionUnknown, unreadable(v.HealthErr)
	}
	var waiting []string
	for _, a := range o.groups {
		switch h := v.Groups[a].Health(o.location.Key); {
		case h.Failing != "":
			return corev1.ConditionFalse,
				found(v1alpha1.ReasonFailing, "rule %s in %s fails: %s", h.Failing, a, h.Error)
		case h.AlertsLoaded && v.Capabilities.RecordingHealthOptional && len(v.Samples) > 0:
			// The SLO's fresh series show that its recording rules run.
		case !h.Loaded:
			waiting = append(waiting, a.String())
		}
	}
	switch {
	case len(waiting) > 0 && v.Warning != "":
		return corev1.ConditionFalse, found(v1alpha1.ReasonNotLoaded,
			"the ruler does not evaluate all of %s, and says: %s", desired.List(waiting), v.Warning)
	case len(waiting) > 0 && v.Inspection.IfNotLoaded[o.location.Address.Namespace] != "":
		return corev1.ConditionFalse, found(v1alpha1.ReasonNotLoaded, "the server has not evaluated %s yet; %s",
			desired.List(waiting), v.Inspection.IfNotLoaded[o.location.Address.Namespace])
	case len(waiting) > 0:
		return corev1.ConditionFalse, found(v1alpha1.ReasonNotLoaded, "the ruler has not evaluated %s yet; "+
			"this takes one sync and one interval, so look in the ruler's log if it lasts", desired.List(waiting))
	case o.kind.HasData == nil:
	case v.QueryErr != nil:
		f := unreadable(v.QueryErr)
		return corev1.ConditionUnknown, found(f.reason, "the rules run, but their series cannot be queried: %s",
			f.message)
	case !v.Polled:
		return corev1.ConditionUnknown, found(v1alpha1.ReasonNotLoaded, "the rules' series have not been queried yet")
	case !o.kind.HasData(o.location, v):
		return corev1.ConditionFalse, o.noData(v)
	}
	return corev1.ConditionTrue, o.healthy(v)
}

// unreadable gives the finding for a failed read from a backend.
func unreadable(err error) finding {
	_, f := classify(err)
	if f.reason != v1alpha1.ReasonUnauthorized && f.reason != v1alpha1.ReasonConfigError {
		f.reason = v1alpha1.ReasonUnreachable
	}
	return f
}
