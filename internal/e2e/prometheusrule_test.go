package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/backendtest"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// It runs alone, and so before the tests that install the kind.
func TestTheKindAndThePermissionArriveLater(t *testing.T) {
	e := &monitored{env: bare(t)}
	e.Monitoring = &testbed.Monitoring{PrometheusURL: e.proxy.URL}
	_, err := e.eu.Kubectl(t.Context(), "", "delete", "--ignore-not-found", "-f", testbed.PrometheusRuleCRD)
	e.must(err)
	_, err = e.eu.Kubectl(t.Context(), "", "apply", "--server-side", "-f", "cluster/prometheus.yaml")
	e.must(err)
	o := e.ruleGroup("g", record("a", "1"))
	e.eu.create(e.eu.config(e.onPrometheus), o)
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnauthorized,
		"the permission to get prometheusrules.monitoring.coreos.com", "cluster/prometheus.yaml")

	e.eu.allowPrometheusRules()
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "prometheus-operator's CRDs")
	e.must(e.eu.InstallPrometheusRules(t.Context()))
	e.eu.ready(o)
}

func TestPrometheusRuleContract(t *testing.T) {
	t.Parallel()
	await := func(t *testing.T, check func() error) { (&env{t: t}).eventually(check) }
	t.Run("Prometheus", backendtest.Ruler{Await: await, Open: func(t *testing.T) backend.Ruler {
		e := newMonitored(t)
		return e.open(e.eu, e.onPrometheus)
	}}.Test)
	t.Run("vmalert", backendtest.Ruler{Await: await, Open: func(t *testing.T) backend.Ruler {
		e := newMonitored(t)
		return e.open(e.us, e.onVictoriaMetrics)
	}}.Test)
}

