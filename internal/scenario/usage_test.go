package scenario

import (
	"errors"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	protection "github.com/crossplane/crossplane/apis/v2/protection/v1beta1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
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

// guards waits until the cluster's Usages guard exactly these objects, given as Kind/name.
func (s *testCluster) guards(want ...string) {
	s.t.Helper()
	s.eventually(func() error { return equal(s.guarded(), want) })
}

func (s *testCluster) guarded() (ids []string) {
	s.t.Helper()
	var list protection.UsageList
	s.must(s.Client.List(s.t.Context(), &list))
	for _, u := range list.Items {
		ids = append(ids, u.Spec.Of.Kind+"/"+u.Spec.Of.ResourceRef.Name)
	}
	return ids
}

// forbidUsages takes away the provider's right to manage Usages.
func (s *testCluster) forbidUsages() {
	s.InterceptKube(func(_ string, o runtime.Object) error {
		switch o.(type) {
		case *protection.Usage, *protection.UsageList:
			return kerrors.NewForbidden(schema.GroupResource{Resource: "usages"}, "", errors.New("no role"))
		}
		return nil
	})
}

func TestAMoveFreesTheGroup(t *testing.T) {
	run(t, func(e *env) {
		// A plain name counts as a reference.
		first, second, o := e.ruleGroup("first"), e.ruleGroup("second"), e.slo("checkout", inGroup("first"))
		e.eu.install(first, second, o)
		e.eu.guards("RuleGroup/first")
		e.eu.delete(first)
		e.eu.unready(first, v1alpha1.ReasonInUse)
		e.eu.edit(o, func() { o.ForProvider.Group = "second" })
		e.eu.gone(first)
		e.eu.guards("RuleGroup/second")
		e.holds(contents{"second/second": {"SLO/checkout@eu eu"}})
	})
}

func TestAGroupSpansNamespaces(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("shop")
		for _, s := range e.clusters() {
			s.install(e.ruleGroup("shop"), e.slo("cart", inGroup("shop"), func(p *v1alpha1.SLOParameters) {
				p.Namespace = s.Name
			}))
		}
		e.eu.await(g, func() error { return equal(g.AtProvider.Namespaces, []string{"eu", "us"}) })
	})
}

func TestWithoutTheRightToUsages(t *testing.T) {
	runBare(t, inmemory.Options{}, func(e *env) {
		e.eu.forbidUsages()
		e.eu.create(e.eu.config())
		n, g, cart, search := e.family()
		e.eu.install(n, g, cart, search)
		e.eu.guards()
		e.must(contains(e.eu.events(), "cart CannotCreateUsage"))

		e.eu.delete(n, g)
		e.eu.unready(g, v1alpha1.ReasonInUse, "ServiceLevelObjective/cart, ServiceLevelObjective/search")
		e.eu.unready(n, v1alpha1.ReasonInUse, "RuleGroup/shop")
		e.eu.remove(cart)
		e.eu.unready(g, v1alpha1.ReasonInUse, "used by ServiceLevelObjective/search;")
		e.must(e.compare(contents{"prod/shop": {"SLO/search@eu eu"}}))
		e.eu.remove(search)
		e.eu.gone(g, n)
		e.must(e.compare(nil))
	})
}
