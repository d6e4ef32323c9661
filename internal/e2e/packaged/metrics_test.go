package packaged

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/metrics"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func shippedAlerts(t *testing.T) rules.Group {
	t.Helper()
	root, err := testbed.Root()
	must(t, err)
	var manifest struct {
		Spec struct {
			ForProvider rules.Group `yaml:"forProvider"`
		}
	}
	must(t, yaml.Unmarshal([]byte(site{Stack: &testbed.Stack{Root: root}}.read(t, "examples/monitoring/alerts.yaml")),
		&manifest))
	return manifest.Spec.ForProvider
}

func (s site) metrics(t *testing.T) {
	// Only eu may notice, so the group is one that only eu holds.
	kubectl(t, s.EU, "", "apply -f examples/slo/availability.yaml")
	kubectl(t, s.EU, "", "wait --for=condition=Ready --timeout=3m slo/search")
	repairs := func() string {
		return regexp.MustCompile(`(?m)^provider_slo_repairs_total .*`).FindString(get(t, s.EU.MetricsURL))
	}
	before := repairs()
	must(t, s.tenant.Delete(t.Context(), rules.Address{Namespace: "search", Group: "search"}))
	eventually(t, func() error {
		if repairs() == before {
			return fmt.Errorf("still %s", before)
		}
		return nil
	})

	slos := len(strings.Fields(kubectl(t, s.EU, "", "get slo --all-namespaces -o name")))
	want := []string{
		`provider_slo_backend_requests_total{backend="ruler",code="202",method="POST"}`,
		`provider_slo_backend_requests_total{backend="alertmanager",code="201",method="POST"}`,
		fmt.Sprintf("crossplane_managed_resource_ready{gvk=%q} %d\n",
			"slo.m.crossplane.io/v1alpha1, Kind=ServiceLevelObjective", slos),
		"crossplane_managed_resource_first_time_to_reconcile_seconds_count{",
	}
	for _, r := range shippedAlerts(t).Rules {
		expr, err := rules.PromQL.ParseExpr(r.Expr)
		must(t, err)
		for _, selector := range rules.Selectors(expr) {
			want = append(want, "\n"+selector.Name)
		}
	}
	eventually(t, func() error { return contains(get(t, s.EU.MetricsURL), want...) })
}

// Cluster bad has every fault, and cluster good has none.
func TestShippedAlerts(t *testing.T) {
	const gvk = "slo.m.crossplane.io/v1alpha1, Kind=RuleGroup"
	gauge := func(v float64, until time.Duration, name string, labels ...string) *sim.Series {
		s := sim.Steady(0, name, labels...)
		s.Value = func(at time.Duration) (float64, bool) { return v, at < until }
		return s
	}
	series := []*sim.Series{gauge(0, 10*time.Minute, "provider_slo_repairs_total", "cluster", "gone")}
	for cluster, faults := range map[string]float64{"good": 0, "bad": 1} {
		series = append(series,
			gauge(3, 2*time.Hour, "crossplane_managed_resource_exists", "cluster", cluster, "gvk", gvk),
			gauge(3-faults, 2*time.Hour, "crossplane_managed_resource_ready", "cluster", cluster, "gvk", gvk),
			sim.Steady(1, "provider_slo_backend_requests_total", "cluster", cluster, "code", "404"),
			sim.Steady(faults, "provider_slo_backend_requests_total", "cluster", cluster, "code", "none"),
			sim.Steady(faults, "provider_slo_repairs_total", "cluster", cluster),
			sim.Steady(faults, "provider_slo_conflicts_total", "cluster", cluster, "reason", metrics.Overwritten),
			sim.Steady(faults, "provider_slo_conflicts_total", "cluster", cluster, "reason", metrics.ClusterName),
			sim.Steady(faults, "provider_slo_lock_wait_seconds_count", "cluster", cluster, "granted", "false"))
	}
	prometheus, err := sim.New(t.TempDir(), series...)
	must(t, err)
	defer func() { must(t, prometheus.Close()) }()
	group := shippedAlerts(t)
	must(t, prometheus.Load(group))
	for prometheus.Now < time.Hour {
		must(t, prometheus.Step(t.Context()))
	}

	got, want := map[string]string{}, map[string]string{}
	for _, a := range prometheus.Firing() {
		got[a.Labels.Get("alertname")] += a.Labels.Get("cluster")
	}
	for _, r := range group.Rules {
		want[r.Alert] = "bad"
	}
	want["ProviderSLOGone"] = "gone"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
