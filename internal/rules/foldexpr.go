package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// This file rewrites one cluster's copy of a rule so that it can serve many clusters. For
// example, sum(up{cluster="eu"}) becomes sum by (cluster) (up{cluster=~"eu|us"}).
//
// In the result every series has the cluster label at every step, and series of different
// clusters never meet. Those of one cluster are what its copy would have at that step.

const (
	// anyCluster stands for the clusters in a folded expression, until withClusters names them.
	anyCluster = "provider-slo:clusters"
	// addedLabel is on those series of a mixed vector that would lack the cluster label in a copy.
	addedLabel = "provider_slo_added"
)

// A presence says which of a vector's series would have the cluster label in one cluster's
// copy. It matters since a series with the label does not match one without it.
type presence int

const (
	onAll presence = iota
	onNone
	// mixed is a vector such as sum by (cluster) (x) or vector(0). See addedLabel.
	mixed
)

// A folder folds one expression.
type folder struct {
	cluster labels.Label
	// failed is set once a part has turned up that has no exact counterpart.
	failed bool
}

// foldExpr gives the expression of a cluster's copy of a rule, for anyCluster. ok is false if
// no single rule is known to give exactly the series or alerts of the copies.
func foldExpr(r Rule, cluster labels.Label) (_ string, ok bool) {
	expr, err := PromQL.ParseExpr(r.Expr)
	if err != nil || strings.Contains(r.Expr, anyCluster) || strings.Contains(r.Expr, addedLabel) {
		return "", false
	}
	f := &folder{cluster: cluster}
	expr, p := f.fold(expr)
	if expr.Type() == parser.ValueTypeScalar {
		expr, p = f.perCluster(expr), onNone
	}
	if p == mixed {
		expr = withLabel(expr, addedLabel, "")
	}
	if f.failed || p != onAll && r.templatesRead(cluster.Name) {
		return "", false
	}
	return withoutParens(expr).String(), true
}

// fold may modify its argument. The presence of a scalar or a string means nothing.
func (f *folder) fold(expr parser.Expr) (_ parser.Expr, p presence) {
	switch n := expr.(type) {
	case *parser.NumberLiteral, *parser.StringLiteral:
	case *parser.VectorSelector:
		f.selector(n)
	case *parser.MatrixSelector:
		f.fold(n.VectorSelector)
	case *parser.ParenExpr:
		n.Expr, p = f.fold(n.Expr)
	case *parser.UnaryExpr:
		n.Expr, p = f.fold(n.Expr)
	case *parser.SubqueryExpr:
		n.Expr, p = f.fold(n.Expr)
	case *parser.AggregateExpr:
		p = f.aggregation(n)
	case *parser.BinaryExpr:
		p = f.operation(n)
	case *parser.Call:
		return f.call(n)
	default:
		f.failed = true
	}
	return expr, p
}

func (f *folder) selector(s *parser.VectorSelector) {
	if names, _ := namedClusters(s, f.cluster.Name); !slices.Equal(names, []string{f.cluster.Value}) {
		f.failed = true
	}
	// This cluster passes the user's own matchers on the label, so they say nothing more.
	s.LabelMatchers = slices.DeleteFunc(s.LabelMatchers, func(m *labels.Matcher) bool {
		return m.Name == f.cluster.Name
	})
	s.LabelMatchers = append(s.LabelMatchers, clusterMatcher(f.cluster.Name, []string{anyCluster}))
}

func (f *folder) aggregation(n *parser.AggregateExpr) (p presence) {
	// These two choose by a series's place among all others, or by a hash of its labels.
	f.failed = f.failed || n.Op == parser.LIMITK || n.Op == parser.LIMIT_RATIO
	if n.Param != nil {
		f.failed = f.failed || f.isLabel(n.Param)
		n.Param, _ = f.fold(n.Param)
	}
	n.Expr, p = f.fold(n.Expr)
	var kept bool
	n.Grouping, kept = f.separate(n.Grouping, !n.Without, p == mixed)
	if kept || n.Op == parser.TOPK || n.Op == parser.BOTTOMK {
		return p
	}
	return onNone
}

// separate changes the list of a by, without, on or ignoring so that clusters stay apart. keeps is
// set for by and on. It also reports whether the list took the cluster label into account before.
func (f *folder) separate(list []string, keeps, isMixed bool) (_ []string, counted bool) {
	counted = slices.Contains(list, f.cluster.Name) == keeps
	switch {
	case !counted && keeps:
		list = append(list, f.cluster.Name)
	case !counted:
		list = slices.DeleteFunc(list, func(name string) bool { return name == f.cluster.Name })
	}
	if isMixed && counted == keeps {
		// addedLabel counts wherever the cluster label did.
		list = append(list, addedLabel)
	}
	return list, counted
}

