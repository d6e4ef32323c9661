// Package plan works out what applying some files would write to the backends.
// It runs the controllers' own decisions on what the backends have, and writes
// nothing.
package plan

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/cli/live"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Plan is all that applying would do.
type Plan struct {
	Writes   []Write   `json:"writes"`
	Objects  []Outcome `json:"objects"`
	Reroutes []Reroute `json:"reroutes"`
	// Room is what each ruler's limit on groups would leave.
	Room []Room `json:"room"`
	// Notes say what the plan could not see.
	Notes    []string       `json:"notes,omitempty"`
	Problems input.Problems `json:"problems,omitempty"`
}

// The actions of a Write.
const (
	Create = "Create"
	Update = "Update"
	Delete = "Delete"
)

// A Write is one rule group or tree, from what it is to what it would be.
type Write struct {
	Backend   string `json:"backend"`
	Namespace string `json:"namespace,omitempty"`
	Group     string `json:"group,omitempty"`
	Action    string `json:"action"`
	// Changes has a line for each share that changes.
	Changes []string `json:"changes"`
	// Affects lists the other clusters whose rules or routes would change, and
	// SharedWith those that hold something here which would not.
	Affects    []string `json:"affects"`
	SharedWith []string `json:"sharedWith"`
	// Rules is a group's size afterwards, and RulesLeft what its limit leaves.
	Rules     int  `json:"rules,omitempty"`
	RulesLeft *int `json:"rulesLeft,omitempty"`
	// Before and After are YAML, without marks or the settings of integrations.
	Before string `json:"before"`
	After  string `json:"after"`
}

// An Outcome is where an object would stand. Its State is one of the constants
// below, or the reason that its conditions would give.
type Outcome struct {
	Object string `json:"object"`
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// States that are no condition's reason.
const (
	Ready   = "Ready"
	Deleted = "Deleted"
	// Skipped is an object that the provider would not act on.
	Skipped = "Skipped"
)

// Blocked reports whether the object would not be Ready.
func (o Outcome) Blocked() bool {
	return slices.Contains([]xpv2.ConditionReason{
		v1alpha1.ReasonInvalid, v1alpha1.ReasonWaiting, v1alpha1.ReasonConflict, v1alpha1.ReasonRejected, v1alpha1.ReasonInUse,
	}, xpv2.ConditionReason(o.State))
}

// Room is how many more groups the provider would create in a tenant. It is nil
// if the limit is not known.
type Room struct {
	Backend    string `json:"backend"`
	GroupsLeft *int   `json:"groupsLeft"`
}

// A subject is an object that would be reconciled to another result.
type subject struct {
	desired.Object
	config live.Config
	// item is set for an object of the files.
	item    *manifest.Item
	leaving bool
	// stuck is set for an object of the cluster that the files can only set free.
	// It is the reason for which that is not Ready.
	stuck   xpv2.ConditionReason
	outcome Outcome
}

func (s *subject) is(state xpv2.ConditionReason, reason string) {
	// Of several groups, the first that blocks decides.
	if !s.outcome.Blocked() {
		s.outcome.State, s.outcome.Reason = string(state), reason
	}
}

type planner struct {
	Plan
	world
	rulers []*tenant
	trees  []*tree
}

// Make plans the applying of a bundle, or with remove its deletion.
func Make(ctx context.Context, c *live.Cluster, b *manifest.Set, remove bool, progress func(string)) (Plan, error) {
	p := &planner{Plan: Plan{Writes: []Write{}, Objects: []Outcome{}, Reroutes: []Reroute{}, Room: []Room{}}}
	progress("Reading the cluster")
	subjects, err := p.load(ctx, c, b, remove)
	if err != nil {
		return Plan{}, err
	}
	// The controllers too let removals go first, since they make room.
	slices.SortStableFunc(subjects, func(a, b *subject) int { return cmp.Compare(rank(a), rank(b)) })
	for _, s := range subjects {
		progress("Planning " + s.outcome.Object)
		if err := p.take(ctx, s); err != nil {
			return Plan{}, err
		}
	}
	freed := p.retry(ctx, subjects)
	for _, t := range p.trees {
		t.settle()
		p.Writes = append(p.Writes, t.writes()...)
	}
	for _, t := range p.rulers {
		if writes := t.writes(); len(writes) > 0 {
			p.Writes, p.Room = append(p.Writes, writes...), append(p.Room, Room{Backend: t.Name, GroupsLeft: t.groupsLeft})
		}
	}
	progress("Following the SLOs' pages")
	p.reroutes(ctx, subjects)
	// What stays stuck is not the files' doing.
	freed = slices.DeleteFunc(freed, func(s *subject) bool { return s.outcome.Blocked() || s.outcome.State == Skipped })
	for _, s := range slices.Concat(subjects, freed) {
		p.Objects = append(p.Objects, s.outcome)
	}
	slices.SortStableFunc(p.Objects, func(a, b Outcome) int { return cmp.Compare(a.Object, b.Object) })
	return p.Plan, nil
}

// rank orders subjects as they would take effect.
func rank(s *subject) int {
	order := []string{v1alpha1.ContactPointKind, v1alpha1.MuteTimingKind, v1alpha1.NotificationPolicyKind, v1alpha1.NotificationRouteKind}
	if s.leaving {
		return -2 - slices.Index(order, s.KindName())
	}
	return 1 + slices.Index(order, s.KindName())
}

func (p *planner) take(ctx context.Context, s *subject) error {
	var err error
	switch o, isRules := s.Object.(v1alpha1.RuleResource); {
	case s.outcome.State != "":
	case meta.IsPaused(s):
		s.is(Skipped, "it is paused")
	case s.leaving && !desired.Allows(s.Object, xpv2.ManagementActionDelete):
		s.is(Deleted, "managementPolicies leave its content in place, and it stays a holder")
	case desired.Imports(s.Object):
		s.is(Skipped, "it only observes")
	case isRules:
		err = p.takeRules(ctx, s, o)
	default:
		err = p.takeRouting(ctx, s)
	}

	if _, invalid := errors.AsType[*problem.InvalidError](err); invalid {
		if s.is(v1alpha1.ReasonInvalid, err.Error()); s.item != nil {
			p.Problems = append(p.Problems, s.item.Problem(input.Error, err))
		}
		return nil
	}
	if _, missing := errors.AsType[*problem.MissingError](err); missing {
		s.is(v1alpha1.ReasonWaiting, err.Error())
		return nil
	}
	return err
}

// permitted reports whether the object's management policies allow a write.
func (s *subject) permitted(holds bool) bool {
	action := xpv2.ManagementActionCreate
	if holds {
		action = xpv2.ManagementActionUpdate
	}
	if s.leaving || desired.Allows(s.Object, action) {
		return true
	}
	s.is(Skipped, "it needs a write, which managementPolicies forbid")
	return false
}
