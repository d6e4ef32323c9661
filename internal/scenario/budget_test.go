package scenario

import (
	"testing"
	"time"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
)

func TestWithinBudgetIsTrueOnlyWithDataAndBudget(t *testing.T) {
	run(t, func(e *env) {
		o, g := e.slo("checkout"), e.ruleGroup("g", record("a", "1"))
		e.eu.install(o, g)
		reads := func(budget model.SampleValue, err error, others ...model.LabelValue) {
			e.ruler.OnQuery(func(string, time.Time) (v model.Vector, _ error) {
				for _, reading := range append(others, "budget") {
					v = append(v, &model.Sample{
						Metric: model.Metric{"slo": "shop/checkout", "cluster": "eu", "slo_reading": reading},
						Value:  budget,
					})
				}
				return v, err
			})
		}
		const within = v1alpha1.TypeWithinBudget
		e.eu.shows(o, within, corev1.ConditionUnknown, v1alpha1.ReasonNoData)
		reads(0.001, nil)
		e.eu.shows(o, within, corev1.ConditionTrue, v1alpha1.ReasonBudgetLeft)
		e.settled()

		// The status shows 0 for both budgets.
		reads(-0.001, nil)
		e.eu.shows(o, within, corev1.ConditionFalse, v1alpha1.ReasonBudgetSpent)
		reads(1, nil, "absent")
		e.eu.shows(o, within, corev1.ConditionUnknown, v1alpha1.ReasonNoData)
		reads(1, problem.Errorf(problem.ErrUnavailable, "down"))
		e.eu.shows(o, within, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable)
		reads(1, nil)
		e.eu.shows(o, within, corev1.ConditionTrue, v1alpha1.ReasonBudgetLeft)

		e.eu.edit(o, func() { o.ForProvider.Target = new(100.0) })
		e.eu.shows(o, within, corev1.ConditionUnknown, v1alpha1.ReasonInvalid)
		e.must(e.eu.read(g))
		e.must(equal(g.GetCondition(within).Reason, ""))
	})
}
