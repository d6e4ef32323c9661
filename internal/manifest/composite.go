package manifest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/platform"
)

// Crossplane puts these labels on all that it composes for a claim.
const (
	claimNameLabel      = "crossplane.io/claim-name"
	claimNamespaceLabel = "crossplane.io/claim-namespace"
)

// randomSuffix stands for the end of the name that Crossplane gives a claim's composite.
const randomSuffix = "-xxxxx"

// A serviceLevel is a ServiceLevel or a claim in the files.
type serviceLevel struct {
	doc    input.Doc
	object *unstructured.Unstructured
}

// expand replaces each ServiceLevel and claim by the documents that its Composition gives.
func (b *Set) expand(ctx context.Context, docs []input.Doc, o admission.Options) ([]input.Doc, input.Problems, error) {
	if !slices.ContainsFunc(docs, isServiceLevel) {
		return docs, nil, nil
	}
	server, err := admission.NewPlatform()
	if err != nil {
		return nil, nil, err
	}
	type expanded struct {
		level    serviceLevel
		parts    []input.Doc
		problems input.Problems
	}
	var out []input.Doc
	var problems input.Problems
	seen := map[string]bool{}
	for _, e := range InParallel(docs, func(d input.Doc) (e expanded) {
		if !isServiceLevel(d) || ctx.Err() != nil {
			return expanded{parts: []input.Doc{d}}
		}
		object, found := server.Admit(ctx, d, o)
		if admitted, ok := object.(*unstructured.Unstructured); ok {
			e.level = serviceLevel{d, admitted}
			e.parts, e.problems = e.level.compose(admitted.GetName()+randomSuffix, nil)
		}
		e.problems = append(e.problems, found...)
		return e
	}) {
		if problems = append(problems, e.problems...); e.level.object != nil {
			name := Name(e.level.object)
			if seen[name] {
				problems = append(problems, e.level.doc.Problem(input.Error, "metadata.name",
					"repeats %s, which is defined earlier; rename one", name))
				continue
			}
			seen[name], b.levels = true, append(b.levels, e.level)
		}
		out = append(out, e.parts...)
	}
	return out, problems, nil
}

func isServiceLevel(d input.Doc) bool {
	group, _, _ := strings.Cut(d.Text("apiVersion"), "/")
	kind := d.Text("kind")
	return group == platform.Group || (kind == platform.ClaimKind || kind == platform.CompositeKind) &&
		(strings.Contains(group, "slo.") || !strings.Contains(group, "."))
}

// compose gives the parts as documents whose problems point into the service level's own.
func (l serviceLevel) compose(compositeName string, existing []desired.Object) ([]input.Doc, input.Problems) {
	var problems input.Problems
	for _, under := range []string{"spec", "spec.crossplane"} {
		ref := l.doc.Text(under + ".compositionRef.name")
		if ref != "" && !strings.HasSuffix(ref, "servicelevels."+platform.Group) ||
			l.doc.At(under+".compositionSelector") != nil {
			problems = append(problems, l.doc.Problem(input.Warning, under, "chooses its own Composition, which is "+
				"not known here, so the standard one is used; check yours with crossplane render"))
		}
	}
	text, err := platform.Compose(l.object, compositeName, existing)
	if err != nil {
		return nil, append(problems, l.doc.Problem(input.Error, "", "cannot be composed: %v", err))
	}
	docs, unreadable := input.Parse(l.doc.File, text)
	if unreadable.Failed() {
		return nil, append(problems, l.doc.Problem(input.Error, "", "cannot be composed: %s", unreadable[0].Message))
	}
	docs = slices.DeleteFunc(docs, func(d input.Doc) bool {
		return d.Text("apiVersion") != v1alpha1.GroupVersion.String()
	})
	for i, d := range docs {
		for n := range input.Values(d.Node) {
			n.Line = l.doc.Node.Line
		}
		part := d.Text("metadata.annotations." + platform.PartAnnotation)
		docs[i].Source = &input.Source{Doc: l.doc, Field: func(field string) string { return l.field(part, field) }}
	}
	return docs, problems
}

// field gives the service level's field that a field of one of its parts comes from.
func (l serviceLevel) field(part, field string) string {
	within, inSpec := strings.CutPrefix(field, desired.ForProvider)
	if strings.HasPrefix(field, "spec.providerConfigRef") {
		return field
	}
	for i := 0; l.doc.At(input.Index("spec.slos", i)) != nil; i++ {
		entry := input.Index("spec.slos", i)
		switch name := l.doc.Text(entry + ".name"); {
		case part == "group-"+name, part == strings.TrimSuffix("inhibit-"+name+"-"+l.doc.Text("spec.backend"), "-"),
			part == "slo-"+name && !inSpec:
			return entry + ".name"
		case part != "slo-"+name:
		case strings.HasPrefix(within, ".labels") && l.doc.At(entry+within) == nil:
			return "spec" + within
		default:
			return entry + within
		}
	}
	if setting, ok := strings.CutPrefix(within, ".integrations[0]"); ok {
		return "spec.receiver" + setting
	}
	if inSpec && within != "" && (within == ".backend" || l.doc.At("spec"+within) != nil) {
		return "spec" + within
	}
	return "metadata.name"
}

// composed reports whether Crossplane made an object for this service level.
func (l serviceLevel) composed(o desired.Object) bool {
	owner, labels := metav1.GetControllerOf(o), o.GetLabels()
	switch {
	case owner == nil || owner.APIVersion != platform.APIVersion:
		return false
	case l.object.GetKind() == platform.ClaimKind:
		return labels[claimNameLabel] == l.object.GetName() && labels[claimNamespaceLabel] == l.object.GetNamespace()
	}
	return owner.Kind == platform.CompositeKind && owner.Name == l.object.GetName() &&
		o.GetNamespace() == l.object.GetNamespace()
}

// Match fits the set's service levels to a cluster's objects. The parts of a claim that exists
// there get their real names, which come from its composite's random one. It gives the objects
// that the service levels no longer compose, and that Crossplane would delete.
func (b *Set) Match(ctx context.Context, existing []desired.Object) (dropped []desired.Object, _ error) {
	for _, l := range b.levels {
		parts := slices.DeleteFunc(slices.Clone(existing), func(o desired.Object) bool { return !l.composed(o) })
		if len(parts) == 0 {
			continue
		}
		b.Items = slices.DeleteFunc(b.Items, func(it Item) bool {
			own := it.Doc.Source != nil && it.Doc.Source.Doc.Node == l.doc.Node
			if own {
				delete(b.byName, Name(it.Object))
			}
			return own
		})
		docs, _ := l.compose(metav1.GetControllerOf(parts[0]).Name, parts) // Load has reported its problems.
		problems, err := b.Add(ctx, docs, admission.Options{})
		if err != nil {
			return nil, err
		}
		if problems.Failed() {
			return nil, fmt.Errorf("cannot compose %s as the cluster does: %s", Name(l.object), problems[0])
		}
		for _, o := range parts {
			if _, stays := b.byName[Name(o)]; !stays {
				dropped = append(dropped, o)
			}
		}
	}
	return dropped, nil
}

// IsTestFile reports whether a document is a file for kubectl slo test.
func IsTestFile(d input.Doc) bool {
	return d.At("kind") == nil && d.At("rule_files") == nil && (d.At("tests") != nil || d.At("manifests") != nil)
}
