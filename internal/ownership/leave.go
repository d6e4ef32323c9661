package ownership

import "slices"

// leave gives up every share that the holder has and no longer wants, or with
// keepHeld only those that it waits for.
func (d *decider[B]) leave(keepHeld bool) {
	var vacated []Key
	us := d.claim.Holder
	for i := range d.doc.Shares {
		s := &d.doc.Shares[i]
		ours := s.Mark.waits(us)
		if !ours && !keepHeld {
			ours = s.Mark.holderIndex(us) >= 0 || s.Mark.Empty() && d.remembers(s.Key)
		}
		if !ours || slices.ContainsFunc(d.claim.Wants, func(w Want[B]) bool { return w.Key == s.Key }) {
			continue
		}
		if d.setMark(*s, s.Mark.without(us.is)).Empty() {
			vacated = append(vacated, s.Key)
		}
	}
	for _, k := range vacated {
		d.remove(k)
	}
}

// remembers reports whether the object has held the key before. A share can lose
// its list of holders to a hand edit, and the object's own status then decides.
func (d *decider[B]) remembers(k Key) bool {
	_, ok := d.claim.Past[k.String()]
	return ok
}

// collect removes the shares without holders that were kept only because other content
// referred to them, and that no content refers to any more. It touches no other share.
func (d *decider[B]) collect() {
	for len(d.freed) > 0 {
		name := d.freed[0]
		d.freed = d.freed[1:]
		i := slices.IndexFunc(d.doc.Shares, func(s Share[B]) bool {
			return s.Mark.Empty() && slices.Contains(s.Content.Names, name)
		})
		if i >= 0 {
			d.remove(d.doc.Shares[i].Key)
		}
	}
}

// remove takes an unheld share away, unless other content depends on it.
func (d *decider[B]) remove(k Key) {
	s, _ := d.doc.Share(k)
	if d.doc.others(k, func(c Content[B]) bool { return overlap(c.Needs, s.Content.Names) }) {
		return
	}
	d.doc.Shares = slices.DeleteFunc(d.writableShares(), func(o Share[B]) bool { return o.Key == k })
	d.freed = append(d.freed, s.Content.Needs...)
	d.changed = true
	if !s.Content.Permanent {
		return
	}
	unmarked := s.Content
	if s.Earlier != nil && d.provides(s.Earlier.Needs) {
		unmarked = *s.Earlier
	}
	d.doc.Foreign = append(slices.Clip(d.doc.Foreign), Foreign[B]{Content: unmarked})
}

func (d *decider[B]) provides(names []string) bool {
	for _, n := range names {
		if !d.doc.others(Key{}, func(c Content[B]) bool { return slices.Contains(c.Names, n) }) {
			return false
		}
	}
	return true
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
