package platform

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/package/provider"
)

//go:embed schema.yaml
var partialSchema []byte

// sloFields are the SLO fields that a team can set. The fields that say where the rules are stored
// are set by the Composition.
var sloFields = []string{
	"target", "window", "calendar", "description", "scope", "accuracy", "indicator", "groupBy", "labels", "alerting",
}

// schema completes schema.yaml with fields from the provider's CRDs.
func schema() ([]byte, error) {
	var root extv1.JSONSchemaProps
	slo, sloErr := crd("servicelevelobjectives")
	contact, contactErr := crd("contactpoints")
	if err := errors.Join(sloErr, contactErr, yaml.UnmarshalStrict(partialSchema, &root)); err != nil {
		return nil, fmt.Errorf("cannot read the schemas: %w", err)
	}

	spec := field(root, "spec").Properties
	for _, name := range sloFields {
		spec["slos"].Items.Schema.Properties[name] = field(slo, "spec", "forProvider", name)
	}
	receiver := *field(contact, "spec", "forProvider", "integrations").Items.Schema
	receiver.Description = spec["receiver"].Description
	spec["receiver"] = receiver
	spec["backend"] = field(contact, "spec", "forProvider", "backend")
	config := field(slo, "spec", "providerConfigRef")
	config.Description = spec["providerConfigRef"].Description
	config.XValidations = extv1.ValidationRules{
		{Rule: "self == oldSelf", Message: "is immutable; create a new object for another config"},
	}
	spec["providerConfigRef"] = config

	for _, name := range []string{"budgetRemaining", "burnRate", "exhaustsAt", "coverage"} {
		field(root, "status", "slos").Items.Schema.Properties[name] = field(slo, "status", "atProvider", name)
	}
	return json.Marshal(root)
}

func crd(plural string) (extv1.JSONSchemaProps, error) {
	var crd extv1.CustomResourceDefinition
	text, err := provider.CRDs.ReadFile("crds/slo.m.crossplane.io_" + plural + ".yaml")
	if err := errors.Join(err, yaml.Unmarshal(text, &crd)); err != nil {
		return extv1.JSONSchemaProps{}, err
	}
	return *crd.Spec.Versions[0].Schema.OpenAPIV3Schema, nil
}

func field(s extv1.JSONSchemaProps, path ...string) extv1.JSONSchemaProps {
	for _, name := range path {
		s = s.Properties[name]
	}
	return s
}
