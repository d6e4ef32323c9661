package inmemory

import (
	"encoding/json"
	"io/fs"
	"reflect"
	"strings"
	"sync"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/controller"
	packaged "github.com/provider-slo/provider-slo/package/provider"
)

// must is for what can fail only if the program itself is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var scheme = sync.OnceValue(func() *runtime.Scheme { return must(controller.NewScheme()) })

// A defaulter fills in the unset fields of a value, as its CRD says.
type defaulter func(reflect.Value)

// defaulters has one for each kind that has defaults, by the kind's name.
var defaulters = sync.OnceValue(func() map[string]defaulter {
	all := map[string]defaulter{}
	for _, file := range must(fs.Glob(packaged.CRDs, "crds/*.yaml")) {
		var crd extv1.CustomResourceDefinition
		must(0, yaml.Unmarshal(must(packaged.CRDs.ReadFile(file)), &crd))
		kind := crd.Spec.Names.Kind
		o := must(scheme().New(v1alpha1.GroupVersion.WithKind(kind)))
		all[kind] = newDefaulter(reflect.TypeOf(o), crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
	return all
})

// newDefaulter gives nil for a type without defaults.
func newDefaulter(t reflect.Type, schema *extv1.JSONSchemaProps) defaulter {
	switch {
	case t.Kind() == reflect.Pointer:
		if inner := newDefaulter(t.Elem(), schema); inner != nil {
			return func(v reflect.Value) {
				if !v.IsNil() {
					inner(v.Elem())
				}
			}
		}
	case t.Kind() == reflect.Slice && schema.Items != nil:
		if inner := newDefaulter(t.Elem(), schema.Items.Schema); inner != nil {
			return func(v reflect.Value) {
				for i := range v.Len() {
					inner(v.Index(i))
				}
			}
		}
	case t.Kind() == reflect.Struct:
		var steps []defaulter
		for i := range t.NumField() {
			if inner := fieldDefaulter(t.Field(i), schema); inner != nil {
				steps = append(steps, func(v reflect.Value) { inner(v.Field(i)) })
			}
		}
		if len(steps) > 0 {
			return func(v reflect.Value) {
				for _, step := range steps {
					step(v)
				}
			}
		}
	}
	return nil
}

func fieldDefaulter(f reflect.StructField, parent *extv1.JSONSchemaProps) defaulter {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	if name == "" && f.Anonymous {
		return newDefaulter(f.Type, parent)
	}
	schema, known := parent.Properties[name]
	if !known {
		return nil
	}
	inner := newDefaulter(f.Type, &schema)
	if inner == nil && schema.Default == nil {
		return nil
	}
	// Stored objects never change, so they can all share this value.
	value := reflect.New(f.Type)
	if schema.Default != nil {
		must(0, json.Unmarshal(schema.Default.Raw, value.Interface()))
	}
	if inner != nil && (schema.Default != nil || !strings.Contains(options, "omitzero")) {
		inner(value.Elem())
	}
	return func(v reflect.Value) {
		if v.IsZero() {
			v.Set(value.Elem())
		} else if inner != nil {
			inner(v)
		}
	}
}
