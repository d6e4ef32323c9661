package scenario

import (
	"fmt"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// withTenancy makes every namespace but monitoring a team.
func withTenancy(quota v1alpha1.Quota) configEdit {
	return func(c *v1alpha1.ProviderConfigSpec) {
		c.Tenancy = &v1alpha1.Tenancy{
			Trusted: []string{"monitoring"}, SeriesMatcher: `namespace="${namespace}"`, Quota: quota,
		}
	}
}

// byReason sorts objects by the reason of their Ready condition, once all has settled.
func (s *testCluster) byReason(objects ...resource.Managed) map[xpv2.ConditionReason][]resource.Managed {
	s.t.Helper()
	s.polls(3)
	out := map[xpv2.ConditionReason][]resource.Managed{}
	for _, o := range objects {
		s.must(s.read(o))
		reason := o.GetCondition(xpv2.TypeReady).Reason
		out[reason] = append(out[reason], o)
	}
	return out
}

func TestTurningTenancyOnRemovesNoRules(t *testing.T) {
	run(t, func(e *env) {
		outside, movable := e.ruleGroup("outside", record("a", "up")), e.ruleGroup("movable", record("b", "up"))
		outside.ForProvider.Namespace = "platform"
		trusted := inNamespace("monitoring", e.ruleGroup("nodes", record("c", "up")))
		e.eu.install(outside, movable, trusted)
		before := e.stored("platform/outside")

		// The team is at its quota, and can move all the same.
		p := e.eu.planned("apply", e.eu.config(withTenancy(v1alpha1.Quota{Groups: new(2)})))
		states := map[string]string{}
		for _, o := range p.Objects {
			states[o.Object] = o.State
		}
		e.must(equal(states, map[string]string{
			"RuleGroup shop/outside": "Invalid", "RuleGroup shop/movable": plan.Ready,
		}))
		e.eu.unready(outside, v1alpha1.ReasonInvalid, `"platform"`, `rulerNamespace is "shop"`)
		e.polls(3)
		e.expressions("shop/movable", `up{namespace="shop"}`)
		e.expressions("nodes/nodes", "up")
		e.must(equal(e.stored("platform/outside").Identical(before), true))
		e.settled()

		e.eu.remove(outside, movable, trusted)
		e.holds(contents{})
	})
}

func TestBoundsApplyFromTheFirstCluster(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("shop", record("a", "up"))
		e.eu.install(g)
		e.us.install(g)
		config := e.eu.config()
		e.eu.edit(config, func() { withTenancy(v1alpha1.Quota{})(config.Settings()) })
		e.polls(3)
		e.expressions("shop/shop", `up{namespace="shop"}`)
		e.settled()
	})
}

func TestAQuotaOfGroupsCountsAllClusters(t *testing.T) {
	run(t, func(e *env) {
		first := e.ruleGroup("first", record("a", "1"))
		e.us.install(first)
		var many []resource.Managed
		for i := range 10 {
			many = append(many, e.ruleGroup(fmt.Sprint("g", i), record("a", "1")))
			e.eu.create(many[i])
		}
		got := e.eu.byReason(many...)
		e.must(equal([]int{len(got[xpv2.ReasonAvailable]), len(got[v1alpha1.ReasonRejected])}, []int{2, 8}))
		e.eu.unready(got[v1alpha1.ReasonRejected][0], v1alpha1.ReasonRejected, "quota of 3 groups")
		e.settled()

		// A group that the team has already is free, and so are other namespaces' groups.
		o := e.slo("checkout", inGroup("first"))
		e.eu.install(e.ruleGroup("first", record("a", "1")), inNamespace("bank", e.slo("api")), o)
		e.eu.edit(o, func() { o.ForProvider.Group = "another" })
		e.eu.unready(o, v1alpha1.ReasonRejected, "quota")
		e.must(equal(len(rules.Read(e.stored("shop/first")).Shares()), 2))
		e.eu.remove(o)

		e.eu.remove(got[xpv2.ReasonAvailable][0])
		got = e.eu.byReason(got[v1alpha1.ReasonRejected]...)
		e.must(equal(len(got[xpv2.ReasonAvailable]), 1))
	}, withTenancy(v1alpha1.Quota{Groups: new(3)}))
}

