package figures

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// tolerance is how far a report may be from the truth, where 1 is the whole budget.
const tolerance = 0.001

func (p *prom) report(from, to time.Duration, slos ...SLO) []Row {
	p.t.Helper()
	period := Period{Span: Span{p.at(from), p.at(to)}, Until: p.at(to)}
	r := NewReport(p.t.Context(), slos, period, func(string) {})
	p.must(r.Err())
	return r.Rows
}

func (p *prom) budgetNear(what string, row Row, truth float64) {
	p.t.Helper()
	if row.BudgetRemaining == nil || math.Abs(*row.BudgetRemaining-truth) > tolerance {
		p.t.Errorf("%s: the budget is %s, want %.4f%%: %+v", what, Percent(row.BudgetRemaining, 4), 100*truth, row)
	}
}

// outages is a full outage of ten minutes around each of the times.
func outages(times ...time.Duration) sim.Profile {
	return func(at time.Duration) float64 {
		if slices.ContainsFunc(times, func(t time.Duration) bool {
			return at >= t-5*time.Minute && at < t+5*time.Minute
		}) {
			return 1
		}
		return 0
	}
}

// The outages are where an estimate would go wrong: across the start, and where two days meet.
func TestANewSLOIsReportedFromRawSeries(t *testing.T) {
	t.Parallel()
	const from, to = 3 * time.Hour, 3*time.Hour + 2*day + 7*time.Hour
	services := map[string]sim.Service{
		"steady":        service("steady", 100, outages(from, from+day, 30*time.Hour)),
		"from-zero":     service("from-zero", 100, outages(9*time.Hour)),
		"failed-before": service("failed-before", 100, outages(time.Hour, 9*time.Hour)),
		"lazy":          service("lazy", 100, outages(9*time.Hour, from+2*day)),
		"restarts":      service("restarts", 100, outages(from+day, 40*time.Hour)),
	}
	lazy, restarts := services["lazy"], services["restarts"]
	lazy.LazyErrors, restarts.RestartEvery, restarts.Pods = true, 11*time.Hour, 2
	services["lazy"], services["restarts"] = lazy, restarts
	var series []*sim.Series
	for _, s := range services {
		series = append(series, s.Series()...)
	}
	// The good requests of one service are also the fast ones of a histogram, and a probe's successes.
	steady := services["steady"]
	fast := steady.Series()[0]
	fast.Labels = labels.FromStrings("__name__", "seconds_bucket", "le", "0.3", "cluster", "steady")
	series = append(series, fast, sim.Steady(100, "seconds_count", "cluster", "steady"), &sim.Series{
		Labels: labels.FromStrings("__name__", "probe_success", "cluster", "steady"),
		Value:  func(at time.Duration) (float64, bool) { return 1 - steady.Failing(at-sim.ScrapeInterval), true },
	})
	p := newProm(t, series...)
	p.must(p.Pause(to))

	for cluster, s := range services {
		row := p.report(from, to, p.stored(checkout(cluster)))[0]
		if p.budgetNear(cluster, row, s.Budget(to, to-from, 99.9)); row.Coverage != 1 || row.RawShare != 1 {
			t.Errorf("%s: %+v", cluster, row)
		}
	}
	const errors, all = `http_requests_total{code="500"}[{{.window}}]`, `http_requests_total[{{.window}}]`
	for name, indicator := range map[string]slo.Indicator{
		"good":     {Ratio: &slo.Ratio{Good: `http_requests_total{code="200"}`, Total: "http_requests_total"}},
		"latency":  {Latency: &slo.Latency{Histogram: "seconds", Threshold: 0.3}},
		"probe":    {Probe: &slo.Probe{Success: "probe_success"}},
		"rate":     {Query: &slo.Query{Errors: "sum(rate(" + errors + "))", Total: "sum(rate(" + all + "))"}},
		"increase": {Query: &slo.Query{Errors: "sum(increase(" + errors + "))", Total: "sum(increase(" + all + "))"}},
	} {
		row := p.report(from, to, p.stored(checkout("steady", func(s *slo.Spec) { s.Indicator = indicator })))[0]
		p.budgetNear(name, row, steady.Budget(to, to-from, 99.9))
	}
	// A query that cannot be widened is evaluated for each minute.
	ratio := p.stored(checkout("failed-before", func(s *slo.Spec) {
		s.Indicator = slo.Indicator{Query: &slo.Query{ErrorRatio: "sum(rate(" + errors + ")) / sum(rate(" + all + "))"}}
	}))
	p.budgetNear("errorRatio", p.report(from, to, ratio)[0], services["failed-before"].Budget(to, to-from, 99.9))

	missing := p.stored(checkout("steady", func(s *slo.Spec) {
		s.Indicator = slo.Indicator{Latency: &slo.Latency{Histogram: "seconds", Threshold: 0.25}}
	}))
	for _, row := range p.report(from, to, missing, p.stored(checkout("nowhere"))) {
		if row.Verdict != Blank || row.Coverage != 0 || row.BudgetRemaining != nil {
			t.Errorf("without series, the row is %+v", row)
		}
	}
}

