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
	// Through has, for each receiver or timing that a route names, the object of that name
	// in the holder's Kubernetes namespace. The route waits until that object holds the
	// name, or it could notify another team's receiver. For a receiver, it has the local object
	// that defines each template that it calls. The receiver waits until that is defined.
	Through map[string]ownership.Holder
}

// Summary is the same for two claims of one holder that ask for the same.
func (c Claim) Summary() string { return c.Claim.Summary() + c.SecretsVersion }

// WantsRoute reports whether the claim is for the root or a branch.
func (c Claim) WantsRoute() bool { return len(c.Wants) > 0 && !outsideTree(c.Wants[0].Key) }

// A Verdict is where a wanted share stands. It is zero for a holder that leaves.
type Verdict struct {
	ownership.Verdict
	// The rest explain a State of Waiting that has no Rival. Rootless means that
	// there is no tree, Missing lists needed names that the backend lacks, and
	// Unheld those that their object in Claim.Through does not hold yet.
	Rootless bool
	Missing  []string
	Unheld   []string
	// Redefined and Unsupported explain a State of Waiting that no waiting ends: a template
	// clashes with other files, or the backend would not apply the content.
	Redefined   []Redefinition
	Unsupported string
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
// Marks are stored in the tree, so without a tree only a root can be written. first has
// the claims on the receivers and timings that must be written together with that root.
func (d Document) Apply(c Claim, first ...Claim) Plan {
	if d.config.Root != nil || len(c.Wants) == 0 {
		return d.apply(c)
	}
	if w := c.Wants[0]; w.Key != RootKey || d.config.Dialect == Grafana {
		return Plan{Document: d, Verdict: Verdict{
			Verdict: ownership.Verdict{Key: w.Key, State: ownership.Waiting}, Rootless: true,
		}}
	}
	// Start from an empty root, which the claim may replace, so that the marks have a place.
	seeded := d.render(ownership.Document[Body]{Foreign: append(slices.Clone(d.owned.Foreign),
		unowned{Content: rootContent(Route{})})})
	seeded = seeded.withNeeds(c, first)
	plan := seeded.apply(c)
	if !plan.Changed {
		plan.Document = d
	}
	return plan
}

// withNeeds applies those of the claims that one claim needs, each after its own needs.
func (d Document) withNeeds(c Claim, claims []Claim) Document {
	for _, need := range claims {
		if c.needs(need) {
			d = d.withNeeds(need, claims).apply(need).Document
		}
	}
	return d
}

// needs reports whether the other claim is on content that this one's names, and is
// from the object that this one means.
func (c Claim) needs(other Claim) bool {
	if len(other.Wants) == 0 || !outsideTree(other.Wants[0].Key) {
		return false
	}
	if other.Wants[0].Key.Kind == TemplateKind {
		return slices.Contains(slices.Collect(maps.Values(c.Through)), other.Holder)
	}
	name := other.Wants[0].Content.Names[0]
	meant, local := c.Through[name]
	return slices.Contains(c.Wants[0].Content.Needs, name) && (!local || meant == other.Holder)
}

func (d Document) apply(c Claim) Plan { return d.finish(d.begin(c)) }

// A draft is a claim's effect on the shares, before the tree is rebuilt from them.
type draft struct {
	Plan
	// branchesOnly is set if nothing but marked branches has changed. The next claim
	// can then be decided without rebuilding the tree, which takes far longer.
	branchesOnly bool
}

func (d Document) begin(c Claim) draft {
	owned := d.owned
	if c.Keep {
		owned = unmark(owned, c.Holder)
	}
	if root, ok := owned.Share(RootKey); ok && root.Earlier == nil {
		// If there is no earlier root to restore, this one stays when its holders go. It
		// keeps its mark, so that the next policy may replace it.
		owned.Foreign = append(slices.Clip(owned.Foreign), unowned{Content: content{Needs: []string{rootName}}})
	}
	if len(c.Wants) > 0 && c.Wants[0].Key.Kind == ReceiverKind {
		c.Wants = slices.Clone(c.Wants)
		c.Wants[0].Content = d.withCalls(c.Wants[0].Content)
	}
	decision := ownership.Decide(owned, c.Claim)
	next, changed := d, decision.Changed || len(owned.Shares) < len(d.owned.Shares)
	if next.owned = decision.Document; decision.Changed && len(d.config.Templates) > 0 {
		next.owned.Shares = next.withoutReplacedTemplates()
	}

	var v Verdict
	if len(c.Wants) > 0 {
		v.Verdict = decision.Verdicts[0]
	}
	if len(c.Wants) > 0 && v.State == ownership.Live {
		if blocked, ok := d.blocks(c, next.owned); ok {
			return draft{Plan: Plan{Document: d, Verdict: blocked}}
		}
		share, _ := next.Share(v.Key)
		completed := next.complete(&share, c, d)
		// If nothing else has changed, the write only restores the order of the routes.
		v.Repaired = v.Repaired || completed && !changed && !outsideTree(v.Key)
		if changed = changed || completed; changed {
			if !decision.Changed {
				next.owned.Shares = slices.Clone(next.owned.Shares)
			}
			next.owned.Shares[slices.IndexFunc(next.owned.Shares, func(s Share) bool { return s.Key == v.Key })] = share
		}
	}
	if !changed {
		return draft{Plan: Plan{Document: d, Verdict: v}}
	}
	branchesOnly := !c.Keep && len(v.Took) == 0 && (len(c.Wants) == 0 || v.Key.Kind == BranchKind) &&
		d.marks[v.Key].damaged == "" && sameApartFromBranches(d.owned.Shares, next.owned.Shares)
	if branchesOnly {
		next.owned.Foreign, next.disordered = d.owned.Foreign, false
	}
	return draft{Plan{Document: next, Verdict: v, Changed: true}, branchesOnly}
}

// finish rebuilds the tree after a claim on d.
func (d Document) finish(result draft) Plan {
	if !result.Changed {
		return result.Plan
	}
	next := result.Document.render(result.Document.owned)
	// On Grafana, the removal of what nobody holds is left to Sweep.
	removes := !result.branchesOnly && len(next.owned.Shares) < len(d.owned.Shares)
	return Plan{Document: next, Verdict: result.Verdict, Changed: !removes || !next.Change().Empty()}
}

// blocks gives the verdict for a want that ownership allows and the tree does not.
// after is the content as it would be with the want.
func (d Document) blocks(c Claim, after ownership.Document[Body]) (Verdict, bool) {
	w := c.Wants[0]
	old, _ := d.Share(w.Key)
	v := Verdict{Verdict: ownership.Verdict{Key: w.Key}}
	if d.marks[w.Key].damaged != "" && old.Content.Names != nil && !w.Adopt && c.Past[w.Key.String()] == "" {
		// A damaged mark names nobody, but that does not make its content free to take.
		v.State, v.Clashes = ownership.Occupied, old.Content.Names[:1]
		return v, true
	}
	v.State, v.Mark = ownership.Waiting, old.Mark
	v.Unsupported = d.config.Unsupported[w.Key.Kind]
	switch b := w.Content.Body; {
	case b.Route != nil:
		v.Missing, v.Unheld = d.lacks(c)
	case b.Receiver != nil:
		v.Missing = slices.DeleteFunc(slices.Sorted(maps.Keys(c.Through)), func(n string) bool { return d.names[n] })
	case b.Template != nil:
		v.Redefined = redefinitions(after, *b.Template, c.Holder.Object.Namespace)
	}
	return v, len(v.Missing)+len(v.Unheld)+len(v.Redefined) > 0 || v.Unsupported != ""
}

// sameApartFromBranches reports whether the shares of all other kinds
// have the same marks in both lists. Decide keeps the order of shares.
func sameApartFromBranches(a, b []Share) bool {
	for i, j := 0, 0; ; i, j = i+1, j+1 {
		for i < len(a) && a[i].Key.Kind == BranchKind {
			i++
		}
		for j < len(b) && b[j].Key.Kind == BranchKind {
			j++
		}
		if i == len(a) || j == len(b) {
			return i == len(a) && j == len(b)
		}
		if a[i].Key != b[j].Key || !a[i].Mark.Equal(b[j].Mark) {
			return false
		}
	}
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

// lacks lists what a route needs and cannot use yet.
func (d Document) lacks(c Claim) (missing, unheld []string) {
	for _, name := range c.Wants[0].Content.Needs {
		holder, local := c.Through[name]
		// Grafana does not list every receiver, so only its refusal is proof.
		listed := d.config.Dialect != Grafana || !isReceiverName(name)
		switch {
		case local && !d.holds(holder, name):
			unheld = append(unheld, name)
		case listed && !d.names[name]:
			missing = append(missing, name)
		}
	}
	return missing, unheld
}

// holds reports whether the holder's receiver or timing of that name is in the backend.
func (d Document) holds(holder ownership.Holder, name string) bool {
	for i := range d.owned.Shares {
		s := &d.owned.Shares[i]
		if !slices.Contains(s.Content.Names, name) {
			continue
		}
		e, ok := s.Mark.Entry(holder)
		// Grafana's receivers are marked before they are written.
		unwritten := s.Key.Kind == ReceiverKind && (e.Digest == s.Mark.Live || s.Mark.Live == Reserved) &&
			d.marks[s.Key].sent[e.UID] == ""
		if ok && !unwritten {
			return true
		}
	}
	return false
}
