package slo

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Composite indicator reads the rates that other SLOs record. Its events are all of
// theirs, and the share of them that fails comes from the parts' error ratios.
type Composite struct {
	Mode  string
	Parts []Part
}

// The modes of a Composite.
const (
	ModeAll      = "All"
	ModeWeighted = "Weighted"
	ModeSum      = "Sum"
)

// A Part is one SLO of a composite.
type Part struct {
	// Name is the part's slo label.
	Name    string
	Weight  *float64
	GroupBy []string
	// ReportsAbsence is set if the part's AbsentAlert shows in the series ALERTS. Without
	// that, missing data looks like no traffic, so a part without traffic counts as missing.
	ReportsAbsence bool
}

// missingPartLabel names the part on a composite's AbsentAlert.
const missingPartLabel = PartLabel

func (g *generator) composite(c Composite) (source, error) {
	mode := cmp.Or(c.Mode, ModeAll)
	if err := g.checkParts(mode, c.Parts); err != nil {
		return source{}, err
	}
	byPart := func(series string) string {
		return call("sum by "+labelList(append(g.by(), rules.SLOLabel))+" ", g.ofParts(series, c.Parts...))
	}
	// A part without traffic has no ratio.
	ratios := call("clamp_max", lines(byPart(ErrorsSeries), "/ "+group(byPart(EventsSeries)+" > 0")), "1")
	weighted := func(expr string) string { return g.sum(expr + " * on (slo) group_left () " + weights(c.Parts)) }
	var ratio string
	switch mode {
	case ModeAll:
		ratio = explained("One less the product of the parts' shares of good events.",
			"1 - "+call("exp", g.sum(call("ln", "1 - "+ratios))))
	case ModeWeighted:
		ratio = lines(weighted(ratios), "/ "+weighted(group(byPart(EventsSeries)+" > bool 0")))
	default:
		ratio = weighted(ratios)
	}

	present := make([]string, len(c.Parts))
	for i, p := range c.Parts {
		present[i] = g.hasData(p)
	}
	return source{
		events: func(time.Duration) string { return g.sum(g.ofParts(EventsSeries, c.Parts...)) },
		errors: func(time.Duration) string {
			return group(lines(group(ratio), "* "+g.on()+g.recorded(EventsSeries)))
		},
		missing: noErrors, additive: true, present: group(strings.Join(present, "\nand "+g.onCluster())),
	}, nil
}

func (g *generator) checkParts(mode string, parts []Part) error {
	if mode != ModeAll && mode != ModeWeighted && mode != ModeSum {
		return problem.Invalid("mode", "is %q; use All, Weighted or Sum", mode)
	}
	if len(parts) == 0 {
		return problem.Invalid("parts", "is empty; list the SLOs by name")
	}
	for i, p := range parts {
		field := fmt.Sprintf("parts[%d].", i)
		lacking := slices.IndexFunc(g.GroupBy, func(label string) bool { return !slices.Contains(p.GroupBy, label) })
		switch {
		case p.Name == g.Name:
			return problem.Invalid(field+"name", "leads to this SLO's own slo label, %q; remove it", p.Name)
		case slices.ContainsFunc(parts[:i], func(other Part) bool { return other.Name == p.Name }):
			return problem.Invalid(field+"name", "lists %s a second time; remove it", p.Name)
		case lacking >= 0:
			return problem.Invalid(field+"name", "is %s, whose groupBy lacks %q; add it there, or remove it here",
				p.Name, g.GroupBy[lacking])
		case p.Weight == nil:
		case mode == ModeAll:
			return problem.Invalid(field+"weight", "has no meaning where every part is needed; "+
				"remove it, or set mode: Weighted")
		case !(*p.Weight > 0) || math.IsInf(*p.Weight, 0):
			return problem.Invalid(field+"weight", "is %v; use a number above 0", *p.Weight)
		}
	}
	return nil
}

func partNames(parts []Part) []string {
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = p.Name
	}
	return names
}

// ofParts selects a series of some parts, which have the composite's scope.
func (g *generator) ofParts(series string, parts ...Part) string {
	matchers := []string{anyOf(rules.SLOLabel, partNames(parts)...)}
	if g.partsHaveOneCluster(parts) {
		matchers = append(matchers, matcher(g.Cluster.Label, labels.MatchEqual, g.Cluster.Name))
	}
	return series + "{" + strings.Join(matchers, ",") + "}"
}

// partsHaveOneCluster is false if a part has scope: Fleet, and a budget for each cluster.
func (g *generator) partsHaveOneCluster(parts []Part) bool {
	return g.Cluster.Name != "" ||
		!slices.ContainsFunc(parts, func(p Part) bool { return slices.Contains(p.GroupBy, g.Cluster.Label) })
}

// weights has a series for each part, with its slo label.
func weights(parts []Part) string {
	terms := make([]string, len(parts))
	for i, p := range parts {
		terms[i] = withText("vector("+num(*cmp.Or(p.Weight, new(1.0)))+")", rules.SLOLabel, p.Name)
	}
	return group(or(terms...))
}

// hasData has a result while a part records rates from data that exists.
func (g *generator) hasData(p Part) string {
	if !p.ReportsAbsence {
		return group(g.ofParts(EventsSeries, p) + " > 0")
	}
	matchers := oneOf("alertname", AbsentAlert) + "," + anyOf(rules.SLOLabel, p.Name)
	if g.Cluster.Name != "" {
		matchers += "," + matcher(g.Cluster.Label, labels.MatchEqual, g.Cluster.Name)
	}
	return group(lines(g.ofParts(ErrorsSeries, p), "unless "+g.onCluster()+alertsSeries+"{"+matchers+"}"))
}

// missingParts has a series for each of the clusters and each part that has no data there.
func (g *generator) missingParts(clusters string) string {
	var missing []string
	for _, p := range g.Indicator.Composite.Parts {
		missing = append(missing,
			withText(lines(clusters, "unless "+g.onCluster()+g.hasData(p)), missingPartLabel, p.Name))
	}
	return or(missing...)
}

// withWorstPart is a template that shows body with $part set to the part that adds most to
// the error ratio, over the longest of an alert's short windows.
func (g *generator) withWorstPart(burns []burn, body string) string {
	parts := g.Indicator.Composite.Parts
	format, values := "%s", []string{strconv.Quote(anyOf(rules.SLOLabel, partNames(parts)...))}
	byLabel := g.GroupBy
	if g.Cluster.Name != "" {
		byLabel = append(slices.Clone(byLabel), g.Cluster.Label)
	}
	for _, label := range byLabel {
		format += "," + strings.ReplaceAll(LabelName(label), "%", "%%") + "=%q"
		values = append(values, labelValue(label))
	}
	window := slices.MaxFunc(burns, func(a, b burn) int { return cmp.Compare(a.short, b.short) }).short
	sum := func(series string) string {
		return "sum by (slo) (sum_over_time(" + series + "{%[1]s}[" + dur(window) + "]))"
	}
	query := "topk(1, " + sum(ErrorsSeries) + " / " + sum(EventsSeries) + " * on (slo) %[2]s > 0)"
	arguments := fmt.Sprintf("(printf %q %s) %q", format, strings.Join(values, " "), weights(parts))
	return withQuery(query, arguments, `{{ $part := . | first | label "slo" }}`+body)
}
