package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestRulerDown(t *testing.T) {
	e := setup(t)
	o := e.slo("checkout")
	unreachable := func() {
		t.Helper()
		e.eu.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable, "cannot reach the ruler", "spec.ruler.url")
	}

	e.proxy.Intercept(testbed.Down)
	e.eu.create(o)
	unreachable()
	e.proxy.Intercept(nil)
	e.eu.ready(o)

	// Ready is never left standing on an old read.
	e.proxy.Intercept(testbed.Down)
	unreachable()
	e.eu.delete(o)
	e.eu.await(o, func() error {
		if c := o.GetCondition(xpv2.TypeSynced); c.ObservedGeneration == o.Generation {
			return contains(c.Message, "cannot reach the ruler")
		}
		return fmt.Errorf("the deletion has not been seen: %+v", o.Conditions)
	})
	e.must(e.compare(contents{"checkout/checkout": {"SLO/checkout@eu eu"}}))
	e.proxy.Intercept(nil)
	e.eu.gone(o)
	e.must(e.compare(nil))
}

// Taking any of these for "absent" would overwrite the other cluster's rules.
func TestADoubtfulReadWritesNothing(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]struct {
		status int
		body   string
	}{
		"login page":    {http.StatusOK, "<html><body>Sign in</body></html>"},
		"torn":          {http.StatusOK, ""},
		"wrong path":    {http.StatusNotFound, "404 page not found"},
		"storage error": {http.StatusBadRequest, "failed to get rule group"},
	} {
		t.Run(name, func(t *testing.T) {
			e := setup(t)
			o := e.slo("checkout")
			e.us.install(o)
			before := len(e.proxy.Writes())
			e.proxy.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
				if r.Method != http.MethodGet {
					backend.ServeHTTP(w, r)
					return
				}
				w.WriteHeader(answer.status)
				_, _ = w.Write([]byte(answer.body))
			})
			e.eu.create(e.slo("checkout"))
			for _, s := range e.clusters() {
				s.shows(o, xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.ReasonUnreachable)
			}
			if writes := e.proxy.Writes()[before:]; len(writes) > 0 {
				t.Fatalf("wrote %s", writes[0].Body)
			}
			e.proxy.Intercept(nil)
			e.holds(contents{"checkout/checkout": {"SLO/checkout@eu eu", "SLO/checkout@us us"}})
		})
	}
}

func TestConfigArrivesLate(t *testing.T) {
	t.Parallel()
	e := bare(t)
	o := e.slo("checkout")
	e.eu.create(o, e.slo("never-configured"))
	e.eu.unready(o, v1alpha1.ReasonWaiting, "there is no ClusterProviderConfig", "create it")
	e.eu.remove(e.slo("never-configured"))

	// Retries double from a second, so the next one is now half a minute away.
	// Only the config's arrival can wake the object before that.
	time.Sleep(time.Until(o.CreationTimestamp.Add(35 * time.Second)))
	start := time.Now()
	e.eu.create(e.eu.config())
	e.eu.ready(o)
	t.Logf("Ready %s after the config", time.Since(start).Round(time.Millisecond))
	if time.Since(start) > 25*time.Second {
		t.Error("the object waited for its next retry")
	}
}

// https://github.com/pyrra-dev/pyrra/issues/1583
func TestDeletionAfterTheGroupHasGone(t *testing.T) {
	e := setup(t)
	o := e.slo("checkout")
	e.eu.install(o)
	e.must(e.tenant.Delete(t.Context(), at("checkout/checkout")))
	e.eu.remove(o)
	e.must(e.compare(nil))
}

func TestBadSLOsKeepTheirLastRules(t *testing.T) {
	e := setup(t)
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

	// Two SLOs take 14 of the group's 20 rules.
	third := e.slo("cart", inGroup("shop"))
	e.eu.create(third)
	e.eu.unready(third, v1alpha1.ReasonRejected, "21 rules", "limit is 20", "use another group")
	e.eu.edit(neighbour, func() { neighbour.ForProvider.Target = new(99.0) })
	e.eu.ready(neighbour)
	e.must(e.compare(both))

	// An invalid object can still be deleted, which makes room.
	e.eu.remove(o)
	e.eu.ready(third)
	e.must(e.compare(contents{"shop/shop": {"SLO/cart@eu eu", "SLO/search@eu eu"}}))
}

// https://github.com/grafana/alloy/issues/307
func TestOneBadGroupBlocksNobody(t *testing.T) {
	e := setup(t)
	a, b, c := e.ruleGroup("a", record("a", "1")), e.ruleGroup("b", record("b", "1")), e.ruleGroup("c", record("c", "1"))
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
}

func TestProviderRestart(t *testing.T) {
	e := bare(t)
	e.eu.create(e.eu.config())
	stays, moves, goes := e.slo("stays"), e.slo("moves"), e.slo("goes")
	e.eu.install(stays, moves, goes)

	e.eu.Provider.Kill()
	e.eu.edit(moves, func() { moves.ForProvider.Group = "moved" })
	e.eu.delete(goes)
	for _, w := range e.writes(func() {
		e.must(e.eu.StartProvider(t.Context()))
		e.holds(contents{"stays/stays": {"SLO/stays@eu eu"}, "moved/moved": {"SLO/moves@eu eu"}})
	}) {
		if contains(w.Path, "stays") == nil {
			t.Errorf("the restart rewrote a settled group: %s %s", w.Method, w.Path)
		}
	}
	e.eu.gone(goes)
}
