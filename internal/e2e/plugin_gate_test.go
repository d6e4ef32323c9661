package e2e

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/expr-lang/expr"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/fleet/gate"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestGate(t *testing.T) {
	e := setup(t)
	// Five nines allow less than a second of errors in a day, so half the requests spend the budget at once.
	strict := func(p *v1alpha1.SLOParameters) { p.Target, p.Window = new(99.999), "1d" }
	healthy, spent := e.slo("healthy", ofTeam("payments")), e.slo("spent", strict, ofTeam("search"))
	empty, uneven := e.slo("empty", ofTeam("new")), e.slo("uneven", strict, ofTeam("maps"))
	burning := e.slo("burning", ofTeam("ads"))
	e.feed(slices.Concat(testbed.Requests("healthy", "eu", 100, 0), testbed.Requests("spent", "eu", 50, 50),
		testbed.Requests("burning", "eu", 99.5, 0.5),
		testbed.Requests("uneven", "eu", 100, 0), testbed.Requests("uneven", "us", 50, 50))...)
	e.eu.install(healthy, spent, empty, uneven, burning)
	e.us.install(uneven, healthy)

	const within = v1alpha1.TypeWithinBudget
	for _, o := range []*v1alpha1.ServiceLevelObjective{healthy, uneven, burning} {
		e.eu.shows(o, within, corev1.ConditionTrue, v1alpha1.ReasonBudgetLeft)
	}
	e.eu.shows(spent, within, corev1.ConditionFalse, v1alpha1.ReasonBudgetSpent)
	e.us.shows(uneven, within, corev1.ConditionFalse, v1alpha1.ReasonBudgetSpent)
	e.eu.shows(empty, within, corev1.ConditionUnknown, v1alpha1.ReasonNoData)

	// These have no rules, and have spent nothing. The ruler of the first stopped, the second lost its
	// data, and the third has a rule for its errors that fails.
	e.records("stale", time.Minute, slo.BudgetSeries, slo.ObjectiveSeries, slo.EventsSeries, slo.ErrorsSeries)
	e.records("blind", 0, slo.BudgetSeries, slo.ObjectiveSeries, slo.EventsSeries, slo.ErrorsSeries, "ALERTS")
	e.records("failing", 0, slo.BudgetSeries, slo.ObjectiveSeries, slo.EventsSeries)

	gateOf := "gate --config=" + e.name + " "
	for _, c := range []struct {
		args  string
		code  int
		words string
	}{
		{"stale --max-age=30s", 2, "was last recorded 1m"},
		{"healthy uneven", 0, "The gate is open."},
		{"healthy spent", 1, "Fail: the budget is under 0%"},
		{"burning", 0, "Pass"},
		{"burning --min-budget=100", 1, "the budget is under 100%"},
		{"burning --max-burn=4", 1, "the burn rate is over 4"},
		{"healthy empty", 2, "has no data"},
		{"blind", 2, "has no data"},
		{"failing", 2, "has no data"},
		{"helthy", 2, "did you mean"},
		{"-l team=payments", 0, "/healthy"},
		{"-l team=nobody", 2, "no SLO has the labels"},
		{"-l team=maps --fleet", 1, "Fail"},
		// The cluster us has this SLO, and sends no data for it.
		{"healthy --fleet", 2, "cannot tell"},
	} {
		e.eu.says(c.code, gateOf+c.args, c.words)
	}

	result, code := answer[gate.Result](e.eu, "", "gate", "--config="+e.name, "spent", "--override=Fixes the outage")
	events, err := e.eu.kubectl("", "get", "events", "--field-selector=reason=GateOverridden,involvedObject.name=spent")
	e.must(errors.Join(err, equal(code, 0), equal(result.Verdict, gate.Fail),
		contains(events, "Warning", "overrode the release gate", "Fixes the outage", "eu: the budget is under 0%")))

	for name, want := range map[string]struct{ argo, flagger string }{
		"healthy": {"Successful", "passes"}, "spent": {"Failed", "fails"}, "empty": {"Inconclusive", "has no value"},
		"blind": {"Inconclusive", "has no value"}, "failing": {"Inconclusive", "has no value"},
	} {
		e.must(errors.Join(equal(e.argoSays(name), want.argo), equal(e.flaggerSays(name), want.flagger)))
	}
	e.must(equal([]int{
		e.ciExits("ads", ""), e.ciExits("search", ""), e.ciExits("new", ""), e.ciExits("search", "an urgent fix"),
	}, []int{0, 1, 2, 0}))

	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)
	e.eu.says(2, gateOf+"healthy --ruler-url="+down.URL, "Unknown", "cannot tell")
	e.eu.says(0, gateOf+"healthy --override=urgent --ruler-url="+down.URL, "is overridden")
}

