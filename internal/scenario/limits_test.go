package scenario

import (
	"fmt"
	"testing"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func records(prefix string, n int) []v1alpha1.Rule {
	out := make([]v1alpha1.Rule, n)
	for i := range out {
		out[i] = record(fmt.Sprint(prefix, i), "1")
	}
	return out
}

// https://github.com/oskoperator/osko/issues/86
func TestAnOversizedGroup(t *testing.T) {
	run(t, func(e *env) {
		n := e.ruleNamespace("n",
			v1alpha1.FileGroup{Name: "before", Rules: records("a", 1)},
			v1alpha1.FileGroup{Name: "huge", Rules: records("b", 21)},
			v1alpha1.FileGroup{Name: "after", Rules: records("c", 18)})
		e.eu.create(n)
		e.eu.unready(n, v1alpha1.ReasonRejected, `group "huge"`, "21 rules", "limit is 20")
		e.must(e.compare(contents{"n/before": {"RuleNamespace/n eu"}, "n/after": {"RuleNamespace/n eu"}}))
		e.settled()

		// A group that is dropped goes all the same, but not one whose rules have nowhere else to be.
		e.eu.edit(n, func() {
			n.ForProvider.Groups = []v1alpha1.FileGroup{{
				Name: "huge", Rules: append(records("b", 21), records("c", 1)...),
			}}
		})
		e.holds(contents{"n/after": {"RuleNamespace/n eu"}})
		e.settled()

		e.eu.edit(n, func() {
			n.ForProvider.Groups = []v1alpha1.FileGroup{
				{Name: "after", Rules: records("c", 18)}, {Name: "huge", Rules: records("b", 5)},
			}
		})
		e.eu.ready(n)
		e.holds(contents{"n/huge": {"RuleNamespace/n eu"}, "n/after": {"RuleNamespace/n eu"}})
		e.eu.await(n, func() error { return equal(n.AtProvider.Room, &v1alpha1.Room{Rules: new(2)}) })
	}, refusing)
}

// A tenant at its limit refuses every update, removals included.
func TestTheLastGroupSlotStaysFree(t *testing.T) {
	for name, limit := range map[string]*int{"learnt": nil, "configured": new(groupLimit)} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				for i := range groupLimit - 2 {
					e.store(fmt.Sprint("others/", i), rules.Rule{Record: "a", Expr: "1"})
				}
				fits, last := e.ruleGroup("fits", record("a", "1")), e.ruleGroup("last", record("a", "1"))
				e.eu.install(fits)
				e.eu.create(last)
				e.eu.unready(last, v1alpha1.ReasonRejected, "last of the tenant's 70 group slots")
				e.eu.await(fits, func() error { return equal(fits.AtProvider.Room, &v1alpha1.Room{Groups: new(0)}) })
				e.settled()

				e.eu.edit(fits, func() { fits.ForProvider.Rules[0] = record("a", "2") })
				e.expressions("fits/fits", "2")
				e.eu.remove(fits)
				e.eu.ready(last)
			}, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.Groups = limit })
		})
	}
}
