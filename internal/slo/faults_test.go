package slo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// Each test here is a fault that users of another SLO tool have reported.

func twoOf(label string, failing float64) []*sim.Series {
	var out []*sim.Series
	for _, value := range []string{"a", "b"} {
		out = append(out, sim.Service{
			Pods: 1, Labels: map[string]string{"cluster": "eu", label: value},
			Rate: sim.Constant(10), Failing: sim.Constant(failing), LazyErrors: true,
		}.Series()...)
	}
	return out
}

// https://github.com/slok/sloth/issues/231
func TestIdleHourKeepsTheBudget(t *testing.T) {
	t.Parallel()
	service := sim.Service{Pods: 1, Labels: inEU, Failing: sim.Constant(0.005), Rate: func(at time.Duration) float64 {
		return 10 - sim.Between(day, day+hour, 10)(at)
	}}
	p := newProm(t, service.Series()...)
	p.load(checkout(oneDay, target(99)))
	p.skipWithTotals(day + 10*minute)
	p.run(day+70*minute, func() { p.near(slo.BudgetSeries, 0.5, 0.002) })
	p.allFinite()
}

// https://github.com/pyrra-dev/pyrra/issues/663
func TestNoErrorSeriesIsNoErrors(t *testing.T) {
	t.Parallel()
	p := newProm(t, twoOf("handler", 0)...)
	p.load(checkout(func(s *slo.Spec) { s.GroupBy = []string{"handler"} }))
	p.run(10 * minute)
	for _, handler := range []string{`{handler="a"}`, `{handler="b"}`} {
		p.near(slo.ErrorsSeries+handler, 0, 0)
		p.near(slo.EventsSeries+handler, 10, 1e-9)
		p.near(slo.BudgetSeries+handler, 1, 0)
	}
	p.none("ALERTS")
}

// https://github.com/pyrra-dev/pyrra/issues/1502
func TestBucketSpellingChangesMidway(t *testing.T) {
	t.Parallel()
	spelt := func(le string, from, until time.Duration) *sim.Series {
		s := sim.Steady(9, "latency_bucket", "cluster", "eu", "le", le)
		s.Value = func(at time.Duration) (float64, bool) { return 9 * at.Seconds(), at >= from && at < until }
		return s
	}
	p := newProm(t, sim.Steady(10, "latency_count", "cluster", "eu"), spelt("1", 0, hour), spelt("1.0", hour, day))
	p.load(checkout(func(s *slo.Spec) {
		s.Indicator = slo.Indicator{Latency: &slo.Latency{Histogram: "latency", Threshold: 1}}
	}))
	p.run(hour - minute)
	p.near(slo.ErrorsSeries, 1, 1e-9)
	p.run(hour + 10*minute)
	p.near(slo.ErrorsSeries, 1, 1e-9)
}

// https://github.com/pyrra-dev/pyrra/issues/976
func TestAddingAndRemovingGroupBy(t *testing.T) {
	t.Parallel()
	p := newProm(t, twoOf("host", 0.0001)...)
	p.load(checkout())
	p.run(20 * minute)
	p.load(checkout(func(s *slo.Spec) { s.GroupBy = []string{"host"} }))
	p.run(30*minute, func() {
		p.near("count("+slo.BudgetSeries+`{host=~"a|b"})`, 2, 0)
		p.none(`{slo!="",host="",__name__!="` + slo.ObjectiveSeries + `"}`)
	})
	p.load(checkout())
	p.run(40*minute, func() { p.near("count("+slo.BudgetSeries+")", 1, 0) })
}

