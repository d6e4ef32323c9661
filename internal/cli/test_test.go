package cli

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// examplesWith copies examples/, and replaces one text in one of its files.
func examplesWith(t testing.TB, file, old, replacement string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q: %v", file, old, err)
	}
	return writeIn(t, dir, file, strings.Replace(string(text), old, replacement, 1))
}

// writeIn writes a file, and gives the folder.
func writeIn(t testing.TB, dir, file, text string) string {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func says(t *testing.T, got result, code int, words ...string) {
	t.Helper()
	for _, w := range words {
		if !strings.Contains(got.Stdout+got.Stderr, w) {
			t.Errorf("want %q in:\n%s%s", w, got.Stdout, got.Stderr)
		}
	}
	if got.Code != code {
		t.Errorf("the exit code is %d, want %d:\n%s%s", got.Code, code, got.Stdout, got.Stderr)
	}
}

func decoded[T any](t *testing.T, got result) (out T) {
	t.Helper()
	if err := json.Unmarshal([]byte(got.Stdout), &out); err != nil {
		t.Fatalf("%v in %+v", err, got)
	}
	return out
}

func TestTheExamplesPassTheirTests(t *testing.T) {
	t.Parallel()
	got := run(t, "", "test", "../../examples/tests")
	if says(t, got, 0, "tests passed."); got.Stderr != "" {
		t.Errorf("it warns: %s", got.Stderr)
	}
}

func TestABrokenExampleNamesTheLink(t *testing.T) {
	t.Parallel()
	const team, invoices = "routing/team.yaml", "slo/query.yaml"
	for _, c := range []struct{ name, tests, file, old, replacement, link, cause, words string }{
		{"a route's receiver", "routing", team,
			"receiverRef: {name: billing-pager}", "receiverRef: {name: billing-tickets}",
			"route", "OtherReceiver", `no route leads to "billing-pager"`},
		{"a route's matcher", "routing", team, `team="billing"`, `team="biling"`,
			"route", "OtherReceiver", `needs team="biling", but the alert has team="billing"`},
		{"an SLO's label", "routing", invoices, "{team: billing}", "{squad: billing}",
			"route", "OtherReceiver", "the alert has no label team"},
		{"an earlier route", "routing", "routing/policy.yaml", "      groupWait: 30s\n",
			"      routes: [{matchers: [severity=critical], receiver: billing-tickets}]\n",
			"route", "EarlierRoute", "takes the page before"},
		{"a timing that mutes too much", "routing", team, "[saturday, sunday]", "[saturday, sunday, monday]",
			"timing", "MuteTiming", `the mute timing "billing-weekend" mutes`},
		{"a timing that mutes too little", "routing", team, "[saturday, sunday]", "[saturday]",
			"timing", "NotMuted", "does not mute"},
		{"a group wait", "claim", "routing/policy.yaml", "groupWait: 30s", "groupWait: 10m",
			"notification", "GroupWait", "groupWait of 10m"},
		{"a receiver without integrations", "routing", team,
			"    integrations:\n      - type: webhook\n        secretSettings:\n" +
				"          url: {name: billing-pager, key: url}\n",
			"    integrations: []\n", "receiver", "NoIntegration", "notifies nobody"},
		{"a threshold", "routing", invoices, "budgetPercent: 3", "budgetPercent: 25",
			"burn rate", "BelowThreshold", "where a page needs 90"},
		{"a page that is off", "routing", invoices, "      page:\n", "      page:\n        disabled: true\n",
			"alert", "PageDisabled", "enable it"},
		{"a target", "claim", "claim.yaml", "target: 99.9", "target: 99.95", "budget", "OtherBudget", "is 0.29"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := examplesWith(t, c.file, c.old, c.replacement)
			got := run(t, "", "test", "-o=json", filepath.Join(dir, "tests", c.tests+".test.yaml"))
			says(t, got, ExitFound)
			for _, test := range decoded[testResults](t, got).Tests {
				if len(test.Failures) > 0 {
					if l := test.Failures[0].Link; l.Name != c.link || l.Cause != c.cause ||
						!strings.Contains(l.Detail, c.words) {
						t.Errorf("want the %s, %s and %q, got %+v", c.link, c.cause, c.words, l)
					}
					return
				}
			}
		})
	}
}

