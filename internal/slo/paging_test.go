package slo_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func outage(pods int, from, until time.Duration, failing float64) sim.Service {
	return sim.Service{Pods: pods, Labels: inEU, Rate: sim.Constant(100), Failing: sim.Between(from, until, failing)}
}

func TestPagesInTime(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for _, c := range []struct {
		failing        float64
		earliest, want time.Duration
	}{{1, minute, 2 * minute}, {0.1, 8 * minute, 9 * minute}, {0.01, 214 * minute, 216 * minute}} {
		for name, setup := range map[string]func(*sim.Service, *slo.Spec, *time.Duration){
			"recorded":                 func(*sim.Service, *slo.Spec, *time.Duration) {},
			"with no error series yet": func(s *sim.Service, _ *slo.Spec, _ *time.Duration) { s.LazyErrors = true },
			"in a 30s group":           func(_ *sim.Service, _ *slo.Spec, interval *time.Duration) { *interval = 30 * time.Second },
		} {
			t.Run(fmt.Sprint(c.failing, " ", name), func(t *testing.T) {
				t.Parallel()
				service, spec, interval := outage(50, start, month, c.failing), checkout(), minute
				setup(&service, &spec, &interval)
				p := newProm(t, service.Series()...)
				p.Interval = interval
				p.load(spec)
				p.skip(start)
				if got := p.pageAfter(start, c.want); got < c.earliest {
					t.Errorf("paged after %s, before the budget had burnt (%s)", got, c.earliest)
				}
			})
		}
	}
}

// A ruler evaluates each group at its own offset into the minute.
func TestPagesInTimeAtAnyPhase(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for _, phase := range []time.Duration{time.Millisecond, 13 * time.Second, 30 * time.Second, 59 * time.Second} {
		for failing, want := range map[float64]time.Duration{1: 2 * minute, 0.1: 9 * minute, 0.01: 216 * minute} {
			p := newProm(t, outage(1, start, month, failing).Series()...)
			p.Phase = phase
			p.load(checkout())
			p.skip(start)
			p.pageAfter(start, want+phase)
		}
	}
}

func TestBlipNeverPages(t *testing.T) {
	t.Parallel()
	for name, born := range map[string]time.Duration{"new service": 0, "new SLO on an old service": hour} {
		for _, phase := range []time.Duration{0, 13 * time.Second, 30 * time.Second} {
			t.Run(fmt.Sprint(name, " at phase ", phase), func(t *testing.T) {
				t.Parallel()
				for _, halves := range []time.Duration{0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 20, 61, 110, 131, 900} {
					at := born + halves*30*time.Second
					p := newProm(t, outage(1, at, at+30*time.Second, 1).Series()...)
					p.Phase = phase
					p.skip(born)
					p.load(checkout())
					p.skip(max(born, at-10*minute))
					p.run(at+10*minute, func() {
						if alerts := p.firing("alertname", slo.BurnAlert); len(alerts) > 0 {
							t.Fatalf("a blip at the age of %s fires %v at %s, with burn rate %v", at-born, alerts[0].Labels, p.Now-at, alerts[0].Value)
						}
					})
				}
			})
		}
	}
}

func TestYoungSLOPagesOnARealOutage(t *testing.T) {
	t.Parallel()
	for _, born := range []time.Duration{0, hour} {
		for _, age := range []time.Duration{0, minute, 2 * minute, 3 * minute, 10 * minute} {
			p := newProm(t, outage(50, born+age, month, 1).Series()...)
			p.skip(born)
			p.load(checkout())
			p.run(born + age)
			// With no history at all, it takes one more evaluation to be sure.
			limit := 2 * minute
			if born > 0 && age < 2*minute {
				limit = 3 * minute
			}
			p.pageAfter(born+age, limit)
		}
	}
}

func TestPageEndsSoonAfterTheOutage(t *testing.T) {
	t.Parallel()
	p := newProm(t, outage(1, 7*hour, 7*hour+90*time.Second, 1).Series()...)
	p.load(checkout())
	p.skip(7 * hour)
	p.pageAfter(7*hour, 2*minute)
	if p.run(7*hour + 7*minute); p.paging() {
		t.Error("still paging after the short window has cleared")
	}
}

func TestSlowBurnRaisesATicketOnly(t *testing.T) {
	t.Parallel()
	// A burn rate of 4 spends a tenth of the budget in 18 hours.
	const start = 3 * day
	p := newProm(t, outage(1, start, month, 0.004).Series()...)
	p.load(checkout())
	p.skip(start + 17*hour + 45*minute)
	if p.run(p.Now + minute); len(p.Firing()) > 0 {
		t.Errorf("fires early: %v", p.Firing()[0].Labels)
	}
	if p.run(start + 18*hour + 5*minute); len(p.firing("severity", "warning")) != 1 || p.paging() {
		t.Errorf("want one ticket and no page, have %d alerts", len(p.Firing()))
	}
}

func TestEveryWindowAndTargetPages(t *testing.T) {
	t.Parallel()
	for window, limit := range map[string]time.Duration{"1d": 2, "7d": 2, "2w": 2, "28d": 2, "45d": 3, "90d": 4} {
		for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
			p := newProm(t, outage(1, day, month, 1).Series()...)
			p.load(checkout(func(s *slo.Spec) { s.Window, s.Accuracy = window, accuracy }))
			p.skip(day - 2*minute)
			if p.run(day); len(p.Firing()) > 0 {
				t.Errorf("%s %s fires with no errors", window, accuracy)
			}
			p.pageAfter(day, limit*minute)
		}
	}

	// At 80 %, the standard burn rates would need more errors than events.
	p := newProm(t, outage(1, day, month, 1).Series()...)
	p.load(checkout(func(s *slo.Spec) { s.Target = 80 }))
	p.skip(day)
	p.pageAfter(day, hour)
}

func TestCustomWindows(t *testing.T) {
	t.Parallel()
	// At 10 % errors, 1 % of the budget goes in 4.3 minutes.
	p := newProm(t, outage(1, hour, month, 0.1).Series()...)
	p.load(checkout(func(s *slo.Spec) {
		s.Alerting.Page.Windows = []slo.BurnWindow{{Short: "5m", Long: "20m", BudgetPercent: 1}}
	}))
	p.skip(hour)
	if got := p.pageAfter(hour, 5*minute); got < 4*minute {
		t.Errorf("paged after %s", got)
	}
}

func TestMinErrors(t *testing.T) {
	t.Parallel()
	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		for failures, pages := range map[time.Duration]bool{4: false, 5: true} {
			// One request a minute.
			service := outage(1, 2*hour, 2*hour+failures*minute, 1)
			service.Rate = sim.Constant(1.0 / 60)
			p := newProm(t, service.Series()...)
			p.load(checkout(func(s *slo.Spec) { s.Alerting.MinErrors, s.Accuracy = 5, accuracy }))
			p.skip(2 * hour)
			paged := false
			if p.run(3*hour, func() { paged = paged || p.paging() }); paged != pages {
				t.Errorf("%s with %d errors and minErrors 5: paged = %v", accuracy, failures, paged)
			}
		}
	}
}