// https://github.com/pyrra-dev/pyrra/issues/820
func TestAbsentAlert(t *testing.T) {
	t.Parallel()
	quiet := checkout(func(s *slo.Spec) { s.Alerting.Absent.Disabled = true })
	with, without := generate(t, checkout()).Rules, generate(t, quiet).Rules
	if !(rules.Group{Rules: with[:len(with)-1]}).Identical(rules.Group{Rules: without}) {
		t.Error("disabling the absent alert changes more than that rule")
	}

	service := sim.Service{Pods: 1, Labels: inEU, Failing: sim.Constant(0), ScalesToZero: true}
	service.Rate = func(at time.Duration) float64 { return 10 - sim.Between(10*minute, 70*minute, 10)(at) }
	p := newProm(t, service.Series()...)
	p.load(checkout())
	for _, step := range [][2]int{{10, 0}, {12, 0}, {13, 1}, {69, 1}, {71, 0}} {
		want := step[1]
		p.run(time.Duration(step[0]) * minute)
		got := len(p.firing("alertname", slo.AbsentAlert, "cluster", "eu", "severity", "warning"))
		if got != want || len(p.Firing()) != want {
			t.Errorf("at %s, %d absent alerts fire, want %d", p.Now, got, want)
		}
	}
}

// https://github.com/slok/sloth/issues/311
func TestEditsKeepTheHistory(t *testing.T) {
	t.Parallel()
	team := func(name string) func(*slo.Spec) {
		return func(s *slo.Spec) { s.Labels = map[string]string{"team": name} }
	}
	p := newProm(t, outage(1, 10*minute, 20*minute, 1).Series()...)
	p.skip(6 * minute)
	p.load(checkout(target(99), team("a")))
	p.run(hour)
	p.near(slo.BudgetSeries+`{team="a"}`, 1-10.0/432, 0.001)
	spent := 1 - p.values(slo.BudgetSeries)[0]

	p.load(checkout(target(99), team("b")))
	p.run(hour+10*minute, func() {
		p.near(slo.BudgetSeries, 1-spent, 1e-4)
		p.none(`{team="a"}`)
	})
	p.load(checkout(target(99.9), team("b")))
	p.run(hour+20*minute, func() { p.near(slo.BudgetSeries, 1-10*spent, 1e-3) })
}

// https://github.com/slok/sloth/pull/522
func TestSameNameInTwoClusters(t *testing.T) {
	t.Parallel()
	us := checkout(func(s *slo.Spec) { s.Cluster.Name = "us" })
	for _, r := range generate(t, us).Rules {
		expr, err := rules.PromQL.ParseExpr(r.Expr)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range rules.Selectors(expr) {
			if !strings.Contains(s.String(), `cluster="us"`) {
				t.Errorf("%s reads %s", r.Name(), s)
			}
		}
	}
	p := newProm(t, slices.Concat(
		sim.Service{Pods: 1, Labels: inEU, Rate: sim.Constant(10), Failing: sim.Constant(0.1)}.Series(),
		sim.Service{Pods: 1, Labels: inUS, Rate: sim.Constant(10), Failing: sim.Constant(0)}.Series(),
	)...)
	p.load(checkout(), us)
	p.run(10 * minute)
	p.near(slo.ErrorsSeries+`{cluster="eu"}`, 1, 1e-9)
	p.near(slo.ErrorsSeries+`{cluster="us"}`, 0, 0)
}

// https://github.com/slok/sloth/pull/800; TestInvalid has the target of 100.
func TestErrorsWithoutEvents(t *testing.T) {
	t.Parallel()
	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		// The total stands still at first, and again later, while errors go on.
		total := sim.Steady(0, "total", "cluster", "eu")
		total.Value = func(at time.Duration) (float64, bool) {
			return (min(max(at, 10*minute), 20*minute) + max(at, 26*minute)).Seconds(), true
		}
		p := newProm(t, total, sim.Steady(0.01, "failed", "cluster", "eu"))
		p.load(checkout(func(s *slo.Spec) {
			s.Accuracy = accuracy
			s.Indicator = slo.Indicator{
				Query: &slo.Query{Errors: "rate(failed[{{.window}}])", Total: "rate(total[{{.window}}])"},
			}
		}))
		p.run(35 * minute)
		p.allFinite()
	}
}

