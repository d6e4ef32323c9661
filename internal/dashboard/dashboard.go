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
	// by tells SLOs apart. The cluster's label is a variable, as it is in the config.
	by = " by (slo, $cluster_label) "
	// fleet selects every SLO of the chosen clusters, and one the chosen SLO.
	fleet = `{slo!="",$cluster_label=~"$cluster"}`
	one   = `{slo="$slo",$cluster_label=~"$cluster"}`
)

var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// Build returns the dashboard in the classic model, which every Grafana imports.
//
//nolint:staticcheck // The model that replaces it needs Grafana 13.
func Build() (dashboard.Dashboard, error) {
	b := dashboard.NewDashboardBuilder("Service level objectives").Uid(uid).Tags([]string{"slo"}).
		Time("now-7d", "now").Refresh("1m").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Label("Data source").Type("prometheus")).
		WithVariable(dashboard.NewTextBoxVariableBuilder("cluster_label").Label("Cluster label").DefaultValue(text("cluster"))).
		// A Fleet SLO has no cluster label, which .* matches too.
		WithVariable(choice("cluster", "Cluster", slo.ObjectiveSeries, "$cluster_label").Multi(true).IncludeAll(true).AllValue(".*")).
		WithVariable(choice("slo", "SLO", slo.ObjectiveSeries+fleet, "slo"))

	b.WithRow(dashboard.NewRowBuilder("Fleet")).
		WithPanel(count("SLOs", "Each cluster's copy counts.", "max"+by+"("+slo.ObjectiveSeries+fleet+")", "text")).
		WithPanel(count("Out of budget", "SLOs that have missed their objective.", budget(fleet)+" < 0", "red")).
		WithPanel(count("Burning too fast", "SLOs that would not last their window at the last hour's pace.", burnRate(fleet, "1h")+" > 1", "orange")).
		WithPanel(count("Alerting", "SLOs with a firing alert.", "count"+by+"("+firing(fleet)+")", "red")).
		WithPanel(overview())

	b.WithRow(dashboard.NewRowBuilder("$slo")).
		WithPanel(graph("Error budget remaining", units.PercentUnit, over(budget(one), "budget")).Span(24).AxisSoftMin(0).AxisSoftMax(1)).
		WithPanel(graph("Burn rate", units.NoUnit, over(burnRate(one, "1h"), "1h"), over(burnRate(one, "6h"), "6h")).
			Description("At 1, the budget lasts exactly the window.")).
		WithPanel(graph("Events and errors", units.OpsPerSecond,
			over("sum"+by+"("+slo.EventsSeries+one+")", "events"), over("sum"+by+"("+slo.ErrorsSeries+one+")", "errors"))).
		WithPanel(graph("Firing alerts", units.NoUnit,
			over("count by (alertname, severity, $cluster_label) ("+firing(one)+")", "{{alertname}} {{severity}}")))
	return b.Build()
}

// budget is that of the worst group, as in the object's status.
func budget(selector string) string { return "min" + by + "(" + slo.BudgetSeries + selector + ")" }

func burnRate(selector, window string) string {
	sum := func(series string) string { return "sum_over_time(" + series + selector + "[" + window + "])" }
	return fmt.Sprintf("max%s(%s / (%s > 0)) / (1 - max%[1]s(%[4]s))", by, sum(slo.ErrorsSeries), sum(slo.EventsSeries), slo.ObjectiveSeries+selector)
}

func firing(selector string) string { return `ALERTS{alertstate="firing",` + selector[1:] }

func text(s string) dashboard.StringOrMap { return dashboard.StringOrMap{String: &s} }

func choice(name, label, selector, of string) *dashboard.QueryVariableBuilder {
	return dashboard.NewQueryVariableBuilder(name).Label(label).Datasource(source).Query(text("label_values(" + selector + ", " + of + ")")).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc)
}

func over(expr, legend string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Expr(expr).Range().LegendFormat("{{$cluster_label}} " + legend)
}

func graph(title, unit string, queries ...*prometheus.DataqueryBuilder) *timeseries.PanelBuilder {
	p := timeseries.NewPanelBuilder().Title(title).Datasource(source).Unit(unit).Span(8).Height(8).Interval("1m").FillOpacity(10).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	for i, q := range queries {
		p.WithTarget(q.RefId(string(rune('A' + i))))
	}
	return p
}

// count shows how many series an expression has, in a colour if there are any.
func count(title, description, expr, colour string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(source).Span(6).Height(4).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
			Steps([]dashboard.Threshold{{Color: "green"}, {Color: colour, Value: new(1.0)}})).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Instant().Expr("count(" + expr + ") or vector(0)"))
}

// overview is one row for each SLO and cluster, the worst budget first.
func overview() *table.PanelBuilder {
	p := table.NewPanelBuilder().Title("Objectives").Datasource(source).Span(24).Height(10).
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
		OverrideByName("Time", []dashboard.DynamicConfigValue{{Id: "custom.hidden", Value: true}}).
		OverrideByName("slo", []dashboard.DynamicConfigValue{{Id: "links", Value: []map[string]string{{
			"title": "Show the burn-down",
			"url":   "/d/" + uid + "?var-slo=${__value.raw:percentencode}&${datasource:queryparam}&${cluster_label:queryparam}&${__url_time_range}",
		}}}})
	for _, column := range []struct{ id, title, expr, unit string }{
		{"A", "Objective", "max" + by + "(" + slo.ObjectiveSeries + fleet + ")", units.PercentUnit},
		{"B", "Budget remaining", budget(fleet), units.PercentUnit},
		{"C", "Burn rate, 1h", burnRate(fleet, "1h"), units.NoUnit},
	} {
		p.WithTarget(prometheus.NewDataqueryBuilder().RefId(column.id).Instant().Format(prometheus.PromQueryFormatTable).Expr(column.expr)).
			OverrideByName("Value #"+column.id, []dashboard.DynamicConfigValue{
				{Id: "displayName", Value: column.title}, {Id: "unit", Value: column.unit}, {Id: "decimals", Value: 2},
			})
	}
	p.SortBy([]cog.Builder[common.TableSortByFieldState]{common.NewTableSortByFieldStateBuilder().DisplayName("Budget remaining")})
	return p
}
