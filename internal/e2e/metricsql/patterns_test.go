package metricsql

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

const forever = 100 * day

// outage is a service with 100 requests a second, of which a share fails for a time.
func outage(from, until time.Duration, failing float64) sim.Service {
	return sim.Service{Pods: 2, Rate: sim.Constant(100), Failing: sim.Between(from, until, failing)}
}

func lazy(s sim.Service) sim.Service {
	s.LazyErrors = true
	return s
}

// bornAt gives a service that has no series before a time.
func bornAt(at time.Duration, s sim.Service) sim.Service {
	s.Rate, s.ScalesToZero = sim.Between(at, forever, 100), true
	return s
}

func names[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// The times are those of Prometheus, which package slo tests.
func TestPagesInTime(t *testing.T) {
	t.Parallel()
	const now = 8 * hour
	cases := map[string]struct {
		service               sim.Service
		start, earliest, want time.Duration
	}{
		"all":          {outage(now, forever, 1), now, minute, 2 * minute},
		"all-lazy":     {lazy(outage(now, forever, 1)), now, minute, 2 * minute},
		"all-new":      {bornAt(now, outage(now, forever, 1)), now, minute, 2 * minute},
		"all-young":    {bornAt(now-3*minute, lazy(outage(now, forever, 1))), now, minute, 2 * minute},
		"tenth":        {outage(now, forever, 0.1), now, 8 * minute, 9 * minute},
		"tenth-lazy":   {lazy(outage(now, forever, 0.1)), now, 8 * minute, 9 * minute},
		"one-per-cent": {outage(now-208*minute, forever, 0.01), now - 208*minute, 214 * minute, 216 * minute},
	}
	services := map[string]sim.Service{"over": outage(now, now+90*time.Second, 1)}
	for name, c := range cases {
		services[name] = c.service
	}
	scrape(t, "pages", now+hour, services)

	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		named := func(s *slo.Spec) { s.Name, s.Accuracy = "pages-"+string(accuracy), accuracy }
		r := newRuler(t, spec("pages", named), names(services)...)
		r.skip(now-4*minute, false)
		paged := map[string]time.Duration{}
		r.run(now+10*minute+behind, func() {
			for _, cluster := range r.burning("critical") {
				if paged[cluster] == 0 {
					paged[cluster] = r.now
				}
			}
		})
		for _, name := range names(cases) {
			c, after := cases[name], paged[name]-cases[name].start
			if t.Logf("%s, %s: paged after %s", accuracy, name, after); after < c.earliest || after > c.want+behind {
				t.Errorf("%s, %s: want a page after %s to %s", accuracy, name, c.earliest, c.want+behind)
			}
		}
		if paged["over"] == 0 || slices.Contains(r.burning("critical"), "over") {
			t.Errorf("%s: an outage of 90 seconds must page, and stop within ten minutes", accuracy)
		}
	}
}

// A blip must not page at any age of a service, and an outage must cost what it should. The rules
// for Prometheus give a wrong budget here, which is why MetricsQL gets others.
func TestNewCountersCountOnce(t *testing.T) {
	t.Parallel()
	const now = 2 * hour
	services := map[string]sim.Service{"outage": lazy(outage(now, now+5*minute, 1))}
	for _, halves := range []time.Duration{0, 1, 2, 3, 4, 7, 11, 61, 200} {
		for _, start := range []time.Duration{now, now + sim.ScrapeInterval} {
			blip := bornAt(start-halves*sim.ScrapeInterval, outage(start, start+sim.ScrapeInterval, 1))
			name := fmt.Sprintf("blip-%d-%.0f", halves, (start - now).Seconds())
			// In a service's first two minutes, a blip that creates the error counter can page on Prometheus too.
			if services[name] = blip; halves > 4 {
				services[name+"-lazy"] = lazy(blip)
			}
		}
	}
	scrape(t, "new", now+hour, services)

	for _, rewritten := range []bool{true, false} {
		named := func(s *slo.Spec) { s.Name, s.MetricsQL = fmt.Sprint("new-", rewritten), rewritten }
		r := newRuler(t, spec("new", named), names(services)...)
		r.skip(now-6*minute, false)
		alerted := map[string]bool{}
		r.run(now+12*minute+behind, func() {
			for _, cluster := range append(r.burning("critical"), r.burning("warning")...) {
				alerted[cluster] = true
			}
		})
		delete(alerted, "outage")
		budget := r.budgets()["outage"]
		t.Logf("rewritten %v: %d blips alert, and the budget is %.3f where %.3f is true",
			rewritten, len(alerted), budget, 1-5/43.2)
		if isTrue := math.Abs(budget-(1-5/43.2)) < 0.01; isTrue != rewritten || rewritten && len(alerted) > 0 {
			t.Errorf("want a true budget exactly if the rules are rewritten, and no alert; have %v", names(alerted))
		}
	}
}

