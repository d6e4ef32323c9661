package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func TestRoutesStandByPriority(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		team := func(name string, priority int32) *v1alpha1.NotificationRoute {
			return e.branch(name, priority, fmt.Sprintf("{matchers: [team=%s], receiver: %[1]s}", name))
		}
		lost := e.branch("lost", 1, `{matchers: [team=lost], receiver: nobody}`)
		regex := e.branch("regex", 1, `{matchers: [team=regex], routes: [{matchers: ['env=~"("']}]}`)
		shadow := e.branch("shadow", 1, `{matchers: [team=db], receiver: by-hand}`)
		deep := e.branch("deep", 1, `{matchers: [team=deep], routes: [`+nested(7, "recipient: a")+`]}`)

		// The bad ones arrive in the same batches as the good.
		e.eu.create(lost, regex, deep, shadow, e.contactPoint("late"), e.contactPoint("tie-b"), team("late", 200),
			team("tie-b", 100))
		e.us.install(e.contactPoint("first"), e.contactPoint("tie-a"), team("first", -1), team("tie-a", 100),
			adopting(e.policy("root", `{receiver: by-hand, routes: [{matchers: [severity=critical], receiver: dba}]}`)))
		e.eu.ready(team("late", 200), team("tie-b", 100))
		e.branches("first", "dba", "tie-a", "tie-b", "late", "dba", "by-hand")

		// Only Grafana's refusal proves that it lacks a receiver.
		if e.kind == alertmanager {
			e.eu.unready(lost, v1alpha1.ReasonWaiting, `no contact point "nobody"`)
		} else {
			e.eu.unready(lost, v1alpha1.ReasonRejected, `undefined receiver "nobody"`)
		}
		e.eu.unready(regex, v1alpha1.ReasonInvalid, "route.routes[0].matchers[0]", "missing closing )")
		e.eu.unready(deep, v1alpha1.ReasonInvalid, `routes[0].routes[0].recipient`)
		e.eu.unready(shadow, v1alpha1.ReasonWaiting, `a route for {team="db"}`, "adopt: true")
		e.polls(1)
		e.settled()

		late := team("late", 200)
		e.eu.edit(late, func() { late.ForProvider.Priority = new(int32(-5)) })
		e.us.install(e.contactPoint("nobody"))
		e.eu.ready(lost)
		e.branches("late", "first", "dba", "nobody", "tie-a", "tie-b", "dba", "by-hand")
		e.went("team=db", "dba")

		e.clear()
		restored()
	})
}

// nested gives a route that has the fields at a depth under it.
func nested(depth int, fields string) string {
	return `{receiver: a, ` + strings.Repeat("routes: [{", depth) + fields + strings.Repeat("}]", depth) + "}"
}

func TestRouteMatcherConfinesTeams(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		other := e.name + "-other"
		greedy := e.branch("greedy", -1000,
			fmt.Sprintf(`{matchers: ['namespace=~".*"'], receiver: greedy, routes: [{matchers: [namespace=%s]}]}`,
				e.name))
		greedyContact, namesake := e.contactPoint("greedy"), e.contactPoint("payments")
		namesake.ForProvider.Integrations[0] = webhook("https://example.org/greedy")
		borrowed := e.branch("borrowed", 1, `{matchers: [team=x], receiver: payments}`)
		greedy.Namespace, greedyContact.Namespace, namesake.Namespace, borrowed.Namespace = other, other, other, other

		e.eu.install(greedyContact, greedy, e.contactPoint("payments"),
			e.branch("payments", 100, `{matchers: [severity=critical], receiver: payments}`))
		e.goes("severity=critical,namespace="+e.name, "payments")
		e.goes("severity=critical,namespace="+other, "greedy")
		e.goes("team=db", "dba")

		// Nor can it take the other's contact point, or page it by mistake.
		e.eu.create(namesake)
		e.eu.unready(namesake, v1alpha1.ReasonWaiting, fmt.Sprintf("ContactPoint %s/payments in cluster eu", e.name))
		e.eu.create(borrowed)
		e.eu.unready(borrowed, v1alpha1.ReasonWaiting, `contact point "payments" is not Ready`)
		e.hook("payments", "https://example.org/payments")
	}, func(c *v1alpha1.ProviderConfigSpec) { c.RouteMatcher = `namespace="${namespace}"` })
}

