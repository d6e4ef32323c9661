package slo_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

var shownFields = cmpopts.IgnoreUnexported(slo.Reading{})

func TestReading(t *testing.T) {
	t.Parallel()
	// Host a has spent more, and host b is spending faster.
	host := func(name string, failing sim.Profile) []*sim.Series {
		labels := map[string]string{"cluster": "eu", "host": name}
		return sim.Service{Pods: 1, Labels: labels, Rate: sim.Constant(10), Failing: failing}.Series()
	}
	p := newProm(t, append(host("a", sim.Between(hour, 2*hour, 0.36)), host("b", sim.Between(4*hour, day, 0.12))...)...)
	spec := checkout(oneDay, groupBy("host"))
	silent := checkout(oneDay, func(s *slo.Spec) { s.Cluster.Name = "us" })
	p.load(spec, silent)
	p.skipWithTotals(6*hour - minute)
	p.run(6 * hour)

	// Host b has two thirds of its budget, which lasts four hours at a burn rate of 4.
	want := slo.Reading{
		HasData: true, Budget: new(0.5), BurnRate: new(4.0), Coverage: new(0.25), ExhaustsAt: p.Time().Add(4 * hour),
	}
	got := p.reading(spec).Rounded(slo.Reading{}, p.Time())
	if diff := cmp.Diff(want, got, shownFields, cmpopts.EquateApproxTime(3*minute)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(slo.Reading{}, p.reading(silent), shownFields); diff != "" {
		t.Errorf("a silent cluster: %s", diff)
	}
}

func TestRoundedKeepsWhatIsShown(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	shown := slo.Reading{Budget: new(0.5), ExhaustsAt: now.Add(10 * hour)}
	for name, c := range map[string]struct{ read, want slo.Reading }{
		"close": {slo.Reading{Budget: new(0.506), ExhaustsAt: now.Add(10*hour + 50*minute)}, shown},
		"far": {
			slo.Reading{Budget: new(0.509), BurnRate: new(123.4), ExhaustsAt: now.Add(5*hour + time.Second)},
			slo.Reading{Budget: new(0.51), BurnRate: new(123.0), ExhaustsAt: now.Add(5 * hour)},
		},
		"no longer burning": {slo.Reading{Budget: new(0.5)}, slo.Reading{Budget: new(0.5)}},
	} {
		if diff := cmp.Diff(c.want, c.read.Rounded(shown, now), shownFields); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCoverageLeavesOutMissingSeries(t *testing.T) {
	t.Parallel()
	for _, edit := range []func(*slo.Spec){oneDay, exact, func(s *slo.Spec) { s.HasOlderRates = true }} {
		service := outage(1, 0, 0, 0)
		service.ScalesToZero = true
		service.Rate = func(at time.Duration) float64 { return 10 - sim.Between(10*minute, 30*minute, 10)(at) }
		spec := checkout(oneDay, edit)
		p := newProm(t, service.Series()...)
		p.load(spec)
		p.run(40 * minute)
		p.coverageNear(spec, 20.0/1440, 2.0/1440)
	}
}
