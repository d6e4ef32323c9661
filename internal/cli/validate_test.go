package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

const (
	ruleGroup = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: shared, namespace: shop}
spec:
  forProvider:
    interval: 2m
    rules:
      - {record: a, expr: up}
      - {record: b, expr: 1}
`
	route = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata: {name: a}
spec:
  forProvider:
    route:
      receiverRef: {name: pager}
      matchers: [team=a]
      routes:
        - matchers: [team=b]
`
	config = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: ap, label: region}
  ruler: {url: "https://mimir.example.org", defaultNamespace: "${cluster}", limits: {rulesPerGroup: 10}}
`
)

func docs(texts ...string) string { return strings.Join(texts, "---\n") }

func TestValidateNamesLineFieldAndFix(t *testing.T) {
	inShared := checkout + "    group: shared\n"
	for name, c := range map[string]struct{ text, want string }{
		"misspelt field": {
			edit(checkout, "target", "tagret"),
			":8: error: spec.forProvider.tagret: is not a known field; did you mean target?",
		},
		"misplaced field": {
			checkout + "  window: 7d\n", ":13: error: spec.window: is not a known field; move it under forProvider",
		},
		"misspelt meta": {
			edit(checkout, "namespace:", "namspace:"),
			":5: error: metadata.namspace: is not a known field; did you mean namespace?",
		},
		"misspelt kind": {
			edit(checkout, "LevelObjective", "LevelObjectve"),
			":2: error: kind: is not a known kind; did you mean ServiceLevelObjective?",
		},
		"wrong group": {
			edit(checkout, "slo.m.", "slo."),
			":1: error: apiVersion: is \"slo.crossplane.io/v1alpha1\"; use slo.m.crossplane.io/v1alpha1",
		},
		"decimal comma": {
			edit(checkout, "99.9", "99,9"),
			`:8: error: spec.forProvider.target: is "99,9"; write the number with a dot, as 99.9`,
		},
		"quoted number": {
			edit(checkout, "99.9", `"99.9"`),
			":8: error: spec.forProvider.target: is a number in quotes, which the API server refuses",
		},
		"YAML 1.1 boolean": {
			checkout + "    labels: {paged: yes}\n",
			`:13: error: spec.forProvider.labels.paged: is not read as text; write it in quotes, as "yes"`,
		},
		"CEL on a field": {
			edit(checkout, "99.9", "999"), ":8: error: spec.forProvider.target: must be a percentage",
		},
		"CEL on a parent": {
			edit(checkout, "    target: 99.9\n", ""),
			":7: error: spec.forProvider.target: is required; give a percentage",
		},
		"required": {
			edit(checkout, "total:", "good:"), ":10: error: spec.forProvider.indicator.ratio.total: is required",
		},
		"enum": {
			checkout + "    scope: fleet\n",
			`:13: error: spec.forProvider.scope: is "fleet"; use one of "Cluster", "Fleet"`,
		},
		"duration": {
			checkout + "    window: 30 days\n", `:13: error: spec.forProvider.window: is "30 days"; write a duration`,
		},
		"name": {
			edit(checkout, "name: checkout", "name: Check_out"),
			`:4: error: metadata.name: is "Check_out"; use lower-case`,
		},
		"controller": {
			checkout + "    window: 2y\n",
			`:13: error: spec.forProvider.window: is "2y"; use a duration of whole minutes`,
		},
		"PromQL": {
			edit(ruleGroup, "expr: 1", "expr: 'sum('"),
			":9: error: spec.forProvider.rules[1].expr: is not valid PromQL",
		},
		"defined twice": {
			docs(checkout, checkout), ":17: error: metadata.name: repeats ServiceLevelObjective shop/checkout, which " +
				"is defined at <stdin>:1",
		},
		"group too full": {
			docs(edit(config, `"${cluster}"`, "x, overflow: Refuse"), ruleGroup, inShared),
			"would have 11 rules, and the tenant's limit is 10",
		},
		"config's cluster": {
			docs(config, edit(checkout, `job="checkout"`, `region="eu"`)), "leaves out this cluster, ap",
		},
		"route deep down": {
			edit(route, "team=b", `'team=~"("'`), ":10: error: spec.forProvider.route.routes[0].matchers[0]: ",
		},
		"for one backend": {
			edit(route, "team=b", `'team="\""'`) + "    backend: Grafana\n", "which Grafana would strip",
		},
		"no routing backend": {docs(config, route), "names a config with neither grafana nor alertmanager"},
		"no object":          {"apiVersion: v1\nkind: Service\n", "the files have no object of slo.m.crossplane.io"},
		"behind a missing reference": {
			checkout + "    groupRef: {name: absent}\n    window: 1h\n", ":14: error: spec.forProvider.window",
		},
		"one slo label in two groups": {
			docs(inShared,
				edit(checkout, "name: checkout",
					"name: b\n  annotations: {crossplane.io/external-name: shop/checkout}")),
			"has one owner in a tenant",
		},
		"out of bounds": {
			docs(config+"  tenancy: {}\n", checkout+"    adopt: true\n"), "spec.forProvider.adopt: is set, but a team",
		},
		"one external name": {
			docs(inShared,
				edit(inShared, "name: checkout",
					"name: b\n  annotations: {crossplane.io/external-name: shop/checkout}")),
			"has the same external name as",
		},
	} {
		if got := run(t, c.text, "validate", "-"); got.Code != ExitFound || !strings.Contains(got.Stdout, c.want) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestValidateAccepts(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"every kind": {docs(config, checkout, ruleGroup), "Valid: 3 objects.\n"},
		"a whole chart": {
			docs("apiVersion: v1\nkind: Service\n", checkout), "Valid: 1 object; skipped 1 document of other kinds.\n",
		},
		"kubectl get": {
			edit(checkout, "metadata:",
				"status: {conditions: []}\nmetadata:\n  uid: x\n  creationTimestamp: 2026-01-01T00:00:00Z"),
			"Valid: 1 object.\n",
		},
		"its own cluster": {edit(checkout, `job="checkout"`, `cluster="eu"`), "Valid: 1 object.\n"},
		"only an address": {
			edit(strings.Split(checkout, "  forProvider")[0], "spec:", "spec: {managementPolicies: [Observe]}"),
			"Valid: 1 object.\n",
		},
		"a route on its own": {route, "Valid: 1 object, 1 warning.\n"},
		"missing reference":  {checkout + "    groupRef: {name: absent}\n", "Valid: 1 object, 1 warning.\n"},
	} {
		if got := run(t, c.text, "validate", "-f", "-"); got.Code != 0 || !strings.HasSuffix(got.Stdout, c.want) {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestRenderSplitsAGroupAtAStatedLimit(t *testing.T) {
	got := run(t, docs(config, ruleGroup+strings.Repeat("      - {record: c, expr: up}\n", 19)), "render", "-")
	if got.Code != 0 || strings.Count(got.Stdout, "name: shared") != 3 || !strings.Contains(got.Stdout, "shared.3") {
		t.Errorf("got %+v", got)
	}
}

func TestValidateStrictAsJSON(t *testing.T) {
	refusing := edit(config, `defaultNamespace: "${cluster}", limits: {rulesPerGroup: 10}`, "overflow: Refuse")
	got := run(t, docs(ruleGroup+strings.Repeat("      - {record: c, expr: up}\n", 19), refusing),
		"validate", "--strict", "-o", "json", "-")
	var v validation
	if err := json.Unmarshal([]byte(got.Stdout), &v); err != nil || got.Code != ExitFound {
		t.Fatalf("got %+v: %v", got, err)
	}
	want := validation{Objects: 2, Problems: input.Problems{{
		File: input.Stdin, Line: 1, Severity: input.Warning,
		Message: `brings group "shared" in namespace "shared" to 21 rules, and Mimir's default limit is 20; ` +
			`split the group, unless the tenant's limit is higher`,
	}}}
	if diff := cmp.Diff(want, v); diff != "" {
		t.Error(diff)
	}
}

func TestTheExamplesAreValid(t *testing.T) {
	if got := run(t, "", "validate", "../../examples/slo", "../../examples/rules"); got.Code != 0 {
		t.Errorf("got %+v", got)
	}
}

func FuzzValidate(f *testing.F) {
	for _, seed := range []string{checkout, docs(config, ruleGroup), route, pyrra} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, command := range []string{"validate", "convert"} {
			if got := run(t, text, command, "-"); got.Code == ExitFailed {
				t.Errorf("%s gives up on a file: %s", command, got.Stderr)
			}
		}
	})
}

func TestValidateWarnsOfAnotherClustersSeries(t *testing.T) {
	text := docs(config, edit(ruleGroup, "expr: up", `expr: 'up{region="us"}'`)+"    scope: Cluster\n")
	const want = `rule a reads another cluster's series, up{region="us"}, and labels its result region="ap"`
	if got := run(t, text, "validate", "-"); got.Code != 0 || !strings.Contains(got.Stdout, want) {
		t.Errorf("got %+v, want %q", got, want)
	}
}
