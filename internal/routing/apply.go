package routing

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A Claim is what one object wants in a Document: one share, or none to leave.
type Claim struct {
	ownership.Claim[Body]
	// SecretsVersion changes whenever a secret of the wanted receiver does.
	SecretsVersion string
	// Through has, for the names that a route needs, the objects beside the
	// holder that stand for them. Until such an object holds its name, the route
	// would notify whoever else does.
	Through map[string]ownership.Holder
}

// A Verdict is where a wanted share stands. It is zero for a holder that leaves.
type Verdict struct {
	ownership.Verdict
	// The rest explain a State of Waiting that has no Rival. Rootless means that
	// there is no tree, Missing lists needed names that the backend lacks, and
	// Unheld those that their object in Claim.Through does not hold yet.
	Rootless bool
	Missing  []string
	Unheld   []string
}

// A Plan is a document as it should be, and why.
type Plan struct {
	Document Document
	Verdict  Verdict
	// Changed reports whether the backend needs a write.
	Changed bool
}

// Apply decides a claim. Applying it again to the result changes nothing.
//
// Where there is no tree, there is no place for a mark: only a root can be
// wanted there, and first has the claims on the receivers and timings it needs.
func (d Document) Apply(c Claim, first ...Claim) Plan {
	if d.config.Root != nil || len(c.Wants) == 0 {
		return d.apply(c)
	}
	if w := c.Wants[0]; w.Key != RootKey || d.config.Dialect == Grafana {
		return Plan{Document: d, Verdict: Verdict{Verdict: ownership.Verdict{Key: w.Key, State: ownership.Waiting}, Rootless: true}}
	}
	// A bare root that is free to take carries the first marks.
	seeded := d.render(ownership.Document[Body]{Foreign: append(slices.Clone(d.owned.Foreign), unowned{Content: rootContent(Route{})})})
	for _, need := range first {
		if c.needs(need) {
			seeded = seeded.apply(need).Document
		}
	}
	plan := seeded.apply(c)
	if !plan.Changed {
		plan.Document = d
	}
	return plan
}

// needs reports whether the other claim is on a receiver or timing that this
// one's route names, and is from the object that the route means.
func (c Claim) needs(other Claim) bool {
	if len(other.Wants) == 0 || !beside(other.Wants[0].Key) {
		return false
	}
	name := other.Wants[0].Content.Names[0]
	meant, local := c.Through[name]
	return slices.Contains(c.Wants[0].Content.Needs, name) && (!local || meant == other.Holder)
}

func (d Document) apply(c Claim) Plan {
	owned := d.owned
	if c.Keep {
		owned = unmark(owned, c.Holder)
	}
	if root, ok := owned.Share(RootKey); ok && root.Earlier == nil {
		// With nothing to return to, a root stays, and keeps its mark so that
		// the next policy may take it.
		owned.Foreign = append(slices.Clone(owned.Foreign), unowned{Content: content{Needs: []string{rootName}}})
	}
	decision := ownership.Decide(owned, c.Claim)
	next, changed := d, decision.Changed || len(owned.Shares) < len(d.owned.Shares)

	var v Verdict
	if len(c.Wants) > 0 {
		v.Verdict = decision.Verdicts[0]
	}
	if len(c.Wants) > 0 && v.State == ownership.Live {
		if old, _ := d.Share(v.Key); d.marks[v.Key].damaged != "" && old.Content.Names != nil && !c.Wants[0].Adopt && c.Past[v.Key.String()] == "" {
			// A damaged mark names nobody, but is not a vacancy.
			return Plan{Document: d, Verdict: Verdict{Verdict: ownership.Verdict{Key: v.Key, State: ownership.Occupied, Clashes: old.Content.Names[:1]}}}
		}
		if v.Missing, v.Unheld = d.lacks(c); len(v.Missing)+len(v.Unheld) > 0 {
			v.Verdict = ownership.Verdict{Key: v.Key, State: ownership.Waiting, Mark: d.marks[v.Key].Mark}
			return Plan{Document: d, Verdict: v}
		}
		share := &decision.Document.Shares[slices.IndexFunc(decision.Document.Shares, func(s Share) bool { return s.Key == v.Key })]
		finished := next.finish(share, c)
		// With nothing else to do, a route is only put back in its place.
		v.Repaired = v.Repaired || finished && !changed && !beside(v.Key)
		changed = changed || finished
	}
	if !changed {
		return Plan{Document: d, Verdict: v}
	}
	next = next.render(decision.Document)
	// On Grafana, the removal of what nobody holds is left to Sweep.
	removes := len(next.owned.Shares) < len(d.owned.Shares)
	return Plan{Document: next, Verdict: v, Changed: !removes || !next.Change().Empty()}
}