// https://github.com/pyrra-dev/pyrra/issues/1440
func TestLongWindowsReadNoRawSeries(t *testing.T) {
	t.Parallel()
	spec := checkout(target(98), func(s *slo.Spec) { s.Window, s.Accuracy = "12w", slo.Recorded })
	for _, r := range generate(t, spec).Rules {
		expr, err := rules.PromQL.ParseExpr(r.Expr)
		if err != nil {
			t.Fatal(err)
		}
		parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
			matrix, isMatrix := n.(*parser.MatrixSelector)
			_, isSubquery := n.(*parser.SubqueryExpr)
			isLong := isSubquery || isMatrix && matrix.Range > 5*minute
			if isLong && strings.Contains(n.String(), "http_requests_total") {
				t.Errorf("%s reads %s", r.Name(), n)
			}
			return nil
		})
	}

	// Between the checks for gaps at 15 and 30 minutes, further history costs the same
	// with 900 series as with 2.
	growth := func(pods int) int64 {
		p := newProm(t, outage(pods, 0, day, 0.0001).Series()...)
		p.load(spec)
		cost := func(at time.Duration) int64 {
			p.skipWithTotals(at - minute)
			p.Cost = sim.Cost{}
			p.run(at)
			return p.Cost.Samples
		}
		early := cost(17 * minute)
		return cost(29*minute) - early
	}
	if few, many := growth(1), growth(450); few != many || few <= 0 {
		t.Errorf("12 more minutes of history cost %d samples with 2 series, and %d with 900", few, many)
	}
}

// https://github.com/slok/sloth/issues/241
func TestBudgetWeighsByTraffic(t *testing.T) {
	t.Parallel()
	service := sim.Service{Pods: 1, Labels: inEU, Failing: sim.Between(day/2, month, 0.1)}
	service.Rate = func(at time.Duration) float64 { return 1 + sim.Between(0, day/2, 99)(at) }
	p := newProm(t, service.Series()...)
	p.load(checkout(oneDay, target(99)))
	p.skipWithTotals(day - minute)
	p.run(day)
	p.near(slo.BudgetSeries, 0.901, 0.002)
}

// https://github.com/slok/sloth/issues/156
func TestTextStaysTextAndTemplatesExpand(t *testing.T) {
	t.Parallel()
	const text = "a \"b\" 'c' `d` \\ {{ .Value }} {{{ }} $1 ${x} %s\nsecond line"
	const template = `{{ $labels.cluster }} at {{ $value | printf "%.0f" }}`
	spec := checkout(func(s *slo.Spec) {
		s.Name, s.Description, s.Labels = "shop/"+text, text, map[string]string{"note": text, "utf.8": "ü"}
		s.Alerting.Page.Labels = map[string]string{"tier": text}
		s.Alerting.Annotations = map[string]string{"where": template}
		s.GroupBy = []string{"k8s.pod"}
	})
	if got := generate(t, spec).Rules[6].Annotations["where"]; got != template {
		t.Errorf("the template became %q", got)
	}
	service := outage(1, 0, day, 0.5)
	service.Labels = map[string]string{"cluster": "eu", "k8s.pod": "p"}
	p := newProm(t, service.Series()...)
	p.load(spec)
	p.skip(2 * hour)
	p.run(p.Now + minute)

	pages := p.firing("severity", "critical", "slo", spec.Name, "note", text, "tier", text, "utf.8", "ü", "k8s.pod",
		"p")
	if len(pages) != 1 {
		t.Fatalf("no page has the text in its labels: %v", p.Firing()[0].Labels)
	}
	for name, want := range map[string]string{
		"description": text,
		"where":       "eu at 500",
		"window":      "1h",
		"error_ratio": "50%",
		"summary": "SLO " + spec.Name + " k8s.pod=p in cluster eu is burning its 30d error budget " +
			"500.0 times as fast as its 99.9% target allows. In the last 1h, 50% of events failed, where 0.1% may. " +
			"The budget has run out, and stands at -42.99%.",
	} {
		if got := pages[0].Annotations.Get(name); got != want {
			t.Errorf("%s = %q, want %q", name, got, want)
		}
	}
	budget, err := p.Query(t.Context(), slo.BudgetSeries)
	if err != nil || len(budget) != 1 || budget[0].Metric.Get("note") != text {
		t.Errorf("the budget is %v, %v", budget, err)
	}
}
