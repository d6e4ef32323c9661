package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Rules that users wrote fold one by one. Each is stored once, for the clusters that want
// exactly that rule, so an edit in one cluster leaves the group's other alerts alone.
//
// Such a rule is stored as a folded block of one rule, with the rule's ID in its key's kind.
// The first release keeps it whole as another object's. Read joins these blocks, and the copies
// of the rules that do not fold, into one share for each cluster.

// A ruleFold says how one rule of a block is shared. It is zero for a cluster's own copy.
type ruleFold struct {
	// id is the same for equal rules of different clusters.
	id    string
	label string
	// general is the expression for anyCluster. It is set if an object wants the rule, and
	// the block then has that cluster's copy.
	general string
	// clusters are those that the stored rule selects. They are set if the rule was read.
	clusters []string
}

// idSeparator stands between the kind and the rule's ID in a stored key.
const idSeparator = ":"

// ruleID gives the ID of a rule that is folded on its own, and the kind of its shares.
func (id blockID) ruleID() (kind, rule string) {
	if id.foldLabel == "" {
		return id.key.Kind, ""
	}
	kind, rule, _ = strings.Cut(id.key.Kind, idSeparator)
	return kind, rule
}

// withFolds works out which of a wanted block's rules fold.
func (b Block) withFolds() Block {
	// A limit applies to a rule's series in all of its clusters together.
	if !b.FoldRules || b.Settings.Limit > 0 {
		return b
	}
	folds, seen := make([]ruleFold, len(b.Rules)), map[string]int{}
	for i, r := range b.Rules {
		general, ok := foldExpr(r, b.Cluster)
		if !ok {
			continue
		}
		r = r.withoutLabel(b.Cluster.Name)
		r.Expr = general
		text := fmt.Sprintf("%s%q %q", r.summary(), b.Cluster.Name, b.Settings.fields())
		// A group may have the very same rule twice.
		seen[text]++
		id := ownership.Hash(text + strconv.Itoa(seen[text]))
		folds[i] = ruleFold{id: id, label: b.Cluster.Name, general: general}
		b.folds = folds
	}
	return b
}

func (r Rule) withoutLabel(name string) Rule {
	if _, has := r.Labels[name]; has {
		r.Labels = maps.Clone(r.Labels)
		if delete(r.Labels, name); len(r.Labels) == 0 {
			r.Labels = nil
		}
	}
	return r
}

func (b Block) foldOf(i int) ruleFold {
	if b.folds == nil {
		return ruleFold{}
	}
	return b.folds[i]
}

// Folded counts the rules of a wanted block that other clusters can share one by one.
func (b Block) Folded() int {
	return len(slices.DeleteFunc(slices.Clone(b.folds), func(f ruleFold) bool { return f.id == "" }))
}

// ruleFor gives one of the block's rules as it is stored for some clusters.
func (b Block) ruleFor(i int, clusters []string) Rule {
	r, f := b.Rules[i], b.foldOf(i)
	switch {
	case f.general != "":
		r = r.withoutLabel(f.label)
		r.Expr = withClusters(f.general, f.label, clusters)
	case f.id != "" && !slices.Equal(f.clusters, clusters):
		r.Expr = withClusters(forAnyCluster(r.Expr, f.label), f.label, clusters)
	}
	return r
}

// equalByRule is Equal for blocks with folded rules. Their order does not count: clusters
// that disagree on it share the same rules, and would rewrite the group in turn.
func (b Block) equalByRule(stored Block) bool {
	matched := make([]bool, len(stored.Rules))
next:
	for i := range b.Rules {
		for j, r := range stored.Rules {
			if !matched[j] && b.foldOf(i).id == stored.foldOf(j).id && b.Rules[i].Name() == r.Name() &&
				b.ruleFor(i, stored.foldOf(j).clusters).same(r) {
				matched[j] = true
				continue next
			}
		}
		return false
	}
	return true
}

// A storedRule is one rule of a share, and its place in the group.
type storedRule struct {
	Rule
	fold     ruleFold
	position int
}

// joinRules replaces the shares of rules that are folded on their own by one for each cluster.
func (d *Document) joinRules() {
	positions := map[blockID][]int{}
	for i, id := range d.slots {
		positions[id] = append(positions[id], i)
	}
	var joined []Share
	index, lists := map[ownership.Key]int{}, map[ownership.Key][]storedRule{}
	folded := map[ownership.Key]bool{}
	for _, s := range d.owned.Shares {
		id, body := idOf(s), s.Content.Body
		var f ruleFold
		if s.Key.Kind, f.id = id.ruleID(); f.id != "" {
			f.label, f.clusters, folded[s.Key] = body.FoldLabel, body.Clusters, true
		}
		for i, r := range body.Rules {
			if f.id != "" {
				r = r.withoutLabel(variantLabel(r.variant()))
			}
			// A block whose clusters are unknown has no slots under this ID, and joins no other.
			at := append(positions[id], 0)[min(i, len(positions[id]))]
			lists[s.Key] = append(lists[s.Key], storedRule{r, f, at})
		}
		if i, known := index[s.Key]; !known {
			index[s.Key], joined = len(joined), append(joined, s)
		} else if joined[i].Mark.Empty() {
			joined[i] = s
		}
	}
	for i, s := range joined {
		if !folded[s.Key] {
			continue
		}
		b := Block{Settings: s.Content.Body.Settings}
		slices.SortFunc(lists[s.Key], func(x, y storedRule) int { return x.position - y.position })
		for _, r := range lists[s.Key] {
			b.Rules, b.folds = append(b.Rules, r.Rule), append(b.folds, r.fold)
		}
		// Nobody else can hold one cluster's share, so its holder's version is the live one.
		if joined[i].Content, joined[i].Mark.Live = b.content(), ""; len(s.Mark.Holders) > 0 {
			joined[i].Mark.Live = s.Mark.Holders[0].Digest
		}
	}
	d.owned.Shares = joined
}

// A family is the copies that all clusters have of one object's rules in a group.
type family struct{ kind, name string }

func familyOf(k ownership.Key) family { return family{k.Kind, k.Name} }

// id stands for all of the family's rules in a group's slots.
func (f family) id() blockID {
	return blockID{key: ownership.Key{Kind: f.kind, Name: f.name}, digest: "family"}
}

// foldedFamilies takes out the shares of the families that have folded rules.
func foldedFamilies(shares []Share) (families map[family][]Share, rest []Share) {
	for _, s := range shares {
		if s.Content.Body.folds != nil {
			if families == nil {
				families = map[family][]Share{}
			}
			families[familyOf(s.Key)] = nil
		}
	}
	if families == nil {
		return nil, shares
	}
	for _, s := range shares {
		f := familyOf(s.Key)
		if _, ok := families[f]; ok && s.Key.Cluster != "" && s.Content.Body.FoldLabel == "" {
			families[f] = append(families[f], s)
		} else {
			rest = append(rest, s)
		}
	}
	return families, rest
}

// familySize counts the rules that a family's shares are stored as.
func familySize(shares []Share) (n int) {
	ids := map[string]bool{}
	for _, s := range shares {
		for i := range s.Content.Body.Rules {
			if id := s.Content.Body.foldOf(i).id; id == "" {
				n++
			} else {
				ids[id] = true
			}
		}
	}
	return n + len(ids)
}
