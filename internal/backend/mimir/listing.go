package mimir

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A listing is every group of a tenant.
type listing map[rules.Address]rules.Group

// decode reads a map of namespaces to groups. It does so one group at a time,
// since YAML's syntax tree is many times the size of its text.
func (l *listing) decode(body io.Reader, known func(rules.Address) rules.Group) error {
	*l = nil
	for piece := range pieces(body) {
		var namespaces map[string][]rules.Group
		if err := yaml.Unmarshal(piece, &namespaces); err != nil {
			return err
		}
		if *l == nil && namespaces != nil {
			*l = listing{}
		}
		for namespace, groups := range namespaces {
			for _, g := range groups {
				a := rules.Address{Namespace: namespace, Group: g.Name}
				if known != nil {
					if old := known(a); reflect.DeepEqual(old, g) {
						g = old
					}
				}
				(*l)[a] = g
			}
		}
	}
	return nil
}

// whole is false for an answer that overlapped a write.
func (l *listing) whole() bool {
	for _, g := range *l {
		if g.Name == "" || !g.Exists() {
			return false
		}
	}
	return *l != nil
}

// pieces cuts the block YAML that rulers print into documents of one namespace
// and one group. All that belongs to a key or an item is indented further, so
// the indentation alone says where the next begins. Other forms stay in one piece.
// The body is in memory, so reading it cannot fail.
func pieces(body io.Reader) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var key, dash, item []byte
		cut := func() bool {
			piece := slices.Concat(key, item)
			item = item[:0]
			return yield(piece)
		}
		for lines := bufio.NewReader(body); ; {
			line, _ := lines.ReadBytes('\n')
			if len(line) == 0 {
				break
			}
			switch text := bytes.TrimLeft(line, " "); {
			case dash != nil && bytes.HasPrefix(line, dash):
				if !cut() {
					return
				}
			case len(text) == len(line) && bytes.HasSuffix(line, []byte(":\n")) && !bytes.ContainsAny(line[:1], "?:-#"):
				if !cut() {
					return
				}
				key, dash = line, nil
				continue
			case key != nil && len(item) == 0 && bytes.HasPrefix(text, []byte("- ")):
				dash = line[:len(line)-len(text)+2]
			case len(text) == len(line) && len(bytes.TrimSpace(line)) > 0:
				// A key of another form, such as a long one, has its own items.
				dash = nil
			}
			item = append(item, line...)
		}
		cut()
	}
}
