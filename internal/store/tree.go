package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Tree is the store of one tenant's or organisation's routing configuration.
type Tree struct {
	*documents[routing.Address, routing.Config, routing.Document, routing.Claim]
	// Backend is for requests that the store has no part in, such as for silences.
	Backend backend.Router
	// Address is that of the store's one document.
	Address routing.Address

	// parked has, by holder's UID, the claims that wait for the first root.
	parked map[string]routing.Claim
	// parkings counts the claims that have been parked.
	parkings int
	// undeletable has the time at which Grafana refused each deletion.
	undeletable map[routing.Deletion]time.Time
	// hadLeftovers is set if the last poll found something to sweep.
	hadLeftovers bool
	// firstAsked is when AwaitFirstRead was first called.
	firstAsked time.Time
	loaded     loadedTree
}

type treeRequest = request[routing.Config, routing.Document, routing.Claim]

// NewTree returns a store. It makes no request until it is used.
func NewTree(b backend.Router, dialect routing.Dialect, o Options) *Tree {
	t := &Tree{
		Backend: b, Address: routing.Address{Dialect: dialect},
		parked: map[string]routing.Claim{}, undeletable: map[routing.Deletion]time.Time{},
	}
	t.documents = newDocuments(o, b, t, &cmp.Or(o.Siblings, &Siblings{}).trees)
	return t
}

// View gives what is known of the tree, as it concerns the holder with the UID. It
// makes no request.
func (t *Tree) View(holder string) observed.Tree {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.undeletable, func(_ routing.Deletion, at time.Time) bool {
		return time.Since(at) > retryRefusalAfter
	})
	v := observed.Tree{Read: t.cached(t.Address, holder), Undeletable: slices.Collect(maps.Keys(t.undeletable))}
	if v.Loaded = t.loadedView(); v.Document.Config().Root != nil {
		clear(t.parked)
	}
	for _, uid := range slices.Sorted(maps.Keys(t.parked)) {
		v.Parked = append(v.Parked, t.parked[uid])
	}
	return v
}

// AwaitFirstRead is Read for an object that a hanging backend must not hold up. It
// waits only for the store's first read, and only for one write window. A watch
// keeps the view current from then on.
func (t *Tree) AwaitFirstRead(ctx context.Context) {
	t.mu.Lock()
	if t.firstAsked.IsZero() {
		t.firstAsked = time.Now()
	}
	deadline, unread := t.firstAsked.Add(t.opts.WriteWindow), t.entries[t.Address] == nil
	t.mu.Unlock()
	if unread {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		t.Read(ctx, t.Address, t.Recently())
	}
}

// Whole reads the configuration afresh, in the way of All.
func (t *Tree) Whole(ctx context.Context) (routing.Config, error) {
	all, err := t.All(ctx)
	if c, exists := all.Documents[t.Address]; exists {
		return c, nil
	}
	return t.absent(t.Address), cmp.Or(err, all.Unreadable[t.Address])
}

// Unpark makes sure that nothing more is written for a holder's earlier claim.
func (t *Tree) Unpark(holder string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.parked, holder)
}

// Forget drops all that the store keeps for the holder with the UID.
func (t *Tree) Forget(holder string) {
	t.documents.Forget(holder)
	t.Unpark(holder)
}

// Sweep finishes the removals that earlier writes have begun.
func (t *Tree) Sweep(ctx context.Context) error {
	_, err := t.Ensure(ctx, t.Address, routing.Claim{})
	return err
}

// afterPoll asks what the server has loaded, and cleans up after a writer that was stopped between
// two requests. It does so only after two polls show leftovers, since another writer may be
// halfway through.
func (t *Tree) afterPoll() {
	t.readLoaded()
	v, before := t.View(""), t.hadLeftovers
	mayDelete := slices.ContainsFunc(t.allWatches(), func(w *watch[routing.Address]) bool { return w.MayDelete })
	t.hadLeftovers = mayDelete && len(v.Document.Sweep(v.Undeletable...)) > 0
	if t.hadLeftovers && before {
		t.logOutcome("finish a removal", t.Sweep(t.ctx))
	}
}

func (*Tree) parse(c routing.Config) routing.Document { return routing.Read(c) }

func (*Tree) absent(a routing.Address) routing.Config { return routing.Config{Dialect: a.Dialect} }

func (*Tree) size(c routing.Config) int {
	// An Alertmanager's version is its whole answer, with what the model leaves out.
	n := len(c.Version) + len(c.Receivers) + len(c.Timings) + len(c.Inhibitions) + len(c.Templates)
	if c.Root != nil {
		c.Root.Walk(func(routing.Route) { n++ })
	}
	return n
}

