package slo_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// The tests of calendars, maintenance, time slices and composites compare the recorded budget
// with one that is worked out here, from the simulated events alone.

// simEpoch is the time at which a simulation starts.
var simEpoch = (&sim.Sim{}).Time()

// moment gives a time of the calendar as a simulation counts it.
func moment(t *testing.T, text string) time.Duration {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at.Sub(simEpoch)
}

// A stretch is the time from one moment of a simulation until another.
type stretch struct{ from, until time.Duration }

func within(at time.Duration, stretches ...stretch) bool {
	return slices.ContainsFunc(stretches, func(s stretch) bool { return at >= s.from && at < s.until })
}

// failing is a share of failures, and all of them during the outages.
func failing(share float64, outages ...stretch) sim.Profile {
	return func(at time.Duration) float64 {
		if within(at, outages...) {
			return 1
		}
		return share
	}
}

// trueBudget is 1, less the errors of the time on record, divided by those that the whole
// length allows at its mean traffic. The time of maintenance counts for nothing.
func trueBudget(s sim.Service, record stretch, length time.Duration, target float64, maintenance ...stretch) float64 {
	var events, failed float64
	var counted time.Duration
	const step = sim.ScrapeInterval
	for at := record.from.Truncate(step); at+step <= record.until; at += step {
		if within(at, maintenance...) {
			length -= step
			continue
		}
		events, failed, counted = events+s.Rate(at), failed+s.Rate(at)*s.Failing(at), counted+step
	}
	if events == 0 {
		return 1
	}
	return 1 - failed/(events*length.Seconds()/counted.Seconds()*(1-target/100))
}

// budgetNear compares the budget with the truth, and logs the largest error at the test's end.
func (p prom) budgetNear(selector string, truth func() float64, tolerance float64) func() {
	var worst float64
	p.t.Cleanup(func() { p.t.Logf("largest error: %.4f where %v is allowed", worst, tolerance) })
	return func() {
		p.t.Helper()
		want := truth()
		p.near(slo.BudgetSeries+selector, want, tolerance)
		worst = max(worst, math.Abs(p.values(slo.BudgetSeries + selector)[0]-want))
	}
}

// silent fails the test if a burn alert fires.
func (p prom) silent() {
	p.t.Helper()
	if alerts := p.firing("alertname", slo.BurnAlert); len(alerts) > 0 {
		p.t.Fatalf("at %s, %v fires with a burn rate of %v", p.Now, alerts[0].Labels, alerts[0].Value)
	}
}

// A window is a MaintenanceWindow. It occurs once, unless it has a rule.
type window struct {
	stretch
	rule string
}

func once(stretches ...stretch) (out []window) {
	for _, s := range stretches {
		out = append(out, window{stretch: s})
	}
	return out
}

// loadWith loads an SLO, and a group for each window that selects it, as the provider would write them now.
func (p prom) loadWith(spec slo.Spec, windows ...window) {
	p.t.Helper()
	groups := []rules.Group{{Name: "checkout", Rules: generate(p.t, spec).Rules}}
	covered, err := slo.Cover(spec)
	p.must(err)
	for i, w := range windows {
		schedule, err := slo.NewSchedule(simEpoch.Add(w.from), (w.until - w.from).String(), w.rule, "")
		p.must(err)
		name := "shop/" + string(rune('a'+i))
		b, err := slo.GenerateMaintenance(slo.Maintenance{
			Name: name, Cluster: spec.Cluster, Schedule: schedule, SLOs: []slo.Covered{covered}, Now: p.Time(),
		})
		p.must(err)
		groups = append(groups, rules.Group{Name: name, Rules: b.Rules})
		covered.Others = append(covered.Others, schedule)
	}
	// A ruler ends the series of a rule that has gone. The simulation does so only within a group that stays.
	for i := len(windows); i < 4; i++ {
		groups = append(groups, rules.Group{Name: "shop/" + string(rune('a'+i))})
	}
	p.must(p.Load(groups...))
}

// quickly passes time, and evaluates every rule around each of the moments.
func (p prom) quickly(until time.Duration, moments ...time.Duration) {
	p.t.Helper()
	for _, at := range slices.Sorted(slices.Values(moments)) {
		if at+8*minute > p.Now && at < until {
			p.skipWithTotals(at - 3*minute)
			p.run(min(at+8*minute, until))
		}
	}
	p.skipWithTotals(until - 3*minute)
	p.run(until)
}

func edgesOf(stretches ...stretch) (out []time.Duration) {
	for _, s := range stretches {
		out = append(out, s.from, s.until)
	}
	return out
}

func groupOf(blocks ...rules.Block) rules.Group {
	g := rules.Group{Name: "g"}
	for _, b := range blocks {
		g.Rules = append(g.Rules, b.Rules...)
	}
	return g
}
