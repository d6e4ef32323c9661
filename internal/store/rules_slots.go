package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A tenant that has as many groups as its limit allows refuses updates too, so no
// cluster could repair anything. The store therefore never takes the last slot.

// ampleSlots is the number of free slots above which a listing of the last few
// seconds is proof enough that a new group did not take the last one.
const ampleSlots = 100

// groupSlots are a limit on groups.
type groupSlots struct {
	// namespace is set if the limit counts only the groups there.
	namespace string
	// limit is zero if there is none, or none is known.
	limit int
}

// slotsOf gives the limit for a new group in a namespace, and whether the config states
// it. The caller holds mu.
func (r *Rules) slotsOf(namespace string) (slots groupSlots, stated bool) {
	limit, stated := r.limits.NamespaceGroups[namespace]
	if learned := r.learned.groups[namespace].current(); stated || learned > 0 {
		return groupSlots{namespace, stricter(&limit, learned)}, stated
	}
	return groupSlots{limit: stricter(r.limits.Groups, r.learned.groups[""].current())}, r.limits.Groups != nil
}

// countGroups counts the groups of a namespace, or of the tenant for "". The caller holds mu.
func (r *Rules) countGroups(namespace string) (n int) {
	if namespace == "" {
		return len(r.listing.exists)
	}
	for a := range r.listing.exists {
		if a.Namespace == namespace {
			n++
		}
	}
	return n
}

// A lastSlotError is a group that was not created because its slots are nearly all taken.
type lastSlotError struct{ groupSlots }

func (e *lastSlotError) Error() string {
	if e.namespace != "" {
		return fmt.Sprintf("it would take the last of %d group slots for the namespace %q, and then every "+
			"update there is refused; use an existing group, delete one, or raise the ruler's "+
			"max-rule-groups-per-tenant or its limit for that namespace", e.limit, e.namespace)
	}
	return fmt.Sprintf("it would take the last of the tenant's %d group slots, and a full tenant refuses every "+
		"update; use an existing group, delete one, or raise the ruler's max-rule-groups-per-tenant", e.limit)
}

func (e *lastSlotError) Unwrap() error { return problem.ErrRejected }

// groupsLeft gives the number of groups that may still be created, or nil if that
// is not known. The caller holds mu.
func (r *Rules) groupsLeft() *int {
	limit := stricter(r.limits.Groups, r.learned.groups[""].limit)
	if limit == 0 || r.listing.exists == nil {
		return nil
	}
	return new(max(limit-1-len(r.listing.exists), 0))
}

// keepLastSlotFree wraps the write that creates a group. Other clusters create
// groups too, so it checks again afterwards, and deletes the group if the tenant
// has become full. It counts the groups if it knows the limit and can list them.
// Otherwise it sends the write twice, which a full tenant refuses.
func (r *Rules) keepLastSlotFree(a rules.Address, g rules.Group, create *write[rules.Group]) *write[rules.Group] {
	r.mu.Lock()
	slots, stated := r.slotsOf(a.Namespace)
	listable := r.listing.err == nil
	r.mu.Unlock()
	if slots.limit == 0 && stated {
		return create
	}
	counted := slots.limit > 0 && listable && r.List(r.ctx, r.Recently()) == nil
	full := false

	w := *create
	w.send = func(ctx context.Context) error {
		if counted && !r.reserveSlot(a, slots) {
			return &lastSlotError{slots}
		}
		if err := create.send(ctx); err != nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.listing.note(a, false)
			return err
		}
		if counted {
			return nil
		}
		err := create.send(ctx)
		if refusal, ok := errors.AsType[*backend.LimitError](err); ok && refusal.Groups {
			slots, full = groupSlots{refusal.Namespace, refusal.Limit}, true
			return nil
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil && len(r.listing.exists)+1 >= r.learned.groups[""].limit {
			// The limit has been raised.
			delete(r.learned.groups, "")
		}
		return err
	}
	w.check = func(after rules.Group) error {
		if full || counted && r.isFull(slots) {
			return r.takeBack(a, g, slots)
		}
		return create.check(after)
	}
	return &w
}

// reserveSlot counts a new group, unless it would take the last slot.
func (r *Rules) reserveSlot(a rules.Address, slots groupSlots) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listing.note(a, false)
	free := r.countGroups(slots.namespace)+1 < slots.limit
	r.listing.note(a, free)
	return free
}

// isFull counts the groups after a creation. Groups that are created at the same
// time share one listing. If that fails, the group stays: its write has landed.
func (r *Rules) isFull(slots groupSlots) bool {
	count := func() int {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.countGroups(slots.namespace)
	}
	after := time.Now()
	if slots.limit-count() > ampleSlots {
		after = after.Add(-r.opts.LateWriteLimit())
	}
	err := r.List(r.ctx, after)
	r.logOutcome("count the tenant's groups", err)
	return err == nil && count() >= slots.limit
}

// takeBack deletes a group that has just been created, unless somebody else has
// written to it since.
func (r *Rules) takeBack(a rules.Address, created rules.Group, slots groupSlots) error {
	read := r.fetch(r.ctx, a)
	if read.err != nil {
		return read.err
	}
	made, err := r.attempt(a, read, func(e *entry[rules.Group, rules.Document]) *write[rules.Group] {
		if !slices.EqualFunc(e.stored.Rules, created.Rules, func(x, y rules.Rule) bool { return x.Expr == y.Expr }) {
			return nil
		}
		return &write[rules.Group]{send: func(ctx context.Context) error { return r.send(ctx, a, r.absent(a)) }}
	}, func() int { return 0 })
	if err != nil || made.write == nil {
		return err
	}
	r.fetch(r.ctx, a)
	return cannotWrite(a, &lastSlotError{slots})
}

// stillApplies ends a refusal for lack of group slots once a later listing shows room.
func (r *Rules) stillApplies(refusal error) func() bool {
	var tooMany groupSlots
	if e, ok := errors.AsType[*lastSlotError](refusal); ok {
		tooMany = groupSlots{e.namespace, e.limit - 1}
	} else if e, ok := errors.AsType[*backend.LimitError](refusal); ok && e.Groups {
		tooMany = groupSlots{e.Namespace, e.Limit}
	}
	refusedAt := r.clock
	return func() bool { return r.listing.order <= refusedAt || r.countGroups(tooMany.namespace) >= tooMany.limit }
}
