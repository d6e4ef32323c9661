package convert

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

var usual = Options{Scope: v1alpha1.ScopeFleet, SlothPeriod: "30d"}

func sample(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var samples = []string{"pyrra", "sloth", "openslo", "rules", "alertmanager", "grafana", "operator"}

// convert gives the manifests as text, and the problems.
func convert(t testing.TB, text string, o Options) (string, input.Problems) {
	t.Helper()
	docs, problems := input.Parse("f.yaml", []byte(text))
	r := Convert(docs, o)
	var out strings.Builder
	for _, u := range r.Units {
		for _, object := range u.Objects {
			n, err := object.Node()
			if err != nil {
				t.Fatal(err)
			}
			out.WriteString("---\n")
			encoder := yaml.NewEncoder(&out)
			encoder.SetIndent(2)
			if err := encoder.Encode(n); err != nil {
				t.Fatal(err)
			}
		}
	}
	return out.String(), append(problems, r.Problems...).Sorted()
}

func lines(problems input.Problems, prefix string) string {
	var out strings.Builder
	for _, p := range problems {
		out.WriteString(prefix + p.String() + "\n")
	}
	return out.String()
}

// Set UPDATE=1 to rewrite the golden files.
func TestGolden(t *testing.T) {
	for _, name := range samples {
		manifests, problems := convert(t, sample(t, name), usual)
		got, path := lines(problems, "# ")+manifests, filepath.Join("testdata", name+".golden")
		if os.Getenv("UPDATE") != "" {
			if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" || problems.Failed() {
			t.Errorf("%s: %v %v\n%s", name, err, problems, diff)
		}
		windows := "\ufeff---\r\n---\r\n" + strings.ReplaceAll(sample(t, name), "\n", "\r\n") + "---\r\n"
		if again, _ := convert(t, windows, usual); again != manifests {
			t.Errorf("%s as Windows saves it:\n%s", name, cmp.Diff(manifests, again))
		}
	}
}

func TestSecretsAreOnlyInSecrets(t *testing.T) {
	for name, want := range map[string]int{"alertmanager": 3, "grafana": 1, "operator": 1} {
		manifests, problems := convert(t, sample(t, name), usual)
		for doc := range strings.SplitSeq(manifests+"---\n"+lines(problems, ""), "---\n") {
			if strings.Contains(doc, "kind: Secret\n") {
				want -= strings.Count(doc, "hush-")
			} else if strings.Contains(doc, "hush-") {
				t.Errorf("%s shows a secret in:\n%s", name, doc)
			}
		}
		if want != 0 {
			t.Errorf("%s: %d secrets are missing", name, want)
		}
	}
}

func TestWhatCannotCarryOverIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		sample, old, new, want string
		// lossy is set where --lossy lets it through.
		lossy bool
	}{
		"decimal comma": {
			"pyrra", `"99.9"`, "99,9", `:10: error: spec.target: is "99,9"; write the number with a dot`, false,
		},
		"misspelt field": {
			"pyrra", "grouping", "groupng",
			":16: error: spec.indicator.ratio.groupng: is not a known field; did you mean grouping?", false,
		},
		"no selector": {
			"pyrra", "metric: probe_success", "metric: sum(up)",
			"spec.indicator.bool_gauge.metric: must be a plain selector", false,
		},
		"three severities": {
			"pyrra", "mediumBurn: page", "mediumBurn: chat",
			":17: error: spec.alerting: has the severities page, chat, warning", true,
		},
		"SLI plugin": {
			"sloth", "raw:\n          errorRatioQuery", "plugin:\n          id",
			"spec.slos[0].sli.plugin: SLI plugins are Go code", false,
		},
		"SLO plugin": {
			"sloth", "sloth.dev/contrib/rule_intervals/v1", "mine",
			`slos[1].plugins.chain[0].id: the SLO plugin "mine"`, true,
		},
		"unnamed labels": {
			"sloth", "avg(avg_over_time(probe_success[{{.window}}]))", "avg_over_time(up[{{.window}}])",
			"keeps labels that it does not name", true,
		},
		"template in label": {
			"sloth", "severity: phone", "severity: '{{ $labels.x }}'", "has a template in the label severity", true,
		},
		"label slo": {"sloth", "tier: 2", "slo: x", "sets the label slo", true},
		"misspelt objective": {
			"sloth", "objective: 95", "objectve: 95",
			":39: warning: spec.slos[0].objectve: is not a known field; did you mean objective?", false,
		},
		"time slices": {
			"openslo", "Occurrences", "Timeslices", ":9: error: spec.objectives[0].timeSliceTarget: must be", false,
		},
		"other source": {
			"openslo", "type: mimir", "type: Datadog", "the source Datadog has no counterpart", false,
		},
		"threshold": {
			"openslo", "ratioMetric:\n          rawType", "thresholdMetric:\n          rawType",
			"a threshold metric needs lt, lte, gt or gte", false,
		},
		"missing SLI": {
			"openslo", "indicatorRef: failures", "indicatorRef: x", `names the SLI "x", which is not in the input`,
			false,
		},
		"misspelt kind": {
			"rules", "kind: PrometheusRule", "kind: prometheusrules",
			":14: error: kind: is not a known kind; did you mean PrometheusRule?", false,
		},
		"alignment": {
			"rules", "interval: 30s", "align_evaluation_time_on_interval: true",
			":4: error: groups[0].align_evaluation_time_on_interval", true,
		},
		"inhibition": {
			"alertmanager", "time_intervals:\n  - name",
			"inhibit_rules: [{source_matchers: [a]}]\ntime_intervals:\n  - name",
			"inhibit_rules[0].source_matchers[0]: is no matcher", false,
		},
		"unknown receiver": {
			"alertmanager", "receiver: pager", "receiver: pagr", `:14: error: route.routes[0].receiver: is "pagr", ` +
				`which is not among the receivers; did you mean pager?`, false,
		},
		"dot in a secret's key": {
			"alertmanager", "basic_auth: {username: alerts,",
			"http_headers: {X.token: {values: [a]}}\n          basic_auth: {",
			"http_config.http_headers.X.token: is secret", true,
		},
		"loop": {
			"grafana", "{matchLabels: {level: service}}", "{matchLabels: {level: team}}", "which is a loop", false,
		},
		"missing ConfigMap": {
			"grafana", "name: wording, key", "name: x, key", "settings cannot be read from a ConfigMap", false,
		},
	} {
		text := strings.Replace(sample(t, c.sample), c.old, c.new, 1)
		whole, _ := convert(t, sample(t, c.sample), usual)
		got, problems := convert(t, text, usual)
		if !problems.Failed() || !strings.Contains(lines(problems, ""), c.want) ||
			strings.Count(got, "\nkind:") >= strings.Count(whole, "\nkind:") {
			t.Errorf("%s: want a refusal with %q, got:\n%s", name, c.want, lines(problems, ""))
		}
		lossy := usual
		lossy.Lossy = true
		if _, problems := convert(t, text, lossy); problems.Failed() == c.lossy {
			t.Errorf("%s with Lossy:\n%s", name, lines(problems, ""))
		}
	}
}