func (f *folder) operation(n *parser.BinaryExpr) presence {
	var left, right presence
	n.LHS, left = f.fold(n.LHS)
	n.RHS, right = f.fold(n.RHS)
	m := n.VectorMatching
	switch {
	case n.LHS.Type() == parser.ValueTypeScalar:
		return right
	case n.RHS.Type() == parser.ValueTypeScalar:
		return left
	}

	matchesByLabel := slices.Contains(m.MatchingLabels, f.cluster.Name) == m.On
	if left != right && (matchesByLabel || n.Op == parser.LOR) {
		if left == onNone {
			n.LHS, left = withLabel(n.LHS, addedLabel, "true"), mixed
		}
		if right == onNone {
			n.RHS, right = withLabel(n.RHS, addedLabel, "true"), mixed
		}
	}
	m.MatchingLabels, _ = f.separate(m.MatchingLabels, m.On, left == mixed || right == mixed)
	// The result has the labels of one side, and group_left or group_right can add the other's.
	own, other := left, right
	if m.Card == parser.CardOneToMany {
		own, other = right, left
	}
	included := slices.Contains(m.Include, f.cluster.Name)
	m.Include = slices.DeleteFunc(m.Include, func(name string) bool { return name == f.cluster.Name })

	switch {
	case n.Op == parser.LOR && left != right:
		return mixed
	case n.Op == parser.LOR, n.Op == parser.LUNLESS:
		return left
	case matchesByLabel && other == onAll:
		// Only series that have the label find a partner.
		return onAll
	case matchesByLabel:
		return own
	case m.Card == parser.CardOneToOne:
		return onNone
	case included:
		if own == mixed || other == mixed {
			m.Include = append(m.Include, addedLabel)
		}
		return other
	}
	return own
}

func (f *folder) call(n *parser.Call) (_ parser.Expr, p presence) {
	switch name := n.Func.Name; {
	case name == "absent" || name == "absent_over_time":
		return f.absent(n)
	case name == "scalar" || name == "info":
		// A scalar cannot differ between clusters, and info reads series that no selector names.
		f.failed = true
	case len(n.Args) == 0 && n.Type() == parser.ValueTypeVector:
		// hour() is short for hour(vector(time())).
		n.Args = parser.Expressions{f.perCluster(call("time"))}
		return n, onNone
	}
	for i, arg := range n.Args {
		folded, argPresence := f.fold(arg)
		if n.Args[i] = folded; arg.Type() == parser.ValueTypeVector || arg.Type() == parser.ValueTypeMatrix {
			p = argPresence
		}
	}
	for i, arg := range n.Args {
		// Argument 1 of these is the label that they write. The later ones only read.
		writes := i == 1 && slices.Contains([]string{"label_replace", "label_join", "histogram_quantiles"}, n.Func.Name)
		f.failed = f.failed || f.isLabel(arg) && (writes || p != onAll)
	}
	if n.Func.Name == "vector" {
		return f.perCluster(n.Args[0]), onNone
	}
	return n, p
}

// absent gives a series for each cluster in which the argument has none.
func (f *folder) absent(n *parser.Call) (parser.Expr, presence) {
	given := f.absentLabels(n.Args[0])
	present, _ := f.fold(n.Args[0])
	if n.Func.Name == "absent_over_time" {
		present = call("last_over_time", present)
	}
	var expr parser.Expr = &parser.BinaryExpr{
		Op: parser.LUNLESS, LHS: f.roster(), RHS: operand(present),
		VectorMatching: &parser.VectorMatching{
			Card: parser.CardManyToMany, On: true, MatchingLabels: []string{f.cluster.Name},
		},
	}
	p := onNone
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if name == f.cluster.Name {
			p = onAll
		} else {
			expr = withLabel(expr, name, given[name])
		}
	}
	return operand(expr), p
}

// absentLabels gives the labels that Prometheus's absent takes from a selector's matchers.
func (f *folder) absentLabels(arg parser.Expr) map[string]string {
	arg = withoutParens(arg)
	if matrix, ok := arg.(*parser.MatrixSelector); ok {
		arg = matrix.VectorSelector
	}
	s, ok := arg.(*parser.VectorSelector)
	if !ok {
		return nil
	}
	given, matchers := map[string]string{}, map[string]int{}
	for _, m := range s.LabelMatchers {
		if matchers[m.Name]++; m.Type == labels.MatchEqual && m.Value != "" {
			given[m.Name] = m.Value
		}
	}
	for _, name := range []string{model.MetricNameLabel, model.MetricTypeLabel, model.MetricUnitLabel} {
		delete(given, name)
	}
	for name := range given {
		// The result then depends on the order in which the server's storage leaves the matchers.
		f.failed = f.failed || matchers[name] > 1
	}
	return given
}

