package kinds

import (
	"cmp"
	"time"

	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// sloWindow gives the period of an SLO's budget. It is zero if the spec's is invalid,
// or if the object only observes rules that it does not describe.
func sloWindow(o *objective) time.Duration {
	window, err := model.ParseDuration(cmp.Or(string(o.ForProvider.Window), "30d"))
	if err != nil || o.ForProvider.Target == nil {
		return 0
	}
	if periods := periodsOf(o); periods != nil {
		return periods.Length()
	}
	return time.Duration(window)
}

// periodsOf gives nil unless the SLO has a valid calendar.
func periodsOf(o *objective) *slo.Periods {
	if o.ForProvider.Calendar == nil {
		return nil
	}
	periods, err := slo.Calendar(*o.ForProvider.Calendar).Periods()
	if err != nil {
		return nil
	}
	return periods
}

// measureSLO gives the figures for the status. Those that are shown stay while they are close.
func measureSLO(loc desired.Location, v observed.Ruler, shown v1alpha1.SLOFigures) v1alpha1.SLOFigures {
	if !v.Polled {
		return shown
	}
	if len(v.Samples) == 0 {
		return v1alpha1.SLOFigures{}
	}
	r, queried := slo.Read(v.Samples, loc.Cluster), v.Samples[0].Timestamp.Time()
	if loc.Window > 0 {
		r = r.InWindow(loc.Window, queried)
	}
	r = r.Rounded(slo.Reading{
		Budget: shown.BudgetRemaining, BurnRate: shown.BurnRate, Coverage: shown.Coverage,
		ExhaustsAt: timeOrZero(shown.ExhaustsAt),
	}, queried)
	return v1alpha1.SLOFigures{
		BudgetRemaining: r.Budget, BurnRate: r.BurnRate, Coverage: r.Coverage, ExhaustsAt: timeOrNil(r.ExhaustsAt),
		ResetsAt: timeOrNil(r.PeriodEnd),
	}
}

// sumsRatesUntil keeps the budget of an SLO that the first release wrote: see slo.Upgrade.
// Without a way to read the ruler, it goes by the status.
func sumsRatesUntil(o *objective, r desired.Renderer) time.Time {
	until := timeOrZero(o.AtProvider.SumsRatesUntil)
	if r.ReadGroup == nil {
		return until
	}
	group, ok := r.ReadGroup(r.Location.Address)
	if !ok {
		return until
	}
	share, _ := group.Share(r.Location.Key)
	upgrade := slo.Upgrade{
		Stored: share.Content.Body.Rules, Until: until, HasBudget: o.AtProvider.BudgetRemaining != nil,
	}
	return upgrade.SumsRatesUntil(r.Location.Window, r.Now)
}

func rememberSLO(o *objective, w desired.Wanted) {
	o.AtProvider.Window = string(o.ForProvider.Window)
	if periods := periodsOf(o); periods != nil {
		o.AtProvider.Window = periods.String()
	}
	if len(w.Parts) > 0 {
		o.AtProvider.SumsRatesUntil = timeOrNil(w.Parts[0].SumsRatesUntil)
	}
}

func timeOrZero(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}

func timeOrNil(t time.Time) *metav1.Time {
	if t.IsZero() {
		return nil
	}
	return &metav1.Time{Time: t}
}
