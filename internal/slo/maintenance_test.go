package slo_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func steady(share float64, outages ...stretch) sim.Service {
	return sim.Service{Pods: 1, Labels: inEU, Rate: sim.Constant(100), Failing: failing(share, outages...)}
}

// budgetOutside is the true budget of a rolling window.
func (p prom) budgetOutside(
	s sim.Service, length time.Duration, target float64, maintenance ...stretch,
) func() float64 {
	return func() float64 {
		return trueBudget(s, stretch{max(p.Now-length, 0), p.Now}, length, target, maintenance...)
	}
}

func TestAnOutageInMaintenanceCostsNothing(t *testing.T) {
	t.Parallel()
	for _, phase := range []time.Duration{0, 13 * time.Second, 59 * time.Second} {
		t.Run(phase.String(), func(t *testing.T) {
			t.Parallel()
			planned := stretch{2 * hour, 2*hour + 20*minute}
			service := steady(0.0003, planned)
			p := newProm(t, service.Series()...)
			p.Phase = phase
			p.loadWith(checkout(), once(planned)...)
			p.quickly(planned.from - 3*minute)
			p.run(planned.until+15*minute, p.silent,
				p.budgetNear("", p.budgetOutside(service, month, 99.9, planned), tight))
			p.near(slo.MaintenanceErrorsSeries, 20*60*100, 1500)
			if r := p.reading(checkout()); *r.BurnRate > 0.3 {
				t.Errorf("the status has a burn rate of %v", *r.BurnRate)
			}
		})
	}
}

func TestAnOutageThatOutlastsItsMaintenancePages(t *testing.T) {
	t.Parallel()
	for _, phase := range []time.Duration{0, 41 * time.Second} {
		t.Run(phase.String(), func(t *testing.T) {
			t.Parallel()
			planned := stretch{hour, hour + 15*minute}
			service := steady(0, stretch{planned.from + 5*minute, planned.until + 12*minute})
			p := newProm(t, service.Series()...)
			p.Phase = phase
			p.loadWith(checkout(), once(planned)...)
			p.quickly(planned.from - 3*minute)
			p.run(planned.until, p.silent)
			p.pageAfter(planned.until, 6*minute+phase)
			p.run(planned.until + 18*minute)
			p.run(p.Now+3*minute, p.budgetNear("", p.budgetOutside(service, month, 99.9, planned), tight))
		})
	}
}

func TestMaintenanceDeclaredAWeekLate(t *testing.T) {
	t.Parallel()
	tr := newTrial(t)
	tr.service.Rate = tr.daily(100, 40)
	// The outage began before the maintenance, and another has nothing to do with it.
	late := stretch{tr.days(24) + 20*minute, tr.days(24) + 50*minute}
	outages := []stretch{{late.from - 6*minute, late.until - 10*minute}, {tr.days(27), tr.days(27) + 5*minute}}
	tr.service.Failing = failing(0.3*tr.allowed(), outages...)
	p := newProm(t, tr.service.Series()...)
	p.loadWith(tr.spec)
	p.quickly(tr.days(31), append(edgesOf(append(outages, late)...), late.from+10*minute)...)
	whole := p.budgetNear("", p.budgetOutside(tr.service, tr.window, tr.spec.Target), tight)
	excused := p.budgetNear("", p.budgetOutside(tr.service, tr.window, tr.spec.Target, late), tight)
	whole()

	p.loadWith(tr.spec, once(late)...)
	p.run(p.Now + minute)
	p.run(p.Now+2*minute, excused)

	p.loadWith(tr.spec)
	p.run(p.Now + minute)
	p.run(p.Now+2*minute, whole)

	// As the maintenance leaves the window, it takes nothing else with it.
	p.loadWith(tr.spec, once(late)...)
	p.quickly(tr.window + late.from + 25*minute)
	p.run(p.Now+10*minute, excused)
}

func TestDeclaringMaintenanceEndsItsAlerts(t *testing.T) {
	t.Parallel()
	late := stretch{hour, hour + 20*minute}
	p := newProm(t, steady(0, late).Series()...)
	p.loadWith(checkout())
	p.quickly(late.until+10*minute, late.from, late.until)
	if len(p.firing("alertname", slo.BurnAlert)) != 2 {
		t.Fatalf("want a page and a ticket, have %d alerts", len(p.Firing()))
	}
	p.loadWith(checkout(), once(late)...)
	p.run(p.Now + 2*minute)
	p.silent()
	p.loadWith(checkout())
	p.pageAfter(p.Now, 2*minute)
}

// After two hours without events that count, 30 seconds are no larger a share of the hour.
func TestABlipAfterMaintenanceDoesNotPage(t *testing.T) {
	t.Parallel()
	planned := stretch{hour, 3 * hour}
	blip := stretch{planned.until + 7*minute, planned.until + 7*minute + 30*time.Second}
	p := newProm(t, steady(0, planned, blip).Series()...)
	p.loadWith(checkout(), once(planned)...)
	p.quickly(planned.until, planned.from)
	p.run(blip.until+7*minute, p.silent)
}

