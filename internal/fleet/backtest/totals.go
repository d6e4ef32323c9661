package backtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// The rule of the totals reads its own last result, so the engine could only replay it one
// minute at a time. This file works out what it records when no evaluation is missed.

func totalSeries(of labels.Labels, count, part string, points []promql.FPoint) promql.Series {
	b := labels.NewBuilder(of).Set("__name__", slo.TotalsSeries).Set(slo.CountLabel, count).Set(slo.PartLabel, part)
	return promql.Series{Metric: b.Labels(), Floats: points}
}

// runningTotals adds up the rates of an SLO with accuracy: Recorded. The events have a
// point for every minute from their first on.
func runningTotals(events, errors promql.Matrix, a slo.Anatomy, maintenance []slo.Span) promql.Matrix {
	errorsOf := map[string][]promql.FPoint{}
	for _, s := range errors {
		errorsOf[withoutName(s.Metric)] = s.Floats
	}
	var out promql.Matrix
	for _, s := range events {
		clock := make([]promql.FPoint, len(s.Floats))
		for i, p := range s.Floats {
			clock[i] = promql.FPoint{T: p.T, F: float64(timeOf(p).Unix())}
		}
		out = append(out, totalSeries(s.Metric, slo.CountClock, slo.AllPart, clock))
		if a.Periods != nil {
			out = append(out, periodBounds(s, a.Periods)...)
		}
		totals, errorRate := addUp(s.Floats, errorsOf[withoutName(s.Metric)])
		for name, total := range totals {
			c := count{total: total, timing: a.Timing}
			if name == slo.CountErrors {
				c.rate = errorRate
			}
			out = append(out, totalSeries(s.Metric, name, slo.AllPart, total))
			for _, w := range a.Counted {
				starts := windowStarts(total, w)
				if a.Periods != nil && w.Name == slo.BudgetPart {
					starts = c.periodStarts(a.Periods)
				}
				out = append(out, totalSeries(s.Metric, name, w.StartPart, starts))
				if len(maintenance) > 0 {
					out = append(out, totalSeries(s.Metric, name, slo.ExcusedPart(w.Name),
						c.excused(maintenance, starts)))
				}
			}
		}
	}
	return out
}

func withoutName(set labels.Labels) string {
	return labels.NewBuilder(set).Del("__name__").Labels().String()
}

// addUp gives each total and the rate of errors at each minute. A minute without that rate adds nothing.
func addUp(events, errors []promql.FPoint) (totals map[string][]promql.FPoint, errorRate []promql.FPoint) {
	var failed, all, seconds float64
	var previous promql.FPoint
	totals = map[string][]promql.FPoint{}
	for i, e := range events {
		errorRate = append(errorRate, promql.FPoint{T: e.T})
		for len(errors) > 0 && errors[0].T < e.T {
			errors = errors[1:]
		}
		if len(errors) > 0 && errors[0].T == e.T {
			rate := errors[0].F
			if previous.T == e.T-interval.Milliseconds() {
				rate = (rate + previous.F) / 2
			}
			failed += rate * interval.Seconds()
			all += e.F * interval.Seconds()
			seconds += interval.Seconds()
			previous, errorRate[i] = errors[0], errors[0]
		}
		counts := map[string]float64{slo.CountErrors: failed, slo.CountEvents: all, slo.CountSeconds: seconds}
		for count, v := range counts {
			totals[count] = append(totals[count], promql.FPoint{T: e.T, F: v})
		}
	}
	return totals, errorRate
}

// windowStarts gives minus the total at the window's start, once the total is older than the window.
func windowStarts(total []promql.FPoint, w slo.CountedWindow) []promql.FPoint {
	var out []promql.FPoint
	for i := int(w.Length/interval) + 1; i < len(total); i++ {
		out = append(out, promql.FPoint{T: total[i].T, F: -total[i-int(w.StartOffset/interval)].F})
	}
	return out
}

// periodBounds gives the start and end of the calendar's period at each minute of a series.
func periodBounds(s promql.Series, periods *slo.Periods) promql.Matrix {
	var starts, ends []promql.FPoint
	var period slo.Span
	for _, p := range s.Floats {
		if !timeOf(p).Before(period.End) {
			period = periods.At(timeOf(p))
		}
		starts = append(starts, promql.FPoint{T: p.T, F: float64(period.Start.Unix())})
		ends = append(ends, promql.FPoint{T: p.T, F: float64(period.End.Unix())})
	}
	return promql.Matrix{
		totalSeries(s.Metric, slo.CountStart, slo.PeriodPart, starts),
		totalSeries(s.Metric, slo.CountEnd, slo.PeriodPart, ends),
	}
}

// periodStarts gives minus the count at the start of the calendar's period, at each minute.
func (c count) periodStarts(periods *slo.Periods) []promql.FPoint {
	out := make([]promql.FPoint, len(c.total))
	var period slo.Span
	var start float64
	for i, p := range c.total {
		if !timeOf(p).Before(period.End) {
			period = periods.At(timeOf(p))
			start = c.at(period.Start, period.Start)
		}
		out[i] = promql.FPoint{T: p.T, F: -start}
	}
	return out
}

// exactTotals counts the windows of an SLO with accuracy: Exact. The budget's window is
// costly for the backend, so it is read only at the points of the curve.
func (r *replay) exactTotals(
	ctx context.Context, rule rules.Rule, windows []slo.CountedWindow, everyMinute, curve span,
) error {
	var counts promql.Matrix
	for i, w := range windows {
		over := everyMinute
		if i == len(windows)-1 {
			over = curve
		}
		rule.Expr = w.Query
		var err error
		if counts, err = r.record(ctx, fmt.Sprintf("window %d of %d", i+1, len(windows)), rule, over); err != nil {
			return err
		}
	}

	// The budget's seconds say when the data began.
	isOther := func(s promql.Series) bool { return s.Metric.Get(slo.CountLabel) != slo.CountSeconds }
	for _, s := range slices.DeleteFunc(slices.Clone(counts), isOther) {
		began := float64(timeOf(s.Floats[0]).Unix()) - s.Floats[0].F
		var since []promql.FPoint
		for at := everyMinute.from; !at.After(everyMinute.to); at = at.Add(interval) {
			since = append(since, promql.FPoint{T: at.UnixMilli(), F: began})
		}
		r.series = append(r.series, totalSeries(s.Metric, slo.CountSince, slo.AllPart, since))
	}
	return nil
}
