package slo

import (
	"fmt"
	"time"
)

// This file has what accuracy: Exact does differently. It reads raw series over every window.

// exactErrors gives the errors a second over the window. The raw series miss
// what a counter showed at its first scrape, and let a surplus of good events
// cancel errors at other times. The recorded rate has neither fault, so the
// larger of the two counts.
func (g *generator) exactErrors(window time.Duration) string {
	raw := or(finite(g.src.errors(window)), g.src.missing(g.src.events(window), window))
	if window < baseWindow || g.src.firstErrors == "" && !g.src.subtracts {
		return group(raw)
	}
	recorded := g.recorded(ErrorsSeries)
	if window > baseWindow {
		recorded = sumOfRates(recorded, window) + " / " + num(window.Minutes())
	}
	return g.aggregate("max", or(raw, recorded))
}

// exactRatio gives the share of events that failed in a recent window.
func (g *generator) exactRatio(window time.Duration) string {
	ratio := lines(g.exactErrors(window), "/ "+g.src.events(window))
	if !g.isLong(window) {
		return ratio
	}
	return call("clamp_max", ratio, "1") + " * " + g.dataAge(window) + " / " + num(window.Seconds())
}

// dataAge gives the seconds since the indicator first had data, up to the window.
// The time before that counts as free of errors, so that a few bad minutes of a new
// service are not taken for a whole bad window.
func (g *generator) dataAge(window time.Duration) string {
	first := func(expr string, within, step time.Duration) string {
		return call("min_over_time",
			fmt.Sprintf("%s[%s:%s]", group("0 * "+expr+" + time()"), dur(within+step), dur(step)))
	}
	// The recorded rate also covers the times at which the service had scaled to zero.
	recent := min(window, ticketReach)
	times := []string{
		first(g.src.events(baseWindow), recent, time.Minute),
		first(g.recorded(EventsSeries), recent, time.Minute),
	}
	if window > recent {
		const step = 15 * time.Minute
		times = append(times, withLabel(first(g.src.events(step), window, step), "slo_coarse", "true"))
	}
	// A rate needs two scrapes, so the data is older than the first rate.
	const firstScrape = 30
	age := fmt.Sprintf("time() + %d - %s", firstScrape, g.aggregate("min", or(times...)))
	return call("clamp_max", age, num(window.Seconds()))
}

// exactCounts gives the errors and events of a window that is not recent.
func (g *generator) exactCounts(w countedWindow) string {
	seconds := " * " + num(w.length.Seconds())
	counts := []string{
		asCount(CountErrors, g.exactErrors(w.length)+seconds),
		asCount(CountEvents, g.src.events(w.length)+seconds),
	}
	if w.name == BudgetPart {
		counts = append(counts, asCount(CountSeconds, g.dataAge(w.length)))
	}
	return explained("The last "+dur(w.length)+".", asPart(w.name, or(counts...)))
}

func (g *generator) exactTotals() string {
	var parts []string
	for _, w := range g.countedWindows() {
		parts = append(parts, g.exactCounts(w))
	}
	since := or(
		latest(g.total(AllPart, CountSince), time.Hour),
		ignoringBoth+"time() - "+g.total(BudgetPart, CountSeconds),
	)
	since = asPart(AllPart, asCount(CountSince, lines(group(since), "and "+ignoringBoth+g.current(EventsSeries))))
	return or(append(parts,
		explained("When the data began. The store may no longer reach back that far.", since),
		g.absentSeconds(),
	)...)
}

// exactSeconds gives how much of a window has passed since the data began.
func (g *generator) exactSeconds(w countedWindow) string {
	age := or(g.total(BudgetPart, CountSeconds), "time() - "+g.total(AllPart, CountSince))
	return call("clamp_max", call("max without ("+CountLabel+", "+PartLabel+") ", age), num(w.length.Seconds()))
}
