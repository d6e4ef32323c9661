package convert

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A TemplateFile is a file that an alertmanager.yml names under templates.
type TemplateFile struct {
	// Path tells files apart. Its last part is the file's name.
	Path string
	Text string
}

// alertmanagerTemplates adds the files that a configuration loads, and gives all that they
// define. wrapper is the document that has the configuration as text, or else the configuration.
func (u unitBuilder) alertmanagerTemplates(patterns []string, wrapper input.Doc, source metadata) map[string]string {
	var files []foundTemplate
	for i, pattern := range patterns {
		at := u.in(input.Index("templates", i))
		found := at.templatesInInput(pattern, wrapper)
		if len(found) == 0 && u.FindTemplates != nil {
			var err error
			if found, err = u.FindTemplates(wrapper.File, pattern); err != nil {
				at.fail("", "%v", err)
			}
		}
		if len(found) == 0 && !at.failed {
			at.warn("", "matches no file beside this one or in the input, and is left out; "+
				"if there are templates, put them there")
		}
		for _, f := range found {
			// Alertmanager parses a file again for each pattern that matches it.
			files = slices.DeleteFunc(files, func(o foundTemplate) bool { return o.Path == f.Path })
			files = append(files, foundTemplate{f, at})
		}
	}
	return addTemplates(files, source)
}

type foundTemplate struct {
	TemplateFile
	at unitBuilder
}

// addTemplates adds files that are in the order in which Alertmanager loads them.
func addTemplates(files []foundTemplate, source metadata) (definitions map[string]string) {
	definitions = map[string]string{}
	// The last definition of a name counts, so go backwards. An empty one replaces no other.
	hasText := map[string]bool{}
	for _, f := range files {
		for name, body := range (routing.Template{Text: cleanText(f.Text)}).Definitions() {
			hasText[name] = hasText[name] || strings.TrimSpace(body) != ""
		}
	}
	overridden := func(name, body string) bool {
		_, later := definitions[name]
		return later || hasText[name] && strings.TrimSpace(body) == ""
	}
	var templates []routing.Template
	var from []unitBuilder
	for _, f := range slices.Backward(files) {
		t := routing.Template{Name: path.Base(f.Path), Text: cleanText(f.Text)}
		if slices.ContainsFunc(templates, func(o routing.Template) bool { return o.Name == t.Name }) {
			t.Name = slug(path.Dir(f.Path)) + "-" + t.Name
		}
		if !utf8.ValidString(t.Text) {
			f.at.fail("", "matches %s, which is not UTF-8 text; save it as that", f.Path)
			continue
		}
		if _, err := t.ForDialect(routing.Alertmanager); err != nil && strings.TrimSpace(t.Text) != "" {
			f.at.fail("", "matches %s, whose %v", f.Path, strings.Replace(err.Error(), ": ", " ", 1))
			continue
		}
		if t.Text = f.at.withoutOverridden(t, overridden); strings.TrimSpace(t.Text) == "" {
			f.at.warn("", "matches %s, which has no effect, and is left out", f.Path)
			continue
		}
		maps.Copy(definitions, t.Definitions())
		templates, from = append(templates, t), append(from, f.at)
	}
	for i, t := range slices.Backward(templates) {
		o := &v1alpha1.NotificationTemplate{
			ObjectMeta: from[i].namedMeta(v1alpha1.NotificationTemplateKind, t.Name, source),
		}
		from[i].addTemplate(o, v1alpha1.BackendAlertmanager, t.Text)
	}
	return definitions
}

func cleanText(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

func (u unitBuilder) addTemplate(o *v1alpha1.NotificationTemplate, backend v1alpha1.Backend, text string) {
	o.ForProvider = v1alpha1.NotificationTemplateParameters{RoutingOptions: u.options(backend), Template: text}
	u.add(v1alpha1.NotificationTemplateKind, o, nil)
}

// withoutOverridden gives a file's text without the definitions that other files replace.
func (u unitBuilder) withoutOverridden(t routing.Template, overridden func(name, body string) bool) string {
	var kept strings.Builder
	var dropped []string
	own := t.Definitions()
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if overridden(name, own[name]) {
			dropped = append(dropped, name)
		} else if name != t.Name || own[name] != "" {
			fmt.Fprintf(&kept, "{{ define %q }}%s{{ end }}\n", name, own[name])
		}
	}
	if len(dropped) == 0 {
		return t.Text
	}
	u.warn("", "matches %s, whose %q another file defines too, and Alertmanager takes that; "+
		"it is written without those, and without its comments", t.Name, dropped)
	return kept.String()
}

// templatesInInput looks in the document around the configuration, and in the ConfigMaps and
// Secrets that are named like the pattern's folder, as prometheus-operator mounts them.
func (u unitBuilder) templatesInInput(pattern string, wrapper input.Doc) (found []TemplateFile) {
	folder := path.Base(path.Dir(pattern))
	at := u.from(wrapper, "")
	for _, d := range slices.Concat(at.named("ConfigMap", folder), at.named("Secret", folder), []input.Doc{wrapper}) {
		stored := u.storedFiles(d)
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			matches, _ := path.Match(path.Base(pattern), name)
			if matches && !strings.HasSuffix(embeddedField(d), "."+name) {
				found = append(found, TemplateFile{path.Join(d.Text("metadata.name"), name), stored[name]})
			}
		}
		if len(found) > 0 {
			u.used[d] = true
			break
		}
	}
	return found
}

// storedFiles gives the files of a Secret, a ConfigMap, or a request to Mimir's or Cortex's API.
func (u unitBuilder) storedFiles(d input.Doc) map[string]string {
	out := map[string]string{}
	for _, field := range []string{"template_files", "data", "stringData"} {
		for key, value := range input.Entries(d.At(field)) {
			if out[key.Value] = value.Value; field == "data" && d.Text("kind") == "Secret" {
				text, err := base64.StdEncoding.DecodeString(value.Value)
				if out[key.Value] = string(text); err != nil {
					u.from(d, field).fail(key.Value, "is not base64; correct it, or move it to stringData")
				}
			}
		}
	}
	return out
}

// checkCalls reports the templates that the settings at this place call, and that no file defines.
func (u unitBuilder) checkCalls(settings *yaml.Node, definitions map[string]string) {
	var calls []string
	for n := range input.Values(settings) {
		calls = append(calls, routing.TemplateCalls(n.Value)...)
	}
	for _, name := range routing.Reached(calls, definitions) {
		switch _, defined := definitions[name]; {
		case defined || routing.IsBuiltIn(name):
		case u.Adopt:
			u.warn("", "calls the template %q, which no file in the input defines; the tenant keeps those that it has",
				name)
		default:
			u.failUnlessLossy("", "calls the template %q, which no file in the input defines, so its notifications "+
				"would fail; put that file beside this one, and name it under templates", name)
		}
	}
}
