package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// Limits on an expression that a user gives us.
const (
	MaxExprBytes = 32 << 10
	MaxExprDepth = 256
)

// PromQL accepts experimental functions too: the ruler knows whether it has them.
var PromQL = parser.NewParser(parser.Options{EnableExperimentalFunctions: true})

// ParseInput parses an expression that a user wrote.
func ParseInput(text string) (parser.Expr, error) {
	if len(text) > MaxExprBytes {
		return nil, fmt.Errorf("is %d bytes long, and the limit is %d; split it into recording rules", len(text), MaxExprBytes)
	}
	if strings.Contains(text, markPrefix) {
		return nil, fmt.Errorf("contains %q, which starts an ownership mark; remove that line", markPrefix)
	}
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return nil, fmt.Errorf("is not valid PromQL: %w; correct the expression", err)
	}
	if deeper(expr, MaxExprDepth) {
		return nil, fmt.Errorf("nests more than %d levels deep; split it into recording rules", MaxExprDepth)
	}
	return expr, nil
}

func deeper(n parser.Node, levels int) bool {
	return levels == 0 || slices.ContainsFunc(parser.Children(n), func(c parser.Node) bool { return deeper(c, levels-1) })
}

// SameExpr reports whether two expressions differ in layout and comments only.
func SameExpr(a, b string) bool { return a == b || normal(a) == normal(b) }

func normal(text string) string {
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return text
	}
	return expr.String()
}

// Selectors returns every selector in the expression.
func Selectors(expr parser.Expr) []*parser.VectorSelector {
	var out []*parser.VectorSelector
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		if s, ok := n.(*parser.VectorSelector); ok {
			out = append(out, s)
		}
		return nil
	})
	return out
}

// ForCluster confines a rule to one cluster. The rule stamps the label, and if
// filter is set, each selector that could read another cluster gets a matcher
// for this one. A selector that names other clusters alone is meant to read
// them, and stays as it is: see Block.OtherClusters.
func (r Rule) ForCluster(label, cluster string, filter bool) (Rule, error) {
	stamp := cluster
	if r.Alert != "" {
		stamp = Literal(cluster)
	}
	if own, ok := r.Labels[label]; ok && own != stamp {
		return r, problem.Invalid("labels."+label, "is set by scope: Cluster; remove it, or use scope: Fleet")
	}
	r = r.WithLabels(map[string]string{label: stamp})
	if !filter {
		return r, nil
	}
	expr, err := ParseInput(r.Expr)
	if err != nil {
		return r, problem.Invalid("expr", "%v", err)
	}
	for _, s := range Selectors(expr) {
		names, listed := namedClusters(s, label)
		if !listed || len(names) > 1 && slices.Contains(names, cluster) {
			s.LabelMatchers = append(s.LabelMatchers, clusterMatcher(label, []string{cluster}))
		}
	}
	r.Expr = expr.String()
	return r, nil
}

// namedClusters gives the clusters that a selector can read, if its matchers list
// them: "a" and "b" for cluster=~"a|b", and none for cluster="".
func namedClusters(s *parser.VectorSelector, label string) (names []string, listed bool) {
	matchers := slices.DeleteFunc(slices.Clone(s.LabelMatchers), func(m *labels.Matcher) bool { return m.Name != label })
	for _, m := range matchers {
		switch {
		case m.Type == labels.MatchEqual:
			names, listed = []string{m.Value}, true
		case m.Type == labels.MatchRegexp && len(m.SetMatches()) > 0:
			names, listed = slices.Clone(m.SetMatches()), true
		case m.Type == labels.MatchRegexp && m.Value == "", m.Type == labels.MatchNotRegexp && m.Value == ".+":
			return nil, true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(name) })
	}), listed
}

// OtherClusters describes each selector of a block for one cluster that reads
// other clusters' series, or whose matchers leave its own cluster out.
func (b Block) OtherClusters() []string {
	var found []string
	for _, r := range b.Rules {
		expr, err := PromQL.ParseExpr(r.Expr)
		if err != nil {
			continue
		}
		for _, s := range Selectors(expr) {
			names, _ := namedClusters(s, b.Cluster.Name)
			ours := clusterMatcher(b.Cluster.Name, []string{b.Cluster.Value}).String()
			confined := slices.ContainsFunc(s.LabelMatchers, func(m *labels.Matcher) bool { return m.String() == ours })
			switch {
			case len(names) == 0 && confined:
				found = append(found, fmt.Sprintf("rule %s reads nothing from %s, whose matchers leave out this cluster",
					r.Name(), s))
			case len(names) > 0 && !slices.Contains(names, b.Cluster.Value):
				found = append(found, fmt.Sprintf("rule %s reads another cluster's series, %s, and labels its result %s",
					r.Name(), s, ours))
			}
		}
	}
	return found
}

