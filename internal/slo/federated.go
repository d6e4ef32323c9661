package slo

import (
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file has the rules for a group with sourceTenants. Such a group reads those tenants
// and writes to its own, so it cannot read what it records. Each rule here therefore reads
// raw series only, and there are no running totals.

func (g *generator) federatedRecords() []rules.Rule {
	var ratios []string
	for _, w := range g.burnWindows() {
		ratios = append(ratios, withLabel(g.rawBurnRate(w), g.windowLabel(), dur(w)))
	}
	return []rules.Rule{
		g.record(EventsSeries, finite(g.src.events(baseWindow))),
		g.record(ErrorsSeries, g.rawErrors(baseWindow)),
		g.record(ObjectiveSeries, g.objective()),
		g.record(BurnRateSeries, or(ratios...)),
		g.record(BudgetSeries, g.rawBudget()),
	}
}

// rawErrors gives the errors a second over the window.
func (g *generator) rawErrors(window time.Duration) string {
	return group(or(finite(g.src.errors(window)), g.src.missing(g.src.events(window), window)))
}

// rawBurnRate has no result where the window has no events.
func (g *generator) rawBurnRate(window time.Duration) string {
	ratio := lines(g.rawErrors(window), "/ "+g.src.events(window))
	return group(call("clamp_max", ratio, "1") + " / " + num(g.budget) + " >= 0")
}

func (g *generator) rawBudget() string {
	return "1 - " + group(or(g.rawBurnRate(g.window), "0 * "+g.rawErrors(g.window)))
}

// rawBurnCondition is the expression of a burn alert.
func (g *generator) rawBurnCondition(burns []burn) string {
	pairs := make([]string, len(burns))
	for i, b := range burns {
		above := " > " + num(b.factor)
		pairs[i] = lines(g.rawBurnRate(b.long)+above, "and "+g.rawBurnRate(b.short)+above)
		if n := g.Alerting.MinErrors; n > 0 {
			count := g.rawErrors(b.long) + " * " + num(b.long.Seconds())
			pairs[i] = lines(pairs[i], "and "+count+" > "+num(float64(n)-0.5))
		}
	}
	return strings.Join(pairs, "\nor\n")
}
