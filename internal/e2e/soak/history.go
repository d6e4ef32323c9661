// Package soak is the fault test: real providers in two clusters, random
// changes, and faults between them and their backends. This file is its checker,
// which reads the whole history of a backend. docs/faults.md has the method.
package soak

import (
	"fmt"
	"maps"
	"slices"
)

// A Spot is one share's place: its document and its key.
type Spot struct{ Document, Key string }

// A Holder is one object in one cluster.
type Holder struct{ Cluster, UID string }

// A Share is what a backend has at a Spot.
type Share struct {
	// Version is the number that the test put in the content.
	Version int
	// Live is the digest in the mark, and Content stands for all that is stored.
	Live, Content string
	// Entries have the digest that each holder wants, and "" for a waiter.
	Entries map[Holder]string
}

// A State is all of a backend at one moment.
type State struct {
	Shares map[Spot]Share
	// Foreign stands for all that has no mark.
	Foreign string
	// Strays name the content that a provider wrote, and that has no mark.
	Strays []string
}

// An Event is an Intent, a Write or a Rest.
type Event interface{ check(*checker) }

// An Intent is a change to an object, noted before the cluster is told.
type Intent struct {
	Holder Holder
	// Before and After are the spots that the object wants.
	Before, After []Spot
}

// A Write is a change to the backend, with the state after it.
type Write struct {
	// Cluster is "" for the test's own writes, which are never at fault.
	Cluster string
	// Late is set if the write may have outlived its lock.
	Late bool
	// Overdue is set if it may have come after its object's deletion finished.
	Overdue bool
	// Raced is set if a write that no lock stops, a Late one or the test's own,
	// may have come between this one's read and itself. It then undoes that write.
	Raced bool
	State State
}

// A Rest is a moment at which all was as wanted. No earlier Intent explains a
// later Write.
type Rest struct{}

// A Promise is something that must hold throughout.
type Promise string

// The promises. Without a lock or compare-and-swap, only the first is made.
const (
	ForeignKept Promise = "foreign content is kept"
	NothingLost Promise = "no holder's content is lost"
	NoFlips     Promise = "nothing flips"
)

// A Violation is a write that broke a promise.
type Violation struct {
	Promise Promise
	// Event is an index into the history.
	Event  int
	Detail string
}

func (v Violation) String() string {
	return fmt.Sprintf("event %d breaks %q: %s", v.Event, v.Promise, v.Detail)
}

type tenure struct {
	Spot
	Holder
}

// The checker counts instead of timing: a provider may be any time behind its
// objects, but each change that it makes must be paid for by an earlier Intent.
type checker struct {
	state State
	// departures are the removals of a holder that are still paid for, and
	// changes the same for a spot's version.
	departures map[tenure]int
	changes    map[Spot]int
	// unlocked has the spots whose last change took no lock.
	unlocked map[Spot]bool

	event      int
	violations []Violation
}

// Check lists the violations in a history.
func Check(history []Event) []Violation {
	c := &checker{}
	Rest{}.check(c)
	for i, e := range history {
		c.event = i
		e.check(c)
	}
	return c.violations
}

func (c *checker) report(p Promise, format string, args ...any) {
	c.violations = append(c.violations, Violation{Promise: p, Event: c.event, Detail: fmt.Sprintf(format, args...)})
}

func (Rest) check(c *checker) {
	c.departures, c.changes, c.unlocked = map[tenure]int{}, map[Spot]int{}, map[Spot]bool{}
}

func (i Intent) check(c *checker) {
	for _, spot := range i.After {
		c.changes[spot]++
	}
	for _, spot := range i.Before {
		if !slices.Contains(i.After, spot) {
			c.changes[spot]++
			c.departures[tenure{spot, i.Holder}]++
		}
	}
}

func (w Write) check(c *checker) {
	before := c.state
	c.state = w.State
	if w.Cluster != "" && before.Foreign != w.State.Foreign {
		c.report(ForeignKept, "%s turned\n%s\ninto\n%s", w.Cluster, before.Foreign, w.State.Foreign)
	}
	for _, name := range w.State.Strays {
		if !slices.Contains(before.Strays, name) && w.Cluster != "" && !w.Overdue && !w.Raced {
			c.report(NothingLost, "%s left %s without a mark", w.Cluster, name)
		}
	}
	for spot := range keys(before.Shares, w.State.Shares) {
		was, is := before.Shares[spot], w.State.Shares[spot]
		if was.Content == is.Content && was.Live == is.Live && maps.Equal(was.Entries, is.Entries) {
			continue
		}
		undoes := w.Raced && c.unlocked[spot]
		c.unlocked[spot] = w.Cluster == "" || w.Late
		if c.unlocked[spot] || undoes || !c.judge(w.Cluster, spot, was, is) {
			// Putting this right is no further violation. Each cluster may have to.
			c.changes[spot] += 2
			for h := range is.Entries {
				if _, had := was.Entries[h]; !had {
					c.departures[tenure{spot, h}]++
				}
			}
		}
	}
}

// judge reports whether a cluster had the right to change a share so.
func (c *checker) judge(cluster string, spot Spot, was, is Share) bool {
	found := len(c.violations)
	// others is set if another cluster holds the version that was live, and ours
	// if the writer holds the one that is.
	others, ours := false, false
	for h := range keys(was.Entries, is.Entries) {
		old, had := was.Entries[h]
		now, has := is.Entries[h]
		switch t := (tenure{spot, h}); {
		case h.Cluster != cluster && (had != has || old != now):
			c.report(NothingLost, "%s changed the entry of %v in %v from %q (%v) to %q (%v)", cluster, h, spot, old, had, now, has)
		case h.Cluster != cluster:
			others = others || old != "" && old == was.Live
		case has:
			ours = ours || now == is.Live
		default:
			if c.departures[t]--; c.departures[t] < 0 {
				c.report(NothingLost, "%s removed its own %v from %v, which still wants it", cluster, h, spot)
			}
		}
	}
	if others && !ours && was.Content != is.Content {
		c.report(NothingLost, "%s changed another cluster's content in %v", cluster, spot)
	}
	if len(c.violations) == found && was.Live != "" && is.Live != "" && was.Live != is.Live {
		if c.changes[spot]--; c.changes[spot] < 0 {
			c.report(NoFlips, "%s changed %v from version %d to %d, and no change to an object explains it", cluster, spot, was.Version, is.Version)
		}
	}
	return len(c.violations) == found
}

func keys[K comparable, V any](a, b map[K]V) map[K]V {
	all := map[K]V{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
