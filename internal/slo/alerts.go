package slo

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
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
	if a.MinErrors > 0 && g.src.countless {
		return nil, problem.Invalid("minErrors", "needs a count of events, which errorRatio does not give; remove it, or use errors and total")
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
	page, err := g.burnAlert(a.Page, pageStandards, "critical")
	if err != nil {
		return nil, problem.Within("page", err)
	}
	ticket, err := g.burnAlert(a.Ticket, ticketStandards, "warning")
	if err != nil {
		return nil, problem.Within("ticket", err)
	}
	if !a.Page.Disabled && !a.Ticket.Disabled && maps.Equal(page.Labels, ticket.Labels) {
		return nil, problem.Invalid("ticket.labels", "are the same as the page's, so each alert would resolve the other; give them different severities")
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

func (g *generator) alert(name string, t Tier, severity, summary, expr string) rules.Rule {
	annotations := map[string]string{"summary": summary}
	if text := strings.TrimSpace(g.Description); text != "" {
		annotations["description"] = rules.Literal(text)
	}
	maps.Copy(annotations, g.Alerting.Annotations)
	maps.Copy(annotations, t.Annotations)
	labels := g.labels(g.Alerting.Labels, map[string]string{"severity": severity}, t.Labels)
	return rules.Rule{Alert: name, Expr: expr, Labels: literals(labels), Annotations: annotations}
}

// subject names what an alert is about, as a template.
func (g *generator) subject(groupBy []string) string {
	value := func(label string) string { return "{{ index $labels " + strconv.Quote(label) + " }}" }
	s := "SLO " + rules.Literal(g.Name)
	for _, label := range groupBy {
		s += " " + rules.Literal(label) + "=" + value(label)
	}
	switch {
	case g.folds:
		return s + " in cluster " + value(g.Cluster.Label)
	case g.Cluster.Name != "":
		return s + " in cluster " + rules.Literal(g.Cluster.Name)
	default:
		return s
	}
}

// burnAlert's value is the burn rate over the first long window that fires.
func (g *generator) burnAlert(t BurnTier, defaults []standard, severity string) (rules.Rule, error) {
	burns, err := g.burns(t.Windows, defaults)
	if err != nil {
		return rules.Rule{}, err
	}
	terms := make([]string, len(burns))
	for i, b := range burns {
		term := fmt.Sprintf("%s / %s > %s and %s > %s",
			g.longRatio(b.long), num(g.budget), num(b.factor), g.shortRatio(b.short), num(b.factor*g.budget))
		if n := g.Alerting.MinErrors; n > 0 {
			// The count is an estimate from rates, so it is rounded.
			term += " and " + g.errorCount(b.long) + " > " + num(float64(n)-0.5)
		}
		terms[i] = "(" + term + ")"
	}
	summary := fmt.Sprintf(`%s is burning its %s error budget {{ printf "%%.1f" $value }} times as fast as its %s%% target allows`,
		g.subject(g.GroupBy), g.Window, num(g.Target))
	return g.alert(cmp.Or(g.Alerting.Name, BurnAlert), t.Tier, severity, summary, strings.Join(terms, " or ")), nil
}

// absentAlert starts from the objective, which is recorded for every holder
// whether or not it has ever sent data.
func (g *generator) absentAlert(t Tier) rules.Rule {
	by := labelList(g.clusterBy())
	expr := fmt.Sprintf("max by %s (%s) unless on %[1]s %[3]s", by, g.recorded(ObjectiveSeries), g.src.present)
	r := g.alert(AbsentAlert, t, "warning", g.subject(nil)+" has no data, so it cannot alert on errors", expr)
	r.For = absentFor
	return r
}

func (g *generator) exhaustedAlert(t Tier) rules.Rule {
	expr := fmt.Sprintf("min by %s (%s) <= 0", labelList(g.by()), g.recorded(BudgetSeries))
	return g.alert(ExhaustedAlert, t, "warning", g.subject(g.GroupBy)+" has spent all of its "+g.Window+" error budget", expr)
}
