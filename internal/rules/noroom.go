package rules

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A rollout needs room for two versions of folded rules. Where there is none, each cluster only
// notes in the mark what it wants, and the last one changes the rules for all.

// makeRoom redoes a decision whose result does not fit. The new result may not fit either.
func (d Document) makeRoom(c Claim, decision ownership.Decision[Block], verdicts []Verdict, limit int) Document {
	if len(c.Wants) != 1 || verdicts[0].State != ownership.Live || len(verdicts[0].Took) > 0 {
		return d.postpone(c, decision, verdicts)
	}
	w, next := c.Wants[0], d
	own, _ := d.Share(w.Key)
	next.owned = decision.Document
	alone := next.without(func(s Share) bool { return s.Key != w.Key && familyOf(s.Key) == familyOf(w.Key) })
	if own.Content.Body.folds == nil || alone.size() > limit {
		return d.postpone(c, decision, verdicts)
	}

	next.owned.Shares = slices.Clone(decision.Document.Shares)
	for i, s := range next.owned.Shares {
		if s.Key != w.Key && familyOf(s.Key) == familyOf(w.Key) && s.Mark.Live == w.Digest {
			next.owned.Shares[i].Content = s.Content.Body.following(own.Content.Body, w.Content.Body).content()
		}
	}
	if next.size() <= limit {
		return next
	}
	next.owned.Shares = slices.Clone(decision.Document.Shares)
	at := slices.IndexFunc(next.owned.Shares, func(s Share) bool { return s.Key == w.Key })
	next.owned.Shares[at].Content = own.Content
	verdicts[0].State, verdicts[0].NoRoom = ownership.Superseded, true
	return next
}

// following gives another cluster's block with the edits that lead from before to after in this
// one. Only folded rules that both clusters have, and that keep their names, are replaced.
func (b Block) following(before, after Block) Block {
	has := func(b Block, id string) bool {
		return slices.ContainsFunc(b.folds, func(f ruleFold) bool { return f.id == id })
	}
	b.Rules, b.folds = slices.Clone(b.Rules), slices.Clone(b.folds)
	for i, old := range b.folds {
		if old.id == "" || !has(before, old.id) || has(after, old.id) {
			continue
		}
		for j, f := range after.folds {
			if f.id != "" && !has(b, f.id) && after.Rules[j].Name() == b.Rules[i].Name() {
				b.Rules[i], b.folds[i], b.Settings = after.Rules[j], f, after.Settings
				break
			}
		}
	}
	return b
}

// promote moves to w's block the other clusters that have asked for the same
// version and found no room. When that empties their old block, the new one
// fits, so a rollout always completes.
func (d *Document) promote(w Want) {
	if w.Content.Body.FoldLabel == "" {
		return
	}
	d.owned.Shares = slices.Clone(d.owned.Shares)
	for i, s := range d.owned.Shares {
		if versionOf(s, w.Key) && s.Mark.Live != w.Digest && len(s.Mark.Holders) == 1 &&
			s.Mark.Holders[0].Digest == w.Digest {
			d.owned.Shares[i].Content, d.owned.Shares[i].Mark.Live = w.Content, w.Digest
		}
	}
}

// versionOf reports whether s is some cluster's folded copy of the key's SLO.
func versionOf(s Share, k ownership.Key) bool {
	return s.Content.Body.FoldLabel != "" && s.Key.Kind == k.Kind && s.Key.Name == k.Name
}

// postpone redoes a decision without new blocks for foldable shares: each
// stays in, or joins, a block that other clusters keep alive. Generated rules
// that have grown keep their own old block too.
func (d Document) postpone(c Claim, decision ownership.Decision[Block], verdicts []Verdict) Document {
	next := d
	next.owned = ownership.Document[Block]{
		Shares: slices.Clone(decision.Document.Shares), Foreign: decision.Document.Foreign,
	}
	for i, v := range verdicts {
		at := slices.IndexFunc(next.owned.Shares, func(s Share) bool { return s.Key == v.Key })
		if v.State != ownership.Live || len(v.Took) > 0 {
			continue
		}
		own, had := d.Share(v.Key)
		host := slices.IndexFunc(d.owned.Shares, func(s Share) bool {
			// A newcomer can only join rules that would select its cluster, and are its namesakes'.
			joins := s.Content.Body.FoldLabel == c.Wants[i].Content.Body.FoldLabel &&
				slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool { return e.Object == c.Holder.Object })
			return versionOf(s, v.Key) && s.Key != v.Key && (had && idOf(s) == idOf(own) || !had && joins)
		})
		if host < 0 && (!had || !c.Wants[i].Content.Body.Generated) {
			continue
		}
		if !had {
			own = d.owned.Shares[host]
		}
		next.owned.Shares[at].Content, next.owned.Shares[at].Mark.Live = own.Content, own.Mark.Live
		if _, held := own.Mark.Entry(c.Holder); held && v.Key.Cluster == "" {
			// All clusters hold this share. With its new version in the mark, the object would
			// count as superseded, and its edit would not go live once there is room.
			next.owned.Shares[at].Mark = own.Mark
		}
		verdicts[i].State, verdicts[i].NoRoom, verdicts[i].Mark = ownership.Superseded, true, next.owned.Shares[at].Mark
	}
	return next
}
