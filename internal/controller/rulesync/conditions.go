package rulesync

import (
	"errors"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func condition(t xpv2.ConditionType, status corev1.ConditionStatus, reason xpv2.ConditionReason, message string) xpv2.Condition {
	return xpv2.Condition{Type: t, Status: status, Reason: reason, Message: message}
}

// set stamps conditions and sets them. One that says the same keeps its time.
func set(o desired.Object, conditions ...xpv2.Condition) {
	for _, c := range conditions {
		c.LastTransitionTime = metav1.Now()
		o.SetConditions(c.WithObservedGeneration(o.GetGeneration()))
	}
}

// setReady says why the object is not Ready. Nothing is known to be up to date then.
func setReady(o desired.Object, status corev1.ConditionStatus, reason xpv2.ConditionReason, message string) {
	set(o, condition(xpv2.TypeReady, status, reason, message), condition(xpv2.TypeUpToDate, status, reason, ""))
	if status == corev1.ConditionUnknown && o.GetCondition(v1alpha1.TypeEvaluating).Reason != "" {
		set(o, condition(v1alpha1.TypeEvaluating, status, reason, ""))
	}
}

func setFailed(o desired.Object, err error) {
	status, reason := classify(err)
	setReady(o, status, reason, err.Error())
}

func classify(err error) (corev1.ConditionStatus, xpv2.ConditionReason) {
	if _, ok := errors.AsType[*rules.InvalidError](err); ok {
		return corev1.ConditionFalse, v1alpha1.ReasonInvalid
	}
	if _, ok := errors.AsType[*desired.MissingError](err); ok {
		return corev1.ConditionFalse, v1alpha1.ReasonWaiting
	}
	switch {
	case errors.Is(err, backend.ErrRejected):
		return corev1.ConditionFalse, v1alpha1.ReasonRejected
	case errors.Is(err, backend.ErrUnauthorized):
		return corev1.ConditionUnknown, v1alpha1.ReasonUnauthorized
	default:
		return corev1.ConditionUnknown, v1alpha1.ReasonUnreachable
	}
}

// list joins names for a message, and cuts a long list short.
func list(names []string) string {
	const most = 10
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// A finding is a reason for a condition to be false, in one group.
type finding struct {
	reason  xpv2.ConditionReason
	message string
}

// judge gives Ready and UpToDate. Each has the first reason that any group
// gives, and the messages of all groups that give it.
func judge(places []*place) (ready, upToDate xpv2.Condition) {
	var unready, behind []finding
	for _, p := range places {
		if f, ok := p.unready(); ok {
			unready = append(unready, f)
		} else if f, ok := p.behind(); ok {
			behind = append(behind, f)
		}
	}
	sum := func(t xpv2.ConditionType, findings []finding) xpv2.Condition {
		var messages []string
		for _, f := range findings {
			if f.reason == findings[0].reason && len(messages) < 10 {
				messages = append(messages, f.message)
			}
		}
		return condition(t, corev1.ConditionFalse, findings[0].reason, strings.Join(messages, "\n"))
	}
	switch {
	case len(unready) > 0:
		return sum(xpv2.TypeReady, unready), condition(xpv2.TypeUpToDate, corev1.ConditionFalse, unready[0].reason, "")
	case len(behind) > 0:
		return xpv2.Available(), sum(xpv2.TypeUpToDate, behind)
	default:
		return xpv2.Available(), xpv2.ObserveMatched()
	}
}

func (p *place) unready() (finding, bool) {
	found := func(reason xpv2.ConditionReason, format string, args ...any) (finding, bool) {
		return finding{reason, fmt.Sprintf(format, args...)}, true
	}
	want, v := p.claim.Wants[0], p.verdict
	share, _ := p.doc.Share(want.Key)
	switch {
	case p.err != nil:
		_, reason := classify(p.err)
		return found(reason, "%v", p.err)
	case p.pending && (!p.holds() || share.Mark.Live == want.Digest && !want.Content.Body.Equal(share.Content.Body)):
		return found(xpv2.ReasonUnavailable, "the rules in %s are missing or changed, and managementPolicies forbid the write; allow Create and Update", p.addr)
	case p.pending:
		return finding{}, false
	case v.State == ownership.Waiting:
		return found(v1alpha1.ReasonWaiting, "%s holds this name in %s; this object takes over when that one goes, or give it another external name", v.Rival, p.addr)
	case v.State == ownership.Conflict:
		return found(v1alpha1.ReasonConflict, "a newer object holds this share in %s under the same cluster name, %q; give each cluster its own spec.cluster.name",
			p.addr, v.Rival.Cluster)
	case v.State == ownership.Occupied && v.Protected:
		return found(v1alpha1.ReasonWaiting, "%s has %s under a mark from a newer provider-slo; upgrade this cluster's provider", p.addr, list(v.Clashes))
	case v.State == ownership.Occupied:
		return found(v1alpha1.ReasonWaiting, "%s already has %s, which no object owns; set adopt: true to take over, or use another group", p.addr, list(v.Clashes))
	}
	return finding{}, false
}

func (p *place) behind() (finding, bool) {
	v := p.verdict
	switch {
	case p.pending:
		return finding{xpv2.ReasonUpdateRestricted, fmt.Sprintf("%s needs a write, which managementPolicies forbid", p.addr)}, true
	case v.NoRoom:
		return finding{v1alpha1.ReasonNoRoom, fmt.Sprintf(
			"%s has no room for this version beside the live one; it goes live once the other clusters want it too, or there is room", p.addr)}, true
	case v.State == ownership.Superseded:
		return finding{v1alpha1.ReasonSuperseded, fmt.Sprintf(
			"the version of %s is live in %s; bring this object to that version, or edit it to make its own live", list(v.Mark.LiveClusters()), p.addr)}, true
	case len(v.Unmet) > 0:
		return finding{v1alpha1.ReasonSuperseded, fmt.Sprintf(
			"in %s the %s, because other rules in it have that setting; agree on one, or use another group", p.addr, v.Unmet[0])}, true
	}
	return finding{}, false
}

// evaluating judges the object's rules by the ruler's health API.
func evaluating(v rulestore.View, addresses []rules.Address, loc desired.Location, hasData func(desired.Location, rulestore.View) (bool, bool)) xpv2.Condition {
	const t = v1alpha1.TypeEvaluating
	if v.HealthErr != nil {
		_, reason := classify(v.HealthErr)
		return condition(t, corev1.ConditionUnknown, reason, v.HealthErr.Error())
	}
	var waiting []string
	for _, a := range addresses {
		switch h := v.Health(a, loc.Key); {
		case h.Failing != "":
			return condition(t, corev1.ConditionFalse, v1alpha1.ReasonFailing, fmt.Sprintf("rule %s in %s fails: %s", h.Failing, a, h.Error))
		case !h.Loaded:
			waiting = append(waiting, a.String())
		}
	}
	if len(waiting) > 0 {
		return condition(t, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, fmt.Sprintf(
			"the ruler has not evaluated %s yet; this takes one sync and one interval, so look in the ruler's log if it lasts", list(waiting)))
	}
	if hasData != nil {
		switch has, known := hasData(loc, v); {
		case !known:
			return condition(t, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "the rules run, but their series cannot be queried; check that the credentials may read metrics")
		case !has:
			return condition(t, corev1.ConditionFalse, v1alpha1.ReasonNoData, "the indicator selects no series; check its selectors, and that the series have the cluster's label")
		}
	}
	return condition(t, corev1.ConditionTrue, v1alpha1.ReasonHealthy, "")
}
