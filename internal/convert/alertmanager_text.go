package convert

import (
	"reflect"
	"strings"

	"github.com/prometheus/alertmanager/config"
	"go.yaml.in/yaml/v3"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

var receiverType = reflect.TypeFor[config.Receiver]()

// asWritten quotes the settings that Alertmanager reads as text. It takes
// +1555, 1.10 or yes there as they stand, and JSON would make other values of
// them. t is Alertmanager's type for the node, or nil if it has none.
func asWritten(n *yaml.Node, t reflect.Type) *yaml.Node {
	out := &yaml.Node{Kind: n.Kind}
	switch t = element(t); {
	case n.Kind == yaml.MappingNode:
		for key, value := range input.Entries(n) {
			out.Content = append(out.Content, textNode(key.Value), asWritten(value, settingType(t, key.Value)))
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

// element looks through pointers and lists.
func element(t reflect.Type) reflect.Type {
	for t != nil && (t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice) {
		t = t.Elem()
	}
	return t
}

// settingType gives the type under a key, or nil.
func settingType(t reflect.Type, key string) reflect.Type {
	switch t = element(t); {
	case t == nil || t.Kind() == reflect.Interface:
		return t
	case t.Kind() == reflect.Map:
		return t.Elem()
	case t.Kind() != reflect.Struct:
		return nil
	}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if name == key {
			return f.Type
		}
		if options != "inline" {
			continue
		}
		if inner := settingType(f.Type, key); inner != nil {
			return inner
		}
	}
	return nil
}