// As in package slo, the window is a day, and its budget is 43.2 minutes of outage.
func TestBudgetIsTrue(t *testing.T) {
	t.Parallel()
	const (
		target, allowed = 97, 0.03
		start, length   = day + 27*minute, 10*minute + 30*time.Second
		tight, loose    = 0.01, 0.05
		down, up        = 20*hour + 16*minute, 21*hour + 52*minute
	)
	// A window has 30 days and nights of 48 minutes.
	daily := func(daytime, night float64) sim.Profile {
		return func(at time.Duration) float64 {
			if m := at % (48 * minute); m >= 12*minute && m < 44*minute {
				return daytime
			}
			return night
		}
	}
	service := func(rate, failing sim.Profile) sim.Service {
		return sim.Service{Pods: 2, Rate: rate, Failing: func(at time.Duration) float64 {
			return max(failing(at), sim.Between(start, start+length, 1)(at))
		}}
	}
	steady, none, some := sim.Constant(100), sim.Constant(0), sim.Constant(0.3*allowed)
	resets, scaled := service(steady, some), lazy(service(daily(100, 0), some))
	resets.RestartEvery, scaled.ScalesToZero = 6*hour, true
	services := map[string]sim.Service{
		"steady": service(steady, some), "no-error-series": lazy(service(steady, none)), "counter-resets": resets,
		"idle-nights": service(daily(100, 0), some), "scale-to-zero": scaled,
		"errors-at-quiet-hours": service(daily(100, 1), daily(0, 1)),
		"minutes-old":           service(steady, none), "ruler-down": service(steady, some),
		"missed-evaluations": service(steady, some),
	}
	scrape(t, "budget", start+hour, services)

	r := newRuler(t, spec("budget", func(s *slo.Spec) { s.Window, s.Target = "1d", target }))
	r.clusters = func(at time.Duration) []string {
		return slices.DeleteFunc(names(services), func(name string) bool {
			return name == "minutes-old" && at < start-5*minute || name == "ruler-down" && at > down && at <= up ||
				name == "missed-evaluations" && at > start && at/minute%3 == 0
		})
	}
	r.skip(start-7*minute, true)
	r.run(start - minute)
	worst := map[float64]float64{}
	r.run(start+length+9*minute+behind, func() {
		budgets := r.budgets()
		for _, name := range names(services) {
			tolerance, truth := tight, services[name].Budget(r.now-behind, day, target)
			if r.now <= start+length+6*minute+behind || name == "ruler-down" {
				tolerance = loose
			}
			if name == "missed-evaluations" && tolerance == loose {
				// Each missed round adds to the delay.
				continue
			}
			got, ok := budgets[name]
			if worst[tolerance] = max(worst[tolerance], math.Abs(got-truth)); !ok || math.Abs(got-truth) > tolerance {
				t.Errorf("%s, %s into the outage: the budget is %.4f, want %.4f", name, r.now-start, got, truth)
			}
		}
	})
	t.Logf("largest error: %.4f where %v is allowed, %.4f where %v is", worst[tight], tight, worst[loose], loose)
}

// Half of the events fail, for each kind of indicator and each option that changes the rules.
func TestEveryIndicatorPagesAndSpends(t *testing.T) {
	t.Parallel()
	const now = hour
	of := func(job string) []string { return []string{"job", job, "cluster", "eu"} }
	failing := sim.Steady(0, "probe_success", append(of("kinds"), "instance", "a")...)
	working := sim.Steady(0, "probe_success", append(of("kinds"), "instance", "b")...)
	working.Value = func(time.Duration) (float64, bool) { return 1, true }
	scrape(t, "kinds", now+hour, map[string]sim.Service{"eu": outage(0, forever, 0.5)})
	scrapeSeries(t, 0, now+hour, failing, working, sim.Steady(100, "latency_seconds_count", of("kinds")...),
		sim.Steady(50, "latency_seconds_bucket", append(of("kinds"), "le", "0.3")...))

	const errors, total = `http_requests_total{job="kinds",code="500"}`, `http_requests_total{job="kinds"}`
	const good, histogram = `http_requests_total{job="kinds",code="200"}`, `latency_seconds{job="kinds"}`
	rate := func(selector string) string { return "sum(rate(" + selector + "[{{.window}}]))" }
	with := func(in slo.Indicator) func(*slo.Spec) { return func(s *slo.Spec) { s.Indicator = in } }
	for name, edit := range map[string]func(*slo.Spec){
		"good":    with(slo.Indicator{Ratio: &slo.Ratio{Good: good, Total: total}}),
		"latency": with(slo.Indicator{Latency: &slo.Latency{Histogram: histogram, Threshold: 0.3}}),
		"probe":   with(slo.Indicator{Probe: &slo.Probe{Success: `probe_success{job="kinds"}`}}),
		"query":   with(slo.Indicator{Query: &slo.Query{Errors: rate(errors), Total: rate(total)}}),
		"errorRatio over 90 days": func(s *slo.Spec) {
			s.Window = "90d"
			s.Indicator = slo.Indicator{Query: &slo.Query{ErrorRatio: rate(errors) + " / " + rate(total)}}
		},
		"groupBy":          func(s *slo.Spec) { s.GroupBy = []string{"pod"} },
		"minErrors":        func(s *slo.Spec) { s.Alerting.MinErrors = 5 },
		"no cluster label": func(s *slo.Spec) { s.Cluster.Filter = false },
		"fleet":            func(s *slo.Spec) { s.Cluster.Name = "" },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := spec("kinds", edit, func(s *slo.Spec) { s.Name = "kinds/" + name })
			r := newRuler(t, s, "eu")
			r.skip(now, false)
			r.run(now + 4*minute)
			// Half of an hour's events are 30 minutes of outage, and a month allows 43.2.
			want := 1 - 31/map[string]float64{"": 43.2, "90d": 3 * 43.2}[s.Window]
			reading := slo.Read(r.ownReadings(), s.Cluster)
			if len(r.burning("critical")) == 0 || !reading.HasData || math.Abs(*reading.Budget-want) > 0.05 ||
				math.Abs(*reading.BurnRate-500) > 5 {
				t.Errorf("want a page, a budget of %.2f and a burn rate of 500; have %v and %v",
					want, r.firing, r.ownReadings())
			}
		})
	}
}
