package slo_test

import (
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// indicatorSeries has, for each kind of indicator, 10 events a second of which
// one fails, in the given cluster.
func indicatorSeries(cluster string, scale float64) []*sim.Series {
	in := func(rate float64, name string, pairs ...string) *sim.Series {
		return sim.Steady(rate*scale, name, append(pairs, "cluster", cluster, "host", "a")...)
	}
	return []*sim.Series{
		in(9, "requests", "code", "200"), in(1, "requests", "code", "500"),
		in(9, "http.requests", "http.status", "200", "k8s.pod", "p"), in(1, "http.requests", "http.status", "500", "k8s.pod", "p"),
		in(10, "plain_count"), in(9, "plain_bucket", "le", "1"), in(10, "plain_bucket", "le", "10"), in(2, "plain_bucket", "le", "0.1"),
		in(10, "dotted_count"), in(9, "dotted_bucket", "le", "1.0"), in(10, "dotted_bucket", "le", "100"),
		in(10, "large_count"), in(9, "large_bucket", "le", "1e+06"),
		in(10, "small_count"), in(9, "small_bucket", "le", "0.30"), in(1, "small_bucket", "le", "0.03"),
		in(10, "rpc.duration_count"), in(9, "rpc.duration_bucket", "le", "1"),
		{
			Labels: labels.FromStrings("__name__", "native", "cluster", cluster, "host", "a"),
			Histogram: func(at time.Duration) *histogram.FloatHistogram {
				n := at.Seconds() * scale
				// Schema 0 has the buckets (0.5, 1] and (1, 2].
				return &histogram.FloatHistogram{Count: 10 * n, Sum: 9 * n, PositiveSpans: []histogram.Span{{Length: 2}}, PositiveBuckets: []float64{9 * n, n}}
			},
		},
		{
			Labels: labels.FromStrings("__name__", "probe_success", "cluster", cluster, "host", "a"),
			Value: func(at time.Duration) (float64, bool) {
				return min(float64(at/sim.ScrapeInterval%10), 1), true
			},
		},
	}
}

type indicatorCase struct {
	indicator slo.Indicator
	events    float64
	// separate is set if the rules cannot fold.
	separate bool
}

func indicatorCases() map[string]indicatorCase {
	latency := func(h string, threshold float64) slo.Indicator {
		return slo.Indicator{Latency: &slo.Latency{Histogram: h, Threshold: threshold, Native: h == "native"}}
	}
	const failed, all = `sum by (host) (rate(requests{code="500"}[{{.window}}]))`, `sum by (host) (rate(requests[{{ .window }}]))`
	return map[string]indicatorCase{
		"errors":       {indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: `requests{code="500"}`, Total: "requests"}}, events: 10},
		"good":         {indicator: slo.Indicator{Ratio: &slo.Ratio{Good: `requests{code="200"}`, Total: "requests"}}, events: 10},
		"UTF-8":        {indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: `{"http.requests","http.status"="500"}`, Total: `{"http.requests"}`}}, events: 10},
		"le 1":         {indicator: latency("plain", 1), events: 10},
		"le 1.0":       {indicator: latency("dotted", 1), events: 10},
		"le 1e+06":     {indicator: latency("large", 1e6), events: 10},
		"le 0.30":      {indicator: latency("small", 0.3), events: 10},
		"UTF-8 bucket": {indicator: latency(`{"rpc.duration"}`, 1), events: 10},
		"native":       {indicator: latency("native", 1), events: 10},
		"probe":        {indicator: slo.Indicator{Probe: &slo.Probe{Success: "probe_success"}}, events: 1.0 / 30},
		"query":        {indicator: slo.Indicator{Query: &slo.Query{Errors: failed, Total: all}}, events: 10},
		"query of good increases": {events: 10, indicator: slo.Indicator{Query: &slo.Query{
			Good: `increase(requests{code="200"}[{{.window}}])`, Total: "increase(requests[{{.window}}])",
		}}},
		"query with a fallback": {indicator: slo.Indicator{Query: &slo.Query{Errors: failed + " or vector(0)", Total: all}}, events: 10, separate: true},
		"errorRatio":            {indicator: slo.Indicator{Query: &slo.Query{ErrorRatio: failed + " / on (host) " + all}}, events: 1},
	}
}

