package routing

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// This file has what follows from all template files sharing one set of names.

const definitionPrefix = "template "

// DefinitionName is the name by which a receiver needs something that a template file defines.
func DefinitionName(name string) string { return definitionPrefix + strconv.Quote(name) }

func isDefinitionName(name string) bool { return strings.HasPrefix(name, definitionPrefix+`"`) }

// readTemplates records the template files. It must come before the receivers that call them.
func (d *Document) readTemplates() {
	d.definitions = map[string]string{}
	for _, t := range d.config.Templates {
		c := templateContent(t)
		if !t.Unloaded {
			defined := t.Definitions()
			maps.Copy(d.definitions, defined)
			for _, name := range slices.Sorted(maps.Keys(defined)) {
				c.Names = append(c.Names, DefinitionName(name))
			}
		}
		d.add(ownership.Key{Kind: TemplateKind, Name: t.Name}, c, ownership.Unmarked)
	}
}

// withCalls gives a receiver's content with the definitions that it needs. It can do
// without a file that only replaces a built-in one.
func (d Document) withCalls(c content) content {
	c.Needs = nil
	for _, name := range Reached(c.Body.Receiver.Calls(), d.definitions) {
		if !IsBuiltIn(name) {
			c.Needs = append(c.Needs, DefinitionName(name))
		}
	}
	return c
}

// Undefined lists the templates that a receiver calls, and that the backend is known to lack.
// The integrations that call them fail at every notification.
func (d Document) Undefined(receiver string) []string {
	i := slices.IndexFunc(d.config.Receivers, func(r Receiver) bool { return r.Name == receiver })
	if i < 0 || d.config.UnseenTemplates {
		return nil
	}
	return slices.DeleteFunc(Reached(d.config.Receivers[i].Calls(), d.definitions), func(name string) bool {
		return IsBuiltIn(name) || d.names[DefinitionName(name)]
	})
}

// A Redefinition is a name that a wanted template defines, and another file too.
type Redefinition struct{ Name, File string }

func (r Redefinition) String() string {
	return fmt.Sprintf("defines %q, as the template file %q does, and a tenant has one definition of each name; "+
		"give it another name, or remove it from that file", r.Name, r.File)
}

// redefinitions compares a wanted template with the other files. One of the same Kubernetes
// namespace may have the very same definition, or a file could never be renamed.
func redefinitions(owned ownership.Document[Body], want Template, namespace string) (out []Redefinition) {
	defined := want.Definitions()
	compare := func(other *Template, mayRepeat bool) {
		if other == nil || other.Unloaded || other.Name == want.Name {
			return
		}
		theirs := other.Definitions()
		for _, name := range slices.Sorted(maps.Keys(defined)) {
			if body, both := theirs[name]; both && (!mayRepeat || body != defined[name]) {
				out = append(out, Redefinition{Name: name, File: other.Name})
			}
		}
	}
	for _, s := range owned.Shares {
		holders := s.Mark.Holders
		compare(s.Content.Body.Template, len(holders) == 0 || holders[0].Object.Namespace == namespace)
	}
	for _, f := range owned.Foreign {
		compare(f.Content.Body.Template, false)
	}
	return out
}

// needed reports whether other content refers to a share. A definition does not count
// if a template that somebody holds has it too.
func (d Document) needed(s Share) bool {
	definedElsewhere := func(name string) bool {
		return isDefinitionName(name) && slices.ContainsFunc(d.owned.Shares, func(o Share) bool {
			t := o.Content.Body.Template
			return t != nil && !t.Unloaded && o.Key != s.Key && len(o.Mark.Holders) > 0 && defines(*t, name)
		})
	}
	return slices.ContainsFunc(s.Content.Names, func(name string) bool {
		return d.anyContent(func(c content) bool { return slices.Contains(c.Needs, name) }) && !definedElsewhere(name)
	})
}

func defines(t Template, definitionName string) bool {
	for name := range t.Definitions() {
		if DefinitionName(name) == definitionName {
			return true
		}
	}
	return false
}

// withoutReplacedTemplates gives the shares without the templates that nobody holds, and that
// were kept for definitions which have moved to another file, or are no longer called.
func (d Document) withoutReplacedTemplates() []Share {
	replaced := func(s Share) bool {
		return s.Content.Body.Template != nil && s.Mark.Empty() && d.marks[s.Key].damaged == "" && !d.needed(s)
	}
	if !slices.ContainsFunc(d.owned.Shares, replaced) {
		return d.owned.Shares
	}
	return slices.DeleteFunc(slices.Clone(d.owned.Shares), replaced)
}
