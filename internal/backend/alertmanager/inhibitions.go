package alertmanager

import (
	"cmp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// inhibitionFields are the keys of an inhibit rule that routing.Inhibition has.
type inhibitionFields struct {
	SourceMatch    map[string]string `yaml:"source_match,omitempty"`
	SourceMatchRE  map[string]string `yaml:"source_match_re,omitempty"`
	SourceMatchers []string          `yaml:"source_matchers,omitempty"`
	TargetMatch    map[string]string `yaml:"target_match,omitempty"`
	TargetMatchRE  map[string]string `yaml:"target_match_re,omitempty"`
	TargetMatchers []string          `yaml:"target_matchers,omitempty"`
	Equal          []string          `yaml:"equal,omitempty,flow"`
}

// readInhibition gives a rule its position in the list as its ID.
func readInhibition(n *yaml.Node, position int) (routing.Inhibition, error) {
	var in inhibitionFields
	err := n.Decode(&in)
	source, sourceErr := readMatchers(in.SourceMatch, in.SourceMatchRE, in.SourceMatchers)
	target, targetErr := readMatchers(in.TargetMatch, in.TargetMatchRE, in.TargetMatchers)
	out := routing.Inhibition{ID: strconv.Itoa(position), Target: target, Equal: in.Equal}
	out.SetStoredSource(source)
	return out, cmp.Or(err, sourceErr, targetErr)
}

func editInhibitions(top *yaml.Node, c routing.Change) (*yaml.Node, error) {
	list := slices.Clone(items(top, inhibitionsKey))
	position := func(id string) (int, bool) {
		i, err := strconv.Atoi(id)
		return i, err == nil && i >= 0 && i < len(list)
	}
	for _, in := range c.PutInhibitions {
		n := &yaml.Node{}
		if err := n.Encode(inhibitionFields{
			SourceMatchers: matcherLines(in.StoredSource()), TargetMatchers: matcherLines(in.Target), Equal: in.Equal,
		}); err != nil {
			return nil, err
		}
		if i, ok := position(in.ID); ok {
			// An adopted rule keeps the name that it has in Alertmanager's logs.
			list[i] = with(n, "name", get(list[i], "name"))
		} else {
			list = append(list, n)
		}
	}
	for _, id := range c.DeleteInhibitions {
		if i, ok := position(id); ok {
			list[i] = nil
		}
	}
	return withItems(top, inhibitionsKey, slices.DeleteFunc(list, func(n *yaml.Node) bool { return n == nil })), nil
}

func matcherLines(matchers []routing.Matcher) (lines []string) {
	for _, m := range matchers {
		lines = append(lines, m.String())
	}
	return lines
}
