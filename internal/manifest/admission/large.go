package admission

import (
	"maps"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// largeObject is the number of values from which an object can have so many
// errors that finding them all would take seconds.
const largeObject = 2000

// schemaErrors checks content against the CRD's schema. The API server's code
// compares each error with all earlier ones, which takes minutes for 50,000. So
// a large object is first checked only as far as its first few hundred errors.
func (k kind) schemaErrors(content map[string]any, values int) field.ErrorList {
	if values > largeObject {
		c := cutter{errorsLeft: 2 * input.MaxProblems}
		if start := c.cut(content, k.structural); c.errorsLeft <= 0 {
			if errs := validation.ValidateCustomResource(nil, start, k.openAPI); len(errs) > 0 {
				return errs
			}
		}
	}
	return validation.ValidateCustomResource(nil, content, k.openAPI)
}

// A cutter copies a value without the list items that follow a number of errors.
type cutter struct{ errorsLeft int }

func (c *cutter) cut(value any, s *schema.Structural) any {
	switch value := value.(type) {
	case map[string]any:
		out := maps.Clone(value)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if property, known := s.Properties[name]; known {
				out[name] = c.cut(value[name], &property)
			}
		}
		return out
	case []any:
		if s.Items == nil || len(value) == 0 {
			return value
		}
		out, validator := []any{}, validation.NewSchemaValidatorFromOpenAPI(s.Items.ToKubeOpenAPI())
		for i := 0; i < len(value) && c.errorsLeft > 0; i++ {
			// The item's errors include those of the lists inside it.
			before := c.errorsLeft
			out = append(out, c.cut(value[i], s.Items))
			c.errorsLeft = min(c.errorsLeft, before-len(validator.Validate(out[i]).Errors))
		}
		return out
	default:
		return value
	}
}
