package rules

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// This file lays out a block that may be cut between any two rules.

// A unit is one wanted rule, on its way to a part.
type unit struct {
	rule Rule
	fold ruleFold
	// at is where the rule goes, and from is where an earlier form of it is stored.
	at, from *part
	// oldCopy is set while the cluster's own copy keeps running in from. The rule itself
	// can then wait if it finds no room.
	oldCopy *Rule
}

func (u *unit) cost(pt *part) int {
	if pt.shared[u.fold.id] {
		return 0
	}
	return 1
}

func (u *unit) fits(pt *part) bool { return u.cost(pt) <= max(pt.room, 0) }

func (u *unit) put(pt *part) { u.at, pt.room = pt, pt.room-u.cost(pt) }

type cutter struct {
	*placer
	units []*unit
	// spare has, for each part, the indexes of the share's stored rules that no unit has matched.
	spare map[*part][]int
	// clashes has each part's result of inTheWay.
	clashes   map[*part]map[string]int
	changesAt time.Time
}

func (p *placer) placeRules() Layout {
	b := p.want.Content.Body
	c := &cutter{placer: p, spare: map[*part][]int{}, clashes: map[*part]map[string]int{}}
	for i, r := range b.Rules {
		c.units = append(c.units, &unit{rule: r, fold: b.foldOf(i)})
	}
	for _, pt := range p.parts {
		c.clashes[pt] = p.inTheWay(pt)
		for i := range pt.own.Content.Body.Rules {
			c.spare[pt] = append(c.spare[pt], i)
		}
	}
	for _, step := range []func(*unit){c.stay, c.retireCopy, c.findEarlier, c.meetUnmarked, c.join, c.replace} {
		for _, u := range c.units {
			step(u)
		}
	}
	c.placeRest()
	return Layout{Pieces: c.pieces(), ChangesAt: c.changesAt}
}

// match finds a spare stored rule that passes the test, and takes it.
func (c *cutter) match(test func(*part, Rule, ruleFold) bool) (*part, Rule) {
	for _, pt := range c.parts {
		b := pt.own.Content.Body
		if n := slices.IndexFunc(c.spare[pt], func(i int) bool { return test(pt, b.Rules[i], b.foldOf(i)) }); n >= 0 {
			r := b.Rules[c.spare[pt][n]]
			c.spare[pt] = slices.Delete(c.spare[pt], n, n+1)
			return pt, r
		}
	}
	return nil, Rule{}
}

// stay leaves a rule where it is stored. Only an edit can push it out of a part that is too full.
func (c *cutter) stay(u *unit) {
	u.from, _ = c.match(func(pt *part, r Rule, f ruleFold) bool {
		return f.id == u.fold.id && (f.id != "" || r.sameWork(u.rule)) &&
			(pt.own.Mark.Live == c.want.Digest || u.fits(pt))
	})
	if u.from != nil {
		u.put(u.from)
	}
}

// retireCopy keeps the cluster's own copy of a folded alert for as long as handover.go explains.
func (c *cutter) retireCopy(u *unit) {
	if u.fold.id == "" || !u.rule.hasState() {
		return
	}
	pt, old := c.match(func(_ *part, r Rule, f ruleFold) bool { return f.id == "" && r.sameWork(u.rule) })
	switch {
	case pt == nil:
		return
	case u.at == nil:
		// The time starts once the folded rule is stored.
		old = u.rule
	case !old.retiring():
		old = u.rule.expiring(c.Now, c.want.Content.Body.Settings)
	case !c.Now.Before(old.expiry()):
		return
	}
	if at := old.expiry(); !at.IsZero() && (c.changesAt.IsZero() || at.Before(c.changesAt)) {
		c.changesAt = at
	}
	u.from, u.oldCopy, pt.room = pt, &old, pt.room-1
}

// findEarlier finds the stored rule that a unit replaces: one of its name, and if possible its labels.
func (c *cutter) findEarlier(u *unit) {
	plain := u.rule.withoutLabel(u.fold.label)
	for _, byLabels := range []bool{true, false} {
		if u.from == nil {
			u.from, _ = c.match(func(_ *part, r Rule, _ ruleFold) bool {
				return r.Name() == plain.Name() && r.identity() == plain.identity() &&
					(!byLabels || maps.Equal(r.withoutLabel(u.fold.label).Labels, plain.Labels))
			})
		}
	}
}

// meetUnmarked puts a new rule where an unmarked one has its name, which it adopts or waits for.
func (c *cutter) meetUnmarked(u *unit) {
	name := u.rule.identity()
	pt := c.find(func(pt *part) bool { return c.clashes[pt][name] > 0 && c.compares(pt) })
	if u.from != nil || pt == nil {
		return
	}
	met := slices.DeleteFunc(slices.Clone(c.units), func(o *unit) bool {
		return o.at != pt || o.from != nil || o.rule.identity() != name
	})
	if len(met) < c.clashes[pt][name] {
		pt.room++
		u.put(pt)
	}
}

