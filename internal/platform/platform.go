// Package platform generates the Configuration's composite resource definitions and Compositions.
// There are two of each, from one schema and one template: a namespaced ServiceLevel, and a
// cluster-scoped one for claims, since Crossplane offers claims only on those.
package platform

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"

	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const (
	group   = "platform.slo.crossplane.io"
	version = "v1alpha1"
	// Function is the name that Crossplane gives the function when it installs it
	// as a dependency.
	Function = "crossplane-contrib-function-go-templating"
)

//go:embed compose.gotmpl
var template string

// A manifest is an object without the status that its Go type would print.
type manifest[S any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            S                 `json:"spec"`
}

func document[S any](apiVersion, kind, name string, spec S) ([]byte, error) {
	text, err := yaml.Marshal(manifest[S]{
		metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}, metav1.ObjectMeta{Name: name}, spec,
	})
	return append([]byte("---\n"), text...), err
}

func names(kind string) extv1.CustomResourceDefinitionNames {
	return extv1.CustomResourceDefinitionNames{Kind: kind, Plural: strings.ToLower(kind) + "s"}
}

// Generate returns the manifests.
func Generate() ([]byte, error) {
	schema, err := schema()
	if err != nil {
		return nil, err
	}
	out := []byte("# Generated from internal/platform by make generate. Do not edit.\n")
	for _, api := range []struct {
		definedBy string
		spec      xpv1.CompositeResourceDefinitionSpec
	}{
		{
			"v2", xpv1.CompositeResourceDefinitionSpec{
				Names: names("ServiceLevel"), Scope: new(xpv1.CompositeResourceScopeNamespaced),
			},
		},
		{"v1", xpv1.CompositeResourceDefinitionSpec{
			Names: names("XServiceLevel"), ClaimNames: new(names("ServiceLevelClaim")),
			Scope: new(xpv1.CompositeResourceScopeLegacyCluster),
		}},
	} {
		name, spec := api.spec.Names.Plural+"."+group, api.spec
		spec.Group, spec.DefaultCompositionRef = group, &xpv1.CompositionReference{Name: name}
		spec.Versions = []xpv1.CompositeResourceDefinitionVersion{{
			Name: version, Served: true, Referenceable: true,
			Schema: &xpv1.CompositeResourceValidation{OpenAPIV3Schema: runtime.RawExtension{Raw: schema}},
			AdditionalPrinterColumns: []extv1.CustomResourceColumnDefinition{
				{Name: "BUDGET", Type: "number", JSONPath: ".status.budgetRemaining"},
				{Name: "STATE", Type: "string", JSONPath: ".status.conditions[?(@.type=='Working')].reason"},
			},
		}}
		definition, err := document(xpv1.Group+"/"+api.definedBy, xpv1.CompositeResourceDefinitionKind, name, spec)
		if err != nil {
			return nil, fmt.Errorf("cannot write the definition of %s: %w", name, err)
		}
		composition, err := compose(name, spec.Names.Kind)
		if err != nil {
			return nil, fmt.Errorf("cannot write the Composition of %s: %w", name, err)
		}
		out = append(append(out, definition...), composition...)
	}
	return out, nil
}

func compose(name, kind string) ([]byte, error) {
	type inline struct {
		Template string `json:"template"`
	}
	input, err := json.Marshal(struct {
		metav1.TypeMeta `json:",inline"`
		Source          string `json:"source"`
		Inline          inline `json:"inline"`
	}{
		metav1.TypeMeta{APIVersion: "gotemplating.fn.crossplane.io/v1beta1", Kind: "GoTemplate"}, "Inline",
		inline{template},
	})
	if err != nil {
		return nil, err
	}
	return document(xpv1.SchemeGroupVersion.String(), xpv1.CompositionKind, name, xpv1.CompositionSpec{
		CompositeTypeRef: xpv1.TypeReference{APIVersion: group + "/" + version, Kind: kind},
		Mode:             xpv1.CompositionModePipeline,
		Pipeline: []xpv1.PipelineStep{
			{
				Step: "compose", FunctionRef: &xpv1.FunctionReference{Name: Function},
				Input: &runtime.RawExtension{Raw: input},
			},
		},
	})
}
