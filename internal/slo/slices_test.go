package slo_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// latencyGauge shows at each scrape how the half minute before it went.
func latencyGauge(slow, missing, idle []stretch) *sim.Series {
	return &sim.Series{
		Labels: labels.FromStrings("__name__", "p95", "cluster", "eu"),
		Value: func(at time.Duration) (float64, bool) {
			switch at -= sim.ScrapeInterval; {
			case within(at, slow...):
				return 0.5, true
			case within(at, idle...):
				return math.NaN(), true
			}
			return 0.1, !within(at, missing...)
		},
	}
}

func sliced(slice, missing string) func(*slo.Spec) {
	return func(s *slo.Spec) {
		s.Indicator = slo.Indicator{TimeSlice: &slo.TimeSlice{
			Query: "max(max_over_time(p95[{{.window}}]))", Op: "lt", Value: 0.3, Slice: slice, Missing: missing,
		}}
	}
}

func TestTimeSlicesAreTrue(t *testing.T) {
	t.Parallel()
	slow := []stretch{{hour, hour + 7*minute}, {5 * hour, 5*hour + 30*time.Second}}
	missing, idle := []stretch{{2 * hour, 4 * hour}}, []stretch{{4*hour + 30*minute, 4*hour + 40*minute}}
	for slice, treatments := range map[time.Duration][]string{
		minute: {slo.MissingGood, slo.MissingBad, slo.MissingIgnore}, 2 * minute: {slo.MissingBad},
		10 * minute: {slo.MissingIgnore},
	} {
		for _, treatment := range treatments {
			t.Run(fmt.Sprint(slice, " ", treatment), func(t *testing.T) {
				t.Parallel()
				p := newProm(t, latencyGauge(slow, missing, idle))
				p.load(checkout(oneDay, sliced(slice.String(), treatment)))
				truth := func() float64 {
					bad, expected := 0.0, float64(day/slice)
					for start := time.Duration(0); start+slice <= p.Now; start += slice {
						isSlow, hasData := false, false
						for at := start; at < start+slice; at += sim.ScrapeInterval {
							isSlow, hasData = isSlow || within(at, slow...), hasData || !within(at, missing[0], idle[0])
						}
						if isSlow || !hasData && treatment == slo.MissingBad {
							bad++
						} else if !hasData && treatment == slo.MissingIgnore {
							expected--
						}
					}
					return 1 - bad/expected/0.03
				}
				check := p.budgetNear("", truth, tight)
				p.run(slice + 2*minute)
				p.near(slo.BudgetSeries, 1, 0)
				// These rates read their own series, so only the totals may be evaluated less often.
				for _, at := range []time.Duration{hour + 30*minute, 3 * hour, 5*hour + 30*minute} {
					for p.Now < at-3*minute {
						p.must(p.Skip(t.Context(), p.Now+minute,
							sim.Shortcut{Bulk: bothRates, Stepwise: slo.TotalsSeries}))
					}
					if p.run(at); at != 3*hour {
						check()
					} else if len(p.firing("alertname", slo.AbsentAlert)) != 1 ||
						p.paging() != (treatment == slo.MissingBad) {
						t.Errorf("without data, the alerts are %v", p.Firing())
					}
				}
				p.allFinite()
			})
		}
	}
}

func TestOneBadSliceNeverPagesAndAnOutageDoes(t *testing.T) {
	t.Parallel()
	const start = 2 * hour
	for name, c := range map[string]struct {
		edit                   func(*slo.Spec)
		slice, interval, limit time.Duration
		missing                []stretch
	}{
		"99.9":             {func(*slo.Spec) {}, minute, minute, 3 * minute, nil},
		"99.999":           {target(99.999), minute, minute, 3 * minute, nil},
		"over a day":       {func(s *slo.Spec) { s.Window = "1d" }, minute, 30 * time.Second, 3 * minute, nil},
		"of five minutes":  {func(*slo.Spec) {}, 5 * minute, minute, 12 * minute, nil},
		"after idle hours": {func(*slo.Spec) {}, minute, minute, 3 * minute, []stretch{{10 * minute, start}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			again := start + 7*hour
			p := newProm(t, latencyGauge([]stretch{{start, start + c.slice}, {again, month}}, c.missing, nil))
			p.Interval = c.interval
			p.load(checkout(c.edit, sliced(c.slice.String(), slo.MissingIgnore)))
			p.skip(start)
			p.run(start+c.slice+8*minute, func() {
				if p.paging() {
					t.Fatalf("one slice pages, with a burn rate of %v", p.firing("severity", "critical")[0].Value)
				}
			})
			p.skip(again)
			p.pageAfter(again, c.limit)
		})
	}
}

func TestTimeSlicesInMaintenance(t *testing.T) {
	t.Parallel()
	for _, slice := range []time.Duration{minute, 10 * minute} {
		planned, after := stretch{40 * minute, hour}, stretch{hour, hour + 20*minute}
		p := newProm(t, latencyGauge([]stretch{planned, after}, nil, nil))
		p.Phase = 7 * time.Second
		p.loadWith(checkout(sliced(slice.String(), "")), once(planned)...)
		p.run(planned.until, p.silent)
		p.run(after.until + 2*slice + 8*minute)
		p.near(slo.BudgetSeries, 1-20/43.2, tight)
	}
}

func TestTimeSlicesInACalendar(t *testing.T) {
	t.Parallel()
	boundary := moment(t, "2026-02-01T00:00:00Z")
	p := newProm(t, latencyGauge([]stretch{{boundary - 10*minute, boundary + 10*minute}}, nil, nil))
	p.Phase = 55 * time.Second
	p.Jump(boundary - 20*minute)
	p.load(checkout(sliced("", ""), calendar("Month", "")))
	p.run(boundary + 17*minute)
	p.near(slo.BudgetSeries, 1-10/(28*24*60*0.001), tight)
}
