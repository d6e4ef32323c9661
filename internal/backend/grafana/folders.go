package grafana

import (
	"context"
	"sync"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// The import API finds a folder by its title at the top level. Once a folder has been
// moved or renamed, its groups look absent and go on running. To write them again would
// page twice, and to finish a deletion would leave them paging.

// folders remembers where the groups with ownership marks run.
type folders struct {
	mu sync.Mutex
	// home has the address at which each group was first seen, and path its folder's present path.
	home map[groupInFolder]rules.Address
	path map[groupInFolder]string
}

// A groupInFolder identifies a group wherever its folder is.
type groupInFolder struct{ folderUID, name string }

// note takes the folder UIDs of the marked groups of one name, or of all names for "".
func (f *folders) note(name string, marked map[rules.Address]string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.home == nil {
		f.home, f.path = map[groupInFolder]rules.Address{}, map[groupInFolder]string{}
	}
	seen := make(map[groupInFolder]bool, len(marked))
	for a, uid := range marked {
		g := groupInFolder{uid, a.Group}
		if _, known := f.home[g]; !known {
			f.home[g] = a
		}
		f.path[g], seen[g] = a.Namespace, true
	}
	for g := range f.home {
		if !seen[g] && (name == "" || name == g.name) {
			delete(f.home, g)
			delete(f.path, g)
		}
	}
}

// moved gives an error for each address whose group now runs elsewhere.
func (f *folders) moved() map[rules.Address]error {
	f.mu.Lock()
	defer f.mu.Unlock()
	out := map[rules.Address]error{}
	for g, a := range f.home {
		if f.path[g] != a.Namespace {
			out[a] = problem.Errorf(problem.ErrRejected, "Grafana's folder %q has become %q, where its rules go on "+
				"running and cannot be managed; restore its title at the top level", a.Namespace, f.path[g])
		}
	}
	return out
}

// missing reports whether a listing lacks a group that was last seen at its address.
func (f *folders) missing(listed map[rules.Address]rules.Group) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range f.home {
		if _, ok := listed[a]; !ok {
			return true
		}
	}
	return false
}

// noteMoves lists the groups whose folder has moved as unreadable, and not as absent.
func (g *ruler) noteMoves(ctx context.Context, all *backend.Listing[rules.Address, rules.Group]) error {
	if !g.folders.missing(all.Documents) {
		return nil
	}
	if _, err := g.loaded(ctx, ""); err != nil {
		return err
	}
	for a, err := range g.folders.moved() {
		if _, listed := all.Documents[a]; listed {
			continue
		}
		if all.Unreadable == nil {
			all.Unreadable = map[rules.Address]error{}
		}
		all.Unreadable[a] = err
	}
	return nil
}
