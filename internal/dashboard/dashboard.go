// Package dashboard builds the Grafana dashboard: an overview of the fleet's
// SLOs, and one SLO's burn-down. It reads recorded series only.
package dashboard

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"

	"github.com/provider-slo/provider-slo/internal/slo"
)

const (
	uid = "provider-slo"
	// bySLO gives one series for each SLO and cluster. The name of the cluster's label is a
	// dashboard variable, since a provider config can change it.
	bySLO = " by (slo, $cluster_label) "
	// allSLOs selects every SLO of the chosen clusters, and chosenSLO only the chosen one.
	allSLOs   = `{slo!="",$cluster_label=~"$cluster"}`
	chosenSLO = `{slo="$slo",$cluster_label=~"$cluster"}`
)

var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// Build returns the dashboard in the classic model, which every Grafana imports.
//
//nolint:staticcheck // The model that replaces it needs Grafana 13.
func Build() (dashboard.Dashboard, error) {
	b := dashboard.NewDashboardBuilder("Service level objectives").Uid(uid).Tags([]string{"slo"}).
		Time("now-7d", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(dashboard.NewTextBoxVariableBuilder("cluster_label").Label("Cluster label").
			DefaultValue(text("cluster"))).
		// Grafana's own rules record no ALERTS, and can record the same under another name.
		WithVariable(dashboard.NewTextBoxVariableBuilder("alerts_metric").Label("Alerts metric").
			DefaultValue(text("ALERTS"))).
		// A Fleet SLO has no cluster label, which .* matches too.
		WithVariable(labelVariable("cluster", "Cluster", slo.ObjectiveSeries, "$cluster_label").Multi(true).
			IncludeAll(true).AllValue(".*")).
		WithVariable(labelVariable("slo", "SLO", slo.ObjectiveSeries+allSLOs, "slo"))
	b.Annotation(dashboard.NewAnnotationQueryBuilder().Name("Maintenance").Datasource(source).Enable(true).
		IconColor("blue").Expr(maintenance(chosenSLO)))

	b.WithRow(dashboard.NewRowBuilder("Fleet")).
		WithPanel(countPanel("SLOs", "Each cluster's copy counts.", "max"+bySLO+"("+slo.ObjectiveSeries+allSLOs+")",
			"text")).
		WithPanel(countPanel("Out of budget", "SLOs that have missed their objective.", budget(allSLOs)+" < 0", "red")).
		WithPanel(countPanel("Burning too fast", "SLOs that would not last their window at the last hour's pace.",
			burnRate(allSLOs, "1h")+" > 1", "orange")).
		WithPanel(countPanel("Alerting", "SLOs with a firing alert.", "count"+bySLO+"("+firing(allSLOs)+")", "red")).
		WithPanel(overview())

	b.WithRow(dashboard.NewRowBuilder("$slo")).
		WithPanel(graphPanel("Error budget remaining", units.PercentUnit, rangeQuery(budget(chosenSLO), "budget")).
			Span(24).AxisSoftMin(0).AxisSoftMax(1)).
		WithPanel(burnPanel()).
		WithPanel(graphPanel("Events and errors", units.OpsPerSecond,
			rangeQuery("sum"+bySLO+"("+slo.EventsSeries+chosenSLO+")", "events"),
			rangeQuery("sum"+bySLO+"("+slo.ErrorsSeries+chosenSLO+")", "errors")).Span(12)).
		WithPanel(graphPanel("Firing alerts", units.NoUnit,
			rangeQuery("count by (alertname, severity, $cluster_label) ("+firing(chosenSLO)+")",
				"{{alertname}} {{severity}}")).Span(12))
	return b.Build()
}

// burnPanel shows the burn rates that the alerts compare, and the default thresholds as dashed lines.
func burnPanel() *timeseries.PanelBuilder {
	const bySLOAndWindow = " by (slo, $cluster_label, " + slo.WindowLabel + ") "
	queries := []*prometheus.DataqueryBuilder{
		rangeQuery("max"+bySLOAndWindow+"("+slo.BurnRateSeries+chosenSLO+")", "{{"+slo.WindowLabel+"}}"),
	}
	for _, t := range slo.DefaultThresholds() {
		queries = append(queries, prometheus.NewDataqueryBuilder().Range().
			Expr(fmt.Sprintf("vector(%.3g)", t.BurnRate)).LegendFormat("threshold: "+t.Name))
	}
	dashed := common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{10, 10}}
	return graphPanel("Burn rates and thresholds", units.NoUnit, queries...).Span(24).FillOpacity(0).
		Description("At 1, the budget lasts exactly the window. An alert fires when both windows of a pair are "+
			"above their threshold. The thresholds shown are the defaults for 30 days.").
		ScaleDistribution(common.NewScaleDistributionConfigBuilder().Type(common.ScaleDistributionSymlog).Log(10)).
		OverrideByRegexp("/^threshold: /", []dashboard.DynamicConfigValue{
			{Id: "custom.lineStyle", Value: dashed},
		})
}

