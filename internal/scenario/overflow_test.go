package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/release"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func refusing(spec *v1alpha1.ProviderConfigSpec) { spec.Ruler.Overflow = v1alpha1.OverflowRefuse }

func statedLimits(spec *v1alpha1.ProviderConfigSpec) {
	spec.Ruler.Limits.Groups, spec.Ruler.Limits.RulesPerGroup = new(groupLimit), new(ruleLimit)
}

// scoped gives the RuleGroup g.
func (e *env) scoped(scope v1alpha1.Scope, list ...v1alpha1.Rule) *v1alpha1.RuleGroup {
	g := e.ruleGroup("g", list...)
	g.ForProvider.Scope = scope
	return g
}

func inBothScopes(t *testing.T, test func(*env, v1alpha1.Scope), edits ...configEdit) {
	t.Helper()
	for _, scope := range []v1alpha1.Scope{v1alpha1.ScopeFleet, v1alpha1.ScopeCluster} {
		t.Run(string(scope), func(t *testing.T) { run(t, func(e *env) { test(e, scope) }, edits...) })
	}
}

func (e *env) groups() map[rules.Address]rules.Group {
	e.t.Helper()
	all, err := e.ruler.List(e.t.Context())
	e.must(err)
	return all.Documents
}

// sizes waits until the tenant has exactly these groups, by name, with these numbers of rules.
func (e *env) sizes(want map[string]int) {
	e.t.Helper()
	e.eventually(func() error {
		got := map[string]int{}
		for a, g := range e.groups() {
			got[a.Group] = len(g.Rules)
		}
		return equal(got, want)
	})
}

// where gives the groups in which a cluster has each rule, by the rule's name.
func (e *env) where(cluster string) map[string][]string {
	found := map[string][]string{}
	groups := e.groups()
	for _, a := range rules.SortedAddresses(groups) {
		for _, s := range rules.Read(groups[a]).Shares() {
			for _, r := range s.Content.Body.Rules {
				if (s.Key.Cluster == "" || s.Key.Cluster == cluster) && !s.Content.Body.IsPlaceholder() {
					found[r.Name()] = append(found[r.Name()], a.Group)
				}
			}
		}
	}
	return found
}

// keeps checks after every write that both clusters still have rules of these names, until the result is called.
func (e *env) keeps(names ...string) (end func()) {
	e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
		err := send(ctx)
		if call.Method != inmemory.Write {
			return err
		}
		for _, s := range e.clusters() {
			found := e.where(s.Name)
			if i := slices.IndexFunc(names, func(name string) bool { return found[name] == nil }); i >= 0 {
				e.t.Errorf("%s has no %s after %s wrote %s", s.Name, names[i], call.Cluster, call.Address)
			}
		}
		return err
	})
	return func() { e.intercept(nil) }
}

