package alertmanager

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// These read YAML nodes through aliases and merge keys, and edit them by copying.

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entries gives a map's keys and values, and then those that it merges in.
func entries(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		seen := map[string]bool{}
		for queue := []*yaml.Node{n}; len(queue) > 0; queue = queue[1:] {
			m := resolve(queue[0])
			if m.Kind == yaml.SequenceNode {
				queue = slices.Insert(queue, 1, m.Content...)
				continue
			}
			for pair := range slices.Chunk(m.Content, 2) {
				switch key := pair[0]; {
				case key.ShortTag() == "!!merge":
					queue = slices.Insert(queue, 1, pair[1])
				case !seen[key.Value]:
					if seen[key.Value] = true; !yield(key, pair[1]) {
						return
					}
				}
			}
		}
	}
}

func get(n *yaml.Node, key string) *yaml.Node {
	for k, v := range entries(n) {
		if k.Value == key {
			return resolve(v)
		}
	}
	return nil
}

func items(n *yaml.Node, key string) []*yaml.Node {
	if list := get(n, key); list != nil && list.Kind == yaml.SequenceNode {
		return slices.Clip(list.Content)
	}
	return nil
}

func name(n *yaml.Node) string { return cmp.Or(get(n, "name"), &yaml.Node{}).Value }

// with gives a map in which the key has the value, or is absent if that is nil.
func with(n *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	out := *resolve(n)
	out.Kind, out.Tag, out.Anchor, out.Content = yaml.MappingNode, "", "", nil
	for k, v := range entries(n) {
		if k.Value == key {
			v, value = value, nil
		}
		if v != nil {
			out.Content = append(out.Content, k, v)
		}
	}
	if value != nil {
		out.Content = append(out.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	}
	return &out
}

func without(n *yaml.Node, key string) *yaml.Node { return with(n, key, nil) }

// withItems gives n itself if it has this list already.
func withItems(n *yaml.Node, key string, list []*yaml.Node) *yaml.Node {
	switch {
	case slices.Equal(items(n, key), list):
		return n
	case len(list) == 0:
		return without(n, key)
	default:
		return with(n, key, &yaml.Node{Kind: yaml.SequenceNode, Content: list})
	}
}

func text(s string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: s}
}

// value gives the node of a setting. Text is quoted, so it stays text in every
// version of YAML, and numbers are spelt as in JSON.
func value(setting any) *yaml.Node {
	switch setting := setting.(type) {
	case string:
		return text(setting)
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range setting {
			n.Content = append(n.Content, value(item))
		}
		return n
	case routing.Settings:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(setting)) {
			keyNode := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}
			n.Content = append(n.Content, keyNode, value(setting[key]))
		}
		return n
	}
	spelt, _ := json.Marshal(setting) //nolint:errchkjson // Settings come from JSON.
	return &yaml.Node{Kind: yaml.ScalarNode, Value: string(spelt)}
}

// printable gives a copy that the YAML library prints correctly. anchors has
// the node that each anchor stands for so far.
func printable(n *yaml.Node, anchors map[string]*yaml.Node) *yaml.Node {
	// An alias whose anchor was edited, removed or moved behind it takes its place.
	if n.Kind == yaml.AliasNode && anchors[n.Value] != n.Alias {
		n = n.Alias
	}
	if n.Anchor != "" {
		anchors[n.Anchor] = n
	}
	out := *n
	switch {
	case n.Tag == "!!merge":
		out.Tag = ""
	case n.Kind != yaml.ScalarNode || !strings.Contains(n.Value, "\n"):
	case strings.TrimLeft(n.Value, " \t\n") != n.Value:
		out.Style = yaml.DoubleQuotedStyle
	case n.Style&yaml.FoldedStyle != 0:
		out.Style = yaml.LiteralStyle
	}
	out.Content = make([]*yaml.Node, len(n.Content))
	for i, child := range n.Content {
		out.Content[i] = printable(child, anchors)
	}
	return &out
}

func encode(n *yaml.Node) (string, error) {
	var out bytes.Buffer
	e := yaml.NewEncoder(&out)
	e.SetIndent(2)
	err := cmp.Or(e.Encode(printable(n, map[string]*yaml.Node{})), e.Close())
	return out.String(), err
}

// decodesTo reports whether the text has the same value as the node.
func decodesTo(text string, n *yaml.Node) bool {
	var written, meant any
	return yaml.Unmarshal([]byte(text), &written) == nil && n.Decode(&meant) == nil && reflect.DeepEqual(written, meant)
}
