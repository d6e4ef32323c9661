package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Document is a group, read as shares and foreign rules. It is immutable.
type Document struct {
	// group is the group as it was read, but with the settings it should have.
	group Group
	owned ownership.Document[Block]
	// slots has the block of each rule of the group, and the zero blockID for a
	// foreign rule. A rewrite fills the same slots, so no rule changes places.
	slots []blockID
}

// Read decodes a stored group. A group that does not exist has only its name.
func Read(g Group) Document {
	d := Document{group: g, slots: make([]blockID, len(g.Rules))}
	var order []blockID
	blocks := map[blockID][]Rule{}
	heads := map[blockID]*head{}
	for i, r := range g.Rules {
		m := readMark(r.Expr)
		if !m.marked {
			f := ownership.Foreign[Block]{ID: i, Content: Block{Rules: []Rule{r}}.content()}
			if m.newer {
				f.Standing = ownership.Protected
			}
			d.owned.Foreign = append(d.owned.Foreign, f)
			continue
		}
		if blocks[m.id] == nil {
			order = append(order, m.id)
		}
		if heads[m.id] == nil {
			heads[m.id] = m.head
		}
		r.Expr = m.expr
		blocks[m.id] = append(blocks[m.id], r)
		d.slots[i] = m.id
	}
	seen := map[ownership.Key]int{}
	for _, id := range order {
		for _, s := range unfold(id, heads[id], blocks[id]) {
			// After a hand edit two blocks can select one cluster. The one whose
			// mark still names a holder wins.
			if i, twice := seen[s.Key]; !twice {
				seen[s.Key] = len(d.owned.Shares)
				d.owned.Shares = append(d.owned.Shares, s)
			} else if d.owned.Shares[i].Mark.Empty() {
				d.owned.Shares[i] = s
			}
		}
	}
	if slices.ContainsFunc(order, func(id blockID) bool { _, rule := id.ruleID(); return rule != "" }) {
		d.joinRules()
	}
	return d
}

// Group encodes the document.
func (d Document) Group() Group {
	families, rest := foldedFamilies(d.owned.Shares)
	order, blocks := fold(rest)
	left := map[blockID][]Rule{}
	for id, shares := range blocks {
		left[id] = marked(id, shares)
	}
	slots := d.inherit(order, blocks)
	for i, id := range slots {
		if f, ok := familyOfSlot(id); ok && families[f] != nil {
			slots[i] = f.id()
		}
	}
	for _, s := range d.owned.Shares {
		if f := familyOf(s.Key); families[f] != nil && left[f.id()] == nil {
			order, left[f.id()] = append(order, f.id()), d.familyRules(f, families[f])
		}
	}
	last := map[blockID]int{}
	for i, id := range slots {
		last[id] = i
	}

	g := d.group
	g.Rules = nil
	for i, id := range slots {
		if id == (blockID{}) {
			g.Rules = append(g.Rules, d.group.Rules[i])
			continue
		}
		n := min(1, len(left[id]))
		if i == last[id] {
			n = len(left[id])
		}
		g.Rules = append(g.Rules, left[id][:n]...)
		left[id] = left[id][n:]
	}
	// Prometheus hands alert state to the rule of the same name and labels, in
	// order, so a new block goes after the old ones.
	for _, id := range order {
		g.Rules = append(g.Rules, left[id]...)
	}
	return g
}

// inherit gives a new version of a folded block the slots of the version that
// it replaces, unless that would put it ahead of a version that stays.
func (d Document) inherit(order []blockID, blocks map[blockID][]Share) []blockID {
	slots := slices.Clone(d.slots)
	for _, id := range order {
		if id.foldLabel == "" || slices.Contains(slots, id) {
			continue
		}
		var latest blockID
		for _, s := range slots {
			if s.key == id.key {
				latest = s
			}
		}
		if latest == (blockID{}) || blocks[latest] != nil {
			continue
		}
		for i := range slots {
			if slots[i] == latest {
				slots[i] = id
			}
		}
	}
	return slots
}

// Share returns the share with the key.
func (d Document) Share(k ownership.Key) (Share, bool) { return d.owned.Share(k) }

// Shares lists the shares in stored order. The result is read-only.
func (d Document) Shares() []Share { return d.owned.Shares }

// Foreign lists the rules without a mark that we can read.
func (d Document) Foreign() []Rule {
	out := make([]Rule, len(d.owned.Foreign))
	for i, f := range d.owned.Foreign {
		out[i] = f.Content.Body.Rules[0]
	}
	return out
}

// Stored returns the group as it was read. It is only meaningful on the result
// of Read.
func (d Document) Stored() Group { return d.group }

// Holders lists the clusters that hold the key, or their own cluster's copy of it.
func (d Document) Holders(k ownership.Key) []string {
	var out []string
	for _, s := range d.owned.Shares {
		if s.Key.Kind == k.Kind && s.Key.Name == k.Name {
			for _, e := range s.Mark.Holders {
				out = append(out, e.Cluster)
			}
		}
	}
	slices.Sort(out)
	return slices.Compact(out)
}

// HasForeign reports whether an unmarked rule has the label.
func (d Document) HasForeign(label, value string) bool {
	return slices.ContainsFunc(d.owned.Foreign, func(f ownership.Foreign[Block]) bool {
		return f.Content.Body.Rules[0].Labels[label] == value
	})
}

// Fingerprint changes whenever a decision on the key could, limits aside.
func (d Document) Fingerprint(k ownership.Key) string {
	var text strings.Builder
	fmt.Fprintln(&text, d.group.fields(), d.neighbourhood(k))
	for _, f := range d.owned.Foreign {
		fmt.Fprintln(&text, f.Content.Names, f.Standing)
	}
	_, present := d.Share(k)
	for _, s := range d.owned.Shares {
		switch {
		case s.Key == k:
			fmt.Fprintf(&text, "%#v %v %v\n", s.Mark, s.Content.Body.Rules, s.Content.Body.Settings.fields())
		case familyOf(s.Key) == familyOf(k), !present:
			// A block that needs a group to itself waits for any other share.
			fmt.Fprintf(&text, "%#v\n", s.Mark)
		}
	}
	return ownership.Hash(text.String())
}

// Namesakes changes whenever the marks of the key, or of other clusters' copies of it, do.
func (d Document) Namesakes(k ownership.Key) string {
	var text strings.Builder
	for _, s := range d.owned.Shares {
		if familyOf(s.Key) == familyOf(k) {
			fmt.Fprintln(&text, s.Mark)
		}
	}
	return text.String()
}

// Names reports whether a mark names the holder.
func (d Document) Names(h ownership.Holder) bool {
	return slices.ContainsFunc(d.owned.Shares, func(s Share) bool {
		return slices.ContainsFunc(s.Mark.Everyone(), func(o ownership.Holder) bool {
			return o.UID == h.UID && o.Cluster == h.Cluster
		})
	})
}

// size counts the rules that Group would give.
func (d Document) size() int {
	families, rest := foldedFamilies(d.owned.Shares)
	_, blocks := fold(rest)
	n := len(d.owned.Foreign)
	for _, shares := range families {
		n += familySize(shares)
	}
	for _, shares := range blocks {
		n += len(representative(shares).Rules)
	}
	return n
}

// opinions lists the settings that each block wants, in stored order.
func (d Document) opinions() []Settings {
	out := make([]Settings, len(d.owned.Shares))
	for i, s := range d.owned.Shares {
		out[i] = s.Content.Body.Settings
	}
	return out
}
