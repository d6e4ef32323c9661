package main

import (
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

const failed, all = `http_requests_total{job="checkout",code=~"5.."}`, `http_requests_total{job="checkout"}`

func checkout(name, window string) slo.Spec {
	return slo.Spec{
		Name: name, Target: 99.9, Window: window, Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
		Indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: failed, Total: all}},
	}
}

// ourCandidates lists the plain SLO over three windows, and then the kinds for contracts.
func ourCandidates() (out []candidate, err error) {
	generate := func(spec slo.Spec) []rules.Rule {
		block, failure := slo.Generate(spec)
		if failure != nil {
			err = failure
		}
		return block.Rules
	}
	add := func(name, window string, spec slo.Spec) *candidate {
		out = append(out, candidate{
			name: name, window: window, groups: []rules.Group{{Name: "checkout", Rules: generate(spec)}},
			history:    sim.Shortcut{Bulk: []string{slo.EventsSeries, slo.ErrorsSeries}, Stepwise: slo.TotalsSeries},
			isContract: name != "provider-slo",
		})
		return &out[len(out)-1]
	}
	for _, window := range []string{"30d", "90d", "366d"} {
		add("provider-slo", window, checkout("shop/checkout", window))
	}

	plain := checkout("shop/checkout", "30d")
	calendar, sliced, journey := plain, plain, plain
	calendar.Calendar = &slo.Calendar{Period: "Month", TimeZone: "Europe/Berlin"}
	add("a calendar", "Month", calendar)

	// With Bad, the rules ask the query most often.
	sliced.Indicator = slo.Indicator{TimeSlice: &slo.TimeSlice{
		Query: "sum(rate(" + failed + "[{{.window}}])) / sum(rate(" + all + "[{{.window}}]))", Op: "lt", Value: 0.01,
		Missing: slo.MissingBad,
	}}
	add("time slices", "30d", sliced)

	journey.Indicator = slo.Indicator{Composite: &slo.Composite{}}
	var parts []rules.Group
	for _, name := range []string{"shop/search", "shop/cart", "shop/pay"} {
		journey.Indicator.Composite.Parts = append(journey.Indicator.Composite.Parts,
			slo.Part{Name: name, ReportsAbsence: true})
		parts = append(parts, rules.Group{Name: name, Rules: generate(checkout(name, "30d"))[:2]})
	}
	add("a composite of three", "30d", journey).inputs = parts

	add("with daily maintenance", "30d", plain).maintenance = func(now time.Time) (rules.Group, error) {
		return dailyMaintenance(plain, now)
	}
	return out, err
}

// dailyMaintenance is from 02:00 to 04:00, since the simulation began.
func dailyMaintenance(spec slo.Spec, now time.Time) (rules.Group, error) {
	schedule, err := slo.NewSchedule((&sim.Sim{}).Time().Add(2*time.Hour), "2h", "FREQ=DAILY", "")
	if err != nil {
		return rules.Group{}, err
	}
	covered, err := slo.Cover(spec)
	if err != nil {
		return rules.Group{}, err
	}
	block, err := slo.GenerateMaintenance(slo.Maintenance{
		Name: "shop/backup", Cluster: spec.Cluster, Schedule: schedule, SLOs: []slo.Covered{covered}, Now: now,
	})
	return rules.Group{Name: "maintenance", Rules: block.Rules}, err
}
