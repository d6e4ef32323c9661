package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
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
		[]string{
			first.Labels["cluster"], first.Labels["note"], first.Annotations["description"], first.Annotations["where"],
		},
		[]string{"us", o.ForProvider.Labels["note"], o.ForProvider.Description, "in us"}))

	for _, change := range []func(){func() { e.eu.install(o) }, func() { e.eu.remove(o) }} {
		change()
		e.runs("checkout/checkout")
		e.must(e.tenant.CheckNoRestart(first, e.firing(page)))
	}
}

func TestACanary(t *testing.T) {
	e := setup(t)
	o := e.slo("checkout")
	e.eu.install(o)
	e.us.install(o)
	size := len(e.stored("checkout/checkout").Rules)
	e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.eu.ready(o)
	e.us.ready(o)
	e.must(equal(len(e.stored("checkout/checkout").Rules), 2*size))
	e.values(slo.ObjectiveSeries, map[string]string{"eu": "0.99", "us": "0.999"})

	e.us.edit(o, func() { o.ForProvider.Target = new(99.0) })
	e.us.ready(o)
	e.must(equal(len(e.stored("checkout/checkout").Rules), size))
	e.values(slo.ObjectiveSeries, map[string]string{"eu": "0.99", "us": "0.99"})
}

func TestBudgetInStatus(t *testing.T) {
	e := setup(t)
	e.feed(append(testbed.Requests("checkout", "eu", 100, 0), testbed.Requests("checkout", "us", 99, 1)...)...)
	o := e.slo("checkout")
	e.eu.install(o)
	e.us.install(o)
	e.eu.await(o, func() error {
		return equal(o.AtProvider.SLOFigures, v1alpha1.SLOFigures{
			BudgetRemaining: new(1.0), BurnRate: new(0.0), Coverage: new(0.0),
		})
	})
	e.us.await(o, func() error { return equal(o.AtProvider.BurnRate, new(10.0)) })
	table, err := e.us.kubectl("", "get", "slo")
	e.must(err)
	e.must(contains(strings.Join(strings.Fields(table), " "), "TARGET WINDOW BUDGET BURN",
		"checkout True True Available 99.9 30d 1 10"))
}

func TestCortexEvaluatesAHundredFoldedClusters(t *testing.T) {
	e := cortexOnly(t)
	doc, objectives := rules.Read(rules.Group{Name: "g"}), map[string]string{}
	for i := range 100 {
		cluster := fmt.Sprintf("cluster-%02d", i)
		block, err := slo.Generate(slo.Spec{
			Name: "shop/checkout", Target: 99.9, Window: "30d",
			Cluster:   slo.Cluster{Name: cluster, Label: "cluster", Filter: true},
			Indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: "errors_total", Total: "requests_total"}},
		})
		e.must(err)
		key := ownership.Key{Kind: "SLO", Name: "shop/checkout", Cluster: cluster}
		plan, err := doc.Apply(rules.Claim{
			Holder: ownership.Holder{Cluster: cluster, Object: ownership.Object{Name: key.Name}, UID: "1"},
			Wants:  []rules.Want{rules.NewWant(key, block, false)},
		}, rules.Limits{})
		e.must(err)
		doc, objectives[cluster] = plan.Document, "0.999"
	}
	e.store("g/g", doc.Group().Rules...)
	e.values(slo.ObjectiveSeries, objectives)
	e.must(e.tenant.Delete(t.Context(), at("g/g")))
}
