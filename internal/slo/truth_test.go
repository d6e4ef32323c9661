package slo_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

var wholeMonth = flag.Bool("month", false, "simulate 99.9 % over 30 days, instead of 97 % over one day")

// A trial compares the recorded budget with the true one. Its window is a month in make
// bench-rules, and else a day. In both, the budget is 43.2 minutes of full outage.
type trial struct {
	prom
	spec    slo.Spec
	window  time.Duration
	service sim.Service
	// budget selects the series to compare.
	budget  string
	outages []time.Duration
	// worst has the largest error seen under each tolerance.
	worst map[float64]float64
}

const (
	outageLength = 10*minute + 30*time.Second
	// The budget must be within tight of the truth, or within loose during an outage,
	// on a new SLO, and after two days without the ruler.
	tight, loose = 0.01, 0.05
)

// newTrial has steady traffic whose errors spend 30 % of the budget.
func newTrial(t *testing.T) *trial {
	tr := &trial{spec: checkout(oneDay), window: day, budget: slo.BudgetSeries, worst: map[float64]float64{}}
	if *wholeMonth {
		tr.spec, tr.window = checkout(), month
	}
	tr.t = t
	tr.service = sim.Service{Pods: 2, Labels: inEU, Rate: sim.Constant(100), Failing: sim.Constant(0.3 * tr.allowed())}
	t.Cleanup(func() {
		t.Logf("largest error: %.4f where %v is allowed, %.4f where %v is", tr.worst[tight], tight, tr.worst[loose],
			loose)
	})
	return tr
}

func (tr *trial) allowed() float64 { return 1 - tr.spec.Target/100 }

// days gives as large a share of the window as n days are of a month.
func (tr *trial) days(n float64) time.Duration {
	return time.Duration(n / 30 * float64(tr.window)).Round(minute)
}

// daily gives one value from 06:00 to 22:00, and another at night. A window has 30 such days.
func (tr *trial) daily(daytime, night float64) sim.Profile {
	return func(at time.Duration) float64 {
		if hours := 24 * float64(at%tr.days(1)) / float64(tr.days(1)); hours >= 6 && hours < 22 {
			return daytime
		}
		return night
	}
}

// start adds the outages, and loads the rules at the given time.
func (tr *trial) start(born time.Duration, outages []time.Duration, others ...*sim.Series) {
	background := tr.service.Failing
	tr.service.Failing = func(at time.Duration) float64 {
		if slices.ContainsFunc(outages, func(from time.Duration) bool { return at >= from && at < from+outageLength }) {
			return 1
		}
		return background(at)
	}
	tr.prom, tr.outages = newProm(tr.t, append(tr.service.Series(), others...)...), outages
	tr.must(tr.Pause(born))
	tr.load(tr.spec)
}

// through passes time quickly until just before a moment, and then evaluates every rule for a while.
func (tr *trial) through(moment time.Duration) {
	tr.skipWithTotals(moment - 2*minute)
	tr.run(moment + outageLength + 7*minute)
}

// check is compare after each evaluation, from just before a moment until well after an outage at it.
func (tr *trial) check(moment time.Duration, tolerance float64) {
	tr.t.Helper()
	tr.skipWithTotals(moment - 3*minute)
	tr.run(moment+outageLength+9*minute, func() { tr.compare(tolerance) })
}

func (tr *trial) compare(tolerance float64) {
	tr.t.Helper()
	for _, from := range tr.outages {
		// An outage is under way until the 5m rates forget it, when it enters the window and when it leaves.
		for _, since := range []time.Duration{tr.Now - from, tr.Now - tr.window - from} {
			if since > -3*minute && since <= outageLength+5*minute {
				tolerance = loose
			}
		}
	}
	truth := tr.service.Budget(tr.Now, tr.window, tr.spec.Target)
	tr.near(tr.budget, truth, tolerance)
	tr.worst[tolerance] = max(tr.worst[tolerance], math.Abs(tr.values(tr.budget)[0]-truth))
}

