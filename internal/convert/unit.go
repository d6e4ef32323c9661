package convert

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// A Unit is a set of objects that are printed or refused together, such as a policy and its
// contact points.
type Unit struct {
	Objects []Object
}

// An Object is a manifest, and where it came from.
type Object struct {
	Manifest Manifest

	from    location
	origins origins
	// parts has the fields whose source may be in another document.
	parts map[string]location
}

// A Manifest is a Kubernetes object.
type Manifest interface {
	metav1.Object
	runtime.Object
}

// origins maps fields of a manifest's spec.forProvider to the fields of the source that they came
// from.
type origins map[string]string

// Trace moves a problem with the manifest to the place in the source that caused it.
func (o Object) Trace(p input.Problem) input.Problem {
	if strings.HasPrefix(p.Field, "metadata.") && o.from.doc.At(p.Field) != nil {
		return o.from.doc.Problem(p.Severity, p.Field, "%s", p.Message)
	}
	field, longest := "", -1
	own := strings.TrimPrefix(p.Field, "spec.forProvider.")
	from, fields := o.from, o.origins
	for ours, at := range o.parts {
		if strings.HasPrefix(own, ours) {
			from, fields = at, origins{ours: ""}
		}
	}
	for ours, theirs := range fields {
		if rest, ok := strings.CutPrefix(own, ours); ok && len(ours) > longest {
			field, longest = theirs, len(ours)
			if from.doc.At(input.Join(from.path, theirs+rest)) != nil {
				field += rest
			}
		}
	}
	if p.Field != "" && !strings.HasSuffix(field, own) {
		p.Message = "becomes " + own + ", which " + p.Message
	}
	return from.doc.Problem(p.Severity, input.Join(from.path, field), "%s", p.Message)
}

type location struct {
	doc  input.Doc
	path string
}

// A unitBuilder collects one Unit's objects and problems. It points at one field of a source, and
// the fields that its methods take are relative to that one.
type unitBuilder struct {
	*converter
	location
	*unitState
}

type unitState struct {
	objects []Object
	failed  bool
	// errors counts the unit's errors. Beyond input.MaxProblems they are not reported.
	errors int
}

func (c *converter) newUnit(d input.Doc, path string) unitBuilder {
	return unitBuilder{converter: c, location: location{d, path}, unitState: &unitState{}}
}

// in gives a builder for the same Unit that points at a field further down.
func (u unitBuilder) in(path string) unitBuilder {
	u.path = input.Join(u.path, path)
	return u
}

// from gives a builder for the same Unit that points at a field of another document.
func (u unitBuilder) from(d input.Doc, path string) unitBuilder {
	u.location = location{d, path}
	return u
}

func (u unitBuilder) node(field string) *yaml.Node { return u.doc.At(input.Join(u.path, field)) }

func (u unitBuilder) has(field string) bool { return !input.IsNull(u.node(field)) }

func (u unitBuilder) note(problems ...input.Problem) {
	for _, p := range problems {
		if u.hasTooManyErrors() {
			return
		}
		if p.Severity == input.Error {
			u.failed, u.errors = true, u.errors+1
		}
		if u.hasTooManyErrors() {
			p = u.doc.TooManyProblems()
		}
		u.result.Problems = append(u.result.Problems, p)
	}
}

func (u unitBuilder) hasTooManyErrors() bool { return u.errors > input.MaxProblems }

func (u unitBuilder) report(s input.Severity, field, format string, args ...any) {
	u.note(u.doc.Problem(s, input.Join(u.path, field), format, args...))
}

// warn reports something that is left out or changed without changing the meaning.
func (u unitBuilder) warn(field, format string, args ...any) {
	u.report(input.Warning, field, format, args...)
}

// warnOnce reports a difference between the tools, but only where it first appears.
func (u unitBuilder) warnOnce(field, message string) {
	if !u.warned[message] {
		u.warned[message] = true
		u.warn(field, "%s", message)
	}
}

// failUnlessLossy reports a part of the meaning that would be lost. It refuses the unit, unless
// the user has accepted such losses with --lossy.
func (u unitBuilder) failUnlessLossy(field, format string, args ...any) {
	if u.Lossy {
		u.warn(field, format, args...)
		return
	}
	u.fail(field, "%s, or accept the loss with --lossy", fmt.Sprintf(format, args...))
}

// fail refuses the unit.
func (u unitBuilder) fail(field, format string, args ...any) {
	u.report(input.Error, field, format, args...)
}

// decode reads the field that the builder points at, and reports whether that worked.
func (u unitBuilder) decode(into any, unknown input.Severity) bool {
	if n := u.node(""); n != nil && input.Count(n) > input.MaxObjectValues {
		u.fail("", "is over the limit of %d values in one object, which is more than Kubernetes stores; split it",
			input.MaxObjectValues)
		return false
	}
	return u.decodeAnySize(into, unknown)
}

// decodeAnySize is decode for a list of sources, each of which is decoded again on its own.
func (u unitBuilder) decodeAnySize(into any, unknown input.Severity) bool {
	problems := u.doc.Decode(u.path, into, unknown)
	u.note(problems...)
	return !problems.Failed()
}

func (u unitBuilder) add(kind string, m Manifest, o origins) {
	m.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
	if r, ok := m.(v1alpha1.Resource); ok && u.Config != nil {
		r.SetProviderConfigReference(u.Config.DeepCopy())
	}
	u.objects = append(u.objects, Object{Manifest: m, from: u.location, origins: o})
}

// finish keeps the unit's objects, unless it has failed.
func (u unitBuilder) finish() {
	switch {
	case u.failed:
		u.result.Refused++
	case len(u.objects) > 0:
		u.result.Units = append(u.result.Units, &Unit{Objects: u.objects})
	}
}
