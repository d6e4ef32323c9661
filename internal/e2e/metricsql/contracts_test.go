package metricsql

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// These tests have steady traffic, so a budget is spent by minutes of outage. A month allows 43.2.
const allowedMinutes = 43.2

// spent checks how many minutes of outage each cluster's budget has lost.
func (r *ruler) spent(want map[string]float64) {
	r.t.Helper()
	const tolerance = 0.4
	budgets := r.budgets()
	for _, cluster := range names(want) {
		budget, ok := budgets[cluster]
		got := (1 - budget) * allowedMinutes
		r.t.Logf("%s at %s: %.2f minutes spent, and %v is true", cluster, r.now, got, want[cluster])
		if !ok || math.Abs(got-want[cluster]) > tolerance {
			r.t.Errorf("%s: want a budget within %v minutes of the truth", cluster, tolerance)
		}
	}
}

// maintain adds the rules of a MaintenanceWindow that covers the SLO.
func (r *ruler) maintain(s slo.Spec, from, until time.Duration) {
	r.t.Helper()
	covered, err := slo.Cover(s)
	must(r.t, err)
	schedule, err := slo.NewSchedule(epoch.Add(from), (until - from).String(), "FREQ=WEEKLY", "")
	must(r.t, err)
	r.others = append(r.others, r.loadable(slo.GenerateMaintenance(slo.Maintenance{
		Name: s.Name + "-window", Cluster: s.Cluster, Schedule: schedule, SLOs: []slo.Covered{covered},
		Now: epoch.Add(r.now),
	})))
}

func TestMaintenance(t *testing.T) {
	t.Parallel()
	const from, until = hour, hour + 10*minute
	services := map[string]sim.Service{
		"within": outage(from, until, 1), "earlier": outage(from-7*minute, until-4*minute, 1),
		"outlasts": outage(from+4*minute, until+10*minute, 1),
	}
	want := map[string]float64{"within": 0, "earlier": 7, "outlasts": 10}
	scrape(t, "maintenance", 2*hour, services)
	start := func(t *testing.T) (*ruler, slo.Spec) {
		t.Parallel()
		s := spec("maintenance", func(s *slo.Spec) { s.Name = t.Name() })
		r := newRuler(t, s, names(services)...)
		r.skip(from-9*minute, true)
		return r, s
	}

	t.Run("planned", func(t *testing.T) {
		r, s := start(t)
		r.maintain(s, from, until)
		var paged time.Duration
		r.run(until+16*minute+behind, func() {
			pages := r.burning("critical")
			if slices.Contains(append(r.burning("warning"), pages...), "within") {
				t.Errorf("an outage in maintenance alerts at %s", r.now)
			}
			if budget := r.budgets()["within"]; math.Abs(budget-1) > 0.05 {
				t.Errorf("an outage in maintenance gives a budget of %.3f at %s", budget, r.now)
			}
			if paged == 0 && slices.Contains(pages, "outlasts") {
				paged = r.now
			}
		})
		if t.Logf("paged %s after the end", paged-until); paged <= until || paged > until+7*minute+behind {
			t.Error("an outage that outlasts its maintenance must page soon after it")
		}
		r.spent(want)
	})
	t.Run("declared afterwards", func(t *testing.T) {
		r, s := start(t)
		r.run(until + 13*minute)
		if !slices.Contains(r.burning("warning"), "within") {
			t.Fatal("want a ticket for the outage")
		}
		r.maintain(s, from, until)
		r.run(r.now + 4*minute + behind)
		if slices.Contains(r.burning("warning"), "within") {
			t.Error("the ticket goes on")
		}
		r.spent(want)
	})
}

func TestADayEndsDuringAnOutage(t *testing.T) {
	t.Parallel()
	// At 97 %, a day allows as much as a month does at 99.9 %. It is midnight in India.
	const midnight = 18*hour + 30*minute
	services := map[string]sim.Service{
		"across": outage(midnight-8*minute, midnight+5*minute, 1), "after": outage(midnight, midnight+5*minute, 1),
		"before": outage(midnight-8*minute, midnight-minute, 1),
	}
	scrape(t, "calendar", midnight+hour, services)
	r := newRuler(t, spec("calendar", func(s *slo.Spec) {
		s.Target, s.Calendar = 97, &slo.Calendar{Period: "Day", TimeZone: "Asia/Kolkata"}
	}), names(services)...)
	r.now = midnight - 30*minute
	r.skip(midnight-10*minute, true)
	r.run(midnight + 11*minute + behind)
	r.spent(map[string]float64{"across": 5, "after": 5, "before": 0})
}

