package slo_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestPagesInTime(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for _, c := range []struct {
		failing        float64
		earliest, want time.Duration
	}{{1, minute, 2 * minute}, {0.1, 8 * minute, 9 * minute}, {0.01, 214 * minute, 216 * minute}} {
		for name, setup := range map[string]struct {
			lazyErrors bool
			window     string
			interval   time.Duration
		}{
			"recorded":                 {},
			"with no error series yet": {lazyErrors: true},
			"in a 30s group":           {interval: 30 * time.Second},
			"over 366 days":            {window: "366d"},
		} {
			t.Run(fmt.Sprint(c.failing, " ", name), func(t *testing.T) {
				t.Parallel()
				service := outage(2, start, month, c.failing)
				service.LazyErrors = setup.lazyErrors
				p := newProm(t, service.Series()...)
				p.Interval = cmp.Or(setup.interval, minute)
				p.load(checkout(func(s *slo.Spec) { s.Window = setup.window }))
				p.skip(max(start, start+c.earliest-5*minute))
				if got := p.pageAfter(start, c.want); got < c.earliest {
					t.Errorf("paged after %s, before the budget had burnt (%s)", got, c.earliest)
				}
			})
		}
	}
}

// In Grafana and vmalert, each rule sees what the others recorded a minute ago.
func TestPagesAtMostAMinuteAfterTheReleasedRulesWhereRulesLag(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for failing, earliest := range map[float64]time.Duration{1: 0, 0.1: 5 * minute, 0.01: 210 * minute} {
		for _, phase := range []time.Duration{0, 13 * time.Second, 45 * time.Second} {
			pageAfter := func(b rules.Block) time.Duration {
				p := newProm(t, outage(1, start, month, failing).Series()...)
				p.Lag, p.Phase = minute, phase
				p.must(p.Load(groupOf(b)))
				p.skip(start + earliest - 2*minute)
				return p.pageAfter(start, earliest+15*minute)
			}
			theirs, ours := pageAfter(released(t, "30d")), pageAfter(generate(t, checkout()))
			t.Logf("at %v errors, the released rules page after %s, and ours after %s", failing, theirs, ours)
			if ours > theirs+minute || ours <= earliest {
				t.Error("ours are too late, or too early")
			}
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
			p.skip(start + want - 2*minute)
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
				for _, halves := range []time.Duration{0, 1, 2, 3, 4, 5, 6, 7, 11, 20, 61, 131, 900} {
					at := born + halves*30*time.Second
					p := newProm(t, outage(1, at, at+30*time.Second, 1).Series()...)
					p.Phase = phase
					p.skip(born)
					p.load(checkout())
					p.skip(max(born, at-2*minute))
					p.run(at+7*minute, func() {
						if alerts := p.firing("alertname", slo.BurnAlert); len(alerts) > 0 {
							t.Fatalf("a blip at the age of %s fires %v at %s, with burn rate %v",
								at-born, alerts[0].Labels, p.Now-at, alerts[0].Value)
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
			p := newProm(t, outage(2, born+age, month, 1).Series()...)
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
	const start = 7 * hour
	p := newProm(t, outage(1, start, month, 0.004).Series()...)
	p.load(checkout())
	p.skipWithTotals(start + 17*hour + 45*minute)
	if p.run(p.Now + minute); len(p.Firing()) > 0 {
		t.Errorf("fires early: %v", p.Firing()[0].Labels)
	}
	if p.run(start + 18*hour + 5*minute); len(p.firing("severity", "warning")) != 1 || p.paging() {
		t.Errorf("want one ticket and no page, have %d alerts", len(p.Firing()))
	}
}

func TestEveryWindowAndTargetPages(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for _, window := range []string{"1d", "7d", "2w", "28d", "45d", "90d"} {
		for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
			p := newProm(t, outage(1, start, month, 1).Series()...)
			p.load(checkout(func(s *slo.Spec) { s.Window, s.Accuracy = window, accuracy }))
			p.skip(start - minute)
			if p.run(start); len(p.Firing()) > 0 {
				t.Errorf("%s %s fires with no errors", window, accuracy)
			}
			p.pageAfter(start, 2*minute)
		}
	}

	// At 80 %, the standard burn rates would need more errors than events.
	p := newProm(t, outage(1, start, month, 1).Series()...)
	p.load(checkout(target(80)))
	p.skip(start + 50*minute)
	p.pageAfter(start, hour)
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
			if p.run(2*hour+15*minute, func() { paged = paged || p.paging() }); paged != pages {
				t.Errorf("%s with %d errors and minErrors 5: paged = %v", accuracy, failures, paged)
			}
		}
	}
}

func TestPageSurvivesTheLossOfLongTermStorage(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	for name, edit := range map[string]func(*slo.Spec){
		"30d":       func(*slo.Spec) {},
		"366d":      func(s *slo.Spec) { s.Window = "366d" },
		"groupBy":   groupBy("pod"),
		"minErrors": func(s *slo.Spec) { s.Alerting.MinErrors = 5 },
		"Exact":     exact,
		"upgraded":  func(s *slo.Spec) { s.HasOlderRates = true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProm(t, outage(1, start, start+10*minute, 1).Series()...)
			p.load(checkout(edit))
			p.skip(start - 20*minute)
			p.run(start - 17*minute)
			p.FailsBeyond = 12 * hour
			for p.Now < start+20*minute {
				err := p.Step(t.Context())
				if text := fmt.Sprint(err); strings.Contains(text, "\n") || !strings.HasPrefix(text, slo.TotalsSeries) {
					t.Fatalf("want only the totals to fail, have %v", err)
				}
				if p.Now == start+2*minute && !p.paging() {
					t.Error("no page")
				}
			}
			p.none(slo.BudgetSeries)

			// The outage is not lost to the budget.
			p.FailsBeyond = 0
			p.run(p.Now + 3*minute)
			allowed := map[bool]float64{false: 43.2, true: 43.2 * 366 / 30}[name == "366d"]
			p.near(slo.BudgetSeries, 1-10/allowed, 0.01)
		})
	}
}

func TestPageKeepsItsLabelsWhenAnotherWindowTakesOver(t *testing.T) {
	t.Parallel()
	const start = 7 * hour
	p := newProm(t, outage(1, start, start+5*minute, 1).Series()...)
	p.load(checkout())
	p.skip(start)
	p.pageAfter(start, 2*minute)
	first := p.firing("severity", "critical")[0]
	var windows []string
	p.run(start+20*minute, func() {
		pages := p.firing("severity", "critical")
		if len(pages) != 1 || !pages[0].ActiveAt.Equal(first.ActiveAt) || pages[0].Labels.Has(slo.WindowLabel) {
			t.Fatalf("at %s the pages are %v", p.Now, pages)
		}
		windows = append(windows, pages[0].Annotations.Get("window"))
	})
	if got := slices.Compact(windows); !slices.Equal(got, []string{"1h", "6h"}) {
		t.Errorf("the windows were %v", got)
	}
}
