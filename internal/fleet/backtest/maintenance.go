package backtest

import (
	"fmt"
	"sort"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/slo"
)

// This file works out what the rules of MaintenanceWindows would have recorded.

// occurrences lists the maintenance from one moment until another, without overlaps.
func (s Surroundings) occurrences(from, to time.Time) ([]slo.Span, error) {
	var all []slo.Span
	for _, schedule := range s.Maintenance {
		spans, err := schedule.Between(from, to)
		if err != nil {
			return nil, err
		}
		all = append(all, spans...)
	}
	return slo.Merge(all), nil
}

// maintenanceTimes gives the start and end of each occurrence, for as long as the rates show it.
func maintenanceTimes(events promql.Matrix, spans []slo.Span, timing slo.Timing) (out promql.Matrix) {
	for _, s := range events {
		for i, span := range spans {
			for name, bound := range map[string]time.Time{
				slo.MaintenanceStartSeries: span.Start, slo.MaintenanceEndSeries: span.End,
			} {
				series := promql.Series{
					Metric: labels.NewBuilder(s.Metric).Set("__name__", name).Set(slo.MaintenanceLabel,
						fmt.Sprint(i)).Labels(),
				}
				for at := span.Start; !at.After(span.End.Add(timing.Quiet())); at = at.Add(interval) {
					series.Floats = append(series.Floats, promql.FPoint{T: at.UnixMilli(), F: float64(bound.Unix())})
				}
				out = append(out, series)
			}
		}
	}
	return out
}

// A count is one running total. It has a point for every minute, as has its rate if it is that of errors.
type count struct {
	total, rate []promql.FPoint
	timing      slo.Timing
}

// index gives that of the last point up to a moment, or -1.
func (c count) index(at time.Time) int {
	return sort.Search(len(c.total), func(i int) bool { return c.total[i].T > at.UnixMilli() }) - 1
}

// at estimates the true count at one moment, from the total and the rate at another.
func (c count) at(moment, read time.Time) float64 {
	i := c.index(read)
	switch {
	case i < 0:
		return 0
	case c.rate == nil:
		return c.total[i].F
	}
	delay := c.timing.Delay
	if c.timing.Slice > 0 {
		// A slice shows in the minute in which it ends.
		delay -= interval / 2
	}
	return c.total[i].F + c.rate[i].F*(moment.Sub(read)+delay).Seconds()
}

// excused gives minus the maintenance between a window's start and each minute.
func (c count) excused(spans []slo.Span, minusStart []promql.FPoint) []promql.FPoint {
	out := make([]promql.FPoint, len(c.total))
	for i, p := range c.total {
		out[i].T = p.T
	}
	// The start has points only once the totals are older than the window.
	withoutStart := len(c.total) - len(minusStart)
	for _, span := range c.timing.Excused(spans) {
		settled := span.End.Add(c.timing.Settled - interval)
		from, end, last := c.at(span.Start, span.Start), c.at(span.End, settled), c.index(settled)
		for i := c.index(span.Start) + 1; i < len(out); i++ {
			start, to := 0.0, end
			if i >= withoutStart {
				start = -minusStart[i-withoutStart].F
			}
			if i <= last {
				to = c.total[i].F
			}
			if i <= last && c.rate != nil {
				to += c.rate[i].F * slo.RateDelay.Seconds()
			}
			out[i].F -= max(to, start) - max(from, start)
		}
	}
	return out
}