func TestMaintenanceRestartsNoAlert(t *testing.T) {
	t.Parallel()
	p := newProm(t, steady(0, stretch{hour, day}).Series()...)
	p.loadWith(checkout())
	p.quickly(hour + 10*minute)
	since := p.firing("severity", "critical")[0].ActiveAt
	p.loadWith(checkout(), once(stretch{0, 30 * minute}, stretch{5 * hour, 6 * hour})...)
	p.run(p.Now+3*minute, func() {
		if pages := p.firing("severity", "critical"); len(pages) != 1 || !pages[0].ActiveAt.Equal(since) {
			t.Fatalf("at %s the pages are %v", p.Now, pages)
		}
	})
}

func TestOverlapsCountOnce(t *testing.T) {
	t.Parallel()
	at := func(from, until time.Duration) stretch { return stretch{hour + from*minute, hour + until*minute} }
	for name, windows := range map[string][]stretch{
		"the same time":             {at(10, 30), at(10, 30)},
		"one within another":        {at(15, 20), at(10, 40)},
		"two overlap, and one more": {at(20, 35), at(10, 25), at(45, 50)},
		"back to back":              {at(25, 40), at(10, 25), at(40, 50)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			service := steady(0, at(0, 60))
			p := newProm(t, service.Series()...)
			p.loadWith(checkout())
			p.quickly(hour - 2*minute)
			p.run(2*hour + 6*minute)
			p.loadWith(checkout(), once(windows...)...)
			p.run(p.Now + minute)
			p.run(p.Now+minute, p.budgetNear("", p.budgetOutside(service, month, 99.9, windows...), tight))
		})
	}
}

func TestRecurringMaintenance(t *testing.T) {
	t.Parallel()
	var each []stretch
	for from := 2 * hour; from < 2*day; from += 8 * hour {
		each = append(each, stretch{from, from + hour})
	}
	// The first occurrence leaves the window before the end, and the rules are never renewed.
	service := steady(0.009, each...)
	p := newProm(t, service.Series()...)
	p.loadWith(checkout(oneDay), window{each[0], "FREQ=DAILY;BYHOUR=2,10,18"})
	p.quickly(each[3].from-3*minute, edgesOf(each...)...)
	p.run(each[3].from+10*minute, p.silent)
	p.quickly(each[3].until+20*minute, each[3].until)
	p.run(p.Now+2*minute, p.silent, p.budgetNear("", p.budgetOutside(service, day, 97, each...), tight))
}

func TestMaintenanceWhenTheRecordHasGaps(t *testing.T) {
	t.Parallel()
	planned, later := stretch{hour, 2 * hour}, stretch{3 * hour, 3*hour + 10*minute}
	for name, before := range map[string]func(prom){
		"the SLO is created meanwhile": func(p prom) {
			p.must(p.Pause(planned.from + 30*minute))
			p.loadWith(checkout(), once(planned)...)
			p.run(p.Now + 2*minute)
			p.run(p.Now+5*minute, p.silent)
		},
		"the ruler is down at the start": func(p prom) {
			p.loadWith(checkout(), once(planned)...)
			p.quickly(planned.from - 20*minute)
			p.must(p.Pause(planned.from + 20*minute))
		},
		"the ruler is down at the end": func(p prom) {
			p.loadWith(checkout(), once(planned)...)
			p.quickly(planned.from+20*minute, planned.from)
			p.must(p.Pause(planned.until + 20*minute))
		},
		"the store forgets it": func(p prom) {
			p.loadWith(checkout(), once(planned)...)
			p.quickly(planned.until+8*minute, planned.from, planned.until)
			p.Retention = 30 * minute
			p.run(later.from)
		},
		"the SLO sums its older rates": func(p prom) {
			p.loadWith(checkout(func(s *slo.Spec) { s.HasOlderRates = true }), once(planned)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProm(t, steady(0, planned, later).Series()...)
			before(p)
			if p.Retention > 0 {
				p.run(later.until + 8*minute)
			}
			p.quickly(later.until+8*minute, edgesOf(planned, later)...)
			p.budgetNear("", func() float64 { return 1 - 10/43.2 }, 2*tight)()
		})
	}
}

