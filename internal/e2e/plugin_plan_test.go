package e2e

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// planned plans, checks that planning wrote nothing, and then does it.
func (s *testCluster) planned(verb string, objects ...client.Object) plan.Plan {
	s.t.Helper()
	text, before := s.manifests(objects...), len(s.proxy.Writes())
	p, code := answer[plan.Plan](s, text, "plan", "--exit-code", fmt.Sprint("--delete=", verb == "delete"), "-")
	s.must(equal(len(s.proxy.Writes()), before))
	switch {
	case p.Blocked() > 0:
		s.must(equal(code, 1))
	case len(p.Writes) > 0:
		s.must(equal(code, 3))
	default:
		s.must(equal(code, 0))
	}
	_, err := s.kubectl(text, verb, "-f", "-")
	s.must(err)
	return p
}

// predicts checks that exactly the planned groups are written, to exactly the
// planned content. It sums the plan up as lines.
func (s *testCluster) predicts(verb string, objects ...client.Object) []string {
	s.t.Helper()
	var p plan.Plan
	writes := s.writes(func() {
		p = s.planned(verb, objects...)
		for _, w := range p.Writes {
			var want rules.Group
			s.must(yaml.Unmarshal([]byte(w.After), &want))
			s.eventually(func() error {
				all, err := s.tenant.List(s.t.Context())
				if got := all[at(w.Namespace+"/"+w.Group)].Unmarked(); err == nil && !got.Identical(want) {
					err = fmt.Errorf("planned %+v, have %+v", want, got)
				}
				return err
			})
		}
	})
	written := map[string]bool{}
	for _, w := range writes {
		var g rules.Group
		s.must(yaml.Unmarshal(w.Body, &g))
		written[path.Join(strings.TrimPrefix(w.Path, "/api/v1/rules/"), g.Name)] = w.Method == http.MethodPost
	}
	planned := map[string]bool{}
	var lines []string
	for _, w := range p.Writes {
		planned[w.Namespace+"/"+w.Group] = w.Action != plan.Delete
		lines = append(lines, fmt.Sprintf("%s %s/%s affects %v beside %v", w.Action, w.Namespace, w.Group, w.Affects, w.SharedWith))
	}
	s.must(equal(written, planned))
	for _, o := range p.Objects {
		if o.Reason != "" {
			lines = append(lines, path.Base(o.Object)+" "+o.State)
		}
	}
	return lines
}

func TestPlanPredictsTheWrites(t *testing.T) {
	e := setup(t, func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.Limits = v1alpha1.RulerLimits{Groups: new(70), RulesPerGroup: new(20)}
	})
	step := func(got []string, want ...string) {
		t.Helper()
		e.must(equal(got, want))
	}
	group := func(expr, namespace string) *v1alpha1.RuleGroup {
		g := e.ruleGroup("shared", record("a", expr))
		g.ForProvider.Namespace = namespace
		return g
	}
	checkout := func(target float64) *v1alpha1.ServiceLevelObjective {
		return e.slo("checkout", inGroup("shared"), func(p *v1alpha1.SLOParameters) { p.Target = &target })
	}

	step(e.eu.predicts("apply", group("1", "one")), "Create one/shared affects [] beside []")
	step(e.eu.predicts("apply", group("1", "one"), checkout(99.9)), "Update one/shared affects [] beside []")
	step(e.us.predicts("apply", group("1", "one"), checkout(99.9)), "Update one/shared affects [] beside [eu]")
	step(e.us.predicts("apply", group("1", "one"), checkout(99.9)))
	// A canary changes only itself, and an edit of a fleet's rules everybody's.
	step(e.eu.predicts("apply", checkout(99.5)), "Update one/shared affects [] beside [us]")
	step(e.eu.predicts("apply", group("2", "one")), "Update one/shared affects [us] beside []")

	third := e.slo("third", inGroup("shared"))
	step(e.eu.predicts("apply", third), "third Rejected")
	e.eu.unready(third, v1alpha1.ReasonRejected)
	e.eu.remove(third)

	// The SLO is not in the file, and moves with its RuleGroup.
	e.eu.remove(e.slo("checkout"))
	step(e.us.predicts("delete", checkout(99.9)), "Update one/shared affects [] beside [eu]")
	e.eu.remove(e.ruleGroup("shared"))
	e.us.install(checkout(99.9))
	container := group("", "two")
	container.ForProvider.Rules = nil
	step(e.us.predicts("apply", container), "Delete one/shared affects [] beside []", "Create two/shared affects [] beside []")
}

