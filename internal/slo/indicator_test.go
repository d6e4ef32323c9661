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
		in(9, "http.requests", "http.status", "200", "k8s.pod", "p"),
		in(1, "http.requests", "http.status", "500", "k8s.pod", "p"),
		in(10, "plain_count"), in(9, "plain_bucket", "le", "1"),
		in(10, "plain_bucket", "le", "10"), in(2, "plain_bucket", "le", "0.1"),
		in(10, "dotted_count"), in(9, "dotted_bucket", "le", "1.0"), in(10, "dotted_bucket", "le", "100"),
		in(10, "large_count"), in(9, "large_bucket", "le", "1e+06"),
		in(10, "small_count"), in(9, "small_bucket", "le", "0.30"), in(1, "small_bucket", "le", "0.03"),
		in(10, "rpc.duration_count"), in(9, "rpc.duration_bucket", "le", "1"),
		{
			Labels: labels.FromStrings("__name__", "native", "cluster", cluster, "host", "a"),
			Histogram: func(at time.Duration) *histogram.FloatHistogram {
				n := at.Seconds() * scale
				// Schema 0 has the buckets (0.5, 1] and (1, 2].
				return &histogram.FloatHistogram{
					Count: 10 * n, Sum: 9 * n,
					PositiveSpans: []histogram.Span{{Length: 2}}, PositiveBuckets: []float64{9 * n, n},
				}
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
	ratio := func(r slo.Ratio) indicatorCase { return indicatorCase{indicator: slo.Indicator{Ratio: &r}, events: 10} }
	query := func(q slo.Query) slo.Indicator { return slo.Indicator{Query: &q} }
	const (
		failed = `sum by (host) (rate(requests{code="500"}[{{.window}}]))`
		all    = `sum by (host) (rate(requests[{{ .window }}]))`
	)
	return map[string]indicatorCase{
		"errors":       ratio(slo.Ratio{Errors: `requests{code="500"}`, Total: "requests"}),
		"good":         ratio(slo.Ratio{Good: `requests{code="200"}`, Total: "requests"}),
		"a bucket":     ratio(slo.Ratio{Good: `dotted_bucket{le="1"}`, Total: "dotted_count"}),
		"UTF-8":        ratio(slo.Ratio{Errors: `{"http.requests","http.status"="500"}`, Total: `{"http.requests"}`}),
		"le 1":         {indicator: latency("plain", 1), events: 10},
		"le 1.0":       {indicator: latency("dotted", 1), events: 10},
		"le 1e+06":     {indicator: latency("large", 1e6), events: 10},
		"le 0.30":      {indicator: latency("small", 0.3), events: 10},
		"UTF-8 bucket": {indicator: latency(`{"rpc.duration"}`, 1), events: 10},
		"native":       {indicator: latency("native", 1), events: 10},
		"probe":        {indicator: slo.Indicator{Probe: &slo.Probe{Success: "probe_success"}}, events: 1.0 / 30},
		"query":        {indicator: query(slo.Query{Errors: failed, Total: all}), events: 10},
		"errorRatio":   {indicator: query(slo.Query{ErrorRatio: failed + " / on (host) " + all}), events: 1},
		"query of good increases": {events: 10, indicator: query(slo.Query{
			Good: `increase(requests{code="200"}[{{.window}}])`, Total: "increase(requests[{{.window}}])",
		})},
		"query with a fallback": {
			indicator: query(slo.Query{Errors: failed + " or vector(0)", Total: all}), events: 10, separate: true,
		},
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
			variants := map[slo.Accuracy][]string{"": nil, slo.Recorded: {"host"}, slo.Exact: {"host"}}
			for accuracy, groupBy := range variants {
				specs = append(specs, checkout(oneDay, target(99.5), func(s *slo.Spec) {
					s.Name, s.Indicator, s.Accuracy, s.GroupBy = "shop/"+string(accuracy), c.indicator, accuracy,
						groupBy
				}))
			}
			p.load(specs...)
			p.skip(3 * hour)
			p.run(p.Now + minute)
			for _, s := range specs {
				own := `{slo="` + s.Name + `",cluster="eu"}`
				p.near(slo.EventsSeries+own, c.events, 1e-6)
				p.near(slo.ErrorsSeries+own, c.events/10, 1e-6)
				p.near(slo.ObjectiveSeries+own, 0.995, 0)
				// A burn rate of 20, for the two hours that are on record or the three that have data.
				hours := 2.0
				if s.Accuracy == slo.Exact || s.Accuracy == "" && (c.separate || c.events == 1) {
					hours = 3
				}
				p.near(slo.BudgetSeries+own, 1-20*hours/24, 0.08)
				p.near(slo.BurnRateSeries+`{window="5m",`+own[1:], 20, 0.01)
				if got := p.firing("slo", s.Name, "cluster", "eu", "alertname", slo.BurnAlert); len(got) != 2 {
					t.Errorf("%s: %d burn alerts, want a page and a ticket", s.Name, len(got))
				}
				if b := generate(t, s); (b.FoldLabel == "") != c.separate || len(b.Rules) != 9 {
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
			s.Name = "good"
			s.Indicator = slo.Indicator{Ratio: &slo.Ratio{Good: `requests{code="204"}`, Total: "requests"}}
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

func TestAQueryIsSaneInItsFirstHour(t *testing.T) {
	t.Parallel()
	const (
		failed = `sum(rate(http_requests_total{code="500"}[{{.window}}]))`
		all    = `sum(rate(http_requests_total[{{.window}}]))`
	)
	for name, query := range map[string]slo.Query{
		"errorRatio": {ErrorRatio: failed + " / " + all},
		"fallback":   {Errors: failed + " or vector(0)", Total: all},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The service is new too. It has a blip, and later seven bad minutes.
			service := outage(1, 0, 0, 0)
			service.Failing = func(at time.Duration) float64 {
				return sim.Between(2*minute, 150*time.Second, 1)(at) + sim.Between(15*minute, 22*minute, 0.5)(at)
			}
			spec := checkout(func(s *slo.Spec) { s.Indicator = slo.Indicator{Query: &query} })
			p := newProm(t, service.Series()...)
			p.load(spec)
			p.run(15*minute, func() { p.none(`ALERTS{alertname="ErrorBudgetBurn"}`) })
			p.pageAfter(15*minute, 2*minute)
			p.run(25 * minute)
			p.near(slo.BudgetSeries, 1-4/43.2, 0.01)
			p.coverageNear(spec, 25.0/43200, 1e-4)
		})
	}
}
