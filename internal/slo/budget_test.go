package slo_test

import (
	"math"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// daily gives one value from 06:00 to 22:00, and another at night.
func daily(daytime, night float64) sim.Profile {
	return func(at time.Duration) float64 {
		if h := at % day; h >= 6*hour && h < 22*hour {
			return daytime
		}
		return night
	}
}

// Each case has a month of its own traffic, and then an outage of 10.5 minutes.
func TestBudgetIsTrue(t *testing.T) {
	t.Parallel()
	const start, end = month + 12*hour + minute, month + 12*hour + 11*minute + 30*time.Second
	steady, some := sim.Constant(100), sim.Constant(0.0003)
	for name, c := range map[string]struct {
		service sim.Service
		// born is when the SLO is created.
		born  time.Duration
		phase time.Duration
	}{
		"no error series yet":   {service: sim.Service{Rate: steady, Failing: sim.Constant(0), LazyErrors: true}},
		"counter resets":        {service: sim.Service{Rate: steady, Failing: some, RestartEvery: 6 * hour}, phase: 13 * time.Second},
		"idle nights":           {service: sim.Service{Rate: daily(100, 0), Failing: some}, phase: 30 * time.Second},
		"scale to zero":         {service: sim.Service{Rate: daily(100, 0), Failing: some, ScalesToZero: true, LazyErrors: true}},
		"errors at quiet hours": {service: sim.Service{Rate: daily(100, 1), Failing: daily(0, 0.1)}, phase: 59 * time.Second},
		"minutes old":           {service: sim.Service{Rate: steady, Failing: sim.Constant(0)}, born: start - 3*minute},
		"a day old":             {service: sim.Service{Rate: daily(100, 20), Failing: sim.Constant(0)}, born: start - day},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service, background := c.service, c.service.Failing
			service.Pods, service.Labels = 50, inEU
			service.Failing = func(at time.Duration) float64 { return max(background(at), sim.Between(start, end, 1)(at)) }

			p := newProm(t, service.Series()...)
			p.Phase = c.phase
			p.skip(c.born)
			p.load(checkout())
			p.skip(start - 15*minute)
			var during, after float64
			p.run(end+30*minute, func() {
				truth := service.Budget(p.Now, month, 99.9)
				// The 5m rates take five minutes to forget the last error.
				tolerance, worst := 0.01, &after
				if p.Now > start && p.Now <= end+5*minute || c.born > 0 {
					tolerance, worst = 0.05, &during
				}
				p.near(slo.BudgetSeries, truth, tolerance)
				*worst = max(*worst, math.Abs(p.values(slo.BudgetSeries)[0]-truth))
			})
			p.allFinite()
			t.Logf("largest error: %.4f during the outage or on a new SLO, %.4f otherwise", during, after)
		})
	}
}

// The budget samples the error rate every two minutes, so try short outages at
// every alignment to that.
func TestBudgetCountsShortOutages(t *testing.T) {
	t.Parallel()
	for offset := range time.Duration(4) {
		for halves := time.Duration(1); halves <= 4; halves++ {
			from := 7*hour + offset*sim.ScrapeInterval
			length := halves * sim.ScrapeInterval
			p := newProm(t, outage(1, from, from+length, 1).Series()...)
			p.load(checkout())
			p.skip(from + 10*minute)
			p.run(p.Now+2*minute, func() { p.near(slo.BudgetSeries, 1-length.Minutes()/43.2, 0.01) })
		}
	}
}

func TestBudgetCountsTheFirstErrorsOfANewSeries(t *testing.T) {
	t.Parallel()
	for offset := range time.Duration(4) {
		for halves := time.Duration(20); halves < 24; halves++ {
			from := day + offset*sim.ScrapeInterval
			length := halves * sim.ScrapeInterval
			service := outage(1, from, from+length, 1)
			service.LazyErrors = true
			p := newProm(t, service.Series()...)
			p.Phase = halves % 3 * 17 * time.Second
			p.skip(day - hour)
			p.load(checkout())
			p.skip(from + 20*minute)
			p.run(p.Now+2*minute, func() { p.near(slo.BudgetSeries, 1-length.Minutes()/43.2, 0.015) })
		}
	}
}

func TestAnOldCounterUnderNewLabelsIsNoOutage(t *testing.T) {
	t.Parallel()
	renamed := sim.Steady(0.01, "http_requests_total", "job", "checkout", "cluster", "eu", "code", "503")
	count := renamed.Value
	renamed.Value = func(at time.Duration) (float64, bool) {
		v, _ := count(at)
		return 1e6 + v, at > hour
	}
	p := newProm(t, append(outage(1, 0, 0, 0).Series(), renamed)...)
	p.load(checkout())
	p.skip(hour)
	p.run(hour+10*minute, func() { p.near(slo.ErrorsSeries, 0.005, 0.0051) })
}

func TestBudgetWhileScaledToZero(t *testing.T) {
	t.Parallel()
	service := sim.Service{Pods: 1, Labels: map[string]string{"cluster": "eu", "host": "a"}, Rate: daily(100, 0), Failing: sim.Constant(0.0005), ScalesToZero: true}
	for _, groupBy := range [][]string{nil, {"host"}} {
		p := newProm(t, service.Series()...)
		p.load(checkout(func(s *slo.Spec) { s.Window, s.GroupBy = "2d", groupBy }))
		p.skip(3*day + 3*hour)
		p.run(p.Now + minute)
		p.near(slo.EventsSeries, 0, 0)
		p.near(slo.BudgetSeries, 0.5, 0.01)
	}
}

func TestSeriesOfAGroupEndWithItsWindow(t *testing.T) {
	t.Parallel()
	service := sim.Service{Pods: 1, Labels: map[string]string{"cluster": "eu", "host": "a"}, Rate: sim.Between(0, hour, 10), Failing: sim.Constant(0), ScalesToZero: true}
	p := newProm(t, service.Series()...)
	p.load(checkout(func(s *slo.Spec) { s.Window, s.GroupBy = "1d", []string{"host"} }))
	p.skip(day)
	p.near(slo.EventsSeries, 0, 0)
	p.skip(day + 2*hour)
	p.none(slo.EventsSeries)
}

func TestErrorsLeaveTheWindow(t *testing.T) {
	t.Parallel()
	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		p := newProm(t, outage(1, day, day+5*minute, 1).Series()...)
		p.load(checkout(func(s *slo.Spec) {
			s.Window, s.Accuracy, s.Alerting.Exhausted = "2d", accuracy, &slo.Tier{}
		}))
		p.skip(3*day - 10*minute)
		p.run(p.Now + minute)
		p.near(slo.BudgetSeries, 1-5/2.88, 0.1)
		if len(p.firing("alertname", slo.ExhaustedAlert, "cluster", "eu")) != 1 {
			t.Errorf("%s: the budget is spent, and no alert says so", accuracy)
		}
		p.run(3*day + 15*minute)
		if p.near(slo.BudgetSeries, 1, 0); len(p.Firing()) > 0 {
			t.Errorf("%s: %v still fires", accuracy, p.Firing()[0].Labels)
		}
	}
}
