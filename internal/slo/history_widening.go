package slo

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file turns the rule of a rate over five minutes into a query for a much longer time.

// addsFirstErrors reports whether the node is the result of firstErrorRate.
func addsFirstErrors(n parser.Node) bool {
	c, ok := n.(*parser.Call)
	return ok && writes(c, "slo_new")
}

// canWiden reports whether a rule's results over five minutes have the mean that it gives
// with its ranges widened. It knows the wrapping that the rules put around an indicator.
func (h History) canWiden(expr parser.Expr) bool {
	switch n := expr.(type) {
	case *parser.NumberLiteral:
		return true
	case *parser.VectorSelector:
		return h.isEvents(n)
	case *parser.ParenExpr:
		return h.canWiden(n.Expr)
	case *parser.UnaryExpr:
		return h.canWiden(n.Expr)
	case *parser.AggregateExpr:
		return n.Op == parser.SUM && h.canWiden(n.Expr)
	case *parser.BinaryExpr:
		return isLinear(n) && h.canWiden(n.LHS) && h.canWiden(n.RHS)
	case *parser.Call:
		switch name := n.Func.Name; {
		case addsFirstErrors(n):
			return true
		case name == "rate" || name == "present_over_time" || slices.Contains(countingFunctions, name):
			m, ok := n.Args[0].(*parser.MatrixSelector)
			return ok && m.Range == baseWindow
		case name == "histogram_fraction":
			return h.canWiden(n.Args[2])
		case name == "clamp_min":
			return n.Args[1].String() == "0" && h.canWiden(n.Args[0])
		case name == "label_replace" || name == "histogram_count" || name == "histogram_sum":
			return h.canWiden(n.Args[0])
		}
	}
	return false
}

func isLinear(n *parser.BinaryExpr) bool {
	_, leftConstant := n.LHS.(*parser.NumberLiteral)
	right, rightConstant := n.RHS.(*parser.NumberLiteral)
	switch {
	case n.Op.IsComparisonOperator():
		return !n.ReturnBool && rightConstant && (right.Val == 0 || math.IsInf(right.Val, 1))
	case n.Op == parser.MUL:
		return leftConstant || rightConstant || calls(n.RHS, "histogram_fraction")
	case n.Op == parser.DIV:
		return rightConstant
	}
	return n.Op == parser.ADD || n.Op == parser.SUB || n.Op.IsSetOperator()
}

// A widening turns a rate over five minutes into the mean rate over a longer time.
type widening struct {
	History
	length, scrape time.Duration
	exact          bool
}

func (w widening) widen(n parser.Expr) string {
	if w.isEvents(n) {
		return rewrite(w.Events, w.widen)
	}
	c, ok := n.(*parser.Call)
	if !ok {
		return ""
	}
	if addsFirstErrors(c) {
		return w.firstErrors(c)
	}
	s := rangedSelector(c)
	switch name := c.Func.Name; {
	case s == nil:
		return ""
	case name == "rate":
		return w.rate(s)
	case name == "increase":
		return w.rate(s) + " * " + num(baseWindow.Seconds())
	case slices.Contains(countingFunctions, name):
		return ranged(name, s, w.length, 0) + " * " + num(baseWindow.Seconds()) + " / " + num(w.length.Seconds())
	}
	return ranged(c.Func.Name, s, w.length, 0)
}

// rangedSelector gives the selector of a call such as rate(x[5m]), or nil.
func rangedSelector(c *parser.Call) *parser.VectorSelector {
	if len(c.Args) != 1 {
		return nil
	}
	m, ok := c.Args[0].(*parser.MatrixSelector)
	if !ok {
		return nil
	}
	s, _ := m.VectorSelector.(*parser.VectorSelector)
	return s
}

// ranged applies a function to a range of a selector, so long ago.
func ranged(function string, s *parser.VectorSelector, length, ago time.Duration) string {
	earlier := *s
	earlier.OriginalOffset += ago
	return function + "(" + (&parser.MatrixSelector{VectorSelector: &earlier, Range: length}).String() + ")"
}

// rate reads one scrape more than the time has, so that it begins with the sample at which
// the time before ended. That makes it exact, unless the counter starts near zero or within
// the time. The plain difference is exact then, and is too low only if the counter was reset.
func (w widening) rate(s *parser.VectorSelector) string {
	rate := ranged("rate", s, w.length+w.scrape, 0)
	if !w.exact {
		return rate
	}
	first := ranged("last_over_time", s, time.Hour, w.length) + " or " + ranged("min_over_time", s, w.length, 0)
	difference := fmt.Sprintf("(%s - (%s)) / %s", ranged("last_over_time", s, time.Hour, 0), first,
		num(w.length.Seconds()))
	return "max without (slo_way) (" + rate + " or " + withLabel(difference, "slo_way", "difference") + ")"
}

// firstErrors widens the result of firstErrorRate. It counts nothing unless the service had
// events when the time began, since all counters look new where the store's data begins.
func (w widening) firstErrors(c *parser.Call) string {
	var counts parser.Expr
	anyNode(c, func(n parser.Node) bool {
		b, ok := n.(*parser.BinaryExpr)
		if ok && b.Op == parser.LTE {
			counts = b.LHS
		}
		return counts != nil
	})
	if counts == nil {
		return ""
	}
	born := rewrite(counts.String(), func(n parser.Expr) string {
		// This is the comparison at the end of firstCounts.
		if b, ok := n.(*parser.BinaryExpr); ok && b.Op == parser.LSS {
			s := rules.Selectors(b)[0]
			return ranged("min_over_time", s, w.length, 0) + " unless " +
				ranged("last_over_time", s, slices.Max(gapChecks), w.length)
		}
		return w.widen(n)
	})
	before := rewrite(w.Events, func(n parser.Expr) string {
		if c, ok := n.(*parser.Call); ok && rangedSelector(c) != nil {
			return ranged(c.Func.Name, rangedSelector(c), baseWindow, w.length)
		}
		return ""
	})
	return withLabel(fmt.Sprintf("((%s) <= %s * (%s) + %d) / %s", born, num(believableTime.Seconds()), before,
		believableCount, num(w.length.Seconds())), "slo_new", "true")
}

// rewrite replaces each outermost part of a query for which change gives a text. The query
// is one that the parser has printed, so it parses.
func rewrite(query string, change func(parser.Expr) string) string {
	expr, err := rules.PromQL.ParseExpr(query)
	if err != nil {
		return query
	}
	var out strings.Builder
	done := 0
	var visit func(parser.Node)
	visit = func(node parser.Node) {
		text := ""
		if e, ok := node.(parser.Expr); ok {
			text = change(e)
		}
		if text == "" {
			for _, child := range parser.Children(node) {
				visit(child)
			}
			return
		}
		at := node.PositionRange()
		out.WriteString(query[done:at.Start] + "(" + text + ")")
		done = int(at.End)
	}
	visit(expr)
	return out.String() + query[done:]
}
