package slo

import (
	"fmt"
	"time"
)

// This file has the burn rates and the remaining budget. Both divide an error ratio
// by the ratio that the target allows. A ratio is NaN where there were no events,
// and "ratio >= 0" drops it.

// burnRates is the expression of the BurnRateSeries. It reads nothing older than
// pageReach, since the longer windows come from the totals of this evaluation.
func (g *generator) burnRates() string {
	var ratios []string
	for _, w := range g.burnWindows() {
		ratios = append(ratios, withLabel(g.errorRatioOver(w), g.windowLabel(), dur(w)))
	}
	expr := call("clamp_max", or(ratios...), "1") + " / " + num(g.budget) + " >= 0"
	if g.Accuracy == Exact {
		return expr
	}
	return lines(expr, "and ignoring ("+g.windowLabel()+") "+g.current(ErrorsSeries))
}

// errorRatioOver gives the share of events that failed in a window of an alert.
func (g *generator) errorRatioOver(window time.Duration) string {
	errors, events := g.recorded(ErrorsSeries), g.recorded(EventsSeries)
	switch {
	case g.src.slice > 0:
		return g.badShareOfSlices(window)
	case !g.isRecent(window):
		w := countedWindow{dur(window), window}
		return lines(g.countedRatio(w), "* "+g.countedSeconds(w)+" / "+num(window.Seconds()))
	case g.Accuracy == Exact:
		return g.exactRatio(window)
	case window == baseWindow:
		return lines(g.newestErrors(), "/ "+latest(events, baseWindow))
	case !g.isLong(window):
		// A short window only confirms that the burn goes on, so it needs no corrections.
		return lines(sumOfMinutes(g.unexcused(errors), window), "/ "+sumOfMinutes(events, window))
	}
	// Minutes that are not on record count as free of errors. Otherwise a blip would be
	// most of a new SLO's history, and page.
	ratio := call("clamp_max", g.sumOfErrors(window)+" / "+sumOfRates(events, window), "1")
	onRecord := fmt.Sprintf("(%s + 1) / %s", earlierMinutes("count_over_time", events, window),
		num(window.Minutes()-newestWeight))
	return lines(ratio, "* "+onRecord)
}

// newestWeight is how many minutes the newest rate counts for. A plain sum of 5m rates
// is RateDelay behind the events, which would delay the page.
const newestWeight = 3

// sumOfRates adds up a rate over the window, one value for each minute.
func sumOfRates(selector string, window time.Duration) string {
	return group(lines(earlierMinutes("sum_over_time", selector, window),
		fmt.Sprintf("+ %d * %s", newestWeight, latest(selector, baseWindow))))
}

// sumOfErrors is sumOfRates for the errors outside maintenance.
func (g *generator) sumOfErrors(window time.Duration) string {
	errors := g.recorded(ErrorsSeries)
	earlier := or(earlierMinutes("sum_over_time", g.unexcused(errors), window), "0 * "+latest(errors, baseWindow))
	return group(lines(group(earlier), fmt.Sprintf("+ %d * %s", newestWeight, g.newestErrors())))
}

// newestErrors is the latest rate of errors, or zero during maintenance.
func (g *generator) newestErrors() string {
	errors := latest(g.recorded(ErrorsSeries), baseWindow)
	return group(or(g.unexcused(errors), "0 * "+errors))
}

// sumOfMinutes adds up a rate at each full minute of the window.
func sumOfMinutes(rate string, window time.Duration) string {
	return call("sum_over_time", rate+"["+dur(window)+":1m]")
}

// earlierMinutes reads a rate at each full minute before this evaluation. Unlike a range
// selector, that gives the same number of values whatever the group's interval, and bridges a
// missed evaluation. The range is shorter than the window, to make room for the newest rate.
func earlierMinutes(function, selector string, window time.Duration) string {
	return call(function, fmt.Sprintf("%s[%s:1m] offset 1ms", selector, dur(window-(newestWeight+1)*time.Minute)))
}

