package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// summarise converts a file. It gives a summary of each manifest of one type, and the problems as
// text.
func summarise[T Manifest](t *testing.T, text string, summary func(T) string) ([]string, string) {
	t.Helper()
	return summariseFiles(t, map[string]string{"f.yaml": text}, summary)
}

func summariseFiles[T Manifest](
	t *testing.T, files map[string]string, summary func(T) string,
) (out []string, said string) {
	t.Helper()
	var docs []input.Doc
	for _, name := range slices.Sorted(maps.Keys(files)) {
		parsed, problems := input.Parse(name, []byte(files[name]))
		if problems.Failed() {
			t.Fatal(problems)
		}
		docs = append(docs, parsed...)
	}
	r := Convert(docs, usual)
	for _, u := range r.Units {
		for _, o := range u.Objects {
			if m, ok := o.Manifest.(T); ok {
				out = append(out, summary(m))
			}
		}
	}
	return out, lines(r.Problems.Sorted(), "")
}

type outcome struct {
	text string
	want []string
	says string
}

func expect[T Manifest](t *testing.T, summary func(T) string, cases map[string]outcome) {
	t.Helper()
	for name, c := range cases {
		got, said := summarise(t, c.text, summary)
		if diff := cmp.Diff(c.want, got); diff != "" || !strings.Contains(said, c.says) {
			t.Errorf("%s: want %q in:\n%s%s", name, c.says, said, diff)
		}
	}
}

func openSLI(namespace, metric string) string {
	return fmt.Sprintf(`---
{apiVersion: openslo/v1, kind: SLI, metadata: {name: availability, namespace: %q}, spec: {ratioMetric: {counter: true,
  bad: {metricSource: {spec: {query: bad}}}, total: {metricSource: {spec: {query: %s}}}}}}
`, namespace, metric)
}

func openObjectiveIn(namespace, more string) string {
	return fmt.Sprintf(`---
{apiVersion: openslo/v1, kind: SLO, metadata: {name: %s, namespace: %[1]q},
  spec: {indicatorRef: availability, objectives: [{target: 0.999}], %s}}
`, namespace, more)
}

func openPolicyIn(namespace, lookback string) string {
	return fmt.Sprintf(`---
{apiVersion: openslo/v1, kind: AlertPolicy, metadata: {name: p, namespace: %q},
  spec: {alertWhenBreaching: true, conditions: [{conditionRef: c}]}}
---
{apiVersion: openslo/v1, kind: AlertCondition, metadata: {name: c, namespace: %[1]q},
  spec: {condition: {threshold: 10, lookbackWindow: %s}}}
`, namespace, lookback)
}

func TestReferencesStayInTheirNamespace(t *testing.T) {
	b := openObjectiveIn("b", "")
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string { return o.ForProvider.Indicator.Ratio.Total },
		map[string]outcome{
			"its own": {
				text: openSLI("a", "of_a") + openSLI("", "of_all") + openSLI("b", "of_b") + openObjectiveIn("a", "") +
					b, want: []string{"of_a", "of_b"},
			},
			"one without":    {text: openSLI("a", "of_a") + openSLI("", "of_all") + b, want: []string{"of_all"}},
			"only another's": {text: openSLI("a", "of_a") + b, says: "or is in another namespace"},
			"several": {
				text: openSLI("b", "x") + openSLI("b", "y") + b,
				says: "error: spec.indicatorRef: could mean the SLI at f.yaml:2 or that at f.yaml:5",
			},
			"misspelt labels": {
				text: openSLI("b", "x") + strings.Replace(b, "name: b", "name: b, lables: {a: b}", 1),
				want: []string{"x"}, says: "metadata.lables: is not a known field; did you mean labels?",
			},
			"another's source": {
				text: strings.ReplaceAll(openSLI("b", "x"), "{spec", "{metricSourceRef: s, spec") + b +
					"---\n{kind: DataSource, metadata: {name: s, namespace: a}, spec: {type: Datadog}}",
				want: []string{"x"},
			},
		})
}