func TestRecordedRatesAreWeighedByEvents(t *testing.T) {
	t.Parallel()
	const from, to = 10 * time.Minute, 50 * time.Minute
	// A counter's very first errors are a few seconds short in the recorded rate, so those come earlier.
	eu := service("eu", 100, outages(-time.Minute, 25*time.Minute))
	us := service("us", 300, sim.Constant(0.0001))
	p := newProm(t, slices.Concat(eu.Series(), us.Series())...)
	lenient := func(s *slo.Spec) { s.Target = 99 }
	copies := []SLO{p.stored(checkout("eu", lenient)), p.stored(checkout("us", lenient))}
	p.run(to+5*time.Minute, copies...)

	// The second period is no multiple of five minutes.
	for _, from := range []time.Duration{from, from + 3*time.Minute} {
		rows := p.report(from, to, copies...)
		inEU, inUS := eu.Budget(to, to-from, 99), us.Budget(to, to-from, 99)
		for i, truth := range []float64{(inEU + 3*inUS) / 4, inEU, inUS} {
			if p.budgetNear(rows[i].Cluster, rows[i], truth); rows[i].RawShare != 0 || rows[i].Coverage != 1 {
				t.Errorf("the row is %+v", rows[i])
			}
		}
		if rows[0].Cluster != "" || rows[0].Verdict != Missed || rows[2].Verdict != Met {
			t.Errorf("the rows are %+v", rows)
		}
	}
}

// The outage fills the maintenance from end to end, and another follows a little later.
func TestMaintenanceIsLeftOut(t *testing.T) {
	t.Parallel()
	const from, to = 10 * time.Minute, 55 * time.Minute
	s := service("eu", 100, outages(-time.Minute, 20*time.Minute, 40*time.Minute))
	// The truth is that of a service that has no events at all in the maintenance.
	without := s
	without.Rate = func(at time.Duration) float64 { return 100 - 100*outages(20*time.Minute)(at) }
	truth := without.Budget(to, to-from, 50)
	for _, recorded := range []bool{false, true} {
		p := newProm(t, s.Series()...)
		own := p.stored(checkout("eu", func(s *slo.Spec) { s.Target = 50 }))
		own.windows = []*v1alpha1.MaintenanceWindow{{}}
		own.windows[0].ForProvider.Start.Time, own.windows[0].ForProvider.Duration = p.at(15*time.Minute), "10m"
		if recorded {
			p.run(to+3*time.Minute, own)
		} else {
			p.must(p.Pause(to))
		}
		row := p.report(from, to, own)[0]
		if math.Abs(row.Errors-60_000) > 1 || math.Abs(row.ExcusedErrors-60_000) > 1 || row.MaintenanceSeconds != 600 {
			t.Errorf("recorded=%v: the row is %+v", recorded, row)
		}
		// The recorded rates also excuse the good events of five more minutes, which shows in so short a period.
		if !recorded {
			p.budgetNear("raw", row, truth)
		}
	}
}

