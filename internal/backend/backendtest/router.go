package backendtest

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Router is a kind of routing backend to test.
type Router struct {
	// Open gives a new tenant or organisation that no other test uses.
	Open    func(*testing.T) backend.Router
	Dialect routing.Dialect
	// ConditionalWrite is what its capabilities must say after the first read.
	ConditionalWrite bool
	// NoInhibition is set for a server that has no inhibit rules.
	NoInhibition bool
}

// Test runs the contract.
func (s Router) Test(t *testing.T) {
	for name, test := range map[string]func(tree){
		"a new tenant":              s.newTenant,
		"a tree's life":             treeLife,
		"an inhibit rule's life":    s.inhibitionsLife,
		"a template's life":         templatesLife,
		"secrets":                   secrets,
		"a route to nothing":        routeToNothing,
		"what is in use stays":      inUseStays,
		"a failure in the middle":   failureInTheMiddle,
		"a write from an old read":  s.oldRead,
		"a receiver created twice":  receiverCreatedTwice,
		"a write that changes none": writeOfTheSame,
		"copies are separate":       treeCopiesAreSeparate,
		"an ended context":          routerWithEndedContext,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := s.Open(t)
			defer r.Close()
			test(tree{T: t, router: r, address: routing.Address{Dialect: s.Dialect}})
		})
	}
}

type tree struct {
	*testing.T
	router  backend.Router
	address routing.Address
}

func (t tree) isGrafana() bool { return t.address.Dialect == routing.Grafana }

// read also checks that the listing, which is another read, is deeply equal.
func (t tree) read() routing.Config {
	t.Helper()
	c, err := t.router.Read(t.Context(), t.address)
	must(t.T, err)
	all, err := t.router.List(t.Context())
	must(t.T, err)
	if !reflect.DeepEqual(all.Documents, map[routing.Address]routing.Config{t.address: c}) {
		t.Fatalf("the tree is read as %+v, and listed as %+v", c, all)
	}
	return c
}

// try makes a change, on a new read unless it has a base.
func (t tree) try(c routing.Change) error {
	t.Helper()
	if c.Base.Dialect == "" {
		c.Base = t.read()
	}
	return t.router.Write(t.Context(), t.address, c)
}

func (t tree) write(c routing.Change) {
	t.Helper()
	must(t.T, t.try(c))
}

func hook(name, url string) routing.Receiver {
	in := routing.Integration{Type: "webhook", Settings: routing.Settings{"url": "https://example.org/" + url}}
	return routing.Receiver{Name: name, Integrations: []routing.Integration{in}}
}

func timing(name, day string) routing.Timing {
	return routing.Timing{Name: name, Intervals: []routing.Interval{{Weekdays: []string{day}}}}
}

// root gives a tree with one route for each receiver.
func root(receivers ...string) *routing.Route {
	r := &routing.Route{Receiver: "fallback"}
	for _, name := range receivers {
		matchers := []routing.Matcher{{Name: "team", Op: "=", Value: name}}
		r.Routes = append(r.Routes, routing.Route{Receiver: name, Matchers: matchers})
	}
	return r
}

// fill writes two receivers and a timing, and a tree that uses all three.
func (t tree) fill() *routing.Route {
	t.Helper()
	r := root("shop")
	r.Routes[0].MuteTimings = []string{"weekend"}
	t.write(routing.Change{
		PutReceivers: []routing.Receiver{hook("fallback", "a"), hook("shop", "b")},
		PutTimings:   []routing.Timing{timing("weekend", "sunday")},
		Root:         r,
	})
	return r
}

func (t tree) hasRoot(want *routing.Route) {
	t.Helper()
	if got := t.read().Root; got == nil || !got.Equal(*want) {
		t.Fatalf("the tree is %+v, want %+v", got, want)
	}
}

// integrations gives those of a receiver, or nil if there is no such receiver.
func (t tree) integrations(name string) []routing.Integration {
	t.Helper()
	for _, r := range t.read().Receivers {
		if r.Name == name {
			return r.Integrations
		}
	}
	return nil
}

func (t tree) hasReceiver(want routing.Receiver) {
	t.Helper()
	if got := t.integrations(want.Name); !want.Equal(routing.Receiver{Integrations: got}) {
		t.Fatalf("the receiver %s has %+v, want %+v", want.Name, got, want)
	}
}

func (s Router) newTenant(t tree) {
	c := t.read()
	same(t.T, s.Dialect, c.Dialect)
	// Grafana starts with a root of its own.
	same(t.T, t.isGrafana(), c.Root != nil)
	same(t.T, s.ConditionalWrite, t.router.Capabilities().ConditionalWrite)
}

