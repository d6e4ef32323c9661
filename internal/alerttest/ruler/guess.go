package ruler

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// rounding is the relative difference up to which two values count as equal.
const rounding = 1e-10

// MayWrite reports whether a rule can write a series that a selector matches.
func MayWrite(r rules.Rule, selector labels.Selector) bool {
	return !slices.ContainsFunc(selector, func(m *labels.Matcher) bool {
		value, known := r.Labels[m.Name]
		switch {
		case m.Name == model.MetricNameLabel && r.Alert != "":
			return !m.Matches(alertsSeries)
		case m.Name == model.MetricNameLabel:
			return !m.Matches(r.Record)
		case r.Alert != "" && m.Name == model.AlertNameLabel:
			return !m.Matches(r.Alert)
		case r.Alert != "" && strings.Contains(value, "{{"):
			return false
		}
		return known && !m.Matches(value)
	})
}

// prepareGuesses finds the series that have to be guessed: those that a rule reads before
// their own rule has run. It gives each rule its expression for a range query, if it can have one.
func (r *Ruler) prepareGuesses() error {
	for _, rule := range r.rules {
		rule.readEarly, rule.pins, rule.overGuesses = nil, nil, ""
	}
	for _, reader := range r.rules {
		expr, err := rules.PromQL.ParseExpr(reader.Expr)
		if err != nil {
			return fmt.Errorf("cannot read the rule %s: %w", reader.Name(), err)
		}
		possible := true
		parser.Inspect(expr, func(node parser.Node, path []parser.Node) error {
			switch n := node.(type) {
			case *parser.Call:
				// These say where a range query starts or ends.
				possible = possible && !slices.Contains([]string{"start", "end", "step", "range"}, n.Func.Name)
			case *parser.VectorSelector:
				possible = r.prepareSelector(reader, n, path) && possible
			}
			return nil
		})
		if possible {
			reader.overGuesses = expr.String()
		}
	}
	return nil
}

// prepareSelector reports whether a range query can give the selector just what a ruler would.
func (r *Ruler) prepareSelector(reader *rule, s *parser.VectorSelector, path []parser.Node) bool {
	selector := labels.Selector(s.LabelMatchers)
	// A series that is given, or recorded rarely, can vanish without a sample that says so.
	given := slices.ContainsFunc(r.store.matching(selector), func(e *entry) bool { return e.turn == 0 })
	guessed, known, mayVanish := false, given, given
	for _, writer := range r.rules {
		if !MayWrite(writer.Rule, selector) {
			continue
		}
		mayVanish = mayVanish || writer.interval >= lookback.Milliseconds()
		if writer.turn < reader.turn {
			known = true
		} else {
			writer.readEarly, guessed = append(writer.readEarly, selector), true
		}
	}
	switch {
	case slices.ContainsFunc(path, func(n parser.Node) bool {
		sub, ok := n.(*parser.SubqueryExpr)
		return ok && (sub.StartOrEnd != 0 || sub.Timestamp != nil || sub.OriginalOffset < 0)
	}):
		return false
	case s.StartOrEnd != 0 || s.Timestamp != nil:
		p, ok := pinOf(s, path)
		reader.pins = append(reader.pins, p)
		return ok && (!p.atEnd || !mayVanish)
	case s.OriginalOffset < 0:
		return false
	}
	return !guessed || endsInThePast(s, path) || !known && hidePresent(s, path)
}

func endsInThePast(s *parser.VectorSelector, path []parser.Node) bool {
	return s.OriginalOffset > 0 || slices.ContainsFunc(path, func(n parser.Node) bool {
		subquery, ok := n.(*parser.SubqueryExpr)
		return ok && subquery.OriginalOffset > 0
	})
}

// hidePresent changes a selector to end a millisecond earlier. In a ruler it would not see the
// sample of the present evaluation, which is not written yet, so it must not see the guess for
// it either. In a subquery that would hide earlier samples too, and it reports false.
func hidePresent(s *parser.VectorSelector, path []parser.Node) bool {
	for _, n := range path {
		switch n := n.(type) {
		case *parser.SubqueryExpr:
			return false
		case *parser.MatrixSelector:
			if n.Range -= time.Millisecond; n.Range <= 0 {
				return false
			}
		}
	}
	s.OriginalOffset = time.Millisecond
	return true
}

func (r *rule) isReadEarly(metric labels.Labels) bool {
	return slices.ContainsFunc(r.readEarly, func(s labels.Selector) bool { return s.Matches(metric) })
}

// guess continues the series that are read early, until a time. One that was recorded twice in a
// row goes on in a straight line, and one that was recorded once ends. An alert stays as it is.
func (r *rule) guess(to int64) {
	if r.next > to || len(r.readEarly) == 0 {
		return
	}
	for _, s := range r.written {
		last, live := valueAt(s, r.next-r.interval)
		if !live || !r.isReadEarly(s.Metric) {
			continue
		}
		before, twice := valueAt(s, r.next-2*r.interval)
		if !twice && r.alerting == nil {
			s.Floats = append(s.Floats, promql.FPoint{T: r.next, F: Stale})
			continue
		}
		slope := last - before
		if !twice || alike(last, before) {
			slope = 0
		}
		for t, steps := r.next, 1.0; t <= to; t, steps = t+r.interval, steps+1 {
			s.Floats = append(s.Floats, promql.FPoint{T: t, F: last + steps*slope})
		}
	}
}

func alike(a, b float64) bool {
	return a == b || math.Abs(a-b) <= rounding*min(math.Abs(a), math.Abs(b))
}

// firstWrongGuess gives the first time at which the results differ from the guesses, or else to.
func (r *rule) firstWrongGuess(result results, to int64) int64 {
	for key, s := range result {
		if r.isReadEarly(s.Metric) {
			to = firstDifference(s, r.written[key], r.next, to)
		}
	}
	for key, s := range r.written {
		if result[key] == nil && r.isReadEarly(s.Metric) {
			to = firstDifference(&promql.Series{}, s, r.next, to)
		}
	}
	return to
}

func firstDifference(actual, guessed *promql.Series, from, to int64) int64 {
	var guesses []promql.FPoint
	if guessed != nil {
		if len(between(guessed, math.MinInt64, from).Histograms) > 0 {
			// Histograms are never guessed.
			return from
		}
		if _, goesOn := valueAt(guessed, from); goesOn {
			guesses = between(guessed, from, to).Floats
		}
	}
	if len(actual.Histograms) > 0 {
		to = min(to, actual.Histograms[0].T)
	}
	for i, p := range actual.Floats {
		switch {
		case i == len(guesses):
			return min(to, p.T)
		case p.T != guesses[i].T || !alike(p.F, guesses[i].F):
			return min(to, guesses[i].T)
		}
	}
	if len(guesses) > len(actual.Floats) {
		return guesses[len(actual.Floats)].T
	}
	return to
}
