package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

var timing = Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}

// inBubble runs a test on simulated time.
func inBubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, test)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func mentions(t *testing.T, err, class error, words string) {
	t.Helper()
	if !errors.Is(err, class) || !strings.Contains(err.Error(), words) {
		t.Fatalf("have %v, want an error of class %q with %q", err, class, words)
	}
}

// take lets a request take some time, and gives up with its context.
func take(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return problem.Errorf(problem.ErrUnavailable, "cannot reach the backend")
	case <-time.After(d):
		return nil
	}
}

// hooks let a test count, delay, fail or alter one store's requests.
type hooks[A comparable, S, W any] struct {
	reads, lists, writes atomic.Int32
	onRead               func(context.Context, S) (S, error)
	onList               func(backend.Listing[A, S]) (backend.Listing[A, S], error)
	onWrite              func(ctx context.Context, w W, pass func() error) error
}

func (h *hooks[A, S, W]) read(ctx context.Context, b backend.Documents[A, S, W], a A) (S, error) {
	h.reads.Add(1)
	stored, err := b.Read(ctx, a)
	if err != nil || h.onRead == nil {
		return stored, err
	}
	return h.onRead(ctx, stored)
}

func (h *hooks[A, S, W]) list(ctx context.Context, b backend.Documents[A, S, W]) (backend.Listing[A, S], error) {
	h.lists.Add(1)
	all, err := b.List(ctx)
	if err != nil || h.onList == nil {
		return all, err
	}
	return h.onList(all)
}

func (h *hooks[A, S, W]) write(ctx context.Context, b backend.Documents[A, S, W], a A, w W) error {
	h.writes.Add(1)
	pass := func() error { return b.Write(ctx, a, w) }
	if h.onWrite == nil {
		return pass()
	}
	return h.onWrite(ctx, w, pass)
}

type groupListing = backend.Listing[rules.Address, rules.Group]

// A testRuler is one cluster's store on a ruler in memory.
type testRuler struct {
	backend.Ruler
	hooks[rules.Address, rules.Group, rules.Group]
	store *Rules
}

func (r *testRuler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	return r.read(ctx, r.Ruler, a)
}

func (r *testRuler) List(ctx context.Context) (groupListing, error) { return r.list(ctx, r.Ruler) }

func (r *testRuler) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	return r.write(ctx, r.Ruler, a, g)
}

func newRuler(o memory.RulerOptions) *memory.Ruler {
	o.Capabilities.CutAnswersParse = true
	return memory.NewRuler(o)
}

// openRules knows that there is no limit on groups, unless an edit says otherwise.
func openRules(t *testing.T, b backend.Ruler, edits ...func(*RulesOptions)) *testRuler {
	r, o := &testRuler{Ruler: b}, RulesOptions{Options: Options{Timing: timing}, Limits: Limits{Groups: new(0)}}
	o.ReadingsQuery = "figures"
	for _, edit := range edits {
		edit(&o)
	}
	r.store = NewRules(r, o)
	t.Cleanup(r.store.Close)
	return r
}

func group(name string) rules.Address { return rules.Address{Namespace: "n", Group: name} }

func holder(cluster, name string) ownership.Holder {
	return ownership.Holder{Cluster: cluster, UID: ownership.Hash(cluster + name), Object: ownership.Object{Name: name}}
}

// record claims one rule of the name for the cluster eu.
func record(name string) rules.Claim {
	block := rules.Block{Rules: []rules.Rule{{Record: name, Expr: "1"}}}
	want := rules.NewWant(ownership.Key{Kind: "RuleGroup", Name: name}, block, false)
	return rules.Claim{Holder: holder("eu", name), Wants: []rules.Want{want}}
}

func handMade(names ...string) (g rules.Group) {
	for _, name := range names {
		g.Rules = append(g.Rules, rules.Rule{Record: name, Expr: "1"})
	}
	return g
}

