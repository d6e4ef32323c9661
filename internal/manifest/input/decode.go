package input

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The shapes that a value can be asked to have, as messages name them.
const (
	Mapping = "a mapping"
	List    = "a list"
	Text    = "text"
	Number  = "a number"
	Integer = "a whole number"
	Boolean = "true or false"
)

var (
	decimal      = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	decimalComma = regexp.MustCompile(`^\d+,\d+$`)
)

// ParseNumber reads a finite decimal number.
func ParseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && decimal.MatchString(text)
}

// Mismatch gives the message for a value that does not have the wanted shape.
func Mismatch(n *yaml.Node, want string) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "is a mapping, but must be " + want +
			"; check the indentation, and put text that starts with { in quotes"
	case n.Kind == yaml.SequenceNode:
		return "is a list, but must be " + want + "; remove the dashes or brackets"
	case want == Text:
		return fmt.Sprintf("is not read as text; write it in quotes, as %q", n.Value)
	case want == List:
		return "is a single value, but must be a list; put it in [brackets]"
	case want == Mapping:
		return "is a single value, but must be a mapping; " +
			"write key: value pairs under it, with a space after each colon"
	case want == Number && decimalComma.MatchString(n.Value):
		return fmt.Sprintf("is %q; write the number with a dot, as %s", n.Value, strings.Replace(n.Value, ",", ".", 1))
	case want == Boolean:
		return fmt.Sprintf("is %.40q; write true or false, without quotes", n.Value)
	default:
		return fmt.Sprintf("is %.40q; write %s, with no unit or separator", n.Value, want)
	}
}

// Decode reads a field into a value with yaml tags. A value of the wrong shape is an error, and an
// unknown field has the given severity. Numbers may be in quotes, and text may be without. A field
// of type yaml.Node accepts any value.
func (d Doc) Decode(path string, into any, unknown Severity) Problems {
	n := d.At(path)
	if n == nil {
		return nil
	}
	problems := d.Capped(d.checkShape(path, n, reflect.TypeOf(into), unknown))
	if problems.Failed() {
		return problems
	}
	if err := n.Decode(into); err != nil {
		return append(problems, d.Problem(Error, path, "cannot be read (%v); correct it", err))
	}
	return problems
}

func (d Doc) checkShape(path string, n *yaml.Node, t reflect.Type, unknown Severity) (problems Problems) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if IsNull(n) || t == reflect.TypeFor[yaml.Node]() {
		return nil
	}
	want, kind := shape(t)
	if n.Kind != kind || !retag(n, want) {
		return Problems{{File: d.File, Line: n.Line, Field: path, Severity: Error, Message: Mismatch(n, want)}}
	}
	if want == List {
		for i := 0; i < len(n.Content) && len(problems) <= MaxProblems; i++ {
			problems = append(problems, d.checkShape(Index(path, i), n.Content[i], t.Elem(), unknown)...)
		}
	}
	if want != Mapping {
		return problems
	}
	known, others := fields(t)
	for key, value := range Entries(n) {
		if len(problems) > MaxProblems {
			break
		}
		field, ok := known[key.Value]
		if !ok {
			field = others
		}
		if field == nil {
			problems = append(problems, d.Unknown(unknown, path, key, slices.Collect(maps.Keys(known))))
			continue
		}
		problems = append(problems, d.checkShape(Join(path, key.Value), value, field, unknown)...)
	}
	return problems
}

// Unknown gives the problem for a key that the mapping at the path cannot have.
func (d Doc) Unknown(s Severity, path string, key *yaml.Node, known []string) Problem {
	fix := Suggest(key.Value, known)
	if _, ok := ParseNumber(key.Value); ok {
		s, fix = Error, "if it is the end of a number such as 99,9, write that with a dot"
	}
	return Problem{
		File: d.File, Line: key.Line, Field: Join(path, key.Value), Severity: s,
		Message: "is not a known field; " + fix,
	}
}

func shape(t reflect.Type) (string, yaml.Kind) {
	switch t.Kind() { //nolint:exhaustive // Decode is given no other kinds.
	case reflect.Struct, reflect.Map:
		return Mapping, yaml.MappingNode
	case reflect.Slice:
		return List, yaml.SequenceNode
	case reflect.Float64:
		return Number, yaml.ScalarNode
	case reflect.Int, reflect.Int64:
		return Integer, yaml.ScalarNode
	case reflect.Bool:
		return Boolean, yaml.ScalarNode
	default:
		return Text, yaml.ScalarNode
	}
}

// retag changes a scalar's tag to the wanted shape, and reports whether its text can be read as
// that shape.
func retag(n *yaml.Node, want string) bool {
	switch v, ok := ParseNumber(n.Value); want {
	case Number, Integer:
		if !ok || want == Integer && (v != math.Trunc(v) || math.Abs(v) > 1<<53) {
			return false
		}
		n.Tag, n.Style, n.Value = "", 0, strconv.FormatFloat(v, 'f', -1, 64)
	case Boolean:
		plain := yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}
		if plain.Decode(new(bool)) != nil {
			return false
		}
		n.Tag, n.Style = "", 0
	}
	return true
}

// fields gives the types of a mapping's known keys, and that of any other key
// if there may be others.
func fields(t reflect.Type) (known map[string]reflect.Type, others reflect.Type) {
	if t.Kind() == reflect.Map {
		return nil, t.Elem()
	}
	known = map[string]reflect.Type{}
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		if options != "inline" {
			known[name] = f.Type
			continue
		}
		inner, rest := fields(f.Type)
		maps.Copy(known, inner)
		if rest != nil {
			others = rest
		}
	}
	delete(known, "")
	delete(known, "-")
	return known, others
}
