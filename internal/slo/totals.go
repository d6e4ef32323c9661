package slo

import (
	"fmt"
	"time"

	"github.com/prometheus/prometheus/model/labels"
)

// A running total is how many errors, events or seconds an SLO has recorded since it
// began. The total now, less the total 30 days ago, is the count of those 30 days, so
// a long window costs a few samples. One rule records all of an SLO's totals, and two
// labels tell them apart.

// CountLabel says what a TotalsSeries counts.
const CountLabel = "slo_count"

// The values of CountLabel.
const (
	CountErrors = "errors"
	CountEvents = "events"
	// CountSeconds is the time for which the rates were recorded.
	CountSeconds = "seconds"
	// countAbsent is the part of that time in which the raw series were missing.
	countAbsent = "absent"
	// CountSince and CountClock are Unix times: that of the first evaluation, and of the latest.
	CountSince = "since"
	CountClock = "clock"
)

// PartLabel says which time a TotalsSeries covers. The part "-1d" is minus the
// total of a day ago, so adding it to AllPart gives the last day. Where the rule
// counts a window directly, the part is the window's name, as in "1d".
const PartLabel = "slo_part"

// The values of PartLabel, beside the windows of the alerts.
const (
	AllPart = "all"
	// savedPart is an occasional copy of AllPart, which is cheap to find days later.
	savedPart = "saved"
	// BudgetPart names the SLO's own window.
	BudgetPart = "budget"
	// PeriodPart has the bounds of a calendar's period, and openingPart an occasional
	// copy of the totals at its start.
	PeriodPart  = "period"
	openingPart = "opening"
	// Adding beforePart or afterPart to AllPart gives the errors at an edge of maintenance.
	beforePart = "before"
	afterPart  = "after"
)

const (
	// A total continues if the last one is at most baseWindow old. After a longer pause
	// it is rebuilt from the total of catchUp ago, and the rates recorded since.
	catchUp = 3 * time.Hour
	// nearby is how far before a moment we look for the total of that moment.
	nearby = 10 * time.Minute
	// RateDelay is how far a sum of 5m rates is behind the events themselves.
	RateDelay = baseWindow / 2
	// The errors are saved whenever they have grown by saveShare of the error budget,
	// so that is the most that a pause can lose.
	saveShare = 0.005
)

// Many stores refuse a query whose ranges add up to more than 32 days. The totals'
// rule reads recentReach back from now, and spends distantReach on older windows.
const (
	recentReach  = 16 * day
	distantReach = 15 * day
	longestPause = 7 * day
)

// A countedWindow is a window whose errors and events the totals' rule provides.
type countedWindow struct {
	name   string
	length time.Duration
}

func (g *generator) countedWindows() []countedWindow {
	var out []countedWindow
	for _, w := range g.burnWindows() {
		if !g.isRecent(w) {
			out = append(out, countedWindow{dur(w), w})
		}
	}
	return append(out, countedWindow{BudgetPart, g.window})
}

// startOffset is how long ago the totals stood at the window's start, given RateDelay.
func (w countedWindow) startOffset() time.Duration { return w.length - RateDelay.Truncate(time.Minute) }

// saveEvery is the longest time between two copies of the totals.
func (g *generator) saveEvery() time.Duration { return min(g.window, month) / 60 }

// savedReach is how far before a moment we look for a copy of the totals, and so
// the longest pause of the ruler that loses no history.
func (g *generator) savedReach() time.Duration {
	var distant time.Duration
	for _, w := range g.countedWindows() {
		if w.length+longestPause > recentReach && !g.isCalendar(w) {
			distant++
		}
	}
	return min(longestPause, (distantReach / max(distant, 1)).Truncate(time.Hour))
}

// total selects one part of the given counts. Without any, it selects all that one
// evaluation hands to the next.
func (g *generator) total(part string, counts ...string) string {
	count := matcher(CountLabel, labels.MatchNotEqual, CountClock)
	if len(counts) > 0 {
		count = oneOf(CountLabel, counts...)
	}
	return g.recorded(TotalsSeries, count, oneOf(PartLabel, part))
}

