package ruler

import (
	"math"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// lookback is how far back an instant selector looks for a sample.
const lookback = 5 * time.Minute

// A pin is a selector with @. In a range query it reads the same samples at every step, and so
// may see some that a ruler would not have yet. A range query must end before the first of those.
type pin struct {
	selector labels.Selector
	// from and to are the times that it reads.
	from, to int64
	// atEnd is set for "@ end()". That reads the latest value, so only a new value matters.
	atEnd bool
}

// pinOf gives a selector's pin, unless it is of a sort that no range query can stand in for.
func pinOf(s *parser.VectorSelector, path []parser.Node) (pin, bool) {
	reach, isRange := lookback, false
	if len(path) > 0 {
		if m, ok := path[len(path)-1].(*parser.MatrixSelector); ok {
			reach, isRange = m.Range, true
		}
	}
	if s.Timestamp != nil {
		to := *s.Timestamp - s.OriginalOffset.Milliseconds()
		return pin{selector: s.LabelMatchers, from: to - reach.Milliseconds(), to: to}, true
	}
	readsTime := slices.ContainsFunc(path, func(n parser.Node) bool {
		call, ok := n.(*parser.Call)
		return ok && call.Func.Name == "timestamp"
	})
	return pin{selector: s.LabelMatchers, to: math.MaxInt64, atEnd: true},
		!isRange && !readsTime && s.OriginalOffset == 0
}

// safeUntil gives the latest time, up to a limit, at which a range query that starts now may end.
func (p pin) safeUntil(st *store, now, limit int64) int64 {
	from := max(now, p.from)
	if from > min(limit, p.to) {
		return limit
	}
	for _, s := range st.matching(p.selector) {
		part := between(s.Series, from, min(max(limit, from), p.to))
		if len(part.Histograms) > 0 {
			limit = min(limit, part.Histograms[0].T-1)
		}
		before := between(s.Series, math.MinInt64, from-1).Floats
		for _, point := range part.Floats {
			if !p.atEnd || len(before) == 0 || math.Float64bits(point.F) != math.Float64bits(before[len(before)-1].F) {
				limit = min(limit, point.T-1)
				break
			}
		}
	}
	return limit
}
