package ownership

import "slices"

// Decide applies one claim to a document. It does not modify its arguments,
// and deciding the same claim on its result changes nothing. If nothing changes,
// the result shares its memory with the document.
func Decide[B Body[B]](doc Document[B], c Claim[B]) Decision[B] {
	d := decider[B]{claim: c, doc: doc}
	verdicts := make([]Verdict, len(c.Wants))
	occupied, conflict := false, false
	for i, w := range c.Wants {
		verdicts[i] = d.join(w)
		occupied, conflict = occupied || verdicts[i].State == Occupied, conflict || verdicts[i].State == Conflict
	}
	if !conflict {
		// If the new name is taken by foreign content, the holder keeps its old share, so
		// that its alerts go on.
		d.leave(occupied)
	}
	d.collect()
	return Decision[B]{Document: d.doc, Verdicts: verdicts, Changed: d.changed}
}

type decider[B Body[B]] struct {
	claim   Claim[B]
	doc     Document[B]
	changed bool
	// copied is set once doc.Shares is no longer the caller's slice.
	copied bool
	// freed has the names that replaced or removed content referred to. The shares of
	// those names may no longer be needed.
	freed []string
}

func (d *decider[B]) join(w Want[B]) Verdict {
	us := d.claim.Holder
	share, _ := d.doc.Share(w.Key)
	before := share.Mark

	if rival, ok := d.youngerTwin(w.Key, before); ok {
		return Verdict{Key: w.Key, State: Conflict, Mark: before, Rival: rival}
	}
	entry, held := before.Entry(us)
	// An older object of our cluster's name and our own either still exists here, or
	// is from before the cluster was rebuilt. In the second case we take its place.
	mark := before.without(func(h Holder) bool { return us.is(h) || us.twin(h) && !d.local(h) })

	if i := slices.IndexFunc(mark.Holders, func(e Entry) bool {
		return e.Object != us.Object || us.twin(e.Holder)
	}); i >= 0 {
		rival := mark.Holders[i].Holder
		mark.Waiters = append(mark.Waiters, us)
		return Verdict{Key: w.Key, State: Waiting, Mark: d.setMark(share, mark), Rival: rival}
	}

	// Another digest for an unchanged spec comes from a provider upgrade, which is
	// no edit. The exception is an edit that went live and was then overwritten.
	edited := held && entry.Digest != w.Digest && (!d.claim.SpecUnchanged || d.claim.Past[w.Key.String()] == w.Digest)
	contested := len(mark.LiveClusters()) > 0 && mark.Live != w.Digest
	mark.Holders = append(mark.Holders, Entry{Holder: us, Digest: w.Digest})
	if contested && !edited {
		return Verdict{Key: w.Key, State: Superseded, Mark: d.setMark(share, mark)}
	}

	v := Verdict{Key: w.Key, State: Live}
	if before.Live != w.Digest || !w.Content.Body.Equal(share.Content.Body) {
		wasLive := d.claim.Past[w.Key.String()] == w.Digest ||
			entry.Digest == w.Digest && before.Live == w.Digest && !d.claim.Incomplete
		taken, clash := d.makeWay(w, share.Content.Names, wasLive)
		if len(clash.Clashes) > 0 {
			clash.Mark = before
			return clash
		}
		for _, f := range taken {
			v.Took = append(v.Took, f.ID)
			// If our own root had only lost its mark, there is no earlier root to keep.
			if f.Content.Permanent && !wasLive {
				share.Earlier = &f.Content
			}
		}
		d.freed = append(d.freed, share.Content.Needs...)
		share.Content = w.Content
		d.changed, v.Repaired = true, wasLive
	}
	mark.Live = w.Digest
	v.Mark = d.setMark(share, mark)
	return v
}

func (d *decider[B]) local(h Holder) bool { return slices.Contains(d.claim.Local, h.UID) }

// youngerTwin finds a newer object of our name, in another cluster that uses our
// cluster's name. The newer one wins. Creation times are whole seconds, so two can tie.
// The one that held the share before and was replaced then gives way, so they cannot flip.
func (d *decider[B]) youngerTwin(k Key, m Mark) (Holder, bool) {
	us := d.claim.Holder
	heldBefore := d.remembers(k)
	for _, h := range m.Everyone() {
		if us.twin(h) && !d.local(h) && (h.Created > us.Created || h.Created == us.Created && heldBefore) {
			return h, true
		}
	}
	return Holder{}, false
}

// setMark stores the share under a new mark.
func (d *decider[B]) setMark(s Share[B], m Mark) Mark {
	m = m.Sorted()
	if d.changed = d.changed || !m.Equal(s.Mark); !d.changed {
		return m
	}
	s.Mark = m
	if i := d.doc.index(s.Key); i >= 0 {
		d.writableShares()[i] = s
	} else {
		d.doc.Shares = append(d.writableShares(), s)
	}
	return m
}

// writableShares copies the shares before the first change. Most decisions
// change nothing, and a tree can have thousands of shares.
func (d *decider[B]) writableShares() []Share[B] {
	if !d.copied {
		d.doc.Shares, d.copied = append(make([]Share[B], 0, len(d.doc.Shares)+1), d.doc.Shares...), true
	}
	return d.doc.Shares
}

// makeWay removes the foreign content that has the names which w is about to use, or
// says why it may not. Only the names that the share lacks count. If somebody adds a
// rule of the same name beside an intact share, that rule is theirs, and stays.
func (d *decider[B]) makeWay(w Want[B], present []string, wasLive bool) ([]Foreign[B], Verdict) {
	missing := map[string]int{}
	for _, n := range w.Content.Names {
		missing[n]++
	}
	for _, n := range present {
		missing[n]--
	}

	var taken, kept []Foreign[B]
	clash := Verdict{Key: w.Key, State: Occupied}
	found := map[string]int{}
	for _, f := range d.doc.Foreign {
		i := slices.IndexFunc(f.Content.Names, func(n string) bool { return missing[n] > 0 })
		if i < 0 {
			kept = append(kept, f)
			continue
		}
		name := f.Content.Names[i]
		found[name]++
		// If there are more unmarked rules of this name than we have lost, one is not ours.
		reclaimed := wasLive && found[name] <= missing[name]
		if f.Standing == Default || f.Standing == Unmarked && (w.Adopt || reclaimed) {
			taken = append(taken, f)
			continue
		}
		clash.Clashes = append(clash.Clashes, name)
		clash.Protected = clash.Protected || f.Standing == Protected
	}
	if len(clash.Clashes) > 0 {
		slices.Sort(clash.Clashes)
		clash.Clashes = slices.Compact(clash.Clashes)
		return nil, clash
	}
	d.doc.Foreign = kept
	return taken, Verdict{}
}