func TestMaintenanceKeepsToItsClusterAndItsSLOs(t *testing.T) {
	t.Parallel()
	planned := stretch{10 * minute, 30 * minute}
	us := steady(0, planned)
	us.Labels = inUS
	other := checkout(func(s *slo.Spec) { s.Name = "shop/other" })
	for cluster, want := range map[string][]string{
		"eu": {"shop/checkout us", "shop/other eu"},
		"":   {"shop/other eu"},
	} {
		p := newProm(t, slices.Concat(steady(0, planned).Series(), us.Series())...)
		covered, err := slo.Cover(checkout(groupBy("pod")))
		p.must(err)
		// With so many names, the edges are looked up by their common beginning.
		m := slo.Maintenance{Name: "shop/w", Cluster: slo.Cluster{Name: cluster, Label: "cluster"}, Now: p.Time()}
		for i := range 20 {
			m.SLOs = append(m.SLOs, covered)
			covered.Name = fmt.Sprint("shop/unknown-", i)
		}
		m.Schedule, err = slo.NewSchedule(simEpoch.Add(planned.from), "20m", "", "")
		p.must(err)
		b, err := slo.GenerateMaintenance(m)
		p.must(err)
		p.must(p.Load(groupOf(generate(t, checkout(groupBy("pod"))).For([]string{"eu", "us"}), generate(t, other), b)))
		p.run(20 * minute)
		var got []string
		for _, a := range p.firing("severity", "critical") {
			got = append(got, a.Labels.Get("slo")+" "+a.Labels.Get("cluster"))
		}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("with a window for the cluster %q, the pages differ:\n%s", cluster, diff)
		}
		p.near(slo.BudgetSeries+`{slo="shop/checkout",cluster="eu"}`, 1, tight)
		p.near(slo.BudgetSeries+`{slo="shop/other"}`, 1-10/43.2, loose)
		p.none(slo.MaintenanceEdgeSeries + `{slo="shop/other"}`)
	}
}

func TestSchedules(t *testing.T) {
	t.Parallel()
	start := simEpoch.Add(moment(t, "2026-03-21T01:00:00Z"))
	s, err := slo.NewSchedule(start, "2h", "FREQ=WEEKLY;BYDAY=SA;COUNT=3", "Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	spans, err := s.Between(start, start.AddDate(1, 0, 0))
	var got []string
	for _, o := range spans {
		got = append(got, o.Start.Format("01-02 15:04")+o.End.Format("-15:04"))
	}
	// It stays at 02:00 in Berlin when summer time begins.
	want := []string{"03-21 01:00-03:00", "03-28 01:00-03:00", "04-04 00:00-02:00"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}

	for _, c := range []struct{ duration, rule, zone, want string }{
		{"0", "", "", "duration: is"},
		{"90s", "", "", "duration: is"},
		{"32d", "", "", "duration: is"},
		{"1h", "", "Mars/Olympus", "timeZone: is"},
		{"1h", "FREQ=SECONDLY", "", "rrule: repeats by the hour, minute or second; use FREQ=DAILY"},
		{"1h", "FREQ=HOURLY;INTERVAL=2;BYHOUR=2", "", "rrule: repeats by"},
		{"1h", "every saturday", "", "rrule: cannot be read"},
		{"1h", "FREQ=MONTHLY;BYDAY=53MO", "", "rrule: has a COUNT, INTERVAL or BYDAY"},
		{"1h", "FREQ=DAILY;COUNT=0", "", "rrule: has a COUNT, INTERVAL or BYDAY"},
		{"1h", "FREQ=DAILY;BYHOUR=25", "", "rrule: cannot be used"},
		{"1h", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "", "rrule: gives no time"},
		{"1h", "FREQ=DAILY;UNTIL=20200101T000000Z", "", "rrule: gives no time"},
		{"1m", "FREQ=DAILY;BYHOUR=0,4,8,12,16,20", "", "and the limit is 140; make it rarer"},
	} {
		s, err := slo.NewSchedule(start, c.duration, c.rule, c.zone)
		if covered, _ := slo.Cover(checkout()); err == nil {
			_, err = slo.GenerateMaintenance(slo.Maintenance{Schedule: s, SLOs: []slo.Covered{covered},
				Now: start.Add(month)})
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v gives %v", c, err)
		}
	}
}

func TestAWindowForManySLOsFitsInVictoriaMetrics(t *testing.T) {
	t.Parallel()
	schedule, err := slo.NewSchedule(simEpoch.Add(-2*month), "1h", "FREQ=DAILY", "")
	m := slo.Maintenance{Name: "shop/backup", Cluster: checkout().Cluster, Schedule: schedule, Now: simEpoch}
	covered, _ := slo.Cover(checkout())
	for i := 0; i < 100 && err == nil; i++ {
		covered.Name = fmt.Sprint("shop/availability-", i)
		if m.SLOs = append(m.SLOs, covered); i > 7 && i < 99 {
			continue
		}
		var b rules.Block
		b, err = slo.GenerateMaintenance(m)
		for _, r := range b.Rules {
			if len(r.Expr) > 16<<10 {
				t.Errorf("for %d SLOs, %s has %d bytes", len(m.SLOs), r.Name(), len(r.Expr))
			}
		}
	}
	if err != nil {
		t.Error(err)
	}
}

// Four a day fit for the first days. The user must not learn of the limit weeks later.
func TestAScheduleIsRefusedBeforeItOutgrowsTheLimit(t *testing.T) {
	t.Parallel()
	s, err := slo.NewSchedule(simEpoch, "10m", "FREQ=DAILY;BYHOUR=0,6,12,18", "")
	if covered, _ := slo.Cover(checkout()); err == nil {
		_, err = slo.GenerateMaintenance(slo.Maintenance{Schedule: s, SLOs: []slo.Covered{covered}, Now: simEpoch})
	}
	if !strings.Contains(fmt.Sprint(err), "rrule: gives 232 occurrences") {
		t.Errorf("the error is %v", err)
	}
}
