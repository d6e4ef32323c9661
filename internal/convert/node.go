package convert

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// sexagesimal matches text such as 09:00, which is a number in YAML 1.1.
var sexagesimal = regexp.MustCompile(`^[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?$`)

// Node gives the manifest as YAML, with its fields in the API's order.
func (o Object) Node() (*yaml.Node, error) {
	data, err := json.Marshal(o.Manifest)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", o.Manifest.GetName(), err)
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	root, err := nodeOf(decoder)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", o.Manifest.GetName(), err)
	}
	// The API has kind first, and people expect apiVersion.
	root.Content = slices.Concat(root.Content[2:4], root.Content[:2], root.Content[4:])
	return root, nil
}

func nodeOf(d *json.Decoder) (*yaml.Node, error) {
	token, err := d.Token()
	if err != nil {
		return nil, err
	}
	switch t := token.(type) {
	case json.Delim:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		if t == '{' {
			n.Kind = yaml.MappingNode
		}
		for d.More() {
			child, err := nodeOf(d)
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = d.Token()
		return n, err
	case string:
		// The YAML library writes some text wrongly as a block, and << bare.
		if t == "<<" || strings.IndexFunc(t, unicode.IsSpace) == 0 || strings.ContainsAny(t, "\r\u0085\u2028\u2029") {
			return textNode(t), nil
		}
		n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: t}
		// The library quotes what YAML 1.2 would misread, and kubectl reads YAML 1.1.
		if input.IsOldBoolean(t) || sexagesimal.MatchString(t) {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n, nil
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(t)}, nil
	}
}