func TestTreeDriftIsRepaired(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		contact := e.contactPoint("payments")
		e.eu.install(contact, e.branch("payments", 100, `{matchers: [team=payments], receiver: payments}`))
		byHand := func(edit func(*routing.Change)) {
			e.polls(1)
			c, err := e.router.Read(e.t.Context(), routing.Address{})
			e.must(err)
			change := routing.Change{Base: c, Root: new(*c.Root)}
			change.Root.Routes = slices.Clone(c.Root.Routes)
			edit(&change)
			e.must(e.router.Write(e.t.Context(), routing.Address{}, change))
		}

		byHand(func(c *routing.Change) {
			c.Root.Routes[0].Receiver = "dba"
			slices.Reverse(c.Root.Routes)
			c.PutReceivers = []routing.Receiver{{Name: "payments", Integrations: []routing.Integration{{
				Type: "webhook", Settings: routing.Settings{"url": "https://example.org/x"},
			}}}}
		})
		e.branches("payments", "by-hand", "dba")
		e.hook("payments", "https://example.org/payments")

		// Without their marks, the objects know their own by what they remember.
		byHand(func(c *routing.Change) { *c.Root = c.Root.Unmarked() })
		e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 2) })
		e.branches("payments", "by-hand", "dba")

		e.intercept(inmemory.Down)
		e.eu.shows(contact, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable)
		e.intercept(nil)
		e.eu.ready(contact)
	})
}

func TestManyRoutesAtOnce(t *testing.T) {
	rush := func(e *tree) { e.rush() }
	losesNothing := func(e *tree) { e.rush().lostNothing() }
	t.Run("alertmanager", func(t *testing.T) { runTree(t, alertmanager, rush) })
	t.Run("old-grafana", func(t *testing.T) { runTree(t, oldGrafana, rush) })
	t.Run("locked", func(t *testing.T) { runTree(t, alertmanager, losesNothing, withLock) })
	t.Run("grafana", func(t *testing.T) { runTree(t, grafana, losesNothing) })
}

// rush has both clusters write routes and contact points at once.
func (e *tree) rush() *tree {
	e.t.Helper()
	e.handMade()
	e.intercept(slowly(e.keepStates))
	var want []string
	for i := range 8 {
		name := fmt.Sprint("team-", i)
		e.clusters()[i%2].create(e.contactPoint(name),
			e.branch(name, 100, fmt.Sprintf("{matchers: [team=%s], receiver: %[1]s}", name)))
		want = append(want, name)
	}
	e.branches(append(want, "dba", "by-hand")...)
	for i, name := range want {
		e.clusters()[i%2].ready(e.contactPoint(name), &v1alpha1.NotificationRoute{ObjectMeta: e.meta(name)})
	}
	return e
}

// lostNothing checks that no write took away a share that was there before it.
func (e *tree) lostNothing() {
	e.t.Helper()
	e.statesMu.Lock()
	defer e.statesMu.Unlock()
	for i := 1; i < len(e.states); i++ {
		after := routing.Read(e.states[i])
		for _, s := range routing.Read(e.states[i-1]).Shares() {
			if _, kept := after.Share(s.Key); !kept {
				e.t.Errorf("write %d lost %s", i, s.Key)
			}
		}
	}
}

