package convert

import (
	"cmp"

	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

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

	// The fields of v2alpha.
	DataSourceRef  string               `yaml:"dataSourceRef"`
	DataSourceSpec map[string]yaml.Node `yaml:"dataSourceSpec"`
	Spec           map[string]yaml.Node `yaml:"spec"`
}

// openIndicator reads an SLI that is in place, or the one that is referred to. objective
// points at the objective that it is read for.
func (u unitBuilder) openIndicator(in openSLIFields, method string, objective unitBuilder, o openObjective) measure {
	sli, refField := u.in("indicator.spec"), "indicatorRef"
	switch {
	case u.has("indicator.thresholdMetric"):
		// This is v1alpha's place for it.
		sli = u.in("indicator")
	case u.has("sli") || u.has("sliRef"):
		sli, refField = u.in("sli.spec"), "sliRef"
	}
	if ref := cmp.Or(in.IndicatorRef, in.SLIRef); ref != "" {
		d, ok := u.useOne(refField, u.named("SLI", ref))
		if !ok {
			u.fail(refField,
				"names the SLI %q, which is not in the input, or is in another namespace; add its file", ref)
			return measure{}
		}
		sli = u.from(d, "spec")
	}
	switch {
	case sli.has("ratioMetric"):
		return sli.in("ratioMetric").openRatio(method)
	case sli.has("thresholdMetric"):
		return sli.in("thresholdMetric").openThreshold(objective, o)
	}
	sli.fail("ratioMetric", "is missing; add it, or a thresholdMetric")
	return measure{}
}

func (u unitBuilder) openRatio(method string) (m measure) {
	var in openRatio
	if !u.decode(&in, input.Warning) {
		return m
	}
	switch {
	case in.Raw != nil:
		q := u.in("raw").openQuery(*in.Raw).withRange("avg_over_time", parser.AVG)
		if in.RawType != "success" && in.RawType != "failure" {
			u.fail("rawType", "is %q; use success or failure", in.RawType)
		}
		if method == occurrences {
			m.events = u.ratioIndicator("raw", in.RawType == "success", q)
		}
		if m.groupBy, m.goodShare = u.grouping("raw", q), q.text; in.RawType == "failure" {
			m.goodShare = "1 - " + inParens(q.text)
		}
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
		if method == occurrences {
			m.events = u.eventsIndicator(field, in.Good != nil, part, total)
		}
		if m.groupBy, m.goodShare = u.grouping("total", total), shareOf(part.text, total.text); in.Bad != nil {
			m.goodShare = "1 - " + m.goodShare
		}
	}
	return m
}
