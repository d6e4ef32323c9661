package e2e

import (
	"fmt"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	protection "github.com/crossplane/crossplane/apis/v2/protection/v1beta1"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
)

// family gives two SLOs in a RuleGroup in a RuleNamespace, by reference and by selector.
func (e *env) family() (
	n *v1alpha1.RuleNamespace, g *v1alpha1.RuleGroup, cart, search *v1alpha1.ServiceLevelObjective,
) {
	n, g, cart, search = e.ruleNamespace("prod"), e.ruleGroup("shop"), e.slo("cart"), e.slo("search")
	g.Labels = map[string]string{"team": "shop"}
	g.ForProvider.NamespaceRef, g.ForProvider.Interval = &xpv2.Reference{Name: "prod"}, "30s"
	cart.ForProvider.GroupRef = &xpv2.Reference{Name: "shop"}
	search.ForProvider.GroupSelector = &xpv2.Selector{MatchLabels: g.Labels}
	return n, g, cart, search
}

// usages waits until Crossplane enforces exactly n Usages in the namespace.
func (s *testCluster) usages(n int) {
	s.t.Helper()
	s.eventually(func() error {
		var list protection.UsageList
		if err := s.Client.List(s.t.Context(), &list, client.InNamespace(s.name)); err != nil {
			return err
		}
		for _, u := range list.Items {
			if u.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
				return fmt.Errorf("%s is not Ready", u.Name)
			}
		}
		return equal(len(list.Items), n)
	})
}

// refused checks that kubectl delete fails because of a Usage.
func (s *testCluster) refused(object string) {
	s.t.Helper()
	_, err := s.kubectl("", "delete", object, "--wait=false")
	s.must(contains(fmt.Sprint(err), "in-use"))
}

func TestUsagesCountTheUsers(t *testing.T) {
	e := setup(t)
	n, g, cart, search := e.family()
	// Users that come before what they refer to wait for it.
	e.eu.create(cart, search)
	e.eu.unready(cart, v1alpha1.ReasonWaiting, "groupRef", `no RuleGroup "shop"`)
	e.eu.install(n, g)
	e.eu.ready(cart, search)
	e.must(equal(e.stored("prod/shop").Interval, model.Duration(30*time.Second)))
	e.eu.await(g, func() error {
		return equal([][]string{g.AtProvider.Users, g.AtProvider.Namespaces},
			[][]string{{"ServiceLevelObjective/cart", "ServiceLevelObjective/search"}, {"prod"}})
	})
	e.eu.usages(3)

	e.eu.refused("rulenamespace/prod")
	e.eu.refused("rulegroup/shop")
	e.eu.remove(cart)
	e.eu.usages(2)
	e.eu.refused("rulegroup/shop")
	e.must(e.compare(contents{"prod/shop": {"SLO/search@eu eu"}}))

	// Crossplane repeats the deletions that it has refused, and a plan knows that.
	p, _ := answer[plan.Plan](e.eu, e.eu.manifests(e.slo("search")), "plan", "--delete", "-")
	e.must(equal(p.Objects, []plan.Outcome{
		{Object: "RuleGroup " + e.name + "/shop", State: plan.Deleted},
		{Object: "RuleNamespace " + e.name + "/prod", State: plan.Deleted},
		{Object: "ServiceLevelObjective " + e.name + "/search", State: plan.Deleted},
	}))
	e.eu.remove(search)
	e.eu.gone(g, n)
	e.must(e.compare(nil))
}

func TestNamespaceDeletion(t *testing.T) {
	e := setup(t)
	for _, s := range e.clusters() {
		s.install(e.family())
	}
	e.eu.usages(3)
	start := time.Now()
	e.eu.remove(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.name}})
	t.Logf("the namespace went in %s", time.Since(start).Round(time.Second))
	e.must(e.compare(contents{"prod/shop": {"SLO/cart@us us", "SLO/search@us us"}}))
}

func TestHelmUninstall(t *testing.T) {
	e := setup(t)
	for _, s := range e.clusters() {
		s.helm("install", "shop", "internal/e2e/testdata/chart")
		s.ready(e.ruleNamespace("prod"), e.ruleGroup("shop"), e.slo("checkout"))
	}
	start := time.Now()
	e.eu.helm("uninstall", "shop", "--wait", "--timeout="+patience.String())
	e.eu.gone(e.ruleNamespace("prod"), e.ruleGroup("shop"), e.slo("checkout"))
	t.Logf("the release went in %s", time.Since(start).Round(time.Second))
	e.must(e.compare(contents{
		"prod/node": {"RuleNamespace/prod us"}, "prod/shop": {"RuleGroup/shop us", "SLO/checkout@us us"},
	}))
}
