package scenario

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

var (
	observeOnly = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	orphaning   = xpv2.ManagementPolicies{
		xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate,
		xpv2.ManagementActionLateInitialize,
	}
)

func TestPause(t *testing.T) {
	run(t, func(e *env) {
		g := e.ruleGroup("g", record("a", "1"))
		e.eu.install(g)
		e.quiet(func() {
			e.eu.edit(g, func() {
				meta.AddAnnotations(g, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
				g.ForProvider.Rules[0] = record("a", "2")
			})
			e.eu.shows(g, xpv2.TypeSynced, corev1.ConditionFalse, xpv2.ReasonReconcilePaused)
		})
		e.eu.edit(g, func() { meta.RemoveAnnotations(g, meta.AnnotationKeyReconciliationPaused) })
		e.expressions("g/g", "2")
	})
}

func TestObserveThenAdopt(t *testing.T) {
	run(t, func(e *env) {
		e.store("legacy/node.rules", rules.Rule{Record: "a", Expr: "1"}, rules.Rule{Record: "theirs", Expr: "2"})
		g, n, missing := e.ruleGroup("imported"), e.ruleNamespace("legacy"), e.ruleGroup("missing")
		meta.SetExternalName(g, "node.rules")
		g.ForProvider.Namespace = "legacy"
		g.ManagementPolicies, n.ManagementPolicies, missing.ManagementPolicies = observeOnly, observeOnly, observeOnly

		e.quiet(func() {
			e.eu.create(g, n, missing)
			e.eu.shows(g, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
			e.eu.shows(n, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
			e.eu.await(n, func() error { return equal(n.AtProvider.Groups, []string{"node.rules"}) })
			e.eu.unready(missing, xpv2.ReasonUnavailable, "nothing of this name")
			e.eu.remove(missing)

			e.eu.edit(g, func() {
				g.ManagementPolicies, g.ForProvider.Rules = xpv2.ManagementPolicies{xpv2.ManagementActionAll},
					[]v1alpha1.Rule{record("a", "3")}
			})
			e.eu.unready(g, v1alpha1.ReasonWaiting, "record a", "adopt: true")
		})

		e.eu.edit(g, func() { g.ForProvider.Adopt = true })
		e.eu.ready(g)
		e.expressions("legacy/node.rules", "3", "2")
		e.eu.remove(g)
		e.eu.guards()
		e.eu.remove(n)
		e.must(e.compare(contents{"legacy/node.rules": {"foreign theirs"}}))
	})
}

func TestAnOrphanIsSucceeded(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		o.ManagementPolicies = orphaning
		e.eu.install(o)
		e.eu.remove(o)
		e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@eu eu"}}))

		o = e.slo("checkout")
		e.eu.install(o)
		e.eu.remove(o)
		e.must(e.compare(nil))
	})
}

func TestTwoObjectsOfOneName(t *testing.T) {
	run(t, func(e *env) {
		first, second := e.ruleGroup("first", record("a", "1")), e.ruleGroup("second", record("a", "2"))
		meta.SetExternalName(first, "g")
		meta.SetExternalName(second, "g")
		e.eu.install(first)
		e.eu.create(second)
		e.eu.unready(second, v1alpha1.ReasonWaiting, "in cluster eu", "takes over")
		e.settled()
		e.expressions("g/g", "1")

		for _, w := range e.writes(func() {
			e.eu.remove(first)
			e.eu.ready(second)
		}) {
			if !w.Group.Exists() {
				e.t.Error("the group was deleted during the takeover")
			}
		}
		e.expressions("g/g", "2")
	})
}

func TestTwoClustersOfOneName(t *testing.T) {
	run(t, func(e *env) {
		older, younger := e.slo("checkout"), e.slo("checkout")
		e.eu.install(older)
		e.us.install(younger)
		e.eu.unready(older, v1alpha1.ReasonConflict, "spec.cluster.name")
		e.quiet(func() { e.eu.remove(older) })
		e.us.ready(younger)
		e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@prod prod"}}))
	}, func(c *v1alpha1.ProviderConfigSpec) { c.Cluster.Name = "prod" })
}

func TestARenameDuringTheFirstWriteIsKept(t *testing.T) {
	t.Run("all", func(t *testing.T) { renameDuringFirstWrite(t, nil) })
	// Only these go through Crossplane's Create.
	t.Run("no-update", func(t *testing.T) {
		renameDuringFirstWrite(t, xpv2.ManagementPolicies{
			xpv2.ManagementActionObserve, xpv2.ManagementActionCreate, xpv2.ManagementActionDelete,
		})
	})
}

func renameDuringFirstWrite(t *testing.T, policies xpv2.ManagementPolicies) {
	run(t, func(e *env) {
		var writing atomic.Bool
		renamed := make(chan struct{})
		e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
			if call.Method == inmemory.Write {
				writing.Store(true)
				select {
				case <-renamed:
				case <-ctx.Done():
				}
			}
			return send(ctx)
		})
		o := e.ruleGroup("before", record("a", "1"))
		o.ManagementPolicies = policies
		e.eu.create(o)
		e.eventually(func() error { return equal(writing.Load(), true) })
		e.eu.edit(o, func() { meta.SetExternalName(o, "after") })
		close(renamed)
		if policies != nil {
			e.eu.await(o, func() error { return equal(meta.GetExternalCreateSucceeded(o).IsZero(), false) })
			e.must(equal(meta.GetExternalName(o), "after"))
			return
		}
		e.holds(contents{"after/after": {"RuleGroup/after eu"}})
		e.eu.ready(o)
	})
}
