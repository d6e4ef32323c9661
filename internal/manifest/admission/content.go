package admission

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// asKubectlSends gives a value as the API server would decode it from kubectl's
// JSON. Printing the node and parsing it again would give the same, but takes
// longer than all of the checks together.
func asKubectlSends(n *yaml.Node) (value any, err error) {
	switch n.Kind { //nolint:exhaustive // All else is a scalar: input has written out the aliases.
	case yaml.MappingNode:
		return mappingAsKubectlSends(n)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = asKubectlSends(n.Content[i])
		}
		return items, err
	default:
		value, err = decodeScalar(n)
		if err != nil {
			return nil, err
		}
		return asJSONNumber(value)
	}
}

func mappingAsKubectlSends(n *yaml.Node) (map[string]any, error) {
	out := make(map[string]any, len(n.Content)/2)
	for keyNode, valueNode := range input.Entries(n) {
		key, err := decodeScalar(keyNode)
		if err != nil {
			return nil, err
		}
		var name string
		switch key := key.(type) {
		case nil, uint64:
			return nil, errors.New("has a key that is empty, or reads as null or a huge number; put it in quotes")
		case string:
			name = key
		case float64:
			if name = strconv.FormatFloat(key, 'g', -1, 32); math.IsNaN(key) || math.IsInf(key, 0) {
				name = keyNode.Value
			}
		default:
			name = fmt.Sprint(key)
		}
		if out[name], err = asKubectlSends(valueNode); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// decodeScalar reads a scalar as YAML 1.1, in which yes and on are booleans.
func decodeScalar(n *yaml.Node) (value any, err error) {
	switch own := n.ShortTag(); {
	case tagInKubectl(n) == "!!bool":
		var b bool
		err = n.Decode(&b)
		return b, err
	case own == "!!str" || own == "!!timestamp":
		return n.Value, nil
	}
	err = n.Decode(&value)
	return value, err
}

// asJSONNumber gives a number as an int64 or a float64, and any other value as it is.
func asJSONNumber(value any) (any, error) {
	switch v := value.(type) {
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("has the number %v, which JSON cannot hold; correct it, or put it in quotes", v)
		}
		if v == math.Trunc(v) && math.Abs(v) < math.MaxInt64 {
			return int64(v), nil
		}
	}
	return value, nil
}
