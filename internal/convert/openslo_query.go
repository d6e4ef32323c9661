package convert

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// OpenSLO does not define a query's text. Some tools expect a range in it, as in
// sum(rate(x[5m])), and others add one to a plain sum(x). This file reads both.

// An openQuery is a query, and the field of the source that it came from.
type openQuery struct {
	query
	at    unitBuilder
	field string
}

// plainQuery reads a query as it is written.
func (u unitBuilder) plainQuery(in openMetric) openQuery {
	source := cmp.Or(in.Source, in.MetricSource.Type, in.DataSourceSpec["type"].Value)
	refField, ref := "metricSource.metricSourceRef", in.MetricSource.Ref
	if in.DataSourceRef != "" {
		refField, ref = "dataSourceRef", in.DataSourceRef
	}
	if d, ok := u.useOne(refField, u.named("DataSource", ref)); ok {
		source = cmp.Or(source, d.Text("spec.type"))
	}
	if !slices.Contains([]string{"", "prometheus", "mimir", "cortex", "thanos", "victoriametrics", "sloth"},
		strings.ToLower(source)) {
		u.fail("", "the source %s has no counterpart, since a ruler reads Prometheus series only; "+
			"rewrite the query in PromQL", source)
		return openQuery{}
	}
	field, text := "query", in.Query
	if text == "" {
		spec := in.MetricSource.Spec
		if field = "metricSource.spec.query"; in.Spec != nil {
			field, spec = "spec.query", in.Spec
		}
		text = cmp.Or(spec["query"].Value, spec["promql"].Value)
	}
	return openQuery{query: u.query(field, text), at: u, field: field}
}

// openQuery reads a query, and replaces a fixed range in it with {{.window}}.
func (u unitBuilder) openQuery(in openMetric) openQuery {
	q := u.plainQuery(in)
	if q.expr != nil {
		if opened, changed := slo.OpenWindows(q.expr); changed {
			u.warn(q.field, "has a fixed range, which becomes {{.window}}")
			q.query = u.query(q.field, opened)
		}
	}
	return q
}

// lacksRange reports whether the query reads only the series' current values.
func (q openQuery) lacksRange() bool { return q.expr != nil && len(rangeFunctions(q.expr)) == 0 }

// withRange applies a function over the window to each selector of a query that
// has no range. The aggregation is added if the query has no sum of its own.
func (q openQuery) withRange(function string, aggregation parser.ItemType) query {
	if !q.lacksRange() {
		return q.query
	}
	expr, ok := applyToSelectors(withoutParens(q.expr), function)
	if !ok {
		q.at.fail(q.field, "has no range, and only sums and differences of series can be given one; "+
			"write the range as {{.window}}, as in sum(rate(x[{{.window}}]))")
		return query{}
	}
	hasSum := false
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		_, isSum := n.(*parser.AggregateExpr)
		hasSum = hasSum || isSum
		return nil
	})
	if !hasSum {
		expr = &parser.AggregateExpr{Op: aggregation, Expr: expr}
	}
	text, _ := slo.OpenWindows(expr)
	return q.at.query(q.field, text)
}

// applyToSelectors turns each selector x into function(x[range]). That keeps the
// meaning only of sums, differences and constant multiples, so it refuses the rest.
func applyToSelectors(e parser.Expr, function string) (_ parser.Expr, ok bool) {
	switch n := e.(type) {
	case *parser.VectorSelector:
		window := &parser.MatrixSelector{VectorSelector: n, Range: time.Minute}
		return &parser.Call{Func: parser.Functions[function], Args: parser.Expressions{window}}, true
	case *parser.ParenExpr:
		n.Expr, ok = applyToSelectors(n.Expr, function)
	case *parser.AggregateExpr:
		if n.Op == parser.SUM {
			n.Expr, ok = applyToSelectors(withoutParens(n.Expr), function)
		}
	case *parser.BinaryExpr:
		_, leftConstant := n.LHS.(*parser.NumberLiteral)
		_, rightConstant := n.RHS.(*parser.NumberLiteral)
		switch {
		case n.Op == parser.ADD || n.Op == parser.SUB:
			if n.LHS, ok = applyToSelectors(n.LHS, function); ok {
				n.RHS, ok = applyToSelectors(n.RHS, function)
			}
		case n.Op == parser.MUL && leftConstant:
			n.RHS, ok = applyToSelectors(n.RHS, function)
		case (n.Op == parser.MUL || n.Op == parser.DIV) && rightConstant:
			n.LHS, ok = applyToSelectors(n.LHS, function)
		}
	}
	return e, ok
}

// rangeFunction chooses one function for both queries of a ratio, for those that
// have no range. A rate divided by a sum of samples would mean nothing.
func (u unitBuilder) rangeFunction(counter *bool, part, total openQuery) string {
	plain, other := part, total
	if !plain.lacksRange() {
		plain, other = total, part
	}
	if !plain.lacksRange() || other.expr == nil {
		return "rate"
	}
	if counter == nil {
		counter = u.guessCounter(plain, other)
	}
	if counter == nil {
		return "rate"
	}
	kind, functions := "gauges", []string{"sum_over_time", "avg_over_time"}
	if *counter {
		kind, functions = "counters", []string{"rate", "increase"}
	}
	used := rangeFunctions(other.expr)
	switch {
	case len(used) == 0:
		return functions[0]
	case len(used) == 1 && slices.Contains(functions, used[0]):
		return used[0]
	default:
		plain.at.fail(plain.field, "has no range and reads %s, but the ratio's other query uses %s, so the two "+
			"would have different units; write both with the range {{.window}}", kind, strings.Join(used, " and "))
		return "rate"
	}
}

var (
	// counterName matches the names that Prometheus's conventions give counters.
	counterName = regexp.MustCompile(`_(total|bucket)$|(seconds|bytes|_ms|duration|latency)_(count|sum)$`)
	// ambiguousName matches the other names that a histogram's counters have.
	// Gauges often have them too, as in worker_count.
	ambiguousName = regexp.MustCompile(`_(count|sum)$`)
)

// guessCounter tells from the metrics' names whether the queries without a range
// read counters or gauges. Where the names disagree, it fails and gives nil.
func (u unitBuilder) guessCounter(plain, other openQuery) *bool {
	selectors := rules.Selectors(plain.expr)
	all := slices.Concat(selectors, rules.Selectors(other.expr))
	if other.lacksRange() {
		selectors = all
	}
	isHistogram := slices.ContainsFunc(all, hasFiniteBound)
	var names []string
	counters, gauges := 0, 0
	for _, s := range selectors {
		name := metricName(s)
		switch names = append(names, name); {
		case counterName.MatchString(name) || isHistogram && ambiguousName.MatchString(name):
			counters++
		case !ambiguousName.MatchString(name):
			gauges++
		}
	}
	setting := "counter"
	if strings.HasSuffix(u.doc.Text("apiVersion"), "v1alpha") {
		setting = "incremental"
	}
	listed := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	switch len(selectors) {
	case gauges:
		u.warn(setting, "is not set, so the metrics (%s) are read as gauges, by their names; "+
			"if they are counters, set it to true", listed)
		return new(false)
	case counters:
		if !isHistogram {
			u.warn(setting, "is not set, so the metrics (%s) are read as counters, by their names; "+
				"if they are gauges, set it to false", listed)
		}
		return new(true)
	default:
		plain.at.fail(plain.field, "has no range, and the names of the ratio's metrics (%s) do not tell whether "+
			"they are counters or gauges; set %s to true for counters, or to false for gauges", listed, setting)
		return nil
	}
}
