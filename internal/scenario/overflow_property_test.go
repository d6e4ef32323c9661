package scenario

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

var overflowSeeds = flag.Int("overflow-seeds", 3, "how many seeds TestRandomEditsOfAFullGroup runs")

// randomRules picks some of twelve names. A rule reads the one before it now and then, and a few do not fold.
func randomRules(r *rand.Rand, prefix string) (list []v1alpha1.Rule) {
	for _, i := range slices.Sorted(slices.Values(r.Perm(12)[:1+r.IntN(12)])) {
		expr := oneOf(i, "sum(up)", "absent(up)", fmt.Sprint(prefix, i-1), "up > scalar(up)", "up")
		list = append(list, record(fmt.Sprint(prefix, i), fmt.Sprint(expr, " * ", 1+r.IntN(6)/5)))
	}
	return list
}

func recordNames(list []v1alpha1.Rule) (names []string) {
	for _, r := range list {
		names = append(names, r.Record)
	}
	return names
}

// Two objects share a group of five rules, and are rolled out to two clusters in random versions.
// No rule that stays is ever missing, the other object's rules never move, and none runs twice at rest.
func TestRandomEditsOfAFullGroup(t *testing.T) {
	for seed := range *overflowSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inBothScopes(t, func(e *env, scope v1alpha1.Scope) {
				e.ruler.SetLimits(groupLimit, 5)
				r, live := rand.New(rand.NewPCG(uint64(seed), 0)), map[string][]v1alpha1.Rule{}
				for range 8 {
					name := oneOf(r.IntN(2), "a", "b")
					next := randomRules(r, name)
					e.rollOut(scope, name, live[name], next, r.Perm(2))
					live[name] = next
					for _, s := range e.clusters() {
						found := e.where(s.Name)
						want := slices.Concat(recordNames(live["a"]), recordNames(live["b"]))
						e.must(equal(slices.Sorted(maps.Keys(found)), slices.Sorted(slices.Values(want))))
						e.must(equal(len(slices.Concat(slices.Collect(maps.Values(found))...)), len(want)))
					}
				}
				e.settled()
			})
		})
	}
}

// rollOut takes the object a, a RuleGroup, or b, a RuleNamespace, from one list of rules to the next.
func (e *env) rollOut(scope v1alpha1.Scope, name string, before, next []v1alpha1.Rule, order []int) {
	e.t.Helper()
	neighbours := func() map[string][]string {
		found := e.where("eu")
		maps.DeleteFunc(found, func(rule string, _ []string) bool { return rule[:1] == name })
		return found
	}
	placed := neighbours()
	defer e.keeps(slices.DeleteFunc(recordNames(before), func(rule string) bool {
		return !slices.Contains(recordNames(next), rule)
	})...)()
	for _, i := range order {
		if s := e.clusters()[i]; name == "a" {
			g := e.scoped(scope, next...)
			s.apply(g)
			s.ready(g)
		} else {
			n := e.ruleNamespace("g", v1alpha1.FileGroup{Name: "g", Rules: next})
			n.ForProvider.Scope = scope
			s.apply(n)
			s.ready(n)
		}
	}
	e.polls(2)
	e.must(equal(neighbours(), placed))
}
