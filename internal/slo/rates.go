package slo

import (
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file has the rules that read raw series over five minutes, and the objective.

func (g *generator) eventsRate() string {
	return lines(finite(g.src.events(baseWindow)), "or "+g.on()+"0 * "+g.aggregate("max", g.knownSeries()))
}

// knownSeries has a result for a service that has had traffic. Recording zeros for
// it keeps its budget, and keeps the idle time from looking like a gap in the record.
// A groupBy value ends once its last event has left the window, so old values do not pile up.
func (g *generator) knownSeries() string {
	var grouped []string
	for _, name := range g.GroupBy {
		grouped = append(grouped, matcher(name, labels.MatchNotEqual, ""))
	}
	seen := latest(g.recorded(EventsSeries, grouped...), time.Hour)
	events := g.windowTotals(CountEvents, BudgetPart, grouped...)
	switch {
	case len(grouped) == 0:
		return seen
	case g.Accuracy == Exact:
		return latest(events, time.Hour) + " > 0"
	}
	// The totals end when the zeros do, so they are remembered for longer than the zeros.
	return lines(seen, "unless "+addParts(latest(events, 2*time.Hour))+" == 0")
}

func (g *generator) errorsRate() string {
	events := g.recorded(EventsSeries)
	failed := finite(g.src.errors(baseWindow))
	if g.src.firstErrors != "" {
		failed = g.sum(or(failed, g.firstErrorRate()))
	}
	if g.Indicator.Query != nil || g.Indicator.TimeSlice != nil {
		// A query's fallback, such as "or vector(0)", can invent a groupBy value.
		failed = lines(failed, "and "+g.on()+events)
	}
	return lines(failed, "# While the series above do not exist:", "or "+g.on()+g.src.missing(events, baseWindow))
}

func (g *generator) objective() string {
	if g.folds {
		return rules.Roster(g.Cluster.Label, g.Cluster.Name) + " * " + num(1-g.budget)
	}
	return "vector(" + num(1-g.budget) + ")"
}

// current selects a rate's series of this evaluation. When a rollout moves a cluster
// to another block, the old block ends its series at the very time at which the new
// one writes them, and the ruler keeps the end. The evaluation before then stands in.
func (g *generator) current(series string) string {
	selector := g.recorded(series)
	return group(selector + " or " + g.onCluster() + selector + " offset 1ms")
}
