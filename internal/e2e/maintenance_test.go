package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// Two SLOs have the same outage. One is in planned maintenance, and the other gets its window afterwards.
func TestMaintenancePagesNobodyAndRestoresTheBudget(t *testing.T) {
	e := setupTree(t, nil)
	hooks := testbed.NewWebhooks()
	t.Cleanup(hooks.Close)
	pager := e.contactPoint("pager")
	pager.ForProvider.Integrations[0] = webhook(hooks.URL + "/pager")
	e.eu.install(pager, e.policy("root", `{receiver: pager, groupBy: [slo, alertname, severity], groupWait: 1s}`))

	named := func(name string) (*v1alpha1.ServiceLevelObjective, *v1alpha1.MaintenanceWindow) {
		o := e.slo("checkout")
		o.Name, o.Labels = name, map[string]string{"name": name}
		w := &v1alpha1.MaintenanceWindow{ObjectMeta: e.meta(name)}
		w.ManagedSpec, w.ForProvider = e.managed(), v1alpha1.MaintenanceParameters{
			Selector: metav1.LabelSelector{MatchLabels: o.Labels}, Reason: "Database upgrade",
			Start: metav1.NewTime(time.Now().Add(-2 * time.Hour)), Duration: "3h",
		}
		return o, w
	}
	planned, plannedWindow := named("planned")
	late, lateWindow := named("late")

	// Half of all requests have failed for 40 minutes, which is 46 % of the budget. Only the SLO
	// that is to page has them on record from the start.
	rates := func(o *v1alpha1.ServiceLevelObjective, errors float64) []testbed.Counter {
		labels := func(series string) map[string]string {
			return map[string]string{"__name__": series, "slo": o.DefaultExternalName(), "cluster": "eu"}
		}
		return []testbed.Counter{
			{Labels: labels(slo.EventsSeries), PerSecond: 100}, {Labels: labels(slo.ErrorsSeries), PerSecond: errors},
		}
	}
	e.must(e.tenant.Backfill(t.Context(), 40*time.Minute, append(rates(late, 50), rates(planned, 0)...)...))
	e.eu.install(planned, plannedWindow)
	e.eu.await(plannedWindow, func() error {
		if plannedWindow.AtProvider.ExcusedErrors == nil {
			return fmt.Errorf("the window has recorded nothing")
		}
		return equal(plannedWindow.AtProvider.SLOs, []string{"planned"})
	})
	e.feed(testbed.Requests("checkout", "eu", 50, 50)...)
	e.eu.install(late)

	pages := func(o *v1alpha1.ServiceLevelObjective) []testbed.Alert {
		return hooks.Received("/pager", map[string]string{"alertname": slo.BurnAlert, "slo": o.DefaultExternalName()})
	}
	budget := func(o *v1alpha1.ServiceLevelObjective, want, tolerance float64) {
		t.Helper()
		e.eventually(func() error {
			var got float64
			out, err := e.eu.kubectl("", "get", "slo", o.Name, "--no-headers")
			_, afterWindow, _ := strings.Cut(out, " 30d ")
			if _, scanErr := fmt.Sscan(afterWindow, &got); cmp.Or(err, scanErr) != nil {
				return fmt.Errorf("kubectl shows no budget in %q: %w", out, cmp.Or(err, scanErr))
			}
			return within("budget of "+o.Name, &got, want, tolerance)
		})
	}
	e.eventually(func() error { return equal(len(pages(late)) > 0, true) })
	budget(late, 0.5, 0.06)
	e.eventually(func() error {
		out, _, _ := e.eu.plugin("", "why", "planned")
		return contains(out, "No page is due: the MaintenanceWindow "+e.name+"/planned")
	})
	budget(planned, 1, 0.01)

	e.eu.install(lateWindow)
	budget(late, 1, 0.01)
	e.eu.shows(lateWindow, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
	e.eu.await(lateWindow, func() error {
		excused := float64(*cmp.Or(lateWindow.AtProvider.ExcusedErrors, new(int64)))
		return within("number of excused errors", &excused, 41*60*50, 3*60*50)
	})
	e.eventually(func() error {
		firing, err := e.tenant.Firing(t.Context(), map[string]string{"alertname": slo.BurnAlert})
		return cmp.Or(err, equal(len(firing), 0))
	})

	e.eu.remove(lateWindow)
	budget(late, 0.48, 0.08)
	e.must(equal(pages(planned), nil))
}

// Cortex must take the rules of each kind, and a Usage must keep a composite's part.
func TestCortexEvaluatesContracts(t *testing.T) {
	e := setup(t)
	e.feed(testbed.Requests("checkout", "eu", 90, 10)...)
	named := func(name string, edit func(*v1alpha1.SLOParameters)) *v1alpha1.ServiceLevelObjective {
		o := e.slo("checkout", edit)
		o.Name = name
		return o
	}
	yearly := named("yearly", func(p *v1alpha1.SLOParameters) {
		p.Calendar = &v1alpha1.Calendar{Period: "Year", TimeZone: "Asia/Kolkata"}
	})
	monthly := named("monthly", func(p *v1alpha1.SLOParameters) {
		p.Calendar = &v1alpha1.Calendar{Period: "Month", TimeZone: "Europe/Berlin"}
	})
	sliced := named("sliced", func(p *v1alpha1.SLOParameters) {
		p.Indicator = &v1alpha1.Indicator{TimeSlice: &v1alpha1.TimeSliceIndicator{
			Query: `sum(rate(http_requests_total{code="500"}[{{.window}}]))`, Op: "lt", Value: 1, Missing: "Bad",
		}}
	})
	journey := named("journey", func(p *v1alpha1.SLOParameters) {
		p.Indicator = &v1alpha1.Indicator{Composite: &v1alpha1.CompositeIndicator{
			Parts: []v1alpha1.CompositePart{{Name: "yearly"}, {Name: "monthly"}},
		}}
	})
	// Its rules look up a year of occurrences, within Cortex's limit on a query's length.
	weekly := &v1alpha1.MaintenanceWindow{ObjectMeta: e.meta("weekly")}
	weekly.ManagedSpec, weekly.ForProvider = e.managed(), v1alpha1.MaintenanceParameters{
		Start: metav1.NewTime(time.Now().AddDate(0, 0, -2-7*60)), Duration: "1h", RRule: "FREQ=WEEKLY",
	}
	e.eu.install(yearly, monthly, sliced, journey, weekly)
	for _, o := range []resource.Managed{yearly, monthly, sliced, journey, weekly} {
		e.eu.shows(o, v1alpha1.TypeEvaluating, corev1.ConditionTrue, v1alpha1.ReasonHealthy)
	}
	e.eu.await(journey, func() error { return within("burn rate", journey.AtProvider.BurnRate, 190, 10) })
	e.eu.await(monthly, func() error {
		berlin, err := time.LoadLocation("Europe/Berlin")
		year, month, _ := time.Now().In(berlin).Date()
		next := metav1.NewTime(time.Date(year, month+1, 1, 0, 0, 0, 0, berlin))
		return cmp.Or(err, equal(monthly.AtProvider.ResetsAt.Equal(&next), true))
	})
	e.eu.usages(2)
	e.eu.refused("slo/monthly")
}