func TestAGroupContinuesInTheNext(t *testing.T) {
	inBothScopes(t, func(e *env, scope v1alpha1.Scope) {
		g := e.scoped(scope, records("r", 46)...)
		g.ForProvider.Interval = "30s"
		e.eu.install(g)
		e.sizes(map[string]int{"g": 20, "g.2": 20, "g.3": 6})
		e.must(errors.Join(
			equal(g.AtProvider.Groups, []string{"g", "g.2", "g.3"}), equal(g.AtProvider.Room.Rules, new(0)),
			equal(e.stored("g/g.3").Interval.String(), "30s")))
		e.eu.shows(g, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
		placed := e.where("eu")

		// us has not learnt the limit, and has no need to.
		for _, w := range e.writes(func() { e.us.install(e.reinstalled(g)) }) {
			e.must(w.err)
		}
		e.must(equal(e.where("us"), placed))
		e.quiet(func() { e.wait(20 * time.Minute); e.eu.Restart() })

		// Nothing moves up into the room that an edit frees.
		for _, s := range e.clusters() {
			s.edit(g, func() { g.ForProvider.Rules = slices.Concat(records("r", 46)[5:], records("new", 1)) })
			s.ready(g)
		}
		e.eu.ready(g)
		for name, groups := range e.where("eu") {
			if name != "new0" {
				e.must(equal(groups, placed[name]))
			}
		}

		e.eu.remove(g)
		e.must(equal(len(e.where("us")), 42))
		e.us.remove(g)
		e.must(e.compare(nil))
	})
}

// reinstalled gives a new object with the spec of one that has been read from a cluster.
func (e *env) reinstalled(g *v1alpha1.RuleGroup) *v1alpha1.RuleGroup {
	fresh := e.ruleGroup(g.Name)
	fresh.ForProvider = g.ForProvider
	return fresh
}

func TestRulesThatReadEachOtherStayTogether(t *testing.T) {
	run(t, func(e *env) {
		list := append(records("r", 19), record("sum", "sum(up)"), record("other", "1"), record("ratio", "sum / 2"))
		e.eu.install(e.ruleGroup("g", list...))
		e.expressions("g/g.2", "sum(up)", "sum / 2")
	})
}

func TestManySLOsInOneGroup(t *testing.T) {
	run(t, func(e *env) {
		size := e.sloSize()
		e.intercept(slowly(nil))
		var all []resource.Managed
		for i := range 9 {
			all = append(all, e.slo(fmt.Sprint("slo-", i), inGroup("shop")))
			e.eu.create(all[i])
			e.us.create(all[i])
		}
		e.eu.ready(all...)
		e.us.ready(all...)
		e.settled()
		before := e.groups()
		for a, g := range before {
			if !strings.HasPrefix(a.Group, "shop") || len(g.Rules)%size != 0 {
				t.Errorf("%s has %d rules", a, len(g.Rules))
			}
		}

		// A neighbour that goes moves nobody.
		for _, w := range e.writes(func() { e.eu.remove(all[0]); e.us.remove(all[0]) }) {
			if len(w.Group.Rules) > len(before[w.Address].Rules) {
				t.Errorf("%s grows", w.Address)
			}
		}
	}, withLock)
}

func TestARolloutInAFullGroup(t *testing.T) {
	run(t, func(e *env) {
		size, o := e.sloSize(), e.slo("checkout", inGroup("shop"))
		e.eu.install(o, e.slo("search", inGroup("shop")))
		e.us.install(e.slo("checkout", inGroup("shop")))
		defer e.keeps("ErrorBudgetBurn")()

		e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
		e.eu.ready(o)
		e.holds(contents{
			"shop/shop": {"SLO/checkout@us us", "SLO/search@eu eu"}, "shop/shop.2": {"SLO/checkout@eu eu"},
		})
		e.must(equal(o.AtProvider.Groups, []string{"shop.2"}))
		link := e.eu.why(o).Links[1]
		e.must(contains(link.Detail, `group "shop.2"`, "runs without error"))
		e.us.edit(o, func() { o.ForProvider.Target = new(99.0) })
		e.us.ready(o)
		e.sizes(map[string]int{"shop": size, "shop.2": size})
		e.settled()
	})
}

func TestAFleetSLOThatGrowsMovesForAllClusters(t *testing.T) {
	run(t, func(e *env) {
		fleetSLO := func() *v1alpha1.ServiceLevelObjective {
			return e.slo("checkout", inGroup("shop"), func(p *v1alpha1.SLOParameters) { p.Scope = v1alpha1.ScopeFleet })
		}
		size, o := e.sloSize(), fleetSLO()
		g := e.ruleGroup("shop", records("r", ruleLimit-size)...)
		e.eu.install(g)
		e.eu.install(o)
		e.us.install(fleetSLO())
		e.us.Stop()
		end := e.keeps("ErrorBudgetBurn")

		// The old version must not go on recording beside the new one, although us still holds it.
		e.eu.edit(o, func() { o.ForProvider.Alerting.Exhausted = &v1alpha1.Tier{} })
		e.eu.ready(o)
		e.sizes(map[string]int{"shop": ruleLimit - size + 1, "shop.2": size + 1})
		e.settled()
		e.us.Start()
		e.holds(contents{"shop/shop": {"RuleGroup/shop eu"}, "shop/shop.2": {"SLO/checkout eu,us"}})
		end()

		// The SLO uses its RuleGroup, in whichever part it is.
		e.eu.delete(g)
		e.eu.unready(g, v1alpha1.ReasonInUse, "checkout")
	})
}

// fillTenant leaves no group slot free but the last, which the provider never takes.
func (e *env) fillTenant() {
	for i := len(e.groups()); i < groupLimit-1; i++ {
		e.store(fmt.Sprint("others/", i), rules.Rule{Record: "a", Expr: "1"})
	}
}

func TestARolloutWithoutGroupSlots(t *testing.T) {
	run(t, func(e *env) {
		o, g := e.slo("checkout", inGroup("shop")), e.scoped(v1alpha1.ScopeCluster, records("r", 20)...)
		e.eu.install(o, e.slo("search", inGroup("shop")), g)
		e.us.install(e.slo("checkout", inGroup("shop")), e.reinstalled(g))
		e.fillTenant()
		defer e.keeps("ErrorBudgetBurn", "r0")()
		edit := func(s *testCluster) {
			s.edit(o, func() { o.ForProvider.Target = new(99.0) })
			s.edit(g, func() { g.ForProvider.Rules[0] = record("r0", "2") })
		}

		edit(e.eu)
		for _, o := range []resource.Managed{o, g} {
			e.eu.shows(o, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
			e.eu.shows(o, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
		}
		e.settled()
		edit(e.us)
		e.us.ready(o, g)
		e.eu.ready(o, g)

		big := e.ruleGroup("shop", records("big", 3)...)
		e.eu.create(big)
		e.eu.unready(big, v1alpha1.ReasonRejected, `group "shop.2"`, "group slots")
		e.must(e.ruler.Write(t.Context(), at("others/10"), rules.Group{}))
		e.eu.ready(big)
	})
}

func TestAFleetSLOsEditGoesLiveOnceThereIsRoom(t *testing.T) {
	run(t, func(e *env) {
		inFleet := func(p *v1alpha1.SLOParameters) { p.Scope, p.Group = v1alpha1.ScopeFleet, "shop" }
		size, o := e.sloSize(), e.slo("checkout", inFleet)
		e.eu.install(e.ruleGroup("shop", records("r", ruleLimit-size)...))
		e.eu.install(o)
		e.us.install(e.slo("checkout", inFleet))
		e.fillTenant()
		defer e.keeps("ErrorBudgetBurn")()

		e.eu.edit(o, func() { o.ForProvider.Alerting.Exhausted = &v1alpha1.Tier{} })
		e.polls(3)
		e.eu.shows(o, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
		e.must(e.ruler.Write(t.Context(), at("others/10"), rules.Group{}))
		e.eu.ready(o)
		e.must(equal(o.AtProvider.Groups, []string{"shop.2"}))
	})
}

// A cluster that is down cannot leave a part, and must not keep old rules running in it.
func TestAFleetEditEmptiesAPartThatAnotherClusterHolds(t *testing.T) {
	for name, kept := range map[string][]v1alpha1.Rule{"first": records("r", 26)[20:], "last": records("r", 20)} {
		t.Run(name, func(t *testing.T) {
			run(t, func(e *env) {
				g := e.ruleGroup("g", records("r", 26)...)
				e.eu.install(g)
				e.us.install(e.reinstalled(g))
				e.us.Stop()
				defer e.keeps(kept[0].Record)()
				e.eu.edit(g, func() { g.ForProvider.Rules = kept })
				e.eu.ready(g)
				e.must(errors.Join(equal(len(e.where("eu")), len(kept)), equal(len(g.AtProvider.Groups), 1)))
				e.settled()

				e.us.Start()
				e.sizes(map[string]int{g.AtProvider.Groups[0]: len(kept)})
				e.us.shows(g, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded)
				e.settled()
				e.eu.remove(g)
				e.us.ready(g)
				e.must(equal(len(e.where("us")), 26))
			})
		})
	}
}

func TestASupersededClusterKeepsEveryPartAlive(t *testing.T) {
	run(t, func(e *env) {
		e.eu.install(e.ruleGroup("g", records("r", 26)...))
		old := e.ruleGroup("g", records("r", 26)[10:]...)
		e.us.create(old)
		e.holds(contents{"g/g": {"RuleGroup/g eu,us"}, "g/g.2": {"RuleGroup/g eu,us"}})
		e.settled()
		defer e.keeps("r10", "r25")()
		e.eu.remove(old)
		e.us.ready(old)
		e.sizes(map[string]int{"g": 10, "g.2": 6})
	})
}

func TestAWaiterTakesOverEveryPart(t *testing.T) {
	run(t, func(e *env) {
		first, second := e.ruleGroup("g", records("r", 26)...), e.ruleGroup("second", records("r", 26)...)
		second.SetAnnotations(map[string]string{"crossplane.io/external-name": "g"})
		e.eu.install(first)
		e.wait(time.Minute)
		e.eu.create(second)
		e.eu.unready(second, v1alpha1.ReasonWaiting)
		defer e.keeps("r0", "r25")()
		e.eu.remove(first)
		e.eu.ready(second)
	})
}

func TestAGroupThatOnlyHasThePartsNameIsLeftAlone(t *testing.T) {
	run(t, func(e *env) {
		e.store("n/g.2", rules.Rule{Record: "theirs", Expr: "1"})
		theirs := e.stored("n/g.2")
		n := e.ruleNamespace("n",
			v1alpha1.FileGroup{Name: "g", Rules: records("r", 21)},
			v1alpha1.FileGroup{Name: "g.3", Rules: records("s", 2)})
		e.eu.install(n)
		e.sizes(map[string]int{"g": 20, "g.2": 1, "g.3": 2, "g.4": 1})
		e.settled()
		e.eu.remove(n)
		e.stores("n/g.2", theirs)
	})
}

func TestOverflowDoesNotGetAroundAHandMadeRule(t *testing.T) {
	inBothScopes(t, func(e *env, scope v1alpha1.Scope) {
		e.store("g/g", rules.Rule{Record: "r25", Expr: "up"})
		g := e.scoped(scope, records("r", 26)...)
		e.eu.create(g)
		e.eu.unready(g, v1alpha1.ReasonWaiting, "record r25")
		e.holds(contents{"g/g": {"foreign r25"}})
		e.eu.edit(g, func() { g.ForProvider.Adopt = true })
		e.eu.ready(g)
		e.sizes(map[string]int{"g": 20, "g.2": 6})
		e.must(equal(e.where("eu")["r25"], []string{"g"}))
	})
}

// The first release knows no parts, so it stores a Fleet SLO in the group itself as soon as that has room.
func TestAShareThatIsStoredTwiceKeepsItsFirstPart(t *testing.T) {
	run(t, func(e *env) {
		neighbour := e.ruleGroup("shop", records("r", 15)...)
		o := e.slo("checkout", inGroup("shop"), func(p *v1alpha1.SLOParameters) { p.Scope = v1alpha1.ScopeFleet })
		e.eu.install(neighbour)
		e.us.Stop()
		e.us.create(o)
		e.eu.install(o)
		e.must(equal(o.AtProvider.Groups, []string{"shop.2"}))
		e.eu.edit(neighbour, func() { neighbour.ForProvider.Rules = nil })
		e.holds(contents{"shop/shop.2": {"SLO/checkout eu"}})

		e.us.writeUnchecked(o)
		defer e.keeps("ErrorBudgetBurn")()
		e.holds(contents{"shop/shop": {"SLO/checkout eu,us"}})
		e.settled()
	})
}

// writeSeparateCopy stores a cluster's rules as the first release did.
func (s *testCluster) writeSeparateCopy(o desired.Object) {
	s.t.Helper()
	s.must(s.read(o))
	w, err := kinds.Want(s.t.Context(), o, &desired.Input{Config: s.config().Settings(), Catalog: manifest.Catalog{}})
	s.must(err)
	a, block := w.Parts[0].Address, w.Parts[0].Want.Content.Body
	stored, err := s.ruler.Read(s.t.Context(), a)
	s.must(err)
	plan, err := rules.Read(stored).Apply(rules.Claim{
		Holder: desired.Holder(o, s.Name),
		Wants:  []rules.Want{rules.NewWant(w.Location.Key, rules.Block{Rules: block.Rules}, false)},
	}, rules.Limits{})
	s.must(err)
	s.must(s.ruler.Write(s.t.Context(), a, plan.Document.Group()))
}

func TestStoredCopiesFold(t *testing.T) {
	run(t, func(e *env) {
		list := records("r", 2)
		for i := range 8 {
			list = append(list, v1alpha1.Rule{Alert: fmt.Sprint("A", i), Expr: list[0].Expr, For: "1h"})
		}
		g := e.scoped(v1alpha1.ScopeCluster, list...)
		e.wait(0)
		for _, s := range e.clusters() {
			s.Stop()
			s.create(e.reinstalled(g))
			s.writeSeparateCopy(g)
		}
		e.sizes(map[string]int{"g": 20})
		defer e.keeps("r0", "A0", "A7")()

		// us stands for a cluster with the first release. The copies of the alerts stay for their hour.
		e.eu.Start()
		e.eu.ready(g)
		e.sizes(map[string]int{"g": 20, "g.2": 8})
		e.quiet(func() { e.wait(time.Hour) })
		e.wait(10 * time.Minute)
		e.sizes(map[string]int{"g": 12, "g.2": 8})

		e.us.Start()
		e.wait(70 * time.Minute)
		e.sizes(map[string]int{"g": 2, "g.2": 8})
		e.settled()
	})
}

func TestPlanAndReleaseFollowTheParts(t *testing.T) {
	inBothScopes(t, func(e *env, scope v1alpha1.Scope) {
		g := func(n int) *v1alpha1.RuleGroup { return e.scoped(scope, records("r", n)...) }
		e.must(equal(len(e.eu.predicts("apply", g(26))), 2))
		e.must(equal(e.us.predicts("apply", g(26)),
			[]string{"Update g/g affects [] beside [eu]", "Update g/g.2 affects [] beside [eu]"}))
		e.eu.predicts("apply", g(45))
		e.us.predicts("apply", g(45))
		e.must(equal(len(e.eu.survey().List(nil, nil).Shares), 3))

		e.us.abandon(g(0))
		_, err := e.eu.release(release.Release{Cluster: "us"})
		e.must(errors.Join(err, equal(len(e.eu.survey().List(nil, nil).Of("us").Shares), 0)))
		e.eu.predicts("delete", g(45))
		e.must(e.compare(nil))
	}, statedLimits)
}

func TestAnObserverFindsAnSLOInAPart(t *testing.T) {
	run(t, func(e *env) {
		inFleet := func(p *v1alpha1.SLOParameters) { p.Scope, p.Group = v1alpha1.ScopeFleet, "shop" }
		e.eu.install(e.ruleGroup("shop", records("r", 15)...))
		e.eu.install(e.slo("checkout", inFleet))
		observer := e.slo("checkout", inFleet)
		observer.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
		e.us.install(observer)
		e.must(equal(observer.AtProvider.Groups, []string{"shop.2"}))
	})
}

func TestEachPartCountsForAQuota(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("g", records("r", 40)...)
		e.eu.install(g)
		e.eu.edit(g, func() { g.ForProvider.Rules = records("r", 41) })
		e.eu.unready(g, v1alpha1.ReasonRejected, `group "g.3"`, "quota of 2 groups")
		e.sizes(map[string]int{"g": 20, "g.2": 20})
		e.settled()
	}, func(c *v1alpha1.ProviderConfigSpec) {
		c.Tenancy = &v1alpha1.Tenancy{}
		c.Tenancy.Quota.Groups = new(2)
	})
}

// A rule that has found no room was never stored, so one of its name cannot be ours without its mark.
func TestARuleThatIsAddedByHandWhileOursHasNoRoomStays(t *testing.T) {
	inBothScopes(t, func(e *env, scope v1alpha1.Scope) {
		e.store("g/g", rules.Rule{Record: "spare", Expr: "1"})
		e.fillTenant()
		g := e.scoped(scope, records("r", 20)...)
		e.eu.create(g)
		e.eu.unready(g, v1alpha1.ReasonRejected, `group "g.2"`)

		list := e.stored("g/g").Rules
		list[0] = rules.Rule{Record: "r19", Expr: "by_hand"}
		e.store("g/g", list...)
		e.wait(10 * time.Minute)
		e.eu.unready(g, v1alpha1.ReasonWaiting, "record r19")
		e.stores("g/g", rules.Group{Name: "g", Rules: list})
	})
}

// The second part has room for one of the two edited rules, and the tenant has no slot for a third part.
func TestAnEditWithoutRoomWaitsInEveryPart(t *testing.T) {
	run(t, func(e *env) {
		g := e.scoped(v1alpha1.ScopeCluster, records("r", 39)...)
		e.eu.install(g)
		e.us.install(e.reinstalled(g))
		e.fillTenant()
		placed := e.where("eu")
		defer e.keeps("r0", "r1")()
		edit := func(s *testCluster) {
			s.edit(g, func() { g.ForProvider.Rules[0], g.ForProvider.Rules[1] = record("r0", "2"), record("r1", "2") })
		}

		edit(e.eu)
		e.eu.shows(g, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
		e.settled()
		e.must(equal(e.where("eu"), placed))
		edit(e.us)
		e.us.ready(g)
		e.eu.ready(g)
		e.must(equal(len(slices.Concat(slices.Collect(maps.Values(e.where("eu")))...)), 39))
	})
}