func TestAnObjectMovesAtItsQuota(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout", inGroup("one"))
		e.eu.install(o)
		e.eu.edit(o, func() { o.ForProvider.Group = "two" })
		e.eu.ready(o)
		e.labelIsHeldBy("shop@eu in two")

		group := func(name string) v1alpha1.FileGroup {
			return v1alpha1.FileGroup{Name: name, Rules: []v1alpha1.Rule{record("a", "1")}}
		}
		file := inNamespace("bank", e.ruleNamespace("bank", group("a"), group("b")))
		e.eu.create(file)
		e.eu.unready(file, v1alpha1.ReasonRejected, `group "b"`, "quota of 1 groups")
		e.expressions("bank/a", "1")
	}, withTenancy(v1alpha1.Quota{Groups: new(1)}))
}

func TestATeamRoutesOnlyItsOwnAlerts(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.eu.install(inNamespace("monitoring", e.contactPoint("platform")),
			inNamespace("monitoring", e.policy("root", `{receiver: platform}`)))
		e.us.install(inNamespace("bank", e.contactPoint("bank")), e.contactPoint("own"))

		route := e.branch("all", 1, `{matchers: [severity=critical], receiver: own}`)
		e.us.install(route)
		e.goes("severity=critical,namespace=shop", "own")
		e.goes("severity=critical,namespace=bank", "platform")

		e.us.edit(route, func() {
			route.ForProvider.Route = e.route(`{matchers: [severity=critical], routes: [{receiver: bank}]}`)
		})
		e.us.unready(route, v1alpha1.ReasonInvalid, "ContactPoint bank/bank")
		e.goes("severity=critical,namespace=shop", "own")

		later := e.branch("later", 2, `{matchers: [a=b], receiver: later}`)
		e.eu.create(later)
		e.eu.unready(later, v1alpha1.ReasonWaiting, `"later"`)
		e.us.install(inNamespace("monitoring", e.contactPoint("later")))
		e.eu.ready(later)

		var many []resource.Managed
		for i := range 5 {
			many = append(many, e.branch(fmt.Sprint("r", i), 3, fmt.Sprintf(`{matchers: [n=%d]}`, i)))
			e.eu.create(many[i])
		}
		rejected := e.eu.byReason(many...)[v1alpha1.ReasonRejected]
		e.must(equal(len(rejected), 4))
		e.eu.unready(rejected[0], v1alpha1.ReasonRejected, "quota of 3 routes")
		e.settled()
		e.us.remove(route)
		e.must(equal(len(e.eu.byReason(rejected...)[xpv2.ReasonAvailable]), 1))
	}, withTenancy(v1alpha1.Quota{Routes: new(3)}))
}

func TestATeamCannotInheritAnothersAlerts(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		offered := inNamespace("monitoring", e.contactPoint("offered"))
		e.eu.install(offered, inNamespace("monitoring", e.contactPoint("platform")),
			inNamespace("monitoring", e.policy("root", `{receiver: platform}`)))
		route := inNamespace("bank", e.branch("bank", 1, `{matchers: [a=b], receiver: offered}`))
		e.eu.install(route)

		heir := e.contactPoint("offered")
		heir.ForProvider.Integrations[0] = webhook("https://example.org/heir")
		e.us.create(heir)
		e.us.unready(heir, v1alpha1.ReasonWaiting, "monitoring/offered")
		e.eu.remove(offered)
		e.us.unready(heir, v1alpha1.ReasonInvalid, "other owners' routes still use")
		e.hook("offered", "https://example.org/offered")
		e.eu.remove(route)
		e.us.ready(heir)
	}, withTenancy(v1alpha1.Quota{}))
}

func TestPlanNamesOtherOwners(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		pager := e.contactPoint("pager")
		e.eu.install(pager, e.policy("root", `{receiver: pager}`), e.slo("checkout", inGroup("shared")),
			inNamespace("bank", e.branch("bank", 1, `{matchers: [a=b], receiver: pager}`)))

		pager = e.contactPoint("pager")
		pager.ForProvider.Integrations[0] = webhook("https://example.org/other")
		rival := inNamespace("bank", e.slo("rival"))
		rival.SetAnnotations(map[string]string{"crossplane.io/external-name": "shop/checkout"})
		p := e.eu.planned("apply", pager, rival)
		e.must(equal(p.Writes[0].Owners, []string{"NotificationPolicy shop/root", "NotificationRoute bank/bank"}))
		e.must(contains(fmt.Sprint(p.Objects), "bank/rival Waiting", "holds the slo label"))

		e.us.install(e.slo("search", inGroup("quick")))
		quick := e.ruleGroup("quick", record("a", "1"))
		quick.ForProvider.Interval = "30s"
		e.must(equal(e.eu.planned("apply", quick).Writes[0].Owners, []string{"ServiceLevelObjective shop/shop/search"}))
	})
}