// Each case has a window of its own traffic, and then an outage.
func TestBudgetIsTrue(t *testing.T) {
	t.Parallel()
	traffic := func(phase time.Duration, edit func(*trial, *sim.Service)) func(*trial) {
		return func(tr *trial) {
			edit(tr, &tr.service)
			at := tr.days(30.5) + minute
			tr.start(0, []time.Duration{at})
			tr.Phase = phase
			tr.check(at, tight)
			tr.allFinite()
		}
	}
	young := func(age func(*trial) time.Duration) func(*trial) {
		return func(tr *trial) {
			tr.service.Rate, tr.service.Failing = tr.daily(100, 20), sim.Constant(0)
			at := tr.days(30.5) + minute
			tr.start(at-age(tr), []time.Duration{at})
			tr.check(at, loose)
		}
	}
	for name, run := range map[string]func(*trial){
		"no error series yet": traffic(0, func(_ *trial, s *sim.Service) {
			s.Failing, s.LazyErrors = sim.Constant(0), true
		}),
		"counter resets": traffic(13*time.Second, func(_ *trial, s *sim.Service) { s.RestartEvery = 6 * hour }),
		"idle nights":    traffic(30*time.Second, func(tr *trial, s *sim.Service) { s.Rate = tr.daily(100, 0) }),
		"scale to zero": traffic(0, func(tr *trial, s *sim.Service) {
			s.Rate, s.ScalesToZero, s.LazyErrors = tr.daily(100, 0), true, true
		}),
		"errors at quiet hours": traffic(59*time.Second, func(tr *trial, s *sim.Service) {
			s.Rate, s.Failing = tr.daily(100, 1), tr.daily(0, min(100*tr.allowed(), 1))
		}),
		"minutes old": func(tr *trial) {
			tr.service.Failing = sim.Constant(0)
			at := tr.days(30.5)
			tr.start(at-3*minute, []time.Duration{at})
			tr.check(at, loose)
		},
		"a day old": young(func(tr *trial) time.Duration { return tr.days(1) }),

		"the ruler down for two days": func(tr *trial) {
			before, after := tr.days(27), tr.days(31)
			tr.start(0, []time.Duration{before, after})
			tr.through(before)
			tr.must(tr.Pause(tr.Now + tr.days(2)))
			tr.run(tr.Now+3*minute, func() { tr.compare(loose) })
			tr.check(after, loose)
			tr.coverageNear(tr.spec, 28.0/30, 0.02)
		},
		"the ruler down at the window's far end": func(tr *trial) {
			// The first outage is just before the gap, and the second just after it.
			first, second := tr.days(1), tr.days(3.5)
			tr.start(0, []time.Duration{first, second})
			tr.through(first)
			tr.must(tr.Pause(tr.days(3)))
			tr.through(second)
			tr.check(tr.window+first, loose)
			tr.check(tr.window+tr.days(2.4), tight)
			tr.check(tr.window+second, tight)
			tr.coverageNear(tr.spec, 1, 0.001)
		},
		"missed and repeated evaluations": func(tr *trial) {
			at := tr.days(30.5)
			tr.start(0, []time.Duration{at})
			tr.skipWithTotals(at - 20*minute)
			tr.Overlaps = true
			for r := rand.New(rand.NewPCG(1, 2)); tr.Now < at+40*minute; tr.compare(tight) {
				switch r.IntN(4) {
				case 0:
					tr.must(tr.Pause(tr.Now + time.Duration(1+r.IntN(2))*minute))
				case 1:
					tr.must(tr.Repeat(tr.t.Context(), time.Duration(r.IntN(2))*17*time.Second))
				}
				tr.must(tr.Step(tr.t.Context()))
			}
		},
		"a changed interval": func(tr *trial) {
			first, second := tr.days(29), tr.days(30.5)
			tr.start(0, []time.Duration{first, second})
			tr.skipWithTotals(first - 5*minute)
			tr.Interval = 20 * time.Second
			tr.through(first)
			tr.Interval = minute
			tr.skipWithTotals(second - 5*minute)
			tr.Interval = 2 * minute
			tr.run(second+30*minute, func() { tr.compare(tight) })
		},
		"rules that see each other a minute late": func(tr *trial) {
			at := tr.days(30.5)
			tr.start(0, []time.Duration{at})
			tr.Lag = minute
			tr.through(at)
			tr.run(tr.Now + 3*minute)
			tr.run(tr.Now+3*minute, func() { tr.compare(tight) })
		},
		"a rollout that moves the block": func(tr *trial) {
			at := tr.days(30.5)
			tr.start(0, []time.Duration{at})
			us, edited := tr.spec, tr.spec
			us.Cluster.Name, edited.Description = "us", "edited"
			group := join(tr.t, join(tr.t, rules.Group{Name: "g"}, tr.spec), us)
			tr.must(tr.Load(group))
			tr.skipWithTotals(at - 2*minute)
			tr.run(at + 3*minute)
			tr.must(tr.Load(join(tr.t, group, edited)))
			tr.Overlaps = true
			// The old block ends the series at the evaluation in which the new one begins.
			tr.run(tr.Now + minute)
			tr.run(at+20*minute, func() { tr.compare(tight) })
		},
		"retention shorter than the window": func(tr *trial) {
			recent := tr.days(40)
			tr.start(0, []time.Duration{recent})
			tr.Retention = tr.days(15)
			tr.check(recent, tight)
			tr.coverageNear(tr.spec, 0.5, 0.02)
		},
		"a groupBy value that comes and goes": func(tr *trial) {
			other := tr.service
			other.Labels = map[string]string{"cluster": "eu", "host": "b"}
			tr.spec.GroupBy, tr.budget = []string{"host"}, slo.BudgetSeries+`{host="a"}`
			tr.service.Labels, tr.service.ScalesToZero = map[string]string{"cluster": "eu", "host": "a"}, true
			tr.service.Rate = func(at time.Duration) float64 {
				return sim.Between(tr.days(5), tr.days(20), 100)(at) + sim.Between(tr.days(26), tr.days(36), 100)(at)
			}
			at := tr.days(31)
			tr.start(0, []time.Duration{at}, other.Series()...)
			tr.check(at, tight)
			tr.check(tr.days(37), tight)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(newTrial(t))
		})
	}
}
