package slo_test

import (
	"os"
	"slices"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// released gives the block that the first release wrote for checkout.
func released(t *testing.T, window string) rules.Block {
	t.Helper()
	text, err := os.ReadFile("testdata/released.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var byWindow map[string][]rules.Rule
	if err := yaml.Unmarshal(text, &byWindow); err != nil {
		t.Fatal(err)
	}
	return rules.Block{Rules: byWindow[window], FoldLabel: "cluster", Clusters: []string{"eu"}}
}

// The provider of eu is upgraded during an outage. In a fleet, us still has the released one.
func TestUpgradeKeepsTheBudgetAndTheAlerts(t *testing.T) {
	t.Parallel()
	for name, clusters := range map[string][]string{"alone": {"eu"}, "in a fleet": {"eu", "us"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t)
			tr.service.Rate = tr.daily(100, 50)
			early, late := tr.days(10.3), tr.days(30.3)
			tr.start(0, []time.Duration{early, late})
			old := released(t, tr.spec.Window)
			tr.must(tr.Load(rules.Group{Name: "g", Rules: old.For(clusters).Rules}))
			tr.skip(late)
			tr.run(late + outageLength)
			before := tr.Firing()
			if len(tr.firing("alertname", slo.BurnAlert)) != 2 {
				t.Fatalf("the released rules fire %d alerts", len(before))
			}
			labelsBefore := seriesOf(tr.prom)

			var others []rules.Rule
			if len(clusters) > 1 {
				others = old.For(clusters[1:]).Rules
			}
			tr.Overlaps = others != nil
			upgraded := tr.spec
			upgraded.HasOlderRates = true
			tr.must(tr.Load(rules.Group{Name: "g", Rules: slices.Concat(others, generate(t, upgraded).Rules)}))
			tr.run(tr.Now+2*minute, func() {
				for _, a := range before {
					now := tr.firing("alertname", a.Labels.Get("alertname"), "severity", a.Labels.Get("severity"))
					if len(now) != 1 || now[0].Labels.String() != a.Labels.String() {
						t.Fatalf("at %s, %s no longer fires", tr.Now, a.Labels)
					}
					if others == nil && !now[0].ActiveAt.Equal(a.ActiveAt) {
						t.Errorf("%s has restarted", a.Labels)
					}
				}
			})
			if got := seriesOf(tr.prom); !slices.Equal(got, labelsBefore) {
				t.Errorf("the series were %v, and are %v", labelsBefore, got)
			}
			tr.run(late+20*minute, func() { tr.compare(tight) })
			tr.coverageNear(tr.spec, 1, 0.01)
			if others != nil {
				return
			}

			// After a window the totals are old enough. The rules that are skipped here record the same totals.
			tr.load(tr.spec)
			tr.skipWithTotals(tr.Now + tr.window)
			tr.run(tr.Now+3*minute, func() { tr.compare(tight) })
		})
	}
}

// seriesOf lists eu's series of the four names that the first release had.
func seriesOf(p prom) []string {
	vector, err := p.Query(p.t.Context(), `{__name__=~"slo:(events|errors|objective|error_budget).*",cluster="eu"}`)
	p.must(err)
	var out []string
	for _, s := range vector {
		out = append(out, s.Metric.String())
	}
	return slices.Sorted(slices.Values(out))
}

func TestSumsRatesUntil(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, time.March, 1, 10, 20, 0, 0, time.UTC)
	var never time.Time
	fresh, soon, past := time.Date(2026, time.March, 31, 12, 0, 0, 0, time.UTC), now.Add(hour), now.Add(-hour)
	old, final := released(t, "30d").Rules, generate(t, checkout()).Rules
	summing := generate(t, checkout(func(s *slo.Spec) { s.HasOlderRates = true })).Rules
	for name, c := range map[string]struct {
		upgrade slo.Upgrade
		window  time.Duration
		want    time.Time
	}{
		"a new SLO":                         {slo.Upgrade{}, month, never},
		"one that we wrote":                 {slo.Upgrade{Stored: final}, month, never},
		"an Exact one that we wrote":        {slo.Upgrade{Stored: generate(t, checkout(exact)).Rules}, month, never},
		"released rules":                    {slo.Upgrade{Stored: old}, month, fresh},
		"released rules that found no room": {slo.Upgrade{Stored: old, Until: past}, month, fresh},
		"a long window that works":          {slo.Upgrade{Stored: old, HasBudget: true}, 2 * month, fresh.Add(month)},
		"a long window that fails":          {slo.Upgrade{Stored: old}, 2 * month, never},
		"on the way":                        {slo.Upgrade{Stored: summing, Until: soon}, month, soon},
		"moved to another group":            {slo.Upgrade{Until: soon}, month, soon},
		"the status was lost":               {slo.Upgrade{Stored: summing}, month, fresh},
		"the final rules are due":           {slo.Upgrade{Stored: summing, Until: past}, month, past},
		"the final rules are stored":        {slo.Upgrade{Stored: final, Until: past}, month, never},
	} {
		if got := c.upgrade.SumsRatesUntil(c.window, now); !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestUpgradeInAFullGroup(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		clusters []string
		folded   bool
	}{"one cluster": {[]string{"eu"}, true}, "two": {[]string{"eu", "us"}, true}, "unfolded": {[]string{"eu"}, false}} {
		group := rules.Group{Name: "g"}
		claim := func(cluster string, b rules.Block, limit int) rules.Plan {
			if b = b.For([]string{cluster}); !c.folded {
				b.FoldLabel, b.Clusters = "", nil
			}
			key := ownership.Key{Kind: "SLO", Name: "shop/checkout", Cluster: cluster}
			plan, err := rules.Read(group).Apply(rules.Claim{
				Holder: ownership.Holder{Cluster: cluster, Object: ownership.Object{Name: key.Name}, UID: "1"},
				Wants:  []rules.Want{rules.NewWant(key, b, false)},
			}, rules.Limits{Rules: limit})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			group = plan.Document.Group()
			return plan
		}
		for _, cluster := range c.clusters {
			claim(cluster, released(t, "30d"), 8)
		}
		upgraded := generate(t, checkout())
		for _, cluster := range c.clusters {
			if v := claim(cluster, upgraded, 8).Verdicts[0]; !v.NoRoom || !v.State.Held() || len(group.Rules) != 7 {
				t.Errorf("%s: %s has %+v, and there are %d rules", name, cluster, v, len(group.Rules))
			}
			if again := claim(cluster, upgraded, 8); again.Changed || !again.Verdicts[0].NoRoom {
				t.Errorf("%s: asking again gives %+v", name, again.Verdicts)
			}
		}
		// Room for two more rules is enough for all clusters.
		for _, cluster := range c.clusters {
			if v := claim(cluster, upgraded, 9).Verdicts[0]; v.State != ownership.Live || len(group.Rules) != 9 {
				t.Errorf("%s: with room, %s has %+v, and there are %d rules", name, cluster, v, len(group.Rules))
			}
		}
	}
}
