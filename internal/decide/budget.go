package decide

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// withinBudget gives an SLO's WithinBudget condition, and one without a Type for other kinds.
// Releases depend on it, so it is true only while the rules run and have data.
func (o observer) withinBudget(v observed.Ruler, evaluating xpv2.Condition) xpv2.Condition {
	var f finding
	status := corev1.ConditionUnknown
	switch {
	case o.kind.HasData == nil:
		return xpv2.Condition{}
	case evaluating.Type != "" && evaluating.Status != corev1.ConditionTrue:
		f = finding{evaluating.Reason, "the budget is not known; the condition Evaluating says why"}
	case !v.Polled && o.lastBudget.Type != "":
		// After a restart, keep the previous condition until the first poll.
		return o.lastBudget
	case v.QueryErr != nil:
		f = unreadable(v.QueryErr)
	case !v.Polled || !o.kind.HasData(o.location, v):
		f = finding{v1alpha1.ReasonNoData, "the budget is not known, since the SLO has no data"}
	case *slo.Read(v.Samples, o.location.Cluster).Budget < 0:
		// The status has the budget rounded, which could hide that it is just below 0.
		status, f = corev1.ConditionFalse, finding{v1alpha1.ReasonBudgetSpent,
			"the error budget is spent, so the SLO misses its target over its window"}
	default:
		status, f = corev1.ConditionTrue, finding{reason: v1alpha1.ReasonBudgetLeft}
	}
	return f.as(v1alpha1.TypeWithinBudget, status)
}

// forgetBudget makes WithinBudget unknown, if the object has it, where the ruler is not consulted.
func (d *decider) forgetBudget(reason xpv2.ConditionReason) {
	if d.object.GetCondition(v1alpha1.TypeWithinBudget).Reason != "" {
		d.set(finding{reason, "the budget is not known; the condition Ready says why"}.
			as(v1alpha1.TypeWithinBudget, corev1.ConditionUnknown))
	}
}