// unmark turns the shares that name only the holder into foreign content.
func unmark(owned ownership.Document[Body], h ownership.Holder) ownership.Document[Body] {
	out := ownership.Document[Body]{Foreign: slices.Clone(owned.Foreign)}
	for _, s := range owned.Shares {
		if all := s.Mark.Everyone(); len(all) == 1 && all[0].UID == h.UID && all[0].Cluster == h.Cluster {
			out.Foreign = append(out.Foreign, unowned{Content: s.Content})
		} else {
			out.Shares = append(out.Shares, s)
		}
	}
	return out
}

// lacks lists what a want needs and cannot use yet.
func (d Document) lacks(c Claim) (missing, unheld []string) {
	for _, name := range c.Wants[0].Content.Needs {
		holder, local := c.Through[name]
		held := local && slices.ContainsFunc(d.owned.Shares, func(s Share) bool {
			e, ok := s.Mark.Entry(holder)
			// Grafana's receivers are marked before they are written.
			unwritten := ok && s.Key.Kind == ReceiverKind && (e.Digest == s.Mark.Live || s.Mark.Live == Reserved) && d.marks[s.Key].sent[e.UID] == ""
			return ok && !unwritten && slices.Contains(s.Content.Names, name)
		})
		// Grafana does not list every receiver, so only its refusal is proof.
		listed := d.config.Dialect != Grafana || !isReceiverName(name)
		switch {
		case local && !held:
			unheld = append(unheld, name)
		case listed && !d.names[name]:
			missing = append(missing, name)
		}
	}
	return missing, unheld
}

// finish completes a live share with what Decide does not know of, and reports
// whether that calls for a write.
func (d *Document) finish(s *Share, c Claim) bool {
	w := c.Wants[0]
	before, marked := d.Share(s.Key)
	switch s.Key.Kind {
	case RootKind:
		// Decide takes any root that we reclaim for our own.
		if root := d.config.Root; !marked && s.Earlier == nil && !root.SameNode(*w.Content.Body.Route) && root.Receiver != "" {
			earlier := *root
			earlier.Routes = nil
			s.Earlier = new(rootContent(earlier))
		}
		if s.Earlier != nil && s.Earlier.Body.Route.Receiver == "" {
			s.Earlier = nil
		}
		return d.disordered && len(w.Content.Body.Route.Routes) > 0
	case BranchKind:
		if marked {
			route := *s.Content.Body.Route
			route.Stored = before.Content.Body.Route.Stored
			s.Content.Body.Route = &route
		}
		return d.disordered
	}
	stamped := s.Key.Kind == ReceiverKind && d.stamp(s, c)
	if s.Content.Body == w.Content.Body {
		d.put = append(slices.Clone(d.put), s.Key)
	}
	return stamped
}

// stamp has a receiver written if the holder's secrets are not those that it
// last sent, or if the holder whose secrets it has is gone. It never compares
// them with the backend's: Grafana hides those, and clusters with different
// secrets would flip for ever.
func (d *Document) stamp(s *Share, c Claim) bool {
	w, m := c.Wants[0], d.marks[s.Key]
	// Grafana also hides some plain settings, so the stamp covers the digest.
	stamp := ownership.Hash(w.Digest + c.SecretsVersion)
	last, known := m.sent[c.Holder.UID]
	abandoned := m.from != "" && !slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool { return e.UID == m.from })
	if last == stamp && !abandoned && s.Content.Body != w.Content.Body {
		return false
	}
	// A newcomer leaves the secrets of those that were there first.
	if known || abandoned || !slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool { return e.Digest == w.Digest && m.sent[e.UID] != "" }) {
		s.Content = w.Content
	}
	if s.Content.Body == w.Content.Body {
		if m.from = ""; c.SecretsVersion != "" {
			m.from = c.Holder.UID
		}
	}
	sent := map[string]string{}
	maps.Copy(sent, m.sent)
	sent[c.Holder.UID], m.sent = stamp, sent
	d.marks = maps.Clone(d.marks)
	d.marks[s.Key] = m
	return true
}
