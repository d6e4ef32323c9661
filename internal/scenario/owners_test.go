package scenario

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// inNamespace moves an object to a Kubernetes namespace.
func inNamespace[T client.Object](namespace string, o T) T {
	o.SetNamespace(namespace)
	return o
}

// labelled gives an SLO of a Kubernetes namespace, in a group, with the slo label "api".
func (e *env) labelled(namespace, group string) *v1alpha1.ServiceLevelObjective {
	o := inNamespace(namespace, e.slo(group, inGroup(group)))
	meta.SetExternalName(o, "api")
	return o
}

// labelIsHeldBy waits until the marks name these holders, as "namespace@cluster in group".
func (e *env) labelIsHeldBy(want ...string) {
	e.t.Helper()
	e.eventually(func() error {
		all, err := e.ruler.List(e.t.Context())
		e.must(err)
		var got []string
		for _, a := range rules.SortedAddresses(all.Documents) {
			for _, h := range rules.Holdings(a, all.Documents[a]) {
				got = append(got, h.Holder.Object.Namespace+"@"+h.Holder.Cluster+" in "+a.Group)
			}
		}
		return equal(got, want)
	})
}

func TestASecondSLOWaitsForItsLabel(t *testing.T) {
	for name, c := range map[string]struct{ namespace, cluster, group string }{
		"in another group":                   {"a", "eu", "two"},
		"in another group and cluster":       {"a", "us", "two"},
		"in the group, from another cluster": {"a", "us", "one"},
		"in the first one's namespace":       {"b", "eu", "two"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				first, second := e.labelled("b", "one"), e.labelled(c.namespace, c.group)
				other := map[string]*testCluster{"eu": e.eu, "us": e.us}[c.cluster]
				other.install(e.ruleGroup("early"))
				e.eu.install(first)
				e.quiet(func() {
					other.create(second)
					other.unready(second, v1alpha1.ReasonWaiting, "b/api in cluster eu", `group "one"`)
				})
				e.eu.ready(first)
				e.eu.remove(first)
				other.ready(second)
				e.labelIsHeldBy(c.namespace + "@" + c.cluster + " in " + c.group)
			})
		})
	}
}

func TestAnSLOKeepsItsLabelAcrossGroups(t *testing.T) {
	run(t, func(e *env) {
		o, namesake, rival := e.labelled("b", "one"), e.labelled("b", "two"), e.labelled("a", "four")
		e.eu.install(o)
		e.us.install(namesake)
		e.us.create(rival)
		e.eu.edit(o, func() { o.ForProvider.Group = "three" })
		e.eu.ready(o)
		e.labelIsHeldBy("b@eu in three", "b@us in two")
		e.us.unready(rival, v1alpha1.ReasonWaiting, "b/api")
		e.settled()
	})
}

func TestTwoSLOsSwapLabelsAcrossGroups(t *testing.T) {
	run(t, func(e *env) {
		x, y := e.slo("x", inGroup("one")), e.slo("y", inGroup("two"))
		e.eu.install(x, y)
		e.eu.edit(x, func() { meta.SetExternalName(x, "shop/y") })
		e.eu.unready(x, v1alpha1.ReasonWaiting, `group "two"`)
		e.eu.edit(y, func() { meta.SetExternalName(y, "shop/x") })
		e.eu.ready(x, y)
		e.labelIsHeldBy("shop@eu in one", "shop@eu in two")
	})
}

// writeUnchecked stores an object's rules as a provider would that compares no groups.
func (s *testCluster) writeUnchecked(o desired.Object) {
	s.t.Helper()
	s.must(s.read(o))
	w, err := kinds.Want(s.t.Context(), o, &desired.Input{Config: s.config().Settings(), Catalog: manifest.Catalog{}})
	s.must(err)
	a := w.Parts[0].Address
	plan, err := rules.Read(rules.Group{Name: a.Group}).Apply(
		rules.Claim{Holder: desired.Holder(o, s.Name), Wants: []rules.Want{w.Parts[0].Want}}, rules.Limits{})
	s.must(err)
	s.must(s.ruler.Write(s.t.Context(), a, plan.Document.Group()))
}

func TestOfTwoSLOsWithRulesTheOlderStays(t *testing.T) {
	run(t, func(e *env) {
		older, younger := e.labelled("b", "one"), e.labelled("a", "two")
		e.wait(0)
		e.eu.Stop()
		e.us.Stop()
		e.eu.create(older)
		e.wait(time.Hour)
		e.us.create(younger)
		e.eu.writeUnchecked(older)
		e.us.writeUnchecked(younger)
		before := e.stored("one/one")

		// The younger one's cluster has not been upgraded yet.
		e.quiet(func() {
			e.eu.Start()
			e.eu.ready(older)
		})
		e.us.Start()
		e.us.unready(younger, v1alpha1.ReasonWaiting, "b/api in cluster eu")
		e.labelIsHeldBy("b@eu in one")
		e.must(equal(e.stored("one/one").Identical(before), true))
		e.settled()
		e.us.remove(younger)
	})
}

func TestARebuiltClustersSLOAndItsOrphan(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.labelled("b", "one"))
		e.wait(time.Minute)
		e.eu.Rebuild()
		o := e.labelled("b", "two")
		e.eu.create(e.eu.config(), o)
		e.eu.unready(o, v1alpha1.ReasonWaiting, `group "one"`, "kubectl slo release")
		e.eu.edit(o, func() { o.ForProvider.Group = "one" })
		e.eu.ready(o)
		e.labelIsHeldBy("b@eu in one")
	})
}

func TestAnSLOIsNotReadyInASlowGroup(t *testing.T) {
	run(t, func(e *env) {
		slow := inNamespace("c", e.ruleGroup("shared", record("c", "1")))
		slow.ForProvider.Interval = "1h"
		o := e.slo("checkout", inGroup("shared"))
		e.us.install(slow)
		e.eu.create(o)
		e.eu.unready(o, v1alpha1.ReasonWaiting, "interval: 1h", "RuleGroup c/shared")
		e.us.remove(slow)
		e.eu.ready(o)

		// Now that the SLO is there first, the interval stays as it is.
		slow = inNamespace("c", e.ruleGroup("shared", record("c", "1")))
		slow.ForProvider.Interval = "1h"
		e.us.create(slow)
		e.us.shows(slow, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded, "shop/checkout")
		e.settled()
		e.eu.ready(o)

		g := e.stored("shared/shared")
		g.QueryOffset = new(model.Duration(time.Hour))
		e.must(e.ruler.Write(t.Context(), at("shared/shared"), g))
		e.eu.unready(o, v1alpha1.ReasonWaiting, "queryOffset: 1h, set by hand")
		e.eu.remove(o)
		e.us.ready(slow)
	})
}
