package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/prometheus/prometheus/promql"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/alerttest"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// Nothing happens in the first 30 seconds, so the scenario may start that far in the past.
const bothWays = `manifests: [all.yaml]
cluster: eu
tests:
  - start: %s
    traffic:
      - {slo: pay, phases: [{for: 3m, errorPercent: 100}]}
      - {slo: slow, phases: [{for: 3m, errorPercent: 100}]}
      - {slo: muted, phases: [{for: 3m, errorPercent: 100}]}
      - {slo: inhibited, phases: [{for: 3m, errorPercent: 100}]}
      - {slo: healthy, phases: [{for: 3m}]}
    series: [{series: queue_length, values: 0x5 9x10, interval: 5s}]
    expect: [{receiver: pay}]
`

func TestAScenarioAgreesWithCortexAndItsAlertmanager(t *testing.T) {
	// A ruler that is busy with other tests' rules would be late.
	e := setupTreeAlone(t, nil)
	hooks := testbed.NewWebhooks()
	t.Cleanup(hooks.Close)

	var objects []resource.Managed
	teams := []string{"pay", "slow", "muted", "inhibited", "healthy"}
	for _, team := range append(teams, "rest") {
		c := e.contactPoint(team)
		c.ForProvider.Integrations[0] = webhook(hooks.URL + "/" + team)
		objects = append(objects, c)
	}
	for _, team := range teams {
		g := e.ruleGroup(team)
		g.ForProvider.Interval = "2s"
		objects = append(objects, g, e.slo(team, ofTeam(team), func(p *v1alpha1.SLOParameters) {
			// There is no data until the scenario starts.
			p.Alerting.Absent.Disabled = true
		}))
	}
	queue := e.ruleGroup("queue", v1alpha1.Rule{Alert: "Queue", Expr: intstr.FromString("queue_length > 0"), For: "4s"})
	queue.ForProvider.Interval = "2s"
	inhibit := &v1alpha1.InhibitRule{ObjectMeta: e.meta("queue")}
	inhibit.ManagedSpec = e.managed()
	inhibit.ForProvider.SourceMatchers = []v1alpha1.Matcher{"alertname=Queue"}
	inhibit.ForProvider.TargetMatchers = []v1alpha1.Matcher{"team=inhibited"}
	objects = append(objects, queue, inhibit, e.muteTiming("always", v1alpha1.TimeInterval{}), e.policy("root", `
receiver: rest
groupWait: 1s
routes:
  - {matchers: [team=pay], receiver: pay}
  - {matchers: [team=slow], receiver: slow, groupWait: 15s}
  - {matchers: [team=muted], receiver: muted, muteTimings: [always]}
  - {matchers: [team=inhibited], receiver: inhibited}
  - {matchers: [team=healthy], receiver: healthy}`))
	var plain []client.Object
	for _, o := range objects {
		plain = append(plain, o)
	}
	manifests := e.eu.manifests(plain...)
	e.eu.install(objects...)
	for _, o := range objects {
		if _, isSLO := o.(*v1alpha1.ServiceLevelObjective); isSLO {
			e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionFalse, v1alpha1.ReasonNoData)
		}
	}
	e.eu.shows(queue, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)

	// Cortex takes samples from the near future, and a rule sees each when its time has come.
	// A new SLO can page at its first full minute, which comes 45 seconds after this start.
	start := time.Now().Add(80 * time.Second).Truncate(time.Minute).Add(-45 * time.Second)
	dir, tests := t.TempDir(), fmt.Sprintf(bothWays, start.UTC().Format(time.RFC3339))
	e.must(os.WriteFile(filepath.Join(dir, "all.yaml"), []byte(manifests), 0o600))
	e.must(os.WriteFile(filepath.Join(dir, "a.test.yaml"), []byte(tests), 0o600))
	e.must(e.tenant.Push(t.Context(), e.seriesOf(manifests, tests)))

	simulated, code := answer[struct{ Tests []alerttest.Result }](e.eu, "", "test", dir)
	predicted := map[string]time.Time{}
	for _, event := range slices.Backward(simulated.Tests[0].Timeline) {
		if event.Kind == "Notified" {
			predicted["/"+event.Receiver] = event.At
		}
	}
	paths := slices.Sorted(maps.Keys(predicted))
	e.must(equal(paths, []string{"/pay", "/rest", "/slow"}))
	e.must(equal(code, 0))
	// The last of these is 14 seconds after the others would have come.
	e.eventually(func() error { return equal(hooks.Paths(nil), paths) })

	// The ruler picks its own phase within the interval of two seconds, and a busy machine adds to that.
	const early, late = 2 * time.Second, 10 * time.Second
	var report []string
	for _, path := range paths {
		arrived := hooks.FirstArrival(path)
		report = append(report, fmt.Sprintf("%s after %s, and on Cortex after %s", path, predicted[path].Sub(start),
			arrived.Sub(start).Round(100*time.Millisecond)))
		if off := arrived.Sub(predicted[path]); off < -early || off > late {
			t.Errorf("%s is notified %s after the predicted time", path, off)
		}
	}
	t.Log(strings.Join(report, "\n"))
}

// seriesOf gives the raw series of a test file's first scenario.
func (e *env) seriesOf(manifests, tests string) []promql.Series {
	e.t.Helper()
	ctx := e.t.Context()
	docs, _ := input.Parse("all.yaml", []byte(manifests))
	set, problems, err := manifest.Load(ctx, docs, admission.Options{})
	e.must(err)
	system, inSystem := alerttest.NewSystem(ctx, set, "eu")
	docs, _ = input.Parse("a.test.yaml", []byte(tests))
	file, inFile := alerttest.ReadFile(docs[0])
	scenarios, inScenarios := system.Scenarios(ctx, file)
	if problems = slices.Concat(problems, inSystem, inFile, inScenarios); problems.Failed() {
		e.t.Fatal(problems)
	}
	return scenarios[0].Series()
}
