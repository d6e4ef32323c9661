package release

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/provider-slo/provider-slo/internal/fleet/holders"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A departure is a holder's claim with nothing wanted.
type departure struct {
	holder ownership.Holder
	past   map[string]string
	keep   bool
}

// remains are a document after some departures.
type remains struct {
	shares []holders.Marked
	// unmarked has the keys of the shares whose content outlives their mark.
	unmarked []string
}

// note takes the shares that one departure leaves. stays tells whether the
// content of one that has gone is still there.
func note[B ownership.Body[B]](r *remains, before, after []ownership.Share[B], stays func(ownership.Share[B]) bool) {
	r.shares = holders.MarksOf(after)
	for _, s := range before {
		if _, ok := (ownership.Document[B]{Shares: after}).Share(s.Key); !ok && stays(s) {
			r.unmarked = append(r.unmarked, s.Key.String())
		}
	}
}

// A document is a group or a tree, as it was read.
type document struct {
	holders.DocumentRef
	// shares are in the order in which they are to be released.
	shares []holders.Marked
	// without gives what would be left, and leave does it.
	without func([]departure) (remains, error)
	leave   func(context.Context, departure) error
}

func documentOf(d holders.Document) document {
	if d.Tree != nil {
		return treeOf(d)
	}
	claim := func(d departure) rules.Claim { return rules.Claim{Holder: d.holder, Past: d.past, Keep: d.keep} }
	return document{
		DocumentRef: d.DocumentRef, shares: d.Shares,
		without: func(departures []departure) (left remains, _ error) {
			next, limits := d.Group, d.Rules.View("", []rules.Address{d.Address}, "").Groups[d.Address].Limits
			for _, leaving := range departures {
				plan, err := next.Apply(claim(leaving), limits)
				if err != nil {
					return remains{}, err
				}
				unmarked := len(plan.Document.Foreign()) > len(next.Foreign())
				note(&left, next.Shares(), plan.Document.Shares(), func(rules.Share) bool { return unmarked })
				next = plan.Document
			}
			return left, nil
		},
		leave: func(ctx context.Context, leaving departure) error {
			_, err := d.Rules.Ensure(ctx, d.Address, claim(leaving))
			return err
		},
	}
}

func treeOf(read holders.Document) document {
	doc, tree := read.Routes, read.Tree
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
	return document{
		DocumentRef: read.DocumentRef, shares: holders.MarksOf(shares),
		without: func(departures []departure) (left remains, _ error) {
			next := doc
			for _, d := range departures {
				after := next.Apply(claim(d)).Document
				note(&left, next.Shares(), after.Shares(), func(s routing.Share) bool {
					return outlives(s, next, after)
				})
				next = after
			}
			return left, nil
		},
		leave: func(ctx context.Context, d departure) error {
			_, err := tree.Ensure(ctx, tree.Address, claim(d))
			return err
		},
	}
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
		return len(slices.DeleteFunc(slices.Clone(root.Unmarked().Routes), func(r routing.Route) bool {
			return !r.Equal(*route)
		}))
	}
	return copies(root) == copies(before.Config().Root)
}
