// Package manual writes the tables of fields on the manual's reference pages, from the CRDs.
// Its tests check the manual as a whole.
package manual

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/platform"
	"github.com/provider-slo/provider-slo/package/provider"
)

// Marker begins the part of a reference page that is generated.
const Marker = "<!-- make generate writes the rest of this page from the CRD. Edit the field's comment instead. -->"

// Sections gives the generated part of each reference page, by the page's file name.
func Sections() (map[string]string, error) {
	crds, err := platform.CRDs()
	if err != nil {
		return nil, err
	}
	files, _ := fs.Glob(provider.CRDs, "crds/*.yaml") // The pattern is valid.
	for _, name := range files {
		text, err := provider.CRDs.ReadFile(name)
		crd := &extv1.CustomResourceDefinition{}
		if err = cmp.Or(err, yaml.Unmarshal(text, crd)); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, err)
		}
		crds = append(crds, crd)
	}
	out := map[string]string{}
	for _, crd := range crds {
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
		spec, status := root["spec"], root["status"]
		switch _, managed := spec.Properties["forProvider"]; {
		case managed:
			out[strings.ToLower(crd.Spec.Names.Kind)+".md"] = section(
				"These are under `spec.forProvider`. Beside it, `spec.providerConfigRef` names the "+
					"[provider config](provider-config.md), and `spec.managementPolicies` is Crossplane's.",
				table(spec.Properties["forProvider"]),
				"These are under `status.atProvider`. See also [the conditions](conditions.md).",
				table(status.Properties["atProvider"]))
		case crd.Spec.Names.Kind == v1alpha1.ClusterProviderConfigKind:
			out["provider-config.md"] = section("These are under `spec`.", table(spec),
				"These are under `status`.", table(status))
		case crd.Spec.Names.Kind == platform.CompositeKind:
			// An entry's other fields are on the SLO's page.
			maps.DeleteFunc(spec.Properties["slos"].Items.Schema.Properties,
				func(name string, _ extv1.JSONSchemaProps) bool { return name != "name" })
			out["composition.md"] = section("These are under `spec`, beside Crossplane's own.", table(spec),
				"These are under `status`.", table(status))
		}
	}
	return out, nil
}

func section(aboutFields, fields, aboutStatus, status string) string {
	return fmt.Sprintf("%s\n\n## Fields\n\n%s\n\n%s\n## Status\n\n%s\n\n%s",
		Marker, aboutFields, fields, aboutStatus, status)
}

// Update gives a page with its generated part replaced, or added.
func Update(page, section string) string {
	written, _, _ := strings.Cut(page, Marker)
	return strings.TrimRight(written, "\n") + "\n\n" + section
}

// leftOut are Crossplane's fields, which its own manual explains.
var leftOut = []string{"crossplane", "conditions"}

// mainFields say what an object is about. They come first, and all others by name.
var mainFields = []string{
	"target", "window", "calendar", "indicator", "ratio", "latency", "probe", "query", "page", "ticket",
	"cluster", "ruler", "url", "flavor", "slos", "route", "receiver", "receiverRef", "matchers", "integrations", "type",
	"intervals", "template", "sourceMatchers", "targetMatchers", "selector", "period", "start", "duration",
	"name", "groups", "rules", "record", "alert", "expr", "op", "value", "short", "long", "budgetRemaining", "burnRate",
}

func mainFirst(a, b string) int {
	// As an unsigned number, the index of any other field is the largest.
	rank := func(name string) uint { return uint(slices.Index(mainFields, name)) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// A tabler lists the fields of one schema.
type tabler struct {
	rows strings.Builder
	// listed has the objects whose fields have rows, so that an equal one can refer to them.
	listed []listedObject
}

type listedObject struct {
	path   string
	fields map[string]extv1.JSONSchemaProps
}

func table(s extv1.JSONSchemaProps) string {
	var t tabler
	t.add("", s)
	return "| Field | Type | Meaning |\n|---|---|---|\n" + t.rows.String()
}

func (t *tabler) add(prefix string, parent extv1.JSONSchemaProps) {
	for _, name := range slices.SortedFunc(maps.Keys(parent.Properties), mainFirst) {
		if prefix == "" && slices.Contains(leftOut, name) {
			continue
		}
		s, path := parent.Properties[name], prefix+name
		inner, below := s, path+"."
		if s.Items != nil {
			inner, below = *s.Items.Schema, path+"[]."
		} else if more := s.AdditionalProperties; more != nil && more.Schema != nil {
			inner, below = *more.Schema, path+".*."
		}
		meaning, expands := t.describe(path, s, inner)
		kind := typeName(s)
		if slices.Contains(parent.Required, name) {
			kind += ", required"
		}
		fmt.Fprintf(&t.rows, "| `%s` | %s | %s |\n", path, kind, meaning)
		if expands {
			t.listed = append(t.listed, listedObject{path, inner.Properties})
			t.add(below, inner)
		}
	}
}

var asText = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "$", `\$`)

// describe gives a field's meaning, and says whether the fields inside it need rows of their own.
func (t *tabler) describe(path string, s, inner extv1.JSONSchemaProps) (meaning string, expands bool) {
	meaning = asText.Replace(strings.Join(strings.Fields(s.Description), " "))
	if s.Default != nil && string(s.Default.Raw) != "{}" {
		meaning += fmt.Sprintf(" Default: `%s`.", strings.Trim(string(s.Default.Raw), `"`))
	}
	same := slices.IndexFunc(t.listed, func(o listedObject) bool {
		return reflect.DeepEqual(o.fields, inner.Properties)
	})
	_, isCrossplanes := inner.Properties["policy"]
	switch {
	case strings.HasSuffix(path, ".routes") && len(inner.Properties) > 0:
		return meaning + " Each has the fields of `" + strings.TrimSuffix(path, ".routes") + "`.", false
	case len(inner.Properties) == 0, strings.HasPrefix(path, "placement"):
		// A placement's fields are the provider's own notes.
		return meaning, false
	case isCrossplanes && strings.HasSuffix(path, "Ref"):
		return meaning + " Write `{name: NAME}`.", false
	case isCrossplanes:
		return meaning + " Write `{matchLabels: {KEY: VALUE}}`.", false
	case inner.Properties["matchExpressions"].Type != "":
		return meaning + " It is a Kubernetes label selector, with `matchLabels` or `matchExpressions`.", false
	case same >= 0:
		return meaning + " It has the fields of `" + t.listed[same].path + "`.", false
	}
	return meaning, true
}

// isDuration recognises the pattern of v1alpha1.Duration.
func isDuration(s extv1.JSONSchemaProps) bool { return strings.Contains(s.Pattern, "ms") }

func typeName(s extv1.JSONSchemaProps) string {
	var choices []string
	for _, value := range s.Enum {
		choices = append(choices, "`"+strings.Trim(string(value.Raw), `"`)+"`")
	}
	switch {
	case len(choices) > 0:
		return strings.Join(choices, ", ")
	case s.Type == "array":
		return "list"
	case s.Format == "date-time":
		return "time"
	case isDuration(s), slices.ContainsFunc(s.AllOf, isDuration):
		return "duration"
	case s.Type == "string" || s.XIntOrString:
		return "text"
	case s.AdditionalProperties != nil || s.Type == "":
		return "map"
	}
	return s.Type
}
