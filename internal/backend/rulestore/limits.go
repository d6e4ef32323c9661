package rulestore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Limits are a tenant's limits as configured. Nil is unknown, and zero is none.
type Limits struct {
	Groups *int
	Rules  *int
}

// relearnAfter is how long a learnt limit refuses writes without asking the
// ruler, whose limit may have been raised.
const relearnAfter = 15 * time.Minute

// A lesson is a limit that the ruler named in a refusal.
type lesson struct {
	limit int
	at    time.Time
}

func (l lesson) binding() int {
	if time.Since(l.at) > relearnAfter {
		return 0
	}
	return l.limit
}

type learnt struct {
	groups lesson
	// rules is by namespace, as Mimir's limit can be.
	rules map[string]lesson
	// dropped has the time at which each setting was last seen to be.
	dropped map[string]time.Time
}

// lower gives the stricter of a configured and a learnt limit; zero is none.
func lower(configured *int, learnt int) int {
	if configured == nil || *configured == 0 || learnt > 0 && learnt < *configured {
		return learnt
	}
	return *configured
}

// limitsOf gives what a group in the namespace must keep to. The caller holds mu.
func (t *Tenant) limitsOf(namespace string) rules.Limits {
	maps.DeleteFunc(t.learnt.dropped, func(_ string, at time.Time) bool { return time.Since(at) > relearnAfter })
	return rules.Limits{Rules: lower(t.opts.Limits.Rules, t.learnt.rules[namespace].binding()), Dropped: slices.Collect(maps.Keys(t.learnt.dropped))}
}

// learn notes a limit that a refusal names, and reports whether a plan would
// now come out differently.
func (t *Tenant) learn(a rules.Address, err error) bool {
	refusal, ok := errors.AsType[*mimir.LimitError](err)
	if !ok {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	l := lesson{limit: refusal.Limit, at: time.Now()}
	if refusal.Groups {
		t.learnt.groups = l
		return false
	}
	before := t.limitsOf(a.Namespace).Rules
	t.learnt.rules[a.Namespace] = l
	return t.limitsOf(a.Namespace).Rules != before
}

// compare learns from what the ruler made of a write that it accepted.
func (t *Tenant) compare(a rules.Address, written, stored rules.Group) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(written.Rules) > t.learnt.rules[a.Namespace].limit {
		delete(t.learnt.rules, a.Namespace)
	}
	// Some Mimir releases accept limit and drop it, which would be endless drift.
	unmet := written.Unmet(stored.Settings)
	stored.Settings = written.Settings
	if !stored.Identical(written) {
		return
	}
	for _, d := range unmet {
		// Every ruler keeps an interval, so a read without it was stale.
		if d.Got == "" && d.Setting != "interval" {
			t.learnt.dropped[d.Setting] = time.Now()
		}
	}
}

func lastSlot(limit int) error {
	return problem.Errorf(problem.ErrRejected, "it would take the last of the tenant's %d group slots, and a full tenant refuses every update; "+
		"use an existing group, delete one, or raise the ruler's max-rule-groups-per-tenant", limit)
}

// reserve counts a new group against the limit, and returns the limit.
func (t *Tenant) reserve(ctx context.Context, a rules.Address) (int, error) {
	t.mu.Lock()
	limit := lower(t.opts.Limits.Groups, t.learnt.groups.binding())
	t.mu.Unlock()
	if limit == 0 {
		return 0, nil
	}
	if err := t.Survey(ctx, false); err != nil {
		return 0, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.survey.names)+1 >= limit {
		return 0, lastSlot(limit)
	}
	t.survey.note(a, true)
	return limit, nil
}

// create writes a new group, and never leaves the tenant full. Other clusters
// create groups too, so it checks afterwards: by counting if the limit is
// known, and else by writing again, which a full tenant refuses.
func (t *Tenant) create(ctx context.Context, s session, g rules.Group) error {
	limit, err := t.reserve(ctx, s.Address)
	if err != nil {
		return err
	}
	if err := t.client.Set(ctx, s.Address.Namespace, g); err != nil {
		t.mu.Lock()
		t.survey.note(s.Address, false)
		t.mu.Unlock()
		return err
	}
	if limit == 0 && t.opts.Limits.Groups != nil {
		return nil
	}

	ctx, cancel := s.Window()
	defer cancel()
	if limit, err = t.filled(ctx, s.Address, limit); err != nil || limit == 0 {
		return err
	}
	doc, err := t.ReadFresh(ctx, s.Address)
	// If somebody has written the group since, it is not ours to take back.
	if err != nil || !slices.EqualFunc(doc.Stored().Rules, g.Rules, func(a, b rules.Rule) bool { return a.Expr == b.Expr }) {
		return err
	}
	if err := t.client.Delete(ctx, s.Address); err != nil {
		return err
	}
	if _, err := t.ReadFresh(ctx, s.Address); err != nil {
		return err
	}
	return lastSlot(limit)
}

// filled returns the limit on groups if the tenant has reached it, or zero.
func (t *Tenant) filled(ctx context.Context, a rules.Address, limit int) (int, error) {
	if limit > 0 {
		n, err := t.list(ctx)
		if err != nil || n < limit {
			return 0, err
		}
		return limit, nil
	}
	doc, err := t.ReadFresh(ctx, a)
	if err != nil || !doc.Stored().Exists() {
		return 0, err
	}
	err = t.client.Set(ctx, a.Namespace, doc.Stored())
	if refusal, ok := errors.AsType[*mimir.LimitError](err); ok && refusal.Groups {
		t.learn(a, err)
		return refusal.Limit, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil && len(t.survey.names) >= t.learnt.groups.limit {
		t.learnt.groups = lesson{}
	}
	return 0, err
}