// records stores one sample of each series for an SLO in eu, as if its rules had run some time ago.
func (e *env) records(name string, ago time.Duration, series ...string) {
	e.t.Helper()
	var all []promql.Series
	for _, metric := range series {
		b := labels.NewBuilder(labels.FromStrings("__name__", metric, "slo", e.name+"/"+name, "cluster", "eu"))
		if metric == "ALERTS" {
			b.Set("alertname", slo.AbsentAlert).Set("alertstate", "pending")
		}
		all = append(all, promql.Series{
			Metric: b.Labels(), Floats: []promql.FPoint{{T: time.Now().Add(-ago).UnixMilli(), F: 0.99}},
		})
	}
	e.must(e.tenant.Push(e.t.Context(), all))
}

func (e *env) gateExample(name string) []byte {
	e.t.Helper()
	text, err := os.ReadFile(filepath.Join(stack.Root, "examples", "gate", name))
	e.must(err)
	return text
}

func (e *env) numbers(query string) []float64 {
	e.t.Helper()
	vector, err := e.tenant.Query(e.t.Context(), query)
	e.must(err)
	values := []float64{}
	for _, s := range vector {
		values = append(values, float64(s.Value))
	}
	return values
}

// argoSays runs the AnalysisTemplate's query, and its conditions with the library that Argo Rollouts uses.
func (e *env) argoSays(name string) string {
	e.t.Helper()
	var analysis struct {
		Spec struct {
			Metrics []struct {
				SuccessCondition, FailureCondition string
				Provider                           struct{ Prometheus struct{ Query string } }
			}
		}
	}
	e.must(yaml.Unmarshal(e.gateExample("argo-rollouts.yaml"), &analysis))
	metric := analysis.Spec.Metrics[0]
	fill := strings.NewReplacer("{{args.slo}}", e.name+"/"+name, "{{args.cluster}}", "eu",
		"{{args.min-budget}}", "0").Replace
	result := e.numbers(fill(metric.Provider.Prometheus.Query))
	holds := func(condition string) bool {
		out, err := expr.Eval(fill(condition), map[string][]float64{"result": result})
		e.must(err)
		return out == true
	}
	switch {
	case holds(metric.FailureCondition):
		return "Failed"
	case holds(metric.SuccessCondition):
		return "Successful"
	}
	return "Inconclusive"
}

// flaggerSays runs the MetricTemplate's query, against a thresholdRange with a min of 0.
func (e *env) flaggerSays(name string) string {
	e.t.Helper()
	var metric struct{ Spec struct{ Query string } }
	e.must(yaml.Unmarshal(e.gateExample("flagger.yaml"), &metric))
	parsed, err := template.New("").Funcs(template.FuncMap{"variables": func() map[string]string {
		return map[string]string{"slo": e.name + "/" + name, "cluster": "eu"}
	}}).Parse(metric.Spec.Query)
	e.must(err)
	var query bytes.Buffer
	e.must(parsed.Execute(&query, nil))
	switch values := e.numbers(query.String()); {
	case len(values) == 0:
		return "has no value"
	case len(values) > 1:
		return fmt.Sprint(values)
	case values[0] >= 0:
		return "passes"
	}
	return "fails"
}

// ciExits runs the workflow's command for a team.
func (e *env) ciExits(team, reason string) int {
	e.t.Helper()
	var workflow struct {
		Jobs struct {
			Gate struct{ Steps []struct{ Run string } }
		}
	}
	e.must(yaml.Unmarshal(e.gateExample("github-actions.yaml"), &workflow))
	script := strings.Replace(workflow.Jobs.Gate.Steps[0].Run, "team=payments", "team="+team, 1)
	cmd := exec.CommandContext(e.t.Context(), "sh", "-c", script+" --context=eu --config="+e.name)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+stack.Kubeconfig, "NAMESPACE="+e.name, "REASON="+reason,
		"PATH="+filepath.Join(stack.Root, "bin")+":"+filepath.Dir(stack.Program("kubectl")))
	if out, err := cmd.CombinedOutput(); !errors.As(err, new(*exec.ExitError)) {
		e.must(cmp.Or(err, contains(string(out), "The gate")))
	}
	return cmd.ProcessState.ExitCode()
}
