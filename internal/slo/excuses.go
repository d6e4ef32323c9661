package slo

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file has what every SLO's rules do about maintenance. They name no window, so applying
// one changes no SLO's version. They read the series that maintenance.go has the rules for.

// The series that a MaintenanceWindow records. All but the last have the labels of an SLO's
// rates, and the MaintenanceLabel.
const (
	// MaintenanceStartSeries and MaintenanceEndSeries are the Unix times of the latest occurrences.
	MaintenanceStartSeries = "slo:maintenance:start"
	MaintenanceEndSeries   = "slo:maintenance:end"
	// MaintenanceEdgeSeries has the SLO's totals at both ends of each occurrence that has begun.
	MaintenanceEdgeSeries = "slo:maintenance:edge"
	// excusedSeries is minus what the window takes out of each of the SLO's long windows.
	excusedSeries = "slo:maintenance:excused"
	// MaintenanceErrorsSeries is the errors that the window takes out of all budgets. Its slo
	// label has the window's own name.
	MaintenanceErrorsSeries = "slo:maintenance:errors"
)

// The labels of those series.
const (
	// MaintenanceLabel is the window's Kubernetes namespace and name.
	MaintenanceLabel = "slo_maintenance"
	// OccurrenceLabel is on the MaintenanceEdgeSeries. See ParseOccurrence.
	OccurrenceLabel = "slo_occurrence"
	// ReasonLabel is on the MaintenanceErrorsSeries.
	ReasonLabel = "reason"
	// slotLabel tells apart the occurrences that are recent at the same time.
	slotLabel = "slo_slot"
	edgeLabel = "slo_edge"
	// ruleLabel has the version of the window's rules, and numbers those that record edges. In a
	// rollout, a cluster's old block ends its series just as its new one records them. If they were
	// the same series, the ruler would keep the end, and the maintenance would be gone for a minute.
	ruleLabel = "slo_rule"
	// openLabel marks an excusedSeries that is in seconds of the SLO's present rate of errors.
	openLabel = "slo_open"
)

// ExcusedPart is the value of the PartLabel for minus the maintenance in a window.
func ExcusedPart(window string) string { return "-maintenance-" + window }

// Timing says when an SLO's rates show an event.
type Timing struct {
	// Slice is the length of a time slice, which shows only when it has ended, or zero.
	Slice time.Duration
	// Delay is how far the totals are behind a steady stream of events.
	Delay time.Duration
	// Settled is the time after which the recorded rates no longer have the event.
	Settled time.Duration
	// Lag is the age of the newest results that a rule sees of the rules before it. It is zero but in vmalert.
	Lag time.Duration
}

func (g *generator) timing() Timing {
	spread := max(baseWindow, g.src.slice)
	// The newest recorded rate may be one interval old.
	t := Timing{Slice: g.src.slice, Delay: (spread + g.src.slice) / 2, Settled: spread + wholeMinutes(g.Interval)}
	if t.Lag = g.lag(); t.Lag > 0 {
		t.Settled += wholeMinutes(t.Lag)
	}
	if g.Indicator.Composite != nil {
		// So may the parts' rates, and a part may have slices.
		t.Settled += 2 * time.Minute
	}
	return t
}

// wholeMinutes rounds up, and gives at least a minute.
func wholeMinutes(d time.Duration) time.Duration {
	return max(time.Minute, (d + time.Minute - 1).Truncate(time.Minute))
}

// Quiet is how long after its end maintenance still shows in the rates. Its last slice may
// end later than it does.
func (t Timing) Quiet() time.Duration { return t.Settled + max(t.Slice-time.Minute, 0) }

// unexcused is a rate at the times at which it shows no maintenance. "@ end()" reads the
// windows that exist now, so one that is declared afterwards also counts for earlier minutes.
func (g *generator) unexcused(rate string) string {
	if g.ignoresMaintenance {
		return rate
	}
	during := lines(g.recorded(MaintenanceStartSeries)+" @ end() < time()",
		"and "+g.recorded(MaintenanceEndSeries)+" @ end() > time() - "+num(g.timing().Quiet().Seconds()))
	return group(rate + " unless ignoring " + labelList([]string{MaintenanceLabel, ruleLabel, slotLabel}) + " " +
		group(during))
}

// KnowingAllMaintenance rewrites a rule for a range query over a time in which no window was
// declared afterwards.
func KnowingAllMaintenance(expr string) string {
	// The rules for MetricsQL read a range there.
	within := "}[" + dur(baseWindow) + "]"
	return strings.NewReplacer("} @ end() ", "} ", within+" @ end())", within+")").Replace(expr)
}

// recentMaintenance has a series for each occurrence that is in a window of the page.
func (g *generator) recentMaintenance() string {
	longest := slices.MaxFunc(g.page, func(a, b burn) int { return int(a.long.Minutes() - b.long.Minutes()) }).long
	return fmt.Sprintf("%s > time() - %s and %s < time()", g.recorded(MaintenanceEndSeries),
		num((longest + g.timing().Quiet()).Seconds()), g.recorded(MaintenanceStartSeries))
}

// maintenanceTotals gives the parts of the totals that a window reads, and those that it gives back.
func (g *generator) maintenanceTotals() []string {
	t, errors := g.timing(), g.recorded(ErrorsSeries)
	correction := func(part string, onTheMinute time.Duration) string {
		seconds := "(" + num(onTheMinute.Seconds()) + " - time() % 60)"
		if t.Slice > 0 {
			// The rates of slices change on the minute, wherever in it the rules run.
			seconds = num((onTheMinute - time.Minute + g.stepOfSlices()/2).Seconds())
		}
		return asPart(part, asCount(CountErrors, errors+" * "+seconds))
	}
	ofWindow := labelList([]string{CountLabel, PartLabel, MaintenanceLabel, ruleLabel, openLabel})
	// A ruler that does not end series shows two versions of a window for five minutes.
	oneVersion := call("min without ("+ruleLabel+") ", or(
		g.recorded(excusedSeries, oneOf(openLabel, "")),
		lines(g.recorded(excusedSeries, oneOf(openLabel, "true")), "* ignoring "+ofWindow+" group_left () "+errors),
	))
	excused := call("sum without ("+MaintenanceLabel+", "+openLabel+") ", oneVersion)
	return []string{
		explained("What the total of errors is off by, if maintenance begins now, or has just ended.",
			correction(beforePart, time.Minute+t.totalsDelay()-t.Slice)),
		correction(afterPart, time.Minute+t.totalsDelay()-t.Settled),
		explained("Minus what maintenance takes out of each window.", excused),
	}
}
