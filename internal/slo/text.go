package slo

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

const day = 24 * time.Hour

// num prints a number for PromQL, without the noise of binary fractions.
func num(v float64) string { return strconv.FormatFloat(v, 'g', 12, 64) }

func dur(d time.Duration) string { return model.Duration(d).String() }

// labelList prints label names as for by or on. Quoting all of them keeps
// UTF-8 names and keywords safe; the printer drops the quotes it can.
func labelList(names []string) string {
	quoted := make([]string, len(names))
	for i, n := range names {
		quoted[i] = strconv.Quote(n)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func matcher(name, op, value string) string { return strconv.Quote(name) + op + strconv.Quote(value) }

// finite drops NaN, infinite and negative values.
func finite(expr string) string { return "(" + expr + " >= 0 < +Inf)" }

// lineWidth is the length from which a call is laid out on several lines.
const lineWidth = 150

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }

// call writes head(first, rest...), on one line if it is short.
func call(head, first string, rest ...string) string {
	line := head + "(" + strings.Join(append([]string{first}, rest...), ", ") + ")"
	if len(line) < lineWidth && !strings.Contains(line, "\n") {
		return line
	}
	if len(rest) > 0 {
		first += ",\n" + strings.Join(rest, ", ")
	}
	return head + "(\n" + indent(first) + "\n)"
}

// group puts an expression in parentheses.
func group(expr string) string { return call("", expr) }

// or writes each alternative on a line of its own.
func or(alternatives ...string) string { return strings.Join(alternatives, "\nor ") }

// withLabel sets a label on every series of the expression.
func withLabel(expr, name, value string) string {
	return call("label_replace", expr, strconv.Quote(name), strconv.Quote(value), `""`, `""`)
}
