package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func apiServer(cluster string) testbed.Counter {
	return testbed.Counter{Labels: map[string]string{"__name__": "up", "job": "apiserver", "cluster": cluster}}
}

// FLEET_FILES is a glob of PrometheusRules to take in place of the sample, such as kube-prometheus's.
func TestAFleetsRulesMoveInUnedited(t *testing.T) {
	e := setup(t)
	pattern, err := filepath.Abs(cmp.Or(os.Getenv("FLEET_FILES"), "testdata/rules/fleet.yaml"))
	e.must(err)
	files, err := filepath.Glob(pattern)
	e.must(err)
	converted, stderr, code := e.eu.plugin("", append([]string{"convert", "--scope=Cluster", "--config=" + e.name},
		files...)...)
	if code != 0 {
		t.Fatal(stderr)
	}
	list, _ := answer[v1alpha1.RuleNamespaceList](e.eu, "", append([]string{"convert"}, files...)...)
	written := 0
	for _, n := range list.Items {
		for _, g := range n.ForProvider.Groups {
			interval, _ := time.ParseDuration(string(g.Interval)) // Most groups have none.
			written, e.interval = written+len(g.Rules), max(e.interval, interval)
		}
	}

	e.feed(apiServer("eu"))
	for _, s := range e.clusters() {
		for _, n := range list.Items {
			home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(n.Namespace, "default")}}
			e.must(client.IgnoreAlreadyExists(s.Client.Create(t.Context(), home)))
		}
		_, err := s.Kubectl(t.Context(), converted, "apply", "--filename=-")
		e.must(err)
	}
	for i := range list.Items {
		n := &list.Items[i]
		n.Namespace = cmp.Or(n.Namespace, "default")
		for _, s := range e.clusters() {
			s.ready(n)
			s.await(n, func() error { return equal(n.AtProvider.Holders, []string{"eu", "us"}) })
			s.shows(n, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
		}
	}
	all, err := e.tenant.List(t.Context())
	e.must(err)
	stored := 0
	for _, g := range all {
		stored += len(g.Rules)
	}
	t.Logf("%d objects with %d rules are stored as %d rules in %d groups", len(list.Items), written, stored, len(all))
	e.must(equal(stored*10 <= written*11, true))
	// us has no API server. The alert is pending, since it waits for 15 minutes.
	e.values(`ALERTS{alertname="KubeAPIDown",job="apiserver"}`, map[string]string{"us": "1"})
	e.settled()

	for _, s := range e.clusters() {
		_, err := s.Kubectl(t.Context(), converted, "delete", "--filename=-")
		e.must(err)
	}
	e.must(e.compare(nil))
}

func (e *env) downAlert(threshold int) *v1alpha1.RuleGroup {
	g := e.ruleGroup("g", v1alpha1.Rule{
		Alert: "Down", Expr: intstr.FromString(fmt.Sprint("sum(up) < ", threshold)), For: "3s",
	})
	g.ForProvider.Scope = v1alpha1.ScopeCluster
	return g
}

// This shows that Cortex keeps the empty label which tells two versions of an alert apart.
func TestTheEndOfARolloutRestartsNoOtherClustersAlert(t *testing.T) {
	e := setup(t)
	e.feed(apiServer("eu"), apiServer("us"))
	g := e.downAlert(1)
	e.us.install(e.downAlert(1))
	e.eu.install(g)
	upgrade := func(s *testCluster) {
		s.edit(g, func() { g.ForProvider.Rules = e.downAlert(2).ForProvider.Rules })
		s.ready(g)
		e.runs("g/g")
	}
	inUS := e.firing(map[string]string{"cluster": "us"})
	upgrade(e.eu)
	inEU := e.firing(map[string]string{"cluster": "eu"})
	e.must(equal(inEU.Labels, map[string]string{"alertname": "Down", "cluster": "eu"}))
	e.must(e.tenant.CheckNoRestart(inUS, e.firing(map[string]string{"cluster": "us"})))
	upgrade(e.us)
	e.must(e.tenant.CheckNoRestart(inEU, e.firing(map[string]string{"cluster": "eu"})))
}

func TestAStoredCopyKeepsFiringWhileItFolds(t *testing.T) {
	e := setup(t)
	e.feed(apiServer("eu"))
	g := e.downAlert(1)
	meta.AddAnnotations(g, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	e.eu.create(g)
	e.eu.shows(g, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcilePaused)
	own, err := rules.Rule{Alert: "Down", Expr: "sum(up) < 1", For: 3e9}.ForCluster("cluster", "eu", true)
	e.must(err)
	key := ownership.Key{Kind: v1alpha1.RuleGroupKind, Name: e.name + "/g", Cluster: "eu"}
	plan, err := rules.Read(rules.Group{}).Apply(rules.Claim{
		Holder: desired.Holder(g, "eu"),
		Wants:  []rules.Want{rules.NewWant(key, rules.Block{Rules: []rules.Rule{own}}, false)},
	}, rules.Limits{})
	e.must(err)
	e.store("g/g", plan.Document.Group().Rules...)
	before := e.firing(nil)

	e.eu.edit(g, func() { meta.RemoveAnnotations(g, meta.AnnotationKeyReconciliationPaused) })
	e.eu.ready(g)
	e.eventually(func() error {
		alerts, err := e.tenant.Firing(t.Context(), before.Labels)
		if err != nil || len(alerts) != 2 {
			return fmt.Errorf("want the copy and the folded rule to fire, have %v: %w", alerts, err)
		}
		return e.tenant.CheckNoRestart(before, alerts[0])
	})
	e.must(equal(strings.Contains(e.stored("g/g").Rules[0].Expr, "goes at"), true))
	e.settled()
	e.eu.shows(g, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
}
