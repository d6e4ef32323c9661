package scenario

import (
	"context"
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

func TestRulerDown(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		unreachable := func() {
			e.t.Helper()
			e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "cannot reach")
		}

		e.intercept(inmemory.Down)
		e.eu.create(o)
		unreachable()
		e.intercept(nil)
		e.eu.ready(o)

		// Ready is never left standing on an old read.
		e.intercept(inmemory.Down)
		unreachable()
		e.eu.delete(o)
		e.eu.await(o, func() error {
			if c := o.GetCondition(xpv2.TypeSynced); c.ObservedGeneration == o.Generation {
				return contains(c.Message, "cannot reach")
			}
			return fmt.Errorf("the deletion has not been seen: %+v", o.Conditions)
		})
		e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@eu eu"}}))
		e.intercept(nil)
		e.eu.gone(o)
		e.must(e.compare(nil))
	})
}

// Taking a failed read for "absent" would overwrite the other cluster's rules.
func TestADoubtfulReadWritesNothing(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		e.us.install(o)
		e.quiet(func() {
			e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
				if call.Method != inmemory.Write {
					return inmemory.ErrDown
				}
				return send(ctx)
			})
			e.eu.create(e.slo("checkout"))
			for _, s := range e.clusters() {
				s.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable)
			}
		})
		e.intercept(nil)
		e.holds(contents{"checkout/checkout": {"SLO/checkout@eu eu", "SLO/checkout@us us"}})
	})
}

// With no retries, only the arrival of the config or its Secret can wake the object.
func TestConfigArrivesLate(t *testing.T) {
	runBare(t, inmemory.Options{NoRetries: true}, func(e *env) {
		o := e.slo("checkout")
		e.eu.create(o, e.slo("never-configured"))
		e.eu.unready(o, v1alpha1.ReasonWaiting, "there is no ClusterProviderConfig", "create it")
		e.eu.remove(e.slo("never-configured"))

		e.eu.create(e.eu.config(func(c *v1alpha1.ProviderConfigSpec) {
			secret := v1alpha1.SecretRef{Namespace: e.name, Name: "ruler"}
			c.Ruler.Credentials = &v1alpha1.Credentials{SecretRef: &v1alpha1.SecretKeyRef{
				SecretRef: secret, Key: "token",
			}}
		}))
		e.eu.unready(o, v1alpha1.ReasonWaiting, "there is no Secret")
		e.eu.create(e.secret("ruler", map[string]string{"token": "t"}))
		e.eu.ready(o)
	})
}

// https://github.com/pyrra-dev/pyrra/issues/1583
func TestDeletionAfterTheGroupHasGone(t *testing.T) {
	run(t, func(e *env) {
		o := e.slo("checkout")
		e.eu.install(o)
		e.store("checkout/checkout")
		e.eu.remove(o)
		e.must(e.compare(nil))
	})
}

func TestBadSLOsKeepTheirLastRules(t *testing.T) {
	run(t, func(e *env) {
		size, limit := e.roomForTwoSLOs()
		o, neighbour := e.slo("checkout", inGroup("shop")), e.slo("search", inGroup("shop"))
		e.eu.install(o)
		good, stored := o.ForProvider.DeepCopy(), e.stored("shop/shop")

		e.eu.edit(o, func() { o.ForProvider.Indicator.Ratio.Total = `http_requests_total{job="checkout"` })
		e.eu.unready(o, v1alpha1.ReasonInvalid, "spec.forProvider.indicator.ratio.total", "parse error")
		e.eu.edit(o, func() { o.ForProvider = *good.DeepCopy(); o.ForProvider.Target = new(100.0) })
		e.eu.unready(o, v1alpha1.ReasonInvalid, "spec.forProvider.target", "below 100", "such as 99.9")
		e.stores("shop/shop", stored)

		e.eu.install(neighbour)
		both := contents{"shop/shop": {"SLO/checkout@eu eu", "SLO/search@eu eu"}}
		e.must(e.compare(both))

		third := e.slo("cart", inGroup("shop"))
		e.eu.create(third)
		e.eu.unready(third, v1alpha1.ReasonRejected, fmt.Sprint(3*size, " rules"), fmt.Sprint("limit is ", limit),
			"use another group")
		e.eu.edit(neighbour, func() { neighbour.ForProvider.Target = new(99.0) })
		e.eu.ready(neighbour)
		e.must(e.compare(both))

		// An invalid object can still be deleted, which makes room.
		e.eu.remove(o)
		e.eu.ready(third)
		e.must(e.compare(contents{"shop/shop": {"SLO/cart@eu eu", "SLO/search@eu eu"}}))
	}, refusing)
}

// https://github.com/grafana/alloy/issues/307
func TestOneBadGroupBlocksNobody(t *testing.T) {
	run(t, func(e *env) {
		a, b, c := e.ruleGroup("a", record("a", "1")), e.ruleGroup("b", record("b", "1")),
			e.ruleGroup("c", record("c", "1"))
		e.eu.install(a, b)
		stored := e.stored("a/a")
		e.eu.edit(a, func() { a.ForProvider.Rules[0] = record("a", "sum(") })
		e.eu.unready(a, v1alpha1.ReasonInvalid, "spec.forProvider.rules[0].expr", "unclosed left parenthesis")
		e.eu.edit(b, func() { b.ForProvider.Rules[0] = record("b", "2") })
		e.eu.install(c)
		e.eu.ready(b)
		e.stores("a/a", stored)
		e.expressions("b/b", "2")
		e.expressions("c/c", "1")
	})
}

func TestProviderRestart(t *testing.T) {
	runBare(t, inmemory.Options{}, func(e *env) {
		e.eu.create(e.eu.config())
		stays, moves, goes := e.slo("stays"), e.slo("moves"), e.slo("goes")
		e.eu.install(stays, moves, goes)

		e.eu.Stop()
		e.eu.edit(moves, func() { moves.ForProvider.Group = "moved" })
		e.eu.delete(goes)
		for _, w := range e.writes(func() {
			e.eu.Start()
			e.holds(contents{"stays/stays": {"SLO/stays@eu eu"}, "moved/moved": {"SLO/moves@eu eu"}})
		}) {
			if w.Address.Group == "stays" {
				e.t.Error("the restart rewrote a settled group")
			}
		}
		e.eu.gone(goes)
	})
}
