package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// Each of these is a small version of a file that would take minutes or gigabytes.
func TestInputBeyondALimitIsRefusedBriefly(t *testing.T) {
	const group = "apiVersion: slo.m.crossplane.io/v1alpha1\nkind: RuleGroup\nmetadata: {name: a}\n" +
		"spec: {forProvider: {rules: [%s]}}"
	const file = "groups: [{name: a, rules: [%s]}]"
	wide := strings.Repeat("{},", input.MaxObjectValues)
	nested := "{alert: a, expr: up, annotations: {a: '" + strings.Repeat("{{if 1}}", 1<<16) + "'}}"
	routes := "receivers: [{name: a}]\nroute: {receiver: a, routes: [" + strings.Repeat("{receiver: b},", 1000) + "]}"
	for _, c := range []struct{ command, text, want string }{
		{"validate", fmt.Sprintf(group, wide), "limit of 200000 values in one object"},
		{"convert", fmt.Sprintf(file, wide), "limit of 200000 values in one object"},
		{"render", fmt.Sprintf(group, nested), "rules[0].annotations.a: is 524288 bytes long"},
		{"convert", fmt.Sprintf(file, nested), "rules[0].annotations.a: is 524288 bytes long"},
		{"validate", fmt.Sprintf(group, strings.Repeat("{},", 2000)), "has over 200 problems"},
		{"validate", fmt.Sprintf(group, strings.Repeat("1,", 2000)), "has over 200 problems"},
		{"convert", routes, "has over 200 problems"},
		{"convert", "{service: a, slos: [" + strings.Repeat("1,", 20_001) + "]}", "limit of 20000 SLOs"},
	} {
		got := run(t, c.text, c.command, "-")
		said := got.Stdout + got.Stderr
		if got.Code != ExitFound || !strings.Contains(said, c.want) || strings.Count(said, "\n") > 2*input.MaxProblems {
			t.Errorf("%s: want %q, got exit code %d and %d bytes: %.300s", c.command, c.want, got.Code, len(said), said)
		}
	}
}

func TestALargeValidObjectIsValid(t *testing.T) {
	var file strings.Builder
	file.WriteString("groups:\n")
	for i := range 300 {
		fmt.Fprintf(&file, "- {name: g%d, rules: [{alert: a, expr: '1', for: 5m, labels: {a: b}}]}\n", i)
	}
	if got := run(t, file.String(), "convert", "-"); got.Code != 0 {
		t.Errorf("got %.500s", got.Stderr)
	}
}
