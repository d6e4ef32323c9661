package grafana_test

import (
	"net/http"
	"testing"

	"sigs.k8s.io/yaml"
)

const (
	ruleAPI = "/api/convert/prometheus/config/v1/rules"
	health  = "/api/prometheus/grafana/api/v1/rules"
	group   = "name: g\nrules: [{alert: A, expr: up == 0}]\n"
)

func withRules(t *testing.T, test func(target)) {
	t.Helper()
	contract(t, func(g target) {
		if g.since("12.0") {
			test(g)
		} else {
			g.want(http.StatusNotFound, "GET", ruleAPI, "")
		}
	})
}

func (g target) post(status int, body string, headers ...string) {
	g.Helper()
	g.want(status, "POST", ruleAPI+"/eu", body,
		append(headers, "Content-Type: application/yaml", "X-Grafana-Alerting-Datasource-UID: "+dataSource)...)
}

func (g target) getYAML(path string) answer {
	g.Helper()
	body, err := yaml.YAMLToJSON(g.want(http.StatusOK, "GET", path, "").body)
	if err != nil {
		g.Fatal(err)
	}
	return answer{body: body}
}

func TestImportedGroupChangesOnRead(t *testing.T) {
	withRules(t, func(g target) {
		g.has(g.getYAML(ruleAPI), "", `{}`)
		g.want(http.StatusNotFound, "GET", ruleAPI+"/eu", "")
		g.post(http.StatusAccepted, `
name: g
query_offset: 2m
source_tenants: [a]
labels: {team: a}
rules:
- alert: A
  expr: "up == 0\n# kept"
  for: 60s
  keep_firing_for: 5m
  annotations: {__private__: kept}
`)
		const want = `{"name":"g","interval":"1m","rules":[
			{"alert":"A","expr":"up == 0\n# kept","for":"1m","keep_firing_for":"5m","labels":{"team":"a"},
				"annotations":{"__private__":"kept"}}]}`
		g.has(g.getYAML(ruleAPI+"/eu/g"), "", want)
		g.has(g.getYAML("/api/convert/api/prom/rules"), "eu.0", want)
		g.has(g.want(http.StatusOK, "GET", health+"?rule_group=g", ""), "data.groups.0.file", `"eu"`)

		g.want(http.StatusAccepted, "DELETE", ruleAPI+"/eu/g", "")
		g.want(http.StatusNotFound, "GET", ruleAPI+"/eu/g", "")
		g.want(http.StatusNotFound, "DELETE", ruleAPI+"/none/g", "")
	})
}

func TestImportRefusals(t *testing.T) {
	withRules(t, func(g target) {
		g.want(http.StatusBadRequest, "POST", ruleAPI+"/eu", group, "Content-Type: application/yaml")
		g.post(http.StatusBadRequest, group+"limit: 1")
		g.post(http.StatusInternalServerError, group+"interval: 15s")
		g.has(g.getYAML(ruleAPI), "", `{}`)
	})
}

func TestEditableRulesAreHiddenButOverwritten(t *testing.T) {
	withRules(t, func(g target) {
		g.post(http.StatusAccepted, "name: g\nrules: [{alert: ByHand, expr: up == 0}]", "X-Disable-Provenance: true")
		g.want(http.StatusNotFound, "GET", ruleAPI+"/eu/g", "")
		g.has(g.want(http.StatusOK, "GET", health, ""), "data.groups.0.rules.0.name", `"ByHand"`)

		g.post(http.StatusAccepted, group)
		rules := g.want(http.StatusOK, "GET", health, "")
		g.has(rules, "data.groups.0.rules.0.name", `"A"`)
		g.has(rules, "data.groups.0.rules.1", "")
	})
}
