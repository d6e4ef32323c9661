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
func runningTotals(events, errors promql.Matrix, windows []slo.CountedWindow) promql.Matrix {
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
		for count, total := range addUp(s.Floats, errorsOf[withoutName(s.Metric)]) {
			out = append(out, totalSeries(s.Metric, count, slo.AllPart, total))
			for _, w := range windows {
				out = append(out, totalSeries(s.Metric, count, w.StartPart, windowStarts(total, w)))
			}
		}
	}
	return out
}

func withoutName(set labels.Labels) string {
	return labels.NewBuilder(set).Del("__name__").Labels().String()
}

// addUp gives each total at each minute. A minute without a rate of errors adds nothing.
func addUp(events, errors []promql.FPoint) map[string][]promql.FPoint {
	var failed, all, seconds float64
	var previous promql.FPoint
	totals := map[string][]promql.FPoint{}
	for _, e := range events {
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
			previous = errors[0]
		}
		counts := map[string]float64{slo.CountErrors: failed, slo.CountEvents: all, slo.CountSeconds: seconds}
		for count, v := range counts {
			totals[count] = append(totals[count], promql.FPoint{T: e.T, F: v})
		}
	}
	return totals
}

// windowStarts gives minus the total at the window's start, once the total is older than the window.
func windowStarts(total []promql.FPoint, w slo.CountedWindow) []promql.FPoint {
	var out []promql.FPoint
	for i := int(w.Length/interval) + 1; i < len(total); i++ {
		out = append(out, promql.FPoint{T: total[i].T, F: -total[i-int(w.StartOffset/interval)].F})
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
