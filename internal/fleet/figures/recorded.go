package figures

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// This file counts events in the two rates that an SLO records.

// rateWindow is the time that one recorded rate is about.
const rateWindow = 5 * time.Minute

// recordedSpans gives the times at which the events of each span were recorded. A rate is
// about the five minutes before it, so on average it is late by two. Every rate that an
// excused event has a part in belongs to the maintenance. A time slice shows only once it has ended.
func recordedSpans(spans []Counted, slice time.Duration, now time.Time) []Span {
	firstShown, lastShown := max(slice-time.Minute, 0), max(slice, rateWindow)
	usualDelay := ((firstShown + lastShown - time.Minute) / 2).Truncate(time.Minute)
	edges := make([]time.Time, len(spans)+1)
	for i := range edges {
		before, after := i > 0 && spans[i-1].Excused, i < len(spans) && spans[i].Excused
		if edges[i] = spans[0].From; i > 0 {
			edges[i] = spans[i-1].To
		}
		switch {
		case before && !after:
			edges[i] = edges[i].Add(lastShown)
		case after && !before:
			edges[i] = edges[i].Add(firstShown)
		default:
			edges[i] = edges[i].Add(usualDelay)
		}
		// The newest rate stands in for the next two, and for no more.
		edges[i] = earlier(edges[i], now.Truncate(time.Minute).Add(2*time.Minute))
	}
	// A span that is shorter than those shifts yields to the maintenance beside it.
	for i := 1; i < len(edges); i++ {
		if edges[i].Before(edges[i-1]) && i < len(spans) && spans[i].Excused && !spans[i-1].Excused {
			edges[i-1] = later(edges[i], edges[max(i-2, 0)])
		}
		edges[i] = later(edges[i], edges[i-1])
	}
	out := make([]Span, len(spans))
	for i := range out {
		out[i] = Span{edges[i], edges[i+1]}
	}
	return out
}

// recordedReach is the most time that one query for recorded rates covers.
const recordedReach = 7 * day

// askRecorded reads the rates at even steps, so the result does not depend on the group's interval.
func askRecorded(b *batch, slos []SLO, work []*counting, set []int) {
	first := work[set[0]]
	source, index := first.source, first.source.indexOf(slos, set)
	by := fmt.Sprintf("max by (%s, %s)", rules.SLOLabel, slo.LabelName(source.label))
	for _, r := range runsOf(first.recordedAt, recordedReach, func(int) bool { return true }) {
		step, delay, sample := time.Minute, time.Duration(0), "last_over_time(%s[5m])"
		if r.length%rateWindow == 0 {
			// The steps of a subquery are multiples of its step, so the offset moves them to ours.
			step, delay = rateWindow, r.end.Add(rateWindow-time.Minute).Truncate(rateWindow).Sub(r.end)
			if sample = "avg_over_time(%s[5m])"; delay > 0 {
				sample = "avg_over_time(%s[5m] offset " + model.Duration(delay).String() + ")"
			}
		}
		steps := fmt.Sprintf("[%s:%s]", model.Duration(r.length), model.Duration(step))
		ask := func(expr string, note func(t *tally, group string, v float64)) {
			b.add(query{
				backend: source, expr: expr, run: r, delay: delay,
				take: func(m model.Metric, each func(func(int, float64))) {
					if i, ok := index.of(m); ok {
						group := work[i].group(m)
						each(func(span int, v float64) { note(&work[i].recorded[span], group, v*step.Seconds()) })
					}
				},
				fail: func(err error) {
					for _, i := range set {
						work[i].fail(err)
					}
				},
			})
		}
		for _, names := range sloMatchers(slos, set) {
			events := fmt.Sprintf(sample, slo.EventsSeries+"{"+names+"}") + steps
			errors := fmt.Sprintf(sample, slo.ErrorsSeries+"{"+names+"}") + steps
			absent := fmt.Sprintf(sample, `ALERTS{alertname="`+slo.AbsentAlert+`",`+names+"}")
			ask("sum_over_time("+events+")", func(t *tally, group string, v float64) { add(&t.events, group, v) })
			ask("sum_over_time("+errors+")", func(t *tally, group string, v float64) { add(&t.errors, group, v) })
			ask(by+" (count_over_time("+errors+"))", func(t *tally, _ string, v float64) {
				t.present = max(t.present, seconds(v))
			})
			ask("count_over_time(("+by+" ("+absent+"))"+steps+")", func(t *tally, _ string, v float64) {
				t.absent = max(t.absent, seconds(v))
			})
		}
	}
}
