package slo_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

func TestInvalid(t *testing.T) {
	t.Parallel()
	query := func(q slo.Query) func(*slo.Spec) { return func(s *slo.Spec) { s.Indicator = slo.Indicator{Query: &q} } }
	total := func(text string) func(*slo.Spec) { return func(s *slo.Spec) { s.Indicator.Ratio.Total = text } }
	page := func(w slo.BurnWindow) func(*slo.Spec) {
		return func(s *slo.Spec) { s.Alerting.Page.Windows = []slo.BurnWindow{w} }
	}
	byHost := func(s *slo.Spec) { s.GroupBy = []string{"host"} }
	one := func(k, v string) map[string]string { return map[string]string{k: v} }
	const rate = "rate(a[{{.window}}])"

	for name, c := range map[string]struct {
		field string
		spec  slo.Spec
	}{
		"perfect target":   {"target", checkout(target(100))},
		"no target":        {"target", checkout(target(0))},
		"NaN target":       {"target", checkout(target(math.NaN()))},
		"short window":     {"window", checkout(func(s *slo.Spec) { s.Window = "23h" })},
		"long window":      {"window", checkout(func(s *slo.Spec) { s.Window = "91d" })},
		"no indicator":     {"indicator", checkout(func(s *slo.Spec) { s.Indicator = slo.Indicator{} })},
		"errors and good":  {"indicator.ratio", checkout(func(s *slo.Spec) { s.Indicator.Ratio.Good = "a" })},
		"bad PromQL":       {"indicator.ratio.total", checkout(total("a{"))},
		"not a selector":   {"indicator.ratio.total", checkout(total("sum(a)"))},
		"an offset":        {"indicator.ratio.total", checkout(total("a offset 1h"))},
		"mark syntax":      {"indicator.ratio.total", checkout(total("a\n# provider-slo:v1 key=a~b"))},
		"too long":         {"indicator.ratio.total", checkout(total(`a{b="` + strings.Repeat("c", rules.MaxExprBytes) + `"}`))},
		"another cluster":  {"indicator.ratio.total", checkout(total(`a{cluster="us"}`))},
		"errors are total": {"indicator.ratio.errors", checkout(func(s *slo.Spec) { s.Indicator.Ratio.Errors = s.Indicator.Ratio.Total })},
		"a bucket": {"indicator.latency.histogram", checkout(func(s *slo.Spec) {
			s.Indicator = slo.Indicator{Latency: &slo.Latency{Histogram: "a_bucket", Threshold: 1}}
		})},
		"no placeholder":          {"indicator.query.errorRatio", checkout(query(slo.Query{ErrorRatio: "rate(a[5m])"}))},
		"placeholder in a string": {"indicator.query.errorRatio", checkout(query(slo.Query{ErrorRatio: `rate(a{w="{{.window}}"}[{{.window}}])`}))},
		"too deep":                {"indicator.query.errorRatio", checkout(query(slo.Query{ErrorRatio: strings.Repeat("(", 300) + rate + strings.Repeat(")", 300)}))},
		"sum drops groupBy":       {"indicator.query.total", checkout(byHost, query(slo.Query{Errors: rate, Total: "sum(" + rate + ")"}))},
		"without drops groupBy":   {"indicator.query.errors", checkout(byHost, query(slo.Query{Errors: "sum without (host) (" + rate + ")", Total: rate}))},
		"on drops groupBy":        {"indicator.query.errorRatio", checkout(byHost, query(slo.Query{ErrorRatio: rate + " / on (job) " + rate}))},
		"minErrors of a ratio":    {"alerting.minErrors", checkout(query(slo.Query{ErrorRatio: rate}), func(s *slo.Spec) { s.Alerting.MinErrors = 1 })},
		"groupBy slo":             {"groupBy[0]", checkout(func(s *slo.Spec) { s.GroupBy = []string{"slo"} })},
		"slo label":               {"labels.slo", checkout(func(s *slo.Spec) { s.Labels = one("slo", "x") })},
		"cluster label":           {"alerting.labels.cluster", checkout(func(s *slo.Spec) { s.Alerting.Labels = one("cluster", "x") })},
		"groupBy label":           {"alerting.absent.labels.host", checkout(byHost, func(s *slo.Spec) { s.Alerting.Absent.Labels = one("host", "x") })},
		"metric name label":       {"labels.__name__", checkout(func(s *slo.Spec) { s.Labels = one("__name__", "x") })},
		"broken template":         {"alerting.page.annotations.a", checkout(func(s *slo.Spec) { s.Alerting.Page.Annotations = one("a", "{{ .x") })},
		"unstorable text":         {"alerting.annotations.a", checkout(func(s *slo.Spec) { s.Alerting.Annotations = one("a", "\tb\nc") })},
		"equal tiers":             {"alerting.ticket.labels", checkout(func(s *slo.Spec) { s.Alerting.Ticket.Labels = one("severity", "critical") })},
		"short under 5m":          {"alerting.page.windows[0].short", checkout(page(slo.BurnWindow{Short: "1m", Long: "1h", BudgetPercent: 2}))},
		"long under short":        {"alerting.page.windows[0].long", checkout(page(slo.BurnWindow{Short: "1h", Long: "5m", BudgetPercent: 2}))},
		"could never fire":        {"alerting.page.windows[0].budgetPercent", checkout(page(slo.BurnWindow{Short: "5m", Long: "10m", BudgetPercent: 50}))},
		"slow group":              {"group", checkout(func(s *slo.Spec) { s.Interval = 5 * minute })},
	} {
		_, err := slo.Generate(c.spec)
		if invalid, ok := errors.AsType[*problem.InvalidError](err); !ok || invalid.Field != c.field {
			t.Errorf("%s: got %v, want an error on %s", name, err, c.field)
		}
	}
}

