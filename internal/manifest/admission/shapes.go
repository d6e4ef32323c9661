package admission

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func schemaOfType(name string) schema.Structural {
	return schema.Structural{Generic: schema.Generic{Type: name}}
}

// metadata is the schema of an object's metadata. A CRD has none, since the API server knows it.
var metadata = func() schema.Structural {
	text, texts := schemaOfType("string"), schemaOfType("object")
	texts.AdditionalProperties = &schema.StructuralOrBool{Structural: &text}
	s := schemaOfType("object")
	s.Properties = map[string]schema.Structural{
		"name": text, "generateName": text, "namespace": text, "labels": texts, "annotations": texts,
	}
	for _, name := range strings.Fields("uid resourceVersion generation creationTimestamp deletionTimestamp " +
		"deletionGracePeriodSeconds ownerReferences finalizers managedFields selfLink") {
		s.Properties[name] = schema.Structural{}
	}
	return s
}()

// checkShapes finds unknown fields and values of the wrong type. The API server's checks find them
// too, but they cannot see how a value was written, and so cannot say how to fix it.
func checkShapes(d input.Doc, root *schema.Structural, lenient bool) input.Problems {
	s := *root
	s.Properties = maps.Clone(s.Properties)
	s.Properties["metadata"], s.Properties["status"] = metadata, schema.Structural{}
	w := shapeChecker{doc: d, lenient: lenient}
	w.value("", d.Node, &s)
	return d.Capped(w.problems)
}

type shapeChecker struct {
	doc      input.Doc
	lenient  bool
	problems input.Problems
}

func (w *shapeChecker) report(s input.Severity, path string, n *yaml.Node, message string) {
	w.problems = append(w.problems,
		input.Problem{File: w.doc.File, Line: n.Line, Field: path, Severity: s, Message: message})
}

// tagInKubectl gives a value's type in YAML 1.1, which is the version that kubectl reads.
func tagInKubectl(n *yaml.Node) string {
	switch t := n.ShortTag(); {
	case t == "!!timestamp" || t == "!!binary":
		return "!!str"
	case t == "!!str" && n.Style == 0 && input.IsOldBoolean(n.Value):
		return "!!bool"
	default:
		return t
	}
}

func (w *shapeChecker) value(path string, n *yaml.Node, s *schema.Structural) {
	expect := func(shape string, tags ...string) bool {
		ok := slices.Contains(tags, tagInKubectl(n))
		if !ok {
			w.report(input.Error, path, n, input.Mismatch(n, shape))
		}
		return ok
	}
	switch {
	case input.IsNull(n) || len(w.problems) > input.MaxProblems:
	case s.XIntOrString:
		expect(input.Text, "!!str", "!!int")
	case s.Type == "string":
		expect(input.Text, "!!str")
	case s.Type == "boolean":
		expect(input.Boolean, "!!bool")
	case s.Type == "number":
		w.unquote(path, n)
		expect(input.Number, "!!int", "!!float")
	case s.Type == "integer":
		w.unquote(path, n)
		expect(input.Integer, "!!int", "!!float")
	case s.Type == "array" && expect(input.List, "!!seq"):
		for i, item := range n.Content {
			w.value(input.Index(path, i), item, s.Items)
		}
	case s.Type == "object" && expect(input.Mapping, "!!map"):
		w.mapping(path, n, s)
	}
}

func (w *shapeChecker) unquote(path string, n *yaml.Node) {
	if _, ok := input.ParseNumber(n.Value); !ok || tagInKubectl(n) != "!!str" {
		return
	}
	severity := input.Error
	if w.lenient {
		severity = input.Warning
	}
	w.report(severity, path, n, "is a number in quotes, which the API server refuses; remove the quotes")
	n.Tag, n.Style, n.Value = "", 0, strings.TrimSpace(n.Value)
}

func (w *shapeChecker) mapping(path string, n *yaml.Node, s *schema.Structural) {
	for key, value := range input.Entries(n) {
		switch field, known := s.Properties[key.Value]; {
		case len(w.problems) > input.MaxProblems:
			return
		case known:
			w.value(input.Join(path, key.Value), value, &field)
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			w.value(input.Join(path, key.Value), value, s.AdditionalProperties.Structural)
		case !s.XPreserveUnknownFields:
			p := w.doc.Unknown(input.Error, path, key, slices.Collect(maps.Keys(s.Properties)))
			if _, misplaced := s.Properties["forProvider"].Properties[key.Value]; misplaced {
				p.Message = "is not a known field; move it under forProvider"
			}
			w.problems = append(w.problems, p)
		}
	}
}
