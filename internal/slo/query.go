package slo

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/problem"
)

var placeholder = regexp.MustCompile(`\{\{\s*\.window\s*\}\}`)

// placeholderWindow stands in for the placeholder while a query is parsed. No user
// writes this duration.
const placeholderWindow = 7919*time.Second + 13*time.Millisecond

// A template is a free query with the window left open.
type template struct {
	expr    parser.Expr
	windows []*time.Duration
}

func (t template) at(w time.Duration) string {
	for _, d := range t.windows {
		*d = w
	}
	return t.expr.String()
}

func (g *generator) template(field, text string) (template, error) {
	if strings.TrimSpace(text) == "" {
		return template{},
			problem.Invalid(field, "is missing; give a query such as sum(rate(http_requests_total[{{.window}}]))")
	}
	expr, err := ParseTemplate(text)
	if err != nil {
		return template{}, problem.Invalid(field, "%v", err)
	}
	if expr.Type() != parser.ValueTypeVector {
		return template{}, problem.Invalid(field, "gives a %s; make it an instant vector", expr.Type())
	}
	t := template{expr: expr}
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		switch n := n.(type) {
		case *parser.MatrixSelector:
			t.windows = append(t.windows, &n.Range)
		case *parser.SubqueryExpr:
			t.windows = append(t.windows, &n.Range)
		}
		return nil
	})
	t.windows = slices.DeleteFunc(t.windows, func(d *time.Duration) bool { return *d != placeholderWindow })
	// A time slice may judge a gauge, which needs no range.
	lacksWindow := len(t.windows) == 0 && g.Indicator.TimeSlice == nil
	if lacksWindow || len(t.windows) != strings.Count(expr.String(), dur(placeholderWindow)) {
		return template{},
			problem.Invalid(field, "must use {{.window}} as a range, and nowhere else, as in rate(x[{{.window}}]); "+
				`in a Helm chart, write {{ "{{.window}}" }}`)
	}
	for _, label := range g.GroupBy {
		if !keeps(expr, label) {
			return template{},
				problem.Invalid(field, "drops the groupBy label %q; keep it, as in sum by (%s) (...)", label, label)
		}
	}
	matchAllSpellings(expr)
	return t, problem.Within(field, g.confine(expr))
}

func (g *generator) query(q Query) (source, error) {
	if q.ErrorRatio != "" {
		if q.Errors != "" || q.Good != "" || q.Total != "" {
			return source{}, problem.Invalid("errorRatio", "stands alone; remove errors, good and total")
		}
		return g.errorRatio(q.ErrorRatio)
	}
	field, text, err := errorsOrGood(q.Errors, q.Good)
	if err != nil {
		return source{}, err
	}
	some, err := g.template(field, text)
	if err != nil {
		return source{}, err
	}
	total, err := g.template("total", q.Total)
	if err != nil {
		return source{}, err
	}
	if some.expr.String() == total.expr.String() {
		return source{}, problem.Invalid(field, "is the same query as total; narrow it")
	}
	g.foldQueries(some, total)

	counts := countsEvents(total.expr)
	rate := func(t template) func(time.Duration) string {
		return func(w time.Duration) string {
			if counts {
				return "(" + g.sum(finite("("+t.at(w)+")")) + " / " + num(w.Seconds()) + ")"
			}
			return g.sum(finite("(" + t.at(w) + ")"))
		}
	}
	s := fromCounts(field, rate(some), rate(total))
	s.subtracts = s.subtracts || subtracts(some.expr)
	s.present = "(" + total.at(baseWindow) + ")"
	s.additive = additive(some.expr, counts) && additive(total.expr, counts)
	return g.needsBuckets(s, g.clusterBy(), wholeBuckets(some.expr, total.expr)...), nil
}

// errorRatio treats a ready-made ratio as one event a second, so every moment
// with a ratio weighs the same.
func (g *generator) errorRatio(text string) (source, error) {
	t, err := g.template("errorRatio", text)
	if err != nil {
		return source{}, err
	}
	g.foldQueries(t)
	ratio := func(w time.Duration) string {
		return g.aggregate("avg", finite("("+t.at(w)+")"))
	}
	s := source{
		events:  func(w time.Duration) string { return "(0 * " + ratio(w) + " + 1)" },
		errors:  ratio,
		missing: noErrors, present: "(" + t.at(baseWindow) + ")", ratioOnly: true,
	}
	return g.needsBuckets(s, g.clusterBy(), wholeBuckets(t.expr)...), nil
}

// foldQueries makes the queries keep clusters apart, or turns folding off.
func (g *generator) foldQueries(ts ...template) {
	for _, t := range ts {
		g.folds = g.folds && separable(t.expr, g.Cluster.Label)
	}
	if !g.folds {
		return
	}
	for _, t := range ts {
		separate(t.expr, g.Cluster.Label)
	}
}
