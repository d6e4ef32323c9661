package e2e

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// backfill gives the SLO shop/checkout in eu some hours of recorded rates, at 100 events a second.
func (e *env) backfill(length time.Duration, errors float64) {
	e.t.Helper()
	rate := func(series string, perSecond float64) testbed.Counter {
		labels := map[string]string{"__name__": series, "slo": "shop/checkout", "cluster": "eu"}
		return testbed.Counter{Labels: labels, PerSecond: perSecond}
	}
	e.must(e.tenant.Backfill(e.t.Context(), length, rate(slo.EventsSeries, 100), rate(slo.ErrorsSeries, errors)))
}

func (e *env) shopCheckout() *v1alpha1.ServiceLevelObjective {
	o := e.slo("checkout")
	meta.SetExternalName(o, "shop/checkout")
	return o
}

func within(what string, got *float64, want, tolerance float64) error {
	if got == nil {
		return fmt.Errorf("there is no %s", what)
	}
	if math.Abs(*got-want) > tolerance {
		return fmt.Errorf("the %s is %v, want %v", what, *got, want)
	}
	return nil
}

func TestAnOutageReachesAWebhookWithItsFigures(t *testing.T) {
	e := setupTree(t, nil, func(c *v1alpha1.ProviderConfigSpec) {
		c.Links.Dashboard = "https://slo.example.org/slo/${slo}?cluster=${cluster}"
	})
	hooks := testbed.NewWebhooks()
	t.Cleanup(hooks.Close)
	pager := e.contactPoint("pager")
	pager.ForProvider.Integrations[0] = webhook(hooks.URL + "/pager")
	e.eu.install(pager, e.policy("root", `{receiver: pager, groupBy: [alertname, severity], groupWait: 1s}`))

	// 5 % have failed for two hours. That is 50 times the budget's pace, and 13.9 % of the budget.
	e.backfill(2*time.Hour, 5)
	e.feed(testbed.Requests("checkout", "eu", 95, 5)...)
	o := e.shopCheckout()
	e.eu.install(o)

	var page testbed.Alert
	e.eventually(func() error {
		pages := hooks.Received("/pager", map[string]string{"alertname": slo.BurnAlert, "severity": "critical"})
		if len(pages) == 0 {
			return fmt.Errorf("no page has arrived")
		}
		page = pages[0]
		return nil
	})
	e.must(equal(page.Labels, map[string]string{
		"alertname": slo.BurnAlert, "severity": "critical", "slo": "shop/checkout", "cluster": "eu",
		"namespace": e.name,
	}))
	// The budget loses 0.1 % a minute, and lasts 0.86 × 30 days / 50.
	for name, pattern := range map[string]string{
		"window":           `1h`,
		"error_ratio":      `5%`,
		"budget_remaining": `8[56](\.\d+)?%`,
		"dashboard_url":    `https://slo\.example\.org/slo/shop/checkout\?cluster=eu`,
		"summary": `SLO shop/checkout in cluster eu is burning its 30d error budget 50\.0 times as fast as its ` +
			`99\.9% target allows\. In the last 1h, 5% of events failed, where 0\.1% may\. 8[56](\.\d+)?% of the ` +
			`budget is left, and at the present pace it runs out in 12h [12]\dm 0s\.`,
	} {
		if got := page.Annotations[name]; !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
			t.Errorf("%s is %q, want %s", name, got, pattern)
		}
	}
	e.eu.await(o, func() error {
		if o.AtProvider.ExhaustsAt == nil {
			return fmt.Errorf("the status has no exhaustsAt")
		}
		return within("number of hours left", new(time.Until(o.AtProvider.ExhaustsAt.Time).Hours()), 12.3, 0.3)
	})
}

// The stack's Cortex refuses a query of more than 768 hours.
func TestEveryWindowKeepsToTheQueryLimit(t *testing.T) {
	e := setup(t)
	e.feed(testbed.Requests("checkout", "eu", 50, 50)...)
	create := func(name string, edit func(*v1alpha1.SLOParameters)) *v1alpha1.ServiceLevelObjective {
		o := e.slo("checkout", edit)
		o.Name = name
		e.eu.create(o)
		return o
	}
	var all []*v1alpha1.ServiceLevelObjective
	for _, window := range []v1alpha1.Duration{"1d", "32d", "90d", "366d"} {
		all = append(all, create("over-"+string(window), func(p *v1alpha1.SLOParameters) {
			p.Window, p.GroupBy = window, []string{"job"}
		}))
	}
	all = append(all, create("exact", func(p *v1alpha1.SLOParameters) { p.Window, p.Accuracy = "31d", "Exact" }))
	tooLong := create("too-long", func(p *v1alpha1.SLOParameters) { p.Window, p.Accuracy = "90d", "Exact" })

	for _, o := range all {
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
		e.eu.await(o, func() error { return within("burn rate", o.AtProvider.BurnRate, 500, 0) })
		e.eu.await(o, func() error { return within("coverage", o.AtProvider.Coverage, 0, 0.01) })
	}
	// Exact reads its whole window, so the limit stops its budget. It still pages.
	e.eu.shows(tooLong, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonFailing, "exceeds the limit")
	e.firing(map[string]string{"slo": e.name + "/too-long", "severity": "critical"})
}