const (
	// paged gives checkout's alerts a receiver.
	paged = checkout + `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata: {name: root}
spec: {forProvider: {route: {receiver: pager, groupBy: [slo], repeatInterval: 1h}}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata: {name: pager}
spec: {forProvider: {integrations: [{type: webhook, settings: {url: "https://pager.example.org"}}]}}
`
	outageTest = `manifests: [all.yaml]
tests:
  - name: An outage
    traffic:
      - slo: shop/checkout
        phases: [{for: 1h45m, rate: 100}, {for: 15m, rate: 100, errorPercent: 100}]
    expect:
      - {receiver: pager, labels: {severity: critical}, after: 1h45m, by: 1h48m}
`
)

func testOf(t testing.TB, manifests, tests string) string {
	t.Helper()
	return filepath.Join(writeIn(t, writeIn(t, t.TempDir(), "all.yaml", manifests),
		"a.test.yaml", tests), "a.test.yaml")
}

func TestAFailurePrintsTheTimeline(t *testing.T) {
	t.Parallel()
	file := testOf(t, paged, edit(outageTest, "by: 1h48m", "by: 1h47m"))
	got := run(t, "", "test", file)
	want := `FAIL  An outage
      a.test.yaml:8: "pager" should be notified of {severity="critical"} between 1h45m and 1h47m, ` +
		`but is only at 1h47m30s.
      The broken link is the notification: the alert fires from 1h47m, and the root (receiver "pager") waits for its ` +
		`groupWait of 30s, or for its groupInterval of 5m if the group has earlier alerts.

      0s        shop/checkout has 100 events a second, and no errors
      1h45m     shop/checkout has 100 events a second, of which 100% fail
      1h47m     ErrorBudgetBurn (critical) for shop/checkout fires, with cluster="test", namespace="shop"
      1h47m30s  "pager" is notified of ErrorBudgetBurn (critical) for shop/checkout
`
	if text := strings.ReplaceAll(got.Stdout, file, "a.test.yaml"); !strings.HasPrefix(text, want) {
		t.Error(cmp.Diff(want, text))
	}

	var report junitReport
	got = run(t, "", "test", "-o", "junit", file)
	if err := xml.Unmarshal([]byte(got.Stdout), &report); err != nil || got.Code != ExitFound ||
		report.Suites[0].Failures != 1 || report.Suites[0].Cases[0].Failure.Type != "GroupWait" {
		t.Errorf("got %+v: %v", got, err)
	}
}

func TestAMistakeInATestFileIsAnError(t *testing.T) {
	t.Parallel()
	const expectation = "{receiver: pager, labels: {severity: critical}, after: 1h45m, by: 1h48m}"
	for _, c := range []struct{ old, replacement, words string }{
		{expectation, "{receiver: pagr, never: true}", ":8: error: tests[0].expect[0].receiver: is \"pagr\""},
		{expectation, "{receiver: pager, slo: shop/chekout, never: true}", "did you mean shop/checkout?"},
		{expectation, "{receiver: pager, labels: {severity: critcal}, never: true}", "did you mean critical?"},
		{expectation, "{receiver: pager, labels: {sevrity: critical}, never: true}", "no rule or series has"},
		{expectation, "{alert: ErrorBudgetBrun, never: true}", "did you mean ErrorBudgetBurn?"},
		{expectation, "{receiver: pager, nevr: true}", "did you mean never?"},
		{expectation, "{never: true}", "expects nothing"},
		{expectation, "{slo: checkout, budgetRemaining: {max: 80}}", "write 60 % as 0.6"},
		{expectation, "{slo: checkout, budgetRemaining: {}}", "neither min nor max"},
		{"      - " + expectation + "\n", "", "could not fail"},
		{"by: 1h48m", "by: 3h", "after the scenario's end at 2h"},
		{"after: 1h45m", "after: 1h50m", "is later than by"},
		{"slo: shop/checkout", "slo: shop/search", "no SLO of the manifests"},
		{"for: 15m", "for: 15", "write a duration"},
		{"for: 15m", "for: 10y", "over the limit of 400d"},
		{"errorPercent: 100", "errorPercent: 101", "from 0 to 100"},
		{"    traffic:", "    start: Saturday\n    traffic:", "give a time"},
		{"    traffic:", "    series: [{series: up, values: 1x99999999999}]\n    traffic:", "more than 1000000 values"},
		{"    traffic:", "    series: [{series: up, values: one}]\n    traffic:", "as promtool takes them"},
		{"    expect:", "      - {slo: checkout, phases: [{for: 2h, rate: 1}]}\n    expect:", "twice"},
		{"    expect:", strings.Repeat("      - {slo: checkout, phases: [{for: 1y}]}\n", 10) + "    expect:",
			"samples"},
		{"all.yaml", "none.yaml", "cannot be read"},
	} {
		got := run(t, "", "test", testOf(t, paged, edit(outageTest, c.old, c.replacement)))
		if says(t, got, ExitFound, c.words); got.Stdout != "" {
			t.Errorf("with %s, a test ran: %s", c.replacement, got.Stdout)
		}
	}
	says(t, run(t, paged, "test", "-"), ExitFound, "add --outage")
}

