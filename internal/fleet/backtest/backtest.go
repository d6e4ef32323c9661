// Package backtest replays an SLO over a backend's history. The backend
// evaluates the parts of the SLO's rules that read raw series, and Prometheus's
// engine the rest, in memory, on what those would have recorded.
package backtest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// interval is how often the rules are taken to run.
const interval = time.Minute

// curvePoints is about how many points a burn-down has.
const curvePoints = 240

// A History evaluates queries in the past.
type History interface {
	QueryRange(ctx context.Context, expr string, from, to time.Time, step time.Duration) (model.Matrix, error)
}

// A Report is how an SLO would have done, had it been created at From.
type Report struct {
	SLO    string    `json:"slo"`
	Target float64   `json:"target"`
	Window string    `json:"window"`
	From   time.Time `json:"from"`
	To     time.Time `json:"to"`
	// DataFrom is the first time with data. Without any, the rest is empty.
	DataFrom time.Time `json:"dataFrom,omitzero"`
	// Budget is the burn-down. With groupBy, each point is the worst group's.
	Budget  []Point   `json:"budget"`
	Pages   []Episode `json:"pages"`
	Tickets []Episode `json:"tickets"`
	// Maintenance lists the times whose events do not count.
	Maintenance []slo.Span `json:"maintenance,omitempty"`
}

// A Point is the share of the error budget that remains at a time.
type Point struct {
	Time      time.Time `json:"time"`
	Remaining float64   `json:"remaining"`
}

// An Episode is one alert, from its first evaluation that fired to its last.
type Episode struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	// Group has the values of the groupBy labels.
	Group        map[string]string `json:"group,omitempty"`
	PeakBurnRate float64           `json:"peakBurnRate"`
}

// Run replays an SLO. progress is told what is going on.
func (s Surroundings) Run(
	ctx context.Context, h History, spec slo.Spec, from, to time.Time, progress func(string),
) (Report, error) {
	// The replayed SLO is new, whatever the object in the cluster is.
	spec.HasOlderRates = false
	block, err := slo.Generate(spec)
	if err != nil {
		return Report{}, err
	}
	anatomy, err := slo.Dissect(spec)
	if err != nil {
		return Report{}, err
	}
	from, to = from.Truncate(interval).UTC(), to.Truncate(interval).UTC()
	report := Report{
		SLO: spec.Name, Target: spec.Target, Window: spec.Window, From: from, To: to,
		Budget: []Point{}, Pages: []Episode{}, Tickets: []Episode{},
	}
	if anatomy.Periods != nil {
		report.Window = "each " + strings.ToLower(anatomy.Periods.String())
	}
	if report.Maintenance, err = s.occurrences(from, to); err != nil {
		return report, err
	}
	r := newReplay(h, progress)
	ruleFor := func(series string) rules.Rule { return recording(block, series) }
	everyMinute := span{from, to, interval}
	// The last point of the curve is at the end, whatever the step.
	step := (to.Sub(from)/curvePoints + interval).Truncate(interval)
	curve := span{to.Add(-to.Sub(from).Truncate(step)), to, step}

	var events, errors promql.Matrix
	for _, each := range append(slices.Clone(s.Parts), spec) {
		if events, errors, err = r.rates(ctx, each, everyMinute); err != nil {
			return report, err
		}
	}
	if len(events) == 0 {
		return report, nil
	}
	report.DataFrom = to
	for _, s := range events {
		report.DataFrom = slices.MinFunc([]time.Time{report.DataFrom, timeOf(s.Floats[0])}, time.Time.Compare)
	}
	r.series = append(r.series, maintenanceTimes(events, report.Maintenance, anatomy.Timing)...)
	if anatomy.Counted[0].Query == "" {
		r.series = append(r.series, runningTotals(events, errors, anatomy, report.Maintenance)...)
	} else if err := r.exactTotals(ctx, ruleFor(slo.TotalsSeries), anatomy.Counted, everyMinute, curve); err != nil {
		return report, err
	}

	budget, err := r.evaluate(ctx, "the budget", ruleFor(slo.BudgetSeries), curve)
	if err != nil {
		return report, err
	}
	report.Budget = worst(budget)
	if _, err := r.record(ctx, "the burn rates", ruleFor(slo.BurnRateSeries), everyMinute); err != nil {
		return report, err
	}

	// The page and the ticket are the first alerts, unless they are disabled.
	alerts := slices.DeleteFunc(block.Rules, func(r rules.Rule) bool { return r.Alert == "" })
	for _, tier := range []struct {
		name     string
		disabled bool
		into     *[]Episode
	}{
		{"pages", spec.Alerting.Page.Disabled, &report.Pages},
		{"tickets", spec.Alerting.Ticket.Disabled, &report.Tickets},
	} {
		if tier.disabled {
			continue
		}
		firing, err := r.evaluate(ctx, tier.name, alerts[0], everyMinute)
		if err != nil {
			return report, fmt.Errorf("cannot replay the %s: %w", tier.name, err)
		}
		*tier.into, alerts = episodes(firing, spec.GroupBy), alerts[1:]
	}
	return report, nil
}