// Each writer is a cluster with its own store. It adds shares to a group that all write to, and
// to one of its own in the same object.
func TestTwentyWritersOnOnePrometheusRule(t *testing.T) {
	const writers, each = 20, 1
	e := setupMonitored(t)
	unselected := func(c *v1alpha1.ProviderConfigSpec) { e.onPrometheus(c); c.Ruler.Objects.Labels = nil }
	watcher, err := client.NewWithWatch(e.eu.Config, client.Options{Scheme: e.eu.Client.Scheme()})
	e.must(err)
	versions, err := watcher.Watch(t.Context(), &monitoringv1.PrometheusRuleList{}, client.InNamespace(e.name))
	e.must(err)
	defer versions.Stop()

	var all sync.WaitGroup
	for w := range writers {
		cluster := fmt.Sprint("c", w)
		timing := store.Timing{Poll: time.Hour, WriteWindow: patience}
		s := store.NewRules(e.open(e.eu, unselected), store.RulesOptions{Options: store.Options{Timing: timing}})
		defer s.Close()
		all.Go(func() {
			for i := range 2 * each {
				name := fmt.Sprint(cluster, "_", i)
				block := rules.Block{Rules: []rules.Rule{{Record: name, Expr: "1"}}}
				claim := rules.Claim{
					Holder: ownership.Holder{Cluster: cluster, UID: ownership.Hash(name), Object: ownership.Object{
						Kind: "RuleGroup", Namespace: e.name, Name: name,
					}},
					Wants: []rules.Want{rules.NewWant(ownership.Key{Kind: "RuleGroup", Name: name}, block, false)},
				}
				// As a controller would, it tries again when others were in the way. It never repairs.
				err := problem.ErrConflict
				for errors.Is(err, problem.ErrConflict) {
					_, err = s.Ensure(t.Context(), at("one/"+[]string{"shared", cluster}[i%2]), claim)
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()

	// Every version that the API server has had is the one before it, and one more rule.
	for want := 1; want <= 2*writers*each && !t.Failed(); want++ {
		select {
		case event := <-versions.ResultChan():
			o, _ := event.Object.(*monitoringv1.PrometheusRule)
			var got int
			for _, g := range o.Spec.Groups {
				got += len(g.Rules)
			}
			e.must(equal(got, want))
		case <-time.After(patience):
			t.Fatalf("the object never had %d rules", want)
		}
	}
	shared, err := e.open(e.eu, unselected).Read(t.Context(), at("one/shared"))
	e.must(errors.Join(err, equal(len(rules.Read(shared).Shares()), writers*each)))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestPrometheusRulesAreWatched(t *testing.T) {
	e := setupMonitored(t)
	var requests atomic.Int64
	cluster := *e.eu.Cluster
	cluster.Config = rest.CopyConfig(cluster.Config)
	cluster.Config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			requests.Add(1)
			return next.RoundTrip(r)
		})
	})
	ruler := e.open(&testCluster{Cluster: &cluster, env: e.env}, e.onPrometheus)
	s := store.NewRules(ruler, store.RulesOptions{Options: store.Options{Timing: store.Timing{Poll: time.Hour}}})
	defer s.Close()
	a, woken := at("n/g"), make(chan struct{})
	s.Watch("holder", store.Watch{
		Changed: func() bool { return s.View("holder", []rules.Address{a}, "").Groups[a].Document.Stored().Exists() },
		Wake:    func() { close(woken) },
	}, a)
	e.eventually(func() error { return equal(s.View("holder", []rules.Address{a}, "").Polled, true) })

	// The next poll is an hour away.
	e.tenant.Ruler = e.open(e.eu, e.onPrometheus)
	e.store("n/g", rules.Rule{Record: "a", Expr: "1"})
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	select {
	case <-woken:
	case <-ctx.Done():
		t.Fatal("the change woke nobody")
	}
	before := requests.Load()
	all, err := ruler.List(t.Context())
	e.must(errors.Join(err, equal(len(all.Documents), 1), equal(requests.Load(), before)))
}

func TestTwoClustersShareAHubsPrometheusRules(t *testing.T) {
	e := setupMonitored(t)
	e.tenant.Ruler = e.open(e.eu, e.onPrometheus)
	// A central Thanos Ruler has the Prometheus API, and series with the cluster's label.
	central := func(c *v1alpha1.ProviderConfigSpec) {
		e.onPrometheus(c)
		c.Cluster.Label, c.Ruler.Flavor = nil, v1alpha1.FlavorThanos
	}
	hub := e.hub()
	e.eu.create(e.eu.config(central))
	e.us.create(e.us.config(central, func(c *v1alpha1.ProviderConfigSpec) {
		c.Ruler.Objects.KubeconfigSecretRef = hub
	}))

	theirs := e.prometheusRule("g")
	theirs.Labels, theirs.Annotations = selected, map[string]string{"owner": "someone"}
	theirs.Spec.Groups = []monitoringv1.RuleGroup{
		{Name: "other", Rules: []monitoringv1.Rule{{Record: "other", Expr: intstr.FromInt32(1)}}},
		{
			Name: "g", PartialResponseStrategy: "warn",
			Rules: []monitoringv1.Rule{
				{Alert: "ByHand", Expr: intstr.FromString("up == 2"), For: new(monitoringv1.Duration("60s"))},
			},
		},
	}
	e.eu.create(theirs)
	checkout := func() *v1alpha1.ServiceLevelObjective { return e.slo("checkout", inGroup("g")) }
	own := func() *v1alpha1.RuleGroup {
		o := e.ruleGroup("own", record("a", "1"))
		o.ForProvider.Namespace = "Shop/EU"
		return o
	}
	stdout, stderr, code := e.us.plugin(e.us.manifests(checkout()), "plan", "--exit-code", "-")
	e.must(errors.Join(equal(code, 3), contains(stdout+stderr, "Update group g/g")))
	for _, s := range e.clusters() {
		s.install(checkout(), own())
	}
	e.holds(contents{
		"g/other": {"foreign other"}, "g/g": {"foreign ByHand", "SLO/checkout@eu eu", "SLO/checkout@us us"},
		"Shop/EU/own": {"RuleGroup/own eu,us"},
	})
	e.us.says(0, "holders --config="+e.name, "SLO/"+e.name+"/checkout", "eu, us\n")

	// The two clusters' copies are one block, and the rules have no marks.
	stored := e.prometheusRule("g")
	e.must(e.eu.read(stored))
	first := stored.Spec.Groups[1].Rules[1].Expr.StrVal
	e.must(errors.Join(contains(first, `cluster=~"eu|us"`), equal(strings.Contains(first, "provider-slo"), false)))
	e.us.shows(own(), v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)

	e.eu.edit(stored, func() { stored.Spec.Groups[1].Rules[1].Expr = intstr.FromString("vector(0)") })
	e.eu.await(stored, func() error { return equal(stored.Spec.Groups[1].Rules[1].Expr.StrVal, first) })

	e.us.abandon(checkout(), own())
	e.eu.says(0, "release --cluster=us --config="+e.name, "Released 2.")
	e.eu.remove(checkout(), own())
	var left monitoringv1.PrometheusRuleList
	e.must(e.eu.Client.List(t.Context(), &left, client.InNamespace(e.name)))
	e.must(equal(len(left.Items), 1))
	got := left.Items[0]
	e.must(errors.Join(
		equal(got.Spec, theirs.Spec), equal(got.Labels, theirs.Labels), equal(got.Annotations, theirs.Annotations),
	))
}

func TestAdoptingAPrometheusRule(t *testing.T) {
	e := setupMonitored(t)
	e.eu.create(e.eu.config(e.onPrometheus))
	theirs := e.prometheusRule("node")
	theirs.Spec.Groups = []monitoringv1.RuleGroup{
		{Name: "node", Rules: []monitoringv1.Rule{{Record: "a", Expr: intstr.FromString("1")}}},
	}
	o := e.ruleGroup("node", record("a", "2"))
	e.eu.create(theirs, o)
	e.eu.unready(o, v1alpha1.ReasonWaiting, "adopt: true")
	e.eu.edit(o, func() { o.ForProvider.Adopt = true })
	e.eu.ready(o)
	// A label could make the server load rules that are not ours.
	e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, "did not create")
	e.eu.remove(o)
	e.must(errors.Join(e.eu.read(theirs), equal(len(theirs.Spec.Groups), 0), equal(theirs.Labels, nil)))
}

func TestStoredIsNotLoaded(t *testing.T) {
	e := setupMonitored(t)
	config := e.eu.config(e.onPrometheus, func(c *v1alpha1.ProviderConfigSpec) {
		c.Cluster.Label, c.Ruler.Objects.Labels = nil, map[string]string{"release": "wrong"}
	})
	job := e.name
	e.Target.Serve(job, 10, 0)
	o := e.slo(job, inGroup("g"), func(p *v1alpha1.SLOParameters) { p.Window = "90d" })
	evaluating := func(status corev1.ConditionStatus, reason xpv2.ConditionReason, words ...string) {
		t.Helper()
		e.eu.shows(o, v1alpha1.TypeEvaluating, status, reason, words...)
	}
	e.eu.create(config)
	e.eu.install(o)
	evaluating(corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, "ruleNamespaceSelector", "spec.ruler.objects.labels")

	neighbour := e.prometheusRule("neighbour")
	neighbour.Labels = map[string]string{"release": testbed.MonitoringRelease, "chart": "stack-1.0"}
	neighbour.Spec.Groups = []monitoringv1.RuleGroup{
		{Name: "n", Rules: []monitoringv1.Rule{{Record: "n", Expr: intstr.FromString("1")}}},
	}
	e.eu.create(neighbour)
	const hint = "those that it loads have release=" + testbed.MonitoringRelease + ", so"
	evaluating(corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, hint)
	e.eu.says(1, "why "+job, "has no series")

	e.eu.edit(config, func() { config.Ruler.Objects.Labels = selected })
	evaluating(corev1.ConditionFalse, v1alpha1.ReasonNoData, `set spec.cluster.label to ""`)
	e.eu.edit(config, func() { config.Cluster.Label = new("") })
	evaluating(corev1.ConditionTrue, v1alpha1.ReasonShortRetention, "45d", "90d")

	e.eu.edit(config, func() { config.Ruler.Objects.Labels = map[string]string{"release": "wrong"} })
	evaluating(corev1.ConditionFalse, v1alpha1.ReasonNotLoaded, hint)
	e.eu.says(1, "why "+job, hint)
}

func TestWhatVictoriaMetricsCannotDoIsRefused(t *testing.T) {
	e := setupMonitored(t)
	native := e.slo("native", func(p *v1alpha1.SLOParameters) {
		p.Indicator = &v1alpha1.Indicator{
			Latency: &v1alpha1.LatencyIndicator{Histogram: "h", Threshold: 1, Native: true},
		}
	})
	offset, plain := e.ruleGroup("offset", record("a", "1")), e.ruleGroup("plain", record("a", "1"))
	offset.ForProvider.QueryOffset = "1m"
	e.us.create(e.us.config(e.onVictoriaMetrics), native, offset)
	e.us.unready(native, v1alpha1.ReasonInvalid, "native histogram")
	e.us.unready(offset, v1alpha1.ReasonInvalid, "eval_offset")

	// Its operator would go on running the rules of a deleted object.
	e.us.install(plain)
	e.us.remove(plain)
	left := e.prometheusRule("plain")
	e.must(errors.Join(e.us.read(left), equal(len(left.Spec.Groups), 0)))
}

func TestAProviderConfigReachesOnlyItsOwnNamespace(t *testing.T) {
	e := setupMonitored(t)
	config := func(name, namespace string) *xpv2.ProviderConfigReference {
		c := &v1alpha1.ProviderConfig{ObjectMeta: e.meta(name)}
		*c.Settings() = *e.eu.config(e.onPrometheus).Settings()
		c.Ruler.Objects.Namespace = namespace
		c.Alertmanager = &v1alpha1.AlertmanagerConfig{
			URL: e.AlertmanagerURL, ConfigSecret: &v1alpha1.ConfigSecret{Namespace: namespace, Name: "other"},
		}
		e.eu.create(c)
		return &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: name}
	}
	own, group, point := e.ruleGroup("own", record("a", "1")), e.ruleGroup("g", record("a", "1")), e.contactPoint("p")
	own.ProviderConfigReference, group.ProviderConfigReference = config("own", ""), config("other", "monitoring")
	point.ProviderConfigReference = group.ProviderConfigReference
	e.eu.install(own)
	e.must(e.eu.read(e.prometheusRule("own")))
	e.eu.create(group, point)
	e.eu.unready(group, v1alpha1.ReasonWaiting, "spec.ruler.objects.namespace", "only its own")
	e.eu.unready(point, v1alpha1.ReasonWaiting, "spec.alertmanager.configSecret.namespace", "only its own")

	e.eu.refuses(e.eu.config(e.onPrometheus, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Objects = nil }),
		"spec.ruler.objects", "must be set")
	e.eu.refuses(e.eu.config(func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.RulesURL = e.VMAlertURL }),
		"spec.ruler.rulesURL")
	_, err := e.eu.kubectl("", "patch", "providerconfig.slo.m.crossplane.io/own", "--type=merge",
		`--patch={"spec": {"ruler": {"objects": {"namespace": "elsewhere"}}}}`)
	e.must(contains(fmt.Sprint(err), "the rules would stay behind"))
}
