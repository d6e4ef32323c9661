package slo_test

import (
	"slices"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// These tests run calendars, maintenance, time slices and composites during a rollout, and on a
// ruler like Grafana's.

// The work takes longer than planned, and the edit reaches eu before us.
func TestARolloutOfAWindowPagesNobody(t *testing.T) {
	t.Parallel()
	planned := stretch{10 * minute, hour}
	us := steady(0, planned)
	us.Labels = inUS
	p := newProm(t, slices.Concat(steady(0, planned).Series(), us.Series())...)
	p.Overlaps = true
	windows := rules.Group{Name: "maintenance"}
	apply := func(cluster, duration string) {
		covered, err := slo.Cover(checkout())
		p.must(err)
		schedule, err := slo.NewSchedule(simEpoch.Add(planned.from), duration, "", "")
		p.must(err)
		b, err := slo.GenerateMaintenance(slo.Maintenance{
			Name: "shop/w", Cluster: slo.Cluster{Name: cluster, Label: "cluster", Filter: true},
			Schedule: schedule, SLOs: []slo.Covered{covered}, Now: p.Time(),
		})
		p.must(err)
		windows = joinWith(t, windows, ownership.Key{Kind: "MaintenanceWindow", Name: "shop/w", Cluster: cluster}, b)
		p.must(p.Load(groupOf(generate(t, checkout()).For([]string{"eu", "us"})), windows))
	}
	apply("eu", "30m")
	alone := len(windows.Rules)
	apply("us", "30m")
	p.run(25 * minute)
	for _, cluster := range []string{"eu", "us"} {
		apply(cluster, "50m")
		p.run(p.Now+3*minute, p.silent, func() { p.near("min("+slo.BudgetSeries+")", 1, tight) })
	}
	if len(windows.Rules) != alone {
		t.Errorf("the two clusters have %d rules, and one had %d", len(windows.Rules), alone)
	}
}

// onGrafana makes each rule see the others a minute late, and ends no series.
func (p prom) onGrafana() prom {
	p.Lag, p.EndsNoSeries = minute, true
	return p
}

// On Grafana the totals are late. So an outage across an edge of maintenance, or across the start
// of a period, may count for up to three minutes too many or too few.
const acrossAnEdge = 3 / 43.2

func TestMaintenanceOnGrafana(t *testing.T) {
	t.Parallel()
	planned := stretch{20 * minute, 40 * minute}
	for name, beyond := range map[string]time.Duration{"within it": 0, "outlasting it": 15 * minute} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := steady(0, stretch{planned.from, planned.until + beyond})
			p := newProm(t, service.Series()...).onGrafana()
			p.loadWith(checkout(), once(stretch{planned.from, planned.until - 5*minute})...)
			p.run(planned.from+10*minute, p.silent)
			p.loadWith(checkout(), once(planned)...)
			if p.run(planned.until, p.silent); beyond > 0 {
				t.Log("paged after", p.pageAfter(planned.until, 9*minute))
			} else {
				p.run(planned.until+20*minute, p.silent)
			}
			p.run(planned.until + beyond + 10*minute)
			p.run(p.Now+2*minute, p.budgetNear("", p.budgetOutside(service, month, 99.9, planned), acrossAnEdge))
		})
	}
}

func TestAMonthEndsOnGrafana(t *testing.T) {
	t.Parallel()
	boundary := moment(t, "2026-02-01T00:00:00Z")
	service := steady(0, stretch{boundary - 10*minute, boundary + 10*minute})
	p := newProm(t, service.Series()...).onGrafana()
	p.Jump(boundary - 30*minute)
	p.loadWith(checkout(calendar("Month", "")))
	p.run(boundary + 20*minute)
	p.budgetNear("", func() float64 { return trueBudget(service, stretch{boundary, p.Now}, 28*day, 99.9) },
		acrossAnEdge)()
}

func TestTimeSlicesOnGrafana(t *testing.T) {
	t.Parallel()
	one, outage := stretch{10 * minute, 11 * minute}, stretch{80 * minute, 90 * minute}
	p := newProm(t, latencyGauge([]stretch{one, outage}, nil, nil)).onGrafana()
	p.load(checkout(sliced("", "")))
	p.run(outage.from, p.silent)
	t.Log("paged after", p.pageAfter(outage.from, 6*minute))
	p.run(outage.until + 10*minute)
	p.budgetNear("", func() float64 { return 1 - 11/43.2 }, tight)()
}

func TestACompositeOnGrafana(t *testing.T) {
	t.Parallel()
	outage := stretch{15 * minute, 25 * minute}
	p := newProm(t, slices.Concat(job("search", steady(0).Rate, failing(0)).Series(),
		job("pay", steady(0).Rate, failing(0, outage)).Series())...).onGrafana()
	spec := journey("")
	spec.Window, spec.Target = "30d", 99.9
	for i := range spec.Indicator.Composite.Parts {
		spec.Indicator.Composite.Parts[i].ReportsAbsence = false
	}
	p.load(partSpec("search"), partSpec("pay"), spec)
	p.run(outage.from, p.silent)
	for len(p.firing("severity", "critical", "slo", spec.Name)) == 0 && p.Now < outage.until {
		p.run(p.Now + minute)
	}
	if t.Log("paged after", p.Now-outage.from); p.Now > outage.from+6*minute {
		t.Error("that is too late")
	}
	p.run(outage.until + 12*minute)
	p.budgetNear(`{slo="shop/journey"}`, func() float64 { return 1 - 10/43.2 }, tight)()
}