func pyrraIn(metadata, window string) string {
	return "---\n{kind: ServiceLevelObjective, metadata: {" + metadata + "}, spec: {target: 99.9, window: " + window +
		", indicator: {bool_gauge: {metric: up}}}}\n"
}

func TestAlertWindows(t *testing.T) {
	alerting := openSLI("b", "x") + openObjectiveIn("b", "alertPolicies: [p]")
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		return string(o.ForProvider.Alerting.Page.Windows[0].Long)
	}, map[string]outcome{
		"its own policy": {text: openPolicyIn("a", "1h") + openPolicyIn("b", "2h") + alerting, want: []string{"2h"}},
		"one minute": {
			text: openPolicyIn("b", "1m") + alerting, want: []string{"6m"}, says: "long window of 1m becomes 6m",
		},
		"five minutes": {
			text: openPolicyIn("b", "5m") + alerting, want: []string{"6m"}, says: "long window of 5m becomes 6m",
		},
		"a Pyrra day": {text: pyrraIn("name: a", "1d"), want: []string{"6m"}, says: "long window of 2m becomes 6m"},
	})
}

func TestSLOsOfOneName(t *testing.T) {
	a, b := pyrraIn("name: up, namespace: a", "4w"), pyrraIn("name: up, namespace: b", "4w")
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		return meta.GetExternalName(o) + " " + o.ForProvider.Group
	}, map[string]outcome{
		"one":  {text: a, want: []string{"up slo-up"}},
		"two":  {text: a + b, want: []string{"a/up slo-a-up", "b/up slo-b-up"}, says: `its slo label becomes "b/up"`},
		"bare": {text: a + pyrraIn("name: up", "4w"), want: []string{"a/up slo-a-up", "up slo-up"}},
	})
}

func TestRuleFilesOfOneName(t *testing.T) {
	const file = "groups: []"
	got, said := summariseFiles(t, map[string]string{
		"r/a/alerts.yaml": file, "r/b/alerts.yml": file, "s/b/alerts.yaml": file, "r/own.yaml": file,
		"s/own.yaml": "namespace: set\n" + file, "x.yaml": file, "x.yml": file,
	}, (*v1alpha1.RuleNamespace).GetName)
	if diff := cmp.Diff([]string{"a-alerts", "r-b-alerts", "own", "s-b-alerts", "set", "x.yaml", "x.yml"},
		got); diff != "" || strings.Count(said, "warning") != 5 {
		t.Errorf("%s%s", said, diff)
	}
}

func TestBookkeepingIsDropped(t *testing.T) {
	got, said := summarise(t, pyrraIn(`name: a,
  labels: {team: a, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: x,
    kustomize.toolkit.fluxcd.io/name: x, kapp.k14s.io/app: x},
  annotations: {argocd.argoproj.io/sync-wave: "1", meta.helm.sh/release-name: x,
    argocd.argoproj.io/tracking-id: x, kapp.k14s.io/original: hush}`, "4w"),
		func(o *v1alpha1.ServiceLevelObjective) string { return fmt.Sprint(o.Labels, o.Annotations) })
	if diff := cmp.Diff([]string{"map[team:a] map[argocd.argoproj.io/sync-wave:1 crossplane.io/external-name:a]"},
		got); diff != "" || strings.Count(said, "bookkeeping") != 1 {
		t.Errorf("%s%s", said, diff)
	}
}

