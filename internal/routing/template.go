package routing

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	text "text/template"
	"text/template/parse"

	"github.com/prometheus/alertmanager/template"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Template is a file of Go templates, which Grafana calls a template group. What it
// defines has one name in the whole tenant, whichever file it is in.
type Template struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Unloaded is set, on what was read, if the backend has the file and does not load it.
	Unloaded bool `json:"-"`
	// Version is Grafana's, on what was read.
	Version string `json:"-"`
	// Provenance is set if Grafana provisions it from elsewhere, such as a file.
	Provenance string `json:"-"`
}

const quotedName = `("(?:[^"\\\n]|\\.)*"|` + "`[^`]*`)"

var (
	defineAction = regexp.MustCompile(`\{\{-?\s*(?:define|block)\s*` + quotedName)
	callAction   = regexp.MustCompile(`\{\{-?\s*template\s*` + quotedName)
	// builtIn matches the names of the templates that come with Alertmanager, Mimir and Grafana.
	builtIn = regexp.MustCompile(`^(__|default\.(title|message)$|(` +
		strings.Join(alertmanagerTypes(), "|") + `|teams)\.default\.)`)
)

// IsBuiltIn reports whether a name is of the sort that the backends define themselves.
func IsBuiltIn(definition string) bool { return builtIn.MatchString(definition) }

func namesIn(action *regexp.Regexp, source string) (names []string) {
	for _, match := range action.FindAllStringSubmatch(source, -1) {
		if name, err := strconv.Unquote(match[1]); err == nil {
			names = append(names, name)
		}
	}
	return names
}

// Definitions gives the body of all that the file defines, by name. The file's own name is
// one of them, for the text outside any define. A file that does not parse gives the names
// that it seems to define, without bodies.
func (t Template) Definitions() map[string]string {
	const outside = "\x00"
	out, trees := map[string]string{t.Name: ""}, map[string]*parse.Tree{}
	parser := parse.New(outside)
	parser.Mode = parse.SkipFuncCheck
	if len(t.Text) <= rules.MaxTemplateBytes {
		if _, err := parser.Parse(t.Text, "", "", trees); err == nil {
			if top := trees[outside]; top != nil && !parse.IsEmptyTree(top.Root) {
				out[t.Name] = top.Root.String()
			}
			delete(trees, outside)
			for name, tree := range trees {
				out[name] = tree.Root.String()
			}
			return out
		}
	}
	for _, name := range namesIn(defineAction, t.Text) {
		out[name] = ""
	}
	return out
}

// TemplateCalls lists the templates that a setting calls by name, at any depth.
func TemplateCalls(setting any) (names []string) {
	switch setting := setting.(type) {
	case string:
		if strings.Contains(setting, "template") {
			return namesIn(callAction, setting)
		}
	case []any:
		for _, item := range setting {
			names = append(names, TemplateCalls(item)...)
		}
	case Settings:
		for _, value := range setting {
			names = append(names, TemplateCalls(value)...)
		}
	}
	return names
}

// Calls lists the templates that the receiver's settings call.
func (r Receiver) Calls() (names []string) {
	for _, in := range r.Integrations {
		names = append(names, TemplateCalls(in.Settings)...)
	}
	return names
}

// Reached lists the called names, and those that their definitions call in turn. It is sorted.
func Reached(calls []string, definitions map[string]string) []string {
	seen := map[string]bool{}
	for queue := slices.Clone(calls); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]], queue = true, append(queue, TemplateCalls(definitions[queue[0]])...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// serverFunctions are those that Mimir and Grafana add to Alertmanager's.
var serverFunctions = map[Dialect][]string{
	Alertmanager: {"tenantID", "grafanaExploreURL", "queryFromGeneratorURL"},
	Grafana:      {"coll", "data", "time", "tmpl"},
}

// ForDialect checks a template, and gives it as the backend stores it.
func (t Template) ForDialect(d Dialect) (Template, error) {
	const field = "template"
	if err := rules.ValidateTemplateSize(field, t.Text); err != nil {
		return t, err
	}
	if strings.TrimSpace(t.Text) == "" {
		return t, problem.Invalid(field, `is empty; write it as in {{ define "payments.title" }}text{{ end }}`)
	}
	// Alertmanager parses a file under its name, which it must then not define too.
	parser := text.New(t.Name)
	if d == Grafana {
		parser = text.New("")
	}
	parser.Funcs(text.FuncMap(template.DefaultFuncs))
	for _, name := range serverFunctions[d] {
		parser.Funcs(text.FuncMap{name: fmt.Sprint})
	}
	if _, err := parser.Parse(t.Text); err != nil {
		return t, problem.Invalid(field, "does not parse (line %s); correct it",
			strings.TrimPrefix(err.Error(), "template: "+parser.Name()+":"))
	}
	if d == Grafana {
		// Grafana would make both changes itself, and the text would never look as wanted.
		if t.Text = strings.TrimSpace(t.Text); !grafanaDefine.MatchString(t.Text) {
			t.Text = fmt.Sprintf("{{ define %q }}%s{{ end }}", t.Name, t.Text)
		}
	}
	return t, nil
}

var grafanaDefine = regexp.MustCompile(`\{\{-?\s*define`)

// ValidateTemplateName checks what ValidateName does not. In an Alertmanager, the name is
// that of a file, and also a pattern that must match only that file.
func ValidateTemplateName(field, name string, d Dialect) error {
	if name == "." || name == ".." || d == Alertmanager && strings.ContainsAny(name, `/\*?[`) {
		return problem.Invalid(field, `gives the file name %q; use one without / \ * ? and [`, name)
	}
	return nil
}