func TestOptionsAndWrappers(t *testing.T) {
	const windows = `---
apiVersion: sloth.slok.dev/v1
kind: AlertWindows
spec:
  sloPeriod: 1w
  page: &tier
    quick: {errorBudgetPercent: 7, shortWindow: 10m, longWindow: 1h}
    slow: {errorBudgetPercent: 11, shortWindow: 1h, longWindow: 8h}
  ticket: *tier
`
	const small = "route: {receiver: a}\nreceivers: [{name: a}]\n"
	grafana := strings.SplitN(sample(t, "grafana"), "---\n", 2)[1]
	for name, c := range map[string]struct {
		text string
		edit func(*Options)
		want string
	}{
		"AlertWindows": {
			sample(t, "sloth") + windows, func(o *Options) { o.SlothPeriod = "7d" },
			"long: 8h\n            budgetPercent: 11\n",
		},
		"no AlertWindows": {
			sample(t, "sloth"), func(o *Options) { o.SlothPeriod = "7d" }, "add the AlertWindows file",
		},
		"scope Cluster": {
			sample(t, "sloth"), func(o *Options) { o.Scope = v1alpha1.ScopeCluster },
			`sets cluster="main", and scope: Cluster replaces that`,
		},
		"namespace":          {small, func(o *Options) { o.Namespace = "ops" }, "namespace: ops"},
		"adopted inhibition": {small + "inhibit_rules: [{}]", func(o *Options) { o.Adopt = true }, "adopt: true"},
		"Secret": {"kind: Secret\nmetadata: {name: main}\ndata: {alertmanager.yaml: " +
			"cm91dGU6IHtyZWNlaXZlcjogYX0KcmVjZWl2ZXJzOiBbe25hbWU6IGF9XQo=}", nil, "name: main"},
		"lines in a wrapper": {
			"#\nalertmanager_config: |\n  route: {receiver: a}\n  recievers: []\n", nil, "f.yaml:4: error: recievers",
		},
		"names that collide": {
			"route: {receiver: a-b}\nreceivers: [{name: A_B}, {name: a-b}]", nil, "crossplane.io/external-name: a-b",
		},
		"names beyond ASCII": {
			"route: {receiver: a-é}\nreceivers: [{name: a-é}]", nil, "name: a-" + ownership.Hash("a-é"),
		},
		"routes and no policy": {grafana, nil, "- receiver: empty"},
	} {
		o := usual
		if c.edit != nil {
			c.edit(&o)
		}
		if got, problems := convert(t, c.text, o); !strings.Contains(lines(problems, "")+got, c.want) {
			t.Errorf("%s: want %q in:\n%s%s", name, c.want, lines(problems, ""), got)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{
		"no", "<<", "1e3", "09:00", " a\n b", "a\n\tb \n", "a\r\nb", "~", "\n", "# x", "0o7", "2026-01-01", "=",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		in := &v1alpha1.RuleGroup{}
		in.Kind, in.APIVersion = "RuleGroup", "v1"
		in.ForProvider.Rules = []v1alpha1.Rule{{Annotations: map[string]string{"k": text}}}
		n, err := Object{Manifest: in}.Node()
		if err != nil {
			t.Fatal(err)
		}
		data, err := yaml.Marshal(n)
		var out v1alpha1.RuleGroup
		if err == nil {
			data, err = kyaml.YAMLToJSON(data)
		}
		if err == nil {
			err = json.Unmarshal(data, &out)
		}
		if err != nil || out.ForProvider.Rules[0].Annotations["k"] != text {
			t.Errorf("%q comes back from %s: %v", text, data, err)
		}
	})
}

func FuzzConvert(f *testing.F) {
	for _, name := range samples {
		for doc := range strings.SplitSeq(sample(f, name), "---\n") {
			f.Add(doc)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, problems := convert(t, text, usual); got == "" && len(problems) == 0 {
			if docs, _ := input.Parse("f.yaml", []byte(text)); len(docs) > 0 {
				t.Error("the input was dropped without a word")
			}
		}
	})
}
