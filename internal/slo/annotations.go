package slo

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// An alert has one value, its burn rate. Its templates query the recorded series for
// the other figures, and leave out what they do not find.

// labelValue is the template expression for one of the alert's labels.
func labelValue(name string) string {
	if LabelName(name) == name {
		return "$labels." + name
	}
	return "(index $labels " + strconv.Quote(name) + ")"
}

// subject names what an alert is about, as a template.
func (g *generator) subject(groupBy []string) string {
	s := "SLO " + rules.Literal(g.Name)
	for _, label := range groupBy {
		s += " " + rules.Literal(label) + "={{ " + labelValue(label) + " }}"
	}
	switch {
	case g.folds:
		return s + " in cluster {{ " + labelValue(g.Cluster.Label) + " }}"
	case g.Cluster.Name != "":
		return s + " in cluster " + rules.Literal(g.Cluster.Name)
	default:
		return s
	}
}

// dashboardURL fills in the config's link. The slash in an SLO's name stays, since
// it is valid in both a path and a query.
func (g *generator) dashboardURL() string {
	escape := func(text string) string {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(text))
	}
	cluster := escape(g.Cluster.Name)
	if g.folds || slices.Contains(g.GroupBy, g.Cluster.Label) {
		cluster = "{{ urlquery " + labelValue(g.Cluster.Label) + " }}"
	}
	return strings.NewReplacer("${slo}", escape(g.Name), "${cluster}", cluster, "{{", rules.Literal("{{")).
		Replace(g.Dashboard)
}

// ownMatchers sets a template variable to the matchers for the alert's own samples of a series.
func (g *generator) ownMatchers(variable, series string) string {
	var formats, values []string
	add := func(label, value string) {
		formats = append(formats, strings.ReplaceAll(LabelName(label), "%", "%%")+"=%q")
		values = append(values, value)
	}
	for _, label := range append([]string{rules.SLOLabel}, g.GroupBy...) {
		add(label, labelValue(label))
	}
	switch cluster := g.Cluster.Label; {
	case g.Cluster.Name != "":
		add(cluster, labelValue(cluster))
	case !slices.Contains(g.GroupBy, cluster):
		add(cluster, strconv.Quote(g.seriesLabels(series)[cluster]))
	}
	return fmt.Sprintf("{{ %s := printf %q %s }}", variable, strings.Join(formats, ","), strings.Join(values, " "))
}

// withQuery is a template that shows body if the query has a result. The query is a
// format for printf, and arguments are the template expressions that fill it.
func withQuery(query, arguments, body string) string {
	return "{{ with query (printf `" + query + "` " + arguments + ") }}" + body + "{{ end }}"
}

const percentage = "{{ . | first | value | humanizePercentage }}"

func (g *generator) burnAnnotations(burns []burn) map[string]string {
	own := g.ownMatchers("$own", BurnRateSeries)
	ownBudget, budgetMatchers := g.ownMatchers("$own", BudgetSeries), "$own"
	ownOfBoth := own
	if ownBudget != own {
		ownOfBoth, budgetMatchers = own+g.ownMatchers("$ownBudget", BudgetSeries), "$ownBudget"
	}
	withBudget := func(matchers, body string) string { return withQuery(BudgetSeries+"{%s}", matchers, body) }

	summary := fmt.Sprintf(`%s is burning its %s {{ printf "%%.1f" $value }} times as fast as its %s%% `+
		"target allows.", g.subject(g.GroupBy), g.budgetName(), num(g.Target))
	summary += g.withWindow(burns, " In the last {{ $window }}, "+g.failedShare(burns)+" of "+g.eventsName()+
		" failed, where "+num(100*g.budget)+"% may.")
	if g.Indicator.Composite != nil {
		summary += g.withWorstPart(burns, " The part that fails most is {{ $part }}.")
	}
	summary += withBudget(budgetMatchers, "{{ $left := . | first | value }}{{ if gt $left 0.0 }} "+percentage+
		" of the budget is left"+g.runsOut(burns)+".{{ else }} The budget has run out, and stands at "+percentage+
		".{{ end }}")
	annotations := map[string]string{
		"summary":          ownOfBoth + summary,
		"window":           own + g.withWindow(burns, "{{ $window }}"),
		"error_ratio":      own + g.withWindow(burns, g.failedShare(burns)),
		"budget_remaining": ownBudget + withBudget("$own", percentage),
	}
	if g.Indicator.Composite != nil {
		annotations["part"] = own + g.withWorstPart(burns, "{{ $part }}")
	}
	return annotations
}

// budgetName is such as "30d error budget".
func (g *generator) budgetName() string {
	if g.periods != nil {
		return "error budget for " + g.periods.name()
	}
	return g.Window + " error budget"
}

func (g *generator) eventsName() string {
	if g.src.slice > 0 {
		return "time slices"
	}
	return "events"
}

// burnRateOf selects the alert's own burn rate, in a format whose first argument is $own.
func (g *generator) burnRateOf(window time.Duration) string {
	return BurnRateSeries + "{%[1]s," + matcher(g.windowLabel(), labels.MatchEqual, dur(window)) + "}"
}

// withWindow shows body with $window set to the long window that fired, which is the
// one whose burn rate is the alert's value.
func (g *generator) withWindow(burns []burn, body string) string {
	var candidates []string
	for _, b := range burns {
		candidates = append(candidates, g.burnRateOf(b.long)+" == %[2]v > "+num(b.factor))
	}
	return withQuery(strings.Join(candidates, " or on () "), "$own $value",
		"{{ $window := . | first | label "+strconv.Quote(g.windowLabel())+" }}"+body)
}

// failedShare shows the error ratio of $window. The burn rate of a new SLO counts the
// time before it as free of errors, so the ratio of what is on record may be larger.
func (g *generator) failedShare(burns []burn) string {
	ratio := "%[1]v * " + num(g.budget)
	if slices.ContainsFunc(burns, func(b burn) bool { return !g.isRecent(b.long) }) {
		return withQuery("vector("+ratio+")", "$value", percentage)
	}
	sum := func(series string) string { return "sum_over_time(" + series + "{%[2]s}[%[3]s])" }
	onRecord := "clamp_max(" + sum(ErrorsSeries) + " / " + sum(EventsSeries) + ", 1)"
	return withQuery(onRecord+" > "+ratio+" or on () vector("+ratio+")", "$value $own $window", percentage)
}

// runsOut says how long the budget $left lasts. The pace is that of the shortest window,
// unless the alert's own is faster.
func (g *generator) runsOut(burns []burn) string {
	shortest := slices.MinFunc(burns, func(a, b burn) int { return int(a.short.Minutes() - b.short.Minutes()) }).short
	pace := g.burnRateOf(shortest) + " > %[2]v or on () vector(%[2]v)"
	query := "ceil(%[3]v * " + num(g.window.Minutes()) + " / (" + pace + ")) * 60"
	return withQuery(query, "$own $value $left",
		", and at the present pace it runs out in {{ . | first | value | humanizeDuration }}")
}
