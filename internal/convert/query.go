package convert

import (
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A query is PromQL in which {{.window}} stands for the range. expr is nil if the text is not
// valid.
type query struct {
	text string
	expr parser.Expr
}

func (u unitBuilder) query(field, text string) query {
	expr, err := slo.ParseTemplate(text)
	if strings.TrimSpace(text) == "" {
		u.fail(field, "is missing; add the query")
	} else if err != nil {
		u.fail(field, "%v", err)
	}
	return query{text: strings.TrimSpace(text), expr: expr}
}

// selector parses a field that must be a plain selector.
func (u unitBuilder) selector(field, text string) *parser.VectorSelector {
	expr, err := rules.ParseInput(text)
	s, ok := expr.(*parser.VectorSelector)
	switch {
	case strings.TrimSpace(text) == "":
		u.fail(field, `is missing; give a selector such as http_requests_total{job="shop"}`)
	case err != nil:
		u.fail(field, "%v", err)
	case !ok:
		u.fail(field, `must be a plain selector, such as http_requests_total{job="shop"}`)
	default:
		return s
	}
	return &parser.VectorSelector{}
}

func withoutParens(e parser.Expr) parser.Expr {
	for {
		p, ok := e.(*parser.ParenExpr)
		if !ok {
			return e
		}
		e = p.Expr
	}
}

// sumArgument gives the expression inside sum(...) or sum by (...) (...), or nil.
func sumArgument(e parser.Expr) parser.Expr {
	sum, ok := withoutParens(e).(*parser.AggregateExpr)
	if !ok || sum.Op != parser.SUM || sum.Without {
		return nil
	}
	return withoutParens(sum.Expr)
}

// A counterRate is rate or increase of one selector over the window.
type counterRate struct {
	function string
	selector *parser.VectorSelector
}

// plainRate reads rate(selector[{{.window}}]), or the same with increase.
func plainRate(e parser.Expr) (counterRate, bool) {
	call, ok := withoutParens(e).(*parser.Call)
	if !ok || call.Func.Name != "rate" && call.Func.Name != "increase" {
		return counterRate{}, false
	}
	m, ok := call.Args[0].(*parser.MatrixSelector)
	if !ok || !slo.IsWindow(m.Range) {
		return counterRate{}, false
	}
	s, ok := m.VectorSelector.(*parser.VectorSelector)
	return counterRate{call.Func.Name, s}, ok && s.OriginalOffset == 0 && s.Timestamp == nil && s.StartOrEnd == 0
}

// summedRate reads a plain sum of what plainRate reads.
func summedRate(e parser.Expr) (counterRate, bool) {
	return plainRate(sumArgument(e))
}

// rangeFunctions lists the functions that a query applies to ranges, each once.
func rangeFunctions(e parser.Expr) []string {
	var names []string
	parser.Inspect(e, func(n parser.Node, _ []parser.Node) error {
		isRange := func(arg parser.Expr) bool { return arg.Type() == parser.ValueTypeMatrix }
		if call, ok := n.(*parser.Call); ok && slices.ContainsFunc(call.Args, isRange) {
			names = append(names, call.Func.Name)
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// eventsIndicator gives the indicator for a query of good or bad events, which is
// at the field, and a query of all events. It prefers latency and ratio to query:
// they need no escaping in a Helm chart, and see an error counter's first event.
func (u unitBuilder) eventsIndicator(field string, good bool, part, total query) *v1alpha1.Indicator {
	if latency := u.latencyOfEvents(field, good, part.expr, total.expr); latency != nil {
		return latency
	}
	some, partIsPlain := summedRate(part.expr)
	if all, ok := summedRate(total.expr); ok && partIsPlain && some.function == all.function {
		ratio := &v1alpha1.RatioIndicator{Errors: some.selector.String(), Total: all.selector.String()}
		if good {
			ratio.Good, ratio.Errors = ratio.Errors, ""
		}
		return &v1alpha1.Indicator{Ratio: ratio}
	}
	out := &v1alpha1.QueryIndicator{Errors: part.text, Total: total.text}
	if good {
		out.Good, out.Errors = out.Errors, ""
	}
	return &v1alpha1.Indicator{Query: out}
}

// ratioIndicator gives the indicator for a query of the share of good or bad events.
func (u unitBuilder) ratioIndicator(field string, good bool, ratio query) *v1alpha1.Indicator {
	if latency := u.latencyOfRatio(field, good, ratio.expr); latency != nil {
		return latency
	}
	text := ratio.text
	if good {
		// The line break ends a comment that the query may finish with.
		text = "1 - (" + text + "\n)"
	}
	return &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{ErrorRatio: text}}
}

// grouping gives the labels of a query's result, which become the SLO's groupBy.
func (u unitBuilder) grouping(field string, q query) []string {
	labels, known := resultLabels(q.expr)
	if !known && q.expr != nil {
		u.failUnlessLossy(field, "keeps labels that it does not name, so it would become one budget for all its "+
			"series; wrap it in sum by (...) with the labels to keep apart")
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}

// resultLabels lists a result's labels. known is false if they depend on the series, as they do
// without a sum.
func resultLabels(e parser.Expr) (labels []string, known bool) {
	switch n := withoutParens(e).(type) {
	case *parser.NumberLiteral, *parser.StringLiteral:
		return nil, true
	case *parser.UnaryExpr:
		return resultLabels(n.Expr)
	case *parser.SubqueryExpr:
		return resultLabels(n.Expr)
	case *parser.AggregateExpr:
		if n.Op == parser.TOPK || n.Op == parser.BOTTOMK {
			return resultLabels(n.Expr)
		}
		if !n.Without {
			return slices.Clone(n.Grouping), true
		}
		labels, known = resultLabels(n.Expr)
		return without(labels, n.Grouping...), known
	case *parser.Call:
		return callLabels(n)
	case *parser.BinaryExpr:
		return binaryLabels(n)
	default:
		return nil, false
	}
}

func without(labels []string, drop ...string) []string {
	return slices.DeleteFunc(labels, func(l string) bool { return slices.Contains(drop, l) })
}

func callLabels(n *parser.Call) (labels []string, known bool) {
	i := slices.IndexFunc(n.Args, func(a parser.Expr) bool {
		return a.Type() == parser.ValueTypeVector || a.Type() == parser.ValueTypeMatrix
	})
	if i < 0 || n.Type() == parser.ValueTypeScalar {
		return nil, true
	}
	labels, known = resultLabels(n.Args[i])
	switch n.Func.Name {
	case "histogram_quantile", "histogram_fraction":
		labels = without(labels, model.BucketLabel)
	case "label_replace", "label_join":
		if target, ok := n.Args[1].(*parser.StringLiteral); ok {
			labels = append(labels, target.Val)
		}
	}
	return labels, known
}

func binaryLabels(n *parser.BinaryExpr) ([]string, bool) {
	left, leftKnown := resultLabels(n.LHS)
	right, rightKnown := resultLabels(n.RHS)
	switch m := n.VectorMatching; {
	case m == nil || n.Op == parser.LOR:
		return append(left, right...), leftKnown && rightKnown
	case n.Op.IsSetOperator():
		return left, leftKnown
	case m.Card == parser.CardManyToOne:
		return append(left, m.Include...), leftKnown
	case m.Card == parser.CardOneToMany:
		return append(right, m.Include...), rightKnown
	case m.On:
		return slices.Clone(m.MatchingLabels), true
	default:
		return without(left, m.MatchingLabels...), leftKnown
	}
}
