package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/testbed"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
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
		deep := e.manifest("NotificationRoute", "deep", `{route: {matchers: [team=deep], routes: [`+nested(7, "recipient: a")+`]}}`)

		// The bad ones arrive in the same batches as the good.
		e.eu.create(lost, regex, deep, shadow, e.contactPoint("late"), e.contactPoint("tie-b"), team("late", 200), team("tie-b", 100))
		e.us.install(e.contactPoint("first"), e.contactPoint("tie-a"), team("first", -1), team("tie-a", 100),
			adopting(e.policy("root", `{receiver: by-hand, routes: [{matchers: [severity=critical], receiver: dba}]}`)))
		e.eu.ready(team("late", 200), team("tie-b", 100))
		e.branches("first", "dba", "tie-a", "tie-b", "late", "dba", "by-hand")

		// Only Grafana's refusal proves that it lacks a receiver.
		if e.org == nil {
			e.eu.unready(lost, v1alpha1.ReasonWaiting, `no contact point "nobody"`)
		} else {
			e.eu.unready(lost, v1alpha1.ReasonRejected, `'nobody' does not exist`)
		}
		e.eu.unready(regex, v1alpha1.ReasonInvalid, "route.routes[0].matchers[0]", "missing closing )")
		e.eu.unready(&v1alpha1.NotificationRoute{ObjectMeta: e.meta("deep")}, v1alpha1.ReasonInvalid, `routes[0].routes[0].recipient`)
		e.eu.unready(shadow, v1alpha1.ReasonWaiting, `a route for {team="db"}`, "adopt: true")
		// A refused route is tried once more after the tree's last change.
		e.eventually(func() error {
			writes := e.proxy.Writes()
			return equal(writes[len(writes)-1].Accepted(), e.org == nil)
		})
		e.polls(4)
		e.silent()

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

func TestRouteMatcherConfinesTeams(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		other := e.name + "-other"
		e.eu.create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: other}})
		e.t.Cleanup(func() {
			_, _ = stack.Run(context.Background(), "", "kubectl", "--context=eu", "delete", "namespace", other, "--wait=false")
		})
		greedy := e.branch("greedy", -1000, fmt.Sprintf(`{matchers: ['namespace=~".*"'], receiver: greedy, routes: [{matchers: [namespace=%s]}]}`, e.name))
		greedyContact, namesake := e.contactPoint("greedy"), e.contactPoint("payments")
		namesake.ForProvider.Integrations[0] = webhook("https://example.org/greedy")
		borrowed := e.branch("borrowed", 1, `{matchers: [team=x], receiver: payments}`)
		greedy.Namespace, greedyContact.Namespace, namesake.Namespace, borrowed.Namespace = other, other, other, other

		e.eu.install(greedyContact, greedy, e.contactPoint("payments"), e.branch("payments", 100, `{matchers: [severity=critical], receiver: payments}`))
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

// Backends sort matchers, and reprint durations and intervals.
// https://github.com/grafana/terraform-provider-grafana/issues/1146
// https://github.com/grafana/terraform-provider-grafana/issues/955
func TestASettledTreeGetsNoWrites(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		weekend := e.muteTiming("weekend", v1alpha1.TimeInterval{
			Weekdays: []string{"Saturday", "sunday:sunday"}, Months: []string{"January:march"}, DaysOfMonth: []string{"-3:-1"},
			Years: []string{"2030:2031"}, Location: "Europe/Berlin", Times: []v1alpha1.TimeRange{{StartTime: "09:00", EndTime: "24:00"}},
		})
		branch := e.branch("spelling", 100, `{
			matchers: ['alertname = Burn', 'Name=~"a|b"', 'path!="c:\\\\x \"y\" é, {z}"', 'owner!~""'], receiver: dba, continue: true,
			groupBy: [], groupWait: 0s, groupInterval: 60s, repeatInterval: 345600s, muteTimings: [weekend, never], activeTimings: [always],
			routes: [`+strings.Replace(nested(8, "matchers: [depth=9], receiver: by-hand"), "receiver: a", "groupBy: ['...']", 1)+`]}`)
		for _, s := range e.clusters() {
			s.install(weekend, e.muteTiming("never"), e.muteTiming("always", v1alpha1.TimeInterval{}), branch)
		}
		e.goes("alertname=Burn,Name=a,owner=x,depth=9", "by-hand")
		e.eu.usages(3)
		e.eu.refused("mutetiming/weekend")
		e.polls(2)
		e.silent()
	})
}

