package tenancy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Series are those that one team may read. Without a seriesMatcher, that is all of them.
type Series struct {
	matchers  []*labels.Matcher
	sloPrefix string
}

// Series reads the seriesMatcher. clusterLabel is the label that tells clusters apart.
func (t Team) Series(clusterLabel string) (Series, error) {
	const field = "the provider config's spec.tenancy.seriesMatcher"
	s := Series{sloPrefix: t.sloPrefix()}
	if t.SeriesMatcher == "" {
		return s, nil
	}
	// A Kubernetes namespace has no character that means anything in a string or a pattern.
	text := strings.ReplaceAll(t.SeriesMatcher, "${namespace}", t.Name)
	var err error
	if s.matchers, err = rules.PromQL.ParseMetricSelector("{" + text + "}"); err != nil || len(s.matchers) == 0 {
		return s, problem.Invalid(field,
			`is %q, which is not a list of matchers; write it as in namespace="${namespace}"`, t.SeriesMatcher)
	}
	for _, m := range s.matchers {
		if m.Name == clusterLabel || m.Name == rules.SLOLabel || m.Name == model.MetricNameLabel ||
			m.Name == Label && !m.Matches(t.Name) {
			return s, problem.Invalid(field, "has %s, which the team's own rules could not meet; remove it", m)
		}
	}
	return s, nil
}

// labels gives those that all of the series have.
func (s Series) labels() map[string]string {
	out := map[string]string{}
	for _, m := range s.matchers {
		if m.Type == labels.MatchEqual {
			out[m.Name] = m.Value
		}
	}
	return out
}

// Confine adds the matchers to every selector of an expression, in its syntax tree. An
// expression that needs none keeps its text.
func (s Series) Confine(text string) (string, error) {
	if len(s.matchers) == 0 {
		return text, nil
	}
	expr, err := rules.PromQL.ParseExpr(text)
	if err != nil {
		return "", problem.Invalid("", "is not valid PromQL: %v; correct the expression", err)
	}
	if changed, err := s.confineTree(expr); err != nil || !changed {
		return text, err
	}
	return expr.String(), nil
}

func (s Series) confineTree(expr parser.Expr) (changed bool, err error) {
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		if call, ok := n.(*parser.Call); ok && call.Func.Name == "info" {
			err = outOfBounds("", "calls info, which reads series that the seriesMatcher cannot confine; "+
				"join with target_info yourself")
		}
		return err
	})
	if err != nil {
		return false, err
	}
	for _, selector := range rules.Selectors(expr) {
		for _, bound := range s.boundsOf(selector) {
			if slices.ContainsFunc(selector.LabelMatchers, func(m *labels.Matcher) bool {
				return excludes(m, bound) || excludes(bound, m)
			}) {
				return false, outOfBounds("", "selects %s, but this team's seriesMatcher allows only %s; "+
					"remove the matcher on %s", selector, bound, bound.Name)
			}
			same := func(m *labels.Matcher) bool { return m.String() == bound.String() }
			if !slices.ContainsFunc(selector.LabelMatchers, same) {
				selector.LabelMatchers, changed = append(selector.LabelMatchers, bound), true
			}
		}
	}
	return changed, nil
}

// excludes reports whether a matcher refuses the one value that another asks for.
func excludes(m, exact *labels.Matcher) bool {
	return m.Name == exact.Name && exact.Type == labels.MatchEqual && !m.Matches(exact.Value)
}

// boundsOf gives the matchers that a selector must have. What an SLO records belongs to
// the team in its slo label, since most of those series have no other label of the team's.
func (s Series) boundsOf(selector *parser.VectorSelector) []*labels.Matcher {
	var metric, sloName string
	for _, m := range selector.LabelMatchers {
		if m.Type == labels.MatchEqual && m.Name == model.MetricNameLabel {
			metric = m.Value
		} else if m.Type == labels.MatchEqual && m.Name == rules.SLOLabel {
			sloName = m.Value
		}
	}
	switch ofSLO := strings.HasPrefix(metric, sloSeries); {
	case strings.HasPrefix(sloName, s.sloPrefix) && (ofSLO || metric == "ALERTS"):
		return nil
	case ofSLO:
		return []*labels.Matcher{labels.MustNewMatcher(labels.MatchRegexp, rules.SLOLabel, s.sloPrefix+".*")}
	}
	return s.matchers
}

// confineRule confines a rule, which was generated from the SLO if that is not nil. The
// templates that an SLO generates may call query, since they read only its own series.
func (s Series) confineRule(r rules.Rule, from *slo.Spec) (_ rules.Rule, err error) {
	if r.Expr, err = s.Confine(r.Expr); err != nil || len(s.matchers) == 0 || r.Alert == "" {
		return r, problem.Within("expr", err)
	}
	written := maps.Clone(r.Annotations)
	if from != nil {
		maps.DeleteFunc(written, func(name, text string) bool { return !from.Alerting.HasAnnotation(name, text) })
	}
	for _, section := range []struct {
		field string
		texts map[string]string
	}{{"labels.", r.Labels}, {"annotations.", written}} {
		for _, name := range slices.Sorted(maps.Keys(section.texts)) {
			if callsQuery(section.texts[name]) {
				return r, outOfBounds(section.field+name,
					"calls query, which the seriesMatcher cannot confine; use $value and $labels")
			}
		}
	}
	return r, nil
}

var word = regexp.MustCompile(`[\pL\pN_]+`)

// callsQuery reports whether a valid template of an alert calls the function query. It
// does if it no longer parses when every word but that one is a function.
func callsQuery(text string) bool {
	if !strings.Contains(text, "query") {
		return false
	}
	functions := map[string]any{}
	for _, name := range word.FindAllString(text, -1) {
		functions[name] = true
	}
	delete(functions, "query")
	const variables = "{{$labels := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}{{$value := 0}}"
	_, err := parse.Parse("__alert", variables+text, "", "", functions)
	return err != nil
}
