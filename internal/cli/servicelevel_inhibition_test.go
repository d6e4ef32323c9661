package cli

import (
	"maps"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const twoObjectives = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: eu, label: site}
  ruler: {url: "http://mimir.test"}
  alertmanager: {url: "http://mimir.test"}
---
apiVersion: platform.slo.crossplane.io/v1alpha1
kind: ServiceLevel
metadata: {name: pay, namespace: shop}
spec:
  receiver: {type: webhook, settings: {url: "http://hook.test"}}
  slos:
    - {name: a, target: 99, indicator: {probe: {success: up}}}
    - name: b
      target: 99
      indicator: {probe: {success: up}}
      groupBy: [zone]
      alerting:
        name: Burning
        page: {labels: {severity: same, tier: 'say "now", \o/'}}
        ticket: {labels: {severity: same}}
    - {name: c, target: 99, indicator: {probe: {success: up}}, alerting: {page: {disabled: true}}}
`

func TestAServiceLevelsPageInhibitsOnlyItsOwnTicket(t *testing.T) {
	rendered := func(text string) routing.Document {
		got := run(t, text, "render", "--format", "alertmanager", "-")
		c, err := alertmanager.File{Config: got.Stdout}.Read()
		if err != nil || got.Code != 0 || strings.Contains(got.Stderr, "equal") {
			t.Fatalf("got %+v: %v", got, err)
		}
		return routing.Read(c)
	}
	with := func(alert map[string]string, name, value string) map[string]string {
		alert = maps.Clone(alert)
		alert[name] = value
		return alert
	}
	page := map[string]string{"alertname": "ErrorBudgetBurn", "slo": "shop/pay/a", "site": "eu", "severity": "critical"}
	ticket := with(page, "severity", "warning")
	ownTicket := map[string]string{"alertname": "Burning", "slo": "shop/pay/b", "zone": "1", "severity": "same"}
	ownPage := with(ownTicket, "tier", `say "now", \o/`)

	doc := rendered(twoObjectives)
	for name, c := range map[string]struct {
		source, target map[string]string
		muted          bool
	}{
		"its ticket":                {page, ticket, true},
		"another cluster's":         {page, with(ticket, "site", "us"), false},
		"another SLO's":             {page, with(ticket, "slo", "shop/pay/c"), false},
		"its alert on missing data": {page, with(ticket, "alertname", "SLOMetricAbsent"), false},
		"a ticket with own labels":  {ownPage, ownTicket, true},
		"another group's":           {ownPage, with(ownTicket, "zone", "2"), false},
		"the page by the ticket":    {ownTicket, ownPage, false},
	} {
		found, err := doc.Inhibitors(c.target, []map[string]string{c.source})
		if err != nil || len(found) > 0 != c.muted {
			t.Errorf("%s: got %v: %v", name, found, err)
		}
	}
	off := rendered(edit(twoObjectives, "  slos:", "  inhibitTickets: false\n  slos:"))
	if on, off := len(doc.Config().Inhibitions), len(off.Config().Inhibitions); on != 2 || off != 0 {
		t.Errorf("there are %d rules, and %d with inhibitTickets: false", on, off)
	}
}
