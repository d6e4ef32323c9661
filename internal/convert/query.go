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

// A query is PromQL with the window left open.
type query struct {
	text string
	expr parser.Expr
}

func (u unit) query(field, text string) query {
	expr, err := slo.ParseTemplate(text)
	if strings.TrimSpace(text) == "" {
		u.fail(field, "is missing; add the query")
	} else if err != nil {
		u.fail(field, "%v", err)
	}
	return query{text: strings.TrimSpace(text), expr: expr}
}

// selector parses a field that must be a plain selector.
func (u unit) selector(field, text string) *parser.VectorSelector {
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

func bare(e parser.Expr) parser.Expr {
	for {
		p, ok := e.(*parser.ParenExpr)
		if !ok {
			return e
		}
		e = p.Expr
	}
}

// summed gives what a plain sum adds up.
func summed(e parser.Expr) (inner parser.Expr, by []string, ok bool) {
	sum, ok := bare(e).(*parser.AggregateExpr)
	if !ok || sum.Op != parser.SUM || sum.Without {
		return nil, nil, false
	}
	return bare(sum.Expr), sum.Grouping, true
}

// counter gives the function and selector of sum(rate(selector[{{.window}}])).
func (q query) counter() (function, selector string) {
	inner, _, _ := summed(q.expr)
	call, ok := inner.(*parser.Call)
	if !ok || call.Func.Name != "rate" && call.Func.Name != "increase" {
		return "", ""
	}
	m, ok := call.Args[0].(*parser.MatrixSelector)
	if !ok || !slo.IsWindow(m.Range) {
		return "", ""
	}
	s, ok := m.VectorSelector.(*parser.VectorSelector)
	if !ok || s.OriginalOffset != 0 || s.Timestamp != nil || s.StartOrEnd != 0 {
		return "", ""
	}
	return call.Func.Name, s.String()
}

// indicator gives a ratio where both queries are plain sums of rates. That
// needs no escaping in a Helm chart, and sees an error counter's first event.
func indicator(good bool, part, total query) *v1alpha1.Indicator {
	partFunction, partSelector := part.counter()
	totalFunction, totalSelector := total.counter()
	switch plain := partFunction != "" && partFunction == totalFunction; {
	case plain && good:
		return &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{Good: partSelector, Total: totalSelector}}
	case plain:
		return &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{Errors: partSelector, Total: totalSelector}}
	case good:
		return &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{Good: part.text, Total: total.text}}
	default:
		return &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{Errors: part.text, Total: total.text}}
	}
}

// grouping gives the labels by which a query keeps results apart.
func (u unit) grouping(field string, q query) []string {
	labels, known := resultLabels(q.expr)
	if !known && q.expr != nil {
		u.lose(field, "keeps labels that it does not name, so it would become one budget for all its series; wrap it in sum by (...) with the labels to keep apart")
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}

// resultLabels lists a result's labels, if the query alone decides them.
func resultLabels(e parser.Expr) (labels []string, known bool) {
	switch n := bare(e).(type) {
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
