package convert

import (
	"cmp"
	"strings"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func (c *converter) namespaceOf(d input.Doc) string {
	return cmp.Or(d.Text("metadata.namespace"), c.Namespace)
}

type kindAndName struct{ kind, name string }

func index(docs []input.Doc) (byKind map[string][]input.Doc, byName map[kindAndName][]input.Doc) {
	byKind, byName = map[string][]input.Doc{}, map[kindAndName][]input.Doc{}
	for _, d := range docs {
		kind := strings.ToLower(d.Text("kind"))
		byKind[kind] = append(byKind[kind], d)
		if name := d.Text("metadata.name"); name != "" {
			byName[kindAndName{kind, name}] = append(byName[kindAndName{kind, name}], d)
		}
	}
	return byKind, byName
}

// ofKind gives the documents of a kind. The caller must not change the result.
func (c *converter) ofKind(kind string) []input.Doc { return c.byKind[strings.ToLower(kind)] }

// all gives the documents of a kind for which the test is true.
func (c *converter) all(kind string, test func(input.Doc) bool) []input.Doc {
	var out []input.Doc
	for _, d := range c.ofKind(kind) {
		if test(d) {
			out = append(out, d)
		}
	}
	return out
}

// named gives the documents of a kind and name in the current document's namespace. If there are
// none, it gives those that have no namespace.
func (u unitBuilder) named(kind, name string) []input.Doc {
	var own, withoutNamespace []input.Doc
	namespace := u.namespaceOf(u.doc)
	for _, d := range u.byName[kindAndName{strings.ToLower(kind), name}] {
		if u.namespaceOf(d) == namespace {
			own = append(own, d)
		} else if d.Text("metadata.namespace") == "" {
			withoutNamespace = append(withoutNamespace, d)
		}
	}
	if len(own) > 0 {
		return own
	}
	return withoutNamespace
}

func (c *converter) use(docs []input.Doc) {
	for _, d := range docs {
		c.used[d] = true
	}
}

// useOne gives the document that a field refers to, and marks it as used. If there are several
// candidates, the unit fails.
func (u unitBuilder) useOne(field string, docs []input.Doc) (input.Doc, bool) {
	if len(docs) == 0 {
		return input.Doc{}, false
	}
	if u.use(docs); len(docs) > 1 {
		a, b := docs[0], docs[1]
		u.fail(field, "could mean the %s at %s:%d or that at %s:%d; remove one, or convert them apart", a.Text("kind"),
			a.File, a.Node.Line, b.File, b.Node.Line)
	}
	return docs[0], true
}
