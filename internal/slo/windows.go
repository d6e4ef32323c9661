package slo

import (
	"fmt"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A burn is a pair of windows and the burn rate that both must exceed.
type burn struct {
	short, long time.Duration
	factor      float64
}

// A standard is a default pair of windows for a month's budget.
type standard struct {
	short, long time.Duration
	percent     float64
}

// The pairs recommended by the SRE Workbook's chapter on alerting on SLOs.
var (
	pageStandards   = []standard{{5 * time.Minute, time.Hour, 2}, {30 * time.Minute, 6 * time.Hour, 5}}
	ticketStandards = []standard{{2 * time.Hour, day, 10}, {6 * time.Hour, 3 * day, 10}}
)

// maxDefaultRatio keeps a default alert within reach of a low target: at 90 %,
// a burn rate of 14.4 would need more errors than there are events.
const maxDefaultRatio = 0.9

func (g *generator) burns(custom []BurnWindow, defaults []standard) ([]burn, error) {
	var out []burn
	for i, w := range custom {
		b, err := g.customBurn(w)
		if err != nil {
			return nil, problem.Within(fmt.Sprintf("windows[%d]", i), err)
		}
		out = append(out, b)
	}
	if len(out) > 0 {
		return out, nil
	}

	// Other windows than a month scale the pairs and keep the burn rates.
	scale := float64(g.window) / float64(30*day)
	if g.window >= 28*day && g.window <= 31*day {
		scale = 1
	}
	for _, s := range defaults {
		long := float64(s.long) * scale
		out = append(out, burn{
			short:  max(time.Duration(float64(s.short)*scale).Round(time.Minute), baseWindow),
			long:   max(time.Duration(long).Round(time.Minute), 2*baseWindow),
			factor: min(s.percent/100*float64(g.window)/long, maxDefaultRatio/g.budget),
		})
	}
	return out, nil
}

func (g *generator) customBurn(w BurnWindow) (b burn, err error) {
	shortest := baseWindow
	if g.Accuracy == Exact {
		shortest = time.Minute
	}
	if b.short, err = minutes("short", w.Short, shortest, g.window-time.Minute); err != nil {
		return burn{}, err
	}
	if b.long, err = minutes("long", w.Long, b.short+time.Minute, g.window); err != nil {
		return burn{}, err
	}
	// An outage from end to end of the long window spends this much.
	most := min(100*float64(b.long)/float64(g.window)/g.budget, 100)
	b.factor = w.BudgetPercent / 100 * float64(g.window) / float64(b.long)
	if !(w.BudgetPercent > 0) || w.BudgetPercent > 100 || b.factor*g.budget >= 1 {
		return burn{}, problem.Invalid("budgetPercent", "is %v, so the alert could never work; use a value above 0 and below %.3g, or a longer window", w.BudgetPercent, most)
	}
	return b, nil
}
