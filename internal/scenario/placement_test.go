package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestRulerNamespace(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.slo("plain", inGroup("payments")))
		for _, s := range e.clusters() {
			o := e.slo("checkout")
			o.ForProvider.Namespace = s.Name
			s.install(o)
			if got := o.AtProvider; got.Namespace != s.Name || got.Group != "checkout" ||
				!slices.Equal(got.Holders, []string{s.Name}) {
				e.t.Errorf("%s: status is %+v", s.Name, got)
			}
		}
		e.must(e.compare(contents{
			"payments/payments": {"SLO/plain@eu eu"},
			"eu/checkout":       {"SLO/checkout@eu eu"},
			"us/checkout":       {"SLO/checkout@us us"},
		}))
	})
}

func TestDefaultNamespace(t *testing.T) {
	run(t, func(e *env) {
		fleet := e.slo("global", func(p *v1alpha1.SLOParameters) { p.Scope = v1alpha1.ScopeFleet })
		e.eu.install(e.slo("local"), fleet)
		e.must(e.compare(contents{"eu.local/local": {"SLO/local@eu eu"}, "fleet.global/global": {"SLO/global eu"}}))
	}, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.DefaultNamespace = "${cluster}.${group}" })
}

func TestSharedGroup(t *testing.T) {
	run(t, func(e *env) {
		hand := []rules.Rule{
			{
				Record: "hand:made", Expr: "sum by (job) (\n  up # a comment\n)\n",
				Labels: map[string]string{"by": "hand"},
			},
			{
				Alert: "HandMade", Expr: "up  ==  0", For: 60e9,
				Annotations: map[string]string{"summary": "{{ $labels.job }}: down"},
			},
		}
		e.store("shop/shop", hand...)
		e.store("shop/neighbour", hand[0])
		e.store("own/neighbour", hand[0])
		before, neighbour := e.stored("shop/shop"), e.stored("shop/neighbour")
		foreign := []string{"foreign hand:made", "foreign HandMade"}
		expect := func(shop, own []string) {
			e.t.Helper()
			want := contents{
				"shop/shop": slices.Concat(foreign, shop), "shop/neighbour": foreign[:1], "own/neighbour": foreign[:1],
			}
			if own != nil {
				want["own/own"] = own
			}
			e.holds(want)
		}

		cart, search, own := e.slo("cart", inGroup("shop")), e.slo("search", inGroup("shop")), e.slo("own")
		e.eu.create(cart, own)
		e.us.create(cart, search, own)
		e.eu.ready(cart, own)
		e.us.ready(cart, search, own)
		expect([]string{"SLO/cart@eu eu", "SLO/cart@us us", "SLO/search@us us"},
			[]string{"SLO/own@eu eu", "SLO/own@us us"})
		e.settled()

		e.eu.remove(cart, own)
		expect([]string{"SLO/cart@us us", "SLO/search@us us"}, []string{"SLO/own@us us"})
		for _, r := range e.stored("shop/shop").Rules {
			if strings.Contains(r.Expr, `"eu`) {
				e.t.Errorf("a rule still selects eu: %s", r.Expr)
			}
		}

		e.us.remove(cart, search, own)
		expect(nil, nil)
		e.must(equal([]rules.Group{e.stored("shop/shop"), e.stored("shop/neighbour")},
			[]rules.Group{before, neighbour}))
	})
}

func TestMovesLeaveNothingBehind(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		e.eu.install(o)
		for _, step := range []struct {
			edit func()
			want contents
		}{
			{func() { o.ForProvider.Group = "shop" }, contents{"shop/shop": {"SLO/checkout@eu eu"}}},
			{func() { o.ForProvider.Namespace = "prod" }, contents{"prod/shop": {"SLO/checkout@eu eu"}}},
			{func() { o.ForProvider.Scope = v1alpha1.ScopeFleet }, contents{"prod/shop": {"SLO/checkout eu"}}},
			{func() { meta.SetExternalName(o, "till") }, contents{"prod/shop": {"SLO/till eu"}}},
		} {
			e.eu.edit(o, step.edit)
			e.holds(step.want)
		}
		// A deletion in the middle of a move has two groups to leave.
		e.eu.edit(o, func() { o.ForProvider.Group = "last" })
		e.eu.remove(o)
		e.must(e.compare(nil))
	})
}

func TestDriftIsRepaired(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		e.eu.install(o)
		e.us.install(o)
		const address = "checkout/checkout"
		want := e.stored(address)
		e.settled()

		for name, damage := range map[string]func([]rules.Rule){
			"a query changed": func(r []rules.Rule) {
				r[0].Expr = strings.Replace(r[0].Expr, "checkout", "other", 1)
				e.store(address, r...)
			},
			"a rule deleted":    func(r []rules.Rule) { e.store(address, r[:len(r)-1]...) },
			"the group deleted": func([]rules.Rule) { e.store(address) },
		} {
			e.t.Log(name)
			damage(slices.Clone(want.Rules))
			e.stores(address, want)
		}

		e.eu.ready(o)
		e.polls(4)
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNoData)
		version := o.ResourceVersion
		e.settled()
		if e.must(e.eu.read(o)); o.ResourceVersion != version {
			e.t.Errorf("a settled object was written: %+v", o.ServiceLevelObjectiveStatus)
		}
	})
}

func TestClusterScopedRules(t *testing.T) {
	run(t, func(e *env) {
		for _, s := range e.clusters() {
			g := e.ruleGroup("g", record("a", `up / on () group_left () up{cluster="hub"}`))
			g.ForProvider.Scope = v1alpha1.ScopeCluster
			s.install(g)
		}
		e.expressions("g/g", `up{cluster="eu"} / on () group_left () up{cluster="hub"}`,
			`up{cluster="us"} / on () group_left () up{cluster="hub"}`)
		e.must(equal(e.stored("g/g").Rules[1].Labels, map[string]string{"cluster": "us"}))
	})
}
