package backtest

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// A fifth of the requests fail from the 20th minute to the 50th. The calendar's day and the
// maintenance both change in that time.
func TestReplayOfContractsMatchesTheRulesRunLive(t *testing.T) {
	const length = 65 * time.Minute
	start := (&sim.Sim{}).Time()
	schedule, err := slo.NewSchedule(start.Add(15*time.Minute), "20m", "", "")
	if err != nil {
		t.Fatal(err)
	}
	maintenance := Surroundings{Maintenance: []slo.Schedule{schedule}}
	part := checkout(func(s *slo.Spec) { s.Name = "shop/part" })
	for name, c := range map[string]struct {
		edit   func(*slo.Spec)
		around Surroundings
	}{
		"maintenance":              {func(*slo.Spec) {}, maintenance},
		"maintenance in MetricsQL": {func(s *slo.Spec) { s.MetricsQL = true }, maintenance},
		"a calendar": {edit: func(s *slo.Spec) {
			s.Window, s.Calendar = "", &slo.Calendar{Period: "Week", Start: "2026-01-05T00:30"}
		}},
		"time slices in maintenance": {func(s *slo.Spec) {
			s.Window, s.Indicator = "30d", slo.Indicator{TimeSlice: &slo.TimeSlice{
				Query: `rate(http_requests_total{code="500"}[{{.window}}])`, Op: "lt", Value: 1,
				Missing: slo.MissingBad,
			}}
		}, maintenance},
		"a composite": {func(s *slo.Spec) {
			s.Indicator = slo.Indicator{
				Composite: &slo.Composite{Parts: []slo.Part{{Name: part.Name, ReportsAbsence: true}}},
			}
		}, Surroundings{Parts: []slo.Spec{part}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := checkout(c.edit)
			s, err := sim.New(t.TempDir(), sim.Service{
				Pods: 1, Labels: map[string]string{"cluster": "eu"}, Rate: sim.Constant(50),
				Failing: sim.Between(20*time.Minute, 50*time.Minute, 0.2),
			}.Series()...)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = s.Close() })
			var want, got []string
			for err = s.Load(liveRules(t, spec, c.around)); err == nil && s.Now < length; {
				err = s.Step(t.Context())
				for _, a := range s.Firing() {
					if a.Labels.Get("slo") == spec.Name && a.Labels.Get("severity") == "critical" {
						want = append(want, s.Time().Format(minute))
					}
				}
			}
			live, queryErr := s.Query(t.Context(), slo.BudgetSeries+`{slo!="shop/part"}`)
			r, replayErr := c.around.Run(t.Context(), history{s}, spec, start, s.Time(), func(string) {})
			if err != nil || queryErr != nil || replayErr != nil || len(live) != 1 {
				t.Fatal(err, queryErr, replayErr, live)
			}
			for _, e := range r.Pages {
				for at := e.Start; !at.After(e.End); at = at.Add(time.Minute) {
					got = append(got, at.Format(minute))
				}
			}
			if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
				t.Errorf("the minutes with a page (-live +replayed):\n%s", diff)
			}
			tolerance := 0.01
			if spec.MetricsQL {
				// Those rules allow for half a minute by which vmalert is late, and this engine is not.
				tolerance = 0.02
			}
			if end := r.Budget[len(r.Budget)-1].Remaining; math.Abs(end-live[0].F) > tolerance || end > 0.9 {
				t.Errorf("the replay ends with %v, and the rules with %v", end, live[0].F)
			}
			marked := strings.Contains(r.Text(), "excused  ") && strings.Contains(SVG([]Report{r}), "Maintenance from")
			if marked != (c.around.Maintenance != nil) {
				t.Errorf("the charts mark maintenance: %v", marked)
			}
		})
	}
}

func liveRules(t *testing.T, spec slo.Spec, around Surroundings) (g rules.Group) {
	t.Helper()
	add := func(b rules.Block, err error) {
		if g.Rules = append(g.Rules, b.Rules...); err != nil {
			t.Fatal(err)
		}
	}
	for _, each := range append(slices.Clone(around.Parts), spec) {
		add(slo.Generate(each))
	}
	covered, _ := slo.Cover(spec)
	for _, schedule := range around.Maintenance {
		add(slo.GenerateMaintenance(slo.Maintenance{
			Name: "shop/w", Cluster: spec.Cluster, Schedule: schedule, SLOs: []slo.Covered{covered},
			Now: (&sim.Sim{}).Time(),
		}))
	}
	return g
}
