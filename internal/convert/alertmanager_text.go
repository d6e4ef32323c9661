package convert

import (
	"reflect"

	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// asWritten quotes the settings that Alertmanager reads as text. It takes
// +1555, 1.10 or yes there as they stand, and JSON would make other values of
// them. t is Alertmanager's type for the node, or nil if it has none.
func asWritten(n *yaml.Node, t reflect.Type) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind}
	switch t = routing.ElementType(t); {
	case n.Kind == yaml.MappingNode:
		for key, value := range input.Entries(n) {
			out.Content = append(out.Content, textNode(key.Value), asWritten(value, routing.SettingType(t, key.Value)))
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			out.Content = append(out.Content, asWritten(item, t))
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
		// A setting that only a later Alertmanager knows may well be a switch.
		return changes && string(canonical) != "true" && string(canonical) != "false"
	case t.Kind() == reflect.Interface:
		return changes
	default:
		return t.Kind() == reflect.String
	}
}