func (*Tree) marks(doc routing.Document) []ownership.Mark { return marksOf(doc.Shares()) }

// lockName has no organisation. One cluster may name it while another's follows
// from its credentials, so all organisations share a lock.
func (*Tree) lockName(a routing.Address, tenant string) string {
	return fmt.Sprintf("%s %q", a.Dialect, tenant)
}

// describe puts removals first, and what routes need before the routes.
func (*Tree) describe(c routing.Claim) (int, ownership.Holder, string) {
	rank := len(c.Wants)
	if c.WantsRoute() {
		rank++
	}
	return rank, c.Holder, c.Summary()
}

// stillApplies ends a refusal once another claim has been parked, since a root may
// have been refused for a receiver that went in with it.
func (t *Tree) stillApplies(error) func() bool {
	before := t.parkings
	return func() bool { return t.parkings == before }
}

func (t *Tree) park(doc routing.Document, c routing.Claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.parked, c.Holder.UID)
	if doc.NeedsRootFirst(c) {
		t.parked[c.Holder.UID] = c
		t.parkings++
		t.checkSoon(t.Address)
	}
}

func (t *Tree) next(_ routing.Address, doc routing.Document, batch []*treeRequest, wrote bool) *write[routing.Config] {
	claims := make([]routing.Claim, len(batch))
	for i, r := range batch {
		claims[i] = r.claim
		t.park(doc, r.claim)
	}
	view := t.View("")
	view.Document = doc
	next, results := doc.ApplyAll(claims, view.Parked...)

	var placed []*treeRequest
	changed, repairs := false, 0
	for i, r := range batch {
		if !results[i].Changed && !view.Decide(r.claim).Changed {
			r.answer(nil)
			continue
		}
		changed = changed || results[i].Changed
		v := results[i].Verdict
		if v.Repaired && !r.written {
			repairs++
		}
		if len(r.claim.Wants) > 0 && !r.claim.WantsRoute() && v.State == ownership.Live {
			placed = append(placed, r)
		}
	}

	if changed {
		if change := next.Change(); !change.Empty() {
			return &write[routing.Config]{repairs: repairs, send: func(ctx context.Context) error {
				return t.sendFor(ctx, change, placed)
			}}
		}
	}
	if !wrote && len(open(batch)) == 0 {
		return nil
	}
	if changes := doc.Sweep(view.Undeletable...); len(changes) > 0 {
		return &write[routing.Config]{send: func(ctx context.Context) error { return t.sweep(ctx, changes) }}
	}
	// What is left would change nothing in the backend.
	for _, r := range open(batch) {
		r.answer(nil)
	}
	return nil
}

// sendFor makes a change that puts the requests' content beside the tree in place.
func (t *Tree) sendFor(ctx context.Context, c routing.Change, placed []*treeRequest) error {
	if err := t.send(ctx, c); err != nil {
		return err
	}
	// Another cluster's write can remove our mark and leave our content. The claim
	// must then be able to take that content back.
	for _, r := range placed {
		w, past := r.claim.Wants[0], map[string]string{}
		maps.Copy(past, r.claim.Past)
		past[w.Key.String()], r.claim.Past = w.Digest, past
	}
	return nil
}

// sweep makes the writes that finish removals. A refusal blocks nobody: what
// Grafana will not delete stays there without a holder.
func (t *Tree) sweep(ctx context.Context, changes []routing.Change) (outcome error) {
	for _, c := range changes {
		switch err := t.send(ctx, c); {
		case errors.Is(err, problem.ErrRejected) && c.Root == nil:
			t.mu.Lock()
			t.undeletable[c.Deletion()], outcome = time.Now(), errDecideAgain
			t.mu.Unlock()
		case err != nil:
			return err
		}
	}
	return outcome
}

// send makes a change, and keeps its secrets out of the error.
func (t *Tree) send(ctx context.Context, c routing.Change) error {
	err := t.Backend.Write(ctx, t.Address, c)
	if err == nil {
		return nil
	}
	var secrets []string
	for _, r := range c.PutReceivers {
		secrets = append(secrets, r.SecretValues()...)
	}
	class := problem.ErrUnavailable
	if e, ok := errors.AsType[*problem.Error](err); ok {
		class = e.Class
	}
	return &problem.Error{Class: class, Message: routing.Scrub(err.Error(), secrets)}
}
