package platform_test

import (
	"bytes"
	"io/fs"
	"regexp"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/internal/platform"
	"github.com/provider-slo/provider-slo/package/provider"
)

// jargon matches words that belong in Go comments, and should not appear in kubectl explain.
var jargon = regexp.MustCompile(`\+kubebuilder|\+optional|\bimplements\b|\bstruct\b|\bnil\b|\bTODO\b`)

func checkDescriptions(t *testing.T, path string, s extv1.JSONSchemaProps) (fields int) {
	t.Helper()
	if s.Items != nil {
		fields += checkDescriptions(t, path, *s.Items.Schema)
	}
	if more := s.AdditionalProperties; more != nil && more.Schema != nil {
		fields += checkDescriptions(t, path, *more.Schema)
	}
	for name, field := range s.Properties {
		if name != "metadata" && (field.Description == "" || jargon.MatchString(field.Description)) {
			t.Errorf("%s.%s is explained as %q", path, name, field.Description)
		}
		fields += 1 + checkDescriptions(t, path+"."+name, field)
	}
	return fields
}

func TestEveryFieldIsExplained(t *testing.T) {
	t.Parallel()
	generated, err := platform.Generate()
	if err != nil {
		t.Fatal(err)
	}
	documents := bytes.Split(generated, []byte("\n---\n"))
	files, _ := fs.Glob(provider.CRDs, "crds/*.yaml")
	for _, name := range files {
		text, _ := provider.CRDs.ReadFile(name)
		documents = append(documents, text)
	}

	kinds := 0
	for _, text := range documents {
		// A composite resource definition has its schema at the same path as a CRD, so both decode
		// as one.
		var crd extv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			t.Fatal(err)
		}
		for _, v := range crd.Spec.Versions {
			if checkDescriptions(t, crd.Name, *v.Schema.OpenAPIV3Schema) > 0 {
				kinds++
			}
		}
	}
	if want := len(files) + 2; kinds != want {
		t.Errorf("checked %d kinds, want %d", kinds, want)
	}
}
