package rulesync

import (
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
)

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
		return reconciler.Condition(t, corev1.ConditionFalse, findings[0].reason, strings.Join(messages, "\n"))
	}
	switch {
	case len(unready) > 0:
		return sum(xpv2.TypeReady, unready), reconciler.Condition(xpv2.TypeUpToDate, corev1.ConditionFalse, unready[0].reason, "")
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
		_, reason := reconciler.Classify(p.err)
		return found(reason, "%v", p.err)
	case p.pending && (!p.holds() || share.Mark.Live == want.Digest && !want.Content.Body.Equal(share.Content.Body)):
		return found(xpv2.ReasonUnavailable, "the rules in %s are missing or changed, and managementPolicies forbid the write; allow Create and Update", p.addr)
	case p.pending || v.State.Held():
		return finding{}, false
	}
	reason, message := desired.Explain(p.addr, v)
	return finding{reason, message}, true
}

func (p *place) behind() (finding, bool) {
	if p.pending {
		return finding{xpv2.ReasonUpdateRestricted, fmt.Sprintf("%s needs a write, which managementPolicies forbid", p.addr)}, true
	}
	reason, message := desired.Explain(p.addr, p.verdict)
	return finding{reason, message}, reason != ""
}

// evaluating judges the object's rules by the ruler's health API.
func evaluating(v rulestore.View, addresses []rules.Address, loc desired.Location, hasData func(desired.Location, rulestore.View) (bool, bool)) xpv2.Condition {
	const t = v1alpha1.TypeEvaluating
	if v.HealthErr != nil {
		_, reason := reconciler.Classify(v.HealthErr)
		return reconciler.Condition(t, corev1.ConditionUnknown, reason, v.HealthErr.Error())
	}
	var waiting []string
	for _, a := range addresses {
		switch h := v.Health(a, loc.Key); {
		case h.Failing != "":
			return reconciler.Condition(t, corev1.ConditionFalse, v1alpha1.ReasonFailing, fmt.Sprintf("rule %s in %s fails: %s", h.Failing, a, h.Error))
		case !h.Loaded:
			waiting = append(waiting, a.String())
		}
	}
	if len(waiting) > 0 {
		return reconciler.Condition(t, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, fmt.Sprintf(
			"the ruler has not evaluated %s yet; this takes one sync and one interval, so look in the ruler's log if it lasts", desired.List(waiting)))
	}
	if hasData != nil {
		switch has, known := hasData(loc, v); {
		case !known:
			return reconciler.Condition(t, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "the rules run, but their series cannot be queried; check that the credentials may read metrics")
		case !has:
			return reconciler.Condition(t, corev1.ConditionFalse, v1alpha1.ReasonNoData, "the indicator selects no series; check its selectors, and that the series have the cluster's label")
		}
	}
	return reconciler.Condition(t, corev1.ConditionTrue, v1alpha1.ReasonHealthy, "")
}
