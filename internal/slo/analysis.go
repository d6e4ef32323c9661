package slo

import (
	"slices"

	"github.com/prometheus/prometheus/promql/parser"
)

// This file answers questions about a user's query from its syntax tree. Where
// it cannot tell, it gives the answer that costs more but is always correct.

func anyNode(expr parser.Expr, test func(parser.Node) bool) bool {
	found := false
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		found = found || test(n)
		return nil
	})
	return found
}

func calls(expr parser.Expr, names ...string) bool {
	return anyNode(expr, func(n parser.Node) bool {
		c, ok := n.(*parser.Call)
		return ok && slices.Contains(names, c.Func.Name)
	})
}

func subtracts(expr parser.Expr) bool {
	return anyNode(expr, func(n parser.Node) bool {
		b, ok := n.(*parser.BinaryExpr)
		return ok && b.Op == parser.SUB
	})
}

var countingFunctions = []string{"increase", "sum_over_time", "count_over_time"}

// countsEvents reports whether the query gives events per window, not per second.
func countsEvents(expr parser.Expr) bool {
	return calls(expr, countingFunctions...) && !calls(expr, "rate", "irate")
}

// additive reports whether the query's results over short windows add up to
// its result over a long one.
func additive(expr parser.Expr, counts bool) bool {
	switch n := expr.(type) {
	case *parser.ParenExpr:
		return additive(n.Expr, counts)
	case *parser.AggregateExpr:
		return n.Op == parser.SUM && additive(n.Expr, counts)
	case *parser.BinaryExpr:
		_, leftConstant := n.LHS.(*parser.NumberLiteral)
		_, rightConstant := n.RHS.(*parser.NumberLiteral)
		switch {
		case n.Op == parser.ADD || n.Op == parser.SUB:
			return additive(n.LHS, counts) && additive(n.RHS, counts)
		case n.Op == parser.MUL && leftConstant:
			return additive(n.RHS, counts)
		default:
			return (n.Op == parser.MUL || n.Op == parser.DIV) && rightConstant && additive(n.LHS, counts)
		}
	case *parser.Call:
		if n.Func.Name == "histogram_count" || n.Func.Name == "histogram_sum" {
			return additive(n.Args[0], counts)
		}
		if counts && slices.Contains(countingFunctions, n.Func.Name) || !counts && n.Func.Name == "rate" {
			_, plain := n.Args[0].(*parser.MatrixSelector)
			return plain
		}
	}
	return false
}

// writes reports whether the call sets the label.
func writes(c *parser.Call, label string) bool {
	if c.Func.Name != "label_replace" && c.Func.Name != "label_join" {
		return false
	}
	target, ok := c.Args[1].(*parser.StringLiteral)
	return !ok || target.Val == label
}

// keeps reports whether the label can be in the query's result.
func keeps(expr parser.Expr, label string) bool {
	switch n := expr.(type) {
	case *parser.VectorSelector, *parser.MatrixSelector:
		return true
	case *parser.ParenExpr:
		return keeps(n.Expr, label)
	case *parser.UnaryExpr:
		return keeps(n.Expr, label)
	case *parser.SubqueryExpr:
		return keeps(n.Expr, label)
	case *parser.AggregateExpr:
		picks := n.Op == parser.TOPK || n.Op == parser.BOTTOMK || n.Op == parser.LIMITK || n.Op == parser.LIMIT_RATIO
		return (picks || slices.Contains(n.Grouping, label) != n.Without) && keeps(n.Expr, label)
	case *parser.Call:
		return writes(n, label) || n.Type() == parser.ValueTypeVector &&
			slices.ContainsFunc(n.Args, func(a parser.Expr) bool { return keeps(a, label) })
	case *parser.BinaryExpr:
		return binaryKeeps(n, label)
	}
	return false
}

func binaryKeeps(n *parser.BinaryExpr, label string) bool {
	left, right, m := keeps(n.LHS, label), keeps(n.RHS, label), n.VectorMatching
	switch {
	case m == nil || n.Op == parser.LOR:
		return left || right
	case n.Op.IsSetOperator():
		return left
	case m.Card == parser.CardManyToOne:
		return left || right && slices.Contains(m.Include, label)
	case m.Card == parser.CardOneToMany:
		return right || left && slices.Contains(m.Include, label)
	default:
		return left && slices.Contains(m.MatchingLabels, label) == m.On
	}
}

// separable reports whether separate can make one evaluation over many
// clusters give what one evaluation per cluster would.
func separable(expr parser.Expr, label string) bool {
	return !anyNode(expr, func(node parser.Node) bool {
		switch n := node.(type) {
		case *parser.AggregateExpr:
			return n.Op == parser.COUNT_VALUES || n.Without && slices.Contains(n.Grouping, label)
		case *parser.BinaryExpr:
			m := n.VectorMatching
			return m != nil && (slices.Contains(m.Include, label) || !m.On && slices.Contains(m.MatchingLabels, label))
		case *parser.Call:
			makesSeries := n.Type() == parser.ValueTypeVector && len(n.Args) == 0
			return makesSeries || writes(n, label) ||
				slices.Contains([]string{"vector", "scalar", "absent", "absent_over_time", "info"}, n.Func.Name)
		}
		return false
	})
}

// separate adds the label to every by and on clause.
func separate(expr parser.Expr, label string) {
	add := func(names []string) []string {
		if slices.Contains(names, label) {
			return names
		}
		return append(names, label)
	}
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		switch n := node.(type) {
		case *parser.AggregateExpr:
			if !n.Without {
				n.Grouping = add(n.Grouping)
			}
		case *parser.BinaryExpr:
			if m := n.VectorMatching; m != nil && m.On {
				m.MatchingLabels = add(m.MatchingLabels)
			}
		}
		return nil
	})
}
