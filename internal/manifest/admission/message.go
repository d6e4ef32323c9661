package admission

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// asProblem turns one of the API server's errors into a problem that says how to fix it.
func asProblem(d input.Doc, err *field.Error) input.Problem {
	path := strings.TrimPrefix(strings.TrimPrefix(err.Field, "<nil>"), ".")
	problem := func(format string, args ...any) input.Problem { return d.Problem(input.Error, path, format, args...) }
	detail := err.Detail
	if _, after, ok := strings.Cut(detail, " in body "); ok {
		detail = after
	}
	value := d.Text(path)

	switch {
	case err.Type == field.ErrorTypeRequired:
		return problem("is required; add it")
	case err.Type == field.ErrorTypeDuplicate:
		return problem("repeats an earlier entry; merge them, or rename one")
	case err.Type == field.ErrorTypeNotSupported:
		return problem("is %q; use one of %s", value, strings.TrimPrefix(detail, "supported values: "))
	case strings.Contains(detail, "should match") && strings.Contains(detail, "[0-9]+ms"):
		return problem("is %q; write a duration as in 30s, 5m, 1h30m or 30d", value)
	case path == "metadata.name" && strings.Contains(detail, "RFC 1123"):
		return problem("is %q; use lower-case letters, digits, - and ., and put any other name in the annotation "+
			"crossplane.io/external-name", value)
	default:
		return problem("%s", detail)
	}
}
