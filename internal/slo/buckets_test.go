package slo_test

import (
	"fmt"
	"testing"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// boundIndicators count the requests that are 2xx and within a bound as good.
func boundIndicators(le string) map[string]slo.Indicator {
	bucket := `rpc_ms_bucket{status=~"2..",` + le + `}`
	rate := func(selector string) string { return "sum(rate(" + selector + "[{{.window}}]))" }
	good, total := rate(bucket), rate("rpc_ms_count")
	return map[string]slo.Indicator{
		"ratio":           {Ratio: &slo.Ratio{Good: bucket, Total: "rpc_ms_count"}},
		"ratio of +Inf":   {Ratio: &slo.Ratio{Good: bucket, Total: `rpc_ms_bucket{le="+Inf"}`}},
		"query of good":   {Query: &slo.Query{Good: good, Total: total}},
		"query of errors": {Query: &slo.Query{Errors: total + " - (" + good + " or vector(0))", Total: total}},
		"errorRatio":      {Query: &slo.Query{ErrorRatio: "1 - (" + good + " or vector(0)) / " + total}},
	}
}

// histogramOf has 10 requests a second, of which 9 are within the bound.
func histogramOf(le, status, pod string) []*sim.Series {
	in := func(rate float64, name string, pairs ...string) *sim.Series {
		return sim.Steady(rate, name, append(pairs, "cluster", "eu", "status", status, "pod", pod)...)
	}
	return []*sim.Series{in(10, "rpc_ms_count"), in(10, "rpc_ms_bucket", "le", "+Inf"),
		in(9, "rpc_ms_bucket", "le", le)}
}

func TestABoundInASelector(t *testing.T) {
	t.Parallel()
	const noData = -1
	for _, c := range []struct {
		written, stored, status string
		ratio                   float64
	}{
		{`le="2500"`, "2500.0", "200", 0.1},
		{`le="2500.0"`, "2500", "200", 0.1},
		{`le=~"0.5"`, "0.50", "200", 0.1},
		{`le="1000000"`, "1e+06", "200", 0.1},
		{`le="2.5e7"`, "2.5E7", "200", 0.1},
		{`le="2500"`, "25000", "200", noData},
		// The bucket exists, and no request is good.
		{`le="2500"`, "2500.0", "503", 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			p := newProm(t, histogramOf(c.stored, c.status, "a")...)
			var specs []slo.Spec
			for name, indicator := range boundIndicators(c.written) {
				for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
					specs = append(specs, checkout(func(s *slo.Spec) {
						s.Name, s.Indicator, s.Accuracy = fmt.Sprint(name, " ", accuracy), indicator, accuracy
					}))
				}
			}
			p.skip(20 * minute)
			p.load(specs...)
			p.run(23 * minute)
			for _, s := range specs {
				own := fmt.Sprintf("{slo=%q}", s.Name)
				if c.ratio != noData {
					p.near(slo.ErrorsSeries+own+" / "+slo.EventsSeries+own, c.ratio, 1e-9)
					continue
				}
				p.none(slo.ErrorsSeries + own)
				p.none(slo.BudgetSeries + own)
				if got := p.firing("slo", s.Name); len(got) != 1 || got[0].Labels.Get("alertname") != slo.AbsentAlert {
					t.Errorf("%s: want only the absent alert, have %d alerts", s.Name, len(got))
				}
			}
		})
	}
}

func TestATargetWithoutTheBucketIsNotSlow(t *testing.T) {
	t.Parallel()
	p := newProm(t, append(histogramOf("2500", "200", "old"), histogramOf("3000", "200", "new")...)...)
	p.load(checkout(func(s *slo.Spec) { s.Indicator = boundIndicators(`le="2500"`)["ratio"] }))
	p.run(10 * minute)
	p.near(slo.ErrorsSeries, 1, 1e-9)
}
