package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
)

// A tenant is a ruler's groups as they are, and a copy of them that takes the writes.
type tenant struct {
	// Ruler is the copy, and store writes to it.
	*memory.Ruler
	store   *store.Rules
	cluster string
	limits  store.Limits

	before     map[rules.Address]rules.Group
	unreadable map[rules.Address]error
	// after has the groups that would be written.
	after map[rules.Address]rules.Group
	// can is what the real ruler can do, and total counts the copy's rules.
	can   backend.Capabilities
	total int
	// grown has the sizes of the groups that the present subject has written to.
	grown []growth
}

type growth struct {
	address  rules.Address
	from, to int
}

func (c *copies) tenant(ctx context.Context, cfg connect.Config) (*tenant, error) {
	id := cfg.Identity("")
	if i := slices.IndexFunc(c.rulers, func(t *tenant) bool { return t.store.Identity() == id }); i >= 0 {
		return c.rulers[i], nil
	}
	original, err := c.cluster.Rules(ctx, cfg)
	if err != nil {
		return nil, err
	}
	all, err := original.All(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	t := &tenant{
		Ruler:   memory.NewRuler(memory.RulerOptions{Groups: all.Documents, Capabilities: privateCopy}),
		cluster: cfg.Spec.Cluster.Name,
		limits:  cfg.Limits(),
		before:  all.Documents, unreadable: all.Unreadable, after: map[rules.Address]rules.Group{},
	}
	t.can = original.Backend.Capabilities()
	for _, g := range all.Documents {
		t.total += len(g.Rules)
	}
	for _, o := range c.before.objects {
		r, ok := o.(v1alpha1.RuleResource)
		if !ok || r.Observed().Room == nil {
			continue
		}
		if own, err := c.before.config(ctx, o); err == nil && own.Name == cfg.Name && own.Identity("") == id {
			t.learn(r.Observed())
		}
	}
	t.enforceLimits()
	t.store = store.NewRules(t, store.RulesOptions{Options: privateStore(id), Limits: t.limits})
	t.store.RefreshIndex(ctx)
	c.rulers = append(c.rulers, t)
	return t, nil
}

// learn takes from an object's status what the provider has found out about the ruler.
func (t *tenant) learn(status *v1alpha1.RulerObservation) {
	unknown := func(limit *int) bool { return limit == nil || *limit == 0 }
	if left := status.Room.Groups; unknown(t.limits.Groups) && left != nil {
		// The provider never takes the last slot.
		t.limits.Groups = new(len(t.before) + len(t.unreadable) + *left + 1)
	}
	if left := status.Room.Rules; unknown(t.limits.Rules) && left != nil && len(status.Placements) > 0 {
		fullest := 0
		for _, at := range status.Placements {
			// The others are groups that the object is leaving, or was refused.
			if at.Namespace == status.Namespace && (status.Groups == nil || slices.Contains(status.Groups, at.Group)) {
				fullest = max(fullest, len(t.before[rules.Address{Namespace: at.Namespace, Group: at.Group}].Rules))
			}
		}
		t.limits.Rules = new(*left + fullest)
	}
	t.limits.Dropped = sorted(slices.Concat(t.limits.Dropped, status.Room.DroppedSettings))
}

// enforceLimits makes the copy refuse what the ruler would. A full tenant refuses updates
// too, and a group that is over its limit refuses any write that leaves it so.
func (t *tenant) enforceLimits() {
	groups, rulesPerGroup := *cmp.Or(t.limits.Groups, new(0)), *cmp.Or(t.limits.Rules, new(0))
	if groups > 0 {
		groups = max(groups-len(t.unreadable), 1)
	}
	t.SetLimits(groups, rulesPerGroup)
}

// List implements backend.Ruler.
func (t *tenant) List(ctx context.Context) (backend.Listing[rules.Address, rules.Group], error) {
	all, err := t.Ruler.List(ctx)
	all.Unreadable = t.unreadable
	return all, err
}

// Read implements backend.Ruler.
func (t *tenant) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	if err := t.unreadable[a]; err != nil {
		return rules.Group{}, err
	}
	return t.Ruler.Read(ctx, a)
}

// Write implements backend.Ruler.
func (t *tenant) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	old, err := t.Read(ctx, a)
	if err == nil {
		err = t.Ruler.Write(ctx, a, g)
	}
	if err != nil {
		return err
	}
	t.grown = append(t.grown, growth{a, len(old.Rules), len(g.Rules)})
	if t.after[a] = g; g.Identical(t.before[a]) {
		delete(t.after, a)
	}
	return nil
}

func (t *tenant) room(ctx context.Context) Room {
	_ = t.store.List(ctx, time.Now()) // A listing in memory cannot fail.
	return Room{Backend: t.store.Identity().String(), GroupsLeft: t.store.View("", nil, "").GroupsLeft}
}

func (t *tenant) writes() []Write {
	var out []Write
	for _, a := range rules.SortedAddresses(t.after) {
		before, after := t.before[a], t.after[a]
		w := Write{
			Backend: t.store.Identity().String(), Namespace: a.Namespace, Group: a.Group, Action: Update,
			Rules: len(after.Rules),
		}
		if w.Before, w.After = asYAML(before.Unmarked()), asYAML(after.Unmarked()); !before.Exists() {
			w.Action, w.Before = Create, ""
		}
		if !after.Exists() {
			w.Action, w.After = Delete, ""
		} else if limit := t.limits.Rules; limit != nil && *limit > 0 {
			w.RulesLeft = new(max(*limit-w.Rules, 0))
		}
		was, is := rules.Read(before), rules.Read(after)
		describe(&w, was.Shares(), is.Shares(), t.cluster)
		if n := len(was.Foreign()) - len(is.Foreign()); n > 0 {
			w.Changes = append(w.Changes, fmt.Sprintf("- unmarked rules, which are taken over: %d", n))
			w.Owners = append(w.Owners, rules.HandMade)
		}
		if w.Action == Update && asYAML(before.Settings) != asYAML(after.Settings) {
			// Settings govern every rule in the group.
			w.Changes = append(w.Changes, "~ the group's settings")
			for _, s := range is.Shares() {
				w.concerns(s.Mark)
			}
			w.Affects, w.SharedWith = sorted(slices.Concat(w.Affects, w.SharedWith)), []string{}
		}
		out = append(out, w)
	}
	return out
}
