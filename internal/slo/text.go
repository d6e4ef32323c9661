package slo

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
)

const day = 24 * time.Hour

// num prints a number for PromQL, without the noise of binary fractions.
func num(v float64) string { return strconv.FormatFloat(v, 'g', 12, 64) }

// dur prints a duration in days at most: 7d, where Prometheus would print 1w.
func dur(d time.Duration) string {
	days, rest := d/day, d%day
	switch {
	case days == 0:
		return model.Duration(rest).String()
	case rest == 0:
		return fmt.Sprintf("%dd", days)
	}
	return fmt.Sprintf("%dd%s", days, model.Duration(rest))
}

// LabelName quotes a name that PromQL takes only in quotes, such as k8s.pod.
func LabelName(name string) string {
	if model.LegacyValidation.IsValidLabelName(name) {
		return name
	}
	return strconv.Quote(name)
}

// labelList prints label names as for by or on.
func labelList(names []string) string {
	printed := make([]string, len(names))
	for i, n := range names {
		printed[i] = LabelName(n)
	}
	return "(" + strings.Join(printed, ", ") + ")"
}

func matcher(name string, kind labels.MatchType, value string) string {
	return LabelName(name) + kind.String() + strconv.Quote(value)
}

// oneOf matches any of the values, which must not hold the special characters of a pattern.
func oneOf(name string, values ...string) string {
	if len(values) == 1 {
		return matcher(name, labels.MatchEqual, values[0])
	}
	return matcher(name, labels.MatchRegexp, strings.Join(values, "|"))
}

// finite drops NaN, infinite and negative values.
func finite(expr string) string { return expr + " >= 0 < +Inf" }

// latest gives each series' newest sample within the range, even if the series has ended since.
func latest(selector string, within time.Duration) string {
	return "last_over_time(" + selector + "[" + dur(within) + "])"
}

// latestBefore is latest as of some time ago.
func latestBefore(selector string, within, ago time.Duration) string {
	return "last_over_time(" + selector + "[" + dur(within) + "] offset " + dur(ago) + ")"
}

// lineWidth is the length from which a call is laid out on several lines.
const lineWidth = 130

// call writes head(first, rest...), on one line if it is short.
func call(head, first string, rest ...string) string {
	others := ""
	if len(rest) > 0 {
		others = ", " + strings.Join(rest, ", ")
	}
	if len(head)+len(first)+len(others)+len("()") < lineWidth && !strings.Contains(first, "\n") {
		return head + "(" + first + others + ")"
	}
	var out strings.Builder
	out.Grow(len(head) + len(first) + 2*strings.Count(first, "\n") + len(others) + len("(\n  \n \n)"))
	out.WriteString(head + "(\n")
	for line := range strings.Lines(first) {
		out.WriteString("  ")
		out.WriteString(line)
	}
	out.WriteString(strings.Replace(others, ", ", ",\n  ", 1) + "\n)")
	return out.String()
}

// group puts an expression in parentheses.
func group(expr string) string { return call("", expr) }

// lines writes each part of an expression on a line of its own.
func lines(parts ...string) string { return strings.Join(parts, "\n") }

// or writes each alternative on a line of its own. A comment that leads one stays ahead of its "or".
func or(alternatives ...string) string {
	parts := []string{alternatives[0]}
	for _, a := range alternatives[1:] {
		for strings.HasPrefix(a, "#") {
			comment, rest, _ := strings.Cut(a, "\n")
			parts, a = append(parts, "\n", comment), rest
		}
		parts = append(parts, "\nor ", a)
	}
	return strings.Join(parts, "")
}

// explained puts a comment ahead of an expression.
func explained(comment, expr string) string { return lines("# "+comment, expr) }

// withLabel sets a label on every series of the expression.
func withLabel(expr, name, value string) string {
	return call("label_replace", expr, strconv.Quote(name), strconv.Quote(value), `""`, `""`)
}

// withText is withLabel for a value that a user chose.
func withText(expr, name, value string) string {
	return withLabel(expr, name, strings.ReplaceAll(value, "$", "$$"))
}

// anyOf is oneOf for values that users chose.
func anyOf(name string, values ...string) string {
	if len(values) == 1 {
		return oneOf(name, values...)
	}
	quoted := make([]string, len(values))
	for i, v := range values {
		quoted[i] = regexp.QuoteMeta(v)
	}
	return oneOf(name, quoted...)
}
