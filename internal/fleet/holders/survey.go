// Package holders lists who holds what in the backends, and releases holders
// that have no object any more.
package holders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Place is one document in one backend: a rule group, or a tree.
type Place struct {
	Backend   string `json:"backend"`
	Namespace string `json:"namespace,omitempty"`
	Group     string `json:"group,omitempty"`
}

// Within names the place inside its backend.
func (p Place) Within() string {
	if p.Group == "" {
		return "routing"
	}
	return p.Namespace + "/" + p.Group
}

// A marked share is all that this package needs to know of one.
type marked struct {
	key  ownership.Key
	mark ownership.Mark
}

func marksOf[B ownership.Body[B]](shares []ownership.Share[B]) []marked {
	out := make([]marked, len(shares))
	for i, s := range shares {
		out[i] = marked{s.Key, s.Mark}
	}
	return out
}

// A departure is a holder's claim with nothing wanted.
type departure struct {
	holder ownership.Holder
	past   map[string]string
	keep   bool
}

// remains are a document after some departures.
type remains struct {
	shares []marked
	// unmarked has the keys of the shares whose content outlives their mark.
	unmarked []string
}

// note takes the shares that one departure leaves. stays tells whether the
// content of one that has gone is still there.
func note[B ownership.Body[B]](r *remains, before, after []ownership.Share[B], stays func(ownership.Share[B]) bool) {
	r.shares = marksOf(after)
	for _, s := range before {
		if _, ok := (ownership.Document[B]{Shares: after}).Share(s.Key); !ok && stays(s) {
			r.unmarked = append(r.unmarked, s.Key.String())
		}
	}
}

// A document is a group or a tree, as it was read.
type document struct {
	Place
	// shares are in the order in which they are to be released.
	shares []marked
	// without gives what would be left, and leave does it.
	without func([]departure) (remains, error)
	leave   func(context.Context, departure) error
}

// survey reads every backend of the configs once. With an error, it still gives
// the documents that it could read.
func survey(ctx context.Context, configs []live.Config, progress func(string)) ([]document, error) {
	// Of two configs for one backend, the one with a lock must open it.
	configs = slices.Concat(
		slices.DeleteFunc(slices.Clone(configs), func(c live.Config) bool { return c.Spec.Lock == nil }),
		slices.DeleteFunc(slices.Clone(configs), func(c live.Config) bool { return c.Spec.Lock != nil }),
	)
	var docs []document
	var errs []error
	rulers, trees := map[*live.Ruler]bool{}, map[*live.Tree]bool{}
	for _, cfg := range configs {
		progress("Reading the backends of " + cfg.Name)
		if cfg.Spec.Ruler.URL != "" {
			r, err := cfg.Ruler(ctx)
			if err == nil && !rulers[r] {
				var groups []document
				groups, err = groupsOf(ctx, r)
				docs, rulers[r] = append(docs, groups...), true
			}
			errs = append(errs, err)
		}
		for _, b := range cfg.Backends() {
			t, err := cfg.Tree(ctx, b)
			if err == nil && !trees[t] {
				var tree []document
				tree, err = treeOf(ctx, t)
				docs, trees[t] = append(docs, tree...), true
			}
			errs = append(errs, err)
		}
	}
	return docs, errors.Join(errs...)
}

func groupsOf(ctx context.Context, r *live.Ruler) ([]document, error) {
	groups, err := r.Client.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name, err)
	}
	claim := func(d departure) rules.Claim { return rules.Claim{Holder: d.holder, Past: d.past, Keep: d.keep} }
	var out []document
	for _, a := range live.Addresses(groups) {
		doc := rules.Read(groups[a])
		out = append(out, document{
			Place: Place{r.Name, a.Namespace, a.Group}, shares: marksOf(doc.Shares()),
			without: func(departures []departure) (left remains, _ error) {
				next := doc
				for _, d := range departures {
					plan, err := r.Tenant.Plan(a, next, claim(d))
					if err != nil {
						return remains{}, err
					}
					note(&left, next.Shares(), plan.Document.Shares(), func(rules.Share) bool { return len(plan.Document.Foreign()) > len(next.Foreign()) })
					next = plan.Document
				}
				return left, nil
			},
			leave: func(ctx context.Context, d departure) error {
				_, err := r.Tenant.Ensure(ctx, a, claim(d))
				return err
			},
		})
	}
	return out, nil
}

func treeOf(ctx context.Context, t *live.Tree) ([]document, error) {
	doc, err := t.Store.ReadFresh(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	claim := func(d departure) routing.Claim {
		var c routing.Claim
		c.Holder, c.Past, c.Keep = d.holder, d.past, d.keep
		return c
	}
	// A route that loses its mark goes behind the marked ones, so unmarking from
	// the last to the first keeps their order. What routes need goes after them.
	shares := slices.Clone(doc.Shares())
	position := func(s routing.Share) int64 {
		if s.Content.Body.Route == nil {
			return math.MinInt64
		}
		return int64(s.Content.Body.Priority)
	}
	slices.SortFunc(shares, func(a, b routing.Share) int {
		return cmp.Or(cmp.Compare(position(b), position(a)), cmp.Compare(b.Key.String(), a.Key.String()))
	})
	return []document{{
		Place: Place{Backend: t.Name}, shares: marksOf(shares),
		without: func(departures []departure) (left remains, _ error) {
			next := doc
			for _, d := range departures {
				after := next.Apply(claim(d)).Document
				note(&left, next.Shares(), after.Shares(), func(s routing.Share) bool { return outlives(s, next, after) })
				next = after
			}
			return left, nil
		},
		leave: func(ctx context.Context, d departure) error {
			_, err := t.Store.Ensure(ctx, claim(d))
			return err
		},
	}}, nil
}

// outlives reports whether a tree still has the content of a share that has gone.
func outlives(s routing.Share, before, after routing.Document) bool {
	route, root := s.Content.Body.Route, after.Config().Root
	switch {
	case route == nil || root == nil:
		return after.Has(s.Key)
	case s.Key == routing.RootKey:
		return root.SameNode(*route)
	}
	copies := func(root *routing.Route) int {
		return len(slices.DeleteFunc(slices.Clone(root.Unmarked().Routes), func(r routing.Route) bool { return !r.Equal(*route) }))
	}
	return copies(root) == copies(before.Config().Root)
}
