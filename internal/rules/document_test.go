package rules_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func holder(cluster, name string) ownership.Holder {
	return ownership.Holder{
		Cluster: cluster, Object: ownership.Object{Kind: "RuleGroup", Namespace: "ns", Name: name},
		UID: ownership.Hash(cluster + name), Created: 1_800_000_000,
	}
}

func record(name, expr string) rules.Rule { return rules.Rule{Record: name, Expr: expr} }

// fleet claims one block for all clusters.
func fleet(cluster, name string, s rules.Settings, list ...rules.Rule) rules.Claim {
	key := ownership.Key{Kind: "RuleGroup", Name: "ns/" + name}
	want := rules.NewWant(key, rules.Block{Rules: list, Settings: s}, false)
	return rules.Claim{Holder: holder(cluster, name), Wants: []rules.Want{want}}
}

// foldable claims two rules that select the cluster; the version is a factor.
func foldable(cluster string, version int) rules.Claim {
	block := rules.Block{FoldLabel: "cluster", Clusters: []string{cluster}, Rules: []rules.Rule{
		record("a", fmt.Sprintf(`%d * up{cluster=%q}`, version, cluster)),
		record("b", fmt.Sprintf(`%s * %d`, rules.Roster("cluster", cluster), version)),
	}}
	want := rules.NewWant(ownership.Key{Kind: "SLO", Name: "slo", Cluster: cluster}, block, false)
	return rules.Claim{Holder: holder(cluster, "slo"), Wants: []rules.Want{want}}
}

func leaving(c rules.Claim) rules.Claim { return rules.Claim{Holder: c.Holder} }

// A store is a group that passes through YAML on every write.
type store struct {
	t      *testing.T
	group  rules.Group
	limits rules.Limits
	writes int
}

func (s *store) try(c rules.Claim) (rules.Plan, error) {
	s.t.Helper()
	plan, err := rules.Read(s.group).Apply(c, s.limits)
	if err != nil || !plan.Changed {
		return plan, err
	}
	text, err := yaml.Marshal(plan.Document.Group())
	s.group = rules.Group{}
	if err := errors.Join(err, yaml.Unmarshal(text, &s.group)); err != nil {
		s.t.Fatal(err)
	}
	s.writes++
	if again, err := rules.Read(s.group).Apply(c, s.limits); err != nil || again.Changed {
		s.t.Fatalf("the claim does not settle (%v):\n%s", err, text)
	}
	return plan, nil
}

// apply returns the verdict of the last claim.
func (s *store) apply(claims ...rules.Claim) (v rules.Verdict) {
	s.t.Helper()
	for _, c := range claims {
		plan, err := s.try(c)
		if err != nil {
			s.t.Fatal(err)
		}
		if len(plan.Verdicts) > 0 {
			v = plan.Verdicts[0]
		}
	}
	return v
}