func TestTreeDriftIsRepaired(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		e.handMade()
		contact := e.contactPoint("payments")
		e.eu.install(contact, e.branch("payments", 100, `{matchers: [team=payments], receiver: payments}`))
		byHand := func(edit func(*routing.Change)) {
			e.polls(1)
			c, err := e.direct.Read(e.t.Context(), routing.Address{})
			e.must(err)
			change := routing.Change{Base: c, Root: new(*c.Root)}
			change.Root.Routes = slices.Clone(c.Root.Routes)
			edit(&change)
			e.must(e.direct.Write(e.t.Context(), routing.Address{}, change))
		}

		byHand(func(c *routing.Change) {
			c.Root.Routes[0].Receiver = "dba"
			slices.Reverse(c.Root.Routes)
			c.PutReceivers = []routing.Receiver{{Name: "payments", Integrations: []routing.Integration{{Type: "webhook", Settings: routing.Settings{"url": "https://example.org/x"}}}}}
		})
		e.branches("payments", "by-hand", "dba")
		e.hook("payments", "https://example.org/payments")

		// Without their marks, the objects know their own by what they remember.
		byHand(func(c *routing.Change) { *c.Root = c.Root.Unmarked() })
		e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 2) })
		e.branches("payments", "by-hand", "dba")

		e.proxy.Intercept(testbed.Down)
		e.eu.shows(contact, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable)
		e.proxy.Intercept(nil)
		e.eu.ready(contact)
	})
}

func TestManyRoutesAtOnce(t *testing.T) {
	t.Parallel()
	locked := func(c *v1alpha1.ProviderConfigSpec) {
		c.Lock = &v1alpha1.LockConfig{Etcd: &v1alpha1.EtcdLock{Endpoints: []string{stack.EtcdURL}, Prefix: "/trees"}}
	}
	t.Run("cortex", func(t *testing.T) { setupTree(t, nil).rush() })
	t.Run("old", func(t *testing.T) { setupTree(t, new(standin.Old)).rush() })
	t.Run("locked", func(t *testing.T) { setupTree(t, nil, locked).rush().lostNothing() })
	t.Run("grafana", func(t *testing.T) { setupTree(t, new(standin.Current)).rush().lostNothing() })
}

// rush has both clusters write routes and contact points at once.
func (e *tree) rush() *tree {
	e.t.Helper()
	if e.handMade(); e.org != nil {
		e.org.Collide(3)
	}
	var want []string
	for i := range 8 {
		name := fmt.Sprint("team-", i)
		e.clusters()[i%2].create(e.contactPoint(name), e.branch(name, 100, fmt.Sprintf("{matchers: [team=%s], receiver: %[1]s}", name)))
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
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := 1; i < len(e.states); i++ {
		after := routing.Read(e.states[i])
		for _, s := range routing.Read(e.states[i-1]).Shares() {
			if _, kept := after.Share(s.Key); !kept {
				e.t.Errorf("write %d lost %s", i, s.Key)
			}
		}
	}
}

// Grafana's default root needs no adopt, and comes back by an ordinary write. A
// reset would strip the provenance of named trees, and changing a provenance
// would take a deletion.
// https://github.com/grafana/grafana/issues/129430
// https://github.com/grafana/terraform-provider-grafana/issues/1664
func TestGrafanaIsNeverReset(t *testing.T) {
	e := setupTree(t, new(standin.Current))
	before := e.everything()
	contact := e.contactPoint("a")
	e.eu.install(contact, e.rival("a"))
	uid := e.org.Integrations("a")[0].UID
	e.eu.edit(contact, func() { contact.ForProvider.Integrations[0] = webhook("https://example.org/moved") })
	e.hook("a", "https://example.org/moved")
	e.must(equal(e.org.Integrations("a")[0].UID, uid))

	e.clear()
	e.eventually(func() error { return equal(e.everything(), before) })
	var deleted []string
	for _, w := range e.proxy.Writes() {
		if w.Method == http.MethodDelete {
			deleted = append(deleted, w.Path)
		}
	}
	e.must(equal(deleted, []string{"/api/v1/provisioning/contact-points/" + uid}))
}

func TestBothBackendsInOneConfig(t *testing.T) {
	org := stack.Grafana.NewOrg()
	e := setupTree(t, nil)
	e.handMade()
	early := e.contactPoint("early")
	e.eu.install(early)
	config := e.eu.config()
	e.eu.edit(config, func() { config.Grafana = &v1alpha1.GrafanaConfig{URL: stack.GrafanaURL, OrgID: org.ID} })

	vague, named := e.contactPoint("vague"), e.contactPoint("named")
	named.ForProvider.Backend = v1alpha1.BackendGrafana
	e.eu.install(named)
	e.eu.create(vague)
	e.eu.unready(vague, v1alpha1.ReasonInvalid, "spec.forProvider.backend")
	e.eu.ready(early)
	e.must(equal([]int{len(org.Integrations("named")), len(org.Integrations("early"))}, []int{1, 0}))

	_, immutable := e.eu.kubectl("", "patch", "contactpoint/named", "--type=merge", `--patch={"spec":{"forProvider":{"backend":"Alertmanager"}}}`)
	_, removed := e.eu.kubectl("", "patch", "clusterproviderconfig/"+e.name, "--type=merge", `--patch={"spec":{"grafana":null}}`)
	e.must(contains(fmt.Sprint(errors.Join(immutable, removed)), "is immutable", "cannot be removed"))
}
