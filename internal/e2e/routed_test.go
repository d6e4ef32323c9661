package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func ofTeam(team string) func(*v1alpha1.SLOParameters) {
	return func(p *v1alpha1.SLOParameters) { p.Labels = map[string]string{"team": team} }
}

func TestAPageReachesItsTeam(t *testing.T) {
	e := setupTree(t, nil)
	hooks := testbed.NewWebhooks()
	t.Cleanup(hooks.Close)
	contact := func(name string) *v1alpha1.ContactPoint {
		c := e.contactPoint(name)
		c.ForProvider.Integrations[0] = webhook(hooks.URL + "/" + name)
		return c
	}
	checkout := e.slo("checkout", ofTeam("payments"))
	e.us.install(checkout)
	e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonNoReceiver,
		"create a NotificationPolicy")

	nowhere := e.contactPoint("nowhere")
	nowhere.ForProvider.Integrations = nil
	e.eu.install(nowhere, e.policy("root", `{receiver: nowhere, groupBy: [alertname, slo, severity], groupWait: 1s}`))
	e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonNoReceiver,
		`"nowhere", which notifies nobody`)

	e.eu.install(contact("search"), e.branch("search", 1, `{matchers: [team=search], receiver: search}`))
	e.us.install(contact("payments"), e.branch("payments", 2,
		`{matchers: [team=payments, cluster=us, severity=critical], receiver: payments}`))
	e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionTrue, v1alpha1.ReasonReceived,
		`the page goes to "payments"`)

	e.feed(testbed.Requests("checkout", "us", 50, 50)...)
	e.eventually(func() error {
		return equal(hooks.Paths(map[string]string{
			"alertname": slo.BurnAlert, "slo": e.name + "/checkout",
		}), []string{"/payments"})
	})
	e.must(equal(hooks.Paths(nil), []string{"/payments"}))

	e.us.edit(checkout, func() { checkout.ForProvider.Alerting.Page.Disabled = true })
	e.us.shows(checkout, v1alpha1.TypeRouted, corev1.ConditionFalse, v1alpha1.ReasonNoPage)
}
