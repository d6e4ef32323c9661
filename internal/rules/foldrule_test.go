package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func alert(name, expr string) rules.Rule {
	return rules.Rule{Alert: name, Expr: expr, For: model.Duration(15 * time.Minute)}
}

// order checks each stored rule's name, and the clusters that it is for.
func (s *store) order(want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.group.Unmarked().Rules {
		_, selected, _ := strings.Cut(r.Expr, `"`)
		selected, _, _ = strings.Cut(selected, `"`)
		got = append(got, r.Name()+" "+selected)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatal(diff)
	}
}

func TestRulesFoldOneByOne(t *testing.T) {
	t.Parallel()
	a, own, c := record("a", "x"), record("own", "a > scalar(y)"), record("c", "own")
	s := &store{t: t}
	s.apply(written(t, "eu", a, own, c), written(t, "us", a, own, c))
	s.order("a eu|us", "own eu", "own us", "c eu|us")

	// A new or edited rule stays ahead of those that read it.
	edited := []rules.Rule{record("first", "x"), record("a", "first"), own, c}
	s.apply(written(t, "eu", edited...))
	s.order("first eu", "a eu", "a us", "own eu", "own us", "c eu|us")
	s.apply(written(t, "us", edited...))
	s.order("first eu|us", "a eu|us", "own eu", "own us", "c eu|us")
	holdings := rules.Holdings(rules.Address{}, s.group)
	if len(holdings) != 2 || holdings[1].Key != (ownership.Key{Kind: "RuleGroup", Name: "ns/g", Cluster: "us"}) {
		t.Errorf("the holdings are %v", holdings)
	}

	s.apply(leaving(written(t, "eu")))
	s.order("first us", "a us", "own us", "c us")
	s.apply(leaving(written(t, "us")))
	s.order()
}

func TestClustersThatDisagreeOnTheOrderDoNotFlip(t *testing.T) {
	t.Parallel()
	a, b := record("a", "x"), record("b", "x")
	s := &store{t: t}
	s.apply(written(t, "eu", a, b, a), written(t, "us", b, a, a), written(t, "eu", a, b, a))
	if s.order("b eu|us", "a eu|us", "a eu|us"); s.writes != 2 {
		t.Errorf("%d writes", s.writes)
	}
}

func TestAFoldedRuleIsRepaired(t *testing.T) {
	t.Parallel()
	list := []rules.Rule{record("a", "sum(x)"), record("b", "2 * absent(x)")}
	for name, damage := range map[string]func(*rules.Group){
		"edited":  func(g *rules.Group) { g.Rules[0].Expr = strings.Replace(g.Rules[0].Expr, "sum", "max", 1) },
		"removed": func(g *rules.Group) { g.Rules = g.Rules[1:] },
		// The first release rewrites only the matchers when it releases a cluster.
		"with an old roster": func(g *rules.Group) {
			g.Rules[1].Expr = strings.Replace(g.Rules[1].Expr, `"us"`, `"ap"`, 1)
		},
	} {
		s := &store{t: t}
		s.apply(written(t, "eu", list...), written(t, "us", list...))
		before := rules.Read(s.group).Group()
		damage(&s.group)
		if s.apply(written(t, "us", list...), written(t, "eu", list...)); !s.group.Identical(before) {
			t.Errorf("%s: %s", name, cmp.Diff(before, s.group))
		}
	}
}

func TestFoldedRulesAreKeptWithoutTheirMarks(t *testing.T) {
	t.Parallel()
	s := &store{t: t}
	s.apply(written(t, "eu", record("a", "x"), record("b", "x")), written(t, "us", record("a", "x")))
	s.apply(keeping(written(t, "eu")))
	s.order("a us", "b eu", "a eu")
	if doc := rules.Read(s.group); len(doc.Foreign()) != 2 || len(doc.Shares()) != 1 {
		t.Errorf("the group is %+v", s.group)
	}
}

func TestAnEditWithoutRoomGoesLiveWithTheLastCluster(t *testing.T) {
	t.Parallel()
	version := func(cluster string, v int) rules.Claim {
		return written(t, cluster, record("a", "x"), record("b", fmt.Sprint("x * ", v)))
	}
	s := &store{t: t, limits: rules.Limits{Rules: 2}}
	s.apply(version("ap", 1), version("eu", 1), version("us", 1))
	for _, cluster := range []string{"eu", "us"} {
		if v := s.apply(version(cluster, 2)); !v.NoRoom {
			t.Fatalf("%s has %+v", cluster, v)
		}
		s.has("b", `x{cluster=~"ap|eu|us"} * 1`)
	}
	if v := s.apply(version("ap", 2), version("eu", 2)); v.State != ownership.Live {
		t.Fatalf("eu has %+v", v)
	}
	s.has("b", `x{cluster=~"ap|eu|us"} * 2`)
}

// A running is a store whose group a Prometheus evaluates.
type running struct {
	*store
	*sim.Sim
}

