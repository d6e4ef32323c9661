// Package converge takes one object toward what it wants: it gathers the facts, lets
// package decide judge them, and sends the writes to a store. The controllers run it
// on the real backends, and kubectl slo plan runs it on copies in memory.
package converge

import (
	"context"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
)

// A Connection is an object's way to the backends of its provider config.
type Connection interface {
	Spec() *v1alpha1.ProviderConfigSpec
	Rules(context.Context) (*store.Rules, error)
	Tree(context.Context, v1alpha1.Backend) (*store.Tree, error)
}

// Options are what a pass works with, besides the object.
type Options struct {
	Catalog desired.Catalog
	Secrets desired.SecretReader
	// Connect is not called for an object that needs no backend.
	Connect func(context.Context) (Connection, error)
	// Departures is from the object's last outcome.
	Departures decide.Departures
	// Fresh is set to read the backend, and not the store's cache.
	Fresh bool
	// SaveStatus is optional. It saves the object's status before its first write to a document.
	SaveStatus func(context.Context) error
	// Wake is optional. It is called later, once, when the outcome may have changed.
	Wake func()
}

// A Pass is one reconcile of one object.
type Pass struct {
	// Outcome is the latest decision. Unless it has writes, it is in the object's status.
	decide.Outcome

	opts   Options
	object desired.Object
	// before is the object as the pass found it.
	before desired.Object
	holder string
	input  decide.Input

	rules  *store.Rules
	groups []rules.Address
	tree   *store.Tree
	// groupReads and treeRead are what this pass has read or written.
	groupReads map[rules.Address]observed.Read[rules.Document]
	treeRead   *observed.Read[routing.Document]
	// fullGroups counts the writes that a group had no room for.
	fullGroups int
}

// Observe decides on an object, and writes nothing. If the outcome has writes, call
// Write next. The object's status.atProvider.users must be current.
func Observe(ctx context.Context, o desired.Object, opts Options) *Pass {
	p := &Pass{
		opts: opts, object: o, holder: desired.HolderUID(o.GetUID()),
		groupReads: map[rules.Address]observed.Read[rules.Document]{},
	}
	p.before, _ = o.DeepCopyObject().(desired.Object)
	p.Departures = opts.Departures
	if decide.NeedsBackend(o) {
		p.input.Err = p.gather(ctx)
	}
	p.decide(ctx)
	return p
}

// Connected reports whether the pass got as far as the object's backend.
func (p *Pass) Connected() bool { return p.rules != nil || p.tree != nil }

// gather works out what the object wants, and reads what the backend has.
func (p *Pass) gather(ctx context.Context) error {
	conn, err := p.opts.Connect(ctx)
	if err != nil {
		return err
	}
	p.input.Config = conn.Spec()
	switch o := p.object.(type) {
	case v1alpha1.RuleResource:
		return p.gatherRules(ctx, o, conn)
	case v1alpha1.RoutingResource:
		return p.gatherTree(ctx, o, conn)
	}
	return nil
}

func (p *Pass) want(ctx context.Context) error {
	if meta.WasDeleted(p.object) {
		return nil
	}
	in := desired.Input{Config: p.input.Config, Catalog: p.opts.Catalog, Secrets: p.opts.Secrets, Now: time.Now()}
	if p.rules != nil {
		in.ReadGroup = func(a rules.Address) (rules.Document, bool) { return p.readOwnPart(ctx, a) }
		in.StoredShares = func(pick func(rules.Holding) bool) ([]rules.Share, error) {
			return p.storedShares(ctx, pick)
		}
	}
	wanted, err := kinds.Want(ctx, p.object, &in)
	if err == nil {
		p.input.Twins, err = desired.Twins(ctx, p.opts.Catalog, p.object)
	}
	if err == nil {
		p.input.Wanted, p.input.SpecDigest = &wanted, desired.SpecDigest(p.object, in)
	}
	return err
}

