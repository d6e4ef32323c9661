package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// paste puts a rule file under a RuleNamespace's forProvider, with only indenting.
func (e *env) paste(name string, file []byte) string {
	manifest := fmt.Sprintf("apiVersion: %s\nkind: RuleNamespace\nmetadata: {name: %s}\nspec:\n"+
		"  providerConfigRef: {kind: ClusterProviderConfig, name: %s}\n  forProvider:\n", v1alpha1.GroupVersion, name,
		e.name)
	return manifest + "    " + strings.ReplaceAll(string(file), "\n", "\n    ")
}

// expected gives a rule file's groups as the ruler should store them, marks aside.
func (e *env) expected(file []byte) []rules.Group {
	e.t.Helper()
	var parsed struct{ Groups []rules.Group }
	e.must(yaml.Unmarshal(file, &parsed))
	for i, g := range parsed.Groups {
		for j, r := range g.Rules {
			r.Expr = strings.TrimSpace(r.Expr)
			g.Rules[j] = r.WithLabels(g.Labels)
		}
		parsed.Groups[i].Labels = nil
	}
	return slices.DeleteFunc(parsed.Groups, func(g rules.Group) bool { return !g.Exists() })
}

// RULE_FILES is a glob of further rule files to try, such as your own.
func TestRuleFiles(t *testing.T) {
	e := setup(t)
	paths, err := filepath.Glob(os.Getenv("RULE_FILES"))
	e.must(err)
	for i, path := range append(paths, "testdata/rules/awkward.yaml") {
		file, err := os.ReadFile(path)
		e.must(err)
		n, want := e.ruleNamespace(fmt.Sprint("file-", i)), e.expected(file)
		stored := func() {
			t.Helper()
			all, err := e.tenant.List(t.Context())
			e.must(err)
			e.must(equal(len(all), len(want)))
			for _, g := range want {
				got := all[rules.Address{Namespace: n.Name, Group: g.Name}]
				for i, expr := range unmarked(got) {
					got.Rules[i].Expr = expr
				}
				e.must(equal(got, g))
			}
		}
		t.Logf("%s: %d groups", path, len(want))
		for _, g := range want {
			e.interval = max(e.interval, time.Duration(g.Interval))
		}

		for _, s := range e.clusters() {
			_, err := s.kubectl(e.paste(n.Name, file), "apply", "--filename=-")
			e.must(err)
		}
		for _, s := range e.clusters() {
			s.ready(n)
			s.shows(n, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
			s.await(n, func() error { return equal(n.AtProvider.Holders, []string{"eu", "us"}) })
		}
		stored()
		e.eu.remove(n)
		stored()
		e.us.remove(n)
		e.must(e.compare(nil))
	}
}

// https://github.com/grafana/alloy/issues/5461, https://github.com/grafana/mimir/issues/15005,
// https://github.com/grafana/mimir/issues/6763, https://github.com/grafana/terraform-provider-grafana/issues/955
func TestSpellingIsNoDrift(t *testing.T) {
	e := setup(t, func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.Groups = new(70) })
	alert := record("", "    sum(\n      up\n    ) == 0\n")
	alert.Alert, alert.For = "Down", "345600s"
	g := e.ruleGroup("g", alert)
	e.must(equal(len(e.writes(func() {
		e.eu.install(g)
		e.eu.shows(g, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
	})), 1))

	// The ruler now spells it differently.
	reformatted := e.stored("g/g").Rules
	reformatted[0].Expr = strings.Replace(reformatted[0].Expr, "sum(\n      up\n    )", "sum(up)", 1)
	e.store("g/g", reformatted...)
	e.settled()
	e.expressions("g/g", "sum(up) == 0")

	e.must(equal(len(e.writes(func() {
		e.eu.edit(g, func() { g.ForProvider.Rules[0].For = "5m" })
		e.eu.ready(g)
	})), 1))
}

func TestAFieldThatTheFlavorDrops(t *testing.T) {
	e := setup(t)
	g := e.ruleGroup("g", record("a", "1"))
	g.ForProvider.SourceTenants = []string{"a", "b"}
	e.eu.create(g)
	e.eu.unready(g, v1alpha1.ReasonInvalid, "spec.forProvider.sourceTenants", "dropped by Cortex")
	e.must(e.compare(nil))
}

func TestEvaluating(t *testing.T) {
	e := setup(t)
	const twins = `label_replace(vector(1), "a", "1", "", "") or label_replace(vector(1), "a", "2", "", "")`
	failing, o := e.ruleGroup("failing", record("a", "vector(1) + on () ("+twins+")")), e.slo("checkout")
	idle := e.ruleGroup("idle", record("a", "1"))
	idle.ForProvider.Interval = "10y"
	e.eu.install(failing, o, idle)
	e.eu.shows(failing, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonFailing, "rule a",
		"duplicate series")
	e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNoData, "selects no series")
	e.eu.shows(idle, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNotLoaded)
	e.eu.shows(failing, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)

	e.feed(testbed.Requests("checkout", "eu", 10, 0)...)
	e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
}
