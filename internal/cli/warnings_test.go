package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestValidateKnowsWhatEachServerWouldNotDo(t *testing.T) {
	const (
		header = "---\napiVersion: slo.m.crossplane.io/v1alpha1\n"
		config = header + `kind: ClusterProviderConfig
metadata: {name: default}
spec: {cluster: {name: eu}, ruler: {url: "http://ruler", flavor: %s}, alertmanager: {url: "http://ruler"%s}}
`
		object = header + "kind: %s\nmetadata: {name: a}\nspec: {forProvider: {%s}}\n"
		jira   = "integrations: [{type: jira, settings: {api_url: 'http://jira', project: A, issue_type: Bug}}]"
		dotted = "rules: [{alert: A, expr: up, labels: {service.name: a}}]"
		keeps  = "rules: [{alert: A, expr: up, keep_firing_for: 5m}]"
		linked = "rules: [{alert: A, expr: up, annotations: {link: '{{ $externalURL }}/graph'}}]"
	)
	federated := "sourceTenants: [b]}}\n" + header + "kind: ServiceLevelObjective\nmetadata: {name: b}\n" +
		"spec: {forProvider: {target: 99, group: a, indicator: {ratio: {errors: a, total: b}}"
	many := "rules: [" + strings.Repeat("{record: a, expr: up},", 501) + "]"
	for _, c := range []struct {
		flavor, alertmanager, kind, spec string
		code                             int
		// words is "" if nothing is to be said.
		words string
	}{
		{"Mimir", "", "ContactPoint", jira, ExitFound, "stores and never sends"},
		{"Mimir", ", extraIntegrations: [jira]", "ContactPoint", jira, 0, ""},
		{"Cortex", "", "ContactPoint", jira, 0, ""},
		{"Mimir", "", "RuleGroup", dotted, 0, "-validation.name-validation-scheme"},
		{"Grafana", "", "RuleGroup", dotted, 0, ""},
		{"Grafana", "", "RuleGroup", keeps, 0, "vanishes while another fires"},
		{"Mimir", "", "RuleGroup", keeps, 0, ""},
		{"Grafana", "", "RuleGroup", linked, ExitFound, "$externalURL"},
		{"Grafana", "", "RuleGroup", edit(linked, "{{ ", "", " }}", ""), 0, ""},
		{"Mimir", "", "RuleGroup", linked, 0, ""},
		{"Grafana", "", "RuleGroup", "namespace: a/b, " + dotted, ExitFound, "before the slash"},
		{"Mimir", "", "RuleGroup", federated, 0, ""},
		{"Grafana", "", "RuleGroup", many, 0, "free plan allows 500"},
	} {
		text := fmt.Sprintf(config+object, c.flavor, c.alertmanager, c.kind, c.spec)
		got := run(t, text, "validate", "-")
		said := got.Stdout + got.Stderr
		if got.Code != c.code || !strings.Contains(said, c.words) || c.words == "" &&
			strings.Contains(said, "warning:") {
			t.Errorf("%s with %.80s: got %+v", c.flavor, c.spec, got)
		}
	}
}
