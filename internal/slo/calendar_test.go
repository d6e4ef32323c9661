package slo_test

import (
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func calendar(period, zone string) func(*slo.Spec) {
	return func(s *slo.Spec) { s.Calendar = &slo.Calendar{Period: period, TimeZone: zone} }
}

// bornAt starts a simulation at a later moment, with an SLO that is new then.
func bornAt(t *testing.T, born time.Duration, service sim.Service, spec slo.Spec, windows ...window) prom {
	t.Helper()
	p := newProm(t, service.Series()...)
	p.Jump(born - 10*minute)
	p.must(p.Pause(born))
	p.loadWith(spec, windows...)
	p.run(born + 3*minute)
	return p
}

func TestAMonthEndsDuringAnOutage(t *testing.T) {
	t.Parallel()
	// February 2028 has 29 days, and India is five and a half hours ahead.
	boundary := moment(t, "2028-01-31T18:30:00Z")
	for name, c := range map[string]struct{ phase, before, after time.Duration }{
		"on the minute":             {0, 15 * minute, 10 * minute},
		"late in the minute":        {53 * time.Second, 15 * minute, 10 * minute},
		"that has only just begun":  {29 * time.Second, 2 * minute, 10 * minute},
		"that begins with the next": {53 * time.Second, 0, 10 * minute},
		"that has only just ended":  {7 * time.Second, 15 * minute, -2 * minute},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			born, service := boundary-hour, steady(0, stretch{boundary - c.before, boundary + c.after})
			spec := checkout(calendar("Month", "Asia/Kolkata"))
			p := bornAt(t, born, service, spec)
			p.Phase = c.phase
			p.quickly(boundary - 18*minute)
			p.run(boundary - time.Second)
			p.budgetNear("", func() float64 { return trueBudget(service, stretch{born, p.Now}, 31*day, 99.9) }, loose)()
			pages := p.firing("severity", "critical")

			truth := func() float64 { return trueBudget(service, stretch{boundary, p.Now}, 29*day, 99.9) }
			p.run(boundary+15*minute, p.budgetNear("", truth, loose), func() {
				now := p.firing("severity", "critical")
				if len(pages) > 0 && (len(now) != 1 || !now[0].ActiveAt.Equal(pages[0].ActiveAt)) {
					t.Fatalf("the page ends or restarts at %s", p.Now-boundary)
				}
			})
			p.run(p.Now+2*minute, p.budgetNear("", truth, tight))
			p.coverageNear(spec, 1, 0.01)
			if got := p.reading(spec).PeriodEnd; !got.Equal(simEpoch.Add(boundary + 29*day)) {
				t.Errorf("the period ends at %s", got)
			}
		})
	}
}

func TestANewCalendarHasABudgetWheneverTheRulerRuns(t *testing.T) {
	t.Parallel()
	for _, interval := range []time.Duration{minute, 20 * time.Second} {
		p := newProm(t, steady(0, stretch{hour + 5*minute, hour + 10*minute}).Series()...)
		p.Interval, p.Phase = interval, 13*time.Second
		p.must(p.Pause(hour))
		p.load(checkout(calendar("Week", ""), target(99)))
		p.run(hour + 4*minute)
		p.near(slo.BudgetSeries, 1, 0)
		p.run(hour + 17*minute)
		p.near(slo.BudgetSeries, 1-5/(7*24*60*0.01), tight)
	}
}

// A day shows a change of the clocks most: one hour is 4 % of it. The flag -month takes the month.
func TestACalendarAcrossBothClockChanges(t *testing.T) {
	t.Parallel()
	periods := map[string][2]string{
		"spring": {"2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"},
		"autumn": {"2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"},
	}
	spec := checkout(calendar("Day", "Europe/Berlin"), target(97))
	if *wholeMonth {
		periods = map[string][2]string{
			"spring": {"2026-02-28T23:00:00Z", "2026-03-31T22:00:00Z"},
			"autumn": {"2026-09-30T22:00:00Z", "2026-10-31T23:00:00Z"},
		}
		spec = checkout(calendar("Month", "Europe/Berlin"))
	}
	for name, bounds := range periods {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			period := stretch{moment(t, bounds[0]), moment(t, bounds[1])}
			outages := []stretch{
				{period.from - 20*minute, period.from - 10*minute}, {period.from + 10*minute, period.from + 40*minute},
				{period.until - 30*minute, period.until - 20*minute},
			}
			service := steady(0.3*(1-spec.Target/100), outages...)
			service.Rate = func(at time.Duration) float64 { return 40 + sim.Between(6*hour, 20*hour, 60)(at%day) }
			p := bornAt(t, period.from-hour, service, spec)
			check := p.budgetNear("", func() float64 {
				return trueBudget(service, stretch{period.from, p.Now}, period.until-period.from, spec.Target)
			}, tight)
			moments := append(edgesOf(outages...), period.from)
			for _, at := range []time.Duration{period.from + hour, period.from + 12*hour, period.until - minute} {
				p.quickly(at, moments...)
				check()
			}
			p.run(period.until)
			p.near(slo.BudgetSeries, 1, tight)
		})
	}
}

func TestAPeriodBeginsWhileTheRulerIsDown(t *testing.T) {
	t.Parallel()
	boundary := moment(t, "2026-02-01T00:00:00Z")
	outages := []stretch{
		{boundary - 50*minute, boundary - 30*minute}, {boundary + 2*hour, boundary + 2*hour + 10*minute},
	}
	p := bornAt(t, boundary-hour, steady(0, outages...), checkout(calendar("Month", "")))
	p.run(boundary - 20*minute)
	p.must(p.Pause(boundary + hour))
	p.run(p.Now + minute)
	p.none(slo.BudgetSeries + " < 1")
	p.run(p.Now + minute)
	p.near(slo.BudgetSeries, 1, 0)

	// A later pause keeps the start.
	p.quickly(outages[1].until+10*minute, edgesOf(outages...)...)
	p.must(p.Pause(p.Now + 5*hour))
	p.run(p.Now + 2*minute)
	p.near(slo.BudgetSeries, 1-10/(28*24*60*0.001), tight)

	// So does an edit of the time zone.
	p.loadWith(checkout(calendar("Month", "America/Sao_Paulo")))
	p.run(p.Now+3*minute, func() { p.near(slo.BudgetSeries, 1-10/(28*24*60*0.001), tight) })
}

func TestMaintenanceAcrossTheStartOfAPeriod(t *testing.T) {
	t.Parallel()
	boundary := moment(t, "2026-02-01T00:00:00Z")
	planned := stretch{boundary - 20*minute, boundary + 10*minute}
	service := steady(0, stretch{planned.from, planned.until + 10*minute})
	p := bornAt(t, boundary-30*minute, service, checkout(calendar("Month", "")), once(planned)...)
	p.run(planned.until, p.silent, func() { p.near(slo.BudgetSeries, 1, tight) })
	p.run(planned.until + 17*minute)
	p.budgetNear("", func() float64 { return trueBudget(service, stretch{boundary, p.Now}, 28*day, 99.9, planned) },
		tight)()
}

func TestEveryCalendarPagesWithinMinutes(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for _, period := range []string{"Day", "Week", "Month", "Quarter", "Year"} {
		p := newProm(t, outage(1, start, month, 1).Series()...)
		p.load(checkout(calendar(period, "Australia/Lord_Howe")))
		p.skip(start - minute)
		p.run(start, p.silent)
		p.pageAfter(start, 2*minute)
	}
}
