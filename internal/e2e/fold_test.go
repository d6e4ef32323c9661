package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// runs waits until the ruler has evaluated a group as it is now stored.
func (e *env) runs(address string) {
	e.t.Helper()
	stored := e.stored(address).Rules
	e.eventually(func() error {
		loaded, err := e.tenant.Loaded(e.t.Context())
		if err == nil && !slices.EqualFunc(stored, loaded[at(address)], func(s rules.Rule, l backend.LoadedRule) bool {
			return l.Health == "ok" && rules.SameExpr(s.Expr, l.Query)
		}) {
			err = fmt.Errorf("the ruler runs %+v", loaded[at(address)])
		}
		return err
	})
}

// values waits until a query gives these values, by cluster.
func (e *env) values(query string, want map[string]string) {
	e.t.Helper()
	e.eventually(func() error {
		vector, err := e.tenant.Query(e.t.Context(), query)
		if err != nil {
			return err
		}
		got := map[string]string{}
		for _, s := range vector {
			got[string(s.Metric["cluster"])] += fmt.Sprintf("%.4g", float64(s.Value))
		}
		return equal(got, want)
	})
}

// This test runs alone: under the race detector, it needs both providers to itself.
func TestAHundredClusters(t *testing.T) {
	e := bare(t)
	var objects []*v1alpha1.ServiceLevelObjective
	var shares []string
	objectives := map[string]string{}
	// Two providers stand in for a hundred. They join together, in a few batches.
	e.proxy.Intercept(testbed.Down)
	for i := range 100 {
		s, cluster := e.clusters()[i%2], fmt.Sprintf("cluster-%02d", i)
		config := &v1alpha1.ProviderConfig{ObjectMeta: e.meta(cluster), ProviderConfigSpec: *s.config().Settings()}
		config.Cluster.Name = cluster
		o := e.slo("checkout", inGroup("checkout"))
		o.Name, o.ProviderConfigReference = cluster, &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: cluster}
		meta.SetExternalName(o, "checkout")
		s.create(config, o)
		objects, shares, objectives[cluster] = append(objects, o), append(shares, "SLO/checkout@"+cluster+" "+cluster), "0.999"
	}
	e.proxy.Intercept(nil)
	e.holds(contents{"checkout/checkout": shares})
	for i, o := range objects {
		e.clusters()[i%2].ready(o)
	}
	g := e.stored("checkout/checkout")
	e.must(equal(len(g.Rules), 7))
	t.Logf("the mark takes %d bytes", len(g.Rules[0].Expr)-len(unmarked(g)[0]))
	e.values(slo.ObjectiveSeries, objectives)
}

func TestAJoinOrLeaveRestartsNoAlert(t *testing.T) {
	e := setup(t)
	e.feed(append(testbed.Requests("checkout", "eu", 100, 0), testbed.Requests("checkout", "us", 50, 50)...)...)
	o := e.slo("checkout", func(p *v1alpha1.SLOParameters) {
		p.Description = "Say \"hi\" to {{ .Value }}\nfor $5"
		p.Labels = map[string]string{"note": `a"b{{c}}$1`}
		p.Alerting.Annotations = map[string]string{"where": "in {{ $labels.cluster }}"}
	})
	e.us.install(o)
	page := map[string]string{"alertname": slo.BurnAlert, "severity": "critical"}
	first := e.firing(page)
	e.must(equal(
		[]string{first.Labels["cluster"], first.Labels["note"], first.Annotations["description"], first.Annotations["where"]},
		[]string{"us", o.ForProvider.Labels["note"], o.ForProvider.Description, "in us"}))

	for _, change := range []func(){func() { e.eu.install(o) }, func() { e.eu.remove(o) }} {
		change()
		e.runs("checkout/checkout")
		e.must(equal(e.firing(page).ActiveAt, first.ActiveAt))
	}
}

func TestACanary(t *testing.T) {
	e := setup(t)
	o := e.slo("checkout")
	e.eu.install(o)
	e.us.install(o)
	e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.eu.ready(o)
	e.us.ready(o)
	e.must(equal(len(e.stored("checkout/checkout").Rules), 14))
	e.values(slo.ObjectiveSeries, map[string]string{"eu": "0.99", "us": "0.999"})

	e.us.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.us.ready(o)
	e.must(equal(len(e.stored("checkout/checkout").Rules), 7))
	e.values(slo.ObjectiveSeries, map[string]string{"eu": "0.99", "us": "0.99"})
}

func TestARolloutWithoutRoom(t *testing.T) {
	e := setup(t)
	o := e.slo("checkout", inGroup("shop"))
	e.eu.install(o, e.slo("search", inGroup("shop")))
	e.us.install(o)
	before := unmarked(e.stored("shop/shop"))

	e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.eu.shows(o, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
	e.eu.shows(o, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
	e.settled()
	e.expressions("shop/shop", before...)

	e.us.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.us.ready(o)
	e.eu.ready(o)
	e.values(slo.ObjectiveSeries+`{slo=~".*checkout"}`, map[string]string{"eu": "0.99", "us": "0.99"})
}

func TestOneSilentCluster(t *testing.T) {
	e := setup(t)
	e.feed(testbed.Requests("checkout", "eu", 100, 0)...)
	o := e.slo("checkout")
	e.eu.install(o)
	e.us.install(o)
	// The alert is pending for two minutes first.
	e.values(`ALERTS{alertname="`+slo.AbsentAlert+`"}`, map[string]string{"us": "1"})
	e.us.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNoData)
	e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
	time.Sleep(time.Minute)
	e.must(equal(e.firing(map[string]string{"alertname": slo.AbsentAlert}).Labels["cluster"], "us"))
}

func TestBudgetInStatus(t *testing.T) {
	e := setup(t)
	e.feed(append(testbed.Requests("checkout", "eu", 100, 0), testbed.Requests("checkout", "us", 99, 1)...)...)
	o := e.slo("checkout")
	e.eu.install(o)
	e.us.install(o)
	e.eu.await(o, func() error {
		return equal(o.AtProvider.SLOFigures, v1alpha1.SLOFigures{BudgetRemaining: new(1.0), BurnRate: new(0.0)})
	})
	e.us.await(o, func() error { return equal(o.AtProvider.BurnRate, new(10.0)) })
	table, err := e.us.kubectl("", "get", "slo")
	e.must(err)
	e.must(contains(strings.Join(strings.Fields(table), " "), "TARGET WINDOW BUDGET BURN", "checkout True True Available 99.9 30d 1 10"))
}