func TestCalendarsFindTheirPeriod(t *testing.T) {
	t.Parallel()
	scrape(t, "periods", hour, map[string]sim.Service{"eu": outage(0, 0, 0)})
	for _, c := range []slo.Calendar{
		{Period: "Week"}, {Period: "Week", Count: 2, Start: "2026-01-07T09:00"},
		{Period: "Month", TimeZone: "Europe/Berlin"}, {Period: "Quarter", TimeZone: "America/New_York"},
		{Period: "Year", TimeZone: "Australia/Lord_Howe"},
	} {
		periods, err := c.Periods()
		must(t, err)
		s := spec("periods", func(s *slo.Spec) { s.Name, s.Calendar = "periods/"+periods.String(), &c })
		r := newRuler(t, s, "eu")
		r.skip(10*minute, false)
		r.evaluate(slo.TotalsSeries)
		want := periods.At(epoch.Add(r.now))
		for count, at := range map[string]time.Time{slo.CountStart: want.Start, slo.CountEnd: want.End} {
			got := r.query(fmt.Sprintf("%s{slo=%q,%s=%q,%s=%q}", slo.TotalsSeries, s.Name,
				slo.PartLabel, slo.PeriodPart, slo.CountLabel, count))
			if len(got) != 1 || int64(got[0].Value) != at.Unix() {
				t.Errorf("%+v: the %s is %v, want %d", c, count, got, at.Unix())
			}
		}
	}
}

func TestTimeSlices(t *testing.T) {
	t.Parallel()
	const start = 20 * minute
	// The gauge shows at each scrape how the half minute before it went.
	gauge := func(cluster string, slow, missing time.Duration) *sim.Series {
		return &sim.Series{
			Labels: labels.FromStrings("__name__", "p95", "cluster", cluster),
			Value: func(at time.Duration) (float64, bool) {
				return sim.Between(start, start+slow, 1)(at - sim.ScrapeInterval),
					sim.Between(start, start+missing, 1)(at-sim.ScrapeInterval) == 0
			},
		}
	}
	scrapeSeries(t, 0, hour, gauge("one", minute, 0), gauge("five", 5*minute, 0), gauge("gap", 0, 5*minute))
	for missing, inGap := range map[string]float64{slo.MissingGood: 0, slo.MissingBad: 5} {
		t.Run(missing, func(t *testing.T) {
			t.Parallel()
			r := newRuler(t, spec("slices-"+missing, func(s *slo.Spec) {
				s.Indicator = slo.Indicator{TimeSlice: &slo.TimeSlice{
					Query: "max(max_over_time(p95[{{.window}}]))", Op: "lt", Value: 0.3, Missing: missing,
				}}
			}), "one", "five", "gap")
			r.now = start - 8*minute
			paged := map[string]bool{}
			r.run(start+11*minute+behind, func() {
				for _, cluster := range r.burning("critical") {
					paged[cluster] = true
				}
			})
			if paged["one"] || !paged["five"] || paged["gap"] != (inGap > 0) {
				t.Errorf("want a page for five bad slices and none for one; have %v", names(paged))
			}
			r.spent(map[string]float64{"one": 1, "five": 5, "gap": inGap})
		})
	}
}

func TestAComposite(t *testing.T) {
	t.Parallel()
	const start = 20 * minute
	scrape(t, "search", hour, map[string]sim.Service{"eu": outage(start, start+5*minute, 0.2), "us": outage(0, 0, 0)})
	scrape(t, "pay", hour, map[string]sim.Service{"eu": outage(0, 0, 0), "us": outage(start, start+5*minute, 1)})
	r := newRuler(t, spec("journey", func(s *slo.Spec) {
		s.Indicator = slo.Indicator{Composite: &slo.Composite{Parts: []slo.Part{{Name: "search"}, {Name: "pay"}}}}
	}), "eu", "us")
	var parts []rules.Block
	for _, part := range []string{"search", "pay"} {
		p := newRuler(t, spec(part), "eu", "us")
		p.skip(start-2*minute, false)
		// The composite reads only its parts' two rates.
		p.block.Rules = p.block.Rules[:2]
		parts = append(parts, p.block)
	}
	r.skip(start-2*minute, false)
	r.others = parts
	var paged time.Duration
	r.run(start+13*minute+behind, func() {
		if paged == 0 && slices.Contains(r.burning("critical"), "us") {
			paged = r.now
		}
	})
	if t.Logf("paged after %s", paged-start); paged <= start || paged > start+3*minute+behind {
		t.Error("the outage of a part must page")
	}
	r.spent(map[string]float64{"eu": 1, "us": 5})
}

// A report reads raw series for the time before an SLO's rules ran, by queries made from those rules.
func TestHistoryCountsRawSeries(t *testing.T) {
	t.Parallel()
	scrape(t, "history", 4*hour, map[string]sim.Service{"eu": lazy(outage(2*hour, 2*hour+10*minute, 1))})
	r := newRuler(t, spec("history"), "eu")
	history, err := slo.Stored(r.block.Rules).History()
	must(t, err)
	r.now = 3 * hour
	events, errors := history.Counts(2*hour, sim.ScrapeInterval)
	for expr, want := range map[string]float64{events: 100 * 7200, errors: 100 * 600} {
		if got := r.query(expr); len(got) != 1 || math.Abs(float64(got[0].Value)/want-1) > 0.01 {
			t.Errorf("want %v, have %v from %.100s", want, got, expr)
		}
	}
}