// has checks the expressions, without marks, of the rules of these names or of all.
func (s *store) has(name string, want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.group.Rules {
		if expr, _, _ := strings.Cut(r.Expr, "\n# provider-slo:v1"); name == "" || r.Name() == name {
			got = append(got, expr)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatal(diff)
	}
}

var none rules.Settings

func TestForeignRulesKeepTheirPlacesAndFields(t *testing.T) {
	t.Parallel()
	const original = `name: g
interval: 30s
labels:
    team: x
rules:
    - record: first
      expr: "1"
      future_field: [1, 2]
    - record: newer
      expr: |-
        2
        # provider-slo:v2 whatever
align_evaluation_time_on_interval: true
`
	s := &store{t: t}
	if err := yaml.Unmarshal([]byte(original), &s.group); err != nil {
		t.Fatal(err)
	}
	ours := fleet("eu", "a", none, record("x", "3"), record("y", "4"))
	s.apply(ours)
	s.group.Rules = slices.Insert(s.group.Rules, 3, record("between", "5"))
	s.apply(fleet("eu", "a", none, record("x", "6"), record("y", "7"), record("z", "8")))
	s.has("", "1", "2\n# provider-slo:v2 whatever", "6", "5", "7", "8")

	s.group.Rules = slices.Delete(s.group.Rules, 3, 4)
	s.apply(leaving(ours))
	if got, _ := yaml.Marshal(s.group); string(got) != original {
		t.Error(cmp.Diff(original, string(got)))
	}

	clash := fleet("eu", "a", none, record("newer", "9"))
	clash.Wants[0].Adopt = true
	if v := s.apply(clash); v.State != ownership.Occupied || !v.Protected {
		t.Errorf("a rule of a newer format was not protected: %+v", v)
	}
}

func TestAdoptionTakesNamesakesOnly(t *testing.T) {
	t.Parallel()
	s := &store{t: t, group: rules.Group{Name: "g", Rules: []rules.Rule{
		record("x", "1"), record("other", "2"), {Alert: "x", Expr: "3"},
		{Record: "x", Expr: "4", Labels: map[string]string{"slo": "theirs"}},
	}}}
	c := fleet("eu", "a", none, record("x", "5"))
	if v := s.apply(c); v.State != ownership.Occupied || s.writes > 0 ||
		!slices.Equal(v.Clashes, []string{"record x"}) {
		t.Fatalf("without adopt: %+v", v)
	}
	c.Wants[0].Adopt = true
	s.apply(c)
	s.has("", "5", "2", "3", "4")
}

func TestAdoptionLeavesOtherClustersRules(t *testing.T) {
	t.Parallel()
	labelled := func(cluster, expr string) rules.Rule {
		return rules.Rule{Record: "x", Expr: expr, Labels: map[string]string{"cluster": cluster}}
	}
	s := &store{t: t, group: rules.Group{Rules: []rules.Rule{
		labelled("us", "1"), labelled("eu", "2"), record("x", `up{cluster=~"ap|us"}`),
		record("x", `up{cluster!="us"}`), record("x", rules.Roster("cluster", "us")+" * 1"),
	}}}
	block := rules.Block{Rules: []rules.Rule{labelled("eu", "3")}, Cluster: labels.Label{Name: "cluster", Value: "eu"}}
	want := rules.NewWant(ownership.Key{Kind: "RuleGroup", Name: "a", Cluster: "eu"}, block, true)
	c := rules.Claim{Holder: holder("eu", "a"), Wants: []rules.Want{want}}
	s.apply(c)
	s.has("", "1", "3", `up{cluster=~"ap|us"}`, rules.Roster("cluster", "us")+" * 1")
}

func TestEveryKindOfDriftIsRepaired(t *testing.T) {
	t.Parallel()
	strip := func(r *rules.Rule) { r.Expr, _, _ = strings.Cut(r.Expr, "\n") }
	for name, tamper := range map[string]func(g *rules.Group){
		"an expression":        func(g *rules.Group) { g.Rules[0].Expr = "5 + " + g.Rules[0].Expr },
		"text after the mark":  func(g *rules.Group) { g.Rules[0].Expr += "\n> 5" },
		"a label":              func(g *rules.Group) { g.Rules[1].Labels = map[string]string{"a": "b"} },
		"the order":            func(g *rules.Group) { slices.Reverse(g.Rules) },
		"the first rule gone":  func(g *rules.Group) { g.Rules = g.Rules[1:] },
		"the last rule gone":   func(g *rules.Group) { g.Rules = g.Rules[:1] },
		"the first mark gone":  func(g *rules.Group) { strip(&g.Rules[0]) },
		"the second mark gone": func(g *rules.Group) { strip(&g.Rules[1]) },
		"all marks gone":       func(g *rules.Group) { strip(&g.Rules[0]); strip(&g.Rules[1]) },
		"a damaged mark":       func(g *rules.Group) { g.Rules[0].Expr += " %zz" },
		"the group gone":       func(g *rules.Group) { g.Rules = nil },
	} {
		for kind, claims := range map[string][]rules.Claim{
			"fleet": {
				fleet("eu", "a", none, record("x", "1"), record("y", "2")),
				fleet("us", "a", none, record("x", "1"), record("y", "2")),
			},
			"folded": {foldable("eu", 1), foldable("us", 1)},
		} {
			t.Run(kind+" "+name, func(t *testing.T) {
				t.Parallel()
				s := &store{t: t}
				s.apply(claims...)
				want := slices.Clone(s.group.Rules)
				tamper(&s.group)
				for _, c := range claims {
					c.Past = map[string]string{c.Wants[0].Key.String(): c.Wants[0].Digest}
					s.apply(c)
				}
				if diff := cmp.Diff(want, s.group.Rules); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

// https://github.com/grafana/alloy/issues/5461, https://github.com/grafana/mimir/issues/15005
func TestLayoutIsNoDrift(t *testing.T) {
	t.Parallel()
	s := &store{t: t}
	c := fleet("eu", "a", none, record("x", "    sum(\n      up{b=\"1\",a=\"2\"} # why\n    ) by (job)\n"))
	s.apply(c)
	s.has("x", "sum(\n      up{b=\"1\",a=\"2\"} # why\n    ) by (job)")
	_, mark, _ := strings.Cut(s.group.Rules[0].Expr, "\n# provider-slo")
	s.group.Rules[0].Expr = `sum by (job) (up{a="2", b="1"})` + "\n# provider-slo" + mark + "\n"
	if s.apply(c); s.writes != 1 {
		t.Errorf("%d writes", s.writes)
	}
}

func TestSettings(t *testing.T) {
	t.Parallel()
	every := func(d time.Duration) rules.Settings { return rules.Settings{Interval: model.Duration(d)} }
	s := &store{t: t}
	interval := func(want time.Duration) {
		t.Helper()
		if got := time.Duration(s.group.Interval); got != want {
			t.Fatalf("interval = %s, want %s", got, want)
		}
	}
	silent := fleet("eu", "a", none, record("a", "1"))
	first := fleet("eu", "b", every(time.Minute), record("b", "1"))
	second := fleet("us", "c", every(time.Hour), record("c", "1"))

	s.apply(silent, first)
	if v := s.apply(second, silent, first, second); len(v.Unmet) != 1 || s.writes != 3 {
		t.Fatalf("the second opinion has %v after %d writes", v.Unmet, s.writes)
	}
	interval(time.Minute)
	s.group.Interval = 5
	s.apply(first)
	interval(time.Minute)
	s.apply(leaving(first))
	interval(time.Hour)
	s.apply(leaving(second))
	interval(0)

	// Hand-written rules keep their interval, unless an object adopts them all.
	s.group.Rules, s.group.Settings = append(s.group.Rules, record("hand", "1")), every(time.Second)
	if v := s.apply(first); len(v.Unmet) != 1 {
		t.Error("the unmet interval is not reported")
	}
	interval(time.Second)
	first.Wants[0].Adopt = true
	s.apply(first)
	interval(time.Second)
	all := fleet("eu", "b", every(time.Minute), record("b", "1"), record("hand", "1"))
	all.Wants[0].Adopt = true
	s.apply(all)
	interval(time.Minute)

	s.limits.Dropped = []string{"limit"}
	_, err := s.try(fleet("eu", "d", rules.Settings{Limit: 5}, record("d", "1")))
	if invalid, ok := errors.AsType[*problem.InvalidError](err); !ok || invalid.Field != "limit" {
		t.Errorf("a dropped setting gives %v", err)
	}
}

func TestMarksCarryAnyName(t *testing.T) {
	t.Parallel()
	const name = "a b,c~d=e%f\n# provider-slo:v1 \"ü\"+"
	s := &store{t: t}
	c := fleet("arn:aws/x@y", name, rules.Settings{SourceTenants: []string{"b", "a"}}, record("x", "up"))
	s.apply(c)
	share, _ := rules.Read(s.group).Share(c.Wants[0].Key)
	if len(share.Mark.Holders) != 1 || share.Mark.Holders[0].Holder != c.Holder ||
		!rules.SameExpr(s.group.Rules[0].Expr, "up") {
		t.Errorf("read back %+v from %q", share.Mark, s.group.Rules[0].Expr)
	}
}

func TestAFurtherHolderCostsAboutThirtyBytes(t *testing.T) {
	t.Parallel()
	s := &store{t: t}
	size := func(clusters int) int {
		for i := range clusters {
			s.apply(fleet(fmt.Sprintf("prod-eu-%03d", i), "a", none, record("x", "1"), record("y", "2")))
		}
		return len(s.group.Rules[0].Expr) + len(s.group.Rules[1].Expr)
	}
	if one, many := size(1), size(101); many-one > 100*30 {
		t.Errorf("%d bytes for each further holder", (many-one)/100)
	}
}

// testdata/v1.yaml is what rulers hold today. Every later release must read it
// whole, and find nothing to write.
func TestStoredFormat(t *testing.T) {
	t.Parallel()
	offset := model.Duration(time.Minute)
	all := rules.Settings{Interval: offset, Limit: 9, QueryOffset: &offset, SourceTenants: []string{"a", "b"}}
	alert := rules.Rule{Alert: "Down", Expr: "up == 0", For: offset, Labels: map[string]string{"b": "1", "a": "2"},
		Annotations: map[string]string{"c": "3"}}
	waiter := fleet("ap", "a", none, record("x", "3"))
	waiter.Holder = holder("ap", "stranger")
	claims := []rules.Claim{
		fleet("eu", "a", all, record("x", "1"), alert), fleet("us", "a", none, record("x", "2")), waiter,
		foldable("eu", 1), foldable("us", 1), foldable("ap", 2),
	}
	built := &store{t: t, group: rules.Group{Name: "g"}}
	built.apply(claims...)
	got, _ := yaml.Marshal(built.group)
	want, err := os.ReadFile("testdata/v1.yaml")
	if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}

	stored := &store{t: t}
	if err := yaml.Unmarshal(want, &stored.group); err != nil {
		t.Fatal(err)
	}
	if stored.apply(claims...); stored.writes > 0 {
		t.Errorf("%d writes", stored.writes)
	}
}

func FuzzRead(f *testing.F) {
	s := &store{t: &testing.T{}}
	s.apply(foldable("eu", 1), foldable("us", 1), fleet("eu", "a", none, record("x", "1")))
	f.Add(s.group.Rules[0].Expr, s.group.Rules[1].Expr)
	f.Add(s.group.Rules[2].Expr, s.group.Rules[1].Expr)
	f.Fuzz(func(t *testing.T, first, second string) {
		group := rules.Group{Rules: []rules.Rule{record("a", first), record("hand", "1"), record("b", second)}}
		plan, err := rules.Read(group).Apply(foldable("eu", 1), rules.Limits{Rules: 4})
		if err == nil && !slices.ContainsFunc(plan.Document.Group().Rules,
			func(r rules.Rule) bool { return r.Record == "hand" && r.Expr == "1" }) {
			t.Error("the hand-written rule is gone")
		}
	})
}