// perCluster gives a series for each cluster, with the scalar as its value.
func (f *folder) perCluster(scalar parser.Expr) parser.Expr {
	return operand(&parser.BinaryExpr{Op: parser.MUL, LHS: f.roster(), RHS: operand(scalar)})
}

// roster is Roster for anyCluster.
func (f *folder) roster() parser.Expr { return rosterOfAny(f.cluster.Name) }

func rosterOfAny(label string) *parser.ParenExpr {
	return &parser.ParenExpr{Expr: withLabel(call("vector", &parser.NumberLiteral{Val: 1}), label, anyCluster)}
}

func (f *folder) isLabel(arg parser.Expr) bool {
	text, ok := withoutParens(arg).(*parser.StringLiteral)
	return ok && text.Val == f.cluster.Name
}

func call(name string, args ...parser.Expr) parser.Expr {
	return &parser.Call{Func: parser.Functions[name], Args: args}
}

// withLabel sets a label on every series, or with an empty value removes it.
func withLabel(expr parser.Expr, name, value string) parser.Expr {
	args := []parser.Expr{withoutParens(expr)}
	for _, text := range []string{name, strings.ReplaceAll(value, "$", "$$"), "", ""} {
		args = append(args, &parser.StringLiteral{Val: text})
	}
	return call("label_replace", args...)
}

// operand puts an operation in parentheses, which the printer does not do by itself.
func operand(expr parser.Expr) parser.Expr {
	if _, ok := expr.(*parser.BinaryExpr); ok {
		return &parser.ParenExpr{Expr: expr}
	}
	return expr
}

func withoutParens(expr parser.Expr) parser.Expr {
	if paren, ok := expr.(*parser.ParenExpr); ok {
		return withoutParens(paren.Expr)
	}
	return expr
}

// labelsInTemplate matches a template's use of the series's labels, with the one that it picks, if any.
var labelsInTemplate = regexp.MustCompile(`(?:\$labels|\.Labels)\b(?:\.(\w+))?`)

// templatesRead reports whether an alert's templates can tell if its series has the label.
func (r Rule) templatesRead(label string) bool {
	for _, texts := range []map[string]string{r.Labels, r.Annotations} {
		for _, text := range texts {
			for _, use := range labelsInTemplate.FindAllStringSubmatch(text, -1) {
				if r.Alert != "" && (use[1] == "" || use[1] == label) {
					return true
				}
			}
		}
	}
	return false
}

// withClusters names the clusters in an expression for anyCluster.
func withClusters(expr, label string, clusters []string) string {
	return strings.NewReplacer(
		Roster(label, anyCluster), Roster(label, clusters...),
		clusterMatcher(label, []string{anyCluster}).String(), clusterMatcher(label, clusters).String(),
	).Replace(expr)
}

// forAnyCluster undoes withClusters. An expression that no longer parses stays as it is.
func forAnyCluster(text, label string) string {
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return text
	}
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		switch n := node.(type) {
		case *parser.VectorSelector:
			for i, m := range n.LabelMatchers {
				if m.Name == label {
					n.LabelMatchers[i] = clusterMatcher(label, []string{anyCluster})
				}
			}
		case *parser.ParenExpr:
			if len(rosterClusters(n.Expr, label)) > 0 {
				*n = *rosterOfAny(label)
			}
		}
		return nil
	})
	return expr.String()
}

// rosterClusters gives the clusters of what a Roster has between its parentheses, and none
// for any other expression.
func rosterClusters(expr parser.Expr, label string) []string {
	switch n := expr.(type) {
	case *parser.BinaryExpr:
		if n.Op != parser.LOR {
			return nil
		}
		if last := rosterClusters(n.RHS, label); last != nil {
			if earlier := rosterClusters(n.LHS, label); earlier != nil {
				return append(earlier, last...)
			}
		}
	case *parser.Call:
		if n.Func.Name != "label_replace" || n.Args[0].String() != "vector(1)" {
			return nil
		}
		name, _ := n.Args[1].(*parser.StringLiteral)
		if value, ok := n.Args[2].(*parser.StringLiteral); ok && name != nil && name.Val == label {
			return []string{value.Val}
		}
	}
	return nil
}
