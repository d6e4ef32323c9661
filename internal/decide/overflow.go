package decide

import (
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A group that is full goes on in further groups, its parts. Package rules lays a block out
// over them. This file gives it the facts, and orders the writes so that no rule goes missing.

// Overflows reports whether a config lets a full group go on in the next.
func Overflows(cfg *v1alpha1.ProviderConfigSpec) bool {
	return cfg.Ruler.Overflow != v1alpha1.OverflowRefuse
}

// partsOf gives, for each of an object's groups, the group and those of its parts that were read.
// A name that the object has for a group of its own is never a part of another.
func partsOf(groups []rules.Address, v observed.Ruler) map[rules.Address][]rules.Address {
	parts := map[rules.Address][]rules.Address{}
	for _, a := range groups {
		parts[a] = []rules.Address{a}
	}
	for _, a := range rules.SortedAddresses(v.Groups) {
		if base, _ := a.Continues(); parts[base] != nil && parts[a] == nil && !v.Groups[a].Undecodable {
			parts[base] = append(parts[base], a)
		}
	}
	return parts
}

// place lays out one block, and decides the claim on each part. open says which parts may take new
// rules. The result is nil if one of the group's parts could not be read, or is yet to be.
func (d *decider) place(block desired.Part, open func(rules.Address) bool) (states []groupState) {
	site := rules.Site{
		Address: block.Address, Stored: map[rules.Address]rules.Document{}, Open: open, Now: d.Now,
		Limit: d.Ruler.Groups[block.Address].Limits.Rules,
		Claim: func(a rules.Address) rules.Claim { return d.claimOn(a, block.Want) },
		Skip:  func(a rules.Address) bool { return d.parts[a] != nil || d.Ruler.Groups[a].Undecodable },
	}
	for _, a := range d.parts[block.Address] {
		if d.Ruler.Groups[a].Err != nil {
			return nil
		}
		site.Stored[a] = d.Ruler.Groups[a].Document
	}
	layout, unread := site.Place(block.Want), len(d.out.Unread)
	for _, piece := range layout.Pieces {
		if _, read := d.Ruler.Groups[piece.Address]; !read {
			d.out.Unread = append(d.out.Unread, piece.Address)
		}
	}
	if len(d.out.Unread) > unread {
		return nil
	}
	d.recheckAt(layout.ChangesAt)
	for _, piece := range layout.Pieces {
		states = append(states, d.examine(piece.Address, piece.Want))
	}
	return states
}

// avoidRefusedParts does without a new part that the tenant or the team has no slot for, if the
// block can. A rollout then waits for room, and a stored copy waits to be folded.
func (d *decider) avoidRefusedParts(block desired.Part, states []groupState) []groupState {
	var refused []rules.Address
	for _, g := range states {
		if g.refusal != nil && !holds(g.share(), g.Claim) {
			refused = append(refused, g.Address)
		}
	}
	if !slices.ContainsFunc(refused, func(a rules.Address) bool { return a != block.Address }) {
		return states
	}
	// Only parts that the object is in already are sure to need no slot and no quota.
	without := d.place(block, func(rules.Address) bool { return false })
	if without == nil || slices.ContainsFunc(without, func(g groupState) bool {
		return g.overfull || slices.Contains(refused, g.Address)
	}) {
		return states
	}
	return without
}

// holdBackMoves keeps a part from giving up a rule that another part is yet to take.
func holdBackMoves(states []groupState) {
	if len(states) < 2 {
		return
	}
	// gains has, for each part, how many more rules of each name it is to have.
	gains := make([]map[string]int, len(states))
	for i, g := range states {
		gains[i] = map[string]int{}
		if g.fulfilled() && g.verdict.State != ownership.Occupied {
			continue
		}
		for _, name := range g.Claim.Wants[0].Content.Names {
			gains[i][name]++
		}
		for _, name := range g.share().Content.Names {
			gains[i][name]--
		}
	}
	for i, g := range states {
		for j := range states {
			// Two parts may swap rules. The later one then goes first.
			if j == i || !g.needsWrite || j < i && states[j].heldBack {
				continue
			}
			for name, n := range gains[i] {
				states[i].heldBack = states[i].heldBack || n < 0 && gains[j][name] > 0
			}
		}
	}
}

// holdBackEdit keeps an edit out of all parts while one of them has no room for it, or may get no
// slot. A rule that changes parts would otherwise run twice, or not at all.
func holdBackEdit(states []groupState) {
	if !slices.ContainsFunc(states, func(g groupState) bool { return holds(g.share(), g.Claim) }) {
		return
	}
	goesFirst := func(g groupState) bool { return g.keepsOld || g.needsWrite && !g.Document.Stored().Exists() }
	if slices.ContainsFunc(states, goesFirst) {
		for i, g := range states {
			states[i].heldBack = g.needsWrite && !goesFirst(g)
		}
	}
}

// waitsForRoom reports whether another part of the same group keeps its old rules.
func (d *decider) waitsForRoom(a rules.Address, wanted []groupState) bool {
	for _, parts := range d.parts {
		if slices.Contains(parts, a) {
			return slices.ContainsFunc(wanted, func(g groupState) bool {
				return g.keepsOld && slices.Contains(parts, g.Address)
			})
		}
	}
	return false
}

// leaving lists the groups that an object has, or may have, something in and no longer wants.
func (d *decider) leaving(wanted []groupState) (old []rules.Address) {
	known := map[rules.Address]bool{}
	for _, g := range wanted {
		known[g.Address] = true
	}
	for _, p := range d.out.ruler.Placements {
		if a := addressOf(p); !known[a] {
			old, known[a] = append(old, a), true
		}
	}
	// An object that has lost its status can be in a part that it does not remember.
	holder := desired.Holder(d.object, d.Config.Cluster.Name)
	for _, a := range d.allParts() {
		if !known[a] && d.Ruler.Groups[a].Document.Names(holder) {
			old = append(old, a)
		}
	}
	return old
}

// allParts lists the object's groups and their parts.
func (d *decider) allParts() (all []rules.Address) {
	for _, base := range rules.SortedAddresses(d.parts) {
		all = append(all, d.parts[base]...)
	}
	return all
}

// inUse lists the groups that are to have the object's rules.
func inUse(wanted []groupState) (groups []rules.Address) {
	for _, g := range wanted {
		if !g.Claim.Wants[0].Content.Body.IsPlaceholder() {
			groups = append(groups, g.Address)
		}
	}
	return groups
}

// watchParts has the object woken when its namesakes change in a part that it does not use.
func (d *decider) watchParts(used []rules.Address) {
	key := d.Wanted.Location.Key
	others := slices.DeleteFunc(d.allParts(), func(a rules.Address) bool { return slices.Contains(used, a) })
	if len(others) == 0 {
		return
	}
	// An object that has found no room may find it in any part.
	needsRoom := d.out.Err != nil || d.lacksRoom
	d.watchInRuler(func(v observed.Ruler) (facts string) {
		for _, a := range others {
			doc := v.Groups[a].Document
			if facts += doc.Namesakes(key) + ";"; needsRoom {
				facts += doc.Fingerprint(key)
			}
		}
		return ownership.Hash(facts)
	})
}

// observedParts gives the parts in which an object that only observes finds what it looks for,
// or else its group.
func (d *decider) observedParts() (parts []rules.Address, exists bool) {
	loc := d.Wanted.Location
	if loc.Address.Group == "" {
		return nil, d.kind.Rules.Exists(loc, d.Ruler)
	}
	for _, a := range d.parts[loc.Address] {
		doc, at := d.Ruler.Groups[a].Document, loc
		share, _ := doc.Share(loc.Key)
		isPart := a == loc.Address || len(doc.Holders(loc.Key)) > 0
		if at.Address = a; isPart && !share.Content.Body.IsPlaceholder() && d.kind.Rules.Exists(at, d.Ruler) {
			parts = append(parts, a)
		}
	}
	if parts == nil {
		return []rules.Address{loc.Address}, false
	}
	return parts, true
}
