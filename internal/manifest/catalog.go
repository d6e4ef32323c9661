package manifest

import (
	"context"
	"slices"

	"github.com/provider-slo/provider-slo/internal/desired"
)

// A Catalog is a desired.Catalog in memory.
type Catalog map[desired.Query][]desired.Object

// NewCatalog indexes objects.
func NewCatalog(objects []desired.Object) Catalog {
	c := Catalog{}
	for _, o := range objects {
		all := desired.Query{Kind: o.KindName(), Namespace: o.GetNamespace()}
		byName, byExternalName := all, all
		byName.Name, byExternalName.ExternalName = o.GetName(), desired.ExternalName(o)
		for _, q := range []desired.Query{all, byName, byExternalName} {
			c[q] = append(c[q], o)
		}
	}
	return c
}

// Find implements desired.Catalog.
func (c Catalog) Find(_ context.Context, q desired.Query) ([]desired.Object, error) {
	return slices.Clone(c[q]), nil
}

// Objects lists the set's objects of one type.
func Objects[T any](b *Set) []T {
	var out []T
	for _, it := range b.Items {
		if o, ok := it.Object.(T); ok {
			out = append(out, o)
		}
	}
	return out
}
