package scenario

import (
	"context"
	"fmt"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// rival gives a policy that sends every alert to a contact point of its name.
func (e *env) rival(name string) *v1alpha1.NotificationPolicy {
	e.t.Helper()
	return e.policy(name, "{receiverRef: {name: "+name+"}}")
}

// https://github.com/grafana/grafana-operator/issues/1809
func TestTwoPoliciesNeverFlip(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		restored := e.handMade()
		a, b, c, loser := e.rival("a"), e.rival("b"), e.rival("c"), e.policy("loser", "{receiver: dba}")
		e.eu.install(e.contactPoint("a"), e.contactPoint("b"))
		e.us.install(e.contactPoint("c"))

		// https://github.com/grafana/terraform-provider-grafana/issues/642
		e.eu.create(a)
		e.eu.unready(a, v1alpha1.ReasonWaiting, "a customised root", "adopt: true")
		e.eu.edit(a, func() { a.ForProvider.Adopt = true })
		e.eu.ready(a)
		e.branches("dba", "by-hand")

		holder := fmt.Sprintf("NotificationPolicy %s/a in cluster eu", e.name)
		// One after the other: with no lock, a lost place in the queue is written again.
		e.eu.create(b)
		e.eu.unready(b, v1alpha1.ReasonWaiting, holder)
		e.us.create(adopting(loser))
		e.us.unready(loser, v1alpha1.ReasonWaiting, holder)
		e.settled()
		e.us.remove(loser)
		e.went("", "by-hand", "a")

		e.eu.delete(a)
		e.eu.ready(b)

		e.us.create(c)
		e.us.unready(c, v1alpha1.ReasonWaiting, "/b in cluster eu")
		e.eu.delete(b)
		e.us.ready(c)

		e.us.delete(c)
		e.goes("", "by-hand")
		e.went("", "by-hand", "a", "b", "c", "by-hand")
		e.went("team=db", "dba")
		e.clear()
		restored()
	})
}

func TestOneOfTwoWaitersTakesOver(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		a, b, c := e.rival("a"), e.rival("b"), e.rival("c")
		// An empty Alertmanager tenant needs the first two in one write.
		e.eu.install(e.contactPoint("a"), a, e.contactPoint("b"))
		e.us.install(e.contactPoint("c"))
		e.eu.create(b)
		e.us.create(c)
		e.eu.unready(b, v1alpha1.ReasonWaiting, "/a in cluster eu")
		e.us.unready(c, v1alpha1.ReasonWaiting, "/a in cluster eu")

		e.eu.remove(a)
		winner := ""
		e.eventually(func() error {
			e.must(e.eu.read(b))
			e.must(e.us.read(c))
			x, y := b.GetCondition(xpv2.TypeReady), c.GetCondition(xpv2.TypeReady)
			if winner = "b"; y.Status == corev1.ConditionTrue {
				winner, x, y = "c", y, x
			}
			if x.Status != corev1.ConditionTrue {
				return fmt.Errorf("neither is Ready: %s", x.Message)
			}
			return contains(y.Message, "/"+winner+" in cluster")
		})
		e.settled()
		e.goes("", winner)
		// Without a lock or compare-and-swap, the loser may have been first for an instant.
		if e.kind == grafana {
			e.went("", "empty", "a", winner)
		}
	})
}

func TestOnePolicyInBothClusters(t *testing.T) {
	onEveryBackend(t, func(e *tree) {
		const route = `{receiver: all, groupBy: [alertname], routes: [{matchers: [severity=critical], receiver: %s}]}`
		policy := func(pager string) *v1alpha1.NotificationPolicy { return e.policy("root", fmt.Sprintf(route, pager)) }
		for _, s := range e.clusters() {
			s.install(e.contactPoint("all"), e.contactPoint("pager"), policy("pager"))
		}
		p := policy("pager")
		e.eu.await(p, func() error { return equal(p.AtProvider.Holders, []string{"eu", "us"}) })

		// A rollout reaches one cluster first.
		e.eu.edit(p, func() { p.ForProvider.Route = policy("all").ForProvider.Route })
		e.eu.ready(p)
		e.us.shows(p, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonSuperseded, "the version of eu")
		e.us.shows(p, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
		e.goes("severity=critical", "all")
		e.settled()

		e.statesMu.Lock()
		e.states = nil
		e.statesMu.Unlock()
		e.eu.delete(p)
		e.eu.delete(e.contactPoint("pager"))
		e.eu.gone(p, e.contactPoint("pager"))
		e.us.ready(p, e.contactPoint("pager"))
		e.us.await(p, func() error { return equal(p.AtProvider.Holders, []string{"us"}) })
		e.goes("severity=critical", "pager")
		e.went("", "all")
	})
}

// A tenant that had no configuration has no root to return to.
func TestAnEmptyAlertmanager(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		e.intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
			for _, r := range call.Change.PutReceivers {
				if _, readsFile := r.Integrations[0].Settings["url_file"]; readsFile {
					return problem.Errorf(problem.ErrRejected, "url_file is not allowed")
				}
			}
			return e.keepStates(ctx, call, send)
		})
		contact, branch := e.contactPoint("a"), e.branch("db", 100, `{matchers: [team=db]}`)
		contact.ForProvider.Integrations[0].Settings.Raw = []byte(`{"url_file": "url.txt"}`)
		e.eu.create(contact, branch)
		e.eu.unready(contact, v1alpha1.ReasonWaiting, "create a NotificationPolicy")
		e.eu.unready(branch, v1alpha1.ReasonWaiting, "create a NotificationPolicy")
		e.must(equal(len(e.allWrites()), 0))

		// The first write carries the contact point, and so does its refusal.
		e.eu.create(e.rival("a"))
		e.eu.unready(e.rival("a"), v1alpha1.ReasonRejected, "url_file")
		e.eu.edit(contact, func() { contact.ForProvider = e.contactPoint("a").ForProvider })
		e.eu.ready(e.rival("a"), contact, branch)
		e.eu.remove(e.rival("a"))
		e.eu.ready(contact, branch)

		// The next policy needs no adopt.
		e.us.install(e.contactPoint("b"), e.rival("b"))
		e.went("", "a", "b")
	})
}
