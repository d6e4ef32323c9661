// Package memory has a ruler and a router that keep their content in memory.
// The plan command tries its writes on them, and tests use them in place of
// servers. They start no goroutines, never wait, and copy all that goes in or out.
package memory

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// RulerOptions configure a Ruler.
type RulerOptions struct {
	Capabilities backend.Capabilities
	// Groups is the initial content.
	Groups map[rules.Address]rules.Group
	// GroupLimit bounds the tenant's groups, and RuleLimit each group's rules. Zero
	// is no limit. As in Cortex, a tenant that has GroupLimit groups refuses updates too.
	GroupLimit, RuleLimit int
	// Drops names the group settings that are accepted and silently not stored,
	// such as limit or queryOffset.
	Drops []string
	// Versions gives each group a version, and refuses a write that has another.
	Versions bool
}

// LoadedRules are the rules that a ruler runs, by group.
type LoadedRules = map[rules.Address][]backend.LoadedRule

// A Ruler implements backend.Ruler.
type Ruler struct {
	capabilities backend.Capabilities
	drops        []string
	versions     bool

	mu                    sync.Mutex
	groups                map[rules.Address]rules.Group
	groupLimit, ruleLimit int
	onLoaded              func(LoadedRules) (LoadedRules, error)
	onQuery               func(expr string, at time.Time) (model.Vector, error)
}

// NewRuler returns a Ruler.
func NewRuler(o RulerOptions) *Ruler {
	r := &Ruler{capabilities: o.Capabilities, drops: slices.Clone(o.Drops), versions: o.Versions}
	r.SetLimits(o.GroupLimit, o.RuleLimit)
	r.Replace(o.Groups)
	return r
}

// Replace sets the whole content, whatever the limits. Nil empties the tenant.
func (r *Ruler) Replace(groups map[rules.Address]rules.Group) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.groups = make(map[rules.Address]rules.Group, len(groups))
	for a, g := range groups {
		if g.Name = a.Group; g.Exists() {
			r.put(a, copyGroup(g))
		}
	}
}

// put stores a group. As in a PrometheusRule, its version follows from its content. The caller holds mu.
func (r *Ruler) put(a rules.Address, g rules.Group) {
	if r.versions {
		g.Version = ownership.Hash(fmt.Sprintf("%v %v %#v", g.Unmet(rules.Settings{}), g.Labels, g.Rules))
	}
	r.groups[a] = g
}

// SetLimits changes the options GroupLimit and RuleLimit.
func (r *Ruler) SetLimits(groups, rulesPerGroup int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.groupLimit, r.ruleLimit = groups, rulesPerGroup
}

// OnLoaded sets what Loaded gives. The function gets every stored rule as healthy,
// and may edit and return them. Nil restores the default.
func (r *Ruler) OnLoaded(answer func(healthy LoadedRules) (LoadedRules, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onLoaded = answer
}

// OnQuery sets what Query gives, and QueryRange at each step. By default there
// are no series.
func (r *Ruler) OnQuery(answer func(expr string, at time.Time) (model.Vector, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.onQuery = answer
}

// Capabilities implements backend.Ruler.
func (r *Ruler) Capabilities() backend.Capabilities { return r.capabilities }

// Close does nothing, so the content outlives a store that closes its backend.
func (r *Ruler) Close() {}

// ended gives the error that a server's client has once its context is done.
func ended(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return problem.Errorf(problem.ErrUnavailable, "the request was not sent (%v)", err)
	}
	return nil
}

// List implements backend.Ruler.
func (r *Ruler) List(ctx context.Context) (all backend.Listing[rules.Address, rules.Group], err error) {
	if err := ended(ctx); err != nil {
		return all, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	all.Documents = make(map[rules.Address]rules.Group, len(r.groups))
	for a, g := range r.groups {
		all.Documents[a] = copyGroup(g)
	}
	return all, nil
}

// Read implements backend.Ruler.
func (r *Ruler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	if err := ended(ctx); err != nil {
		return rules.Group{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	g := copyGroup(r.groups[a])
	g.Name = a.Group
	return g, nil
}

// Write implements backend.Ruler.
func (r *Ruler) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	if err := ended(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	const words = "per-user %s limit (limit: %d actual: %d) exceeded"
	switch {
	case r.versions && g.Version != r.groups[a].Version:
		return problem.Errorf(problem.ErrConflict, "the group has changed since it was read")
	case !g.Exists():
		delete(r.groups, a)
		return nil
	case r.ruleLimit > 0 && len(g.Rules) > r.ruleLimit:
		return &backend.LimitError{
			Limit: r.ruleLimit, Words: fmt.Sprintf(words, "rules per rule group", r.ruleLimit, len(g.Rules)),
		}
	case r.groupLimit > 0 && len(r.groups) >= r.groupLimit:
		return &backend.LimitError{
			Groups: true, Limit: r.groupLimit, Actual: len(r.groups) + 1,
			Words: fmt.Sprintf(words, "rule groups", r.groupLimit, len(r.groups)+1),
		}
	}
	g = copyGroup(g)
	g.Name, g.Settings = a.Group, g.Without(r.drops...)
	r.put(a, g)
	return nil
}

// Loaded reports every stored rule as healthy and just evaluated, unless OnLoaded
// says otherwise.
func (r *Ruler) Loaded(ctx context.Context) (LoadedRules, error) {
	if err := ended(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	groups, answer := maps.Clone(r.groups), r.onLoaded
	r.mu.Unlock()

	all, now := make(LoadedRules, len(groups)), time.Now()
	for a, g := range groups {
		for _, rule := range g.Rules {
			l := backend.LoadedRule{
				Name: rule.Name(), Query: withoutComments(rule.Expr), Health: "ok", LastEvaluation: now,
			}
			l.Labels.SLO = rule.Labels[rules.SLOLabel]
			all[a] = append(all[a], l)
		}
	}
	if answer != nil {
		return answer(all)
	}
	return all, nil
}

// withoutComments drops the lines that are comments, such as ownership marks.
func withoutComments(expr string) string {
	var out strings.Builder
	for line := range strings.Lines(expr) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			out.WriteString(line)
		}
	}
	return strings.TrimSpace(out.String())
}

// Query implements backend.Querier.
func (r *Ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	r.mu.Lock()
	answer := r.onQuery
	r.mu.Unlock()
	if err := ended(ctx); err != nil || answer == nil {
		return nil, err
	}
	if at.IsZero() {
		at = time.Now()
	}
	return answer(expr, at)
}

// QueryRange implements backend.Querier.
func (r *Ruler) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	if step <= 0 {
		return nil, problem.Errorf(problem.ErrRejected, "the step of a range query must be above zero")
	}
	var matrix model.Matrix
	for at := from; !at.After(to); at = at.Add(step) {
		vector, err := r.Query(ctx, expr, at)
		if err != nil {
			return nil, err
		}
		for _, s := range vector {
			i := slices.IndexFunc(matrix, func(o *model.SampleStream) bool { return o.Metric.Equal(s.Metric) })
			if i < 0 {
				i, matrix = len(matrix), append(matrix, &model.SampleStream{Metric: s.Metric.Clone()})
			}
			point := model.SamplePair{Timestamp: model.TimeFromUnixNano(at.UnixNano()), Value: s.Value}
			matrix[i].Values = append(matrix[i].Values, point)
		}
	}
	return matrix, nil
}
