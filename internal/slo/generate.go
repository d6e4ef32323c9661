package slo

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// baseWindow is the range over which the two rates read raw series.
const baseWindow = 5 * time.Minute

// maxInterval is the slowest evaluation at which consecutive rates still overlap.
const maxInterval = 4 * time.Minute

const (
	maxWindow = 366 * day
	// maxDefaultExactWindow is the longest window for which Exact can be the default.
	maxDefaultExactWindow = 90 * day
)

type generator struct {
	Spec
	// window is the usual length of a period, if there is a calendar.
	window  time.Duration
	periods *Periods
	// budget is the share of events that may fail.
	budget float64
	// folds is set while the rules can serve several clusters at once.
	folds bool
	src   source
	// page and ticket are the conditions of the two burn alerts.
	page, ticket []burn
	// ignoresMaintenance is set to ask what the burn rates would be without it.
	ignoresMaintenance bool
	// matchers remembers those of each recorded series, which the rules need a hundred times.
	matchers map[string]string
}

// Generate gives an SLO's rules, or a problem.InvalidError.
func Generate(spec Spec) (rules.Block, error) {
	g, err := newGenerator(spec)
	if err != nil {
		return rules.Block{}, err
	}
	alerts, err := g.alerts()
	if err != nil {
		return rules.Block{}, problem.Within("alerting", err)
	}

	b := rules.Block{Generated: true, Rules: g.inDialect(append(g.records(), alerts...))}
	// The rates wrap a free query, which might not survive that. A selector always does.
	for _, r := range b.Rules[:2] {
		if g.Indicator.Query == nil && g.Indicator.TimeSlice == nil {
			break
		}
		if _, err := rules.PromQL.ParseExpr(r.Expr); err != nil {
			const format = "gives an invalid %s rule: %v; simplify it"
			return rules.Block{}, problem.Invalid("indicator", format, r.Name(), err)
		}
	}
	if g.folds {
		b.FoldLabel, b.Clusters = g.Cluster.Label, []string{g.Cluster.Name}
	}
	return b, nil
}

func (g *generator) records() []rules.Rule {
	if g.ReadsOtherTenants {
		return g.federatedRecords()
	}
	// Each rule reads what the rules before it have just recorded.
	return []rules.Rule{
		g.record(EventsSeries, g.eventsRate()),
		g.record(ErrorsSeries, g.errorsRate()),
		g.record(ObjectiveSeries, g.objective()),
		g.record(TotalsSeries, g.totals()),
		g.record(BurnRateSeries, g.burnRates()),
		g.record(BudgetSeries, g.remainingBudget()),
	}
}

func (g *generator) record(series, expr string) rules.Rule {
	return rules.Rule{Record: series, Labels: g.seriesLabels(series), Expr: expr}
}

// newGenerator checks the spec and fills in its defaults.
func newGenerator(spec Spec) (g *generator, err error) {
	g = &generator{Spec: spec, folds: spec.Cluster.Name != "" && spec.Cluster.Filter, matchers: map[string]string{}}
	// Rounding removes the noise in 100 - 99.9.
	g.budget = math.Round((100-g.Target)*1e9) / 1e11
	if !(g.Target > 0 && g.budget > 0) {
		return nil, problem.Invalid("target", "is %v, but must be above 0 and below 100, or there is no error budget; "+
			"use a percentage such as 99.9", g.Target)
	}
	g.Window = cmp.Or(g.Window, "30d")
	if g.window, err = minutes("window", g.Window, day, maxWindow); err != nil {
		return nil, err
	}
	if err := g.prepareCalendar(); err != nil {
		return nil, err
	}
	if err := g.prepareGroupBy(); err != nil {
		return nil, err
	}
	if err := g.checkLabels("", g.Labels, nil); err != nil {
		return nil, err
	}
	merged := map[string]string{}
	maps.Copy(merged, g.GroupLabels)
	maps.DeleteFunc(merged, func(name, _ string) bool { return g.fixed(name) })
	maps.Copy(merged, g.Labels)
	g.Labels = merged

	if g.src, err = g.source(); err != nil {
		return nil, err
	}
	if err := g.prepareAccuracy(); err != nil {
		return nil, err
	}
	return g, problem.Within("alerting", g.prepareBurns())
}

// needsTotals names the field of the spec that works only with running totals, if it has one.
func (s Spec) needsTotals() string {
	switch {
	case s.Calendar != nil:
		return "calendar"
	case s.Indicator.TimeSlice != nil:
		return "indicator.timeSlice"
	case s.Indicator.Composite != nil:
		return "indicator.composite"
	}
	return ""
}

func (g *generator) prepareAccuracy() error {
	switch field := g.needsTotals(); {
	case field == "":
	case g.ReadsOtherTenants:
		return problem.Invalid(field, "%s", "needs recorded series, "+otherTenantsFix)
	case g.Accuracy == Exact:
		return problem.Invalid("accuracy", "is Exact, but %s needs running totals; remove it", field)
	default:
		// What the first release recorded is no history of such an SLO.
		g.Accuracy, g.HasOlderRates = Recorded, false
	}
	if g.ReadsOtherTenants {
		g.Accuracy = Exact
	}
	if g.Accuracy == "" {
		g.Accuracy = Exact
		if g.src.additive || g.window > maxDefaultExactWindow {
			g.Accuracy = Recorded
		}
	}
	g.HasOlderRates = g.HasOlderRates && g.Accuracy == Recorded
	if g.Accuracy == Recorded && g.Interval > maxInterval {
		return problem.Invalid("group", "is evaluated every %s, so 5m rates would miss errors; "+
			"use a group with an interval of at most %s, or accuracy: Exact", dur(g.Interval), dur(maxInterval))
	}
	return nil
}

// otherTenantsFix ends the message for whatever a group with sourceTenants cannot do.
const otherTenantsFix = "and a group with sourceTenants cannot read what it records; record the other tenants' " +
	"series in the RuleGroup, and put the SLO on the result in another group"

// minutes parses a duration of whole minutes within bounds.
func minutes(field, text string, least, most time.Duration) (time.Duration, error) {
	parsed, err := model.ParseDuration(text)
	if d := time.Duration(parsed); err == nil && d >= least && d <= most && d%time.Minute == 0 {
		return d, nil
	}
	return 0, problem.Invalid(field, "is %q; use a duration of whole minutes from %s to %s",
		text, dur(least), dur(most))
}

func (g *generator) prepareGroupBy() error {
	reserved := []string{
		rules.SLOLabel, "severity", model.AlertNameLabel, CountLabel, PartLabel, MaintenanceLabel, OccurrenceLabel,
		slotLabel, edgeLabel, ruleLabel, openLabel,
	}
	var names []string
	for i, name := range g.GroupBy {
		if slices.Contains(reserved, name) || strings.HasPrefix(name, "__") ||
			!model.UTF8Validation.IsValidLabelName(name) {
			return problem.Invalid(fmt.Sprintf("groupBy[%d]", i),
				"is %q, which cannot be grouped by; use a label of the indicator's series", name)
		}
		// Under scope: Cluster the output has the cluster's label anyway.
		if g.Cluster.Name == "" || name != g.Cluster.Label {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	g.GroupBy = slices.Compact(names)
	return nil
}
