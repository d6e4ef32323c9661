package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// plan plans the applying or the deleting of objects, as kubectl slo plan does with their manifests.
func (s *testCluster) plan(verb string, o connect.ClusterOptions, objects ...client.Object) (plan.Plan, error) {
	s.t.Helper()
	var text strings.Builder
	for _, o := range objects {
		kind, err := apiutil.GVKForObject(o, s.Client.Scheme())
		s.must(err)
		o.GetObjectKind().SetGroupVersionKind(kind)
		document, err := yaml.Marshal(o)
		s.must(err)
		if m, ok := o.(resource.Managed); ok && m.GetManagementPolicies() != nil &&
			len(m.GetManagementPolicies()) == 0 {
			// Marshalling leaves out an empty list, which would then mean the default.
			document = bytes.Replace(document, []byte("\nspec:\n"), []byte("\nspec:\n  managementPolicies: []\n"), 1)
		}
		fmt.Fprintf(&text, "---\n%s", document)
	}
	docs, problems := input.Parse("test.yaml", []byte(text.String()))
	set, refused, err := manifest.Load(s.t.Context(), docs, admission.Options{Namespace: s.name})
	if s.must(err); problems.Failed() || refused.Failed() {
		s.t.Fatal(problems, refused)
	}

	s.wait(0)
	before, cluster := len(s.allWrites()), s.Connect(o)
	defer cluster.Close()
	p, err := plan.Make(s.t.Context(), cluster, set, verb == "delete", func(string) {})
	s.must(equal(len(s.allWrites()), before))
	return p, err
}

// apply does what kubectl apply does, for the spec and the annotations that the objects have.
func (s *testCluster) apply(objects ...client.Object) {
	s.t.Helper()
	for _, o := range objects {
		stored, _ := o.DeepCopyObject().(client.Object)
		if kerrors.IsNotFound(s.read(stored)) {
			s.create(o)
			continue
		}
		next, _ := o.DeepCopyObject().(client.Object)
		meta.AddAnnotations(stored, o.GetAnnotations())
		next.SetAnnotations(stored.GetAnnotations())
		meta.AddLabels(next, stored.GetLabels())
		next.SetFinalizers(stored.GetFinalizers())
		s.must(s.Client.Update(s.t.Context(), next))
	}
}

// planned plans, and then does it.
func (s *testCluster) planned(verb string, objects ...client.Object) plan.Plan {
	s.t.Helper()
	p, err := s.plan(verb, connect.ClusterOptions{}, objects...)
	if s.must(err); verb == "delete" {
		s.delete(objects...)
	} else {
		s.apply(objects...)
	}
	return p
}

// predicts checks that exactly the planned groups are written, to exactly the
// planned content. It sums the plan up as lines.
func (s *testCluster) predicts(verb string, objects ...client.Object) []string {
	s.t.Helper()
	var p plan.Plan
	written, planned := map[rules.Address]bool{}, map[rules.Address]bool{}
	for _, w := range s.writes(func() { p = s.planned(verb, objects...) }) {
		written[w.Address] = w.Group.Exists()
	}
	var lines []string
	for _, w := range p.Writes {
		a := rules.Address{Namespace: w.Namespace, Group: w.Group}
		got, err := s.ruler.Read(s.t.Context(), a)
		s.must(errors.Join(err, equal(groupText(got), w.After)))
		planned[a] = w.Action != plan.Delete
		lines = append(lines, fmt.Sprintf("%s %s/%s affects %v beside %v", w.Action, w.Namespace, w.Group, w.Affects,
			w.SharedWith))
	}
	s.must(equal(written, planned))
	for _, o := range p.Objects {
		if o.Reason != "" {
			lines = append(lines, path.Base(o.Object)+" "+o.State)
		}
	}
	return lines
}

// groupText gives a group as a plan shows it.
func groupText(g rules.Group) string {
	if !g.Exists() {
		return ""
	}
	var text strings.Builder
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(g.Unmarked()) // A failure leaves a text that no plan has.
	return text.String()
}

// becomes waits until the backend has the tree that a plan has predicted.
func (e *tree) becomes(p plan.Plan) {
	e.t.Helper()
	e.must(equal(len(p.Writes), 1))
	e.awaitConfig(func(c routing.Config) error { return equal(plan.Outline(c), p.Writes[0].After) })
}