func TestSlothChainsAddUp(t *testing.T) {
	const alerts, override = "chain: [{id: sloth.dev/core/alert_rules/v1}]", "overridePrevious: true"
	file := func(shared, own string) string {
		return "{service: a, slo_plugins: {" + shared + "}, slos: [{name: b, objective: 99, plugins: {" + own +
			"}, sli: {raw: {error_ratio_query: 'avg(rate(a[{{.window}}]))'}}}]}"
	}
	on, off := []string{"false"}, []string{"true"}
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		return fmt.Sprint(o.ForProvider.Alerting.Page.Disabled)
	}, map[string]outcome{
		"the SLO adds them":    {text: file(override, alerts), want: on},
		"the service has them": {text: file(override+", "+alerts, ""), want: on},
		"nobody has them":      {text: file(override, ""), want: off, says: "the alerts are disabled"},
		"the SLO drops them": {
			text: file(alerts, "overridePrevious: yes"), want: off, says: "the alerts are disabled",
		},
		"the SLO replaces them": {text: file("", override+", "+alerts), want: on},
	})
}

func TestContactPointsOfOneName(t *testing.T) {
	point := func(namespace, name, spec string) string {
		return "---\n{kind: GrafanaContactPoint, metadata: {namespace: " + namespace + ", name: " + name +
			"}, spec: {name: team, " + spec + "}}\n"
	}
	first := point("a", "mail", "type: email")
	expect(t, func(o *v1alpha1.ContactPoint) string {
		text := o.Namespace + "/" + o.Name
		for _, in := range o.ForProvider.Integrations {
			text += " " + in.Type
		}
		return text
	}, map[string]outcome{
		"merged": {
			text: first + point("b", "chat", "receivers: [{type: slack}, {type: teams}]"),
			want: []string{"a/mail email slack teams"}, says: "join the ContactPoint mail",
		},
		"twice": {text: first + first, says: "repeats an earlier"},
		"another Grafana": {
			text: first + point("a", "chat", "type: slack, instanceSelector: {matchLabels: {a: b}}"),
			says: "error: spec.instanceSelector: differs",
		},
		"one suspended": {
			text: first + point("a", "chat", "type: slack, suspend: true"), says: "error: spec.suspend: differs",
		},
		"a Secret over there": {
			text: first +
				point("b", "chat",
					"type: slack, valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
			says: "is out of reach",
		},
	})
}

func TestASuspendedPolicyPausesItsRoutes(t *testing.T) {
	text := sample(t, "grafana")
	expect(t, func(o *v1alpha1.NotificationRoute) string { return fmt.Sprint(meta.IsPaused(o)) }, map[string]outcome{
		"running": {text: text, want: []string{"false", "false"}},
		"suspended": {
			text: strings.Replace(text, "  route:\n", "  suspend: true\n  route:\n", 1), want: []string{"true", "true"},
		},
	})
}

func TestAlertmanagerTextStaysText(t *testing.T) {
	cases := map[string]outcome{}
	for _, c := range []struct{ settings, want string }{
		{"sns_configs: [{phone_number: +17785522312}]", `{"phone_number":"+17785522312"}`},
		{
			"wechat_configs: [{to_party: 010, agent_id: 7, send_resolved: yes}]",
			`{"agent_id":"7","send_resolved":true,"to_party":"010"}`,
		},
		{
			"pagerduty_configs: [{details: {version: 1.10, paged: no, 010: a}}]",
			`{"details":{"010":"a","paged":"no","version":"1.10"}}`,
		},
		{"slack_configs: [{fields: [{title: 1e3, short: no}]}]", `{"fields":[{"short":false,"title":"1e3"}]}`},
		{"telegram_configs: [{chat_id: -100123, message: 0x1F}]", `{"chat_id":-100123,"message":"0x1F"}`},
		{
			"webhook_configs: [{max_alerts: 5, later: 1.10, switch: yes}]",
			`{"later":"1.10","max_alerts":5,"switch":true}`,
		},
	} {
		cases[c.settings] = outcome{
			text: "route: {receiver: a}\nreceivers: [{name: a, " + c.settings + "}]", want: []string{c.want},
		}
	}
	expect(t, func(o *v1alpha1.ContactPoint) string {
		return string(o.ForProvider.Integrations[0].Settings.Raw)
	}, cases)
}