// accepts reports whether a unit can go to a part. A rule that is stored already keeps away from
// an unmarked rule of its name, which would look like its own after the loss of a mark.
func (c *cutter) accepts(pt *part, u *unit) bool {
	replaces := u.from == pt && u.oldCopy == nil
	return u.fits(pt) && (u.from == nil || replaces || c.clashes[pt][u.rule.identity()] == 0)
}

// join puts a folded rule where other clusters have it.
func (c *cutter) join(u *unit) {
	if pt := c.find(func(pt *part) bool { return pt.shared[u.fold.id] && c.accepts(pt, u) }); u.at == nil && pt != nil {
		u.put(pt)
	}
}

// replace puts an edited rule where its earlier form is.
func (c *cutter) replace(u *unit) {
	if u.at == nil && u.from != nil && u.oldCopy == nil && u.fits(u.from) {
		u.put(u.from)
	}
}

// placeRest places the new rules, and those that must move. Rules that read each other stay
// together if any part has room for them all.
func (c *cutter) placeRest() {
	if !slices.ContainsFunc(c.units, func(u *unit) bool { return u.at == nil }) {
		return
	}
	for _, related := range relatedUnits(c.units) {
		var near []*part
		for _, u := range related {
			if pt := cmp.Or(u.at, u.from); pt != nil {
				near = append(near, pt)
			}
		}
		open := slices.DeleteFunc(related, func(u *unit) bool { return u.at != nil })
		if len(open) == 0 || c.putTogether(open, near) {
			continue
		}
		for _, u := range open {
			if !c.putTogether([]*unit{u}, near) && u.oldCopy == nil {
				u.put(cmp.Or(u.from, c.parts[0]))
			}
			if u.at != nil {
				near = slices.Insert(near, 0, u.at)
			}
		}
	}
}

// putTogether puts units in one part, if possible one of those near, and reports whether it could.
func (c *cutter) putTogether(units []*unit, near []*part) bool {
	fits := func(pt *part) bool {
		return len(units) <= pt.room && !slices.ContainsFunc(units, func(u *unit) bool { return !c.accepts(pt, u) })
	}
	var pt *part
	if i := slices.IndexFunc(near, fits); i >= 0 {
		pt = near[i]
	} else if pt = c.firstThat(fits); pt == nil {
		return false
	}
	for _, u := range units {
		u.put(pt)
	}
	return true
}

// relatedUnits sorts units into sets that read each other's series, in the block's order.
func relatedUnits(units []*unit) [][]*unit {
	recorders := map[string][]int{}
	first := make([]int, len(units))
	for i, u := range units {
		if first[i] = i; u.rule.Record != "" {
			recorders[u.rule.Record] = append(recorders[u.rule.Record], i)
		}
	}
	root := func(i int) int {
		for first[i] != i {
			i = first[i]
		}
		return i
	}
	for i, u := range units {
		if len(recorders) == 0 {
			break
		}
		for _, name := range u.rule.reads() {
			for _, recorder := range recorders[name] {
				a, b := root(i), root(recorder)
				first[max(a, b)] = min(a, b)
			}
		}
	}
	sets := make([][]*unit, len(units))
	for i, u := range units {
		sets[root(i)] = append(sets[root(i)], u)
	}
	return slices.DeleteFunc(sets, func(set []*unit) bool { return set == nil })
}

// reads lists the metrics that a rule selects by name.
func (r Rule) reads() (names []string) {
	expr, err := PromQL.ParseExpr(r.Expr)
	if err != nil {
		return nil
	}
	for _, s := range Selectors(expr) {
		own, _ := namedClusters(s, model.MetricNameLabel)
		names = append(names, own...)
	}
	return names
}

func (c *cutter) pieces() (pieces []Piece) {
	isNew := c.find((*part).hasOwn) == nil
	for _, pt := range c.parts {
		var list []Rule
		var folds []ruleFold
		for _, u := range c.units {
			if u.oldCopy != nil && u.from == pt {
				list, folds = append(list, *u.oldCopy), append(folds, ruleFold{})
			}
			if u.at == pt {
				list, folds = append(list, u.rule), append(folds, u.fold)
			}
		}
		if list == nil {
			continue
		}
		piece := Piece{pt.address, c.piece(list, folds)}
		if isNew && len(c.clashes[pt]) > 0 &&
			pt.doc.decide(c.claim(pt, piece.Want)).Verdicts[0].State == ownership.Occupied {
			// An object that has to wait starts none of its rules.
			return []Piece{piece}
		}
		pieces = append(pieces, piece)
	}
	return pieces
}