func TestPlanPredictsTheWrites(t *testing.T) {
	run(t, func(e *env) {
		_, limit := e.roomForTwoSLOs()
		e.configure(func(c *v1alpha1.ProviderConfigSpec) {
			c.Ruler.Limits = v1alpha1.RulerLimits{Groups: new(groupLimit), RulesPerGroup: &limit}
		})
		step := func(got []string, want ...string) {
			e.t.Helper()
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
		step(e.us.predicts("apply", container), "Delete one/shared affects [] beside []",
			"Create two/shared affects [] beside []")
	}, refusing)
}

func TestPlanUsesLearntLimits(t *testing.T) {
	run(t, func(e *env) {
		size, limit := e.roomForTwoSLOs()
		a, b, c := e.slo("a", inGroup("g")), e.slo("b", inGroup("g")), e.slo("c", inGroup("g"))
		e.eu.install(a, b)
		e.eu.create(c)
		e.eu.unready(c, v1alpha1.ReasonRejected)
		e.eu.await(a, func() error { return equal(a.AtProvider.Room, &v1alpha1.Room{Rules: new(limit - 2*size)}) })

		lines := e.eu.predicts("apply", e.ruleGroup("g", record("x", "1")), e.slo("d", inGroup("g")))
		e.must(equal(lines, []string{"Update g/g affects [] beside []", "d Rejected"}))
	}, refusing)
}

func TestPlanNamesReroutedPages(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		first := e.eu.planned("apply", e.policy("root", `{receiver: all}`), e.contactPoint("all"))
		e.must(equal(first.Writes[0].Changes, []string{"+ ContactPoint/all", "+ NotificationPolicy/root"}))
		e.eu.ready(e.policy("root", `{}`), e.contactPoint("all"))
		checkout := e.slo("checkout", ofTeam("payments"))
		e.us.install(checkout, e.slo("search", ofTeam("search")))

		route := e.branch("payments", 1, `{matchers: [team=payments], receiver: payments}`)
		p := e.eu.planned("apply", route, e.contactPoint("payments"))
		e.must(equal(p.Reroutes, []plan.Reroute{{
			SLO: e.name + "/checkout", Clusters: []string{"us"}, From: []string{"all"}, To: []string{"payments"},
		}}))
		e.must(equal(p.Writes[0].Affects, []string{"us"}))
		e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived, `goes to "payments"`)

		// A change of an SLO's labels can move its page too.
		p = e.us.planned("apply", e.slo("search", ofTeam("payments")))
		e.must(equal(p.Reroutes, []plan.Reroute{{
			SLO: e.name + "/search", Clusters: []string{"us"}, From: []string{"all"}, To: []string{"payments"},
		}}))
	})
}

func TestPlanIncludesWhatStopsWaiting(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		point, route, hopeless := e.contactPoint("all"), e.branch("pay", 1,
			`{matchers: [team=pay], receiver: payments}`), e.branch("no", 2, `{matchers: [team=no], receiver: absent}`)
		for _, o := range []resource.Managed{point, route, hopeless} {
			e.eu.create(o)
			e.eu.unready(o, v1alpha1.ReasonWaiting)
		}
		p := e.eu.planned("apply", e.policy("root", `{receiver: all}`))
		e.becomes(p)
		e.must(errors.Join(equal(p.Writes[0].Changes, []string{
			"+ ContactPoint/all", "+ NotificationPolicy/root",
		}), equal(p.Blocked(), 0)))

		p = e.eu.planned("apply", e.contactPoint("payments"))
		e.becomes(p)
		e.must(errors.Join(equal(p.Writes[0].Changes,
			[]string{"+ ContactPoint/payments", "+ NotificationRoute/" + e.name + "/pay"}), equal(p.Blocked(), 0)))
	})
}

func TestPlanIncludesWhatGainsRoom(t *testing.T) {
	run(t, func(e *env) {
		_, limit := e.roomForTwoSLOs()
		e.configure(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = &limit })
		third := e.slo("c", inGroup("g"))
		e.eu.install(e.slo("a", inGroup("g")), e.slo("b", inGroup("g")))
		e.eu.create(third)
		e.eu.unready(third, v1alpha1.ReasonRejected)
		e.must(equal(e.eu.predicts("delete", e.slo("a")), []string{"Update g/g affects [] beside []"}))
		e.eu.ready(third)
	}, refusing)
}

func TestPlanFollowsThePagesOfOtherConfigs(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		e.eu.install(e.policy("root", `{receiver: all}`), e.contactPoint("all"))
		e.eu.install(e.slo("checkout", ofTeam("payments")))
		routesOnly := e.eu.config(withAlertmanager, func(c *v1alpha1.ProviderConfigSpec) {
			c.Ruler = v1alpha1.RulerConfig{}
		})
		routesOnly.Name += "-routes"
		e.eu.create(routesOnly)
		route, point := e.branch("payments", 1, `{matchers: [team=payments], receiver: payments}`),
			e.contactPoint("payments")
		route.ProviderConfigReference.Name, point.ProviderConfigReference.Name = routesOnly.Name, routesOnly.Name

		p, err := e.eu.plan("apply", connect.ClusterOptions{}, route, point)
		e.must(err)
		e.must(equal(p.Reroutes, []plan.Reroute{{
			SLO: e.name + "/checkout", Clusters: []string{"eu"}, From: []string{"all"}, To: []string{"payments"},
		}}))
		p, err = e.eu.plan("apply", connect.ClusterOptions{AlertmanagerURL: routesOnly.Alertmanager.URL}, route, point)
		e.must(err)
		e.must(contains(strings.Join(p.Notes, "\n"), "Which pages would change receiver", "is not known"))
	})
}

func TestPlanPredictsATree(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		secret := func(value string) *corev1.Secret {
			return e.secret("hook", map[string]string{"url": "https://example.org/" + value})
		}
		point := e.contactPoint("all")
		point.ForProvider.Integrations = []v1alpha1.Integration{{
			Type: "webhook", SecretSettings: map[string]v1alpha1.LocalSecretKeyRef{"url": {Name: "hook", Key: "url"}},
		}}
		objects := []client.Object{
			secret("hush-1"), point, e.policy("root", `{receiver: all}`), e.branch("b", 1, `{matchers: [team=b]}`),
			e.branch("w", 2, `{matchers: [team=w], muteTimings: [absent]}`),
		}

		p := e.eu.planned("apply", objects...)
		var planned []string
		for _, line := range p.Writes[0].Changes {
			planned = append(planned, strings.TrimPrefix(line, "+ "))
		}
		e.eu.ready(e.contactPoint("all"), e.policy("root", `{}`), e.branch("b", 0, `{}`))
		waiting := e.branch("w", 0, `{}`)
		e.eu.shows(waiting, xpv2.TypeReady, corev1.ConditionFalse, v1alpha1.ReasonWaiting, p.Objects[3].Reason,
			"absent")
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