func (p *Pass) gatherRules(ctx context.Context, o v1alpha1.RuleResource, conn Connection) (err error) {
	if p.rules, err = conn.Rules(ctx); err != nil {
		return err
	}
	p.input.LateWriteLimit = p.rules.Timing().LateWriteLimit()
	if err := p.want(ctx); err != nil {
		return err
	}
	if backend := decide.PageBackend(o, p.input.Wanted, p.input.Config); backend != "" {
		if p.tree, p.input.Tree.Err = conn.Tree(ctx, backend); p.tree != nil {
			p.tree.AwaitFirstRead(ctx)
		}
	}

	if decide.NeedsIndex(o, p.input.Wanted, p.input.Config, p.rules.Indexed()) {
		p.rules.RefreshIndex(ctx)
	}
	current, old := decide.Groups(o, p.input.Wanted)
	if p.groups = slices.Concat(current, old); len(p.groups) == 0 && desired.OnlyObserves(o) {
		return p.rules.List(ctx, p.readAfter("", p.rules.Recently()))
	}
	for _, a := range current {
		p.findMovedRules(ctx, a)
		for _, part := range p.partsOf(a) {
			if !slices.Contains(p.groups, part) {
				p.groups = append(p.groups, part)
			}
		}
	}
	for _, a := range p.groups {
		base, _ := a.Continues()
		leaving := slices.Contains(old, a) && !slices.Contains(current, base)
		if err := p.readGroup(ctx, a, leaving).Err; err != nil {
			return err
		}
	}
	return nil
}

// readGroup reads a group once in a pass. leaving is set if the object is known to be leaving it.
func (p *Pass) readGroup(ctx context.Context, a rules.Address, leaving bool) observed.Read[rules.Document] {
	if _, done := p.groupReads[a]; !done {
		key := a.String()
		if _, seen := p.Departures[key]; !leaving && !seen {
			key = ""
		}
		p.groupReads[a] = p.rules.Read(ctx, a, p.readAfter(key, p.rules.Recently()))
	}
	return p.groupReads[a]
}

func (p *Pass) gatherTree(ctx context.Context, o v1alpha1.RoutingResource, conn Connection) (err error) {
	if p.input.Backend, err = desired.Backend(o, p.input.Config); err != nil {
		return err
	}
	if p.tree, err = conn.Tree(ctx, p.input.Backend); err != nil {
		return err
	}
	p.input.LateWriteLimit = p.tree.Timing().LateWriteLimit()
	if err := p.want(ctx); err != nil {
		return err
	}
	leaving := ""
	if p.input.Wanted == nil {
		leaving = decide.TreeDeparture
	}
	if p.input.Wanted == nil || desired.OnlyObserves(o) {
		p.tree.Unpark(p.holder)
	}
	p.treeRead = new(p.tree.Read(ctx, p.tree.Address, p.readAfter(leaving, p.tree.Recently())))
	return nil
}

// readAfter gives the time after which a read must have begun to be of use. leaving
// is the document's key in Departures if the object is leaving it, and else empty.
func (p *Pass) readAfter(leaving string, recently time.Time) time.Time {
	since, seen := p.Departures[leaving]
	switch due := since.Add(p.input.LateWriteLimit); {
	case p.opts.Fresh || leaving != "" && !seen:
		return time.Now()
	case seen && !time.Now().Before(due):
		return due
	default:
		return recently
	}
}

// decide decides on what is known now. Unless a write is due, it reports the outcome.
func (p *Pass) decide(ctx context.Context) {
	in := &p.input
	in.Now, in.Departures = time.Now(), p.Departures
	if p.rules != nil {
		in.Ruler = p.rules.View(p.holder, p.groups, p.sloLabel())
		for a, read := range p.groupReads {
			g := in.Ruler.Groups[a]
			g.Read = withRefusal(read, g.Refusal)
			in.Ruler.Groups[a] = g
		}
	}
	if p.tree != nil {
		if in.Tree = p.tree.View(p.holder); p.treeRead != nil {
			in.Tree.Read = withRefusal(*p.treeRead, in.Tree.Refusal)
		}
	}
	out := decide.Object(p.before, *in)
	if len(out.Unread) > 0 {
		for _, a := range out.Unread {
			// A failure is part of the read.
			p.readGroup(ctx, a, false)
		}
		p.groups = append(p.groups, out.Unread...)
		p.decide(ctx)
		return
	}
	if p.Outcome = out; !p.Writes() {
		p.Record(p.object)
		p.watch()
	}
}

func withRefusal[D any](read observed.Read[D], remembered *observed.Refusal) observed.Read[D] {
	if read.Refusal == nil {
		read.Refusal = remembered
	}
	return read
}

// sloLabel gives the slo label of the figures that the object shows, if any.
func (p *Pass) sloLabel() string {
	if p.input.Wanted == nil || !kinds.Of(p.object).Rules.HasFigures {
		return ""
	}
	return p.input.Wanted.Location.Key.Name
}
