package rules_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

var expressions = flag.Int("expressions", 1500, "how many random expressions to fold")

// written claims one cluster's copy of rules that a user wrote.
func written(t *testing.T, cluster string, list ...rules.Rule) rules.Claim {
	t.Helper()
	return claimOf(cluster, copyOf(t, cluster, list...))
}

func copyOf(t *testing.T, cluster string, list ...rules.Rule) rules.Block {
	t.Helper()
	b := rules.Block{FoldRules: true, Cluster: labels.Label{Name: "cluster", Value: cluster}}
	for _, r := range list {
		own, err := r.ForCluster("cluster", cluster, true)
		if err != nil {
			t.Fatalf("%s: %v", r.Expr, err)
		}
		b.Rules = append(b.Rules, own)
	}
	return b
}

func claimOf(cluster string, b rules.Block) rules.Claim {
	key := ownership.Key{Kind: "RuleGroup", Name: "ns/g", Cluster: cluster}
	return rules.Claim{Holder: holder(cluster, "g"), Wants: []rules.Want{rules.NewWant(key, b, false)}}
}

func prometheus(t *testing.T, series ...*sim.Series) *sim.Sim {
	t.Helper()
	s, err := sim.New(t.TempDir(), series...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestWhatARuleFoldsTo(t *testing.T) {
	t.Parallel()
	roster := rules.Roster("cluster", "eu", "us")
	const both = `{cluster=~"eu|us"}`
	for expr, want := range map[string]string{
		`sum(a)`:                           `sum by (cluster) (a` + both + `)`,
		`topk(1, a)`:                       `topk by (cluster) (1, a` + both + `)`,
		`max without (cluster, pod) (a)`:   `max without (pod) (a` + both + `)`,
		`a * on (pod) group_left (node) b`: `a` + both + ` * on (pod, cluster) group_left (node) b` + both,
		`a{cluster!="lab"}`:                `a` + both,
		`vector(1)`:                        roster + ` * 1`,
		`absent(a)`:                        roster + ` unless on (cluster) a` + both,
		// These have no exact counterpart.
		`a > scalar(b)`: "", `limitk(1, a)`: "", `a{cluster="lab"}`: "", `count_values("cluster", a)`: "",
		`label_replace(a, "cluster", "x", "", "")`: "", `label_join(sum(a), "in", "", "cluster")`: "",
	} {
		s := &store{t: t}
		s.apply(written(t, "eu", record("r", expr)), written(t, "us", record("r", expr)))
		if want != "" {
			s.has("", want)
		} else if len(s.group.Rules) != 2 {
			t.Errorf("%s is folded", expr)
		}
	}
}

// In a copy, sum drops the cluster label before the templates see it.
func TestAnAlertWhoseTextWouldChangeIsNotFolded(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		expr, text string
		folds      bool
	}{
		{"sum(a)", "{{ $labels.cluster }}", false}, {"sum(a)", "{{ $labels }}", false},
		{"sum(a)", `{{ index .Labels "cluster" }}`, false}, {"sum(a)", "{{ $labels.cluster_id }}", true},
		{"sum by (cluster) (a)", "{{ $labels.cluster }}", true},
	} {
		r := rules.Rule{Alert: "A", Expr: c.expr, Annotations: map[string]string{"summary": c.text}}
		if got := written(t, "eu", r).Wants[0].Content.Body.Folded() == 1; got != c.folds {
			t.Errorf("%s with %s folds: %v", c.expr, c.text, got)
		}
	}
}

// A writer makes random expressions.
type writer struct{ *rand.Rand }

func (w writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

func (w writer) labels() string {
	return "(" + w.pick("", "job", "pod", "cluster", "cluster", "job, pod", "cluster, job", "cluster, job, pod") + ")"
}

func (w writer) selector() string {
	return w.pick("a", "a", "b", "b", "c", "none") + w.pick("", "", "", `{job="x"}`, `{job="$y",pod=""}`,
		`{pod=~"1|2"}`, `{cluster!="lab"}`, `{cluster=~".+",job="x"}`, `{job="x",job!="z"}`)
}

func (w writer) vector(depth int) string {
	if depth == 0 {
		return w.pick(w.selector(), w.selector(), w.selector(), "vector(2)", "hour()",
			w.pick("rate", "max_over_time", "absent_over_time")+"("+w.selector()+"[5m])")
	}
	sub := func() string { return w.vector(w.IntN(depth)) }
	grouping := w.pick("", " by "+w.labels(), " by "+w.labels(), " without "+w.labels())
	matching := w.pick("", " on "+w.labels(), " on "+w.labels(), " ignoring "+w.labels())
	switch w.IntN(12) {
	case 0, 1, 2:
		return w.pick("sum", "max", "count", "group") + grouping + " (" + sub() + ")"
	case 3:
		// These have no equal values, among which topk could choose any.
		distinct := w.pick(w.selector(), "sum by "+w.labels()+" (a)", "b or 0.3 * sum(a)")
		return w.pick("topk", "bottomk", "quantile") + grouping + " (1, " + distinct + ")"
	case 4, 5:
		if matching != "" {
			matching += w.pick("", " group_left ()", " group_right ()", " group_left (cluster)", " group_right (pod)")
		}
		return "(" + sub() + w.pick(" + ", " / ", " > ", " <= bool ") + matching + " " + sub() + ")"
	case 6, 7, 8:
		return "(" + sub() + w.pick(" and", " or", " or", " unless") + matching + " " + sub() + ")"
	case 9:
		return w.pick("absent(", "absent(", "abs(", "-(", "timestamp(", "sort(") + sub() + ")"
	case 10:
		return w.pick("max_over_time", "absent_over_time") + "((" + sub() + ")[3m:1m])"
	}
	return fmt.Sprintf(w.pick("(%s > 300)", "(time() - %s)", `label_replace(%s, "pod", "$1", "cluster", "(.).*")`,
		`count_values("value", %s)`, `label_join(%s, "both", "-", "job", "pod")`, "(%s * scalar(c))"), sub())
}

// unevenFleet has series for eu and us, few for ap, none for down, and some that belong to no holder.
func unevenFleet() (all []*sim.Series) {
	for cluster, share := range map[string]int{"eu": 4, "us": 3, "ap": 1, "lab": 4, "": 2} {
		for i := range 12 {
			name, job, pod := "abc"[i/4:i/4+1], "xy"[i%2:i%2+1], "12"[i/2%2:i/2%2+1]
			// The choice must not depend on the order of the map.
			hash := ownership.Hash(fmt.Sprint(cluster, i))
			if int(hash[0])%4 < share {
				pairs := []string{"job", job, "pod", pod}
				if cluster != "" {
					pairs = append(pairs, "cluster", cluster)
				}
				all = append(all, sim.Steady(float64(hash[1])/8+float64(i), name, pairs...))
			}
		}
	}
	return all
}

// records gives the series that recording rules would write now.
func records(t *testing.T, p *sim.Sim, list []rules.Rule) (out []string, _ error) {
	t.Helper()
	seen := map[string]bool{}
	for _, r := range list {
		vector, err := p.Query(t.Context(), r.Expr)
		if err != nil {
			return nil, err
		}
		for _, sample := range vector {
			series := labels.NewBuilder(sample.Metric).Del("__name__")
			for name, value := range r.Labels {
				series.Set(name, value)
			}
			text := series.Labels().String()
			if seen[text] {
				return nil, fmt.Errorf("%s is recorded twice", text)
			}
			seen[text], out = true, append(out, fmt.Sprintf("%s %.9g", text, sample.F))
		}
	}
	slices.Sort(out)
	return out, nil
}

func TestAFoldedRuleGivesTheSeriesOfItsCopies(t *testing.T) {
	t.Parallel()
	w := writer{rand.New(rand.NewPCG(1, 1))}
	p := prometheus(t, unevenFleet()...)
	if err := p.Pause(10 * time.Minute); err != nil {
		t.Fatal(err)
	}
	compared, withSeries, sharedFailures := 0, 0, 0
	for range *expressions {
		r := record("r", w.vector(1+w.IntN(4)))
		if r.Validate() != nil {
			continue
		}
		var copies []rules.Rule
		var group rules.Group
		for _, cluster := range []string{"eu", "down", "us", "ap", "gone"} {
			c := written(t, cluster, r)
			claims := []rules.Claim{c}
			if cluster == "gone" {
				// The rule is then rewritten from its stored form alone.
				claims = append(claims, leaving(c))
			} else {
				copies = append(copies, c.Wants[0].Content.Body.Rules...)
			}
			for _, c := range claims {
				plan, err := rules.Read(group).Apply(c, rules.Limits{})
				if err != nil {
					t.Fatal(err)
				}
				group = plan.Document.Group()
			}
		}
		want, err := records(t, p, copies)
		if err != nil || len(group.Rules) > 1 {
			continue
		}
		got, err := records(t, p, group.Rules)
		if err != nil && strings.Contains(err.Error(), "found duplicate series for the match group") {
			// Prometheus checks one side of a join only if the other has series, now in any cluster.
			sharedFailures++
			continue
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatalf("%s\nfolds to\n%s\n%v\n%s", r.Expr, group.Unmarked().Rules[0].Expr, err, diff)
		}
		compared, withSeries = compared+1, withSeries+min(len(want), 1)
	}
	t.Logf("%d folded expressions are equal, %d with series; %d fail for a join that is wrong in one cluster",
		compared, withSeries, sharedFailures)
	if withSeries < *expressions/3 || sharedFailures > *expressions/50 {
		t.Error("too few expressions were compared")
	}
}
