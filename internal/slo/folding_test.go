package slo_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// join stores a cluster's SLO in the group, as its provider would.
func join(t testing.TB, g rules.Group, spec slo.Spec) rules.Group {
	t.Helper()
	return joinWith(t, g, ownership.Key{Kind: "SLO", Name: spec.Name, Cluster: spec.Cluster.Name}, generate(t, spec))
}

func joinWith(t testing.TB, g rules.Group, key ownership.Key, b rules.Block) rules.Group {
	t.Helper()
	plan, err := rules.Read(g).Apply(rules.Claim{
		Holder: ownership.Holder{Cluster: key.Cluster, Object: ownership.Object{Name: key.Name}, UID: "1"},
		Wants:  []rules.Want{rules.NewWant(key, b, false)},
	}, rules.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Document.Group()
}

// unsteady makes the series run at a random pace, and vanish for a while.
func unsteady(r *rand.Rand, series []*sim.Series) []*sim.Series {
	gone := time.Duration(r.IntN(10)) * minute
	for _, s := range series {
		if value, pace := s.Value, r.Float64()+0.5; value != nil {
			s.Value = func(at time.Duration) (float64, bool) {
				v, _ := value(at)
				if s.Labels.Get("__name__") != "probe_success" {
					v *= pace
				}
				return v, at < gone || at > gone+6*minute
			}
		}
	}
	return series
}

func TestFoldedEqualsSeparate(t *testing.T) {
	t.Parallel()
	cases := indicatorCases()
	names := slices.Sorted(maps.Keys(cases))
	for seed := range uint64(len(names)) {
		name := names[int(seed)%len(names)]
		t.Run(fmt.Sprint(seed, " ", name), func(t *testing.T) {
			t.Parallel()
			// The dot must not match the x, and "silent" never sends data.
			clusters := []string{"eu", "a.b", "silent", "eu-2"}[:3+seed%2]
			traffic := func() []*sim.Series {
				r := rand.New(rand.NewPCG(seed, 1))
				var all []*sim.Series
				for _, c := range []string{"eu", "a.b", "axb", "eu-2"} {
					all = append(all, unsteady(r, indicatorSeries(c, r.Float64()*10))...)
				}
				return all
			}
			r := rand.New(rand.NewPCG(seed, 2))
			base := checkout(func(s *slo.Spec) {
				s.Indicator, s.Alerting.Exhausted = cases[name].indicator, &slo.Tier{}
				s.Window, s.GroupBy = []string{"1d", "30d"}[r.IntN(2)], [][]string{nil, {"host"}}[r.IntN(2)]
				s.Accuracy, s.HasOlderRates = []slo.Accuracy{slo.Recorded, slo.Exact}[seed%2], r.IntN(3) == 0
				s.Dashboard = "https://slo.example.org/${cluster}"
			})

			folded := rules.Group{Name: "g"}
			var specs []slo.Spec
			for _, c := range clusters {
				spec := base
				spec.Cluster.Name = c
				specs, folded = append(specs, spec), join(t, folded, spec)
			}
			if len(folded.Rules) != 10 && !cases[name].separate {
				t.Fatalf("%d clusters take %d rules", len(clusters), len(folded.Rules))
			}

			one, many := newProm(t, traffic()...), newProm(t, traffic()...)
			one.must(one.Load(folded))
			many.load(specs...)
			one.run(12*minute, func() {
				many.run(one.Now)
				if diff := cmp.Diff(output(many), output(one), cmpopts.EquateApprox(1e-9, 1e-12)); diff != "" {
					t.Fatalf("at %s (-separate +folded):\n%s", one.Now, diff)
				}
			})
			if len(one.firing("alertname", slo.AbsentAlert, "cluster", "silent")) != 1 {
				t.Error("the silent cluster has no absent alert")
			}
		})
	}
}

// output is every series and alert that the rules have just produced.
func output(p prom) map[string]float64 {
	series, err := p.Query(p.t.Context(), `{slo!=""}`)
	p.must(err)
	out := map[string]float64{}
	for _, s := range series {
		out[s.Metric.String()] = s.F
	}
	for _, a := range p.Firing() {
		out[a.Labels.String()+a.Annotations.String()] = a.Value
	}
	return out
}

func TestFoldingKeepsTheLayout(t *testing.T) {
	t.Parallel()
	us := checkout(func(s *slo.Spec) { s.Cluster.Name = "us" })
	folded := join(t, join(t, rules.Group{Name: "g"}, checkout()), us)
	for i, r := range generate(t, us).Rules {
		want := strings.NewReplacer(
			`cluster="us"`, `cluster=~"eu|us"`, rules.Roster("cluster", "us"), rules.Roster("cluster", "eu", "us"),
		).Replace(r.Expr)
		if got, _, _ := strings.Cut(folded.Rules[i].Expr, "\n# provider-slo"); got != want {
			t.Errorf("%s (-want +got):\n%s", r.Name(), cmp.Diff(want, got))
		}
	}
}
