package routing

import (
	html "html/template"
	"maps"
	"slices"
	"strings"
	"testing"
	text "text/template"

	"github.com/prometheus/alertmanager/template"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

func TestEveryTemplateOfAlertmanagersIsBuiltIn(t *testing.T) {
	var loaded *text.Template
	if _, err := template.FromGlobs(nil, func(t *text.Template, _ *html.Template) { loaded = t }); err != nil {
		t.Fatal(err)
	}
	if len(loaded.Templates()) < 50 {
		t.Fatalf("Alertmanager has only %s", loaded.DefinedTemplates())
	}
	for _, one := range loaded.Templates() {
		if one.Name() != "" && !IsBuiltIn(one.Name()) {
			t.Errorf("a team could redefine %q", one.Name())
		}
	}
	same(t, IsBuiltIn("payments.default.title") || IsBuiltIn("default.tmpl"), false)
}

func TestDefinitions(t *testing.T) {
	for source, want := range map[string][]string{
		`{{- define "a" -}}1{{ end }}{{/* {{ define "no" }} */}}`:    {"a", "file"},
		"{{define `a`}}{{ block \"\\x62\" . }}2{{ end }}{{ end }}":   {"a", "b", "file"},
		`{{ define "a" }}{{ print "{{ define \"no\" }}" }}{{ end }}`: {"a", "file"},
		`{{ define "a" }}{{ broken`:                                  {"a", "file"},
		`{{ define "a" }}` + strings.Repeat("{{ if 1 }}", 30_000):    {"a", "file"},
	} {
		same(t, slices.Sorted(maps.Keys(Template{Name: "file", Text: source}.Definitions())), want)
	}
}

// The first release knows neither kind. It keeps a marker of an unknown kind only directly
// under the root, and this provider reads unknown kinds by the same code.
func TestAProviderThatLacksTheKindsKeepsTheirMarks(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		doc, _ := Read(s.Config).ApplyAll([]Claim{
			claim("eu", "rule", WantInhibition(Inhibition{Name: "shop/rule", Source: team("a", "").Matchers})),
			claim("eu", "file", WantTemplate(Template{Name: "file", Text: "text"})),
		})
		unknown := strings.NewReplacer("key="+InhibitionKind, "key=Later", "key="+TemplateKind, "key=Latest")
		var markers []Route
		for _, r := range doc.Config().Root.Routes {
			if mark, ok := r.markText(); ok {
				markers = append(markers, marker(unknown.Replace(mark)))
			}
		}
		same(t, len(markers), 2)
		s.Root = new(s.Root.with(markers...))
		before := *s.Root

		s.expect(claim("us", "policy", adopt(WantRoot(Route{Receiver: "dba"}))), ownership.Live)
		s.expect(claim("us", "hook", WantReceiver(hook("new"))), ownership.Live)
		s.expect(claim("us", "route", WantBranch("shop/a", "", team("a", "new"), 1)), ownership.Live)
		for _, name := range []string{"route", "hook", "policy"} {
			s.ensure(claim("us", name))
		}
		same(t, sameTree(*s.Root, before), true)
	})
}
