package plan

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// concerns notes that a write affects the objects that hold a share.
func (w *Write) concerns(m ownership.Mark) {
	for _, e := range m.Holders {
		w.Owners = append(w.Owners, e.Object.String())
	}
}

// concernsUsers notes the owners of a share whose content changes, and those of the
// shares that depend on it. Every route inherits from the root.
func concernsUsers[B ownership.Body[B]](w *Write, changed ownership.Share[B], all []ownership.Share[B]) {
	w.concerns(changed.Mark)
	for _, s := range all {
		needs := slices.ContainsFunc(s.Content.Needs, func(name string) bool {
			return slices.Contains(changed.Content.Names, name)
		})
		if needs || changed.Content.Permanent && s.Key.Kind == routing.BranchKind {
			w.concerns(s.Mark)
		}
	}
}

// keepOtherOwners takes the files' own objects out of each write's owners.
func (p *planner) keepOtherOwners(subjects []*subject) {
	own := map[string]bool{}
	for _, s := range subjects {
		own[desired.Holder(s.Object, "").Object.String()] = s.item != nil
	}
	for i, w := range p.Writes {
		p.Writes[i].Owners = slices.DeleteFunc(sorted(w.Owners), func(owner string) bool { return own[owner] })
	}
}