func newRunning(t *testing.T, clusters ...string) running {
	t.Helper()
	var series []*sim.Series
	for _, cluster := range clusters {
		series = append(series, sim.Steady(1, "x", "cluster", cluster))
	}
	r := running{&store{t: t, group: rules.Group{Name: "g"}}, prometheus(t, series...)}
	r.Overlaps = true
	return r
}

// run evaluates the group for some minutes. In each, at least the wanted alerts must fire.
func (r running) run(minutes int, want ...string) (firing []string) {
	r.t.Helper()
	if err := r.Load(r.group); err != nil {
		r.t.Fatal(err)
	}
	for range minutes {
		if err := r.Step(r.t.Context()); err != nil {
			r.t.Fatal(err)
		}
		firing = nil
		for _, a := range r.Firing() {
			firing = append(firing, a.Labels.Get("alertname")+" "+a.Labels.Get("cluster"))
			if strings.Contains(a.Labels.String(), "provider_slo") {
				r.t.Fatalf("an alert has the labels %s", a.Labels)
			}
		}
		if slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(firing, name) }) {
			r.t.Fatalf("at %s, %q fire; want %q", r.Now, firing, want)
		}
	}
	slices.Sort(firing)
	return firing
}

func TestARolloutRestartsOnlyTheEditedAlertAndOnlyOnce(t *testing.T) {
	t.Parallel()
	version := func(cluster string, v int) rules.Claim {
		return written(t, cluster, alert("Edited", fmt.Sprint("sum(x) > ", v)), alert("Other", "sum(x)"))
	}
	r := newRunning(t, "eu", "us")
	r.apply(version("eu", 1))
	r.run(17)
	r.apply(version("us", 1))
	r.run(17, "Edited eu", "Other eu")
	r.apply(version("eu", 2))
	r.run(17, "Edited us", "Other eu", "Other us")
	r.apply(version("us", 2))
	r.run(17, "Edited eu", "Other eu", "Other us")
	// An alert that one cluster has to itself is edited in place.
	r.apply(leaving(version("us", 2)), version("eu", 3))
	r.run(2, "Edited eu", "Other eu")
}

func TestARolloutOfARecordingRuleLeavesNoGapInItsSeries(t *testing.T) {
	t.Parallel()
	version := func(cluster string, v int) rules.Claim {
		return written(t, cluster, record("total", fmt.Sprint("sum(x) * ", v)), alert("Reader", "total"))
	}
	r := newRunning(t, "ap", "eu", "us")
	r.Overlaps = false
	r.apply(version("ap", 1), version("eu", 1), version("us", 1))
	r.run(17)
	for _, step := range []rules.Claim{
		version("eu", 2), version("us", 2), version("eu", 1), version("ap", 3), version("eu", 2), version("ap", 2),
	} {
		r.apply(step)
		r.run(2, "Reader ap", "Reader eu", "Reader us")
	}
}

// The version that a cluster leaves goes on sending its alerts as resolved.
func TestAnAlertsNewVersionComesAfterItsOldOne(t *testing.T) {
	t.Parallel()
	version := func(cluster string, v int) rules.Claim { return written(t, cluster, alert("A", fmt.Sprint("x > ", v))) }
	s := &store{t: t}
	s.apply(version("ap", 1), version("eu", 1), version("us", 1), version("eu", 2), version("us", 2))
	s.order("A ap", "A eu|us")
	s.apply(version("eu", 1))
	s.order("A us", "A ap|eu")
}

func TestOnlyTheClusterWithoutSeriesAlerts(t *testing.T) {
	t.Parallel()
	r := newRunning(t, "eu", "ap")
	for _, cluster := range []string{"eu", "us", "ap"} {
		r.apply(written(t, cluster, alert("Down", "absent(x)")))
	}
	if diff := cmp.Diff([]string{"Down us"}, r.run(17)); diff != "" || len(r.group.Rules) != 1 {
		t.Errorf("with %d rules: %s", len(r.group.Rules), diff)
	}
}

func TestStoredCopiesFoldWithoutAGap(t *testing.T) {
	t.Parallel()
	list := []rules.Rule{record("total", "sum(x)"), alert("Slow", "total > 0"), {Alert: "Quick", Expr: "total > 0"}}
	r := newRunning(t, "eu", "us")
	for _, cluster := range []string{"eu", "us"} {
		separate := copyOf(t, cluster, list...)
		separate.FoldRules = false
		r.apply(claimOf(cluster, separate))
	}
	r.run(18)
	for minute := range 50 {
		for i, cluster := range []string{"eu", "us"} {
			if minute < 10*i {
				continue
			}
			c := written(t, cluster, list...)
			site := rules.Site{
				Stored: map[rules.Address]rules.Document{{}: rules.Read(r.group)}, Now: time.Unix(0, 0).Add(r.Now),
				Claim: func(rules.Address) rules.Claim { return leaving(c) },
			}
			c.Wants = []rules.Want{site.Place(c.Wants[0]).Pieces[0].Want}
			r.apply(c)
		}
		r.run(1, "Slow eu", "Slow us", "Quick eu", "Quick us")
	}
	r.order("total eu|us", "Slow eu|us", "Quick eu|us")
}
