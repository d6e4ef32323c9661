package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// The ownership types, for rules.
type (
	// A Want is one version of one block.
	Want = ownership.Want[Block]
	// A Claim is all that one object wants in one group.
	Claim = ownership.Claim[Block]
	// A Share is a block and its mark.
	Share = ownership.Share[Block]
)

// A Block is the ordered rules that one object contributes to a group.
type Block struct {
	// Rules carry no marks.
	Rules    []Rule
	Settings Settings
	// FoldLabel is set if copies that differ only in their cluster may be
	// stored as one. It is the label that the rules select clusters by.
	FoldLabel string
	// Clusters are those that the Rules of a foldable block select, sorted.
	Clusters []string
	// FoldRules is set if the Rules are one cluster's copy of what a user wrote, and each may be
	// stored once for all clusters that have it. It is not read back.
	FoldRules bool
	// Cluster is the label and value that a block for one cluster is confined to.
	// It is not read back.
	Cluster labels.Label
	// Alone is set if the block needs a group to itself, and DataSource names
	// where it runs. Both are for Grafana, and neither is read back.
	Alone      bool
	DataSource string

	// Generated is set if the provider, and not a user, chose how many rules there are. The block
	// is never cut. If a new version has no room, the old one stays and the object is still Ready.
	Generated bool

	// wanted tells an object's own block from one that was read.
	wanted bool
	// folds has an entry for each rule, or is nil if no rule is folded on its own.
	folds []ruleFold
	// standby is set if the block must not go live, since another part decides the version.
	standby bool
}

// For returns a foldable block rewritten to select the clusters. A rule that
// no longer parses stays as it is, for a holder to repair.
func (b Block) For(clusters []string) Block {
	if b.FoldLabel == "" || slices.Equal(b.Clusters, clusters) {
		return b
	}
	b.Clusters, b.Rules = clusters, slices.Clone(b.Rules)
	for i, r := range b.Rules {
		if expr, err := forClusters(r.Expr, b.FoldLabel, clusters); err == nil {
			b.Rules[i].Expr = expr
		}
	}
	return b
}

// Equal reports whether the stored block does what b does, for its own clusters.
func (b Block) Equal(stored Block) bool {
	switch {
	case b.FoldLabel != stored.FoldLabel || len(b.Rules) != len(stored.Rules) ||
		len(b.Settings.differences(stored.Settings, true)) > 0:
		return false
	case b.folds != nil || stored.folds != nil:
		return b.equalByRule(stored)
	}
	return slices.EqualFunc(b.For(stored.Clusters).Rules, stored.Rules, Rule.same)
}

func (b Block) content() ownership.Content[Block] {
	names := make([]string, len(b.Rules))
	for i, r := range b.Rules {
		names[i] = r.identity()
	}
	return ownership.Content[Block]{Body: b, Names: names}
}

// digest is the same for blocks that differ only in layout or in their
// clusters. Digests are stored in marks, so what goes into it must not change.
func (b Block) digest() string {
	var text strings.Builder
	for i, r := range b.Rules {
		switch {
		case b.foldOf(i).id != "":
			r = Rule{Expr: b.folds[i].id}
		case b.folds != nil:
			r = r.withoutLabel(b.Cluster.Name)
			r.Expr = normalForAnyCluster(r.Expr, b.Cluster.Name)
		case b.FoldLabel == "":
			r.Expr = normal(r.Expr)
		default:
			r.Expr = normalForAnyCluster(r.Expr, b.FoldLabel)
		}
		text.WriteString(r.summary())
	}
	fmt.Fprintf(&text, "%q %q", b.FoldLabel, b.Settings.fields())
	// Without this, a change of data source would never be written.
	text.WriteString(b.DataSource)
	return ownership.Hash(text.String())
}

// summary is what goes into a digest for one rule.
func (r Rule) summary() string {
	return fmt.Sprintf("%q %q %q %s %s %q %q\n",
		r.Record, r.Alert, r.Expr, r.For, r.KeepFiringFor, r.Labels, r.Annotations)
}

// NewWant returns the Want for a block of valid rules.
func NewWant(key ownership.Key, b Block, adopt bool) Want {
	w := PreviewWant(key, b, adopt)
	w.Content.Body = w.Content.Body.withFolds()
	w.Digest = w.Content.Body.digest()
	return w
}

// PreviewWant is NewWant for rules that are only checked or printed, and never
// written. It leaves out the digest and the folding, which cost as much as generating the rules.
func PreviewWant(key ownership.Key, b Block, adopt bool) Want {
	b.wanted = true
	b.Rules = slices.Clone(b.Rules)
	for i, r := range b.Rules {
		b.Rules[i].Expr = tidy(r.Expr)
	}
	return Want{Key: key, Digest: "preview", Content: b.content(), Adopt: adopt}
}

// tidy trims an expression: leading white space changes on its way through a
// ruler (https://github.com/grafana/mimir/issues/15005).
func tidy(expr string) string { return strings.TrimSpace(expr) }
