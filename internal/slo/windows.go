package slo

import (
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A burn is a pair of windows and the burn rate that both must exceed.
type burn struct {
	short, long time.Duration
	factor      float64
}

// A defaultPair is a default pair of windows for a month's budget.
type defaultPair struct {
	short, long time.Duration
	percent     float64
}

// The pairs recommended by the SRE Workbook's chapter on alerting on SLOs.
var (
	pageDefaults   = []defaultPair{{5 * time.Minute, time.Hour, 2}, {30 * time.Minute, 6 * time.Hour, 5}}
	ticketDefaults = []defaultPair{{2 * time.Hour, day, 10}, {6 * time.Hour, 3 * day, 10}}
)

// maxDefaultRatio keeps a default alert within reach of a low target: at 90 %,
// a burn rate of 14.4 would need more errors than there are events.
const maxDefaultRatio = 0.9

const (
	month = 30 * day
	// The default pairs apply as they are to windows from shortestMonth to longestMonth.
	shortestMonth, longestMonth = 28 * day, 31 * day
)

// A Threshold is the burn rate at which a default pair of windows fires.
type Threshold struct {
	// Name is such as "page at 1h and 5m".
	Name     string
	BurnRate float64
}

// DefaultThresholds lists those of an SLO over 30 days.
func DefaultThresholds() []Threshold {
	var out []Threshold
	add := func(alert string, pairs []defaultPair) {
		for _, p := range pairs {
			name := alert + " at " + dur(p.long) + " and " + dur(p.short)
			out = append(out, Threshold{name, p.percent / 100 * float64(month) / float64(p.long)})
		}
	}
	add("page", pageDefaults)
	add("ticket", ticketDefaults)
	return out
}

// A page reads less than pageReach of the past, which a remote store still has in
// memory, so it goes on when long-term storage fails. Only custom windows can be longer.
const pageReach = 12 * time.Hour

// ticketReach is the longest window of a ticket that reads the rates, not the totals.
const ticketReach = 6 * time.Hour

func (g *generator) prepareBurns() (err error) {
	// The page of a longer window is that of a month, which keeps it within pageReach.
	pageWindow := g.window
	if pageWindow > longestMonth {
		pageWindow = month
	}
	if g.page, err = g.burns(g.Alerting.Page.Windows, pageDefaults, pageWindow); err != nil {
		return problem.Within("page", err)
	}
	if len(g.Alerting.Page.Windows) == 0 {
		g.outlastOneSlice(g.page)
	}
	g.ticket, err = g.burns(g.Alerting.Ticket.Windows, ticketDefaults, g.window)
	return problem.Within("ticket", err)
}

// burns gives the custom pairs, or else the defaults for a budget of the given window.
func (g *generator) burns(custom []BurnWindow, defaults []defaultPair, window time.Duration) ([]burn, error) {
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
	scale := float64(window) / float64(month)
	if window >= shortestMonth && window <= longestMonth {
		scale = 1
	}
	for _, s := range defaults {
		long := float64(s.long) * scale
		// A long window holds a few time slices, if there are any.
		shortest := min(max(2*baseWindow, (4*g.src.slice).Round(time.Minute)), g.window)
		out = append(out, burn{
			short:  max(time.Duration(float64(s.short)*scale).Round(time.Minute), baseWindow),
			long:   max(time.Duration(long).Round(time.Minute), shortest),
			factor: min(s.percent/100*float64(window)/long, maxDefaultRatio/g.budget),
		})
	}
	return out, nil
}

// burnWindows lists the windows of the page and the ticket, shortest first.
func (g *generator) burnWindows() []time.Duration {
	var out []time.Duration
	for _, b := range slices.Concat(g.page, g.ticket) {
		out = append(out, b.short, b.long)
	}
	slices.Sort(out)
	return slices.Compact(out)
}

// isLong reports whether the window is the long one of any pair.
func (g *generator) isLong(window time.Duration) bool {
	return slices.ContainsFunc(slices.Concat(g.page, g.ticket), func(b burn) bool { return b.long == window })
}

// isRecent reports whether a burn rate is worked out without the totals, and so
// without long-term storage.
func (g *generator) isRecent(window time.Duration) bool {
	ofPage := slices.ContainsFunc(g.page, func(b burn) bool { return b.short == window || b.long == window })
	return window <= ticketReach || ofPage && window < pageReach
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
		return burn{}, problem.Invalid("budgetPercent", "is %v, so the alert could never work; "+
			"use a value above 0 and below %.3g, or a longer window", w.BudgetPercent, most)
	}
	return b, nil
}
