package store

import (
	"context"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An indexer is a codec that keeps a summary of every document, watched or not. Both
// methods run with mu held.
type indexer[A address, S any] interface {
	indexListing(all backend.Listing[A, S], start stamp)
	indexRead(a A, stored S, start stamp)
}

// An index says who holds what in the whole tenant. Each listing renews it, and each
// read of a group keeps it current.
type index struct {
	// listed is when the last successful listing began, and took is how long it took.
	listed stamp
	took   time.Duration
	groups map[rules.Address]indexedGroup
	// slos has the groups in which each slo label is held.
	slos map[string][]rules.Address
	// parts has, for each group, the existing ones that have the names of its parts.
	parts map[rules.Address][]rules.Address
	// undecodable has the groups that the last listing could not decode.
	undecodable map[rules.Address]error
}

type indexedGroup struct {
	order    uint64
	holdings []rules.Holding
}

func (r *Rules) indexListing(all backend.Listing[rules.Address, rules.Group], start stamp) {
	for a, g := range all.Documents {
		r.indexRead(a, g, start)
	}
	for a, known := range r.index.groups {
		if known.order < start.order && all.Unreadable[a] == nil {
			r.indexRead(a, rules.Group{}, start)
			delete(r.index.groups, a)
		}
	}
	r.index.listed, r.index.took, r.index.undecodable = start, time.Since(start.began), all.Unreadable
}

func (r *Rules) indexRead(a rules.Address, g rules.Group, start stamp) {
	x := &r.index
	if x.groups == nil {
		x.groups, x.slos = map[rules.Address]indexedGroup{}, map[string][]rules.Address{}
		x.parts = map[rules.Address][]rules.Address{}
	}
	before := x.groups[a]
	if start.order <= max(before.order, x.listed.order) {
		return
	}
	x.notePart(a, g.Exists())
	now := rules.Holdings(a, g)
	if x.groups[a] = (indexedGroup{start.order, now}); slices.Equal(before.holdings, now) {
		return
	}

	was, is := sloLabels(before.holdings), sloLabels(now)
	// A label that has been freed, or is now held twice, concerns objects in other groups.
	contested := map[string]bool{}
	for name := range was {
		if is[name] {
			continue
		}
		contested[name] = true
		x.slos[name] = slices.DeleteFunc(x.slos[name], func(other rules.Address) bool { return other == a })
		if len(x.slos[name]) == 0 {
			delete(x.slos, name)
		}
	}
	for name := range is {
		if !was[name] {
			if x.slos[name] = append(x.slos[name], a); len(x.slos[name]) > 1 {
				contested[name] = true
			}
		}
	}
	if len(contested) == 0 {
		return
	}
	for _, w := range r.watches {
		if contested[w.SLO] && len(w.addresses) > 0 {
			r.checkSoon(w.addresses[0])
		}
	}
}

func (x *index) notePart(a rules.Address, exists bool) {
	base, n := a.Continues()
	if n == 0 {
		return
	}
	x.parts[base] = slices.DeleteFunc(x.parts[base], func(other rules.Address) bool { return other == a })
	if exists {
		x.parts[base] = append(x.parts[base], a)
	} else if len(x.parts[base]) == 0 {
		delete(x.parts, base)
	}
}

// Parts lists the groups that are known to exist, and have the names of a group's further parts.
func (r *Rules) Parts(a rules.Address) []rules.Address {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.index.parts[a]), func(part rules.Address) bool {
		return r.index.undecodable[part] != nil
	})
}

func sloLabels(holdings []rules.Holding) map[string]bool {
	names := map[string]bool{}
	for _, h := range holdings {
		if h.Key.Kind == rules.SLOShare {
			names[h.Key.Name] = true
		}
	}
	return names
}

// holdersOfSLO lists who holds an slo label, in any group. The caller holds mu.
func (x *index) holdersOfSLO(name string) (out []rules.Holding) {
	for _, a := range x.slos[name] {
		for _, h := range x.groups[a].holdings {
			if h.Key.Kind == rules.SLOShare && h.Key.Name == name {
				out = append(out, h)
			}
		}
	}
	return out
}

// heldBy lists what the objects of a Kubernetes namespace hold, in all clusters.
func (r *Rules) heldBy(namespace string) (out []rules.Holding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, g := range r.index.groups {
		for _, h := range g.holdings {
			if h.Holder.Object.Namespace == namespace {
				out = append(out, h)
			}
		}
	}
	return out
}

// RefreshIndex lists the tenant before an object takes something that others may hold.
// So that a large tenant is not listed all the time, a listing serves for ten times as
// long as it took. If it fails or hangs, the index stays as it is, and View has the error.
func (r *Rules) RefreshIndex(ctx context.Context) {
	r.mu.Lock()
	after := time.Now().Add(-min(10*r.index.took, r.opts.Poll))
	failing := r.listing.err != nil && r.listing.began.After(r.Recently())
	r.mu.Unlock()
	if failing {
		// The polls keep trying.
		return
	}
	if r.opts.Private {
		after = r.Recently()
	}
	ctx, cancel := context.WithTimeout(ctx, r.opts.WriteWindow)
	defer cancel()
	_ = r.List(ctx, after)
}

// Indexed reports whether the tenant has been listed.
func (r *Rules) Indexed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.index.listed.order > 0
}