func TestATestFileFromWindowsGivesTheSame(t *testing.T) {
	t.Parallel()
	saved := func(text string) string { return "\ufeff---\r\n---\r\n" + strings.ReplaceAll(text, "\n", "\r\n") }
	want := run(t, "", "test", "--timeline", testOf(t, paged, outageTest))
	got := run(t, "", "test", "--timeline", filepath.Dir(testOf(t, saved(paged), saved(outageTest))))
	if says(t, want, 0, "1 test passed."); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	says(t, run(t, "", "validate", filepath.Dir(testOf(t, paged, outageTest))), 0, "skipped 1 document")
}

func TestGroupsRepeatAndInhibit(t *testing.T) {
	t.Parallel()
	manifests := paged + `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: power}
spec:
  forProvider:
    rules:
      - {alert: Down, expr: up == 0, labels: {slo: none}}
      - {alert: PowerCut, expr: power == 0, labels: {slo: none}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: InhibitRule
metadata: {name: power}
spec: {forProvider: {sourceMatchers: [alertname=PowerCut], targetMatchers: [alertname=Down], equal: [rack]}}
`
	got := run(t, "", "test", "-o=json", testOf(t, manifests, `manifests: [all.yaml]
tests:
  - series:
      - {series: 'up{rack="a"}', values: 0x100}
      - {series: 'up{rack="b"}', values: 1 1 0x98}
      - {series: 'power{rack="b"}', values: 0x19 1x80}
    expect: [{receiver: pager, alert: Down, labels: {rack: b}, by: 10m}]
`))
	test := decoded[testResults](t, got).Tests[0]
	var lines []string
	for _, e := range test.Timeline {
		if e.Receiver != "" {
			lines = append(lines, e.After+" "+e.Kind+" "+e.Labels["alertname"]+" "+e.Labels["rack"])
		}
	}
	if diff := cmp.Diff([]string{
		"30s Notified Down a", "30s Notified PowerCut b",
		// A later alert waits for the group's next turn.
		"5m30s Inhibited Down b",
		"20m30s Notified Down a", "20m30s Notified Down b",
		"1h25m30s Notified Down a", "1h25m30s Notified Down b",
	}, lines); diff != "" || test.Failures[0].Link.Cause != "Inhibited" {
		t.Errorf("got %+v, and\n%s", test.Failures, diff)
	}
}

func TestAFailingRuleFailsTheTest(t *testing.T) {
	t.Parallel()
	manifests := paged + `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: join}
spec: {forProvider: {rules: [{record: a:b, expr: vector(1) * on () http_requests_total}]}}
`
	says(t, run(t, "", "test", testOf(t, manifests, outageTest)), ExitFound,
		"The broken link is the rule: the rule a:b of RuleGroup default/join fails")
}

func TestMaintenanceIsExcusedAfterItsRulesAreRenewed(t *testing.T) {
	t.Parallel()
	manifests := paged + `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MaintenanceWindow
metadata: {name: nightly, namespace: shop}
spec: {forProvider: {selector: {}, start: "2026-03-01T02:00:00Z", duration: 1h, rrule: FREQ=DAILY}}
`
	// The window's rules are renewed at midnight, when the Monday begins.
	const tests = `manifests: [all.yaml]
tests:
  - start: 2026-03-08T23:00:00Z
    traffic: [{slo: checkout, phases: [{for: 3h10m}, {for: 20m, errorPercent: 100}, {for: 1h}]}]
    expect: [{receiver: pager, never: true}, {slo: checkout, budgetRemaining: {min: 0.99}}]
`
	says(t, run(t, "", "test", testOf(t, manifests, tests)), 0)
	says(t, run(t, "", "test", testOf(t, edit(manifests, "T02:", "T05:"), tests)), ExitFound, "but is at 3h12m30s")
}

