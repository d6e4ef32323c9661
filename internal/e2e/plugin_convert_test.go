package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/cli/plan"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// No receiver has an integration, so the alerts go nowhere.
const routingFile = `route:
  receiver: Catch All
  routes:
    - matchers: ['severity = critical', '{team=~"pay.*", env!="dev"}']
      receiver: pager
      continue: true
    - match: {team: 'say "hi", \o/'}
      receiver: odd
    - match_re: {team: pay|ship}
      receiver: chat
      routes:
        - {matchers: ['env!~"prod.*"', 'env!=""'], receiver: quiet, mute_time_intervals: [never]}
        - {match: {severity: 1}, continue: true}
        - {matchers: [severity!=critical], receiver: odd}
    - receiver: rest
      match: {env: ""}
receivers: [{name: Catch All}, {name: pager}, {name: odd}, {name: chat}, {name: quiet}, {name: rest}]
time_intervals: [{name: never, time_intervals: [{years: [1999]}]}]
`

// routed sends alerts with every mix of some labels to a tenant of Cortex's
// Alertmanager, and gives the receivers that it chooses for each.
func (e *tree) routed() map[string][]string {
	e.t.Helper()
	type alert struct {
		Labels    map[string]string `json:"labels"`
		Receivers []struct {
			Name string `json:"name"`
		} `json:"receivers,omitempty"`
	}
	var alerts []alert
	for _, team := range []string{"", "pay", "payments", "ship", "shipping", `say "hi", \o/`} {
		for _, env := range []string{"", "dev", "prod-1", "test"} {
			for _, severity := range []string{"", "critical", "1"} {
				alerts = append(alerts, alert{Labels: map[string]string{"alertname": "Probe", "team": team, "env": env, "severity": severity}})
			}
		}
	}
	e.post("/alertmanager/api/v2/alerts", alerts)
	sent := len(alerts)
	alerts = nil
	e.must(json.Unmarshal([]byte(e.call(http.MethodGet, "/alertmanager/api/v2/alerts", "")), &alerts))
	e.must(equal(len(alerts), sent))
	out := map[string][]string{}
	for _, a := range alerts {
		for _, r := range a.Receivers {
			out[fmt.Sprint(a.Labels)] = append(out[fmt.Sprint(a.Labels)], r.Name)
		}
	}
	return out
}

// post sends JSON to the tenant's Alertmanager, once that runs.
func (e *tree) post(path string, body any) {
	e.t.Helper()
	text, err := json.Marshal(body)
	e.must(err)
	e.eventually(func() error {
		r, err := http.NewRequestWithContext(e.t.Context(), http.MethodPost, e.url+path, strings.NewReader(string(text)))
		e.must(err)
		r.Header = http.Header{"X-Scope-Orgid": {e.name}, "Content-Type": {"application/json"}}
		resp, err := http.DefaultClient.Do(r)
		e.must(err)
		e.must(resp.Body.Close())
		return equal(resp.StatusCode, http.StatusOK)
	})
}

func TestALoadedFileIsAdoptedAsItStands(t *testing.T) {
	e := setupTree(t, nil)
	e.handMade()
	manifests := e.eu.converted(handMadeFile, "--adopt")
	p, code := answer[plan.Plan](e.eu, manifests, "plan", "-")
	e.must(errors.Join(equal(code, 0), equal(len(p.Writes), 1), equal(p.Writes[0].After, p.Writes[0].Before)))

	_, err := e.eu.kubectl(manifests, "apply", "-f", "-")
	e.must(err)
	e.eu.ready(e.policy("alertmanager", `{}`), e.contactPoint("dba"), e.contactPoint("by-hand"))
	e.branches("dba", "by-hand")
	e.must(contains(strings.Join(e.everything(), "\n"), "inhibit_rules", "hand.tmpl", "hand-made-token", "hand-made-password"))
}

func TestAConvertedTreeRoutesAlike(t *testing.T) {
	e := setupTree(t, nil)
	source := &tree{env: &env{t: t, name: e.name + "-source"}, url: e.url}
	body, err := json.Marshal(map[string]string{"alertmanager_config": routingFile})
	e.must(err)
	source.call(http.MethodPost, "/api/v1/alerts", string(body))
	want := source.routed()
	var all []string
	for _, names := range want {
		all = append(all, names...)
	}
	e.must(equal(slices.Compact(slices.Sorted(slices.Values(all))), []string{"Catch All", "chat", "odd", "pager", "quiet", "rest"}))

	_, err = e.eu.kubectl(e.eu.converted(routingFile), "apply", "-f", "-")
	e.must(err)
	e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 8) })
	e.eventually(func() error { return equal(e.routed(), want) })
}
