// Package rulestore keeps claims true in one ruler tenant. It reads the tenant
// in bulk, batches the writes to each group, takes the lock, and respects the
// tenant's limits. What to write is decided by package rules.
package rulestore

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Options configure a Tenant.
type Options struct {
	turn.Timing
	Ruler mimir.Options
	// Locker is optional. The Tenant closes it.
	Locker lock.Locker
	Limits Limits
}

// A Tenant is one tenant of a ruler. It is safe for concurrent use.
type Tenant struct {
	opts   Options
	client *mimir.Client
	// ctx ends the background work on Close.
	ctx    context.Context
	cancel context.CancelFunc
	poller sync.Once
	writer *writer

	mu      sync.Mutex
	groups  map[rules.Address]entry
	survey  survey
	learnt  learnt
	watches map[string]*Watch
	// watched has the same watches, by group.
	watched map[rules.Address][]*Watch
}

// An entry is the newest read of a group that somebody has asked for.
type entry struct {
	doc rules.Document
	// at is when the read began.
	at time.Time
}

// New returns a Tenant. It makes no request until it is used.
func New(o Options) (*Tenant, error) {
	t := &Tenant{
		opts:   o,
		groups: map[rules.Address]entry{}, watches: map[string]*Watch{}, watched: map[rules.Address][]*Watch{},
		learnt: learnt{rules: map[string]lesson{}, dropped: map[string]time.Time{}},
	}
	o.Ruler.Known = func(a rules.Address) rules.Group { return t.known(a).Stored() }
	var err error
	if t.client, err = mimir.New(o.Ruler); err != nil {
		return nil, err
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.writer = t.newWriter()
	return t, nil
}

// known gives the newest read of a group, however old, or an empty Document.
func (t *Tenant) known(a rules.Address) rules.Document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.groups[a].doc
}

// Close stops all work.
func (t *Tenant) Close() {
	t.cancel()
	t.client.Close()
}

// Read gives a group as of the last poll or write, or reads it if there was none.
func (t *Tenant) Read(ctx context.Context, a rules.Address) (rules.Document, error) {
	t.mu.Lock()
	e, ok := t.groups[a]
	if s := t.survey; !ok && s.names != nil && !s.names[a] && time.Since(s.listed) < 2*t.opts.Poll {
		// The listing was a read of all that it lacks, too.
		e, ok = entry{doc: t.remember(a, rules.Group{Name: a.Group}, s.listed), at: s.listed}, true
	}
	t.mu.Unlock()
	if ok && time.Since(e.at) < 2*t.opts.Poll {
		return e.doc, nil
	}
	return t.ReadFresh(ctx, a)
}

// ReadFresh reads a group from the ruler. An absent group is an empty Document.
func (t *Tenant) ReadFresh(ctx context.Context, a rules.Address) (rules.Document, error) {
	start := time.Now()
	g, err := t.client.Get(ctx, a)
	if errors.Is(err, problem.ErrAbsent) {
		g, err = rules.Group{Name: a.Group}, nil
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		// What we knew is no longer "just read".
		delete(t.groups, a)
		return rules.Document{}, fmt.Errorf("cannot read %s: %w", a, err)
	}
	return t.remember(a, g, start), nil
}

// remember stores a read unless a later one is known. The caller holds mu.
func (t *Tenant) remember(a rules.Address, g rules.Group, start time.Time) rules.Document {
	e, known := t.groups[a]
	doc := e.doc
	if !known || !reflect.DeepEqual(doc.Stored(), g) {
		doc = rules.Read(g)
	}
	if start.After(e.at) {
		t.groups[a] = entry{doc: doc, at: start}
		t.survey.note(a, g.Exists())
	}
	return doc
}

// Plan decides a claim on a group, within the tenant's limits, and writes nothing.
func (t *Tenant) Plan(a rules.Address, doc rules.Document, c rules.Claim) (rules.Plan, error) {
	t.mu.Lock()
	limits := t.limitsOf(a.Namespace)
	t.mu.Unlock()
	plan, err := doc.Apply(c, limits)
	if _, full := errors.AsType[*rules.FullError](err); full {
		err = problem.Errorf(problem.ErrRejected, "%v", err)
	}
	return plan, err
}
