package manifest

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"

	"github.com/klauspost/compress/snappy"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A packedBlock is an SLO's rules, compressed. Their text is over 20 KB, so a file of
// 10,000 SLOs would otherwise keep more than 200 MB in memory until it is printed.
type packedBlock struct {
	// first is the index, in the group, of the first placeholder.
	first int
	data  []byte
}

func pack(list []rules.Rule) ([]byte, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(list); err != nil {
		return nil, fmt.Errorf("cannot compress the rules: %w", err)
	}
	// The library's result has room for text that does not shrink.
	return bytes.Clone(snappy.Encode(nil, encoded.Bytes())), nil
}

// keepOnlyNames turns the rules into placeholders, which are enough to count and place them.
func keepOnlyNames(list []rules.Rule) {
	for i, rule := range list {
		list[i] = rules.Rule{Record: rule.Record, Alert: rule.Alert, Expr: "1"}
	}
}

// Unpacked gives a copy of the group with the rules that Assumptions.Packed has left out.
func (g *Group) Unpacked() (*Group, error) {
	whole := &Group{Address: g.Address, Group: g.Group, doc: g.doc}
	whole.Group.Rules = slices.Clone(g.Group.Rules)
	for _, block := range g.packed {
		var list []rules.Rule
		encoded, err := snappy.Decode(nil, block.data)
		if err == nil {
			err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&list)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot decompress the rules of %s: %w", g.Address, err)
		}
		copy(whole.Group.Rules[block.first:], list)
	}
	return whole, nil
}
