package slo_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// counter is a series in eu that has the value of the last step that has begun,
// and is missing before the first step and during a negative one.
func counter(steps map[time.Duration]float64, name string, pairs ...string) *sim.Series {
	s := sim.Steady(0, name, append(pairs, "cluster", "eu")...)
	s.Value = func(at time.Duration) (float64, bool) {
		latest, v := time.Duration(-1), -1.0
		for from, value := range steps {
			if from <= at && from > latest {
				latest, v = from, value
			}
		}
		return v, v >= 0
	}
	return s
}

// failingCounters has 0.1 good events a second, and failures that follow the steps,
// in the series of each indicator of countingIndicators.
func failingCounters(steps map[time.Duration]float64) []*sim.Series {
	good := func(name string, pairs ...string) *sim.Series {
		return sim.Steady(0.1, name, append(pairs, "cluster", "eu", "result", "ok")...)
	}
	none := map[time.Duration]float64{}
	for at, v := range steps {
		none[at] = min(v, 0)
	}
	return []*sim.Series{
		good("jobs"), good("jobs_done"), good("job_seconds_count"), good("job_seconds_bucket", "le", "1"),
		counter(steps, "jobs", "result", "crash"), counter(steps, "job_seconds_count", "result", "crash"),
		counter(none, "job_seconds_bucket", "result", "crash", "le", "1"),
	}
}

var countingIndicators = map[string]slo.Indicator{
	"errors":               {Ratio: &slo.Ratio{Errors: `jobs{result="crash"}`, Total: "jobs"}},
	"good":                 {Ratio: &slo.Ratio{Good: `jobs{result="ok"}`, Total: "jobs"}},
	"good of another name": {Ratio: &slo.Ratio{Good: "jobs_done", Total: "jobs"}},
	"a bucket as good":     {Ratio: &slo.Ratio{Good: `job_seconds_bucket{le="1"}`, Total: "job_seconds_count"}},
	"latency":              {Latency: &slo.Latency{Histogram: "job_seconds", Threshold: 1}},
}

func TestFirstErrorsOfACounterCountOnce(t *testing.T) {
	t.Parallel()
	const at = 3 * hour
	for name, c := range map[string]struct {
		steps map[time.Duration]float64
		want  float64
	}{
		"appears at 30":                 {map[time.Duration]float64{at: 30}, 30},
		"starts again after a gap":      {map[time.Duration]float64{0: 50, at - hour: -1, at: 30}, 30},
		"returns after 7 minutes":       {map[time.Duration]float64{0: 30, at - 7*minute: -1, at: 30}, 0},
		"returns after 20 minutes":      {map[time.Duration]float64{0: 30, at - 20*minute: -1, at: 30}, 0},
		"returns after 90 minutes":      {map[time.Duration]float64{0: 30, at - 90*minute: -1, at: 30}, 0},
		"an old count under new labels": {map[time.Duration]float64{at: 1e6}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProm(t, failingCounters(c.steps)...)
			p.skip(at - 3*minute)
			var specs []slo.Spec
			for kind, indicator := range countingIndicators {
				for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
					specs = append(specs, checkout(func(s *slo.Spec) {
						s.Name, s.Indicator, s.Accuracy = fmt.Sprint(kind, " ", accuracy), indicator, accuracy
					}))
				}
			}
			p.load(specs...)
			p.run(at + 4*minute)
			for _, s := range specs {
				if paging := len(p.firing("slo", s.Name, "severity", "critical")) > 0; paging != (c.want > 0) {
					t.Errorf("%s: paging = %v", s.Name, paging)
				}
			}
			p.run(at + 7*minute)
			for _, s := range specs {
				own := fmt.Sprintf("{slo=%q}", s.Name)
				p.near("60 * sum_over_time("+slo.ErrorsSeries+own+"[1h])", c.want, 1e-6)
				if spent := p.values(slo.BudgetSeries + own)[0] < 0.95; spent != (c.want > 0) {
					t.Errorf("%s: the budget is %v", s.Name, p.values(slo.BudgetSeries+own))
				}
			}
		})
	}
}

func TestFirstErrorsOfAServiceCount(t *testing.T) {
	t.Parallel()
	p := newProm(t, counter(map[time.Duration]float64{10 * minute: 30}, "jobs", "result", "crash", "op", "csv"))
	p.load(checkout(func(s *slo.Spec) { s.Indicator, s.GroupBy = countingIndicators["errors"], []string{"op"} }))
	p.run(20 * minute)
	p.near("60 * sum_over_time("+slo.ErrorsSeries+"[1h])", 30, 1e-6)
	p.allFinite()
}

func TestGoodAboveTotalCancelsNoErrors(t *testing.T) {
	t.Parallel()
	const good, total = "sum(rate(done[{{.window}}]))", "sum(rate(started[{{.window}}]))"
	for name, indicator := range map[string]slo.Indicator{
		"ratio":                 {Ratio: &slo.Ratio{Good: "done", Total: "started"}},
		"query":                 {Query: &slo.Query{Good: good + " or vector(0)", Total: total}},
		"errors by subtraction": {Query: &slo.Query{Errors: total + " - " + good, Total: total}},
		"latency":               {Latency: &slo.Latency{Histogram: "seconds", Threshold: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// For an hour good runs at twice the total. Then half of all events fail.
			done := func(name string, pairs ...string) *sim.Series {
				s := sim.Steady(0, name, append(pairs, "cluster", "eu")...)
				s.Value = func(at time.Duration) (float64, bool) {
					return 15*min(at, hour).Seconds() + 5*at.Seconds(), true
				}
				return s
			}
			p := newProm(t, done("done"), sim.Steady(10, "started", "cluster", "eu"),
				done("seconds_bucket", "le", "1"), sim.Steady(10, "seconds_count", "cluster", "eu"))
			p.load(checkout(target(99), func(s *slo.Spec) { s.Indicator, s.Accuracy = indicator, slo.Exact }))
			p.skip(hour - 5*minute)
			p.run(hour, func() { p.near(slo.BudgetSeries, 1, 0) })
			p.pageAfter(hour, 21*minute)
			if budget := p.values(slo.BudgetSeries); budget[0] > 0.99 {
				t.Errorf("the budget is %v after the outage", budget)
			}
		})
	}
}
