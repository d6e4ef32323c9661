package convert

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// These functions build an integration's settings as YAML nodes. None of them
// changes a node that it is given.

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func list(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: text}
}

// withSetting gives a copy of a mapping in which the key has the value.
func withSetting(m *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	var content []*yaml.Node
	for k, v := range input.Entries(m) {
		if k.Value != key {
			content = append(content, k, v)
		}
	}
	return mapping(append(content, textNode(key), value)...)
}

// withNestedSetting is withSetting for a key below other keys.
func withNestedSetting(m *yaml.Node, path []string, value *yaml.Node) *yaml.Node {
	if len(path) > 1 {
		value = withNestedSetting(cmp.Or(input.Doc{Node: m}.At(path[0]), &yaml.Node{}), path[1:], value)
	}
	return withSetting(m, path[0], value)
}

// maxSettings is the most values in one integration or in global.
const maxSettings = 10_000

// withinLimits refuses settings on which the YAML and template parsers would run
// out of memory or stack. It reports whether they passed.
func (u unitBuilder) withinLimits(settings *yaml.Node) bool {
	values, fits := 0, true
	for n := range input.Values(settings) {
		if values++; values > maxSettings {
			u.fail("", "is over the limit of %d values; shorten it", maxSettings)
			return false
		}
		if len(n.Value) > rules.MaxTemplateBytes && strings.Contains(n.Value, "{{") {
			u.fail("", "has a template of %d bytes in line %d, and the limit is %d KiB; shorten it",
				len(n.Value), n.Line, rules.MaxTemplateBytes>>10)
			fits = false
		}
	}
	return fits
}
