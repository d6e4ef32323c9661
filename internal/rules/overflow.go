package rules

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// What does not fit in the group g goes on in g.2, g.3 and so on, its parts. Nothing stores
// the layout. Each cluster follows what it finds in the parts, and uses the limit only for rules
// that have no place yet, so clusters agree even if they know different limits.

// Part gives the address of a group's part. Part 1 is the group itself.
func (a Address) Part(n int) Address {
	if n > 1 {
		a.Group += "." + strconv.Itoa(n)
	}
	return a
}

// Continues gives the group of which this one, by its name, is part n. n is zero if there is none.
func (a Address) Continues() (base Address, n int) {
	dot := strings.LastIndex(a.Group, ".")
	n, err := strconv.Atoi(a.Group[dot+1:])
	base = Address{Namespace: a.Namespace, Group: a.Group[:max(dot, 0)]}
	if err != nil || n < 2 || base.Part(n) != a {
		return Address{}, 0
	}
	return base, n
}

// A Site is a group and its parts, as one object finds them.
type Site struct {
	Address Address
	// Stored has the group, and those of its parts that are known to exist.
	Stored map[Address]Document
	// Claim gives the object's claim on a part, without the wants.
	Claim func(Address) Claim
	// Limit is the most rules in a group, or zero.
	Limit int
	// Skip reports whether a part's name is not to be used at all.
	Skip func(Address) bool
	// Open reports whether rules may overflow into a part.
	Open func(Address) bool
	Now  time.Time
}

// A Piece is what an object wants in one part.
type Piece struct {
	Address Address
	Want    Want
}

// A Layout is where an object's block goes.
type Layout struct {
	// Pieces are in the order of the parts. Each has the digest of the whole block.
	Pieces []Piece
	// ChangesAt is when the layout changes even if nothing else does, or zero.
	ChangesAt time.Time
}

// A part is one group of a site, while a block is laid out.
type part struct {
	number  int
	address Address
	doc     Document
	// own is the share of the block's key. It has no rules if there is none, or a placeholder.
	own Share
	// room is how many more of the block's rules fit, and shared has the IDs of the folded
	// rules that take none of it, since other clusters have them here.
	room   int
	shared map[string]bool
}

type placer struct {
	Site
	want Want
	// parts are in order, and start with the group itself.
	parts []*part
}

// Place lays a block out. Rules that find no room stay in the layout, for Apply to refuse.
func (s Site) Place(w Want) Layout {
	p := &placer{Site: s, want: w}
	p.add(1)
	for a := range s.Stored {
		if base, n := a.Continues(); n > 0 && base == s.Address && !s.Skip(a) {
			p.add(n)
		}
	}
	b := w.Content.Body
	if len(p.parts) == 1 && len(b.Rules) <= p.parts[0].room && b.folds == nil {
		return Layout{Pieces: []Piece{{s.Address, w}}}
	}
	if pieces := p.follow(); pieces != nil {
		return Layout{Pieces: pieces}
	}
	var l Layout
	if b.Generated || b.FoldLabel != "" {
		l.Pieces = []Piece{{p.placeWhole().address, w}}
	} else {
		l = p.placeRules()
	}
	l.Pieces = p.withPlaceholders(l.Pieces)
	return l
}

// add makes a part known.
func (p *placer) add(n int) *part {
	a := p.Address.Part(n)
	added := &part{number: n, address: a, doc: p.Stored[a], room: math.MaxInt32, shared: map[string]bool{}}
	if own, _ := added.doc.Share(p.want.Key); !own.Content.Body.IsPlaceholder() {
		added.own = own
	}
	others := added.doc.without(func(s Share) bool { return s.Key == p.want.Key })
	for _, s := range others.owned.Shares {
		for _, f := range s.Content.Body.folds {
			if f.id != "" && familyOf(s.Key) == familyOf(p.want.Key) {
				added.shared[f.id] = true
			}
		}
	}
	if p.Limit > 0 {
		if added.room = p.Limit - others.size(); added.room < 0 {
			// The ruler would refuse even our departure, so our rules would run twice if they moved.
			added.room = len(added.own.Content.Body.Rules)
		}
	}
	at, _ := slices.BinarySearchFunc(p.parts, n, func(other *part, n int) int { return other.number - n })
	p.parts = slices.Insert(p.parts, at, added)
	return added
}

