package observed

import (
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Tree is one routing configuration, as it concerns one object.
type Tree struct {
	Read[routing.Document]
	// Parked are this cluster's claims on receivers and timings that wait for the
	// first root. They are written together with it.
	Parked []routing.Claim
	// Undeletable are the receivers and timings that Grafana has refused to delete.
	Undeletable []routing.Deletion
	// Loaded is what the server runs, if it loads the stored configuration later. It is nil
	// for a backend that runs what it stores.
	Loaded *Read[routing.Document]
}

// IsLoaded reports whether the server runs the stored version of a share, by its mark. Loaded must be set.
func (t Tree) IsLoaded(key ownership.Key) bool {
	_, ok := t.Loaded.Document.Share(key)
	return ok && t.Loaded.Document.Revision(key) == t.Document.Revision(key)
}

// Decide says where a claim stands, and whether the store has work to do for it.
func (t Tree) Decide(c routing.Claim) routing.Result {
	result := t.Document.Decide(c, t.Parked...)
	switch {
	case t.Document.NeedsRootFirst(c):
		result.Changed = !slices.ContainsFunc(t.Parked, func(p routing.Claim) bool {
			return p.Holder == c.Holder && p.Summary() == c.Summary()
		})
	case len(c.Wants) == 0 && !result.Changed:
		// A holder has not left until what it leaves behind has been deleted.
		result.Changed = len(t.Document.Sweep(t.Undeletable...)) > 0
	}
	return result
}
