package slo

import (
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// ParseTemplate parses a free query, in which {{.window}} may stand for a range.
func ParseTemplate(text string) (parser.Expr, error) {
	return rules.ParseInput(placeholder.ReplaceAllLiteralString(text, dur(placeholderWindow)))
}

// IsWindow reports whether a range in ParseTemplate's result was {{.window}}.
func IsWindow(d time.Duration) bool { return d == placeholderWindow }

// OpenWindows puts {{.window}} in place of every range of a query that has
// ranges and no {{.window}}. It modifies the expression.
func OpenWindows(expr parser.Expr) (text string, changed bool) {
	var ranges []*time.Duration
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		if m, ok := n.(*parser.MatrixSelector); ok {
			ranges = append(ranges, &m.Range)
		}
		return nil
	})
	if len(ranges) == 0 || strings.Contains(expr.String(), dur(placeholderWindow)) {
		return "", false
	}
	for _, r := range ranges {
		*r = placeholderWindow
	}
	return strings.ReplaceAll(expr.String(), dur(placeholderWindow), "{{.window}}"), true
}