func recording(b rules.Block, series string) rules.Rule {
	return b.Rules[slices.IndexFunc(b.Rules, func(r rules.Rule) bool { return r.Record == series })]
}

// rates records an SLO's events and errors.
func (r *replay) rates(ctx context.Context, spec slo.Spec, over span) (events, errors promql.Matrix, err error) {
	block, err := slo.Generate(spec)
	if err != nil {
		return nil, nil, err
	}
	anatomy, _ := slo.Dissect(spec) // It accepts what Generate does.
	events, err = r.evaluate(ctx, "events", recording(block, slo.EventsSeries), over)
	if err != nil || len(events) == 0 {
		return nil, nil, err
	}
	for i, s := range events {
		events[i].Floats = fillGaps(s.Floats, over.to, anatomy.IdleEvents)
	}
	r.series = append(r.series, events...)
	errors, err = r.record(ctx, "errors", recording(block, slo.ErrorsSeries), over)
	return events, errors, err
}

func timeOf(p promql.FPoint) time.Time { return time.UnixMilli(p.T).UTC() }

// fillGaps gives a series at least the idle rate from its first point on. The rule does
// that by reading what it has itself recorded.
func fillGaps(points []promql.FPoint, until time.Time, idle float64) []promql.FPoint {
	var out []promql.FPoint
	for t := points[0].T; t <= until.UnixMilli(); t += interval.Milliseconds() {
		p := promql.FPoint{T: t}
		if len(points) > 0 && points[0].T == t {
			p, points = points[0], points[1:]
		}
		// The first rates cover time before the data began.
		if time.Duration(len(out))*interval >= 2*slo.RateDelay {
			p.F = max(p.F, idle)
		}
		out = append(out, p)
	}
	return out
}

func worst(m promql.Matrix) []Point {
	least := map[int64]float64{}
	for _, s := range m {
		for _, p := range s.Floats {
			if v, seen := least[p.T]; (!seen || p.F < v) && !math.IsNaN(p.F) && !math.IsInf(p.F, 0) {
				least[p.T] = p.F
			}
		}
	}
	out := make([]Point, 0, len(least))
	for t, v := range least {
		out = append(out, Point{Time: time.UnixMilli(t).UTC(), Remaining: math.Round(v*1e4) / 1e4})
	}
	slices.SortFunc(out, func(a, b Point) int { return a.Time.Compare(b.Time) })
	return out
}

func episodes(firing promql.Matrix, groupBy []string) []Episode {
	out := []Episode{}
	for _, s := range firing {
		for i, p := range s.Floats {
			if i == 0 || p.T-s.Floats[i-1].T > interval.Milliseconds() {
				out = append(out, Episode{Start: timeOf(p), Group: s.Metric.MatchLabels(true, groupBy...).Map()})
			}
			e := &out[len(out)-1]
			e.End, e.PeakBurnRate = timeOf(p), max(e.PeakBurnRate, math.Round(p.F*10)/10)
		}
	}
	slices.SortFunc(out, func(a, b Episode) int {
		return cmp.Or(a.Start.Compare(b.Start), labels.Compare(labels.FromMap(a.Group), labels.FromMap(b.Group)))
	})
	return out
}
