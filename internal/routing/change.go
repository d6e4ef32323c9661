package routing

import (
	"cmp"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Change gives the next write on the way from what the backend has to this
// document. After it, read again and apply the same claims, until it is Empty.
//
// Alertmanager takes one write. In Grafana, all but the routes are objects of
// their own, and a writer may die between two requests. So they are marked
// before they are written, and only Sweep deletes and then unmarks them.
func (d Document) Change() Change {
	c := Change{Base: d.base}
	base := Read(d.base)
	for _, s := range d.owned.Shares {
		switch b := s.Content.Body; {
		case !slices.Contains(d.put, s.Key):
		case b.Receiver != nil:
			c.PutReceivers = append(c.PutReceivers, *b.Receiver)
		case b.Timing != nil:
			c.PutTimings = append(c.PutTimings, *b.Timing)
		case b.Inhibition != nil:
			c.PutInhibitions = append(c.PutInhibitions, *b.Inhibition)
		case b.Template != nil:
			c.PutTemplates = append(c.PutTemplates, *b.Template)
		}
	}
	if d.config.Root == nil {
		return c
	}
	d.changeForeignInhibitions(&c, base)

	root, staged := *d.config.Root, d.config.Dialect == Grafana
	if staged {
		if early, ok := d.markFirst(base); ok {
			return Change{Base: d.base, Root: &early}
		}
	}
	for _, s := range base.owned.Shares {
		switch {
		case !outsideTree(s.Key) || !base.Has(s.Key) || d.keeps(s):
		case staged:
			// A reserved mark recognises its content by its holders. They have gone, so it
			// becomes an ordinary mark.
			s.Mark = ownership.Mark{Live: s.Mark.Live}
			if s.Mark.Live == Reserved {
				s.Mark.Live = unknownVersion
			}
			root = root.remarked(base.markOf(s))
		default:
			c.delete(s)
		}
	}
	if d.base.Root == nil || !sameTree(root, *d.base.Root) {
		c.Root = &root
	}
	return c
}

// keeps reports whether the content of a share of the backend's is still there, in any version.
func (d Document) keeps(s Share) bool {
	if in := s.Content.Body.Inhibition; in != nil {
		// A copy may have the name too.
		there := d.hasInhibition(in.ID)
		return there
	}
	return d.Has(s.Key)
}

func (c *Change) delete(s Share) {
	switch s.Key.Kind {
	case ReceiverKind:
		c.DeleteReceivers = append(c.DeleteReceivers, s.Key.Name)
	case TimingKind:
		c.DeleteTimings = append(c.DeleteTimings, s.Key.Name)
	case TemplateKind:
		c.DeleteTemplates = append(c.DeleteTemplates, s.Key.Name)
	case InhibitionKind:
		if in := s.Content.Body.Inhibition; in != nil {
			c.DeleteInhibitions = append(c.DeleteInhibitions, in.ID)
		}
	}
}

// sameTree ignores where the root's markers stand, which no alert can notice.
func sameTree(a, b Route) bool {
	split := func(root Route) (Route, []string) {
		var marks []string
		root.Routes = slices.DeleteFunc(slices.Clone(root.Routes), func(r Route) bool {
			text, ok := r.markText()
			if ok {
				marks = append(marks, text)
			}
			return ok
		})
		slices.Sort(marks)
		return root, marks
	}
	a, marksA := split(a)
	b, marksB := split(b)
	return a.Equal(b) && slices.Equal(marksA, marksB)
}

// markFirst gives the backend's tree with marks for the objects beside it that are
// about to be written. needed is false if the tree has those marks already.
func (d Document) markFirst(base Document) (root Route, needed bool) {
	root = *d.base.Root
	for _, s := range d.owned.Shares {
		if !slices.Contains(d.put, s.Key) {
			continue
		}
		was, _ := base.Share(s.Key)
		unnamed := slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool {
			// A reserved mark recognises a timing or a template by its holders' digests.
			old, held := was.Mark.Entry(e.Holder)
			return !held || s.Key.Kind != ReceiverKind && was.Mark.Live == Reserved && old.Digest != e.Digest
		})
		// A receiver takes several requests. If Grafana refused the second, the other
		// holders would take the first for drift, and undo it for ever.
		contested := s.Content.Body.Receiver != nil && was.Mark.Live != s.Mark.Live &&
			slices.ContainsFunc(s.Mark.Holders, func(e ownership.Entry) bool {
				return e.Digest == was.Mark.Live
			})
		if was.Content.Names == nil || was.Mark.Live == Reserved && s.Key.Kind == ReceiverKind {
			// Grafana may refuse the content, and somebody else may then use the name.
			s.Mark.Live, contested = Reserved, false
		}
		if unnamed || contested {
			root, needed = root.remarked(base.markOf(s)), true
		}
	}
	return root, needed
}

// A Deletion names one object beside the tree.
type Deletion struct{ Receiver, Timing, Inhibition, Template string }

// Deletion gives what a change from Sweep deletes.
func (c Change) Deletion() Deletion {
	return Deletion{
		Receiver: cmp.Or(c.DeleteReceivers...), Timing: cmp.Or(c.DeleteTimings...),
		Inhibition: cmp.Or(c.DeleteInhibitions...), Template: cmp.Or(c.DeleteTemplates...),
	}
}

// Sweep gives the writes that finish removals in Grafana: a deletion for each
// object beside the tree that nobody holds or needs, and else the tree without the
// marks of those that have gone. It skips what Grafana is known not to delete,
// such as a contact point that an alert rule names.
func (d Document) Sweep(undeletable ...Deletion) []Change {
	if d.config.Dialect != Grafana {
		return nil
	}
	var deletions []Change
	left := d.owned
	left.Shares = nil
	for _, s := range d.owned.Shares {
		abandoned := outsideTree(s.Key) && s.Mark.Empty() && d.marks[s.Key].damaged == ""
		if abandoned && s.Content.Names == nil {
			continue
		}
		left.Shares = append(left.Shares, s)
		if abandoned && !d.needed(s) {
			c := Change{Base: d.base}
			if c.delete(s); !slices.Contains(undeletable, c.Deletion()) {
				deletions = append(deletions, c)
			}
		}
	}
	if len(deletions) > 0 || len(left.Shares) == len(d.owned.Shares) {
		return deletions
	}
	return []Change{d.render(left).Change()}
}
