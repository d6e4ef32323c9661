package e2e

import (
	"errors"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// Package e2e/metricsql tests what these rules compute. Here the servers must load and run them.
func TestPrometheusAndVMAlertRunEveryKindOfRule(t *testing.T) {
	e := setupMonitored(t)
	const job = "kinds"
	e.Target.Serve(job, 10, 0)
	small := func(c *v1alpha1.ProviderConfigSpec) { c.Ruler.Limits.RulesPerGroup = new(10) }
	e.eu.create(e.eu.config(e.onPrometheus, small))
	e.us.create(e.us.config(e.onVictoriaMetrics, small))

	objects := func() (monthly, journey *v1alpha1.ServiceLevelObjective, window *v1alpha1.MaintenanceWindow) {
		monthly, journey = e.slo(job, inGroup("g")), e.slo("journey", inGroup("g"))
		monthly.ForProvider.Calendar = &v1alpha1.Calendar{Period: "Month", TimeZone: "Europe/Berlin"}
		journey.ForProvider.Indicator = &v1alpha1.Indicator{Composite: &v1alpha1.CompositeIndicator{
			Parts: []v1alpha1.CompositePart{{Name: job}},
		}}
		window = &v1alpha1.MaintenanceWindow{ObjectMeta: e.meta("weekly")}
		window.ManagedSpec, window.ForProvider = e.managed(), v1alpha1.MaintenanceParameters{
			Start: metav1.NewTime(time.Now().AddDate(0, 0, -2)), Duration: "1h", RRule: "FREQ=WEEKLY",
		}
		return monthly, journey, window
	}
	for _, s := range e.clusters() {
		monthly, journey, window := objects()
		s.install(monthly, journey, window)
	}
	for _, s := range e.clusters() {
		monthly, journey, window := objects()
		for _, o := range []resource.Managed{monthly, journey, window} {
			s.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
		}
		s.await(monthly, func() error { return equal(monthly.AtProvider.ResetsAt != nil, true) })
		stored := e.prometheusRule("g")
		e.must(errors.Join(s.read(stored), equal(len(stored.Spec.Groups), 2)))
		e.must(equal(stored.Spec.Groups[1].Name, "g.2"))
		s.says(0, "report --from=1h --config="+e.name, e.name+"/journey")
	}
}
