package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// RulesOptions configure a Rules.
type RulesOptions struct {
	Options
	Limits Limits
	// ReadingsQuery gives the figures of all SLOs, each with its slo label. The store
	// narrows it to those that are watched.
	ReadingsQuery string
}

// Rules is the store of one tenant's rule groups.
type Rules struct {
	*documents[rules.Address, rules.Group, rules.Document, rules.Claim]
	// Backend is for requests that the store has no part in, such as queries.
	Backend backend.Ruler

	limits        Limits
	readingsQuery string
	learned       learned
	health        health
	index         index
}

type ruleRequest = request[rules.Group, rules.Document, rules.Claim]

// NewRules returns a store. It makes no request until it is used.
func NewRules(b backend.Ruler, o RulesOptions) *Rules {
	r := &Rules{Backend: b, limits: o.Limits, readingsQuery: o.ReadingsQuery}
	r.learned = learned{
		groups: map[string]learnedLimit{}, rules: map[string]learnedLimit{}, dropped: map[string]time.Time{},
	}
	if b.Capabilities().NoGroupLimit {
		r.limits.Groups = cmp.Or(r.limits.Groups, new(0))
	}
	r.documents = newDocuments(o.Options, b, r, &cmp.Or(o.Siblings, &Siblings{}).rules)
	if reuser, ok := b.(backend.Reuser); ok {
		reuser.Reuse(r.lastStored)
	}
	return r
}

// lastStored gives the newest read of a group, however old, or an empty group.
func (r *Rules) lastStored(a rules.Address) rules.Group {
	if e := r.entry(a); e != nil {
		return e.stored
	}
	return rules.Group{}
}

// View gives what is known of some groups and of one SLO's figures, as it concerns
// the holder with the UID. It makes no request.
func (r *Rules) View(holder string, addresses []rules.Address, slo string) observed.Ruler {
	r.mu.Lock()
	defer r.mu.Unlock()
	v := observed.Ruler{
		Capabilities: r.Backend.Capabilities(),
		Groups:       make(map[rules.Address]observed.Group, len(addresses)), ListErr: r.listing.err,
		Polled:    r.health.loaded != nil && (slo == "" || r.health.queried),
		HealthErr: r.health.loadedErr, Warning: r.health.warning, Inspection: r.health.inspection,
		Samples: r.health.samples[slo], QueryErr: r.health.queryErr,
		GroupsLeft: r.groupsLeft(), DroppedSettings: r.droppedSettings(),
	}
	v.SLOHolders = r.index.holdersOfSLO(slo)
	if r.listing.exists != nil {
		v.HeldBy = r.heldBy
		v.Addresses = func(yield func(rules.Address) bool) {
			r.mu.Lock()
			defer r.mu.Unlock()
			maps.Keys(r.listing.exists)(yield)
		}
	}
	for _, a := range addresses {
		loaded, polled := r.health.loaded[a]
		g := observed.Group{Read: r.cached(a, holder), Limits: r.limitsOf(a.Namespace), Loaded: loaded}
		g.Undecodable = g.Err != nil && r.index.undecodable[a] != nil
		if slots, _ := r.slotsOf(a.Namespace); slots.namespace != "" {
			v.GroupsLeft = nil
		}
		if limit := stricter(r.limits.Rules, r.learned.rules[a.Namespace].limit); limit > 0 && g.Err == nil {
			g.RulesLeft = new(max(limit-len(g.Document.Stored().Rules), 0))
		}
		v.Groups[a], v.Polled = g, v.Polled && polled
	}
	return v
}

func (*Rules) parse(g rules.Group) rules.Document { return rules.Read(g) }

func (*Rules) absent(a rules.Address) rules.Group { return rules.Group{Name: a.Group} }

func (*Rules) size(g rules.Group) int {
	if !g.Exists() {
		return 0
	}
	n := len(g.Labels) + len(g.Unknown)
	for _, r := range g.Rules {
		n += 1 + len(r.Expr) + textLength(r.Labels) + textLength(r.Annotations)
	}
	return n
}

func textLength(m map[string]string) (n int) {
	for name, value := range m {
		n += len(name) + len(value)
	}
	return n
}

func (*Rules) marks(doc rules.Document) []ownership.Mark { return marksOf(doc.Shares()) }

func marksOf[B ownership.Body[B]](shares []ownership.Share[B]) []ownership.Mark {
	out := make([]ownership.Mark, len(shares))
	for i, s := range shares {
		out[i] = s.Mark
	}
	return out
}

func (*Rules) lockName(a rules.Address, tenant string) string {
	return fmt.Sprintf("%q %q %q", tenant, a.Namespace, a.Group)
}

// describe puts removals first, since they make room.
func (*Rules) describe(c rules.Claim) (int, ownership.Holder, string) {
	return len(c.Wants), c.Holder, c.Summary()
}

func (r *Rules) next(a rules.Address, doc rules.Document, batch []*ruleRequest, _ bool) *write[rules.Group] {
	r.mu.Lock()
	limits := r.limitsOf(a.Namespace)
	r.mu.Unlock()
	next, changed, repairs := doc, false, 0
	for _, request := range batch {
		switch plan, err := next.Apply(request.claim, limits); {
		case plan.Changed:
			next, changed = plan.Document, true
			repaired := slices.ContainsFunc(plan.Verdicts, func(v rules.Verdict) bool { return v.Repaired })
			if repaired && !request.written {
				repairs++
			}
		case changed:
			// Its outcome depends on the claims before it, so it waits for their write.
		case err != nil:
			request.answer(cannotWrite(a, err))
		default:
			request.answer(nil)
		}
	}
	if !changed {
		return nil
	}

	group := next.Group()
	w := &write[rules.Group]{
		repairs: repairs,
		send:    func(ctx context.Context) error { return r.send(ctx, a, group) },
		check:   func(after rules.Group) error { r.learnFromStored(a, group, after); return nil },
	}
	if group.Exists() && !doc.Stored().Exists() {
		return r.keepLastSlotFree(a, group, w)
	}
	return w
}

func (r *Rules) send(ctx context.Context, a rules.Address, g rules.Group) error {
	err := r.Backend.Write(ctx, a, g)
	if r.learnFromRefusal(ctx, a, err) {
		return errDecideAgain
	}
	return err
}