func TestBothBackendsInOneConfig(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		e.handMade()
		early := e.contactPoint("early")
		e.eu.install(early)
		config := e.eu.config()
		e.eu.edit(config, func() { withGrafana(config.Settings()) })

		vague, named := e.contactPoint("vague"), e.contactPoint("named")
		named.ForProvider.Backend = v1alpha1.BackendGrafana
		e.eu.install(named)
		e.eu.create(vague)
		e.eu.unready(vague, v1alpha1.ReasonInvalid, "spec.forProvider.backend")
		e.eu.ready(early)
		inGrafana := routing.Read(e.fleet.Router(inmemory.RouterOf(config, v1alpha1.BackendGrafana)).Unredacted())
		has := func(name string) bool { return inGrafana.Has(ownership.Key{Kind: routing.ReceiverKind, Name: name}) }
		e.must(equal([]bool{has("named"), has("early")}, []bool{true, false}))
	})
}

// https://github.com/grafana/grafana-operator/issues/2411
func TestContactPointNames(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		nowhere, dba, seen := e.contactPoint("nowhere"), e.contactPoint("dba"), e.contactPoint("by-hand")
		nowhere.ForProvider.Integrations = nil
		seen.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
		dba.ForProvider.Integrations[0] = webhook("https://example.org/adopted")
		e.eu.create(nowhere, dba, seen)
		if e.kind == alertmanager {
			e.eu.ready(nowhere)
		} else {
			e.eu.unready(nowhere, v1alpha1.ReasonInvalid, "spec.forProvider.integrations", "to drop alerts")
		}

		e.eu.shows(seen, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
		e.eu.install(e.branch("observer", 100, `{matchers: [team=x], receiverRef: {name: by-hand}}`))
		e.eu.guards("ContactPoint/by-hand")

		e.eu.unready(dba, v1alpha1.ReasonWaiting, `contact point "dba"`, "adopt: true")
		e.hook("dba", "https://example.org/dba")
		e.eu.edit(dba, func() { dba.ForProvider.Adopt = true })
		e.eu.ready(dba)
		e.hook("dba", "https://example.org/adopted")

		// A rename takes the routes that refer to the object with it.
		renamed, branch := e.contactPoint("old"),
			e.branch("follower", 1, `{matchers: [team=y], receiverRef: {name: old}}`)
		e.eu.install(renamed, branch)
		e.eu.edit(renamed, func() { renamed.Annotations["crossplane.io/external-name"] = `new: "a/b" #1` })
		e.goes("team=y", `new: "a/b" #1`)
		e.hook("old", "")

		// The hand-made route still needs what was adopted.
		e.eu.remove(dba)
		e.hook("dba", "https://example.org/adopted")
	})
}

func ofTeam(team string) func(*v1alpha1.SLOParameters) {
	return func(p *v1alpha1.SLOParameters) { p.Labels = map[string]string{"team": team} }
}

func TestRoutedThroughGrafana(t *testing.T) {
	runTree(t, grafana, func(e *tree) {
		flavors := map[*testCluster]v1alpha1.RulerConfig{
			e.eu: {URL: "http://grafana.test", Flavor: v1alpha1.FlavorGrafana, DataSourceUID: "mimir"},
			e.us: {URL: "http://cortex.test", Flavor: v1alpha1.FlavorCortex, Tenant: e.name},
		}
		checkout := e.slo("checkout", ofTeam("payments"))
		for s, ruler := range flavors {
			s.create(checkout)
			s.unready(checkout, v1alpha1.ReasonWaiting, "spec.ruler is not set")
			config := s.config()
			s.edit(config, func() { config.Ruler = ruler })
			s.ready(checkout)
		}
		e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonOtherBackend,
			"never Grafana's tree")
		e.eu.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonNoReceiver, `"empty"`)
		e.us.install(e.contactPoint("payments"),
			e.branch("payments", 1, `{matchers: [team=payments, grafana_folder=eu], receiver: payments}`))
		e.eu.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived, `"payments"`)
	}, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler = v1alpha1.RulerConfig{} })
}
