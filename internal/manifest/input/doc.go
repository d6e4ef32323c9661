package input

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Doc is one YAML mapping in a file. Its fields are named by paths such as
// spec.groups[2].name, in which a key may itself contain dots.
type Doc struct {
	File string
	Node *yaml.Node
	// Source is set for a document that was made from another. Its problems point there.
	Source *Source
}

// A Source is the document that a user wrote, from which another was made.
type Source struct {
	Doc Doc
	// Field gives the field of Doc that one of the other document's comes from.
	Field func(string) string
}

// Entries yields a mapping's keys and values, and nothing for any other node.
func Entries(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

// Values yields a node and every key and value below it.
func Values(n *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) { yieldValues(n, yield) }
}

func yieldValues(n *yaml.Node, yield func(*yaml.Node) bool) bool {
	return yield(n) &&
		!slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !yieldValues(child, yield) })
}

// Count counts a node and every key and value below it.
func Count(n *yaml.Node) int {
	count := 1
	for _, child := range n.Content {
		count += Count(child)
	}
	return count
}

// IsOldBoolean reports whether YAML 1.1, which kubectl reads, takes this unquoted
// text for true or false, although YAML 1.2 does not.
func IsOldBoolean(text string) bool { return slices.Contains(oldBooleans, text) }

var oldBooleans = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

// IsNull reports whether a value is absent or empty.
func IsNull(n *yaml.Node) bool { return n == nil || n.ShortTag() == "!!null" }

// Join extends a path by a key or by a further path.
func Join(path, key string) string { return strings.Trim(path+"."+key, ".") }

// Index extends a path by a list's index.
func Index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// walk gives the node at a path, or nil. The line is that of the deepest part of the path that
// exists.
func (d Doc) walk(path string) (n *yaml.Node, line int) {
	n, line = d.Node, d.Node.Line
	for path != "" {
		path = strings.TrimPrefix(path, ".")
		var next *yaml.Node
		rest := path
		for key, value := range Entries(n) {
			after, ok := strings.CutPrefix(path, key.Value)
			if !ok {
				after, ok = strings.CutPrefix(path, "["+key.Value+"]")
			}
			if ok && len(after) < len(rest) && (after == "" || after[0] == '.' || after[0] == '[') {
				next, rest, line = value, after, key.Line
			}
		}
		if index, after, ok := strings.Cut(path, "]"); ok && n.Kind == yaml.SequenceNode {
			if i, err := strconv.Atoi(strings.TrimPrefix(index, "[")); err == nil && i >= 0 && i < len(n.Content) {
				next, rest, line = n.Content[i], after, n.Content[i].Line
			}
		}
		if next == nil {
			return nil, line
		}
		n, path = next, rest
	}
	return n, line
}

// At gives a field's value, or nil.
func (d Doc) At(path string) *yaml.Node {
	n, _ := d.walk(path)
	return n
}

// Text gives a scalar field's value, or "".
func (d Doc) Text(path string) string {
	if n := d.At(path); !IsNull(n) {
		return n.Value
	}
	return ""
}

// Problem gives a problem with the line of a field, or of its nearest parent that exists.
func (d Doc) Problem(s Severity, field, format string, args ...any) Problem {
	if d.Source != nil {
		d, field = d.Source.Doc, d.Source.Field(field)
	}
	_, line := d.walk(field)
	return Problem{File: d.File, Line: line, Field: field, Severity: s, Message: fmt.Sprintf(format, args...)}
}

// MaxProblems is how many problems one document gets before its check stops.
const MaxProblems = 200

// Capped gives the problems of a check that stopped after MaxProblems, with an
// error that says so. A shorter list is returned as it is.
func (d Doc) Capped(problems Problems) Problems {
	if len(problems) <= MaxProblems {
		return problems
	}
	return append(problems[:MaxProblems:MaxProblems], d.TooManyProblems())
}

// TooManyProblems is the error that ends a document's check after MaxProblems.
func (d Doc) TooManyProblems() Problem {
	return d.Problem(Error, "", "has over %d problems, so the rest of it is not checked; correct these first",
		MaxProblems)
}