func TestARouteCanMatchALabelThatTheRulerAdds(t *testing.T) {
	t.Parallel()
	manifests := edit(paged, "{receiver: pager,", `{receiver: pager, routes: [{matchers: ['alertgroup=""'],
    receiver: nobody}],`) + `---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata: {name: nobody}
spec: {forProvider: {}}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: eu}
  ruler: {flavor: VictoriaMetrics, url: "http://vm.example.org", objects: {namespace: monitoring}}
  alertmanager: {url: "http://am.example.org", configSecret: {namespace: monitoring, name: am}}
`
	says(t, run(t, manifests, "test", "--outage", "-"), 0, "pager")
	says(t, run(t, edit(manifests, "VictoriaMetrics", "Prometheus"), "test", "--outage", "-"), ExitFound, "nobody")
}

func TestOutages(t *testing.T) {
	t.Parallel()
	const examples = "../../examples/"
	got := run(t, "", "test", "--outage", "-o=json", examples+"claim.yaml", examples+"routing", examples+"slo")
	summary := map[string]string{}
	for _, o := range decoded[outageResults](t, got).SLOs {
		for _, p := range o.Paged {
			summary[o.SLO] += p.Receiver + " after " + p.After
		}
		if o.Link != nil {
			summary[o.SLO] += o.Link.Cause
		}
	}
	if diff := cmp.Diff(map[string]string{
		"default/checkout/availability": "default/checkout after 2m30s",
		"default/checkout/latency":      "default/checkout after 9m30s",
		"default/invoices":              "billing-pager after 13m30s",
		"default/search":                "NoIntegration",
		"default/catalog-latency":       "NoIntegration",
		"default/orders":                "NoIntegration",
		"default/purchase":              "NoIntegration",
		"default/search-latency":        "NoIntegration",
		"default/homepage":              "PageDisabled",
	}, summary); diff != "" || got.Code != ExitFound {
		t.Errorf("the exit code is %d, and:\n%s", got.Code, diff)
	}

	says(t, run(t, "", "test", "--outage", examples+"claim.yaml"), 0, "Every SLO pages somebody.", "have no root")
	says(t, run(t, checkout, "test", "--outage", "-"), ExitFound, "no routing tree")
	odd := edit(paged, `job="checkout",code`, `job="other",code`)
	says(t, run(t, odd, "test", "--outage", "-"), 0, "a plain ratio stands in")
}

func TestAnOutageMeetsTheTimingsOfItsStart(t *testing.T) {
	t.Parallel()
	dir := examplesWith(t, "routing/team.yaml", "          receiverRef: {name: billing-pager}\n",
		"          receiverRef: {name: billing-pager}\n          muteTimings: [billing-weekend]\n")
	args := []string{"test", "--outage", filepath.Join(dir, "routing"), filepath.Join(dir, "slo/query.yaml")}
	says(t, run(t, "", args...), 0, "billing-pager")
	says(t, run(t, "", append(args, "--start=2026-03-07T03:00:00Z")...), ExitFound, "The broken link is the timing")
}

// BenchmarkTest runs the whole command. The month has a slow burn, an outage and quiet nights.
func BenchmarkTest(b *testing.B) {
	day := "{for: 16h, rate: 100, errorPercent: 0.05}, {for: 8h, rate: 10}, "
	month := edit(outageTest, "{for: 1h45m, rate: 100}, ", strings.Repeat(day, 30),
		"after: 1h45m, by: 1h48m", "after: 30d")
	for _, c := range []struct{ name, tests string }{{"2h", outageTest}, {"30d", month}} {
		b.Run(c.name, func(b *testing.B) {
			args := []string{"test", testOf(b, paged, c.tests)}
			for b.Loop() {
				var out strings.Builder
				if Run(b.Context(), args, genericiooptions.IOStreams{Out: &out, ErrOut: io.Discard}) != 0 {
					b.Fatal(out.String())
				}
			}
		})
	}
}
