package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Limits are a tenant's limits as they are known beforehand.
type Limits struct {
	// Groups and Rules are nil if unknown, and zero for none.
	Groups *int
	Rules  *int
	// NamespaceGroups has the namespaces whose own limit replaces Groups.
	NamespaceGroups map[string]int
	// Dropped names the settings that the ruler accepts and does not store.
	Dropped []string
}

// relearnAfter is how long a learned limit refuses writes without asking the
// ruler, whose limit may have been raised.
const relearnAfter = 15 * time.Minute

// A learnedLimit is a limit that the ruler named in a refusal.
type learnedLimit struct {
	limit int
	at    time.Time
}

// current gives the limit, or zero if it is time to ask the ruler again.
func (l learnedLimit) current() int {
	if time.Since(l.at) > relearnAfter {
		return 0
	}
	return l.limit
}

type learned struct {
	// groups has the tenant's limit under "", and others by namespace.
	groups map[string]learnedLimit
	// rules is by namespace, as Mimir's limit can be.
	rules map[string]learnedLimit
	// dropped has the time at which each setting was last seen to be dropped.
	dropped map[string]time.Time
}

// stricter gives the lower of a configured and a learned limit. Zero is none.
func stricter(configured *int, learned int) int {
	if configured == nil || *configured == 0 || learned > 0 && learned < *configured {
		return learned
	}
	return *configured
}

// limitsOf gives what a group in the namespace must keep to. The caller holds mu.
func (r *Rules) limitsOf(namespace string) rules.Limits {
	return rules.Limits{
		Rules: stricter(r.limits.Rules, r.learned.rules[namespace].current()), Dropped: r.droppedSettings(),
	}
}

// droppedSettings lists the settings that the ruler does not store. The caller holds mu.
func (r *Rules) droppedSettings() []string {
	maps.DeleteFunc(r.learned.dropped, func(_ string, at time.Time) bool { return time.Since(at) > relearnAfter })
	return slices.Concat(r.limits.Dropped, slices.Sorted(maps.Keys(r.learned.dropped)))
}

// learnFromRefusal notes a limit that an error names. It reports whether a
// decision would now come out differently.
func (r *Rules) learnFromRefusal(ctx context.Context, a rules.Address, err error) bool {
	refusal, ok := errors.AsType[*backend.LimitError](err)
	if !ok {
		return false
	}
	if refusal.Groups && r.Backend.Capabilities().NamespaceGroupLimits && !r.countedTenant(ctx, a, refusal) {
		refusal.Namespace = a.Namespace
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	l := learnedLimit{limit: refusal.Limit, at: time.Now()}
	if refusal.Groups {
		delete(r.learned.groups, a.Namespace)
		r.learned.groups[refusal.Namespace] = l
		return false
	}
	before := r.limitsOf(a.Namespace).Rules
	r.learned.rules[a.Namespace] = l
	return r.limitsOf(a.Namespace).Rules != before
}

// countedTenant reports whether a refusal counted the whole tenant's groups, and not only
// those of the namespace. In doubt it says no, which holds up no other namespace.
func (r *Rules) countedTenant(ctx context.Context, a rules.Address, refusal *backend.LimitError) bool {
	if r.List(ctx, time.Now()) != nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Other clusters may have written since, so the nearer count decides.
	distance := func(n int) int { return max(n+1-refusal.Actual, refusal.Actual-n-1) }
	return distance(r.countGroups("")) < distance(r.countGroups(a.Namespace))
}

// learnFromStored notes what the ruler made of a write that it accepted.
func (r *Rules) learnFromStored(a rules.Address, written, stored rules.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(written.Rules) > r.learned.rules[a.Namespace].limit {
		delete(r.learned.rules, a.Namespace)
	}
	// Some Mimir releases accept the setting limit and drop it. That would look like
	// drift, and be repaired for ever.
	unmet := written.Unmet(stored.Settings)
	stored.Settings = written.Settings
	if !stored.Identical(written) {
		return
	}
	for _, d := range unmet {
		// Every ruler keeps an interval, so a read without it was stale.
		if d.Got == "" && d.Setting != "interval" {
			r.learned.dropped[d.Setting] = time.Now()
		}
	}
}
