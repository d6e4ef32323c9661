package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	amconfig "github.com/prometheus/alertmanager/config"
)

func routingObject(kind, name, forProvider string) string {
	return "---\napiVersion: slo.m.crossplane.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name +
		", namespace: shop}\nspec: {forProvider: " + forProvider + "}\n"
}

func TestABroadInhibitionIsAWarning(t *testing.T) {
	const severities = `sourceMatchers: [severity=critical], targetMatchers: ["severity=~warning|info"], `
	for rule, want := range map[string]string{
		severities + "equal: [namespace, alertname]":  "lacks cluster and slo, so",
		severities + "equal: [cluster]":               "lacks slo, so an alert of one SLO mutes",
		severities + "equal: [slo]":                   "lacks cluster, so an alert of one cluster mutes",
		severities + "equal: [slo], perCluster: true": "",
		// No SLO has such a source or such a target.
		"sourceMatchers: [alertname=NodeDown], targetMatchers: [severity=warning], equal: [cluster]": "",
		"sourceMatchers: [severity=warning], targetMatchers: [severity=info], equal: [cluster]":      "",
		// Both sides name what they mean.
		"sourceMatchers: [slo=db, cluster=eu, severity=critical], targetMatchers: [slo=shop, cluster=us]": "",
		"sourceMatchers: [slo=db], targetMatchers: [slo!=db], equal: [cluster]":                           "lacks slo",
	} {
		got := run(t, routingObject("InhibitRule", "a", "{"+rule+"}"), "validate", "-")
		if got.Code != 0 || !strings.Contains(got.Stdout, want) ||
			strings.Contains(got.Stdout, "warning:") != (want != "") {
			t.Errorf("%s: want %q, got %+v", rule, want, got)
		}
	}
}

func TestValidateRefusesTemplates(t *testing.T) {
	file := func(name, body string) string {
		return routingObject("NotificationTemplate", name, `{template: '{{ define "a" }}`+body+`{{ end }}'}`)
	}
	for text, want := range map[string]string{
		file("one", "{{ if }}"):           "spec.forProvider.template: does not parse (line 1: missing value for if)",
		file("one", "1") + file("b", "2"): `defines "a", as the template file "one" does`,
	} {
		if got := run(t, text, "validate", "-"); got.Code != ExitFound || !strings.Contains(got.Stdout, want) {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}

func TestRenderAlertmanager(t *testing.T) {
	team := routingObject("NotificationRoute", "late", "{route: {matchers: [team=a], receiver: elsewhere}}") +
		routingObject("NotificationRoute", "soon", "{priority: -1, route: {matchers: [team=b], receiver: chat}}") +
		routingObject("ContactPoint", "chat",
			"{integrations: [{type: telegram, secretSettings: {bot_token: {name: s, key: t}, "+
				"chat_id: {name: s, key: c}}}]}") +
		routingObject("InhibitRule", "a", "{sourceMatchers: [a=b], targetMatchers: [c=d], perCluster: true}") +
		routingObject("NotificationTemplate", "a.tmpl", "{template: text}") +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: shop}, stringData: {t: hush, c: '4242'}}\n"
	dir := t.TempDir()
	got := run(t, team, "render", "--format", "alertmanager", "--template-dir", dir, "-")
	loaded, err := amconfig.Load(got.Stdout)
	if err != nil || got.Code != 0 {
		t.Fatalf("got %+v: %v", got, err)
	}
	for _, hidden := range []string{"hush", "4242", "provider_slo"} {
		if strings.Contains(got.Stdout+got.Stderr, hidden) {
			t.Errorf("%s is in %+v", hidden, got)
		}
	}
	text, err := os.ReadFile(filepath.Join(dir, loaded.Templates[0]))
	if err != nil || string(text) != "text" || loaded.Route.Routes[0].Receiver != "chat" ||
		loaded.InhibitRules[0].Equal[0] != "cluster" ||
		!strings.Contains(got.Stderr, `no root and no contact point "elsewhere"`) {
		t.Errorf("got %+v and %q: %v", got, text, err)
	}

	for _, text := range []string{checkout, routingObject("MuteTiming", "a", "{backend: Grafana}")} {
		if got := run(t, text, "render", "--format", "alertmanager", "-"); got.Code != ExitFound || got.Stdout != "" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestConvertFindsTemplatesAndSetsTheConfig(t *testing.T) {
	const text = "\ufeff{{ define \"a\" }}\r\nb{{ end }}\r\n"
	for _, c := range []struct {
		pattern, path string
		asArgument    bool
	}{
		{"/etc/alertmanager/templates/*.tmpl", "conf[1]/templates/a.tmpl", false},
		{"/etc/alertmanager/templates/*.tmpl", "conf[1]/a.tmpl", false},
		{"../shared/*", "shared/a.tmpl", false},
		{"*", "conf[1]/a.tmpl", false},
		{"/etc/alertmanager/templates/*", "elsewhere/a.tmpl", true},
	} {
		dir := t.TempDir()
		file, path := filepath.Join(dir, "conf[1]", "alertmanager.yml"), filepath.Join(dir, c.path)
		for name, content := range map[string]string{
			path: text, file: "templates: ['" + c.pattern + "']\nroute: {receiver: a}\nreceivers: [{name: a}]\n",
		} {
			if os.MkdirAll(filepath.Dir(name), 0o700) != nil || os.WriteFile(name, []byte(content), 0o600) != nil {
				t.Fatal("cannot write", name)
			}
		}
		args := []string{"convert", "--config", "central", file}
		if c.asArgument {
			args = append(args, path)
		}
		got := run(t, "", args...)
		if got.Stderr != "Wrote 3 manifests.\n" || strings.Count(got.Stdout, "name: central\n") != 3 ||
			!strings.Contains(got.Stdout, "template: |\n      {{ define \"a\" }}\n      b{{ end }}\n") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
	if got := run(t, pyrra, "convert", "--config", "providerconfig/own", "-"); !strings.Contains(got.Stdout,
		"kind: ProviderConfig\n") {
		t.Errorf("got %+v", got)
	}
	if got := run(t, pyrra, "convert", "--config", "Secret/own", "-"); got.Code != ExitFailed {
		t.Errorf("got %+v", got)
	}
}
