package slo_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	promrules "github.com/prometheus/prometheus/rules"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

const (
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * hour
	month  = 30 * day
)

var (
	inEU = map[string]string{"cluster": "eu"}
	inUS = map[string]string{"cluster": "us"}
)

// checkout is 99.9 % of requests over 30 days, in cluster eu.
func checkout(edits ...func(*slo.Spec)) slo.Spec {
	s := slo.Spec{
		Name: "shop/checkout", Namespace: "shop", Target: 99.9, Window: "30d",
		Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
		Indicator: slo.Indicator{Ratio: &slo.Ratio{
			Errors: `http_requests_total{job="checkout",code=~"5.."}`,
			Total:  `http_requests_total{job="checkout"}`,
		}},
	}
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

// oneDay has the budget of checkout, 43.2 minutes of outage, in a window that is quick to simulate.
func oneDay(s *slo.Spec) { s.Window, s.Target = "1d", 97 }

func target(percent float64) func(*slo.Spec) { return func(s *slo.Spec) { s.Target = percent } }

func groupBy(labels ...string) func(*slo.Spec) { return func(s *slo.Spec) { s.GroupBy = labels } }

func exact(s *slo.Spec) { s.Accuracy = slo.Exact }

// outage is a service with 100 requests a second, of which a share fails for a time.
func outage(pods int, from, until time.Duration, failing float64) sim.Service {
	return sim.Service{Pods: pods, Labels: inEU, Rate: sim.Constant(100), Failing: sim.Between(from, until, failing)}
}

func generate(t testing.TB, spec slo.Spec) rules.Block {
	t.Helper()
	b, err := slo.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// A prom is a simulated Prometheus that fails the test on any error.
type prom struct {
	*sim.Sim
	t *testing.T
}

func newProm(t *testing.T, series ...*sim.Series) prom {
	t.Helper()
	s, err := sim.New(t.TempDir(), series...)
	if err != nil {
		t.Fatal(err)
	}
	p := prom{s, t}
	t.Cleanup(func() { p.must(s.Close()) })
	return p
}

func (p prom) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// load puts the SLOs in one group.
func (p prom) load(specs ...slo.Spec) {
	p.t.Helper()
	g := rules.Group{Name: "checkout"}
	for _, spec := range specs {
		g.Rules = append(g.Rules, generate(p.t, spec).Rules...)
	}
	p.must(p.Load(g))
}

var bothRates = []string{slo.EventsSeries, slo.ErrorsSeries}

// skip passes time quickly, and records only the two rates. That is all that a page reads.
func (p prom) skip(until time.Duration) {
	p.t.Helper()
	p.must(p.Skip(p.t.Context(), until, sim.Shortcut{Bulk: bothRates}))
}

// skipWithTotals also records the totals, at every fourth evaluation.
func (p prom) skipWithTotals(until time.Duration) {
	p.t.Helper()
	p.must(p.Skip(p.t.Context(), until, sim.Shortcut{Bulk: bothRates, Stepwise: slo.TotalsSeries, Stride: 4}))
}

// run evaluates all rules until a time, and calls each after every evaluation.
func (p prom) run(until time.Duration, each ...func()) {
	p.t.Helper()
	for p.Now+p.Interval <= until {
		p.must(p.Step(p.t.Context()))
		for _, f := range each {
			f()
		}
	}
}

func (p prom) values(expr string) []float64 {
	p.t.Helper()
	v, err := p.Query(p.t.Context(), expr)
	p.must(err)
	var out []float64
	for _, s := range v {
		out = append(out, s.F)
	}
	return out
}

// near checks that an expression gives one value, close to want.
func (p prom) near(expr string, want, tolerance float64) {
	p.t.Helper()
	if got := p.values(expr); len(got) != 1 || !(math.Abs(got[0]-want) <= tolerance) {
		p.t.Fatalf("at %s, %s = %v, want %v ± %v", p.Now, expr, got, want, tolerance)
	}
}

func (p prom) none(expr string) {
	p.t.Helper()
	if got := p.values(expr); len(got) > 0 {
		p.t.Fatalf("at %s, %s = %v, want no result", p.Now, expr, got)
	}
}

// allFinite checks every sample that has been recorded. NaN and Inf survive a sum.
func (p prom) allFinite() {
	p.t.Helper()
	for _, series := range append(bothRates, slo.ObjectiveSeries, slo.TotalsSeries, slo.BudgetSeries) {
		sums := p.values("sum_over_time(" + series + "[100d])")
		notFinite := func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }
		if len(sums) == 0 || slices.ContainsFunc(sums, notFinite) {
			p.t.Errorf("the sums of %s are %v, want finite numbers", series, sums)
		}
	}
}

// reading is what the provider would show in the status.
func (p prom) reading(spec slo.Spec) slo.Reading {
	p.t.Helper()
	result, err := p.Query(p.t.Context(), slo.ReadingsQuery())
	p.must(err)
	var samples model.Vector
	for _, s := range result {
		metric := model.Metric{}
		for k, v := range s.Metric.Map() {
			metric[model.LabelName(k)] = model.LabelValue(v)
		}
		samples = append(samples, &model.Sample{Metric: metric, Value: model.SampleValue(s.F)})
	}
	window, err := model.ParseDuration(spec.Window)
	p.must(err)
	return slo.Read(samples, spec.Cluster).InWindow(time.Duration(window), p.Time())
}

func (p prom) coverageNear(spec slo.Spec, want, tolerance float64) {
	p.t.Helper()
	if got := p.reading(spec).Coverage; got == nil {
		p.t.Fatalf("at %s there is no coverage", p.Now)
	} else if math.Abs(*got-want) > tolerance {
		p.t.Fatalf("at %s the coverage is %v, want %v", p.Now, *got, want)
	}
}

// firing lists the firing alerts that have all of the label pairs.
func (p prom) firing(pairs ...string) []*promrules.Alert {
	return slices.DeleteFunc(p.Firing(), func(a *promrules.Alert) bool {
		for pair := range slices.Chunk(pairs, 2) {
			if a.Labels.Get(pair[0]) != pair[1] {
				return true
			}
		}
		return false
	})
}

func (p prom) paging() bool { return len(p.firing("severity", "critical")) > 0 }

// pageAfter runs until the page fires, and gives the time since start.
func (p prom) pageAfter(start, limit time.Duration) time.Duration {
	p.t.Helper()
	for !p.paging() {
		if p.Now+p.Interval > start+limit {
			p.t.Fatalf("no page within %s", limit)
		}
		p.must(p.Step(p.t.Context()))
	}
	return p.Now - start
}
