package slo

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// readingLabel tells the results of ReadingsQuery apart.
const readingLabel = "slo_reading"

// ReadingsQuery gives the current figures of every SLO in a tenant.
func ReadingsQuery() string {
	const ours = `{slo!=""}`
	lastHour := func(series string) string { return "sum_over_time(" + series + ours + "[1h])" }
	inWindow := func(count string) string {
		sum := func(parts ...string) string {
			return addParts(TotalsSeries + "{" + oneOf(CountLabel, count) + "," + oneOf(PartLabel, parts...) + "}")
		}
		return or(sum(BudgetPart), sum(AllPart, "-"+BudgetPart))
	}
	tag := func(reading, expr string) string { return withLabel(expr, readingLabel, reading) }
	return or(
		tag("budget", BudgetSeries+ours),
		tag("objective", ObjectiveSeries+ours),
		tag("errors", lastHour(ErrorsSeries)+" / ("+lastHour(EventsSeries)+" > 0) and "+EventsSeries+ours),
		tag("absent", alertsSeries+`{alertname="`+AbsentAlert+`",slo!=""}`),
		tag("recordedSeconds", inWindow(CountSeconds)),
		tag("absentSeconds", inWindow(countAbsent)),
		tag("period", TotalsSeries+"{"+oneOf(PartLabel, PeriodPart)+"}"),
		// The rates have the events of maintenance, and the burn rates do not.
		tag("burn", BurnRateSeries+ours+" and ignoring "+
			labelList([]string{WindowLabel, "slo_" + WindowLabel, MaintenanceLabel, ruleLabel, slotLabel})+" "+
			MaintenanceEndSeries+ours+" > time() - "+num((time.Hour+2*baseWindow).Seconds())),
		tag("excused", MaintenanceErrorsSeries+ours),
	)
}

// A Reading is one SLO's current figures. With groupBy, the budget and the burn
// rate are those of the group that does worst.
type Reading struct {
	// HasData is false if the indicator's series are missing.
	HasData bool
	// Budget is the share of the error budget that remains.
	Budget *float64
	// BurnRate is how fast the last hour spent it; at 1 it lasts the window.
	BurnRate *float64
	// Coverage is the share of the window that has data. Set by InWindow.
	Coverage *float64
	// ExhaustsAt is when the budget is spent at the BurnRate. It is zero if that has
	// happened, or is more than a window away. Set by InWindow.
	ExhaustsAt time.Time
	// PeriodStart and PeriodEnd are zero unless the budget follows a calendar.
	PeriodStart, PeriodEnd time.Time

	// covered is the seconds of the window that have data.
	covered *float64
	// lasts is the time until the first group's budget is spent, in windows.
	lasts *float64
}

func byReading(samples model.Vector, c Cluster) map[model.LabelValue]model.Vector {
	readings := map[model.LabelValue]model.Vector{}
	for _, s := range samples {
		v, cluster := float64(s.Value), string(s.Metric[model.LabelName(c.Label)])
		if (c.Name == "" || cluster == c.Name) && !math.IsNaN(v) && !math.IsInf(v, 0) {
			readings[s.Metric[readingLabel]] = append(readings[s.Metric[readingLabel]], s)
		}
	}
	return readings
}

// ReadExcused gives the errors that a MaintenanceWindow has excused, from its results of
// ReadingsQuery. ok is false if it has recorded none.
func ReadExcused(samples model.Vector, c Cluster) (errors float64, ok bool) {
	for _, s := range byReading(samples, c)["excused"] {
		errors, ok = max(errors, float64(s.Value)), true
	}
	return errors, ok
}

// Read sums up one SLO's results of ReadingsQuery, for one cluster if it is named.
func Read(samples model.Vector, c Cluster) Reading {
	readings := byReading(samples, c)
	largest := func(reading model.LabelValue) (v float64) {
		for _, s := range readings[reading] {
			v = max(v, float64(s.Value))
		}
		return v
	}

	var r Reading
	if len(readings["budget"]) == 0 {
		return r
	}
	r.HasData = len(readings["absent"]) == 0
	worst := slices.MinFunc(readings["budget"], func(a, b *model.Sample) int { return cmp.Compare(a.Value, b.Value) })
	r.Budget = new(float64(worst.Value))
	if len(readings["recordedSeconds"]) > 0 {
		r.covered = new(max(largest("recordedSeconds")-largest("absentSeconds"), 0))
	}
	for _, s := range readings["period"] {
		if at := time.Unix(int64(s.Value), 0).UTC(); s.Metric[CountLabel] == CountStart {
			r.PeriodStart = at
		} else {
			r.PeriodEnd = at
		}
	}
	if objective := largest("objective"); objective > 0 && objective < 1 {
		if len(readings["burn"]) > 0 {
			readings["errors"] = ratiosNearAnHour(readings["burn"], 1-objective)
		}
		r.BurnRate = new(largest("errors") / (1 - objective))
		r.lasts = soonestEnd(readings["budget"], readings["errors"], 1-objective)
	}
	return r
}

