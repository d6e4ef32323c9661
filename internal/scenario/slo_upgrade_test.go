package scenario

import (
	"os"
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
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// The clusters are upgraded half a day apart. Each adds up its rates for one window, and no longer.
func TestAnUpgradedSLOEndsWithTheRulesOfANewOne(t *testing.T) {
	runBare(t, inmemory.Options{Timing: store.Timing{Poll: 5 * time.Minute}}, func(e *env) {
		e.eu.create(e.eu.config())
		e.us.create(e.us.config())
		const address = "checkout/checkout"
		o := e.slo("checkout", func(p *v1alpha1.SLOParameters) { p.Window, p.Target = "1d", new(97.0) })
		e.eu.install(o)
		e.us.install(o)
		final := unmarked(e.stored(address))
		if o.AtProvider.SumsRatesUntil != nil {
			t.Errorf("a new SLO sums its rates until %s", o.AtProvider.SumsRatesUntil)
		}

		// A paused object stands for one whose cluster still has the first release.
		text, err := os.ReadFile("../slo/testdata/released.yaml")
		e.must(err)
		var byWindow map[string][]rules.Rule
		e.must(yaml.Unmarshal(text, &byWindow))
		released := rules.Block{Rules: byWindow["1d"], FoldLabel: "cluster", Clusters: []string{"eu"}}
		group := rules.Group{Name: "checkout"}
		for name, s := range map[string]*testCluster{"eu": e.eu, "us": e.us} {
			s.edit(o,
				func() { meta.AddAnnotations(o, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}) })
			key := ownership.Key{Kind: "SLO", Name: "shop/checkout", Cluster: name}
			plan, err := rules.Read(group).Apply(rules.Claim{
				Holder: desired.Holder(o, name),
				Wants:  []rules.Want{rules.NewWant(key, released.For([]string{name}), false)},
			}, rules.Limits{})
			e.must(err)
			group = plan.Document.Group()
		}
		e.store(address, group.Rules...)
		e.polls(2)

		upgrade := func(s *testCluster) {
			s.edit(o, func() { meta.RemoveAnnotations(o, meta.AnnotationKeyReconciliationPaused) })
			e.polls(2)
			s.shows(o, xpv2.TypeUpToDate, corev1.ConditionTrue, xpv2.ReasonObserveMatched)
			if until := o.AtProvider.SumsRatesUntil; until == nil || time.Until(until.Time) < 24*time.Hour {
				t.Fatalf("the upgraded SLO sums its rates until %v", until)
			}
		}
		blocks := func(want int) {
			t.Helper()
			e.must(equal(len(e.stored(address).Rules), want))
		}
		upgrade(e.eu)
		blocks(len(released.Rules) + len(final))
		e.quiet(func() { e.wait(12 * time.Hour) })
		upgrade(e.us)
		blocks(len(final))
		e.quiet(func() { e.wait(10 * time.Hour) })
		e.wait(5 * time.Hour)
		blocks(2 * len(final))
		e.wait(12 * time.Hour)
		e.expressions(address, final...)
		for _, s := range e.clusters() {
			s.await(o, func() error { return equal(o.AtProvider.SumsRatesUntil, nil) })
		}
	})
}
