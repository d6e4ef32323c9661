package rules

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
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
		return nil,
			fmt.Errorf("is %d bytes long, and the limit is %d; split it into recording rules", len(text), MaxExprBytes)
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

// deeper reports whether the expression nests more than that many levels.
func deeper(n parser.Node, levels int) bool {
	return levels == 0 || slices.ContainsFunc(parser.Children(n), func(c parser.Node) bool {
		return deeper(c, levels-1)
	})
}

// SameExpr reports whether two expressions differ in layout and comments only.
func SameExpr(a, b string) bool { return a == b || normalSum(a) == normalSum(b) }

type checksum = [sha256.Size]byte

// normalSums remembers the results of normalSum. Every poll compares each stored rule with
// the ruler's reprint of it, and parsing both would take most of the provider's time.
// There is room for the nine rules of 10,000 SLOs in both forms.
var normalSums, _ = lru.New[checksum, checksum](200_000)

// normalSum gives the checksum of an expression's normal form.
func normalSum(text string) checksum {
	key := sha256.Sum256([]byte(text))
	sum, known := normalSums.Get(key)
	if !known {
		sum = sha256.Sum256([]byte(normal(text)))
		normalSums.Add(key, sum)
	}
	return sum
}

// normal prints an expression without its layout and comments.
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
	matchers := slices.DeleteFunc(slices.Clone(s.LabelMatchers), func(m *labels.Matcher) bool {
		return m.Name != label
	})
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
				const format = "rule %s reads nothing from %s, whose matchers leave out this cluster"
				found = append(found, fmt.Sprintf(format, r.Name(), s))
			case len(names) > 0 && !slices.Contains(names, b.Cluster.Value):
				const format = "rule %s reads another cluster's series, %s, and labels its result %s"
				found = append(found, fmt.Sprintf(format, r.Name(), s, ours))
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

// Roster lists clusters in PromQL. It is an expression with one series of value 1 for each cluster, whether
// or not that cluster sends data. In a foldable block, a rule that starts with
// a roster has it rewritten when the block's clusters change.
func Roster(label string, clusters ...string) string {
	terms := make([]string, len(clusters))
	for i, c := range clusters {
		terms[i] = fmt.Sprintf(`label_replace(vector(1), %s, %s, "", "")`,
			strconv.Quote(label), strconv.Quote(strings.ReplaceAll(c, "$", "$$")))
	}
	return "(" + strings.Join(terms, " or ") + ")"
}

// forClusters rewrites an expression of a foldable block for other clusters, and
// keeps its layout and comments. Every matcher on the label in such a block is ours.
func forClusters(text, label string, clusters []string) (string, error) {
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return "", err
	}
	if top, ok := expr.(*parser.BinaryExpr); ok && isRoster(top.LHS) {
		at := top.LHS.PositionRange()
		text = text[:at.Start] + Roster(label, clusters...) + text[at.End:]
	}

	matcher := clusterMatcher(label, clusters).String()
	var out strings.Builder
	// A matcher is three tokens in a row: its label, an operator and a value.
	var name, operator, value parser.Item
	copied, inBraces := 0, false
	for lexer := parser.Lex(text); value.Typ != parser.EOF && value.Typ != parser.ERROR; {
		name, operator = operator, value
		lexer.NextItem(&value)
		inBraces = value.Typ == parser.LEFT_BRACE || inBraces && value.Typ != parser.RIGHT_BRACE
		operators := []parser.ItemType{parser.EQL, parser.NEQ, parser.EQL_REGEX, parser.NEQ_REGEX}
		isOurs := name.Val == label || name.Val == strconv.Quote(label)
		if inBraces && isOurs && slices.Contains(operators, operator.Typ) {
			out.WriteString(text[copied:name.Pos] + matcher)
			copied = int(value.Pos) + len(value.Val)
		}
	}
	return out.String() + text[copied:], nil
}

// normalForAnyCluster prints an expression of a foldable block in a form that
// depends on neither its layout nor its clusters.
func normalForAnyCluster(text, label string) string {
	expr, err := PromQL.ParseExpr(text)
	if err != nil {
		return text
	}
	matcher := clusterMatcher(label, []string{"*"})
	for _, s := range Selectors(expr) {
		for i, m := range s.LabelMatchers {
			if m.Name == label {
				s.LabelMatchers[i] = matcher
			}
		}
	}
	if top, ok := expr.(*parser.BinaryExpr); ok && isRoster(top.LHS) {
		if top.LHS, err = PromQL.ParseExpr(Roster(label, "*")); err != nil {
			return text
		}
	}
	return expr.String()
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
		return !slices.ContainsFunc(s.LabelMatchers, func(m *labels.Matcher) bool {
			return m.Name == cluster.Name && !m.Matches(cluster.Value)
		})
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
		parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
			if paren, ok := n.(*parser.ParenExpr); ok {
				for _, name := range rosterClusters(paren.Expr, label) {
					found[name] = true
				}
			}
			return nil
		})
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