func TestTimeSlicesAndCompositesHaveAPast(t *testing.T) {
	t.Parallel()
	const from, to = 15 * time.Minute, 45 * time.Minute
	s := service("eu", 100, outages(-time.Minute, 30*time.Minute))
	p := newProm(t, s.Series()...)
	p.run(to+10*time.Minute, p.stored(checkout("eu")))
	slices := func(length, missing string) slo.Indicator {
		return slo.Indicator{TimeSlice: &slo.TimeSlice{
			Query: `sum(rate(http_requests_total{code="500"}[{{.window}}]))`, Op: "lt", Value: 1, Slice: length,
			Missing: missing,
		}}
	}
	for name, indicator := range map[string]slo.Indicator{
		"minutes": slices("1m", slo.MissingGood), "five minutes": slices("5m", slo.MissingBad),
		"composite": {Composite: &slo.Composite{Parts: []slo.Part{{Name: "shop/checkout"}}}},
	} {
		young := p.stored(checkout("eu", func(s *slo.Spec) {
			s.Name, s.Target, s.Indicator = "shop/young", 50, indicator
		}))
		p.budgetNear(name, p.report(from, to, young)[0], s.Budget(to, to-from, 50))
	}
}

func TestVerdicts(t *testing.T) {
	start := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		days, errors int
		covered      time.Duration
		verdict      Verdict
		budget       float64
	}{
		{30, 100, 10, Met, 0}, {30, 101, 10, Missed, -0.01},
		// Little data can show that a target was missed, and never that it was met.
		{30, 50, 5, Incomplete, 0.5}, {30, 200, 5, Missed, -1},
		// A running month has the budget of all its days.
		{3, 50, 10, OnTrack, 0.95}, {3, 200, 10, OffTrack, 0.8}, {3, 2000, 10, Missed, -1},
	} {
		p := Period{Span: Span{start, start.AddDate(0, 1, 0)}, Until: start.AddDate(0, 0, c.days)}
		row := p.row("", "", sum{
			SLO: SLO{Target: 99.9}, counted: Count{1e5, float64(c.errors)}, length: 10 * day, covered: c.covered * day,
		})
		if row.Verdict != c.verdict || *row.BudgetRemaining != c.budget {
			t.Errorf("%+v gives %s and %v", c, row.Verdict, *row.BudgetRemaining)
		}
	}
}

func TestAReportNeedsNoAlertmanager(t *testing.T) {
	var r Report
	r.Include([]Failure{{Backend: "Alertmanager", Message: "down", Routing: true}, {Backend: "ruler", Message: "down"}})
	if err := r.Err(); err == nil || err.Error() != "ruler: down" {
		t.Errorf("got %v", err)
	}
}

func TestPeriods(t *testing.T) {
	now := time.Date(2026, 12, 10, 12, 0, 30, 0, time.UTC)
	for spec, want := range map[PeriodSpec]string{
		{}:                 "2026-11-10T12:00:00Z 2026-12-10T12:00:00Z",
		{Month: "2026-12"}: "2026-12-01T00:00:00Z 2026-12-10T12:00:00Z running",
		// The clocks go back in that month.
		{Month: "2026-10", TimeZone: "Europe/Berlin"}:          "2026-10-01T00:00:00+02:00 2026-11-01T00:00:00+01:00",
		{Quarter: "2026-Q3"}:                                   "2026-07-01T00:00:00Z 2026-10-01T00:00:00Z",
		{From: "2026-12-01", To: "1d", TimeZone: "Asia/Tokyo"}: "2026-12-01T00:00:00+09:00 2026-12-09T21:00:00+09:00",

		{Month: "2027-01"}:             "January 2027 has not begun",
		{Month: "11"}:                  `--month is "11"`,
		{Quarter: "2026-Q5"}:           `--quarter is "2026-Q5"`,
		{Month: "2026-11", From: "1d"}: "give only one",
		{From: "1d", To: "2d"}:         "--from must be from 1m to 400d before --to",
		{To: "2027-01-01"}:             "--to is in the future",
		{TimeZone: "Berlin"}:           `--time-zone is "Berlin"`,
	} {
		p, err := spec.Period(now)
		got := p.From.Format(time.RFC3339) + " " + p.Until.Format(time.RFC3339)
		if p.Running() {
			got += " running"
		}
		if err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v gives %s and %v, want %s", spec, got, err, want)
		}
	}
}

func TestCSVHasNoFormula(t *testing.T) {
	var out strings.Builder
	err := Report{Rows: []Row{{SLO: ` =1+1;@a`, Cluster: "-eu", BudgetRemaining: new(-0.5)}}}.WriteCSV(&out)
	if want := "\n\" '=1+1;'@a\",'-eu,0,0,0,,-0.5,"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("want %q in %q: %v", want, &out, err)
	}
}
