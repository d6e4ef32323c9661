package alertmanager

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/routing"
)

func TestTheConfigurationLoadsExactlyItsTemplates(t *testing.T) {
	const rest = "route: {receiver: a}\nreceivers: [{name: a}]\n"
	for name, c := range map[string]struct{ dir, before, with string }{
		"no section":         {"", "", "templates:\n  - \"a.tmpl\"\n"},
		"a pattern covers":   {"", "templates: ['*.tmpl']\n", "templates: ['*.tmpl']\n"},
		"another file":       {"", "templates:\n  - b\n", "templates:\n  - b\n  - \"a.tmpl\"\n"},
		"a folder":           {"/etc/am", "", "templates:\n  - \"/etc/am/a.tmpl\"\n"},
		"a relative pattern": {"/etc/am", "templates:\n  - a*\n", "templates:\n  - a*\n  - \"/etc/am/a.tmpl\"\n"},
		"a folder's pattern": {"/etc/am", "templates: [/etc/am/*]\n", "templates: [/etc/am/*]\n"},
	} {
		file := routing.Template{Name: "a.tmpl", Text: "text"}
		with, err := File{Config: rest + c.before, TemplateDir: c.dir}.Edit(
			routing.Change{PutTemplates: []routing.Template{file}})
		if err != nil {
			t.Fatal(err)
		}
		read, readErr := with.Read()
		without, err := with.Edit(routing.Change{DeleteTemplates: []string{file.Name}})
		diff := cmp.Diff([]string{rest + c.with, rest + c.before}, []string{with.Config, without.Config}) +
			cmp.Diff([]routing.Template{file}, read.Templates)
		if diff != "" || err != nil || readErr != nil || read.UnseenTemplates || len(without.Templates) > 0 {
			t.Errorf("%s: %v %v %+v\n%s", name, err, readErr, without, diff)
		}
	}
	read, err := File{Config: rest + "templates: [/other/*]", Templates: map[string]string{"a": "text"}}.Read()
	if err != nil || !read.Templates[0].Unloaded || !read.UnseenTemplates {
		t.Errorf("got %+v: %v", read, err)
	}
}

func TestOtherInhibitRulesAreKeptAsWritten(t *testing.T) {
	const kept = "  - {source_match_re: {a: b|c}, target_match: {d: 1}, later: true} # Why.\n"
	file := File{Config: "route: {receiver: a}\ninhibit_rules:\n" + kept + "  - {name: mine, equal: [a]}\n  - {}\n"}
	read, err := file.Read()
	if err != nil {
		t.Fatal(err)
	}
	adopted := read.Inhibitions[1]
	adopted.Name = "shop/mine"
	file, err = file.Edit(routing.Change{
		PutInhibitions: []routing.Inhibition{adopted}, DeleteInhibitions: []string{read.Inhibitions[2].ID},
	})
	const ours = "  - source_matchers:\n      - provider_slo!=\"InhibitRule~shop/mine\"\n" +
		"    equal: [a]\n    name: mine\n"
	if err != nil || !strings.HasSuffix(file.Config, kept+ours) {
		t.Errorf("got %s: %v", file.Config, err)
	}
	if got, want := read.Inhibitions[0].String(), `from {a=~"b|c"} to {d="1"}`; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}
