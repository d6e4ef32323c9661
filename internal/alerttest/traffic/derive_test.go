package traffic

import (
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/slo"
)

func TestTheRulesMeasureTheDerivedTraffic(t *testing.T) {
	t.Parallel()
	errorsOf := func(errors, total string) slo.Indicator {
		return slo.Indicator{Ratio: &slo.Ratio{Errors: errors, Total: total}}
	}
	goodOf := func(good, total string) slo.Indicator {
		return slo.Indicator{Ratio: &slo.Ratio{Good: good, Total: total}}
	}
	query := func(q slo.Query) slo.Indicator { return slo.Indicator{Query: &q} }
	sum := func(selector string) string { return "sum by (route) (rate(" + selector + "[{{.window}}]))" }
	for name, c := range map[string]struct {
		slo.Indicator
		refusal string
	}{
		"a pattern":            {Indicator: errorsOf(`r{code=~"5.."}`, `r`)},
		"alternatives":         {Indicator: errorsOf(`r{code=~"(5\\d\\d|429)",job=~"a-.+"}`, `r{job=~"a-.+"}`)},
		"a negation":           {Indicator: errorsOf(`r{code!~"[23].."}`, `r{code!~"4.."}`)},
		"a label's absence":    {Indicator: errorsOf(`r{error!=""}`, `r`)},
		"a total of two codes": {Indicator: errorsOf(`r{code="ko"}`, `r{code=~"ok|ko"}`)},
		"two metrics":          {Indicator: errorsOf(`failures{job="a"}`, `requests{job="a"}`)},
		"two jobs":             {Indicator: errorsOf(`failures{job="a"}`, `requests{job="b"}`)},
		"good events":          {Indicator: goodOf(`r{code!~"5.."}`, `r`)},
		"a bucket and a count": {Indicator: goodOf(`d_bucket{le="1",code="200"}`, `d_count`)},
		"two buckets":          {Indicator: goodOf(`d_bucket{le="0.5"}`, `d_bucket{le="+Inf"}`)},
		"a histogram": {Indicator: slo.Indicator{Latency: &slo.Latency{
			Histogram: `d{job="a"}`, Threshold: 2500,
		}}},
		"a native histogram": {Indicator: slo.Indicator{Latency: &slo.Latency{
			Histogram: `d`, Threshold: .3, Native: true,
		}}},
		"a probe": {Indicator: slo.Indicator{Probe: &slo.Probe{Success: `up{job="a"}`}}},
		"a query": {Indicator: query(slo.Query{Errors: sum(`r{code="500"}`), Total: sum(`r`)})},
		"a subtraction": {Indicator: query(slo.Query{
			Errors: sum(`r`) + "-" + sum(`r{ok="y"}`), Total: sum(`r`),
		})},
		"an error ratio": {Indicator: query(slo.Query{ErrorRatio: "1 - " + sum(`ok`) + "/" + sum(`all`)})},
		"a probe's mean": {Indicator: query(slo.Query{
			ErrorRatio: `1 - avg by (route) (avg_over_time(up[{{.window}}]))`,
		})},
		"a misspelt job":  {errorsOf(`r{job="serach",code="500"}`, `r{job="search"}`), "is one of its total"},
		"three selectors": {query(slo.Query{Errors: sum(`a`) + "+" + sum(`b`), Total: sum(`c`)}), "not a ratio"},
		"a scaled query":  {query(slo.Query{Errors: sum(`a`) + "/ 7", Total: sum(`c`)}), "not a ratio"},
	} {
		spec := slo.Spec{
			Name: "a", Target: 99, Indicator: c.Indicator, GroupBy: []string{"route"},
			Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
		}
		if _, err := slo.Generate(spec); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		switch s, err := Derive(t.Context(), spec, nil); {
		case c.refusal != "":
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%s: want a refusal with %q, got %v", name, c.refusal, err)
			}
		case err != nil || !s.isMeasuredBy(t.Context(), spec):
			t.Errorf("%s: the rules do not measure %v: %v", name, s, err)
		}
	}
}
