// Package admission does to a manifest what the API server does on creation,
// with the API server's own code and the provider's CRDs, and no cluster.
package admission

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kyaml "sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/platform"
	"github.com/provider-slo/provider-slo/package/provider"
)

// A kind is one CRD, ready to check objects.
type kind struct {
	namespaced bool
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	// rules compiles the CEL rules on first use, which is the slow part.
	rules func() *cel.Validator
}

// A Server checks manifests.
type Server struct {
	apiVersion string
	kinds      map[string]kind
	// empty gives an object of a kind to decode into.
	empty func(kind string) (runtime.Object, error)
}

// New loads the CRDs.
var New = sync.OnceValues(func() (*Server, error) {
	scheme := runtime.NewScheme()
	s := &Server{apiVersion: v1alpha1.GroupVersion.String(), kinds: map[string]kind{}}
	s.empty = func(kind string) (runtime.Object, error) { return scheme.New(v1alpha1.GroupVersion.WithKind(kind)) }
	files, err := fs.Glob(provider.CRDs, "crds/*.yaml")
	if err != nil {
		return nil, fmt.Errorf("cannot list the CRDs: %w", err)
	}
	for _, file := range files {
		if err := s.load(file); err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", file, err)
		}
	}
	return s, v1alpha1.AddToScheme(scheme)
})

// NewPlatform loads the CRDs of the ServiceLevel and its claim. They have no Go
// types, so the objects that it admits are unstructured.
var NewPlatform = sync.OnceValues(func() (*Server, error) {
	s := &Server{apiVersion: platform.APIVersion, kinds: map[string]kind{}}
	s.empty = func(string) (runtime.Object, error) { return &unstructured.Unstructured{}, nil }
	crds, err := platform.CRDs()
	for i := 0; i < len(crds) && err == nil; i++ {
		err = s.add(crds[i])
	}
	return s, err
})

func (s *Server) load(file string) error {
	data, err := provider.CRDs.ReadFile(file)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := kyaml.Unmarshal(data, &crd); err != nil {
		return err
	}
	return s.add(&crd)
}

func (s *Server) add(crd *apiextensionsv1.CustomResourceDefinition) (err error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return err
	}
	k := kind{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
	if k.structural, err = schema.NewStructural(&props); err != nil {
		return err
	}
	k.rules = sync.OnceValue(func() *cel.Validator {
		return cel.NewValidator(k.structural, true, celconfig.PerCallLimit)
	})
	k.openAPI, _, err = validation.NewSchemaValidator(&props)
	s.kinds[crd.Spec.Names.Kind] = k
	return err
}

// Serves reports whether a document is meant for the provider, even if its
// apiVersion is not quite right.
func (s *Server) Serves(d input.Doc) bool {
	group, _, _ := strings.Cut(d.Text("apiVersion"), "/")
	_, known := s.kinds[d.Text("kind")]
	return group == v1alpha1.GroupVersion.Group ||
		known && (strings.HasPrefix(group, "slo.") || !strings.Contains(group, "."))
}

// Options say how to admit a document.
type Options struct {
	// Namespace is that of an object which names none.
	Namespace string
	// Lenient makes a number in quotes a warning. The API server refuses it.
	Lenient bool
}

// Admit gives the object as the API server would store it, or nil and errors.
func (s *Server) Admit(ctx context.Context, d input.Doc, o Options) (client.Object, input.Problems) {
	name := d.Text("kind")
	k, known := s.kinds[name]
	switch {
	case !known:
		return nil, input.Problems{
			d.Problem(input.Error, "kind", "is not a known kind; %s",
				input.Suggest(name, slices.Collect(maps.Keys(s.kinds)))),
		}
	case d.Text("apiVersion") != s.apiVersion:
		return nil, input.Problems{
			d.Problem(input.Error, "apiVersion", "is %q; use %s", d.Text("apiVersion"), s.apiVersion),
		}
	}
	if input.Count(d.Node) > input.MaxObjectValues {
		return nil, input.Problems{d.Problem(input.Error, "",
			"is over the limit of %d values in one object, which is more than Kubernetes stores; split it",
			input.MaxObjectValues)}
	}
	problems := checkShapes(d, k.structural, o.Lenient)
	if problems.Failed() {
		return nil, problems
	}
	object, errs := s.create(ctx, d, k, o.Namespace)
	// The API server's code gives errors in no set order.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, err := range errs[:min(len(errs), input.MaxProblems+1)] {
		problems = append(problems, asProblem(d, err))
	}
	if len(errs) > 0 {
		return nil, d.Capped(problems)
	}
	return object, problems
}

// create applies the API server's checks and defaults for a new object, in the API server's order.
func (s *Server) create(ctx context.Context, d input.Doc, k kind, namespace string) (client.Object, field.ErrorList) {
	unreadable := func(err error) field.ErrorList { return field.ErrorList{field.InternalError(nil, err)} }
	content, err := mappingAsKubectlSends(d.Node)
	if err != nil {
		return nil, unreadable(err)
	}
	// A new object's status is ignored.
	delete(content, "status")

	var errs field.ErrorList
	for _, path := range pruning.PruneWithOptions(content, k.structural, true,
		schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		errs = append(errs, field.Forbidden(field.NewPath(path), "is not a known field; remove it"))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(content, k.structural)
	defaulting.Default(content, k.structural)
	errs = append(errs, k.schemaErrors(content, input.Count(d.Node))...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, k.structural, content)...)
	if len(errs) == 0 {
		errs, _ = k.rules().Validate(ctx, nil, k.structural, content, nil, celconfig.RuntimeCELCostBudget)
	}
	if len(errs) > 0 {
		return nil, errs
	}

	empty, err := s.empty(d.Text("kind"))
	object, ok := empty.(client.Object)
	if !ok {
		return nil, unreadable(err)
	}
	data, err := json.Marshal(content)
	if err == nil {
		err = json.Unmarshal(data, object)
	}
	if err != nil {
		return nil, unreadable(err)
	}
	switch {
	case !k.namespaced:
		object.SetNamespace(metav1.NamespaceNone)
	case object.GetNamespace() == "":
		object.SetNamespace(namespace)
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + "xxxxx")
	}
	return object, metavalidation.ValidateObjectMetaAccessor(object, k.namespaced, metavalidation.NameIsDNSSubdomain,
		field.NewPath("metadata"))
}