func (d Document) without(drop func(Share) bool) Document {
	d.owned.Shares = slices.DeleteFunc(slices.Clone(d.owned.Shares), drop)
	return d
}

func (pt *part) hasOwn() bool { return len(pt.own.Content.Body.Rules) > 0 }

func (p *placer) find(test func(*part) bool) *part {
	if i := slices.IndexFunc(p.parts, test); i >= 0 {
		return p.parts[i]
	}
	return nil
}

func (p *placer) claim(pt *part, w Want) Claim {
	c := p.Claim(pt.address)
	c.Wants = []Want{w}
	return c
}

// follow gives the pieces of an object whose version is not to be live, and else nil. The first
// part that has the share decides that for all. The object stands by in the other parts of the
// live version, so that their rules outlast the present holders too.
func (p *placer) follow() (pieces []Piece) {
	lead := p.find((*part).hasOwn)
	if lead == nil {
		return nil
	}
	state := lead.doc.decide(p.claim(lead, p.want)).Verdicts[0].State
	if state == ownership.Live || state == ownership.Occupied {
		return nil
	}
	for _, pt := range p.parts {
		if w := p.want; pt.hasOwn() && pt.own.Mark.Live == lead.own.Mark.Live {
			w.Content.Body.standby = pt != lead
			pieces = append(pieces, Piece{pt.address, w})
		}
	}
	return pieces
}

// firstThat gives the first part that may take new rules and passes the test. It may be a new one.
func (p *placer) firstThat(fits func(*part) bool) *part {
	for n := 1; ; n++ {
		a := p.Address.Part(n)
		pt := p.find(func(pt *part) bool { return pt.number == n })
		isNew := pt == nil
		switch {
		case isNew && ValidateName("", a.Group) != nil:
			return nil
		case isNew && p.Skip(a):
			continue
		case isNew:
			pt = p.add(n)
		}
		if p.welcomes(pt) && fits(pt) {
			return pt
		}
		if isNew && pt == p.parts[len(p.parts)-1] {
			// All further parts are as empty as this one.
			return nil
		}
	}
}

// welcomes reports whether a part may take new rules. A group that only happens to have the
// name of a part may not: one with hand-made rules, or with other settings.
func (p *placer) welcomes(pt *part) bool {
	if pt.number == 1 || pt.hasOwn() {
		return true
	}
	b, settings := p.want.Content.Body, pt.doc.group.Settings
	same := func(s Settings) bool { return len(s.differences(settings, true)) == 0 }
	isEmpty := len(pt.doc.owned.Shares)+len(pt.doc.owned.Foreign) == 0
	return p.Open(pt.address) && (isEmpty || !b.Alone && len(pt.doc.owned.Foreign) == 0 &&
		(same(b.Settings) || same(p.parts[0].doc.group.Settings)))
}

// inTheWay counts, by name, the unmarked rules of a part that the block would clash with or adopt.
func (p *placer) inTheWay(pt *part) map[string]int {
	names, cluster := map[string]int{}, p.want.Content.Body.Cluster
	for _, f := range pt.doc.owned.Foreign {
		name := f.Content.Names[0]
		if slices.Contains(p.want.Content.Names, name) &&
			(cluster.Value == "" || !f.Content.Body.Rules[0].excludes(cluster)) {
			names[name]++
		}
	}
	return names
}

