package rules_test

import (
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestTemplatesHaveALimit(t *testing.T) {
	nested := func(levels int) map[string]string {
		return map[string]string{"k": strings.Repeat("{{if 1}}", levels) + strings.Repeat("{{end}}", levels)}
	}
	deepest := rules.MaxTemplateBytes / len("{{if 1}}{{end}}")
	if err := (rules.Rule{Alert: "a", Annotations: nested(deepest)}).ValidateFields(); err != nil {
		t.Errorf("a template within the limit is refused: %v", err)
	}
	for field, r := range map[string]rules.Rule{
		"annotations.k": {Alert: "a", Annotations: nested(deepest + 1)},
		"labels.k":      {Alert: "a", Labels: nested(deepest + 1)},
	} {
		want := field + ": is 262155 bytes long, and the limit is 256 KiB"
		if err := r.ValidateFields(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %q, have %v", want, err)
		}
	}
}
