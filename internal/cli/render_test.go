package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/rulefmt"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// rendered loads the output as Prometheus would.
func rendered(t *testing.T, text string, args ...string) []rulefmt.RuleGroup {
	t.Helper()
	got := run(t, text, append([]string{"render", "-"}, args...)...)
	file, errs := rulefmt.Parse([]byte(got.Stdout), false, model.UTF8Validation, rules.PromQL, promslog.NewNopLogger())
	if got.Code != 0 || len(errs) > 0 {
		t.Fatalf("got %+v: %v", got, errs)
	}
	return file.Groups
}

func TestRenderGivesARuleFile(t *testing.T) {
	groups := rendered(t, docs(ruleGroup, checkout+"    groupRef: {name: shared}\n"), "--cluster", "eu")
	var names []string
	for _, r := range groups[0].Rules {
		names = append(names, r.Record+r.Alert)
	}
	want := []string{
		"a", "b", "slo:events:rate5m", "slo:errors:rate5m", "slo:objective:ratio",
		"slo:running:total", "slo:burn_rate:ratio", "slo:error_budget_remaining:ratio",
		"ErrorBudgetBurn", "ErrorBudgetBurn", "SLOMetricAbsent",
	}
	if diff := cmp.Diff(want, names); diff != "" || len(groups) != 1 || groups[0].Interval.String() != "2m" {
		t.Errorf("got %d groups, the first every %s\n%s", len(groups), groups[0].Interval, diff)
	}
	if expr := groups[0].Rules[2].Expr; !strings.Contains(expr, `http_requests_total{cluster="eu",job="checkout"}`) ||
		strings.Contains(expr, "#") {
		t.Errorf("the rule is not confined to eu, or has a mark: %s", expr)
	}
	if diff := cmp.Diff(groups, rendered(t, docs(ruleGroup, checkout+"    groupRef: {name: shared}\n"), "--cluster",
		"eu", "-o", "json")); diff != "" {
		t.Errorf("JSON differs from YAML:\n%s", diff)
	}
}

func TestRenderUsesTheConfigAndTheContext(t *testing.T) {
	groups := rendered(t, docs(config, edit(checkout, "  namespace: shop\n", ""),
		edit(ruleGroup, "shared", "checkout")), "-n", "team")
	if got := []string{groups[0].Name, groups[1].Name}; !cmp.Equal(got, []string{"ap/checkout", "fleet/checkout"}) {
		t.Errorf("groups of one name are called %v", got)
	}
	if r := groups[0].Rules[0]; r.Labels["slo"] != "team/checkout" || !strings.Contains(r.Expr, `region="ap"`) {
		t.Errorf("got %+v", r)
	}
}

func TestRenderGivesTheCleanFilesResult(t *testing.T) {
	want := rendered(t, checkout, "--cluster", "eu")
	for name, text := range map[string]string{
		"CRLF and a byte-order mark": "\ufeff" + edit(checkout, "\n", "\r\n"),
		"quoted target":              edit(checkout, "99.9", `"99.9"`),
		"empty documents":            docs("", "# nothing\n", checkout, ""),
		"anchors": edit(checkout, "name: checkout", "name: &name checkout") +
			"    <<: {group: *name}\n",
	} {
		if diff := cmp.Diff(want, rendered(t, text, "--cluster", "eu")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestRenderPrintsNothingForBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"give --cluster":             {checkout},
		"there is no RuleGroup":      {checkout + "    groupRef: {name: absent}\n", "--cluster=eu"},
		"<stdin>:8: error: is an un": {edit(checkout, "99.9", "{{ .Values.target }}"), "--cluster=eu"},
	} {
		got := run(t, args[0], append([]string{"render", "-"}, args[1:]...)...)
		if got.Code != ExitFound || got.Stdout != "" || !strings.Contains(got.Stderr, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}
