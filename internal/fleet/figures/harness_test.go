package figures

import (
	"context"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// A prom is a simulated Prometheus, as a backend.
type prom struct {
	*sim.Sim
	t       *testing.T
	backend *Backend
}

func newProm(t *testing.T, series ...*sim.Series) *prom {
	t.Helper()
	s, err := sim.New(t.TempDir(), series...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	p := &prom{Sim: s, t: t}
	config := connect.Config{Name: "default", Spec: &v1alpha1.ProviderConfigSpec{}}
	config.Spec.Cluster.Name, config.Spec.Ruler.Flavor = "eu", v1alpha1.FlavorCortex
	p.backend = &Backend{Name: "sim", querier: p, label: "cluster", Configs: []connect.Config{config}}
	return p
}

func (p *prom) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *prom) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	matrix, err := p.Range(ctx, expr, from, to, step)
	var out model.Matrix
	for _, s := range matrix {
		stream := &model.SampleStream{Metric: model.Metric{}}
		s.Metric.Range(func(l labels.Label) { stream.Metric[model.LabelName(l.Name)] = model.LabelValue(l.Value) })
		for _, point := range s.Floats {
			stream.Values = append(stream.Values,
				model.SamplePair{Timestamp: model.Time(point.T), Value: model.SampleValue(point.F)})
		}
		out = append(out, stream)
	}
	return out, err
}

func (p *prom) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	if at.IsZero() {
		at = p.Time()
	}
	matrix, err := p.QueryRange(ctx, expr, at, at, time.Minute)
	var out model.Vector
	for _, s := range matrix {
		out = append(out, &model.Sample{Metric: s.Metric, Value: s.Values[0].Value, Timestamp: s.Values[0].Timestamp})
	}
	return out, err
}

// at gives a time of the simulation on the calendar.
func (p *prom) at(d time.Duration) time.Time { return p.Time().Add(d - p.Now) }

// stored gives a copy of an SLO as if its rules had been read from the ruler.
func (p *prom) stored(spec slo.Spec) SLO {
	p.t.Helper()
	block, err := slo.Generate(spec)
	p.must(err)
	return SLO{
		Name: spec.Name, Cluster: spec.Cluster.Name, Target: spec.Target, Rules: &Rules{Stored: block.Rules},
		source: p.backend,
	}
}

// run evaluates the SLOs' rules each minute until a time.
func (p *prom) run(until time.Duration, slos ...SLO) {
	p.t.Helper()
	var groups []rules.Group
	for _, s := range slos {
		groups = append(groups, rules.Group{Name: s.Name + s.Cluster, Rules: s.Rules.Stored})
	}
	p.must(p.Load(groups...))
	for p.Now < until {
		p.must(p.Step(p.t.Context()))
	}
}

func checkout(cluster string, edits ...func(*slo.Spec)) slo.Spec {
	spec := slo.Spec{
		Name: "shop/checkout", Namespace: "shop", Target: 99.9, Window: "30d",
		Cluster: slo.Cluster{Name: cluster, Label: "cluster", Filter: true},
		Indicator: slo.Indicator{
			Ratio: &slo.Ratio{Errors: `http_requests_total{code="500"}`, Total: "http_requests_total"},
		},
	}
	for _, edit := range edits {
		edit(&spec)
	}
	return spec
}

func service(cluster string, rate float64, failing sim.Profile) sim.Service {
	return sim.Service{
		Pods: 1, Labels: map[string]string{"cluster": cluster}, Rate: sim.Constant(rate), Failing: failing,
	}
}
