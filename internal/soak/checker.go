package soak

import (
	"fmt"
	"iter"
	"maps"
	"slices"
)

// A place is where one share is: its document and its key.
type place struct{ document, key string }

// A holder is one object in one cluster.
type holder struct{ cluster, uid string }

// A share is what a backend has at a place.
type share struct {
	// version is the number that the test put in the content.
	version int
	// live is the digest in the mark, and content is a hash of what is stored.
	live    string
	content uint64
	// entries has the digest that each holder wants, and "" for a waiter.
	entries map[holder]string
	// rules has the ruleName of each of its rules.
	rules []string
}

// equal leaves out the version, which on Grafana can change apart from the mark.
func (s share) equal(o share) bool {
	return s.content == o.content && s.live == o.live && maps.Equal(s.entries, o.entries)
}

// A document is a rule group or a routing tree, as the checker reads it.
type document struct {
	// shares is by key.
	shares map[string]share
	// foreign is the text of all that has no mark.
	foreign string
	// unmarked names the content that a provider wrote, and that has no mark.
	unmarked []string
}

func (d document) equal(o document) bool {
	return d.foreign == o.foreign && slices.Equal(d.unmarked, o.unmarked) &&
		maps.EqualFunc(d.shares, o.shares, func(a, b share) bool { return a.equal(b) && a.version == b.version })
}

// An event is an intent, a write or a rest.
type event interface{ check(*checker) }

// An intent is a change to an object, noted before the cluster is told.
type intent struct {
	holder holder
	// before and after are the places that the object wants.
	before, after []place
	version       int
}

// A write is a change to one document.
type write struct {
	// cluster is "" for the test's own writes, which are never at fault.
	cluster string
	// late is set if the write may have outlived its lock.
	late bool
	// overdue is set if it may have come after its object's deletion finished.
	overdue bool
	// raced is set if a write that no lock stops, a late one or the test's own,
	// may have come between this one's read and itself. It then undoes that write.
	raced bool

	name  string
	after document
}

// A rest is a moment at which all was as wanted. No earlier intent explains a
// later write.
type rest struct{}

// A Promise is something that must hold throughout.
type Promise string

// The promises. Without a lock or compare-and-swap, only the first is made.
const (
	ForeignKept Promise = "foreign content is kept"
	NothingLost Promise = "no holder's content is lost"
	NoFlips     Promise = "nothing flips"
)

// A violation is a write that broke a promise.
type violation struct {
	promise Promise
	detail  string
}

type holding struct {
	place
	holder
}

// A checker judges the events of one backend, in order. It counts instead of timing:
// a provider may be any time behind its objects, but each change that it makes uses
// up one earlier intent.
type checker struct {
	// documents has the state after the last write.
	documents map[string]document
	// departures has how many removals of a holder the intents still explain, and
	// changes has the same for changes of a share's version.
	departures map[holding]int
	changes    map[place]int
	// unwanted has the places that a holder's object has given up.
	unwanted map[holding]bool
	// changed counts the changes of each part, since one intent explains one in each.
	changed map[place]int
	// unlocked has the places whose last change took no lock.
	unlocked map[place]bool

	violations []violation
}

func newChecker() *checker {
	c := &checker{documents: map[string]document{}}
	rest{}.check(c)
	return c
}

// check gives the promises that the next event breaks.
func (c *checker) check(e event) []violation {
	c.violations = nil
	e.check(c)
	return c.violations
}

func (c *checker) report(p Promise, format string, args ...any) {
	c.violations = append(c.violations, violation{p, fmt.Sprintf(format, args...)})
}

func (rest) check(c *checker) {
	c.departures, c.changes, c.unlocked = map[holding]int{}, map[place]int{}, map[place]bool{}
	c.changed, c.unwanted = map[place]int{}, map[holding]bool{}
}

func (i intent) check(c *checker) {
	for _, p := range i.after {
		c.changes[p]++
		delete(c.unwanted, holding{p, i.holder})
	}
	for _, p := range i.before {
		if !slices.Contains(i.after, p) {
			c.changes[p]++
			c.departures[holding{p, i.holder}]++
			c.unwanted[holding{p, i.holder}] = true
		}
	}
}

func (w write) check(c *checker) {
	before := c.documents[w.name]
	c.documents[w.name] = w.after
	if w.cluster != "" && before.foreign != w.after.foreign {
		c.report(ForeignKept, "%s turned\n%s\ninto\n%s", w.cluster, before.foreign, w.after.foreign)
	}
	for _, name := range w.after.unmarked {
		if !slices.Contains(before.unmarked, name) && w.cluster != "" && !w.overdue && !w.raced {
			c.report(NothingLost, "%s left %s without a mark", w.cluster, name)
		}
	}
	for key := range keys(before.shares, w.after.shares) {
		p, was, is := place{w.name, key}, before.shares[key], w.after.shares[key]
		if was.equal(is) {
			continue
		}
		undoes := w.raced && c.unlocked[p]
		c.unlocked[p] = w.cluster == "" || w.late
		if c.unlocked[p] || undoes || !c.allows(w.cluster, p, was, is) {
			// Putting this right is no further violation. Each cluster may have to.
			c.changes[p.whole()] += 2
			for h := range is.entries {
				if _, had := was.entries[h]; !had {
					c.departures[holding{p.whole(), h}]++
				}
			}
		}
	}
}

// allows reports whether a cluster had the right to change a share so.
func (c *checker) allows(cluster string, p place, was, is share) bool {
	found := len(c.violations)
	// others is set if another cluster holds the version that was live, and ours
	// if the writer holds the one that is.
	others, ours := false, false
	for h := range keys(was.entries, is.entries) {
		old, had := was.entries[h]
		now, has := is.entries[h]
		switch t := (holding{p.whole(), h}); {
		case h.cluster != cluster && (had != has || old != now):
			c.report(NothingLost, "%s changed the entry of %v in %v from %q (%v) to %q (%v)",
				cluster, h, p, old, had, now, has)
		case h.cluster != cluster:
			others = others || old != "" && old == was.live
		case has:
			ours = ours || now == is.live
			if !had && c.unwanted[t] {
				// A write that was under way has landed after the holder left its other parts.
				c.departures[t] = max(c.departures[t], 1)
			}
		case c.holdsAnotherPart(p, h):
		default:
			if c.departures[t]--; c.departures[t] < 0 {
				c.report(NothingLost, "%s removed its own %v from %v, which still wants it", cluster, h, p)
			}
		}
	}
	if others && !ours && was.content != is.content {
		c.report(NothingLost, "%s changed another cluster's content in %v", cluster, p)
	}
	if len(c.violations) == found && was.live != "" && is.live != "" && was.live != is.live {
		if c.changed[p]++; c.changed[p] > c.changes[p.whole()] {
			c.report(NoFlips, "%s changed %v from version %d to %d, and no change to an object explains it",
				cluster, p, was.version, is.version)
		}
	}
	return len(c.violations) == found
}

// keys gives each key that is in either map, once.
func keys[K comparable, V any](a, b map[K]V) iter.Seq[K] {
	return func(yield func(K) bool) {
		for k := range a {
			if !yield(k) {
				return
			}
		}
		for k := range b {
			if _, both := a[k]; !both && !yield(k) {
				return
			}
		}
	}
}
