package cli

import (
	"strings"
	"testing"
)

const pyrra = `apiVersion: pyrra.dev/v1alpha1
kind: ServiceLevelObjective
metadata: {name: checkout}
spec:
  target: "99.9"
  window: 4w
  indicator:
    bool_gauge: {metric: up}
`

func TestConvertedManifestsAreValid(t *testing.T) {
	for _, args := range [][]string{{}, {"-o", "json"}, {"--scope", "Cluster", "--adopt", "-n", "shop"}} {
		for _, name := range []string{"pyrra", "sloth", "openslo", "rules", "alertmanager", "grafana"} {
			got := run(t, "", append([]string{"convert", "../convert/testdata/" + name + ".yaml"}, args...)...)
			if checked := run(t, got.Stdout, "validate", "-"); got.Code != 0 || checked.Code != 0 {
				t.Errorf("%s %v: %s%s", name, args, got.Stderr, checked.Stdout)
			}
		}
	}
}

func TestConvertTracesProblemsToTheSource(t *testing.T) {
	const badRule = "groups:\n- name: a\n  rules:\n  - record: a\n    expr: sum(\n"
	other := edit(pyrra, "checkout", "other")
	for want, text := range map[string]string{
		`<stdin>:6: error: spec.window: is "2y"; use a duration`:                           edit(pyrra, "4w", "2y"),
		"<stdin>:5: error: spec.target: is 100, but must be above 0 and below 100":         edit(pyrra, "99.9", "100"),
		"<stdin>:5: error: groups[0].rules[0].expr: is not valid PromQL":                   badRule,
		"<stdin>:12: error: metadata.name: repeats ServiceLevelObjective default/checkout": docs(pyrra, pyrra),
		"<stdin>:1: error: is in no format that convert knows":                             "replicas: 2\n",
	} {
		got := run(t, docs(text, other), "convert", "-")
		if got.Code != ExitFound || !strings.Contains(got.Stderr, want) ||
			!strings.Contains(got.Stderr, "refused 1 source") || !strings.Contains(got.Stdout, "name: other") {
			t.Errorf("want %q and the other SLO, got %+v", want, got)
		}
	}
}

func TestOneNameInTwoNamespacesConverts(t *testing.T) {
	const rule = "kind: PrometheusRule\nmetadata: {name: checkout}\nspec: {groups: [{name: a, rules: [{record: " +
		"checkout, expr: up}]}]}\n"
	for _, text := range []string{pyrra, rule} {
		in := func(namespace string) string {
			return edit(text, "name: checkout", "name: checkout, namespace: "+namespace, "record: checkout",
				"record: "+namespace)
		}
		got := run(t, docs(in("a"), in("b"), in("c")), "convert", "-")
		if checked := run(t, got.Stdout, "validate", "--strict", "-"); got.Code != 0 || checked.Code != 0 ||
			!strings.Contains(got.Stderr, "Wrote 3 manifests") {
			t.Errorf("%s%s", got.Stderr, checked.Stdout)
		}
	}
}

func TestAMergedContactPointIsTracedToEachSource(t *testing.T) {
	const point = "kind: GrafanaContactPoint\nmetadata: {name: a}\nspec:\n  name: team\n  type: email\n"
	got := run(t, docs(point, edit(point, "name: a", "name: b", "email", "not a type")), "convert", "-")
	if want := "<stdin>:9: error: spec.settings: becomes integrations[1].type"; !strings.Contains(got.Stderr, want) {
		t.Errorf("want %q, got %+v", want, got)
	}
}

// Advice that fits errors would make an SLO count its failures as good.
func TestAdviceForASelectorThatEqualsTotalFitsItsField(t *testing.T) {
	const openSLO = `{kind: SLO, metadata: {name: a}, spec: {objectives: [{target: 0.99}],
  indicator: {spec: {ratioMetric: {counter: true,
    errors: {metricSource: {spec: {query: sum(x)}}}, total: {metricSource: {spec: {query: sum(x)}}}}}}}}`
	native := edit(checkout, `,code=~"5.."`, "")
	for _, c := range []struct{ command, text, want string }{
		{"convert", edit(openSLO, "errors", "good"), `only the good events, such as code!~"5.."`},
		{"convert", edit(openSLO, "errors", "bad"), `only the errors, such as code=~"5.."`},
		{"validate", edit(native, "errors", "good"), `only the good events, such as code!~"5.."`},
		{"validate", native, `only the errors, such as code=~"5.."`},
	} {
		got := run(t, c.text, c.command, "-")
		if got.Code != ExitFound || !strings.Contains(got.Stdout+got.Stderr, c.want) {
			t.Errorf("want %q, got %+v", c.want, got)
		}
	}
}