func clusterMatcher(label string, clusters []string) *labels.Matcher {
	if len(clusters) == 1 {
		return labels.MustNewMatcher(labels.MatchEqual, label, clusters[0])
	}
	quoted := make([]string, len(clusters))
	for i, c := range clusters {
		quoted[i] = regexp.QuoteMeta(c)
	}
	return labels.MustNewMatcher(labels.MatchRegexp, label, strings.Join(quoted, "|"))
}

// Roster is an expression with one series of value 1 for each cluster, whether
// or not that cluster sends data. In a foldable block, a rule that starts with
// a roster has it kept in step with the block's clusters.
func Roster(label string, clusters ...string) string {
	terms := make([]string, len(clusters))
	for i, c := range clusters {
		terms[i] = fmt.Sprintf(`label_replace(vector(1), %s, %s, "", "")`,
			strconv.Quote(label), strconv.Quote(strings.ReplaceAll(c, "$", "$$")))
	}
	return "(" + strings.Join(terms, " or ") + ")"
}

// rebind rewrites an expression of a foldable block for other clusters. Every
// matcher on the label in such a block is ours.
func rebind(text, label string, clusters []string) (string, error) {
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return "", err
	}
	matcher := clusterMatcher(label, clusters)
	for _, s := range Selectors(expr) {
		for i, m := range s.LabelMatchers {
			if m.Name == label {
				s.LabelMatchers[i] = matcher
			}
		}
	}
	if top, ok := expr.(*parser.BinaryExpr); ok && isRoster(top.LHS) {
		if top.LHS, err = PromQL.ParseExpr(Roster(label, clusters...)); err != nil {
			return "", fmt.Errorf("cannot list the clusters: %w", err)
		}
	}
	return expr.String(), nil
}

func isRoster(e parser.Expr) bool {
	switch n := e.(type) {
	case *parser.ParenExpr:
		return isRoster(n.Expr)
	case *parser.BinaryExpr:
		return n.Op == parser.LOR && isRoster(n.RHS)
	case *parser.Call:
		return n.Func.Name == "label_replace" && n.Args[0].String() == "vector(1)"
	}
	return false
}

// excludes reports whether the rule is plainly for other clusters than this one: it
// is labelled as another's, or every selector has a matcher that this one fails.
func (r Rule) excludes(cluster labels.Label) bool {
	if value := r.Labels[cluster.Name]; value != "" && !strings.Contains(value, "{{") {
		return value != cluster.Value
	}
	expr, err := PromQL.ParseExpr(r.Expr)
	if err != nil {
		return false
	}
	selectors := Selectors(expr)
	if len(selectors) == 0 {
		roster := selectedClusters([]Rule{r}, cluster.Name)
		return len(roster) > 0 && !slices.Contains(roster, cluster.Value)
	}
	return !slices.ContainsFunc(selectors, func(s *parser.VectorSelector) bool {
		return !slices.ContainsFunc(s.LabelMatchers, func(m *labels.Matcher) bool { return m.Name == cluster.Name && !m.Matches(cluster.Value) })
	})
}

// selectedClusters reads a folded block's clusters back from its matchers and
// rosters, for when a hand edit has removed the mark that lists them.
func selectedClusters(rules []Rule, label string) []string {
	found := map[string]bool{}
	for _, r := range rules {
		expr, err := PromQL.ParseExpr(r.Expr)
		if err != nil {
			continue
		}
		if top, ok := expr.(*parser.BinaryExpr); ok && isRoster(top.LHS) {
			parser.Inspect(top.LHS, func(n parser.Node, _ []parser.Node) error {
				if call, ok := n.(*parser.Call); ok && call.Func.Name == "label_replace" {
					if name, ok := call.Args[2].(*parser.StringLiteral); ok {
						found[name.Val] = true
					}
				}
				return nil
			})
		}
		for _, s := range Selectors(expr) {
			for _, m := range s.LabelMatchers {
				if m.Name != label {
					continue
				}
				// Cluster names contain neither a bar nor a backslash.
				for name := range strings.SplitSeq(strings.ReplaceAll(m.Value, `\`, ""), "|") {
					found[name] = true
				}
			}
		}
	}
	delete(found, "")
	return slices.Sorted(maps.Keys(found))
}
