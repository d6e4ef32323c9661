package slo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func partSpec(job string) slo.Spec {
	return checkout(oneDay, func(s *slo.Spec) {
		s.Name = "shop/" + job
		s.Indicator.Ratio = &slo.Ratio{
			Errors: `http_requests_total{job="` + job + `",code="500"}`,
			Total:  `http_requests_total{job="` + job + `"}`,
		}
	})
}

func journey(mode string, weights ...float64) slo.Spec {
	c := &slo.Composite{Mode: mode}
	for i, job := range []string{"search", "pay"} {
		if c.Parts = append(c.Parts, slo.Part{Name: "shop/" + job, ReportsAbsence: true}); weights != nil {
			c.Parts[i].Weight = &weights[i]
		}
	}
	return checkout(oneDay, func(s *slo.Spec) { s.Name, s.Indicator = "shop/journey", slo.Indicator{Composite: c} })
}

func job(name string, rate, failing sim.Profile) sim.Service {
	return sim.Service{
		Pods: 1, Labels: map[string]string{"cluster": "eu", "job": name}, Rate: rate, Failing: failing,
		ScalesToZero: true,
	}
}

func TestCompositesAreTrue(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		spec    slo.Spec
		combine func(search, pay float64) float64
	}{
		"All": {journey(""), func(search, pay float64) float64 { return 1 - (1-search)*(1-pay) }},
		"Weighted": {
			journey(slo.ModeWeighted, 1, 3), func(search, pay float64) float64 { return (search + 3*pay) / 4 },
		},
		"Sum": {journey(slo.ModeSum, 0.5, 2), func(search, pay float64) float64 { return search/2 + 2*pay }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outages := []stretch{{hour, hour + 10*minute}, {2 * hour, 2*hour + 6*minute}}
			// One search in twenty leads to a payment, and the third hour is quiet.
			visitors := func(share float64) sim.Profile {
				return func(at time.Duration) float64 { return share * (100 - sim.Between(90*minute, 3*hour, 70)(at)) }
			}
			search, pay := job("search", visitors(1), failing(0.02, outages[0])),
				job("pay", visitors(0.05), failing(0.01, outages[1]))
			journeys := sim.Service{Rate: visitors(1), Failing: func(at time.Duration) float64 {
				return c.combine(search.Failing(at), pay.Failing(at))
			}}
			p := newProm(t, slices.Concat(search.Series(), pay.Series())...)
			p.load(partSpec("search"), partSpec("pay"), c.spec)
			check := p.budgetNear(`{slo="shop/journey"}`, p.budgetOutside(journeys, day, 97), tight)
			for _, at := range []time.Duration{30 * minute, 85 * minute, 4 * hour} {
				p.quickly(at, edgesOf(outages...)...)
				check()
			}
		})
	}
}

func TestACompositesPageNamesThePart(t *testing.T) {
	t.Parallel()
	const start = hour
	p := newProm(t, slices.Concat(job("search", sim.Constant(100), failing(0.0005)).Series(),
		job("pay", sim.Constant(1), sim.Between(start, month, 0.1)).Series())...)
	overAMonth := func(s slo.Spec) slo.Spec { s.Window, s.Target = "30d", 99.9; return s }
	p.load(overAMonth(partSpec("search")), overAMonth(partSpec("pay")), overAMonth(journey("")))
	p.skip(start)
	p.run(start+8*minute, p.silent)
	p.run(start + 9*minute)
	pages := p.firing("severity", "critical", "slo", "shop/journey")
	if len(pages) != 1 || len(p.firing("severity", "critical", "slo", "shop/pay")) != 1 {
		t.Fatalf("want pages for the part and the journey, have %d alerts", len(p.Firing()))
	}
	if a := pages[0].Annotations; a.Get("part") != "shop/pay" ||
		!strings.Contains(a.Get("summary"), "The part that fails most is shop/pay.") {
		t.Errorf("the annotations are %v", a)
	}
}

func TestAMissingPartIsSaid(t *testing.T) {
	t.Parallel()
	const gone, start = 20 * minute, 30 * minute
	for name, c := range map[string]struct{ hasRules, reportsAbsence bool }{
		"its data has gone": {true, true}, "it has no alert for that": {true, false}, "it has no rules": {false, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProm(t, slices.Concat(job("search", sim.Constant(100), sim.Between(start, month, 1)).Series(),
				job("pay", sim.Between(0, gone, 1), sim.Constant(0)).Series())...)
			spec := journey(slo.ModeWeighted, 1, 9)
			spec.Indicator.Composite.Parts[1].ReportsAbsence = c.reportsAbsence
			if p.load(partSpec("search"), spec); c.hasRules {
				p.load(partSpec("search"), partSpec("pay"), spec)
			}
			p.run(start)
			const own = `{slo="shop/journey"}`
			p.none(slo.BudgetSeries + own)
			absent := p.firing("alertname", slo.AbsentAlert, "slo", "shop/journey")
			if len(absent) != 1 || !strings.Contains(absent[0].Annotations.Get("summary"), "from its part shop/pay") {
				t.Fatalf("the alerts for missing data are %v", absent)
			}
			// The other part's outage is not thinned out by it.
			p.run(start + 6*minute)
			p.near(slo.ErrorsSeries+own+" / "+slo.EventsSeries+own, 1, 1e-9)
			if len(p.firing("severity", "critical", "slo", "shop/journey")) != 1 {
				t.Error("no page")
			}
		})
	}
}
