package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A tenant is a ruler's groups as they are, and as they would be.
type tenant struct {
	*live.Ruler
	cluster string
	before  map[rules.Address]rules.Group
	// after has the groups that would be written.
	after map[rules.Address]rules.Group
	// groupsLeft is nil, and rulesPerGroup zero, where no limit is known.
	groupsLeft    *int
	rulesPerGroup int
	// groupsLeftBefore is groupsLeft without the plan's writes.
	groupsLeftBefore *int
}

func (p *planner) tenant(ctx context.Context, cfg live.Config) (*tenant, error) {
	r, err := cfg.Ruler(ctx)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.rulers, func(t *tenant) bool { return t.Ruler == r }); i >= 0 {
		return p.rulers[i], nil
	}
	t := &tenant{Ruler: r, cluster: cfg.Spec.Cluster.Name, after: map[rules.Address]rules.Group{}}
	if t.before, err = r.Client.List(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name, err)
	}
	limits := cfg.Spec.Ruler.Limits
	if limits.RulesPerGroup != nil {
		t.rulesPerGroup = *limits.RulesPerGroup
	}
	if limits.Groups != nil && *limits.Groups > 0 {
		// The provider never takes the last slot.
		t.groupsLeft = new(max(*limits.Groups-1-len(t.before), 0))
	}
	for _, o := range p.before.objects {
		if own, err := p.before.config(ctx, o); err == nil && own.Name == cfg.Name && sameRuler(own.Spec, cfg.Spec) {
			t.learn(o)
		}
	}
	if t.groupsLeft != nil {
		t.groupsLeftBefore = new(*t.groupsLeft)
	}
	p.rulers = append(p.rulers, t)
	return t, nil
}

func sameRuler(a, b *v1alpha1.ProviderConfigSpec) bool {
	return a.Ruler.URL == b.Ruler.URL && a.Ruler.Tenant == b.Ruler.Tenant
}

// learn takes the limits that the provider has learnt from an object's status.
func (t *tenant) learn(o desired.Object) {
	r, ok := o.(v1alpha1.RuleResource)
	if !ok || r.Observed().Room == nil {
		return
	}
	room, placements := r.Observed().Room, r.Observed().Placements
	if t.groupsLeft == nil && room.Groups != nil {
		t.groupsLeft = new(*room.Groups)
	}
	if t.rulesPerGroup == 0 && room.Rules != nil && len(placements) == 1 {
		t.rulesPerGroup = *room.Rules + len(t.before[rules.Address{Namespace: placements[0].Namespace, Group: placements[0].Group}].Rules)
	}
}

func (t *tenant) read(a rules.Address) rules.Document {
	g, written := t.after[a]
	if !written {
		g = t.before[a]
	}
	g.Name = a.Group
	return rules.Read(g)
}

// apply makes one claim, and reports whether it took effect.
func (t *tenant) apply(s *subject, a rules.Address, c rules.Claim) (rules.Plan, bool) {
	doc := t.read(a)
	plan, err := doc.Apply(c, rules.Limits{Rules: t.rulesPerGroup})
	if err != nil {
		s.is(v1alpha1.ReasonRejected, fmt.Sprintf("%s: %v", a, err))
		return plan, false
	}
	if !plan.Changed {
		return plan, true
	}
	if !s.permitted(len(c.Past) > 0) {
		return plan, false
	}
	g, existed := plan.Document.Group(), doc.Stored().Exists()
	switch {
	case t.groupsLeft == nil || existed == g.Exists():
	case existed:
		*t.groupsLeft++
	case *t.groupsLeft == 0:
		s.is(v1alpha1.ReasonRejected, fmt.Sprintf("%s would take the tenant's last group slot; use an existing group, delete one, or raise the limit", a))
		return plan, false
	default:
		*t.groupsLeft--
	}
	t.after[a] = g
	return plan, true
}

func (p *planner) takeRules(ctx context.Context, s *subject, o v1alpha1.RuleResource) error {
	var parts []desired.Part
	if s.is(Deleted, ""); !s.leaving {
		var err error
		if _, parts, err = manifest.Wants(ctx, p.after.catalog, o, s.config.Spec); err != nil {
			return err
		}
		s.is(Ready, "")
	}
	t, err := p.tenant(ctx, s.config)
	if err != nil {
		return err
	}
	if s.stuck == v1alpha1.ReasonRejected && !p.lacksRoom(*t, *s, o, parts) {
		s.is(v1alpha1.ReasonRejected, "the backend refuses its content")
		return nil
	}
	p.place(t, s, o, parts)
	return nil
}

// place puts an object's parts in their groups, and takes it out of all others.
func (p *planner) place(t *tenant, s *subject, o v1alpha1.RuleResource, parts []desired.Part) {
	var outstanding []rules.Want
	for _, part := range parts {
		c := desired.RuleClaim(o, s.config.Spec.Cluster.Name, part.Address)
		c.Wants, c.Local = []rules.Want{part.Want}, p.after.twins(o)
		plan, ok := t.apply(s, part.Address, c)
		if ok {
			s.judge(part.Address, plan.Verdicts[0])
		}
		if !ok || !desired.Arrived(plan.Verdicts[0]) {
			outstanding = append(outstanding, part.Want)
		}
	}
	for _, old := range o.Observed().Placements {
		a := rules.Address{Namespace: old.Namespace, Group: old.Group}
		if !slices.ContainsFunc(parts, func(p desired.Part) bool { return p.Address == a }) && desired.MayLeave(o, rules.Read(t.before[a]), outstanding) {
			t.apply(s, a, desired.RuleClaim(o, s.config.Spec.Cluster.Name, a))
		}
	}
}

func (s *subject) judge(a rules.Address, v rules.Verdict) {
	if reason, message := desired.Explain(a, v); reason != "" {
		s.is(reason, message)
	}
}

func (t *tenant) writes() []Write {
	var out []Write
	for _, a := range live.Addresses(t.after) {
		before, after := t.before[a], t.after[a]
		w := Write{Backend: t.Name, Namespace: a.Namespace, Group: a.Group, Action: Update, Rules: len(after.Rules)}
		if w.Before, w.After = asYAML(before.Unmarked()), asYAML(after.Unmarked()); !before.Exists() {
			w.Action, w.Before = Create, ""
		}
		if !after.Exists() {
			w.Action, w.After = Delete, ""
		} else if t.rulesPerGroup > 0 {
			w.RulesLeft = new(max(t.rulesPerGroup-w.Rules, 0))
		}
		was, is := rules.Read(before), rules.Read(after)
		describe(&w, was.Shares(), is.Shares(), t.cluster)
		if n := len(was.Foreign()) - len(is.Foreign()); n > 0 {
			w.Changes = append(w.Changes, fmt.Sprintf("- unmarked rules, which are taken over: %d", n))
		}
		if w.Action == Update && asYAML(before.Settings) != asYAML(after.Settings) {
			// Settings govern every rule in the group.
			w.Changes = append(w.Changes, "~ the group's settings")
			w.Affects, w.SharedWith = sorted(slices.Concat(w.Affects, w.SharedWith)), []string{}
		}
		out = append(out, w)
	}
	return out
}