// ratiosNearAnHour gives the error ratios of the alerts' window that is nearest to an hour.
func ratiosNearAnHour(burnRates model.Vector, allowed float64) (ratios model.Vector) {
	label := model.LabelName(WindowLabel)
	if _, renamed := burnRates[0].Metric["slo_"+label]; renamed {
		label = "slo_" + label
	}
	distance := func(s *model.Sample) time.Duration {
		window, _ := model.ParseDuration(string(s.Metric[label])) // The rules wrote it.
		return (time.Duration(window) - time.Hour).Abs()
	}
	nearest := slices.MinFunc(burnRates, func(a, b *model.Sample) int { return cmp.Compare(distance(a), distance(b)) })
	for _, s := range burnRates {
		if s.Metric[label] == nearest.Metric[label] {
			ratio := &model.Sample{Metric: s.Metric.Clone(), Value: s.Value * model.SampleValue(allowed)}
			delete(ratio.Metric, label)
			delete(ratio.Metric, model.MetricNameLabel)
			ratios = append(ratios, ratio)
		}
	}
	return ratios
}

// soonestEnd pairs each group's budget with its own error ratio.
func soonestEnd(budgets, errorRatios model.Vector, allowed float64) (soonest *float64) {
	// A budget has all the labels of its rates, and more.
	var shared model.LabelNames
	if len(errorRatios) > 0 {
		shared = slices.DeleteFunc(slices.Collect(maps.Keys(errorRatios[0].Metric)),
			func(name model.LabelName) bool { return name == readingLabel })
	}
	ratios := map[uint64]float64{}
	for _, s := range errorRatios {
		ratios[model.SignatureForLabels(s.Metric, shared...)] = float64(s.Value)
	}
	for _, s := range budgets {
		if s.Value <= 0 {
			return nil
		}
		lasts := float64(s.Value) * allowed / ratios[model.SignatureForLabels(s.Metric, shared...)]
		if lasts < 1 && (soonest == nil || lasts < *soonest) {
			soonest = &lasts
		}
	}
	return soonest
}

// InWindow adds the figures that depend on the SLO's window. A calendar's period takes its place.
func (r Reading) InWindow(window time.Duration, now time.Time) Reading {
	past, isCalendar := window, !r.PeriodStart.IsZero() && r.PeriodEnd.After(r.PeriodStart)
	if isCalendar {
		// The newest totals may be some minutes old.
		window, past = r.PeriodEnd.Sub(r.PeriodStart), max(now.Sub(r.PeriodStart)-2*time.Minute, time.Second)
	}
	if r.covered != nil {
		r.Coverage = new(min(*r.covered/past.Seconds(), 1))
	}
	if r.lasts != nil {
		r.ExhaustsAt = now.Add(time.Duration(*r.lasts * float64(window)))
	}
	if isCalendar && r.ExhaustsAt.After(r.PeriodEnd) {
		r.ExhaustsAt = time.Time{}
	}
	return r
}

// Rounded rounds the figures, and keeps those already shown while they are close,
// so that a value near a rounding boundary does not rewrite the status at every poll.
func (r Reading) Rounded(shown Reading, now time.Time) Reading {
	out := Reading{
		HasData:  r.HasData,
		Budget:   rounded(r.Budget, shown.Budget, 100),
		BurnRate: rounded(r.BurnRate, shown.BurnRate, 10),
		Coverage: rounded(r.Coverage, shown.Coverage, 100),

		PeriodStart: r.PeriodStart, PeriodEnd: r.PeriodEnd,
	}
	if r.ExhaustsAt.IsZero() {
		return out
	}
	out.ExhaustsAt = r.ExhaustsAt.Round(time.Minute)
	// A forecast may be off by a tenth of the time that is left.
	if r.ExhaustsAt.Sub(shown.ExhaustsAt).Abs() < max(r.ExhaustsAt.Sub(now)/10, time.Minute) {
		out.ExhaustsAt = shown.ExhaustsAt
	}
	return out
}

// rounded rounds to 1/perUnit, or to two digits if that is coarser.
func rounded(v, shown *float64, perUnit float64) *float64 {
	if v == nil {
		return nil
	}
	for perUnit > 1 && math.Abs(*v)*perUnit > 100 {
		perUnit /= 10
	}
	if shown != nil && math.Abs(*v-*shown)*perUnit < 0.8 {
		return shown
	}
	// Adding zero turns -0 into 0.
	return new(math.Round(*v*perUnit)/perUnit + 0)
}