func TestPlanUsesLearntLimits(t *testing.T) {
	e := setup(t)
	a, b, c := e.slo("a", inGroup("g")), e.slo("b", inGroup("g")), e.slo("c", inGroup("g"))
	e.eu.install(a, b)
	e.eu.create(c)
	e.eu.unready(c, v1alpha1.ReasonRejected)
	e.eu.await(a, func() error { return equal(a.AtProvider.Room, &v1alpha1.Room{Rules: new(6)}) })

	stdout, _, code := e.eu.plugin(e.eu.manifests(e.ruleGroup("g", record("x", "1")), e.slo("d", inGroup("g"))), "plan", "--diff", "-")
	e.must(equal(code, 1))
	e.must(contains(stdout, "Update group g/g (rules: 15, room for 5 more)", "+  - record: x", "/d: Rejected", "limit is 20 rules per group"))
}

func TestPlanNamesReroutedPages(t *testing.T) {
	e := setupTree(t, nil)
	first := e.eu.planned("apply", e.policy("root", `{receiver: all}`), e.contactPoint("all"))
	e.must(equal(first.Writes[0].Changes, []string{"+ ContactPoint/all", "+ NotificationPolicy/root"}))
	e.eu.ready(e.policy("root", `{}`), e.contactPoint("all"))
	// Neither SLO has an alert that could fire and reach a webhook.
	quiet := func(p *v1alpha1.SLOParameters) { p.Alerting.Absent.Disabled = true }
	checkout := e.slo("checkout", ofTeam("payments"), quiet)
	e.us.install(checkout, e.slo("search", ofTeam("search"), quiet))

	route := e.branch("payments", 1, `{matchers: [team=payments], receiver: payments}`)
	p := e.eu.planned("apply", route, e.contactPoint("payments"))
	e.must(equal(p.Reroutes, []plan.Reroute{{SLO: e.name + "/checkout", Clusters: []string{"us"}, From: []string{"all"}, To: []string{"payments"}}}))
	e.must(equal(p.Writes[0].Affects, []string{"us"}))
	e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived, `goes to "payments"`)

	// A change of an SLO's labels can move its page too.
	p = e.us.planned("apply", e.slo("search", ofTeam("payments"), quiet))
	e.must(equal(p.Reroutes, []plan.Reroute{{SLO: e.name + "/search", Clusters: []string{"us"}, From: []string{"all"}, To: []string{"payments"}}}))
}

// becomes waits until the backend has the tree that a plan has predicted. The
// plan of a further change shows what is stored, in the same form.
func (e *tree) becomes(p plan.Plan) {
	e.t.Helper()
	e.must(equal(len(p.Writes), 1))
	probe := e.eu.manifests(e.branch("probe", 9, `{matchers: [team=probe]}`))
	e.eventually(func() error {
		next, _ := answer[plan.Plan](e.eu, probe, "plan", "-")
		if len(next.Writes) == 0 {
			return errors.New("there is no tree yet")
		}
		return equal(next.Writes[0].Before, p.Writes[0].After)
	})
}

func TestPlanIncludesWhatStopsWaiting(t *testing.T) {
	e := setupTree(t, nil)
	point, route, hopeless := e.contactPoint("all"), e.branch("pay", 1, `{matchers: [team=pay], receiver: payments}`), e.branch("no", 2, `{matchers: [team=no], receiver: absent}`)
	for _, o := range []resource.Managed{point, route, hopeless} {
		e.eu.create(o)
		e.eu.unready(o, v1alpha1.ReasonWaiting)
	}
	p := e.eu.planned("apply", e.policy("root", `{receiver: all}`))
	e.becomes(p)
	e.must(errors.Join(equal(p.Writes[0].Changes, []string{"+ ContactPoint/all", "+ NotificationPolicy/root"}), equal(p.Blocked(), 0)))

	p = e.eu.planned("apply", e.contactPoint("payments"))
	e.becomes(p)
	e.must(errors.Join(equal(p.Writes[0].Changes, []string{"+ ContactPoint/payments", "+ NotificationRoute/" + e.name + "/pay"}), equal(p.Blocked(), 0)))
}

