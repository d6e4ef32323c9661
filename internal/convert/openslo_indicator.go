package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/slo"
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
func (u unit) openIndicator(ref string, p *v1alpha1.SLOParameters) {
	sli := u.in("indicator.spec")
	if ref != "" {
		d, ok := u.one("indicatorRef", u.named("SLI", ref))
		if !ok {
			u.fail("indicatorRef", "names the SLI %q, which is not in the input, or is in another namespace; add its file", ref)
			return
		}
		sli = u.from(d, "spec")
	}
	switch {
	case sli.has("ratioMetric"):
		sli.in("ratioMetric").openRatio(p)
	case sli.has("thresholdMetric") || u.has("indicator.thresholdMetric"):
		sli.fail("thresholdMetric", "threshold metrics have no counterpart; use indicator.latency for a histogram, or record a 0/1 gauge and use indicator.probe")
	default:
		sli.fail("ratioMetric", "is missing; add it")
	}
}

func (u unit) openRatio(p *v1alpha1.SLOParameters) {
	var in openRatio
	if !u.decode(&in, input.Warning) {
		return
	}
	counter := cmp.Or(in.Counter, in.Incremental)
	switch {
	case in.Raw != nil:
		q := u.in("raw").openQuery(*in.Raw, new(false), "avg", "avg_over_time")
		if in.RawType == "success" {
			q.text = "1 - (" + q.text + "\n)"
		} else if in.RawType != "failure" {
			u.fail("rawType", "is %q; use success or failure", in.RawType)
		}
		p.Indicator, p.GroupBy = &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{ErrorRatio: q.text}}, u.grouping("raw", q)
	case in.Total == nil || (in.Good == nil) == (in.Bad == nil):
		u.fail("", "set total with one of good and bad, or raw alone")
	default:
		field := "bad"
		if in.Good != nil {
			field = "good"
		}
		part := u.in(field).openQuery(*cmp.Or(in.Good, in.Bad), counter, "sum", "sum_over_time")
		total := u.in("total").openQuery(*in.Total, counter, "sum", "sum_over_time")
		p.Indicator, p.GroupBy = indicator(in.Good != nil, part, total), u.grouping("total", total)
	}
}

var counterName = regexp.MustCompile(`_(total|count|bucket|sum)$`)

// openQuery reads a query in any of the forms that tools give OpenSLO, which
// itself leaves the text undefined. A gauge is read with the given functions.
func (u unit) openQuery(in openMetric, counter *bool, aggregate, overTime string) query {
	source := cmp.Or(in.Source, in.MetricSource.Type)
	if d, ok := u.one("metricSource.metricSourceRef", u.named("DataSource", in.MetricSource.Ref)); ok {
		source = cmp.Or(source, d.Text("spec.type"))
	}
	if !slices.Contains([]string{"", "prometheus", "mimir", "cortex", "thanos", "sloth"}, strings.ToLower(source)) {
		u.fail("", "the source %s has no counterpart, since a ruler reads Prometheus series only; rewrite the query in PromQL", source)
		return query{}
	}
	field, text := "query", in.Query
	if text == "" {
		field, text = "metricSource.spec.query", cmp.Or(in.MetricSource.Spec["query"].Value, in.MetricSource.Spec["promql"].Value)
	}
	q := u.query(field, text)
	if q.expr == nil {
		return q
	}

	inner, by, isSum := summed(q.expr)
	if !isSum {
		inner = bare(q.expr)
	}
	if s, ok := inner.(*parser.VectorSelector); ok {
		if counter == nil && counterName.MatchString(s.Name) || counter != nil && *counter {
			overTime = "rate"
		}
		if isSum {
			aggregate = "sum"
		}
		if len(by) > 0 {
			aggregate += " by (" + strings.Join(by, ", ") + ") "
		}
		return u.query(field, aggregate+"("+overTime+"("+s.String()+"[{{.window}}]))")
	}
	if opened, changed := slo.OpenWindows(q.expr); changed {
		u.warn(field, "has a fixed range, which becomes {{.window}}")
		return u.query(field, opened)
	}
	return q
}
