package convert

import (
	"strings"
	"testing"
)

func TestOperatorAndTemplateCases(t *testing.T) {
	const config = `kind: AlertmanagerConfig
metadata: {name: a, namespace: shop, labels: {team: shop}}
spec:
  route: {receiver: r}
  inhibitRules: [{sourceMatch: [{name: a, value: b}], targetMatch: [{name: c, value: d}]}]
  receivers: [{name: r}]
---
`
	server := func(namespace, spec string) string {
		return config + "kind: Alertmanager\nmetadata: {name: main, namespace: " + namespace + "}\n" +
			"spec: {" + spec + "}\n"
	}
	receiver := func(text string) string { return strings.Replace(config, "{name: r}", "{name: r, "+text+"}", 1) }
	const selectAll = "alertmanagerConfigSelector: {}"
	const (
		except = "alertmanagerConfigMatcherStrategy: {type: OnNamespaceExceptForAlertmanagerNamespace}"
		own    = `namespace="shop"`
		file   = "alertmanager_config: |\n  route: {receiver: a}\n  templates: ['*']\n  receivers:\n" +
			"    - {name: a, slack_configs: [{api_url: 'http://a/', text: '{{ template \"a\" }}'}]}\ntemplate_files:\n"
	)
	for name, c := range map[string]struct{ text, has, lacks string }{
		"by default":  {config, own, "error"},
		"no strategy": {server("shop", "alertmanagerConfigMatcherStrategy: {type: None}"), `alertname=~".*"`, own},

		"own namespace":     {server("shop", except), "continue: true", own},
		"another namespace": {server("monitoring", except), own, "error"},
		"unselected": {
			server("shop", "alertmanagerConfigSelector: {matchExpressions: [{key: team, operator: DoesNotExist}]}"),
			"has no effect", "kind: NotificationRoute",
		},
		"no selector": {server("shop", ""), "has no alertmanagerConfigSelector", "error"},
		"no namespace selector": {
			server("monitoring", selectAll), "has no alertmanagerConfigNamespaceSelector", "error",
		},
		"some namespaces": {
			server("monitoring", selectAll+", alertmanagerConfigNamespaceSelector: {matchLabels: {a: b}}"),
			"may not match", "error",
		},
		"all namespaces": {
			server("monitoring", selectAll+", alertmanagerConfigNamespaceSelector: {}"), own, "not wanted",
		},
		"the root":     {server("shop", "alertmanagerConfiguration: {name: a}"), "kind: NotificationPolicy", own},
		"no namespace": {strings.Replace(config, "namespace: shop, ", "", 1), "or give -n", "kind:"},
		"no global":    {receiver("slackConfigs: [{channel: a}]"), "add the Secret with alertmanager.yaml", "kind:"},
		"a Slack bot": {
			receiver("slackConfigs: [{apiURL: {name: s, key: k}, updateMessage: true}]"),
			"update_message: true", "slack.com",
		},
		"no route's receiver": {strings.Replace(config, "receiver: r", "continue: true", 1), "is missing", "kind:"},
		"misspelt":            {receiver("slackConfigs: [{chanel: a}]"), "did you mean channel?", "kind:"},
		"no receiver":         {strings.Replace(config, "receiver: r", "receiver: x", 1), "does not define", "kind:"},

		"no template":    {file, `calls the template "a", which no file`, "kind:"},
		"broken":         {file + `  a.tmpl: '{{ define "a" }}'`, "a.tmpl, whose template does not parse", "kind:"},
		"called in turn": {file + `  a.tmpl: '{{ define "a" }}{{ template "b" }}{{ end }}'`, `template "b"`, "kind:"},
		"the last definition counts": {
			file + `  1.tmpl: '{{ define "a" }}early{{ end }}{{ define "b" }}kept{{ end }}'` + "\n" +
				`  2.tmpl: '{{ define "a" }}late{{ end }}'`,
			`{{ define "b" }}kept{{ end }}`, "early",
		},
		"an empty definition replaces none": {
			file + `  1.tmpl: '{{ define "a" }}early{{ end }}'` + "\n" + `  2.tmpl: '{{ define "a" }} {{ end }}'`,
			`{{ define "a" }}early{{ end }}`, "name: 2.tmpl",
		},
		"a mounted ConfigMap": {
			strings.Replace(file, "'*'", "/etc/alertmanager/configmaps/texts/*.tmpl", 1) +
				"---\nkind: ConfigMap\nmetadata: {name: texts}\ndata: {a.tmpl: '{{ define \"a\" }}text{{ end }}'}",
			"kind: NotificationTemplate", "needs no converting",
		},
		"grafana-operator": {
			"kind: GrafanaNotificationTemplate\nmetadata: {name: a}\nspec: {name: A B, template: text}",
			"external-name: A B", "error",
		},
	} {
		manifests, problems := convert(t, c.text, usual)
		if got := lines(problems, "") + manifests; !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.has, c.lacks, got)
		}
	}
}