func TestPlanIncludesWhatGainsRoom(t *testing.T) {
	e := setup(t, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = new(20) })
	third := e.slo("c", inGroup("g"))
	e.eu.install(e.slo("a", inGroup("g")), e.slo("b", inGroup("g")))
	e.eu.create(third)
	e.eu.unready(third, v1alpha1.ReasonRejected)
	e.must(equal(e.eu.predicts("delete", e.slo("a")), []string{"Update g/g affects [] beside []"}))
	e.eu.ready(third)
}

func TestPlanFollowsThePagesOfOtherConfigs(t *testing.T) {
	e := setupTree(t, nil)
	e.eu.install(e.policy("root", `{receiver: all}`), e.contactPoint("all"))
	e.eu.install(e.slo("checkout", ofTeam("payments"), func(p *v1alpha1.SLOParameters) { p.Alerting.Absent.Disabled = true }))
	routesOnly := e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler, c.Alertmanager = v1alpha1.RulerConfig{}, &v1alpha1.AlertmanagerConfig{URL: e.proxy.URL, Tenant: e.name}
	})
	routesOnly.Name += "-routes"
	e.eu.create(routesOnly)
	route, point := e.branch("payments", 1, `{matchers: [team=payments], receiver: payments}`), e.contactPoint("payments")
	route.ProviderConfigReference.Name, point.ProviderConfigReference.Name = routesOnly.Name, routesOnly.Name
	text := e.eu.manifests(route, point)

	p, _ := answer[plan.Plan](e.eu, text, "plan", "-")
	e.must(equal(p.Reroutes, []plan.Reroute{{SLO: e.name + "/checkout", Clusters: []string{"eu"}, From: []string{"all"}, To: []string{"payments"}}}))
	p, _ = answer[plan.Plan](e.eu, text, "plan", "--alertmanager-url="+e.proxy.URL, "-")
	e.must(contains(strings.Join(p.Notes, "\n"), "Which pages would change receiver", "is not known"))
}

func TestPlanPredictsATree(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		secret := func(value string) *corev1.Secret {
			s := &corev1.Secret{ObjectMeta: e.meta("hook"), StringData: map[string]string{"url": "https://example.org/" + value}}
			s.APIVersion, s.Kind = "v1", "Secret"
			return s
		}
		point := e.contactPoint("all")
		point.ForProvider.Integrations = []v1alpha1.Integration{{Type: "webhook", SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{"url": {Name: "hook", Key: "url"}}}}
		objects := []client.Object{secret("hush-1"), point, e.policy("root", `{receiver: all}`), e.branch("b", 1, `{matchers: [team=b]}`), e.branch("w", 2, `{matchers: [team=w], muteTimings: [absent]}`)}

		p := e.eu.planned("apply", objects...)
		var planned []string
		for _, line := range p.Writes[0].Changes {
			planned = append(planned, strings.TrimPrefix(line, "+ "))
		}
		e.eu.ready(e.contactPoint("all"), e.policy("root", `{}`), e.branch("b", 0, `{}`))
		waiting := e.branch("w", 0, `{}`)
		e.eu.shows(waiting, xpv2.TypeReady, corev1.ConditionFalse, v1alpha1.ReasonWaiting, p.Objects[3].Reason, "absent")
		e.awaitConfig(func(c routing.Config) error {
			keys := map[string]bool{}
			for _, s := range routing.Read(c).Shares() {
				keys[s.Key.String()] = true
			}
			return equal(slices.Sorted(maps.Keys(keys)), planned)
		})
		e.becomes(p)
		e.must(equal(len(e.eu.planned("apply", objects...).Writes), 0))

		p = e.eu.planned("apply", secret("hush-2"), e.branch("b", 1, `{matchers: [team=b]}`))
		e.must(equal(p.Writes[0].Changes, []string{"~ ContactPoint/all: its secrets"}))
		e.must(equal(strings.Contains(fmt.Sprint(p), "hush-"), false))
		e.hook("all", "https://example.org/hush-2")
	})
}
