package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// In each test here, team C does something that would hurt team A, whose service then
// fails. A's page must reach its webhook within patience, the two minutes that we promise.

// platformFile is the tenant's Alertmanager configuration before any team comes.
const platformFile = `
global:
  http_config: {authorization: {credentials: platform-token}}
  opsgenie_api_key: platform-key
  smtp_from: alerts@example.org
  smtp_auth_username: platform
  smtp_auth_password: platform-password
route: {receiver: nobody, group_by: [alertname, slo], group_wait: 1s}
receivers: [{name: nobody}]
`

// teams are three Kubernetes namespaces on one config. Team A's is the test's own.
type teams struct {
	*tree
	c, platform string
	hooks       *testbed.Webhooks
}

func setupTeams(t *testing.T, tenancy *v1alpha1.Tenancy) *teams {
	t.Helper()
	name := nameOf(t.Name())
	e := &teams{c: name + "-c", platform: name + "-platform"}
	e.tree = setupTree(t, nil, func(c *v1alpha1.ProviderConfigSpec) {
		if c.Tenancy = tenancy; tenancy != nil {
			tenancy.Trusted, tenancy.SeriesMatcher = []string{e.platform}, `namespace="${namespace}"`
			c.Ruler.Limits.Groups = new(26)
		}
	})
	e.hooks = testbed.NewWebhooks()
	t.Cleanup(e.hooks.Close)
	for _, namespace := range []string{e.c, e.platform} {
		for _, cluster := range []client.Client{e.eu.Client, e.us.Client} {
			e.must(cluster.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
			t.Cleanup(func() {
				for _, kind := range kinds.All() {
					// What stays only costs the other tests some CPU.
					_ = cluster.DeleteAllOf(context.Background(), kind.New(), client.InNamespace(namespace))
				}
			})
		}
	}
	body, err := json.Marshal(map[string]string{"alertmanager_config": platformFile})
	e.must(err)
	e.call(http.MethodPost, "/api/v1/alerts", string(body))
	e.notify(e.name, e.hooks.URL+"/a")
	return e
}

// of moves an object to a Kubernetes namespace.
func of[T client.Object](namespace string, o T) T {
	o.SetNamespace(namespace)
	return o
}

// notify routes a namespace's alerts to a webhook.
func (e *teams) notify(namespace, url string) {
	contact := of(namespace, e.contactPoint(namespace))
	contact.ForProvider.Integrations[0] = webhook(url)
	e.eu.create(contact, of(namespace,
		e.branch("alerts", 1, fmt.Sprintf(`{matchers: [namespace=%s], receiver: %[1]s}`, namespace))))
}

// traffic feeds the requests of a namespace's service in cluster eu.
func (e *teams) traffic(namespace, job string, good, failed float64) {
	counters := testbed.Requests(job, "eu", good, failed)
	for _, c := range counters {
		c.Labels["namespace"] = namespace
	}
	e.feed(counters...)
}

// outagePages fails the service of team A's SLO, and waits for the page.
func (e *teams) outagePages(o *v1alpha1.ServiceLevelObjective) {
	e.t.Helper()
	e.eu.ready(o)
	e.traffic(e.name, o.Name, 0, 100)
	e.eventually(func() error {
		page := map[string]string{"alertname": slo.BurnAlert, "severity": "critical", "namespace": e.name}
		return equal(e.hooks.Paths(page), []string{"/a"})
	})
}

func alerting(name, expr string) v1alpha1.Rule {
	return v1alpha1.Rule{Alert: name, Expr: intstr.FromString(expr)}
}

func TestATeamCannotSlowAnothersGroup(t *testing.T) {
	e := setupTeams(t, nil)
	checkout := e.slo("checkout", inGroup("availability"))
	e.eu.install(checkout)
	slow := of(e.c, e.ruleGroup("availability", record("c", "vector(1)")))
	slow.ForProvider.Interval, slow.ForProvider.Limit, slow.ForProvider.QueryOffset = "1h", 1, "1h"
	e.us.create(slow)
	e.us.shows(slow, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded, e.name+"/checkout")
	e.must(equal(e.stored("availability/availability").Unmet(rules.Settings{}), nil))

	// Where the slow group was there first, the SLO says so.
	first := of(e.c, e.ruleGroup("taken", record("c", "vector(1)")))
	first.ForProvider.Interval = "1h"
	e.us.install(first)
	e.must(e.tenant.Upload(t.Context(), "hand", "{name: hand, limit: 1, rules: [{record: h, expr: vector(1)}]}"))
	search, cart := e.slo("search", inGroup("taken")), e.slo("cart", inGroup("hand"))
	e.eu.create(search, cart)
	e.outagePages(checkout)
	e.eu.unready(search, v1alpha1.ReasonWaiting, "interval: 1h", "RuleGroup "+e.c+"/taken")
	e.eu.unready(cart, v1alpha1.ReasonWaiting, "limit: 1, set by hand")
	e.eu.says(1, "why search", "interval: 1h", "RuleGroup "+e.c+"/taken")
	e.eu.says(0, "holders --config="+e.name, "NAMESPACE", " "+e.c+" ")
}

func TestATeamCannotWriteAnothersSeries(t *testing.T) {
	e := setupTeams(t, nil)
	checkout, search := e.slo("checkout"), e.slo("search", inGroup("search"))
	e.eu.install(checkout, search)
	e.traffic(e.name, "search", 100, 0)
	e.traffic(e.c, "failing", 0, 100)
	rival := of(e.c, e.slo("failing", inGroup("elsewhere")))
	meta.SetExternalName(rival, e.name+"/search")
	e.eu.create(rival)
	e.eu.unready(rival, v1alpha1.ReasonWaiting, e.name+"/search in cluster eu", `group "search"`)

	e.outagePages(checkout)
	e.eventually(func() error {
		errors, err := e.tenant.Query(t.Context(), fmt.Sprintf(`%s{slo="%s/search"} == 0`, slo.ErrorsSeries, e.name))
		if err != nil {
			return err
		}
		return equal(len(errors), 1)
	})
	e.must(equal(e.hooks.Paths(map[string]string{"alertname": slo.BurnAlert, "slo": e.name + "/search"}), nil))
	g, err := e.tenant.Read(t.Context(), at("elsewhere/elsewhere"))
	e.must(err)
	e.must(equal(g.Rules, nil))
}

func TestATeamCannotTakeThePlatformsRules(t *testing.T) {
	e := setupTeams(t, &v1alpha1.Tenancy{})
	checkout := e.slo("checkout")
	e.eu.create(checkout)
	e.must(e.tenant.Upload(t.Context(), "platform",
		"{name: nodes, interval: 5s, rules: [{alert: NodeDown, expr: up == 0}]}"))
	before := e.stored("platform/nodes")

	adopter := of(e.c, e.ruleGroup("nodes", alerting("NodeDown", "vector(0) > 1")))
	adopter.ForProvider.Namespace, adopter.ForProvider.Adopt = "platform", true
	e.eu.create(adopter)
	e.eu.unready(adopter, v1alpha1.ReasonInvalid, `this team's rulerNamespace is "`+e.c)
	e.eu.edit(adopter, func() { adopter.ForProvider.Namespace = "" })
	e.eu.unready(adopter, v1alpha1.ReasonInvalid, "a team cannot adopt")
	e.eu.edit(adopter, func() { adopter.ForProvider.Adopt, adopter.ForProvider.SourceTenants = false, []string{"b"} })
	e.eu.unready(adopter, v1alpha1.ReasonInvalid, "a team cannot set sourceTenants")
	e.eu.remove(adopter)
	e.must(equal(e.stored("platform/nodes").Identical(before), true))

	// Even a trusted namespace changes no setting by adopting none of the rules.
	beside := of(e.platform, e.ruleGroup("nodes", record("other", "vector(1)")))
	beside.ForProvider.Namespace, beside.ForProvider.Adopt, beside.ForProvider.Interval = "platform", true, "1h"
	e.eu.create(beside)
	e.eu.shows(beside, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded, "hand-made")
	e.must(equal(e.stored("platform/nodes").Interval, before.Interval))
	e.outagePages(checkout)
}

func TestATeamGetsNoGlobalSecret(t *testing.T) {
	e := setupTeams(t, &v1alpha1.Tenancy{})
	var mu sync.Mutex
	authorization := map[string]string{}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		authorization[r.URL.Path] = r.Header.Get("Authorization")
	}))
	t.Cleanup(server.Close)
	checkout := e.slo("checkout")
	e.eu.create(checkout)
	for namespace, path := range map[string]string{e.c: "/c", e.platform: "/platform"} {
		e.notify(namespace, server.URL+path)
		always := of(namespace, e.ruleGroup("always", alerting("Always", "vector(1)")))
		always.ForProvider.Labels = map[string]string{"namespace": namespace}
		e.eu.create(always)
	}
	for kind, c := range map[string]struct{ settings, secret string }{
		"opsgenie": {fmt.Sprintf(`{"api_url": %q}`, server.URL), "global api_key"},
		"email":    {fmt.Sprintf(`{"to": "c@example.org", "smarthost": %q}`, server.Listener.Addr()), "global auth_"},
	} {
		contact := of(e.c, e.contactPoint(kind))
		contact.ForProvider.Integrations[0] = v1alpha1.Integration{
			Type: kind, Settings: &extv1.JSON{Raw: []byte(c.settings)},
		}
		e.eu.create(contact)
		e.eu.unready(contact, v1alpha1.ReasonInvalid, c.secret)
	}

	e.outagePages(checkout)
	e.eventually(func() error {
		mu.Lock()
		defer mu.Unlock()
		return equal(authorization, map[string]string{"/c": "", "/platform": "Bearer platform-token"})
	})
}

func TestATeamCannotFillTheTenant(t *testing.T) {
	// The tenant has room for 25 groups.
	e := setupTeams(t, &v1alpha1.Tenancy{Quota: v1alpha1.Quota{Groups: new(10)}})
	var groups []resource.Managed
	for i := range 25 {
		groups = append(groups, of(e.c, e.ruleGroup(fmt.Sprint("g", i), record("c", "vector(1)"))))
		e.us.create(groups[i])
	}
	e.eventually(func() error {
		reasons := map[xpv2.ConditionReason]int{}
		for _, g := range groups {
			e.must(e.us.read(g))
			reasons[g.GetCondition(xpv2.TypeReady).Reason]++
		}
		return equal(reasons, map[xpv2.ConditionReason]int{xpv2.ReasonAvailable: 10, v1alpha1.ReasonRejected: 15})
	})
	more, checkout := of(e.c, e.ruleGroup("more", record("c", "vector(1)"))), e.slo("checkout")
	e.eu.create(more, checkout)
	e.eu.unready(more, v1alpha1.ReasonRejected, "quota of 10 groups")
	e.outagePages(checkout)
}
