package rules

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Folding stores several clusters' copies of an SLO as one block of rules, which
// selects all of those clusters. foldrule.go builds on this for rules that users wrote.

// unfold gives the shares that one stored block stands for. A folded block gives one
// for each cluster, so package ownership need not know about folding.
func unfold(id blockID, h *head, rules []Rule) []Share {
	if h == nil {
		h = &head{mark: ownership.Mark{Live: id.digest}}
		if id.foldLabel != "" {
			h.unheld = selectedClusters(rules, id.foldLabel)
		}
	}
	block := Block{Rules: rules, Settings: h.settings, FoldLabel: id.foldLabel}
	if id.foldLabel == "" {
		return []Share{{Key: id.key, Mark: h.mark, Content: block.content()}}
	}

	marks := map[string]ownership.Mark{}
	for _, c := range h.unheld {
		marks[c] = ownership.Mark{}
	}
	for _, e := range h.mark.Holders {
		m := marks[e.Cluster]
		m.Holders = append(m.Holders, e)
		marks[e.Cluster] = m
	}
	for _, w := range h.mark.Waiters {
		m := marks[w.Cluster]
		m.Waiters = append(m.Waiters, w)
		marks[w.Cluster] = m
	}
	block.Clusters = slices.Sorted(maps.Keys(marks))
	if len(block.Clusters) == 0 {
		// Neither a mark nor a matcher names a cluster, so the rules are kept until a person removes them.
		block.FoldLabel = ""
		unknown := ownership.Key{Kind: id.key.Kind, Name: id.key.Name, Cluster: "?" + id.digest}
		return []Share{{Key: unknown, Content: block.content()}}
	}
	content := block.content()
	shares := make([]Share, len(block.Clusters))
	for i, c := range block.Clusters {
		shares[i] = Share{Key: id.key, Mark: marks[c], Content: content}
		shares[i].Key.Cluster, shares[i].Mark.Live = c, id.digest
	}
	return shares
}

// fold sorts shares into the blocks that store them.
func fold(shares []Share) ([]blockID, map[blockID][]Share) {
	var order []blockID
	blocks := map[blockID][]Share{}
	for _, s := range shares {
		id := idOf(s)
		if blocks[id] == nil {
			order = append(order, id)
		}
		blocks[id] = append(blocks[id], s)
	}
	return order, blocks
}

// representative picks the copy of a block to store. It prefers one that an object
// has just generated, since somebody may have edited one that was read from the ruler.
func representative(shares []Share) Block {
	i := slices.IndexFunc(shares, func(s Share) bool { return s.Content.Body.wanted })
	return shares[max(i, 0)].Content.Body
}

// marked gives the rules of one block as they are stored, with their ownership marks.
func marked(id blockID, shares []Share) []Rule {
	block := representative(shares)
	var clusters []string
	for _, s := range shares {
		clusters = append(clusters, s.Key.Cluster)
	}
	slices.Sort(clusters)

	rules := slices.Clone(block.For(clusters).Rules)
	for i := range rules {
		rules[i].Expr += "\n" + id.String()
	}
	rules[0].Expr += " " + headOf(id, shares[0].Mark.Live, block.Settings, shares).String()
	return rules
}

// headOf joins the marks of the shares that one block stores.
func headOf(id blockID, live string, settings Settings, shares []Share) head {
	h := head{mark: ownership.Mark{Live: live}, settings: settings}
	for _, s := range shares {
		h.mark.Holders = append(h.mark.Holders, s.Mark.Holders...)
		h.mark.Waiters = append(h.mark.Waiters, s.Mark.Waiters...)
		if s.Mark.Empty() && id.foldLabel != "" {
			h.unheld = append(h.unheld, s.Key.Cluster)
		}
	}
	slices.Sort(h.unheld)
	return h
}
