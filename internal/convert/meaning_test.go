package convert

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	registry "github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func traffic() []*sim.Series {
	checkout := func(perSecond float64, name string, pairs ...string) *sim.Series {
		return sim.Steady(perSecond, name, append(pairs, "job", "checkout")...)
	}
	return []*sim.Series{
		checkout(70, "http_requests_total", "handler", "pay", "code", "200"),
		checkout(30, "http_requests_total", "handler", "pay", "code", "500"),
		checkout(400, "http_requests_total", "handler", "list", "code", "200"),
		checkout(0.1, "http_requests_total", "handler", "list", "code", "500"),
		checkout(90, "duration_seconds_count", "code", "200"),
		checkout(81, "duration_seconds_bucket", "code", "200", "le", "0.5"),
		checkout(10, "duration_seconds_count", "code", "500"),
		checkout(7, "duration_seconds_bucket", "code", "500", "le", "0.5"),
		{Labels: labels.FromStrings("__name__", "probe_success"), Value: func(at time.Duration) (float64, bool) {
			return min(float64(at/sim.ScrapeInterval%5), 1), true
		}},
		{Labels: labels.FromStrings("__name__", "native_seconds"),
			Histogram: func(at time.Duration) *histogram.FloatHistogram {
				// The buckets end at 0.5 and at 1.
				n := at.Seconds()
				return &histogram.FloatHistogram{
					Count: 4 * n, Sum: n, PositiveSpans: []histogram.Span{{Offset: -1, Length: 2}},
					PositiveBuckets: []float64{3 * n, n},
				}
			}},
	}
}

// evaluate converts SLOs, and runs their rules on the series in a Prometheus.
func evaluate(t *testing.T, text string, until time.Duration, series ...*sim.Series) *sim.Sim {
	t.Helper()
	docs, _ := input.Parse("f.yaml", []byte(text))
	var groups []rules.Group
	for _, u := range Convert(docs, usual).Units {
		for _, object := range u.Objects {
			o, ok := object.Manifest.(*v1alpha1.ServiceLevelObjective)
			if !ok {
				continue
			}
			parts, err := partsOf(t, o)
			if err != nil {
				t.Fatal(err)
			}
			groups = append(groups, rules.Group{Name: o.Name, Rules: parts[0].Want.Content.Body.Rules})
		}
	}
	s, err := sim.New(t.TempDir(), series...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	for err = s.Load(groups...); err == nil && s.Now < until; {
		err = s.Step(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestMeaningIsKept(t *testing.T) {
	s := evaluate(t, sample(t, "pyrra")+"---\n"+sample(t, "sloth")+"---\n"+sample(t, "openslo"), 30*time.Minute,
		traffic()...)
	byHandler := func(expr string) map[string]float64 {
		vector, err := s.Query(t.Context(), expr)
		if err != nil || len(vector) == 0 {
			t.Fatalf("%s gives %v: %v", expr, vector, err)
		}
		out := map[string]float64{}
		for _, sample := range vector {
			if out[sample.Metric.Get("handler")] = sample.F; sample.F <= 0 || math.IsNaN(sample.F) {
				t.Fatalf("%s gives %v, which would prove nothing", expr, sample)
			}
		}
		return out
	}

	// Each error ratio is written as its source tool defines it.
	const (
		failed = `sum by (handler) (rate(http_requests_total{code=~"5.."}[5m])) / sum by (handler) ` +
			`(rate(http_requests_total[5m]))`
		slow = `1 - sum(rate(duration_seconds_bucket{le="0.5"}[5m])) / sum(rate(duration_seconds_count[5m]))`
		down = `1 - sum(sum_over_time(probe_success[5m])) / sum(count_over_time(probe_success[5m]))`
	)
	for name, source := range map[string]string{
		"checkout-errors": failed, "shop-orders": failed, "referring": failed,
		"Checkout_Latency": slow, "shop-slow": slow, "alpha-1": slow, "osko": slow,
		"probes": down, "edge-reachable": down, "raw": down,
		"fast-and-right": strings.Replace(slow, `le=`, `code="200",le=`, 1),
		"native":         `1 - histogram_fraction(0, 0.5, sum(rate(native_seconds[5m])))`,
		"alpha-0":        `1 - sum(rate(http_requests_total{code="200"}[5m])) / sum(rate(http_requests_total[5m]))`,
	} {
		ours := `slo:errors:rate5m{slo="` + name + `"} / slo:events:rate5m`
		if diff := cmp.Diff(byHandler(source), byHandler(ours), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Errorf("%s (-source +converted):\n%s", name, diff)
		}
	}

	// These are the labels that the source tools' pages have, and routes match on.
	for _, want := range []string{
		`alertname="CheckoutBurn",slo="checkout-errors",severity="page",team="payments",job="checkout",handler="pay"`,
		`alertname="OrdersFail",severity="phone",sloth_severity="page",sloth_id="shop-orders",sloth_service="shop",` +
			`sloth_slo="orders",team="payments",cluster="main",tier="2",handler="pay"`,
		`alertname="OrdersFail",severity="chat",sloth_severity="ticket",handler="pay"`,
		`slo="referring",severity="phone",team="payments",env="prod",service="shop",handler="pay"`,
	} {
		if got, err := s.Query(t.Context(), `ALERTS{alertstate="firing",`+want+"}"); err != nil || len(got) != 1 {
			t.Errorf("want one alert with %s, got %v: %v", want, got, err)
		}
	}
	if got, err := s.Query(t.Context(), `ALERTS{handler="list"}`); err != nil || len(got) > 0 {
		t.Errorf("the healthy handler alerts: %v %v", got, err)
	}
}

// partsOf gives an object's rules for a fleet whose clusters have no name.
func partsOf(t *testing.T, o desired.Object) ([]desired.Part, error) {
	t.Helper()
	in := &desired.Input{Config: &v1alpha1.ProviderConfigSpec{}, Catalog: manifest.NewCatalog(nil)}
	wanted, err := registry.Want(t.Context(), o, in)
	return wanted.Parts, err
}
