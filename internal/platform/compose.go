package platform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"
	gotemplate "text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// This file does without a cluster what Crossplane does with the Configuration. It
// uses the same definitions and the same template, so the two cannot differ.

// The API that users write.
const (
	Group      = group
	APIVersion = group + "/" + version
	// ClaimKind is the kind of a claim, and CompositeKind that of the namespaced composite.
	ClaimKind     = "ServiceLevelClaim"
	CompositeKind = "ServiceLevel"
)

// PartAnnotation is where the template names each part, as in slo-availability.
const PartAnnotation = "gotemplating.fn.crossplane.io/composition-resource-name"

// CRDs gives those that Crossplane makes for the ServiceLevel and its claim.
func CRDs() ([]*extv1.CustomResourceDefinition, error) {
	manifests, err := Generate()
	if err != nil {
		return nil, err
	}
	var out []*extv1.CustomResourceDefinition
	for text := range bytes.SplitSeq(manifests, []byte("\n---\n")) {
		var xrd xpv1.CompositeResourceDefinition
		if err := yaml.Unmarshal(text, &xrd); err != nil {
			return nil, fmt.Errorf("cannot read the definitions: %w", err)
		}
		if xrd.Kind != xpv1.CompositeResourceDefinitionKind {
			continue
		}
		derive := xcrd.ForCompositeResource
		if xrd.OffersClaim() {
			derive = xcrd.ForCompositeResourceClaim
		}
		crd, err := derive(&xrd)
		if err != nil {
			return nil, fmt.Errorf("cannot derive the CRD of %s: %w", xrd.Name, err)
		}
		out = append(out, crd)
	}
	return out, nil
}

var parsed = sync.OnceValues(func() (*gotemplate.Template, error) {
	return gotemplate.New("compose").Funcs(sprig.HermeticTxtFuncMap()).Parse(template)
})

// Compose runs the Composition on a ServiceLevel or claim, which must have its defaults.
// compositeName is the name of a claim's composite, and existing has what was composed before.
// The result is YAML documents: the managed resources, and others that only the function reads.
func Compose[T metav1.Object](o *unstructured.Unstructured, compositeName string, existing []T) ([]byte, error) {
	composite := o.DeepCopy()
	if o.GetKind() == ClaimKind {
		composite.SetName(compositeName)
		composite.SetNamespace("")
		claim := map[string]string{"name": o.GetName(), "namespace": o.GetNamespace()}
		if err := unstructured.SetNestedStringMap(composite.Object, claim, "spec", "claimRef"); err != nil {
			return nil, err
		}
	}
	type observed struct {
		Resource metav1.Object `json:"resource"`
	}
	state := struct {
		Composite observed            `json:"composite"`
		Resources map[string]observed `json:"resources"`
	}{observed{composite}, map[string]observed{}}
	for _, part := range existing {
		state.Resources[part.GetAnnotations()[xcrd.AnnotationKeyCompositionResourceName]] = observed{part}
	}
	// The function gets its request as JSON, in which every number is a float.
	var request map[string]any
	text, err := json.Marshal(state)
	if err == nil {
		err = json.Unmarshal(text, &request)
	}
	if err != nil {
		return nil, err
	}
	t, err := parsed()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, map[string]any{"observed": request})
	return out.Bytes(), err
}