func TestEveryIndicatorMeasuresItsOwnCluster(t *testing.T) {
	t.Parallel()
	for name, c := range indicatorCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProm(t, append(indicatorSeries("eu", 1), indicatorSeries("us", 7)...)...)
			p.skip(hour)
			var specs []slo.Spec
			for _, accuracy := range []slo.Accuracy{"", slo.Recorded, slo.Exact} {
				for _, groupBy := range [][]string{nil, {"host"}} {
					specs = append(specs, checkout(func(s *slo.Spec) {
						s.Name = string(accuracy) + "/" + strings.Join(groupBy, "")
						s.Indicator, s.Accuracy, s.GroupBy, s.Target, s.Window = c.indicator, accuracy, groupBy, 99.5, "1d"
					}))
				}
			}
			p.load(specs...)
			p.skip(day + 2*hour)
			p.run(p.Now + 3*minute)
			for _, s := range specs {
				own := `{slo="` + s.Name + `",cluster="eu"}`
				p.near(slo.EventsSeries+own, c.events, 1e-6)
				p.near(slo.ErrorsSeries+own, c.events/10, 1e-6)
				p.near(slo.ObjectiveSeries+own, 0.995, 0)
				p.near(slo.BudgetSeries+own, -19, 0.05)
				if got := p.firing("slo", s.Name, "cluster", "eu", "alertname", slo.BurnAlert); len(got) != 2 {
					t.Errorf("%s: %d burn alerts, want a page and a ticket", s.Name, len(got))
				}
				if b := generate(t, s); (b.FoldLabel == "") != c.separate || len(b.Rules) != 7 {
					t.Errorf("%s: %d rules, fold label %q", s.Name, len(b.Rules), b.FoldLabel)
				}
			}
			p.none(`{slo!="",cluster!="eu"}`)
			p.none(`ALERTS{alertname="SLOMetricAbsent"}`)
		})
	}
}

func TestDefaultAccuracy(t *testing.T) {
	t.Parallel()
	for query, exact := range map[string]bool{
		"sum(rate(a[{{.window}}]))":                                 false,
		"sum(rate(a[{{.window}}])) + 2 * sum(rate(c[{{.window}}]))": false,
		"histogram_count(sum(rate(a[{{.window}}])))":                false,
		"sum(rate(a[{{.window}}])) or vector(0)":                    true,
		"max(rate(a[{{.window}}]))":                                 true,
		"sum(rate(a[{{.window}}])) + 1":                             true,
		"sum(rate(a[{{.window}}])) > 0":                             true,
		"sum(increase(a[{{.window}}]))":                             true,
	} {
		b := generate(t, checkout(func(s *slo.Spec) {
			s.Indicator = slo.Indicator{Query: &slo.Query{Errors: query, Total: "sum(rate(b[{{.window}}]))"}}
		}))
		if got := strings.Contains(b.Rules[3].Expr, `a{cluster="eu"}[30d]`); got != exact {
			t.Errorf("%s: the budget reads raw series = %v", query, got)
		}
	}
}

func TestMissingSeries(t *testing.T) {
	t.Parallel()
	p := newProm(t, indicatorSeries("eu", 1)...)
	p.load(
		checkout(func(s *slo.Spec) {
			s.Name, s.Indicator = "good", slo.Indicator{Ratio: &slo.Ratio{Good: `requests{code="204"}`, Total: "requests"}}
		}),
		checkout(func(s *slo.Spec) {
			s.Name, s.Indicator = "bucket", slo.Indicator{Latency: &slo.Latency{Histogram: "plain", Threshold: 2}}
		}),
	)
	p.run(10 * minute)
	// No good events means that all have failed.
	p.near(slo.ErrorsSeries+`{slo="good"}`, 10, 1e-6)
	// A bucket that does not exist is no data, and says so.
	p.none(slo.ErrorsSeries + `{slo="bucket"}`)
	p.none(slo.BudgetSeries + `{slo="bucket"}`)
	if got := p.firing("slo", "bucket"); len(got) != 1 || got[0].Labels.Get("alertname") != slo.AbsentAlert {
		t.Errorf("want only the absent alert, have %d alerts", len(got))
	}
}

func TestScopesAndClusterLabels(t *testing.T) {
	t.Parallel()
	ratio := indicatorCases()["errors"].indicator
	p := newProm(t, append(indicatorSeries("eu", 1), indicatorSeries("us", 2)...)...)
	with := func(name string, c slo.Cluster, groupBy ...string) slo.Spec {
		return checkout(func(s *slo.Spec) { s.Name, s.Indicator, s.Cluster, s.GroupBy = name, ratio, c, groupBy })
	}
	fleet := slo.Cluster{Label: "cluster", Filter: true}
	p.load(
		with("both", fleet), with("both", slo.Cluster{Name: "eu", Label: "cluster", Filter: true}),
		with("grouped", fleet, "cluster"),
		with("stamped", slo.Cluster{Name: "ap", Label: "cluster"}),
		with("by host", slo.Cluster{Name: "a", Label: "host", Filter: true}),
	)
	p.run(10 * minute)
	p.near(slo.EventsSeries+`{slo="both",cluster=""}`, 30, 1e-6)
	p.near(slo.EventsSeries+`{slo="both",cluster="eu"}`, 10, 1e-6)
	p.near(`count(`+slo.BudgetSeries+`{slo="both"})`, 2, 0)
	p.near(slo.EventsSeries+`{slo="grouped",cluster="us"}`, 20, 1e-6)
	p.near(slo.EventsSeries+`{slo="stamped",cluster="ap"}`, 30, 1e-6)
	p.near(slo.ErrorsSeries+`{slo="by host",host="a",cluster=""}`, 3, 1e-6)
}
