package backendtest

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/routing"
)

func inhibition(name string, equal ...string) routing.Inhibition {
	return routing.Inhibition{
		Name: name, Equal: equal,
		Source: []routing.Matcher{{Name: "severity", Op: "=", Value: "critical"}},
		Target: []routing.Matcher{{Name: "team", Op: "=~", Value: `a\.b|say "hi", ok`}},
	}
}

// hasInhibitions checks the inhibitions in any order, and gives their IDs by name.
func (t tree) hasInhibitions(want ...routing.Inhibition) map[string]string {
	t.Helper()
	stored, ids := t.read().Inhibitions, map[string]string{}
	for _, in := range stored {
		ids[in.Name] = in.ID
	}
	texts := func(list []routing.Inhibition) (out []string) {
		for _, in := range list {
			out = append(out, in.Name+": "+in.String())
		}
		return slices.Sorted(slices.Values(out))
	}
	same(t.T, texts(want), texts(stored))
	return ids
}

func (s Router) inhibitionsLife(t tree) {
	t.fill()
	ours, theirs := inhibition("shop/a b", "slo"), inhibition("")
	same(t.T, s.NoInhibition, t.read().Unsupported[routing.InhibitionKind] != "")
	if s.NoInhibition {
		t.refuses(routing.Change{PutInhibitions: []routing.Inhibition{ours}})
		return
	}
	t.write(routing.Change{PutInhibitions: []routing.Inhibition{ours, theirs}})
	ours.ID, ours.Equal = t.hasInhibitions(ours, theirs)[ours.Name], []string{"slo", "cluster"}
	t.write(routing.Change{PutInhibitions: []routing.Inhibition{ours}})
	t.write(routing.Change{Root: root()})
	t.write(routing.Change{DeleteInhibitions: []string{t.hasInhibitions(ours, theirs)[ours.Name]}})
	t.hasInhibitions(theirs)
}

func templatesLife(t tree) {
	has := func(want ...routing.Template) {
		t.Helper()
		got := t.read().Templates
		for i := range got {
			got[i].Version = ""
		}
		same(t.T, want, got)
	}
	t.fill()
	a := routing.Template{Name: "a.tmpl", Text: "{{ define \"a\" }}\n\n  é: \"x\" \n{{ end }}"}
	b := routing.Template{Name: "b", Text: `{{ define "b" }}{{ .Status }}{{ end }}`}
	t.write(routing.Change{PutTemplates: []routing.Template{b, a}})
	has(a, b)
	a.Text = `{{ define "a" }}other{{ end }}`
	t.write(routing.Change{PutTemplates: []routing.Template{a}})
	t.write(routing.Change{Root: root()})
	has(a, b)
	t.write(routing.Change{DeleteTemplates: []string{a.Name}})
	has(b)
}
