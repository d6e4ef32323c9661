package traffic

import (
	"regexp/syntax"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
)

// This file makes up label sets that selectors match.

// anyValue is the value of a label that must be there, and may be anything.
const anyValue = "example"

// matching gives labels that a selector matches, if it finds any.
func matching(selector labels.Selector) (labels.Labels, bool) {
	b := labels.NewBuilder(labels.EmptyLabels())
	for _, m := range selector {
		own := on(selector, m.Name)
		values := candidates(own)
		i := slices.IndexFunc(values, func(v string) bool { return own.Matches(labels.FromStrings(m.Name, v)) })
		if i < 0 {
			return labels.EmptyLabels(), false
		}
		b.Set(m.Name, values[i])
	}
	return b.Labels(), true
}

// outside changes one of a series' labels, so that one selector still matches it and another does not.
func outside(series labels.Labels, inside, excluded labels.Selector) (labels.Labels, bool) {
	for _, m := range excluded {
		for _, v := range append(slices.Clone(usualValues), candidates(slices.Concat(on(inside, m.Name),
			labels.Selector{m}))...) {
			if changed := with(series, m.Name, v); inside.Matches(changed) && !excluded.Matches(changed) {
				return changed, true
			}
		}
	}
	return series, false
}

func with(series labels.Labels, name, value string) labels.Labels {
	return labels.NewBuilder(series).Set(name, value).Labels()
}

// on gives a selector's matchers of some labels.
func on(selector labels.Selector, names ...string) labels.Selector {
	return slices.DeleteFunc(slices.Clone(selector), func(m *labels.Matcher) bool {
		return !slices.Contains(names, m.Name)
	})
}

// without gives a selector's matchers of all other labels.
func without(selector labels.Selector, names ...string) labels.Selector {
	return slices.DeleteFunc(slices.Clone(selector), func(m *labels.Matcher) bool {
		return slices.Contains(names, m.Name)
	})
}

// usualValues are tried where matchers only say what a label is not. Most such labels are
// status codes, and a plausible one suits hand-written rules on the same metric.
var usualValues = []string{"200", "500", anyValue}

// candidates lists values that may satisfy some matchers of one label.
func candidates(matchers labels.Selector) (values []string) {
	for _, m := range matchers {
		if m.Type == labels.MatchEqual || m.Type == labels.MatchNotEqual {
			values = append(values, m.Value)
		} else if re, err := syntax.Parse(m.Value, syntax.Perl); err == nil {
			values = append(values, examples(re.Simplify())...)
		}
	}
	// A label with a value is preferred, since groupBy needs one.
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	return slices.Concat(values, usualValues, []string{""})
}

// mostExamples bounds the examples of one regular expression.
const mostExamples = 32

// examples lists some texts that a regular expression matches.
func examples(re *syntax.Regexp) []string {
	var out []string
	switch re.Op { //nolint:exhaustive // All others match the empty text, or nothing.
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"0"}
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			// The first printable character of each range, and its last.
			out = append(out, string(min(max(re.Rune[i], '0'), re.Rune[i+1])), string(re.Rune[i+1]))
		}
	case syntax.OpCapture, syntax.OpPlus:
		return examples(re.Sub[0])
	case syntax.OpStar, syntax.OpQuest:
		out = append([]string{""}, examples(re.Sub[0])...)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			out = append(out, examples(sub)...)
		}
	case syntax.OpConcat:
		out = []string{""}
		for _, sub := range re.Sub {
			var longer []string
			for _, end := range examples(sub) {
				for _, start := range out {
					longer = append(longer, start+end)
				}
			}
			out = longer[:min(len(longer), mostExamples)]
		}
	default:
		return []string{""}
	}
	return out[:min(len(out), mostExamples)]
}
