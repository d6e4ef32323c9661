package rules

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/rulefmt"
	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// Validate applies Prometheus's checks to a rule that a user wrote.
func (r Rule) Validate() error {
	if strings.TrimSpace(r.Expr) == "" {
		return problem.Invalid("expr", "is empty; give a PromQL expression")
	}
	expr, err := ParseInput(r.Expr)
	if err != nil {
		return problem.Invalid("expr", "%v", err)
	}
	if t := expr.Type(); t != "vector" && t != "scalar" {
		return problem.Invalid("expr", "gives a %s, which the ruler cannot evaluate; make it an instant vector", t)
	}
	return r.ValidateFields()
}

// MaxTemplateBytes is the limit for a label, an annotation or a notification
// template. Go's template parser has no limit on nesting, and a few megabytes of
// nested actions overflow the stack, here and in the backend.
const MaxTemplateBytes = 256 << 10

// ValidateTemplateSize checks text before it is parsed as a template.
func ValidateTemplateSize(field, text string) error {
	if len(text) > MaxTemplateBytes {
		return problem.Invalid(field, "is %d bytes long, and the limit is %d KiB; shorten it, or link to the long text",
			len(text), MaxTemplateBytes>>10)
	}
	return nil
}

// ValidateFields checks all of a rule but its expression.
func (r Rule) ValidateFields() error {
	check := func(field string, rule rulefmt.Rule) error {
		for _, texts := range []map[string]string{rule.Labels, rule.Annotations} {
			for _, text := range texts {
				if err := ValidateTemplateSize(field, text); err != nil {
					return err
				}
			}
		}
		rule.Record, rule.Alert, rule.Expr = r.Record, r.Alert, "1"
		if errs := rule.Validate(rulefmt.RuleNode{}, model.UTF8Validation, PromQL); len(errs) > 0 {
			return problem.Invalid(field, "%v; correct it as for a Prometheus rule file", errs[0].Unwrap())
		}
		return nil
	}
	if err := check("", rulefmt.Rule{For: r.For, KeepFiringFor: r.KeepFiringFor}); err != nil {
		return err
	}
	// One entry at a time, so that the same fault always gives the same text.
	for _, k := range slices.Sorted(maps.Keys(r.Labels)) {
		if isPlain(k, r.Labels[k]) {
			continue
		}
		one := rulefmt.Rule{Labels: map[string]string{k: r.Labels[k]}}
		if err := cmp.Or(check("labels."+k, one), survivesYAML("labels."+k, r.Labels[k])); err != nil {
			return err
		}
	}
	for _, k := range slices.Sorted(maps.Keys(r.Annotations)) {
		one := rulefmt.Rule{Annotations: map[string]string{k: r.Annotations[k]}}
		if err := cmp.Or(check("annotations."+k, one), survivesYAML("annotations."+k, r.Annotations[k])); err != nil {
			return err
		}
	}
	return nil
}

// isPlain reports whether a label is certainly valid. Prometheus's check sets up a
// template for each value, which is slow when there are thousands of SLOs.
func isPlain(name, value string) bool {
	return name != model.MetricNameLabel && model.LegacyValidation.IsValidLabelName(name) &&
		len(value) <= MaxTemplateBytes && utf8.ValidString(value) && !strings.ContainsAny(value, "{\n")
}

// survivesYAML refuses text that a ruler's YAML library writes wrongly. The
// ruler saves each tenant's rules with it, and one unreadable file stops the
// whole tenant from loading (https://github.com/grafana/mimir/issues/6763).
func survivesYAML(field, text string) error {
	if !strings.Contains(text, "\n") {
		return nil
	}
	in := []Group{{Rules: []Rule{{Annotations: map[string]string{"k": text}}}}}
	var out []Group
	b, err := yaml.Marshal(in)
	if err != nil || yaml.Unmarshal(b, &out) != nil || !in[0].Identical(out[0]) {
		return problem.Invalid(field,
			"has several lines and starts with white space, which rulers cannot store; remove the leading white space")
	}
	return nil
}

// MaxNameBytes is the longest name that every ruler's store can hold.
const MaxNameBytes = 180

// ValidateName checks the name of a ruler namespace or group.
func ValidateName(field, name string) error {
	switch {
	case name == "" || len(name) > MaxNameBytes:
		return problem.Invalid(field, "gives a name of %d bytes; use 1 to %d", len(name), MaxNameBytes)
	case strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl):
		return problem.Invalid(field, "gives the name %q; remove its control characters and outer white space", name)
	case slices.ContainsFunc(strings.Split(name, "/"), func(s string) bool { return s == "" || s == "." || s == ".." }):
		return problem.Invalid(field,
			"gives the name %q, which rulers read as a path; remove its slashes and dots", name)
	}
	return nil
}

// maxFileNameBytes is the longest name of a file on Linux.
const maxFileNameBytes = 255

// ValidateFileName checks a namespace for a ruler that saves each namespace to a
// file of that name, escaped as in a URL. Such a ruler accepts a name that is too
// long for a file, and from then on loads no change to any of the tenant's rules.
// Groups need no such check, since their names are only inside the file.
func ValidateFileName(field, namespace string) error {
	if n := len(url.PathEscape(namespace)); n > maxFileNameBytes {
		return problem.Invalid(field,
			"gives the ruler namespace %q, whose file name in the ruler would have %d bytes, and the limit is %d; "+
				"shorten it, or use ASCII letters and digits, since most other bytes count three times",
			namespace, n, maxFileNameBytes)
	}
	return nil
}
