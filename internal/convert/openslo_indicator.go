package convert

import (
	"cmp"

	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

type openRatio struct {
	Counter     *bool       `yaml:"counter"`
	Incremental *bool       `yaml:"incremental"`
	Good        *openMetric `yaml:"good"`
	Bad         *openMetric `yaml:"bad"`
	Total       *openMetric `yaml:"total"`
	Raw         *openMetric `yaml:"raw"`
	RawType     string      `yaml:"rawType"`
}

type openMetric struct {
	// The fields of v1alpha.
	Source    string `yaml:"source"`
	QueryType string `yaml:"queryType"`
	Query     string `yaml:"query"`

	MetricSource struct {
		Ref  string               `yaml:"metricSourceRef"`
		Type string               `yaml:"type"`
		Spec map[string]yaml.Node `yaml:"spec"`
	} `yaml:"metricSource"`
}

// openIndicator reads an SLO's own indicator, or the SLI that it refers to.
func (u unitBuilder) openIndicator(ref string, p *v1alpha1.SLOParameters) {
	sli := u.in("indicator.spec")
	if ref != "" {
		d, ok := u.useOne("indicatorRef", u.named("SLI", ref))
		if !ok {
			u.fail("indicatorRef",
				"names the SLI %q, which is not in the input, or is in another namespace; add its file", ref)
			return
		}
		sli = u.from(d, "spec")
	}
	switch {
	case sli.has("ratioMetric"):
		sli.in("ratioMetric").openRatio(p)
	case sli.has("thresholdMetric") || u.has("indicator.thresholdMetric"):
		sli.fail("thresholdMetric", "threshold metrics have no counterpart; "+
			"use indicator.latency for a histogram, or record a 0/1 gauge and use indicator.probe")
	default:
		sli.fail("ratioMetric", "is missing; add it")
	}
}

func (u unitBuilder) openRatio(p *v1alpha1.SLOParameters) {
	var in openRatio
	if !u.decode(&in, input.Warning) {
		return
	}
	switch {
	case in.Raw != nil:
		q := u.in("raw").openQuery(*in.Raw).withRange("avg_over_time", parser.AVG)
		if in.RawType != "success" && in.RawType != "failure" {
			u.fail("rawType", "is %q; use success or failure", in.RawType)
		}
		p.Indicator, p.GroupBy = u.ratioIndicator("raw", in.RawType == "success", q), u.grouping("raw", q)
	case in.Total == nil || (in.Good == nil) == (in.Bad == nil):
		u.fail("", "set total with one of good and bad, or raw alone")
	default:
		field := "bad"
		if in.Good != nil {
			field = "good"
		}
		some, all := u.in(field).openQuery(*cmp.Or(in.Good, in.Bad)), u.in("total").openQuery(*in.Total)
		function := u.rangeFunction(cmp.Or(in.Counter, in.Incremental), some, all)
		part, total := some.withRange(function, parser.SUM), all.withRange(function, parser.SUM)
		p.Indicator, p.GroupBy = u.eventsIndicator(field, in.Good != nil, part, total), u.grouping("total", total)
	}
}
