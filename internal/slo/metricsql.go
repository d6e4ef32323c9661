package slo

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// VictoriaMetrics accepts the generated PromQL, and computes something else in a few places. This
// file rewrites those, and leaves the rest of the text as it is. The result is still PromQL, since
// folding and prometheus-operator's webhook parse it as that. docs/prometheus.md has the reasons.

// mostSubqueryPoints is under VictoriaMetrics's default limit of 100,000, which counts a few more
// points than the range has.
const mostSubqueryPoints = 99_000

// A splice replaces the text from start to end, or inserts text if they are equal.
type splice struct {
	start, end int
	text       string
}

// lag is the time by which vmalert's rules are behind each other, since it stores a group's results
// only after all of its rules have run.
func (g *generator) lag() time.Duration {
	if !g.MetricsQL {
		return 0
	}
	return cmp.Or(g.Interval, time.Minute)
}

// totalsDelay is Delay on the ruler itself. The totals grow by the mean of the last two rates, and
// vmalert has only the older one.
func (t Timing) totalsDelay() time.Duration { return t.Delay + t.Lag/2 }

// growth estimates what some totals add until the SLO reads a MaintenanceWindow's results for them. That
// takes one evaluation, and in vmalert another for each of the window's two steps.
func (t Timing) growth(totals string) string {
	step := "idelta(" + totals + "[" + dur(baseWindow) + "])"
	if t.Lag > 0 {
		return "3 * " + step
	}
	return step
}

// inDialect gives rules for the server's query language.
func (g *generator) inDialect(list []rules.Rule) []rules.Rule {
	for i := range list {
		list[i].Expr = g.exprInDialect(list[i].Expr)
	}
	return list
}

// anatomyInDialect does the same for the queries of an Anatomy.
func (g *generator) anatomyInDialect(a Anatomy) Anatomy {
	for _, page := range [][]Condition{a.Page, a.WithoutMaintenance} {
		for i, c := range page {
			page[i].ShortRate, page[i].LongRate = g.exprInDialect(c.ShortRate), g.exprInDialect(c.LongRate)
			page[i].Errors = g.exprInDialect(c.Errors)
		}
	}
	for i, w := range a.Counted {
		a.Counted[i].Query = g.exprInDialect(w.Query)
	}
	return a
}

func (g *generator) exprInDialect(text string) string {
	if !g.MetricsQL {
		return text
	}
	expr, err := rules.PromQL.ParseExpr(text)
	if err != nil {
		return text
	}
	var splices []splice
	parser.Inspect(expr, func(n parser.Node, path []parser.Node) error {
		switch n := n.(type) {
		case *parser.Call:
			splices = slices.Concat(splices, countedRate(n), coarserSubquery(n, text))
		case *parser.SubqueryExpr:
			splices = append(splices, g.beforeNewestRate(n, text)...)
		case *parser.VectorSelector:
			splices = append(splices, bridged(n, path)...)
		}
		return nil
	})
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	copied := 0
	for _, s := range splices {
		out.WriteString(text[copied:s.start] + s.text)
		copied = s.end
	}
	return out.String() + text[copied:]
}

func spliceFor(n parser.Node, text string) splice {
	at := n.PositionRange()
	return splice{int(at.Start), int(at.End), text}
}

// countedRate makes rate and increase count the events of their window.
//
// MetricsQL's rate divides by the time that the samples span. A counter that appeared a minute ago
// therefore counts five times over. Its increase is exact for an older counter, but guesses whether
// a new one's first value belongs to the window, and may guess differently for the two sides of a
// subtraction. So a new counter gives its growth since its first sample, as in Prometheus.
func countedRate(call *parser.Call) []splice {
	if call.Func.Name != "rate" && call.Func.Name != "increase" {
		return nil
	}
	samples, ok := call.Args[0].(*parser.MatrixSelector)
	if !ok {
		return nil
	}
	count := "increase(" + samples.String() + ")"
	// In a longer window the guess hardly matters, and a new counter may well have been reset.
	if s, ok := samples.VectorSelector.(*parser.VectorSelector); ok && samples.Range <= baseWindow {
		earlier := *s
		earlier.OriginalOffset += samples.Range
		before := &parser.MatrixSelector{VectorSelector: &earlier, Range: baseWindow}
		// The last rate only drops a counter that has had one scrape, which says nothing yet.
		const format = "(%s and last_over_time(%s) or max_over_time(%s) - min_over_time(%[3]s) and rate(%[3]s))"
		count = fmt.Sprintf(format, count, before, samples)
	}
	if call.Func.Name == "rate" {
		count = "(" + count + " / " + num(samples.Range.Seconds()) + ")"
	}
	return []splice{spliceFor(call, count)}
}

// bridged lets a subquery find a recorded series between its samples, as after a missed evaluation.
// A selector there looks back one step in MetricsQL, and five minutes in PromQL.
func bridged(s *parser.VectorSelector, path []parser.Node) []splice {
	isSubquery := func(n parser.Node) bool { _, ok := n.(*parser.SubqueryExpr); return ok }
	if !strings.HasPrefix(s.Name, "slo:") || !slices.ContainsFunc(path, isSubquery) {
		return nil
	}
	if _, hasRange := path[len(path)-1].(*parser.MatrixSelector); hasRange {
		return nil
	}
	samples := &parser.MatrixSelector{VectorSelector: s, Range: baseWindow}
	return []splice{spliceFor(s, "last_over_time("+samples.String()+")")}
}

// beforeNewestRate keeps the newest rate out of a subquery for the minutes before it. In vmalert the
// newest is that of the last evaluation, which "offset 1ms" would count twice, so that a blip could page.
func (g *generator) beforeNewestRate(q *parser.SubqueryExpr, text string) []splice {
	const offset = "1ms"
	end := spliceFor(q, "").end
	if q.OriginalOffset != time.Millisecond || !strings.HasSuffix(text[:end], offset) {
		return nil
	}
	return []splice{{end - len(offset), end, dur(g.lag() + time.Millisecond)}}
}

// coarserSubquery makes a sum or count over too many steps read every nth, and multiplies it by n.
func coarserSubquery(call *parser.Call, text string) []splice {
	if call.Func.Name != "sum_over_time" && call.Func.Name != "count_over_time" {
		return nil
	}
	q, ok := call.Args[0].(*parser.SubqueryExpr)
	if !ok || q.Step == 0 || q.Range/q.Step <= mostSubqueryPoints {
		return nil
	}
	n := int(q.Range/q.Step)/mostSubqueryPoints + 1
	whole, brackets := spliceFor(call, ""), spliceFor(q.Expr, "").end
	return []splice{
		{whole.start, whole.start, fmt.Sprintf("(%d * ", n)},
		{
			brackets, brackets + strings.Index(text[brackets:], "]"),
			"[" + dur(q.Range) + ":" + dur(time.Duration(n)*q.Step),
		},
		{whole.end, whole.end, ")"},
	}
}