// windowTotals selects the series that add up to one count of a window. While the SLO
// is younger than the window, there is nothing to subtract, and that is AllPart alone.
func (g *generator) windowTotals(count, window string, more ...string) string {
	parts := oneOf(PartLabel, AllPart, "-"+window, ExcusedPart(window))
	switch {
	case g.Accuracy == Exact:
		parts = oneOf(PartLabel, window)
	case g.HasOlderRates:
		parts = oneOf(PartLabel, window, ExcusedPart(window))
	}
	return g.recorded(TotalsSeries, append(more, oneOf(CountLabel, count), parts)...)
}

// addParts adds up TotalsSeries, and leaves them with the labels of the rates.
func addParts(expr string) string { return call("sum without ("+CountLabel+", "+PartLabel+") ", expr) }

func asCount(count, expr string) string { return withLabel(expr, CountLabel, count) }
func asPart(part, expr string) string   { return withLabel(expr, PartLabel, part) }

const (
	ignoringCount = "ignoring (" + CountLabel + ") "
	ignoringPart  = "ignoring (" + PartLabel + ") "
	ignoringBoth  = "ignoring (" + CountLabel + ", " + PartLabel + ") "
)

// totals is the expression of the TotalsSeries.
func (g *generator) totals() string {
	if g.Accuracy == Exact {
		return g.exactTotals()
	}
	parts := []string{asPart(AllPart, g.runningTotals()), g.savedTotals()}
	for _, w := range g.countedWindows() {
		switch {
		case g.isCalendar(w):
			parts = append(parts, g.periodTotals())
		case g.HasOlderRates && w.name == BudgetPart:
			parts = append(parts, g.sumsOfRates(w))
		case g.HasOlderRates:
			// Maintenance needs the start, to tell whether it is in the window.
			parts = append(parts, g.sumsOfRates(w), g.windowStart(w))
		default:
			parts = append(parts, g.windowStart(w))
		}
	}
	parts = append(parts, g.maintenanceTotals()...)
	expr := lines(group(or(parts...)), "# The totals end when the rates do.",
		"and "+ignoringBoth+g.current(EventsSeries))
	if g.HasOlderRates {
		return or(expr, g.absentSeconds())
	}
	return expr
}

func (g *generator) runningTotals() string {
	errors, events := g.recorded(ErrorsSeries), g.recorded(EventsSeries)
	add := func(terms ...string) string { return call("sum without ("+PartLabel+") ", or(terms...)) }

	perSecond := or(
		asCount(CountErrors, g.meanErrors()),
		asCount(CountEvents, events+" and "+errors),
		asCount(CountSeconds, "0 * "+errors+" + 1"),
		asCount(countAbsent, lines("0 * "+errors+" + 1", "and "+g.onCluster()+g.absentAlerts())),
	)
	// The time is a series' value, since some rulers stamp a sample later than they query.
	elapsed := group("time() - " + addParts(latest(g.total(AllPart, CountClock), baseWindow)))
	continued := add(
		latest(g.total(AllPart), baseWindow),
		group(perSecond)+" * "+ignoringCount+"group_left () "+elapsed,
	)
	rebuilt := add(g.totalsBefore(catchUp), g.countsFromRates(catchUp))

	now := "0 * " + events + " + time()"
	return or(
		explained("The last totals, plus the rates times the seconds since then.", continued),
		explained("After a pause: the totals of "+dur(catchUp)+" ago, plus the rates since then.", rebuilt),
		explained("When the totals began, and the time of this evaluation.",
			asCount(CountSince, or(addParts(latest(g.total(savedPart, CountSince), g.savedReach())), now))),
		asCount(CountClock, now),
	)
}

// meanErrors is the rate of errors since the last evaluation. The mean of two rates is
// right even if evaluations were missed in between.
func (g *generator) meanErrors() string {
	errors := g.recorded(ErrorsSeries)
	return lines(errors+" / 2", "+ ("+errors+" offset 1ms or "+errors+") / 2")
}

// totalsBefore gives the totals of some time ago, or the last saved ones if the ruler was down then.
func (g *generator) totalsBefore(ago time.Duration, counts ...string) string {
	return or(
		latestBefore(g.total(AllPart, counts...), nearby, ago),
		ignoringPart+latestBefore(g.total(savedPart, counts...), g.savedReach(), ago),
	)
}

