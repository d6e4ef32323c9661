package desired

import (
	"context"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// Of gives the target of the link that has a Field.
func (l Links) Of(field string) Target { return l.targets[field] }

// refuseCircle refuses a link that leads back to the object, through others of its kind.
// Such a link counts as no use, or none of the objects could ever be deleted.
func refuseCircle(ctx context.Context, c Catalog, o Object, l v1alpha1.Link, target Object) error {
	seen := map[string]bool{}
	var wayBack func(from Object) []string
	wayBack = func(from Object) []string {
		if from.GetName() == o.GetName() {
			return []string{from.GetName()}
		}
		if seen[from.GetName()] {
			return nil
		}
		seen[from.GetName()] = true
		for _, next := range from.Links() {
			if next.Kind != o.KindName() {
				continue
			}
			// A link that cannot be followed closes no circle.
			if found, _ := candidates(ctx, c, from, next); len(found) > 0 {
				if way := wayBack(found[0]); way != nil {
					return slices.Insert(way, 0, from.GetName())
				}
			}
		}
		return nil
	}
	if l.Kind != o.KindName() {
		return nil
	}
	if way := wayBack(target); way != nil {
		return problem.Invalid(ForProvider+"."+l.Field, "closes a circle: %s uses %s; remove one of those parts",
			o.GetName(), strings.Join(way, ", which uses "))
	}
	return nil
}
