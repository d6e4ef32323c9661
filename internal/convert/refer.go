package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

func (c *converter) namespaceOf(d input.Doc) string {
	return cmp.Or(d.Text("metadata.namespace"), c.Namespace)
}

// all gives the documents of a kind that pass a test.
func (c *converter) all(kind string, test func(input.Doc) bool) []input.Doc {
	var out []input.Doc
	for _, d := range c.docs {
		if strings.EqualFold(d.Text("kind"), kind) && test(d) {
			out = append(out, d)
		}
	}
	return out
}

// named gives the documents that a name can mean from the unit's own: those in
// its namespace, or else those that have none.
func (u unit) named(kind, name string) []input.Doc {
	docs := u.all(kind, func(d input.Doc) bool { return name != "" && d.Text("metadata.name") == name })
	if own := slices.DeleteFunc(slices.Clone(docs), func(d input.Doc) bool { return u.namespaceOf(d) != u.namespaceOf(u.doc) }); len(own) > 0 {
		return own
	}
	return slices.DeleteFunc(docs, func(d input.Doc) bool { return d.Text("metadata.namespace") != "" })
}

func (c *converter) use(docs []input.Doc) {
	for _, d := range docs {
		c.used[d] = true
	}
}

// one draws on the document that a field leads to. Several fail the unit.
func (u unit) one(field string, docs []input.Doc) (input.Doc, bool) {
	if len(docs) == 0 {
		return input.Doc{}, false
	}
	if u.use(docs); len(docs) > 1 {
		a, b := docs[0], docs[1]
		u.fail(field, "could mean the %s at %s:%d or that at %s:%d; remove one, or convert them apart", a.Text("kind"), a.File, a.Node.Line, b.File, b.Node.Line)
	}
	return docs[0], true
}
