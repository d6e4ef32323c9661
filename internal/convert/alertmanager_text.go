package convert

import (
	"reflect"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// quoteText quotes the settings that Alertmanager reads as text. Without quotes, +1555, 1.10 or
// yes would become a number or a boolean in JSON. t is Alertmanager's type for the node, or nil if
// it has none.
func quoteText(n *yaml.Node, t reflect.Type) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind}
	switch t = routing.ElementType(t); {
	case n.Kind == yaml.MappingNode:
		for key, value := range input.Entries(n) {
			out.Content = append(out.Content, textNode(key.Value), quoteText(value, routing.SettingType(t, key.Value)))
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			out.Content = append(out.Content, quoteText(item, t))
		}
	case n.Style == 0 && !input.IsNull(n) && isText(n.Value, t):
		return textNode(n.Value)
	default:
		return n
	}
	return out
}

func isText(plain string, t reflect.Type) bool {
	canonical, err := kyaml.YAMLToJSON([]byte(plain))
	changes := err != nil || string(canonical) != plain
	switch {
	case t == nil:
		// The setting may be a boolean of a later Alertmanager, so booleans stay unquoted.
		return changes && string(canonical) != "true" && string(canonical) != "false"
	case t.Kind() == reflect.Interface:
		return changes
	default:
		return t.Kind() == reflect.String
	}
}