// compares reports whether a part's unmarked rules could be the block's own. They must then
// meet the block's rules, or overflow would run both.
func (p *placer) compares(pt *part) bool {
	return pt.number == 1 || p.want.Adopt || len(p.Claim(pt.address).Past) > 0
}

// placeWhole finds the part for a block that is never cut.
func (p *placer) placeWhole() *part {
	w, home := p.want, p.find((*part).hasOwn)
	hasVersion := func(pt *part) bool {
		return slices.ContainsFunc(pt.doc.owned.Shares, func(s Share) bool {
			return versionOf(s, w.Key) && s.Mark.Live == w.Digest
		})
	}
	fits := func(pt *part) bool {
		if len(w.Content.Body.Rules) <= pt.room {
			return true
		}
		// The block can still fit if it folds, or if its old version goes with it.
		plan, err := pt.doc.Apply(p.claim(pt, w), Limits{Rules: p.Limit})
		return err == nil && !plan.Verdicts[0].NoRoom && plan.Document.size() <= p.Limit
	}
	for _, test := range []func(*part) bool{
		func(pt *part) bool { return pt.hasOwn() && pt.own.Mark.Live == w.Digest },
		func(pt *part) bool { return home == nil && p.compares(pt) && len(p.inTheWay(pt)) > 0 },
		func(pt *part) bool { return hasVersion(pt) && len(p.inTheWay(pt)) == 0 },
		func(pt *part) bool { return pt == home && fits(pt) },
	} {
		if pt := p.find(test); pt != nil {
			return pt
		}
	}
	if pt := p.firstThat(func(pt *part) bool { return len(p.inTheWay(pt)) == 0 && fits(pt) }); pt != nil {
		return pt
	}
	if home == nil {
		// Without room for its own version, a newcomer can still join another cluster's.
		home = p.find(func(pt *part) bool { return len(pt.doc.Holders(w.Key)) > 0 })
	}
	if home == nil {
		return p.parts[0]
	}
	return home
}

// placeholder is the one rule of a share whose rules have all left a part. It never fires.
var placeholder = Rule{Alert: "RulesMovedToAnotherGroup", Expr: "vector(0) > 1"}

// IsPlaceholder reports whether the block only keeps other clusters from running an older
// version of a share in a part that the live version does not use.
func (b Block) IsPlaceholder() bool { return len(b.Rules) == 1 && b.Rules[0].sameWork(placeholder) }

// StandsBy reports whether the block is only wanted so that its object is named in a part's mark.
func (b Block) StandsBy() bool { return b.standby }

// withPlaceholders adds a placeholder for each part that a share of all clusters has no more use
// for. If we only left the part, another holder's old rules would run beside the new ones. The
// placeholder goes once the other holders have left, or want this version too.
func (p *placer) withPlaceholders(pieces []Piece) []Piece {
	var all []Piece
	for _, pt := range p.parts {
		if i := slices.IndexFunc(pieces, func(piece Piece) bool { return piece.Address == pt.address }); i >= 0 {
			all = append(all, pieces[i])
			continue
		}
		share, _ := pt.doc.Share(p.want.Key)
		us := p.Claim(pt.address).Holder
		_, held := share.Mark.Entry(us)
		differs := func(e ownership.Entry) bool { return e.Cluster != us.Cluster && e.Digest != p.want.Digest }
		if held && p.want.Key.Cluster == "" && (pt.hasOwn() || slices.ContainsFunc(share.Mark.Holders, differs)) {
			all = append(all, Piece{pt.address, p.piece([]Rule{placeholder}, nil)})
		}
	}
	return all
}

// piece gives the want for some of the block's rules.
func (p *placer) piece(list []Rule, folds []ruleFold) Want {
	w := p.want
	b := w.Content.Body
	if b.Rules, b.folds = list, nil; slices.ContainsFunc(folds, func(f ruleFold) bool { return f.id != "" }) {
		b.folds = folds
	}
	w.Content = b.content()
	return w
}