// counted gives a window's errors, events or seconds from the totals.
func (g *generator) counted(count string, w countedWindow) string {
	return addParts(g.windowTotals(count, w.name))
}

// countedRatio gives the share of events that failed in the recorded part of a window.
func (g *generator) countedRatio(w countedWindow) string {
	return call("clamp_max", lines(g.countedErrors(w), "/ "+g.counted(CountEvents, w)), "1")
}

// countedErrors gives a window's errors, with those that the rates have not shown yet.
func (g *generator) countedErrors(w countedWindow) string {
	errors := g.counted(CountErrors, w)
	if g.Accuracy == Exact {
		return errors
	}
	// What maintenance and a calendar take away are estimates, and may be a little too much.
	pending := num(RateDelay.Seconds()) + " * " + latest(g.recorded(ErrorsSeries), baseWindow)
	return call("clamp_min", lines(errors, "+ "+pending), "0")
}

// countedSeconds gives how much of a window is on record.
func (g *generator) countedSeconds(w countedWindow) string {
	switch {
	case g.Accuracy == Exact:
		return g.exactSeconds(w)
	case w.name == BudgetPart:
		// A saved total may be older than the window's start. Its errors are still
		// those of the start, so the events are scaled down to the window.
		return g.counted(CountSeconds, w)
	}
	return call("clamp_max", g.counted(CountSeconds, w), num(w.length.Seconds()))
}

// remainingBudget is the expression of the BudgetSeries.
func (g *generator) remainingBudget() string {
	w := countedWindow{BudgetPart, g.window}
	seconds := g.countedSeconds(w)
	// A groupBy value that appeared late had no events before, since the others were on record.
	if len(g.GroupBy) > 0 && !g.HasOlderRates {
		seconds = g.onCluster() + "group_left () " + call("max by "+labelList(g.clusterBy())+" ", seconds)
	}
	ratio := lines(g.countedRatio(w),
		"# Time that is not on record counts as free of errors.",
		"* "+seconds, "/ "+g.budgetSeconds()+" >= 0")
	if g.src.slice > 0 {
		ratio = g.badShareOfBudgetSlices()
	}
	const noEvents = "Without events, nothing is spent."
	if g.Accuracy == Exact {
		zero := "0 * " + group(lines(g.counted(CountErrors, w), "+ "+g.counted(CountEvents, w)))
		return "1 - " + group(or(ratio, explained(noEvents, zero))) + " / " + num(g.budget)
	}
	zero := "0 * " + addParts(g.total(AllPart, CountClock))
	expr := lines("1 - "+group(or(ratio, explained(noEvents, zero)))+" / "+num(g.budget),
		"and "+g.recorded(ErrorsSeries))
	if g.periods != nil {
		expr = lines(expr, "# The totals must know the period's start.",
			"and "+ignoringBoth+g.total("-"+BudgetPart, CountSeconds))
	}
	if g.Indicator.Composite != nil {
		expr = lines(expr, "# A missing part is not a good one.", "and "+g.onCluster()+g.src.present)
	}
	return expr
}

// budgetSeconds gives the length of the budget's window, less its maintenance.
func (g *generator) budgetSeconds() string {
	length := num(g.window.Seconds())
	if g.Accuracy == Exact {
		return length
	}
	if g.periods != nil {
		length = group(lines(addParts(g.total(PeriodPart, CountEnd)), "- "+addParts(g.total(PeriodPart, CountStart))))
	}
	excused := or(g.total(ExcusedPart(BudgetPart), CountSeconds), "0 * "+g.total(AllPart, CountClock))
	return group(lines(length, "+ "+addParts(excused)))
}

// errorCount gives the number of failed events in a window of an alert.
func (g *generator) errorCount(window time.Duration) string {
	switch {
	case !g.isRecent(window):
		return g.counted(CountErrors, countedWindow{dur(window), window})
	case g.Accuracy == Exact:
		return g.exactErrors(window) + " * " + num(window.Seconds())
	}
	return "60 * " + sumOfMinutes(g.unexcused(g.recorded(ErrorsSeries)), window)
}
