package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

func TestDashboardQueries(t *testing.T) {
	e := setup(t)
	e.feed(append(testbed.Requests("checkout", "eu", 100, 0), testbed.Requests("checkout", "us", 50, 50)...)...)
	o := e.slo("checkout", func(p *v1alpha1.SLOParameters) { p.Window = "1d" })
	e.eu.install(o)
	e.us.install(o)
	e.firing(map[string]string{"alertname": slo.BurnAlert, "severity": "critical"})

	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Annotations struct{ List []struct{ Expr string } }
		Panels      []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	file, err := os.ReadFile(filepath.Join(stack.Root, "examples", "dashboard", "slo.json"))
	e.must(errors.Join(err, json.Unmarshal(file, &dashboard)))
	fill := strings.NewReplacer("$alerts_metric", "ALERTS", "$cluster_label", "cluster",
		"$cluster", ".*", "$slo", e.name+"/checkout").Replace
	run := func(expr string, show func(*model.Sample) string) ([]string, error) {
		vector, err := e.tenant.Query(t.Context(), fill(expr))
		var out []string
		for _, s := range vector {
			out = append(out, show(s))
		}
		return slices.Compact(slices.Sorted(slices.Values(out))), err
	}

	// Each pattern is one query's results, as cluster=value.
	want := map[string][]string{
		"SLOs": {"=2"}, "Out of budget": {"=1"}, "Burning too fast": {"=1"}, "Alerting": {"=1"},
		"Objectives":                {"eu=0.999 us=0.999", `eu=1 us=-[\d.]+`, "eu=0 us=500"},
		"Error budget remaining":    {`eu=1 us=-[\d.]+`},
		"Burn rates and thresholds": {`eu=0 (us=[\d.]+ )*us=500( us=[\d.]+)*`, "=14.4", "=6", "=3", "=1"},
		"Events and errors":         {"eu=100 us=100", "eu=0 us=50"},
		"Firing alerts":             {"us=1"},
	}
	for _, p := range dashboard.Panels {
		e.must(equal(len(p.Targets), len(want[p.Title])))
		for i, target := range p.Targets {
			e.eventually(func() error {
				got, err := run(target.Expr, func(s *model.Sample) string {
					v := float64(s.Value)
					if v > 40 {
						// On a busy machine the samples come unevenly, which moves a rate by a little.
						v = math.Round(v/10) * 10
					}
					return fmt.Sprintf("%s=%.3g", s.Metric["cluster"], v)
				})
				if err == nil && !regexp.MustCompile("^"+want[p.Title][i]+"$").MatchString(strings.Join(got, " ")) {
					err = fmt.Errorf("%s: %s gives %v, want %s", p.Title, target.Expr, got, want[p.Title][i])
				}
				return err
			})
		}
		delete(want, p.Title)
	}
	e.must(equal(want, nil))

	// The charts mark maintenance, also that of the past.
	w := &v1alpha1.MaintenanceWindow{ObjectMeta: e.meta("db")}
	w.ManagedSpec, w.ForProvider.Duration = e.managed(), "10m"
	w.ForProvider.Start.Time = time.Now().Add(-30 * time.Minute).Truncate(time.Minute)
	e.eu.install(w)
	e.eventually(func() error {
		now := time.Now().Truncate(time.Second)
		marks, err := e.tenant.QueryRange(t.Context(), fill(dashboard.Annotations.List[0].Expr), now.Add(-time.Hour),
			now,
			time.Second)
		if err != nil || len(marks) != 1 {
			return errors.Join(err, fmt.Errorf("the marks are %v", marks))
		}
		return equal(len(marks[0].Values), 10*60)
	})

	choices := map[string][]string{}
	for _, v := range dashboard.Templating.List {
		if m := regexp.MustCompile(`^label_values\((.*), (.*)\)$`).FindStringSubmatch(v.Query); m != nil {
			choices[v.Name], err = run(m[1], func(s *model.Sample) string {
				return string(s.Metric[model.LabelName(fill(m[2]))])
			})
			e.must(err)
		}
	}
	e.must(equal(choices, map[string][]string{"cluster": {"eu", "us"}, "slo": {e.name + "/checkout"}}))
}
