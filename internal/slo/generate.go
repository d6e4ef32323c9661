package slo

import (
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

// baseWindow is the only window over which a Recorded SLO reads raw series.
const baseWindow = 5 * time.Minute

// maxInterval is the slowest evaluation whose base windows leave no gaps.
const maxInterval = 4 * time.Minute

type generator struct {
	Spec
	window time.Duration
	// budget is the share of events that may fail.
	budget float64
	// folds is set while the rules can serve several clusters at once.
	folds bool
	src   source
}

func newGenerator(spec Spec) *generator {
	return &generator{Spec: spec, folds: spec.Cluster.Name != "" && spec.Cluster.Filter}
}

// Generate gives an SLO's rules, or a problem.InvalidError.
func Generate(spec Spec) (rules.Block, error) {
	g := newGenerator(spec)
	if err := g.prepare(); err != nil {
		return rules.Block{}, err
	}
	alerts, err := g.alerts()
	if err != nil {
		return rules.Block{}, problem.Within("alerting", err)
	}

	b := rules.Block{Rules: append(g.records(), alerts...)}
	for i, r := range b.Rules {
		expr, err := rules.PromQL.ParseExpr(r.Expr)
		if err != nil {
			return rules.Block{}, problem.Invalid("indicator", "gives an invalid %s rule: %v; simplify it", r.Name(), err)
		}
		b.Rules[i].Expr = expr.String()
	}
	if g.folds {
		b.FoldLabel, b.Clusters = g.Cluster.Label, []string{g.Cluster.Name}
	}
	return b, nil
}

func (g *generator) prepare() (err error) {
	// Rounding removes the noise in 100 - 99.9.
	g.budget = math.Round((100-g.Target)*1e9) / 1e11
	if !(g.Target > 0 && g.budget > 0) {
		return problem.Invalid("target", "is %v, but must be above 0 and below 100, or there is no error budget; use a percentage such as 99.9", g.Target)
	}
	if g.Window == "" {
		g.Window = "30d"
	}
	if g.window, err = minutes("window", g.Window, day, 90*day); err != nil {
		return err
	}
	if err := g.prepareGroupBy(); err != nil {
		return err
	}
	if err := g.checkLabels("", g.Labels, nil); err != nil {
		return err
	}
	labels := map[string]string{}
	maps.Copy(labels, g.GroupLabels)
	maps.DeleteFunc(labels, func(name, _ string) bool { return g.fixed(name) })
	maps.Copy(labels, g.Labels)
	g.Labels = labels

	if g.src, err = g.source(); err != nil {
		return err
	}
	if g.Accuracy == "" {
		g.Accuracy = Exact
		if g.src.additive {
			g.Accuracy = Recorded
		}
	}
	if g.Accuracy == Recorded && g.Interval > maxInterval {
		return problem.Invalid("group", "is evaluated every %s, so 5m rates would miss errors; use a group with an interval of at most %s, or accuracy: Exact",
			dur(g.Interval), dur(maxInterval))
	}
	return nil
}

// minutes parses a duration of whole minutes within bounds.
func minutes(field, text string, least, most time.Duration) (time.Duration, error) {
	parsed, err := model.ParseDuration(text)
	if d := time.Duration(parsed); err == nil && d >= least && d <= most && d%time.Minute == 0 {
		return d, nil
	}
	return 0, problem.Invalid(field, "is %q; use a duration of whole minutes from %s to %s", text, dur(least), dur(most))
}

func (g *generator) prepareGroupBy() error {
	var names []string
	for i, name := range g.GroupBy {
		reserved := name == rules.SLOLabel || name == "severity" || name == model.AlertNameLabel || strings.HasPrefix(name, "__")
		if reserved || !model.UTF8Validation.IsValidLabelName(name) {
			return problem.Invalid(fmt.Sprintf("groupBy[%d]", i), "is %q, which cannot be grouped by; use a label of the indicator's series", name)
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

// fixed reports whether users may not set the label.
func (g *generator) fixed(label string) bool {
	return label == rules.SLOLabel || slices.Contains(g.GroupBy, label) || g.Cluster.Name != "" && label == g.Cluster.Label
}

func (g *generator) checkLabels(parent string, labels, annotations map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if g.fixed(name) {
			return problem.Within(parent, problem.Invalid("labels."+name, "identifies the SLO's series and cannot be overridden; remove it"))
		}
	}
	probe := rules.Rule{Alert: BurnAlert, Labels: literals(labels), Annotations: annotations}
	return problem.Within(parent, probe.ValidateFields())
}

func literals(labels map[string]string) map[string]string {
	out := make(map[string]string, len(labels))
	for k, v := range labels {
		out[k] = rules.Literal(v)
	}
	return out
}

// clusterBy lists the labels that tell one block's clusters apart.
func (g *generator) clusterBy() []string {
	if g.folds {
		return []string{g.Cluster.Label}
	}
	return nil
}

// by lists the labels that tell the SLO's series apart.
func (g *generator) by() []string { return append(g.clusterBy(), g.GroupBy...) }

func (g *generator) on() string { return " on " + labelList(g.by()) + " " }

// identity is the only labels that the two base series are given, so that no
// edit of the target or the labels cuts their history.
func (g *generator) identity() map[string]string {
	labels := map[string]string{rules.SLOLabel: g.Name}
	if g.Cluster.Name != "" && !g.folds {
		labels[g.Cluster.Label] = g.Cluster.Name
	}
	return labels
}

// labels merges layers of labels over the SLO's own; later ones win.
func (g *generator) labels(layers ...map[string]string) map[string]string {
	out := map[string]string{}
	if !g.fixed("namespace") && g.Namespace != "" {
		out["namespace"] = g.Namespace
	}
	for _, l := range slices.Concat([]map[string]string{g.Labels}, layers, []map[string]string{g.identity()}) {
		maps.Copy(out, l)
	}
	return out
}

// recorded selects one of the SLO's own series. A Fleet SLO asks for no
// cluster, so that it never reads what a Cluster SLO of its name recorded.
func (g *generator) recorded(series string, more ...string) string {
	matchers := append([]string{matcher(rules.SLOLabel, "=", g.Name)}, more...)
	if !slices.Contains(g.GroupBy, g.Cluster.Label) {
		cluster := g.Cluster.Name
		if cluster == "" && series != EventsSeries && series != ErrorsSeries {
			cluster = g.Labels[g.Cluster.Label]
		}
		matchers = append(matchers, matcher(g.Cluster.Label, "=", cluster))
	}
	return series + "{" + strings.Join(matchers, ",") + "}"
}

func (g *generator) records() []rules.Rule {
	events, errors := g.recorded(EventsSeries), g.recorded(ErrorsSeries)
	objective := "vector(" + num(1-g.budget) + ")"
	if g.folds {
		objective = rules.Roster(g.Cluster.Label, g.Cluster.Name) + " * " + num(1-g.budget)
	}
	failed := finite(g.src.errors(baseWindow))
	if g.src.firstErrors != "" {
		failed = g.sum(or(failed, g.firstErrorRate()))
	}
	if g.Indicator.Query != nil {
		// A query's fallback, such as "or vector(0)", can invent a group.
		failed += " and" + g.on() + events
	}
	return []rules.Rule{
		{Record: EventsSeries, Labels: g.identity(), Expr: finite(g.src.events(baseWindow)) + " or" + g.on() + g.idle()},
		{Record: ErrorsSeries, Labels: g.identity(), Expr: failed + " or" + g.on() + g.src.missing(events, baseWindow)},
		{Record: ObjectiveSeries, Labels: g.labels(), Expr: objective},
		{Record: BudgetSeries, Labels: g.labels(), Expr: fmt.Sprintf("1 - (%s >= 0 or%s0 * %s) / %s", g.budgetRatio(), g.on(), errors, num(g.budget))},
	}
}

// idle gives zero events for a service that has had traffic and is now gone;
// without those zeros its mean rate would be too high. A group's zeros end
// once its last event has left the window, so old groups do not pile up.
func (g *generator) idle() string {
	var grouped []string
	for _, name := range g.GroupBy {
		grouped = append(grouped, matcher(name, "!=", ""))
	}
	events := g.recorded(EventsSeries, grouped...)
	seen := "last_over_time(" + events + "[1h])"
	if len(grouped) > 0 {
		step := dur(eventStep(g.window))
		seen = fmt.Sprintf("max_over_time(%s[1h]) > 0 or max_over_time(%[1]s[%s:%s]) > 0", events, dur(g.window), step)
	}
	return "0 * max by " + labelList(g.by()) + " (" + seen + ")"
}
