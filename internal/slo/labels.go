package slo

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// fixed reports whether users may not set the label.
func (g *generator) fixed(label string) bool {
	isCluster := g.Cluster.Name != "" && label == g.Cluster.Label
	return label == rules.SLOLabel || slices.Contains(g.GroupBy, label) || isCluster
}

func (g *generator) checkLabels(parent string, set, annotations map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(set)) {
		if g.fixed(name) {
			err := problem.Invalid("labels."+name, "identifies the SLO's series and cannot be overridden; remove it")
			return problem.Within(parent, err)
		}
	}
	probe := rules.Rule{Alert: BurnAlert, Labels: literals(set), Annotations: annotations}
	return problem.Within(parent, probe.ValidateFields())
}

func literals(set map[string]string) map[string]string {
	out := make(map[string]string, len(set))
	for k, v := range set {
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

// aggregate applies sum, min or max for each cluster and groupBy value.
func (g *generator) aggregate(operator, expr string) string {
	return call(operator+" by "+labelList(g.by())+" ", expr)
}

func (g *generator) sum(expr string) string { return g.aggregate("sum", expr) }

// on matches series of the same cluster and groupBy values.
func (g *generator) on() string { return "on " + labelList(g.by()) + " " }

// onCluster matches series of the same cluster.
func (g *generator) onCluster() string { return "on " + labelList(g.clusterBy()) + " " }

// identity is all the labels that the rates, totals and burn rates are given, so
// that editing the target or the SLO's labels does not start new series.
func (g *generator) identity() map[string]string {
	set := map[string]string{rules.SLOLabel: g.Name}
	if g.Cluster.Name != "" && !g.folds {
		set[g.Cluster.Label] = g.Cluster.Name
	}
	return set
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
	own, known := g.matchers[series]
	if !known {
		own = matcher(rules.SLOLabel, labels.MatchEqual, g.Name)
		if !slices.Contains(g.GroupBy, g.Cluster.Label) {
			cluster := cmp.Or(g.Cluster.Name, g.seriesLabels(series)[g.Cluster.Label])
			own += "," + matcher(g.Cluster.Label, labels.MatchEqual, cluster)
		}
		g.matchers[series] = own
	}
	return series + "{" + strings.Join(append([]string{own}, more...), ",") + "}"
}

// seriesLabels gives the labels that the rule of a series sets.
func (g *generator) seriesLabels(series string) map[string]string {
	switch series {
	case ObjectiveSeries, BudgetSeries:
		return g.labels()
	case alertsSeries:
		return g.alertLabels(g.Alerting.Absent, "warning")
	}
	return g.identity()
}

func (g *generator) alertLabels(t Tier, severity string) map[string]string {
	return g.labels(g.Alerting.Labels, map[string]string{"severity": severity}, t.Labels)
}

// windowLabel is the label that names a burn rate's window.
func (g *generator) windowLabel() string {
	if slices.Contains(g.GroupBy, WindowLabel) || g.Cluster.Label == WindowLabel {
		return "slo_" + WindowLabel
	}
	return WindowLabel
}
