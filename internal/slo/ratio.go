package slo

import (
	"fmt"
	"time"
)

// A sum of 5m rates trails the truth by two and a half minutes. Counting the
// newest rate for lead minutes makes up for that, and the rest of the window
// is shortened by trim to keep its length.
const (
	lead = 3
	trim = 4 * time.Minute
)

// fineWindow is the longest alert window that is read minute by minute.
const fineWindow = 6 * time.Hour

// errorStep is how often a budget's window samples the error rate. A 5m rate
// sampled every two minutes still sees each error at least twice.
func errorStep(window time.Duration) time.Duration {
	if window >= 28*day {
		return 2 * time.Minute
	}
	return time.Minute
}

// eventStep is how often a budget's window samples the event rate, of which
// only the mean matters. The steps are prime, so that they drift across
// anything that repeats by the hour or the day.
func eventStep(window time.Duration) time.Duration {
	switch {
	case window >= 28*day:
		return 13 * time.Minute
	case window >= 14*day:
		return 7 * time.Minute
	default:
		return time.Minute
	}
}

// earlier samples a series at fixed steps before this evaluation. Unlike a
// range selector, it gives the same number of points whatever the group's
// interval is, and bridges a missed evaluation. The offset leaves out the
// newest sample even when an evaluation falls exactly on a step.
func earlier(fn, series string, window, step time.Duration) string {
	return fmt.Sprintf("(%s(%s[%s:%s] offset 1ms) or 0 * %[2]s)", fn, series, dur(window-trim), dur(step))
}

// total gives a rate's integral over the window, in events per second × minutes.
func total(series string, window, step time.Duration) string {
	sum := earlier("sum_over_time", series, window, step)
	if step != time.Minute {
		sum = num(step.Minutes()) + " * " + sum
	}
	return fmt.Sprintf("(%s + %d * %s)", sum, lead, series)
}

// mean gives a rate's mean over as much of the window as has been recorded.
// While that is only a few steps, it reads every sample.
func mean(series string, window, step time.Duration) string {
	if step == time.Minute {
		return fmt.Sprintf("avg_over_time(%s[%s])", series, dur(window))
	}
	young := dur(min(15*step, window/2))
	return fmt.Sprintf("(avg_over_time(%s[%s]) unless present_over_time(%[1]s[%[2]s:%[3]s] offset %[2]s) or avg_over_time(%[1]s[%[4]s:%[3]s]))",
		series, young, dur(step), dur(window))
}

// Each ratio below is NaN where there were no events, which fails every
// comparison, and is capped at 1 so that it is never infinite.

// sampledRatio divides the errors by the events that the whole window would
// hold at the mean rate, so a young SLO's missing past counts as clean.
func (g *generator) sampledRatio(window, errorStep, eventStep time.Duration) string {
	return fmt.Sprintf("clamp_max(%s / %s / %s, 1)",
		total(g.recorded(ErrorsSeries), window, errorStep), num(window.Minutes()), mean(g.recorded(EventsSeries), window, eventStep))
}

// fineRatio weighs errors and events alike, and scales by the share of the
// window that is on record. It also holds in a service's first five minutes,
// while its 5m rates are still climbing.
func (g *generator) fineRatio(window time.Duration) string {
	// The newest sample stands for under a minute of record, since the first
	// one can rest on half a minute of data.
	const newest = 0.75
	events := g.recorded(EventsSeries)
	return fmt.Sprintf("(clamp_max(%s / %s, 1) * (%s + %s) / %s)",
		total(g.recorded(ErrorsSeries), window, time.Minute), total(events, window, time.Minute),
		earlier("count_over_time", events, window, time.Minute), num(newest), num((window-trim).Minutes()+newest))
}

// exactRatio reads the raw series.
func (g *generator) exactRatio(window time.Duration) string {
	if g.src.countless {
		return "clamp_max(" + g.src.errors(window) + ", 1)"
	}
	return fmt.Sprintf("clamp_max(%s / %s, 1)", g.exactErrors(window), g.src.events(window))
}

// exactErrors gives the errors a second over the window. The raw series miss
// what a counter showed at its first scrape, and let a surplus of good events
// cancel errors at other times. The recorded rate has neither fault, so the
// larger of the two counts.
func (g *generator) exactErrors(window time.Duration) string {
	raw := group(or(finite(g.src.errors(window)), g.src.missing(g.src.events(window), window)))
	if window < baseWindow || g.src.firstErrors == "" && !g.src.subtracts {
		return raw
	}
	recorded := g.recorded(ErrorsSeries)
	if window > baseWindow {
		recorded = total(recorded, window, errorStep(window)) + " / " + num(window.Minutes())
	}
	return call("max by "+labelList(g.by())+" ", or(raw, recorded))
}

func (g *generator) budgetRatio() string {
	if g.Accuracy == Exact {
		return g.exactRatio(g.window)
	}
	return g.sampledRatio(g.window, errorStep(g.window), eventStep(g.window))
}

func (g *generator) longRatio(window time.Duration) string {
	switch {
	case g.Accuracy == Exact:
		return g.exactRatio(window)
	case window <= fineWindow:
		return g.fineRatio(window)
	case window < day:
		return g.sampledRatio(window, time.Minute, time.Minute)
	default:
		return g.sampledRatio(window, maxInterval, maxInterval)
	}
}

// shortRatio only confirms that the burn goes on, so it needs no correction.
func (g *generator) shortRatio(window time.Duration) string {
	errors, events := g.recorded(ErrorsSeries), g.recorded(EventsSeries)
	if g.Accuracy == Exact {
		return g.exactRatio(window)
	}
	if window <= baseWindow {
		return errors + " / " + events
	}
	span := dur(window)
	if window >= 2*time.Hour {
		span += ":" + dur(maxInterval)
	}
	return fmt.Sprintf("sum_over_time(%s[%s]) / sum_over_time(%s[%[2]s])", errors, span, events)
}

// errorCount gives the number of failed events in the window.
func (g *generator) errorCount(window time.Duration) string {
	if g.Accuracy == Exact {
		return g.exactErrors(window) + " * " + num(window.Seconds())
	}
	return fmt.Sprintf("sum_over_time(%s[%s:1m]) * 60", g.recorded(ErrorsSeries), dur(window))
}