func treeLife(t tree) {
	t.hasRoot(t.fill())
	t.hasReceiver(hook("shop", "b"))
	uid := t.integrations("shop")[0].UID
	same(t.T, t.isGrafana(), strings.HasPrefix(uid, routing.UIDPrefix("shop")))

	before := t.read().Root
	t.write(routing.Change{
		PutReceivers: []routing.Receiver{hook("shop", "c")},
		PutTimings:   []routing.Timing{timing("weekend", "saturday")},
	})
	t.hasRoot(before)
	t.hasReceiver(hook("shop", "c"))
	same(t.T, uid, t.integrations("shop")[0].UID)
	same(t.T, timing("weekend", "saturday").Intervals, t.read().Timings[0].Intervals)

	t.write(routing.Change{Root: root(), DeleteReceivers: []string{"shop"}, DeleteTimings: []string{"weekend"}})
	t.hasRoot(root())
	t.hasReceiver(hook("fallback", "a"))
	same(t.T, nil, t.integrations("shop"))
	same(t.T, nil, t.read().Timings)
}

func secrets(t tree) {
	t.fill()
	in := routing.Integration{Type: "opsgenie", Secrets: map[string]routing.Secret{"api_key": "s3cret"}}
	want := routing.Settings{"api_key": "s3cret"}
	if t.isGrafana() {
		in.Secrets, want = map[string]routing.Secret{"apiKey": "s3cret"}, routing.Settings{"apiKey": routing.Redacted}
	}
	pager := routing.Receiver{Name: "pager", Integrations: []routing.Integration{in}}
	t.write(routing.Change{PutReceivers: []routing.Receiver{pager}})
	t.hasReceiver(pager)
	same(t.T, want, t.integrations("pager")[0].Settings)
	same(t.T, nil, t.integrations("pager")[0].Secrets)
}

// refuses checks that a change is refused, and that nothing has changed.
func (t tree) refuses(c routing.Change) {
	t.Helper()
	c.Base = t.read()
	failsAs(t.T, t.try(c), problem.ErrRejected)
	if got := t.read(); !reflect.DeepEqual(c.Base, got) {
		t.Fatalf("a refused write changed %+v to %+v", c.Base, got)
	}
}

func routeToNothing(t tree) {
	t.fill()
	t.refuses(routing.Change{Root: root("missing")})
	muted := root("shop")
	muted.Routes[0].MuteTimings = []string{"missing"}
	t.refuses(routing.Change{Root: muted})
}

func inUseStays(t tree) {
	t.fill()
	t.refuses(routing.Change{DeleteReceivers: []string{"shop"}})
	t.refuses(routing.Change{DeleteTimings: []string{"weekend"}})
}

// Grafana keeps the steps before a failure, and Alertmanager keeps nothing.
func failureInTheMiddle(t tree) {
	before := t.fill()
	err := t.try(routing.Change{PutReceivers: []routing.Receiver{hook("new", "c")}, Root: root("new", "missing")})
	failsAs(t.T, err, problem.ErrRejected)
	t.hasRoot(before)
	same(t.T, t.isGrafana(), t.integrations("new") != nil)
}

func (s Router) oldRead(t tree) {
	t.fill()
	old, first, second := t.read(), root("shop"), root("fallback")
	t.write(routing.Change{Root: first})
	switch err := t.try(routing.Change{Base: old, Root: second}); {
	case s.ConditionalWrite:
		failsAs(t.T, err, problem.ErrConflict)
		t.hasRoot(first)
	case err != nil && t.isGrafana():
		// A client may still notice, by reading again just before it writes.
		failsAs(t.T, err, problem.ErrConflict)
		t.hasRoot(first)
	default:
		must(t.T, err)
		t.hasRoot(second)
	}
}

// Two clusters may create one receiver at once. It must not notify twice.
func receiverCreatedTwice(t tree) {
	t.fill()
	change := routing.Change{Base: t.read(), PutReceivers: []routing.Receiver{hook("new", "c")}}
	t.write(change)
	if err := t.try(change); t.isGrafana() {
		failsAs(t.T, err, problem.ErrConflict)
	} else {
		must(t.T, err)
	}
	t.hasReceiver(hook("new", "c"))
}

// The store tells from equal reads that a backend has not kept a write.
func writeOfTheSame(t tree) {
	t.fill()
	before := t.read()
	t.write(routing.Change{Base: before, Root: before.Root, PutReceivers: []routing.Receiver{hook("shop", "b")}})
	if got := t.read(); !reflect.DeepEqual(before, got) {
		t.Fatalf("the write changed %+v to %+v", before, got)
	}
}

func treeCopiesAreSeparate(t tree) {
	t.fill()
	written, receiver := root("shop"), hook("shop", "c")
	t.write(routing.Change{Root: written, PutReceivers: []routing.Receiver{receiver}})
	read := t.read()
	written.Routes[0].Matchers[0].Value, read.Root.Routes[0].Matchers[0].Value = "other", "other"
	for _, in := range slices.Concat(receiver.Integrations, t.integrations("shop")) {
		in.Settings["url"] = "other"
	}
	t.hasRoot(root("shop"))
	t.hasReceiver(hook("shop", "c"))
}

func routerWithEndedContext(t tree) {
	before := t.fill()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := t.router.Read(ctx, t.address)
	failsAs(t.T, err, problem.ErrUnavailable)
	failsAs(t.T, t.router.Write(ctx, t.address, routing.Change{Base: t.read(), Root: root()}), problem.ErrUnavailable)
	t.hasRoot(before)
}