func TestLabelPrecedence(t *testing.T) {
	t.Parallel()
	b := generate(t, checkout(func(s *slo.Spec) {
		s.GroupLabels = map[string]string{"a": "group", "b": "group", "slo": "group"}
		s.Labels = map[string]string{"b": "slo", "c": "slo", "severity": "slo"}
		s.Alerting.Name = "Burning"
		s.Alerting.Labels = map[string]string{"c": "alerting", "d": "alerting"}
		s.Alerting.Page.Labels = map[string]string{"d": "tier", "namespace": "tier"}
		s.Alerting.Ticket.Disabled = true
	}))
	got := map[string]map[string]string{}
	for _, r := range b.Rules {
		got[r.Name()] = r.Labels
	}
	const name = "shop/checkout"
	own := map[string]string{"slo": name, "namespace": "shop", "a": "group", "b": "slo", "c": "slo", "severity": "slo"}
	want := map[string]map[string]string{
		slo.EventsSeries: {"slo": name}, slo.ErrorsSeries: {"slo": name}, slo.ObjectiveSeries: own, slo.BudgetSeries: own,
		"Burning":       {"slo": name, "namespace": "tier", "a": "group", "b": "slo", "c": "alerting", "d": "tier", "severity": "critical"},
		slo.AbsentAlert: {"slo": name, "namespace": "shop", "a": "group", "b": "slo", "c": "alerting", "d": "alerting", "severity": "warning"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// A chart may fill in the cluster's name itself, and must still fold.
func TestOwnClusterMatcherIsAbsorbed(t *testing.T) {
	t.Parallel()
	own := checkout(func(s *slo.Spec) { s.Indicator.Ratio.Total = `http_requests_total{cluster=~"eu|us",job="checkout"}` })
	if !generate(t, own).Equal(generate(t, checkout())) {
		t.Error("the rules differ")
	}
}

func TestReading(t *testing.T) {
	t.Parallel()
	p := newProm(t, append(twoOf("host", 0.002)[:2], twoOf("host", 0.004)[2:]...)...)
	spec := checkout(func(s *slo.Spec) { s.Window, s.GroupBy = "1d", []string{"host"} })
	silent := checkout(func(s *slo.Spec) { s.Cluster.Name = "us" })
	p.load(spec, silent)
	p.skip(day + hour)
	p.run(p.Now + minute)
	result, err := p.Query(t.Context(), slo.ReadingsQuery())
	p.must(err)
	var samples model.Vector
	for _, s := range result {
		metric := model.Metric{}
		for k, v := range s.Metric.Map() {
			metric[model.LabelName(k)] = model.LabelValue(v)
		}
		samples = append(samples, &model.Sample{Metric: metric, Value: model.SampleValue(s.F)})
	}

	reading := slo.Read(samples, spec.Cluster)
	for name, c := range map[string]struct{ got, want slo.Reading }{
		"the worst group":   {reading.Steady(slo.Reading{}), slo.Reading{HasData: true, Budget: new(-3.0), BurnRate: new(4.0)}},
		"a silent cluster":  {slo.Read(samples, silent.Cluster), slo.Reading{}},
		"near what's shown": {slo.Reading{Budget: new(0.506)}.Steady(slo.Reading{Budget: new(0.5)}), slo.Reading{Budget: new(0.5)}},
		"far from it":       {slo.Reading{Budget: new(0.509), BurnRate: new(123.4)}.Steady(slo.Reading{Budget: new(0.5)}), slo.Reading{Budget: new(0.51), BurnRate: new(123.0)}},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