// storeReleased creates the SLO paused in each cluster, as if the released provider ran
// there, and stores the group that it would have written, behind the other rules.
func (e *env) storeReleased(others []rules.Rule, clusters ...*testCluster) *v1alpha1.ServiceLevelObjective {
	e.t.Helper()
	text, err := os.ReadFile("../slo/testdata/released.yaml")
	e.must(err)
	var byWindow map[string][]rules.Rule
	e.must(yaml.Unmarshal(text, &byWindow))
	block := rules.Block{Rules: byWindow["30d"], FoldLabel: "cluster", Clusters: []string{"eu"}}

	o := e.shopCheckout()
	o.ForProvider.Labels = map[string]string{"namespace": "shop"}
	meta.AddAnnotations(o, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	group := rules.Group{Name: "checkout", Rules: others}
	for _, s := range clusters {
		s.create(o)
		s.shows(o, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcilePaused)
		key := ownership.Key{Kind: "SLO", Name: "shop/checkout", Cluster: s.Name}
		want := rules.NewWant(key, block.For([]string{s.Name}), false)
		claim := rules.Claim{Holder: desired.Holder(o, s.Name), Wants: []rules.Want{want}}
		plan, err := rules.Read(group).Apply(claim, rules.Limits{})
		e.must(err)
		group = plan.Document.Group()
		o.AtProvider.Placements = []v1alpha1.Placement{
			{Namespace: "checkout", Group: "checkout", Key: key.String(), Digest: want.Digest},
		}
		e.must(s.Client.Status().Update(e.t.Context(), o))
	}
	e.store("checkout/checkout", group.Rules...)
	return o
}

func (s *testCluster) startNewProvider(o *v1alpha1.ServiceLevelObjective) {
	s.t.Helper()
	s.edit(o, func() { meta.RemoveAnnotations(o, meta.AnnotationKeyReconciliationPaused) })
}

func TestAnUpgradeKeepsTheBudgetAndThePage(t *testing.T) {
	t.Parallel()
	page := map[string]string{"alertname": slo.BurnAlert, "severity": "critical", "cluster": "eu"}
	// 2 % have failed for 20 hours, which is 55.6 % of the budget. New totals would find three hours.
	begin := func(t *testing.T, others []rules.Rule) (*env, *v1alpha1.ServiceLevelObjective, testbed.Alert) {
		e := setup(t)
		e.backfill(20*time.Hour, 2)
		e.feed(testbed.Requests("checkout", "eu", 98, 2)...)
		clusters := e.clusters()
		if others != nil {
			clusters = clusters[:1]
		}
		o := e.storeReleased(others, clusters...)
		return e, o, e.firing(page)
	}
	kept := func(e *env, o *v1alpha1.ServiceLevelObjective, address string) {
		e.t.Helper()
		e.eu.ready(o)
		e.runs(address)
		e.eu.await(o, func() error { return within("coverage", o.AtProvider.Coverage, 0.03, 0) })
		e.must(within("budget", o.AtProvider.BudgetRemaining, 0.444, 0.01))
		e.must(within("number of days of old cost", new(time.Until(o.AtProvider.SumsRatesUntil.Time).Hours()/24), 30,
			0.1))
	}

	t.Run("in a fleet", func(t *testing.T) {
		e, o, before := begin(t, nil)
		e.eu.startNewProvider(o)
		kept(e, o, "checkout/checkout")
		e.must(equal(len(e.stored("checkout/checkout").Rules), 7+9))
		e.must(equal(e.firing(page).Labels, before.Labels))

		e.us.startNewProvider(o)
		e.us.ready(o)
		e.must(equal(len(e.stored("checkout/checkout").Rules), 9))
	})
	t.Run("in a full group", func(t *testing.T) {
		others := slices.Repeat([]rules.Rule{{Record: "by:hand", Expr: "vector(1)"}}, 13)
		for i := range others {
			others[i].Labels = map[string]string{"number": fmt.Sprint(i)}
		}
		e, o, before := begin(t, others)
		e.eu.startNewProvider(o)
		kept(e, o, "checkout/checkout.2")
		e.eventually(func() error { return equal(len(e.stored("checkout/checkout").Rules), len(others)) })
		e.must(equal(e.firing(page).Labels, before.Labels))
	})
}
