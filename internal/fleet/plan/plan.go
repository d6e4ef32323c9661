// Package plan works out what applying some files would write to the backends. It
// copies the backends into memory, and runs the controllers' own code on the copies.
package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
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
	// Owners lists the objects outside the files, and any hand-made rules, that it affects.
	Owners []string `json:"owners"`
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

// Blocked reports whether the object would not be Ready with its change made, or would not go.
func (o Outcome) Blocked() bool {
	return !slices.Contains(
		[]string{Ready, Deleted, Skipped, string(v1alpha1.ReasonSuperseded), string(v1alpha1.ReasonNoRoom)}, o.State)
}

// Blocked counts the objects that would not be Ready, or would not go.
func (p Plan) Blocked() int {
	return len(slices.DeleteFunc(slices.Clone(p.Objects), func(o Outcome) bool { return !o.Blocked() }))
}

// Room is how many more groups the provider would create in a tenant. It is nil
// if the limit is not known.
type Room struct {
	Backend    string `json:"backend"`
	GroupsLeft *int   `json:"groupsLeft"`
}

// Make plans the applying of a set of files, or with remove its deletion.
func Make(
	ctx context.Context, c *connect.Cluster, set *manifest.Set, remove bool, progress func(string),
) (Plan, error) {
	p := &planner{
		Plan: Plan{Writes: []Write{}, Objects: []Outcome{}, Reroutes: []Reroute{}, Room: []Room{}}, cluster: c,
	}
	p.copies = &copies{planner: p}
	defer p.copies.close()
	progress("Reading the cluster")
	subjects, err := p.load(ctx, set, remove)
	if err != nil {
		return Plan{}, err
	}
	stuck := p.stuck(ctx, subjects)
	p.keepRefusals(ctx, slices.Concat(subjects, stuck))
	if err := p.settle(ctx, subjects, stuck, progress); err != nil {
		return Plan{}, err
	}

	for _, t := range p.copies.trees {
		p.Writes = append(p.Writes, t.writes()...)
	}
	for _, t := range p.copies.rulers {
		if writes := t.writes(); len(writes) > 0 {
			p.Writes, p.Room = append(p.Writes, writes...), append(p.Room, t.room(ctx))
		}
	}
	p.keepOtherOwners(subjects)
	progress("Following the SLOs' pages")
	p.reroutes(ctx, subjects)
	for _, s := range slices.Concat(subjects, stuck) {
		// What stays stuck is not the files' doing.
		state := s.outcome.State
		if s.stuck == "" || !s.outcome.Blocked() && state != Skipped && state != string(s.stuck) {
			p.Objects = append(p.Objects, s.outcome)
		}
		if s.item != nil && s.outcome.State == string(v1alpha1.ReasonInvalid) {
			p.Problems = append(p.Problems, s.item.Problem(input.Error, s.err))
		}
	}
	slices.SortStableFunc(p.Objects, func(a, b Outcome) int { return cmp.Compare(a.Object, b.Object) })
	return p.Plan, nil
}

type planner struct {
	Plan
	cluster *connect.Cluster
	// before is the cluster as it is, and after is the same with the files applied.
	before, after state
	copies        *copies
}