// countsFromRates reads the rates once for each minute of the window. It takes the
// latest sample, so a minute counts even if a rollout has ended the series in it.
func (g *generator) countsFromRates(window time.Duration) string {
	errors, events := latest(g.recorded(ErrorsSeries), baseWindow), latest(g.recorded(EventsSeries), baseWindow)
	return or(
		asCount(CountErrors, eachMinute("sum_over_time", errors, window)),
		asCount(CountEvents, eachMinute("sum_over_time", events, window)),
		asCount(CountSeconds, eachMinute("count_over_time", errors, window)),
	)
}

// eachMinute turns a series of per-second values into a count, whatever the group's interval.
func eachMinute(function, selector string, window time.Duration) string {
	return fmt.Sprintf("60 * %s(%s[%s:1m])", function, selector, dur(window))
}

func (g *generator) savedTotals() string {
	due := lines(latest(g.total(AllPart), baseWindow),
		"unless "+ignoringBoth+latest(g.total(savedPart, CountSeconds), g.saveEvery()))

	errors := latest(g.total(AllPart, CountErrors), baseWindow)
	growth := lines(errors, "- "+ignoringPart+latest(g.total(savedPart, CountErrors), g.saveEvery()),
		fmt.Sprintf("> %s%s * %s * %s * %s",
			ignoringBoth, num(saveShare), num(g.budget), num(g.window.Seconds()), g.recorded(EventsSeries)))

	comment := fmt.Sprintf("Save the totals every %s, and the errors whenever they grow by %s%% of the budget.",
		dur(g.saveEvery()), num(100*saveShare))
	return explained(comment, asPart(savedPart, or(due, errors+" and "+ignoringBoth+group(growth))))
}

// windowStart gives minus the totals at the start of the window.
func (g *generator) windowStart(w countedWindow) string {
	// If the totals began again after a very long pause, the older ones do not belong to them.
	age := "time() - " + latest(g.total(savedPart, CountSince), g.savedReach())
	start := g.totalsBefore(w.startOffset(), CountErrors, CountEvents, CountSeconds)
	if w.name == BudgetPart {
		start = or(g.totalsBefore(w.startOffset(), CountErrors, CountEvents, CountSeconds, countAbsent),
			g.oldestTotals(age))
	}
	oldEnough := "and " + ignoringBoth + age + " > " + num(w.length.Seconds())
	return explained("Minus the totals of "+dur(w.length)+" ago, once the SLO is that old.",
		asPart("-"+w.name, lines("-"+group(start), oldEnough)))
}

// oldestTotals stands in for a window's start that is older than the store's retention.
// The lost days are taken to have had errors at the mean rate of all lost time.
func (g *generator) oldestTotals(age string) string {
	oldest := func(counts ...string) string {
		return fmt.Sprintf("min_over_time(%s[%s])", g.total(savedPart, counts...), dur(min(g.window, recentReach)))
	}
	shareBeforeWindow := lines("("+age+" - "+num(g.window.Seconds())+")", "/ "+ignoringCount+oldest(CountSeconds))
	errors := oldest(CountErrors) + " * " + ignoringCount + "group_left () " + call("clamp_max", shareBeforeWindow, "1")
	return explained("If the store keeps less than that: the oldest totals, and an estimate of the errors.",
		ignoringPart+group(or(oldest(CountEvents, CountSeconds, countAbsent), errors)))
}

// sumsOfRates counts a window that reaches back to before the running totals began.
func (g *generator) sumsOfRates(w countedWindow) string {
	return explained("The last "+dur(w.length)+", from the rates, until the totals above are old enough.",
		asPart(w.name, g.countsFromRates(w.length)))
}

func (g *generator) absentAlerts() string {
	return g.recorded(alertsSeries, oneOf("alertname", AbsentAlert))
}

// absentSeconds counts the time without raw series directly.
func (g *generator) absentSeconds() string {
	seconds := call("sum by "+labelList(g.clusterBy())+" ", eachMinute("count_over_time", g.absentAlerts(), g.window))
	return asPart(BudgetPart, asCount(countAbsent, seconds))
}
