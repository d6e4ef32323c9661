package memory_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/backendtest"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestRulerContract(t *testing.T) {
	backendtest.Ruler{GroupLimit: 70, RuleLimit: 20, Open: func(*testing.T) backend.Ruler {
		return memory.NewRuler(memory.RulerOptions{GroupLimit: 70, RuleLimit: 20})
	}}.Test(t)
}

func TestRouterContract(t *testing.T) {
	for name, suite := range map[string]backendtest.Router{
		"Alertmanager":        {Dialect: routing.Alertmanager},
		"Grafana":             {Dialect: routing.Grafana},
		"conditional Grafana": {Dialect: routing.Grafana, ConditionalWrite: true},
	} {
		suite.Open = func(*testing.T) backend.Router {
			return memory.NewRouter(memory.RouterOptions{
				Capabilities: backend.Capabilities{ConditionalWrite: suite.ConditionalWrite},
				Config:       routing.Config{Dialect: suite.Dialect},
			})
		}
		t.Run(name, suite.Test)
	}
}

var address = rules.Address{Namespace: "shop", Group: "g"}

func TestASettingIsDropped(t *testing.T) {
	r := memory.NewRuler(memory.RulerOptions{Drops: []string{"limit"}})
	g := rules.Group{Name: "g", Settings: rules.Settings{Limit: 5, Interval: 1}, Rules: []rules.Rule{{Expr: "1"}}}
	writeErr := r.Write(t.Context(), address, g)
	got, err := r.Read(t.Context(), address)
	g.Limit = 0
	if diff := cmp.Diff(g, got); errors.Join(writeErr, err) != nil || diff != "" {
		t.Error(writeErr, err, diff)
	}
}

func TestTestsCanSetHealthAndSeries(t *testing.T) {
	r := memory.NewRuler(memory.RulerOptions{
		Groups: map[rules.Address]rules.Group{address: {Rules: []rules.Rule{{Record: "a", Expr: "1"}}}},
	})
	if all, err := r.Loaded(t.Context()); err != nil || all[address][0].Health != "ok" {
		t.Errorf("got %v, %v", all, err)
	}
	r.OnLoaded(func(all memory.LoadedRules) (memory.LoadedRules, error) {
		all[address][0].Health = "err"
		return all, nil
	})
	if all, err := r.Loaded(t.Context()); err != nil || all[address][0].Health != "err" {
		t.Errorf("got %v, %v", all, err)
	}

	r.OnQuery(func(expr string, at time.Time) (model.Vector, error) {
		return model.Vector{
			{Metric: model.Metric{"q": model.LabelValue(expr)}, Value: model.SampleValue(at.Unix())},
		}, nil
	})
	got, err := r.QueryRange(t.Context(), "up", time.Unix(1, 0), time.Unix(2, 0), time.Second)
	points := []model.SamplePair{{Timestamp: 1000, Value: 1}, {Timestamp: 2000, Value: 2}}
	if diff := cmp.Diff(model.Matrix{{Metric: model.Metric{"q": "up"}, Values: points}}, got); err != nil ||
		diff != "" {
		t.Error(err, diff)
	}
}