// budget gives each SLO's remaining budget. With groupBy it is the lowest one, as in the object's
// status.
func budget(selector string) string { return "min" + bySLO + "(" + slo.BudgetSeries + selector + ")" }

func burnRate(selector, window string) string {
	sum := func(series string) string { return "sum_over_time(" + series + selector + "[" + window + "])" }
	fromRates := fmt.Sprintf("max%s(%s / (%s > 0)) / (1 - max%[1]s(%[4]s))", bySLO, sum(slo.ErrorsSeries),
		sum(slo.EventsSeries), slo.ObjectiveSeries+selector)
	// The rates have the events of maintenance, and the recorded burn rate does not.
	return fmt.Sprintf(`(max%s(%s{%s=%q,%s) and max%[1]s(%[6]s) or %[7]s)`, bySLO, slo.BurnRateSeries,
		slo.WindowLabel, window, selector[1:], slo.MaintenanceEndSeries+selector, fromRates)
}

// maintenance has a series while a window's occurrence is under way. Reading its times at the
// end of the chart also marks one that was declared afterwards.
func maintenance(selector string) string {
	during := func(when string) string {
		return fmt.Sprintf("%s%s%s <= time() and %s%[2]s%[3]s > time()", slo.MaintenanceStartSeries, selector, when,
			slo.MaintenanceEndSeries)
	}
	return fmt.Sprintf("group by (%s) (%s or %s)", slo.MaintenanceLabel, during(""), during(" @ end()"))
}

func firing(selector string) string { return `$alerts_metric{alertstate="firing",` + selector[1:] }

func text(s string) dashboard.StringOrMap { return dashboard.StringOrMap{String: &s} }

func labelVariable(name, label, selector, of string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(source).
		Query(text("label_values(" + selector + ", " + of + ")")).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func rangeQuery(expr, legend string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).Range().LegendFormat("{{$cluster_label}} " + legend)
}

func graphPanel(title, unit string, queries ...*prometheus.DataqueryBuilder) *timeseries.PanelBuilder {
	p := timeseries.NewPanelBuilder().Title(title).Datasource(source).Unit(unit).Span(8).Height(8).Interval("1m").
		FillOpacity(10).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).
			Placement(common.LegendPlacementBottom))
	for i, q := range queries {
		p.WithTarget(q.RefId(string(rune('A' + i))))
	}
	return p
}

// countPanel shows how many series an expression has, in the given colour if there are any.
func countPanel(title, description, expr, colour string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(source).Span(6).Height(4).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
			Steps([]dashboard.Threshold{{Color: "green"}, {Color: colour, Value: new(1.0)}})).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Instant().Expr("count(" + expr + ") or vector(0)"))
}

// overview gives a table with one row for each SLO and cluster, sorted by remaining budget.
func overview() *table.PanelBuilder {
	p := table.NewPanelBuilder().Title("Objectives").Datasource(source).Span(24).Height(10).
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
		OverrideByName("Time", []dashboard.DynamicConfigValue{{Id: "custom.hidden", Value: true}}).
		OverrideByName("slo", []dashboard.DynamicConfigValue{{Id: "links", Value: []map[string]string{{
			"title": "Show the burn-down",
			"url": "/d/" + uid + "?var-slo=${__value.raw:percentencode}" +
				"&${datasource:queryparam}&${cluster_label:queryparam}&${__url_time_range}",
		}}}})
	for _, column := range []struct{ id, title, expr, unit string }{
		{"A", "Objective", "max" + bySLO + "(" + slo.ObjectiveSeries + allSLOs + ")", units.PercentUnit},
		{"B", "Budget remaining", budget(allSLOs), units.PercentUnit},
		{"C", "Burn rate, 1h", burnRate(allSLOs, "1h"), units.NoUnit},
	} {
		p.WithTarget(prometheus.NewDataqueryBuilder().RefId(column.id).Instant().
			Format(prometheus.PromQueryFormatTable).Expr(column.expr)).
			OverrideByName("Value #"+column.id, []dashboard.DynamicConfigValue{
				{Id: "displayName", Value: column.title}, {Id: "unit", Value: column.unit}, {Id: "decimals", Value: 2},
			})
	}
	p.SortBy([]cog.Builder[common.TableSortByFieldState]{
		common.NewTableSortByFieldStateBuilder().DisplayName("Budget remaining"),
	})
	return p
}
