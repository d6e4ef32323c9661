package slo

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// absentFor lets a restart pass without an alert.
const absentFor = model.Duration(2 * time.Minute)

func (g *generator) alerts() ([]rules.Rule, error) {
	a := g.Alerting
	if a.MinErrors > 0 && g.src.ratioOnly {
		return nil, problem.Invalid("minErrors", "needs a count of events, which errorRatio does not give; "+
			"remove it, or use errors and total")
	}
	exhausted := Tier{Disabled: true}
	if a.Exhausted != nil {
		exhausted = *a.Exhausted
	}
	if err := cmp.Or(
		g.checkLabels("", a.Labels, a.Annotations),
		g.checkLabels("page", a.Page.Labels, a.Page.Annotations),
		g.checkLabels("ticket", a.Ticket.Labels, a.Ticket.Annotations),
		g.checkLabels("absent", a.Absent.Labels, a.Absent.Annotations),
		g.checkLabels("exhausted", exhausted.Labels, exhausted.Annotations),
	); err != nil {
		return nil, err
	}
	page, ticket := g.burnAlert(a.Page.Tier, g.page, "critical"), g.burnAlert(a.Ticket.Tier, g.ticket, "warning")
	if !a.Page.Disabled && !a.Ticket.Disabled && maps.Equal(page.Labels, ticket.Labels) {
		return nil,
			problem.Invalid("ticket.labels", "are the same as the page's, so each alert would resolve the other; "+
				"give them different severities")
	}

	var out []rules.Rule
	add := func(t Tier, r rules.Rule) {
		if !t.Disabled {
			out = append(out, r)
		}
	}
	add(a.Page.Tier, page)
	add(a.Ticket.Tier, ticket)
	add(a.Absent, g.absentAlert(a.Absent))
	add(exhausted, g.exhaustedAlert(exhausted))
	return out, nil
}

// alert completes a rule. The user's annotations replace ours of the same name.
func (g *generator) alert(name string, t Tier, severity, expr string, annotations map[string]string) rules.Rule {
	if text := strings.TrimSpace(g.Description); text != "" {
		annotations["description"] = rules.Literal(text)
	}
	if g.Dashboard != "" {
		annotations["dashboard_url"] = g.dashboardURL()
	}
	maps.Copy(annotations, g.Alerting.Annotations)
	maps.Copy(annotations, t.Annotations)
	return rules.Rule{Alert: name, Expr: expr, Labels: literals(g.alertLabels(t, severity)), Annotations: annotations}
}

// burnAlert's value is the burn rate over the long window of the first pair that
// fires. The window is left out of its labels, so it stays one alert when another pair takes over.
func (g *generator) burnAlert(t Tier, burns []burn, severity string) rules.Rule {
	ignoring := "ignoring (" + g.windowLabel() + ")"
	above := func(window time.Duration, factor float64) string {
		return g.recorded(BurnRateSeries, oneOf(g.windowLabel(), dur(window))) + " > " + num(factor)
	}
	pairs := make([]string, len(burns))
	for i, b := range burns {
		pairs[i] = lines(above(b.long, b.factor), "and "+ignoring+" "+above(b.short, b.factor))
		if n := g.Alerting.MinErrors; n > 0 {
			// The count is an estimate from rates, so it is rounded.
			pairs[i] = lines(pairs[i], "and "+g.on()+g.errorCount(b.long)+" > "+num(float64(n)-0.5))
		}
	}
	expr := call("max without ("+g.windowLabel()+") ", strings.Join(pairs, "\nor "+ignoring+"\n"))
	if g.ReadsOtherTenants {
		expr = g.rawBurnCondition(burns)
	}
	return g.alert(cmp.Or(g.Alerting.Name, BurnAlert), t, severity, expr, g.burnAnnotations(burns))
}

// absentAlert starts from the objective, which is recorded for every holder
// whether or not it has ever sent data.
func (g *generator) absentAlert(t Tier) rules.Rule {
	objective := g.recorded(ObjectiveSeries)
	if g.ReadsOtherTenants {
		objective = g.objective()
	}
	clusters := call("max by "+labelList(g.clusterBy())+" ", objective)
	expr := lines(clusters, "unless "+g.onCluster()+g.src.present)
	summary := " has no data, so it cannot alert on errors"
	if g.Indicator.Composite != nil {
		expr = g.missingParts(clusters)
		summary = " has no data from its part {{ $labels." + missingPartLabel + " }}, so it cannot tell its budget"
	}
	r := g.alert(AbsentAlert, t, "warning", expr, map[string]string{"summary": g.subject(nil) + summary})
	r.For = absentFor
	return r
}

func (g *generator) exhaustedAlert(t Tier) rules.Rule {
	budget := g.recorded(BudgetSeries)
	if g.ReadsOtherTenants {
		budget = g.rawBudget()
	}
	return g.alert(ExhaustedAlert, t, "warning", g.aggregate("min", budget)+" <= 0",
		map[string]string{"summary": g.subject(g.GroupBy) + " has spent all of its " + g.budgetName()})
}