func ruleNames(t *testing.T, b backend.Ruler, a rules.Address) (names []string) {
	t.Helper()
	g, err := b.Read(t.Context(), a)
	must(t, err)
	for _, r := range g.Rules {
		names = append(names, r.Name())
	}
	slices.Sort(names)
	return names
}

// A testRouter is one cluster's store on a routing backend in memory.
type testRouter struct {
	backend.Router
	hooks[routing.Address, routing.Config, routing.Change]
	t     *testing.T
	store *Tree
}

func (r *testRouter) Read(ctx context.Context, a routing.Address) (routing.Config, error) {
	return r.read(ctx, r.Router, a)
}

func (r *testRouter) Write(ctx context.Context, a routing.Address, c routing.Change) error {
	return r.write(ctx, r.Router, a, c)
}

func newGrafana(conditional bool) *memory.Router {
	return memory.NewRouter(memory.RouterOptions{
		Config:       routing.Config{Dialect: routing.Grafana},
		Capabilities: backend.Capabilities{ConditionalWrite: conditional},
	})
}

func newAlertmanager() *memory.Router {
	return memory.NewRouter(memory.RouterOptions{
		Config: routing.Config{
			Root: &routing.Route{Receiver: "all"}, Receivers: []routing.Receiver{{Name: "all"}},
		},
		Capabilities: backend.Capabilities{CutAnswersParse: true},
	})
}

func openTree(t *testing.T, b *memory.Router, edits ...func(*Options)) *testRouter {
	r, o := &testRouter{Router: b, t: t}, Options{Timing: timing}
	for _, edit := range edits {
		edit(&o)
	}
	r.store = NewTree(r, b.Unredacted().Dialect, o)
	t.Cleanup(r.store.Close)
	return r
}

func (r *testRouter) try(c routing.Claim) error {
	_, err := r.store.Ensure(r.t.Context(), r.store.Address, c)
	return err
}

// ensure gives the claim's verdict afterwards, once the store has come to rest.
func (r *testRouter) ensure(c routing.Claim) routing.Verdict {
	r.t.Helper()
	read, err := r.store.Ensure(r.t.Context(), r.store.Address, c)
	must(r.t, err)
	time.Sleep(time.Second)
	return read.Document.Decide(c).Verdict
}

func shareNames(b *memory.Router) (names []string) {
	for _, s := range routing.Read(b.Unredacted()).Shares() {
		names = append(names, s.Key.Name)
	}
	return names
}

func claim(name string, wants ...routing.Want) (c routing.Claim) {
	c.Holder, c.Wants = holder("eu", name), wants
	return c
}

func branch(name, receiver string) routing.Claim {
	route := routing.Route{Receiver: receiver, Matchers: []routing.Matcher{{Name: "team", Op: "=", Value: name}}}
	return claim(name, routing.WantBranch(name, "", route, 1))
}

func contact(name string) routing.Claim {
	return claim(name, routing.WantReceiver(routing.Receiver{Name: name, Integrations: []routing.Integration{{
		Type: "webhook", Settings: routing.Settings{"url": "https://example.org"},
		Secrets: map[string]routing.Secret{"password": "hunter2"},
	}}}))
}

func root(name string) routing.Claim {
	return claim(name, routing.WantRoot(routing.Route{Receiver: "empty", GroupBy: []string{name}}))
}

// locks is a lock server. Its locks never expire, and it records their names.
type locks struct {
	mu    sync.Mutex
	held  map[string]chan struct{}
	taken atomic.Int32
}

func (l *locks) Lock(ctx context.Context, name string) (lock.Hold, error) {
	l.mu.Lock()
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	if l.held[name] == nil {
		l.held[name] = make(chan struct{}, 1)
	}
	slot := l.held[name]
	l.mu.Unlock()
	select {
	case slot <- struct{}{}:
		l.taken.Add(1)
		return lock.Hold{Expires: time.Now().Add(timing.LockTTL()), Release: func() { l.taken.Add(-1); <-slot }}, nil
	case <-ctx.Done():
		return lock.Hold{}, problem.ErrUnavailable
	}
}

func (*locks) Close() {}
