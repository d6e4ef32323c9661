package slo_test

import (
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestBudgetCountsShortOutages(t *testing.T) {
	t.Parallel()
	for offset := range time.Duration(2) {
		for halves := time.Duration(1); halves <= 3; halves++ {
			from := hour + offset*sim.ScrapeInterval
			length := halves * sim.ScrapeInterval
			p := newProm(t, outage(1, from, from+length, 1).Series()...)
			p.load(checkout())
			p.skip(from - 2*minute)
			p.run(from + 9*minute)
			p.near(slo.BudgetSeries, 1-length.Minutes()/43.2, 0.01)
		}
	}
}

func TestBudgetCountsTheFirstErrorsOfANewSeries(t *testing.T) {
	t.Parallel()
	for offset := range time.Duration(2) {
		for _, phase := range []time.Duration{0, 17 * time.Second, 34 * time.Second} {
			from := 2*hour + offset*sim.ScrapeInterval
			service := outage(1, from, from+10*minute, 1)
			service.LazyErrors = true
			p := newProm(t, service.Series()...)
			p.Phase = phase
			p.skip(hour)
			p.load(checkout())
			p.skip(from - 2*minute)
			p.run(from + 17*minute)
			p.near(slo.BudgetSeries, 1-10/43.2, 0.01)
		}
	}
}

func TestSeriesOfAGroupEndWithItsWindow(t *testing.T) {
	t.Parallel()
	service := sim.Service{
		Pods: 1, Labels: map[string]string{"cluster": "eu", "host": "a"},
		Rate: sim.Between(0, hour, 10), Failing: sim.Constant(0.015), ScalesToZero: true,
	}
	p := newProm(t, service.Series()...)
	p.load(checkout(oneDay, groupBy("host")))
	p.skipWithTotals(day)
	p.run(day + minute)
	p.near(slo.EventsSeries, 0, 0)
	p.near(slo.BudgetSeries, 0.5, 0.01)
	p.skipWithTotals(day + hour)
	p.run(day + hour + 10*minute)
	p.skipWithTotals(day + 4*hour)
	p.none(`last_over_time({slo!="",host="a"}[2h40m])`)
}

func TestErrorsLeaveTheWindow(t *testing.T) {
	t.Parallel()
	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		p := newProm(t, outage(1, hour, 2*hour, 1).Series()...)
		p.load(checkout(oneDay, func(s *slo.Spec) { s.Accuracy, s.Alerting.Exhausted = accuracy, &slo.Tier{} }))
		skip := map[slo.Accuracy]func(time.Duration){slo.Recorded: p.skipWithTotals, slo.Exact: p.skip}[accuracy]
		skip(day + 50*minute)
		p.run(p.Now + minute)
		p.near(slo.BudgetSeries, 1-60/43.2, 0.01)
		if len(p.firing("alertname", slo.ExhaustedAlert, "cluster", "eu")) != 1 {
			t.Errorf("%s: the budget is spent, and no alert says so", accuracy)
		}
		skip(day + 2*hour + 15*minute)
		p.run(p.Now + minute)
		if p.near(slo.BudgetSeries, 1, 1e-9); len(p.Firing()) > 0 {
			t.Errorf("%s: %v still fires", accuracy, p.Firing()[0].Labels)
		}
	}
}

// The old totals are larger than the new ones, and subtracting them would hide errors.
func TestTotalsBeginAgainAfterAVeryLongPause(t *testing.T) {
	t.Parallel()
	const back = 30 * day
	p := newProm(t, outage(1, 0, 2*month, 0.1).Series()...)
	p.load(checkout())
	p.skipWithTotals(2 * hour)
	p.Jump(back)
	p.must(p.Pause(back + 10*minute))
	p.run(back + 30*minute)
	p.near(slo.BudgetSeries, 1-2/43.2, 0.01)
	p.coverageNear(checkout(), 0, 0.001)
}

func TestExactIsNotFooledByShortRetention(t *testing.T) {
	t.Parallel()
	spec := checkout(oneDay, exact)
	p := newProm(t, outage(1, 0, month, 0.015).Series()...)
	p.Retention = 12 * hour
	p.load(spec)
	p.run(12 * minute)
	p.must(p.Skip(t.Context(), day+hour, sim.Shortcut{Bulk: bothRates, Stepwise: slo.TotalsSeries, Stride: 50}))
	p.run(p.Now + p.Interval)
	p.near(slo.BudgetSeries, 0.5, 0.01)
	p.coverageNear(spec, 0.5, 0.05)
}
