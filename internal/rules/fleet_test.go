package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/model/labels"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// fleetGroups reads the PrometheusRules or rule files of the glob FLEET_FILES, or else a sample.
func fleetGroups(t *testing.T) (groups []rules.Group) {
	t.Helper()
	pattern := os.Getenv("FLEET_FILES")
	if pattern == "" {
		pattern = "../e2e/testdata/rules/fleet.yaml"
	}
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		var file struct {
			Groups []rules.Group
			Spec   struct{ Groups []rules.Group }
		}
		text, err := os.ReadFile(path)
		if err == nil {
			err = yaml.Unmarshal(text, &file)
		}
		if err != nil {
			t.Fatal(err)
		}
		groups = slices.Concat(groups, file.Groups, file.Spec.Groups)
	}
	return groups
}

// A tenant has Mimir's limit on a group's rules.
type tenant map[rules.Address]rules.Group

func (all tenant) install(t *testing.T, cluster string, groups []rules.Group) {
	t.Helper()
	for _, g := range groups {
		c := written(t, cluster, g.Rules...)
		site := rules.Site{
			Address: rules.Address{Group: g.Name}, Stored: map[rules.Address]rules.Document{}, Limit: 20,
			Claim: func(rules.Address) rules.Claim { return leaving(c) },
			Skip:  func(rules.Address) bool { return false }, Open: func(rules.Address) bool { return true },
		}
		for n := 1; all[site.Address.Part(n)].Exists(); n++ {
			site.Stored[site.Address.Part(n)] = rules.Read(all[site.Address.Part(n)])
		}
		for _, piece := range site.Place(c.Wants[0]).Pieces {
			c.Wants = []rules.Want{piece.Want}
			plan, err := site.Stored[piece.Address].Apply(c, rules.Limits{Rules: site.Limit})
			if err != nil {
				t.Fatalf("%s cannot join %s: %v", cluster, piece.Address, err)
			}
			all[piece.Address] = plan.Document.Group()
		}
	}
}

func (all tenant) rules() (list []rules.Rule) {
	for _, a := range rules.SortedAddresses(all) {
		list = append(list, all[a].Rules...)
	}
	return list
}

func TestAHundredClustersTakeTheRulesOfOne(t *testing.T) {
	t.Parallel()
	groups, all, folded := fleetGroups(t), tenant{}, 0
	for _, g := range groups {
		folded += written(t, "eu", g.Rules...).Wants[0].Content.Body.Folded()
	}
	var series []*sim.Series
	var one int
	for i := range 100 {
		cluster := fmt.Sprintf("cluster-%02d", i)
		if all.install(t, cluster, groups); i == 0 {
			one = len(all.rules())
		}
		up := sim.Steady(0, "up", "job", "apiserver", "cluster", cluster)
		up.Value = func(at time.Duration) (float64, bool) { return 1, i != 42 || at < 20*time.Minute }
		series = append(series, up)
	}
	hundred := all.rules()
	t.Logf("%d of %d rules fold; a hundred clusters take %d rules in %d groups", folded, one, len(hundred), len(all))
	if len(hundred)*10 > one*11 {
		t.Errorf("one cluster takes %d rules, and a hundred take %d", one, len(hundred))
	}

	r := running{&store{t: t}, prometheus(t, series...)}
	r.group.Rules = slices.DeleteFunc(hundred, func(r rules.Rule) bool { return r.Alert != "KubeAPIDown" })
	if len(r.group.Rules) == 0 {
		return
	}
	if firing := r.run(20); firing != nil {
		t.Errorf("%q fire while all is up", firing)
	}
	if diff := cmp.Diff([]string{"KubeAPIDown cluster-42"}, r.run(17)); diff != "" {
		t.Error(diff)
	}
}

// The series are made from the rules' own selectors, and each cluster lacks some of them.
func TestAFleetsRulesGiveTheSeriesOfTheirCopies(t *testing.T) {
	t.Parallel()
	clusters, list := []string{"eu", "us", "ap", "down"}, []rules.Rule{}
	series := map[string]*sim.Series{}
	for _, g := range fleetGroups(t) {
		for _, r := range g.Rules {
			list = append(list, record("r", r.Expr))
			expr, err := rules.ParseInput(r.Expr)
			if err != nil {
				t.Fatal(err)
			}
			for _, s := range rules.Selectors(expr) {
				for i, cluster := range clusters[:3] {
					set := labels.NewBuilder(labels.FromStrings("cluster", cluster))
					for _, m := range s.LabelMatchers {
						if values := append(m.SetMatches(), m.Value); m.Matches(values[0]) {
							set.Set(m.Name, values[0])
						}
					}
					if hash := ownership.Hash(set.Labels().String()); int(hash[0])%4 >= i {
						series[hash] = sim.Steady(float64(hash[1]), "")
						series[hash].Labels = set.Labels()
					}
				}
			}
		}
	}
	var all []*sim.Series
	for _, s := range series {
		all = append(all, s)
	}
	p, withSeries := prometheus(t, all...), 0
	if err := p.Pause(10 * time.Minute); err != nil {
		t.Fatal(err)
	}
	for _, r := range list {
		s := &store{t: t}
		var copies []rules.Rule
		for _, cluster := range clusters {
			s.apply(written(t, cluster, r))
			copies = append(copies, copyOf(t, cluster, r).Rules...)
		}
		want, err := records(t, p, copies)
		if err != nil {
			continue
		}
		got, err := records(t, p, s.group.Rules)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s\n%v\n%s", r.Expr, err, diff)
		}
		withSeries += min(len(want), 1)
	}
	if t.Logf("%d of %d rules give series", withSeries, len(list)); withSeries < len(list)/3 {
		t.Error("too few rules were compared")
	}
}
