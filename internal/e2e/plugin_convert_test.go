package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/alertmanager/config"
	"github.com/prometheus/alertmanager/dispatch"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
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
				alerts = append(alerts, alert{Labels: map[string]string{
					"alertname": "Probe", "team": team, "env": env, "severity": severity,
				}})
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
		r, err := http.NewRequestWithContext(e.t.Context(), http.MethodPost, e.url+path,
			strings.NewReader(string(text)))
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
	e.must(contains(strings.Join(e.everything(), "\n"), "inhibit_rules", "hand.tmpl", "hand-made-token",
		"hand-made-password"))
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
	e.must(equal(slices.Compact(slices.Sorted(slices.Values(all))),
		[]string{"Catch All", "chat", "odd", "pager", "quiet", "rest"}))

	_, err = e.eu.kubectl(e.eu.converted(routingFile), "apply", "-f", "-")
	e.must(err)
	e.awaitConfig(func(c routing.Config) error { return equal(len(routing.Read(c).Shares()), 8) })
	e.eventually(func() error { return equal(e.routed(), want) })
}

// The routes overlap, and are not in the order of their names.
const operatorFile = `kind: GrafanaNotificationPolicy
metadata: {name: main}
spec: {route: {receiver: all, routeSelector: {matchLabels: {level: team}}}}
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: c-rest, labels: {level: team}}
spec: {receiver: rest, matchers: [{name: env, value: "dev|test", isRegex: true, isEqual: false}]}
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: b-pay, labels: {level: team}}
spec: {receiver: chat, object_matchers: [[team, "=~", "pay.*"]], routeSelector: {matchLabels: {level: service}}}
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: a-critical, labels: {level: team}}
spec:
  receiver: pager
  continue: true
  object_matchers: [[severity, "=", critical]]
  routes: [{receiver: quiet, match_re: {env: dev}}]
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: z-any, labels: {level: service}}
spec: {receiver: rest, object_matchers: [[env, "!=", ""]]}
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: y-test, labels: {level: service}}
spec: {receiver: quiet, matchers: [{name: env, value: test, isRegex: false}]}
---
kind: GrafanaNotificationPolicyRoute
metadata: {name: a-unselected, labels: {level: none}}
spec: {receiver: quiet, object_matchers: [[team, "=", ship]]}
`

// operatorTree is what grafana-operator assembles, if it finds routes by name.
const operatorTree = `route:
  receiver: all
  routes:
    - receiver: pager
      continue: true
      matchers: [severity=critical]
      routes: [{receiver: quiet, matchers: [env=~dev]}]
    - receiver: chat
      matchers: [team=~pay.*]
      routes: [{receiver: quiet, matchers: [env=test]}, {receiver: rest, matchers: ['env!=""']}]
    - {receiver: rest, matchers: [env!~dev|test]}
receivers: [{name: all}, {name: pager}, {name: chat}, {name: quiet}, {name: rest}]
`

func TestAConvertedOperatorTreeRoutesAlike(t *testing.T) {
	e := setupTree(t, new(standin.Current))
	source, err := config.Load(operatorTree)
	e.must(err)
	text := operatorFile
	for _, r := range source.Receivers {
		text += "---\n{kind: GrafanaContactPoint, metadata: {name: " + r.Name +
			"}, spec: {type: email, settings: {addresses: a@example.org}}}\n"
	}
	want := map[string]string{}
	for _, team := range []string{"", "pay", "payments", "ship"} {
		for _, env := range []string{"", "dev", "devel", "test"} {
			for _, severity := range []string{"", "critical"} {
				var names []string
				labels := model.LabelSet{
					"team": model.LabelValue(team), "env": model.LabelValue(env),
					"severity": model.LabelValue(severity),
				}
				for _, r := range dispatch.NewRoute(source.Route, nil).Match(labels) {
					names = append(names, r.RouteOpts.Receiver)
				}
				want["team="+team+",env="+env+",severity="+severity] = strings.Join(names, ",")
			}
		}
	}

	_, err = e.eu.kubectl(e.eu.converted(text), "apply", "-f", "-")
	e.must(err)
	e.awaitConfig(func(c routing.Config) error {
		got := map[string]string{}
		for labels := range want {
			got[labels] = e.receivers(c, labels)
		}
		return errors.Join(equal(len(routing.Read(c).Shares()), 9), equal(got, want))
	})
}
