package treestore

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// retryRefusalAfter is how long a refusal stands while nothing changes. The
// backend's limits or version may have.
const retryRefusalAfter = 5 * time.Minute

// memory is what a Store knows beyond the backend. Its maps are guarded by mu.
type memory struct {
	// parked has, by holder's UID, the receivers and timings that wait for a
	// root. An Alertmanager configuration cannot have either without the other,
	// so they go in with the first policy that needs them.
	parked map[string]routing.Claim
	// refused has, by holder's UID, the last claim that the backend refused.
	refused map[string]refusedClaim
	// kept has the time at which Grafana refused each deletion.
	kept map[deletion]time.Time
}

// A refusal is a rejected write, and what it was based on.
type refusal struct {
	err  error
	base routing.Config
	at   time.Time
}

func (r *refusal) Error() string { return r.err.Error() }

func (r *refusal) Unwrap() error { return r.err }

type refusedClaim struct {
	*refusal
	claim routing.Claim
}

type deletion struct{ receiver, timing string }

func deletionIn(c routing.Change) deletion {
	if len(c.DeleteReceivers) > 0 {
		return deletion{receiver: c.DeleteReceivers[0]}
	}
	return deletion{timing: c.DeleteTimings[0]}
}

func newMemory() memory {
	return memory{parked: map[string]routing.Claim{}, refused: map[string]refusedClaim{}, kept: map[deletion]time.Time{}}
}

func sameWants(a, b routing.Claim) bool {
	return a.SecretsVersion == b.SecretsVersion && slices.EqualFunc(a.Wants, b.Wants, func(x, y routing.Want) bool {
		return x.Key == y.Key && x.Digest == y.Digest
	})
}

// Plan decides a claim and writes nothing. Changed means that the claim needs
// Ensure. An error is the backend's refusal of this very write, which is not
// worth sending again.
func (s *Store) Plan(doc routing.Document, c routing.Claim) (routing.Plan, error) {
	plan := s.apply(doc, c)
	s.mu.Lock()
	defer s.mu.Unlock()
	if parks(doc, c) {
		parked, ok := s.parked[c.Holder.UID]
		plan.Changed = !ok || !sameWants(parked, c)
	}
	r, ok := s.refused[c.Holder.UID]
	if ok && plan.Changed && time.Since(r.at) < retryRefusalAfter && sameWants(r.claim, c) && reflect.DeepEqual(r.base, doc.Config()) {
		return plan, r.err
	}
	return plan, nil
}

func (s *Store) apply(doc routing.Document, c routing.Claim) routing.Plan {
	s.mu.Lock()
	parked := slices.SortedFunc(maps.Values(s.parked), func(a, b routing.Claim) int { return cmp.Compare(a.Holder.UID, b.Holder.UID) })
	s.mu.Unlock()
	plan := doc.Apply(c, parked...)
	// A holder has not left until what it leaves behind is cleared away.
	plan.Changed = plan.Changed || len(c.Wants) == 0 && len(s.sweep(doc)) > 0
	return plan
}

func (s *Store) sweep(doc routing.Document) []routing.Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.kept, func(_ deletion, at time.Time) bool { return time.Since(at) > retryRefusalAfter })
	return doc.Sweep(func(c routing.Change) bool { return !s.kept[deletionIn(c)].IsZero() })
}

func parks(doc routing.Document, c routing.Claim) bool {
	config := doc.Config()
	return config.Root == nil && config.Dialect == routing.Alertmanager && len(c.Wants) > 0 && c.Wants[0].Content.Body.Route == nil
}

// park keeps a claim for the first root if it has to wait for one, and else
// forgets what its holder had parked.
func (s *Store) park(doc routing.Document, c routing.Claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.parked, c.Holder.UID)
	if parks(doc, c) {
		s.parked[c.Holder.UID] = c
		s.serial++
		// A root may have been refused for what was parked before.
		clear(s.refused)
	}
}
