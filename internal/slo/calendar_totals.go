package slo

import (
	"cmp"
	"strings"
)

// A calendar's budget needs the totals at the start of the period. No fixed offset leads
// there, so the rule notes them when a period begins, and hands them on until the next does.

// CountStart and CountEnd are the Unix times of a period's bounds, in the PeriodPart.
const (
	CountStart = "start"
	CountEnd   = "end"
)

// name is such as "the month".
func (p *Periods) name() string { return "the " + strings.ToLower(p.String()) }

// periodTotals gives the period's bounds, and minus the totals at its start.
func (g *generator) periodTotals() string {
	start, end := g.periods.bounds()
	forEachSeries := func(count, bound string) string {
		return asCount(count, "0 * "+g.recorded(EventsSeries)+" + on () group_left () "+group(bound))
	}
	const minusStart = "-" + BudgetPart
	noted := func(counts ...string) string {
		return group(or(latest(g.total(minusStart, counts...), baseWindow),
			ignoringPart+latest(g.total(openingPart, counts...), g.savedReach())))
	}
	// Half a period's leeway keeps the count when an edit of the time zone moves the start.
	isCurrent := lines("-"+addParts(noted(CountStart)), "> "+g.periodStart()+" - "+num(g.window.Seconds()/2))
	isSaved := lines(latest(g.total(openingPart, CountStart), g.saveEvery()),
		"== "+ignoringPart+latest(g.total(minusStart, CountStart), baseWindow))
	zone := cmp.Or(g.periods.TimeZone, "UTC")
	return or(
		explained("When "+g.periods.name()+" starts and ends in "+zone+".",
			asPart(PeriodPart, or(forEachSeries(CountStart, start), forEachSeries(CountEnd, end)))),
		explained("Minus the totals at its start: those that were noted for it, or else the present ones.",
			asPart(minusStart, or(
				noted()+" and "+ignoringBoth+group(isCurrent),
				ignoringBoth+"-"+g.totalsAtPeriodStart(),
			))),
		explained("Save those every "+dur(g.saveEvery())+".", asPart(openingPart,
			latest(g.total(minusStart), baseWindow)+" unless "+ignoringBoth+group(isSaved))),
	)
}

// periodStart gives the start of the present period, from the bounds that the last
// evaluation recorded.
func (g *generator) periodStart() string {
	return addParts(or(latest(g.total(PeriodPart, CountEnd), baseWindow)+" <= time()",
		ignoringCount+latest(g.total(PeriodPart, CountStart), baseWindow)))
}

// totalsAtPeriodStart is for the first evaluation in a period. If the ruler was down at the
// start, the totals have not grown since.
func (g *generator) totalsAtPeriodStart() string {
	previous := func(counts ...string) string { return latest(g.total(AllPart, counts...), baseWindow) }
	totals := previous(CountErrors, CountEvents, CountSeconds, countAbsent)
	young := lines(addParts(previous(CountSince)), ">= "+g.periodStart())
	untilStart := lines(g.periodStart(), "- "+addParts(previous(CountClock))+" > 0")
	if step := num(g.stepOfSlices().Seconds()); g.src.slice > 0 {
		untilStart = step + " * " + call("ceil", group(untilStart)+" / "+step)
	}
	lateErrors := lines(group(g.meanErrors())+" * "+group(untilStart), "+ "+g.on()+"group_left () "+g.pendingErrors())
	sum := call("sum without ("+PartLabel+") ", or(
		explained("Totals that began in this period count whole.", "0 * "+totals+" and "+ignoringBoth+group(young)),
		totals,
		explained("The old period's last errors, which the totals do not have yet.", asCount(CountErrors, lateErrors)),
		asCount(CountStart, g.periodStart()),
	))
	// A new SLO's first evaluation has no counts, unless it is on the minute. A start that was
	// noted without them would leave the whole period without a budget.
	return lines(sum+" and "+ignoringCount+g.periodStart(), "and "+ignoringBoth+previous(CountSeconds))
}

// pendingErrors gives the errors before the last full minute that a sum of 5m rates lacks then.
func (g *generator) pendingErrors() string {
	delay := g.timing().totalsDelay()
	if g.src.slice > 0 {
		delay -= g.stepOfSlices() / 2
	}
	steady := num(delay.Seconds()) + " * " + g.recorded(ErrorsSeries)
	if g.src.firstErrors == "" {
		return group(steady)
	}
	// Simpson's rule also fits an outage that began or ended in the last five minutes.
	recent := lines("100 * "+g.src.errors(RateDelay),
		"+ "+num(50+g.lag().Seconds()/2)+" * "+g.src.errors(baseWindow))
	return group(or(call("last_over_time", group(finite(recent))+"[1m:1m]"), g.on()+steady))
}
