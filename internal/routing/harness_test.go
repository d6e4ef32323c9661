package routing

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A server holds a Config, and refuses what both backends do.
type server struct {
	t *testing.T
	Config
	changes []Change
}

func hook(name string) Receiver {
	return Receiver{Name: name, Integrations: []Integration{{
		Type: "webhook", Settings: Settings{"url": "https://example.org/" + name},
	}}}
}

func team(name, receiver string) Route {
	return Route{Matchers: []Matcher{{"team", "=", name}}, Receiver: receiver}
}

// handMade gives a server with a customised root and one route.
func handMade(t *testing.T, d Dialect) *server {
	return &server{t: t, Config: Config{
		Dialect: d, Receivers: []Receiver{hook("dba"), hook("hand")},
		Root: &Route{Receiver: "hand", Stored: "root as stored", Routes: []Route{team("db", "dba")}},
	}}
}

func eachDialect(t *testing.T, test func(*testing.T, *server)) {
	t.Helper()
	for _, d := range []Dialect{Alertmanager, Grafana} {
		t.Run(string(d), func(t *testing.T) { test(t, handMade(t, d)) })
	}
}

func (s *server) write(c Change) {
	s.t.Helper()
	s.changes = append(s.changes, c)
	s.Receivers, s.Timings = slices.Clone(s.Receivers), slices.Clone(s.Timings)
	for _, r := range c.PutReceivers {
		stored := Receiver{Name: r.Name}
		for _, in := range r.Integrations {
			stored.Integrations = append(stored.Integrations,
				Integration{UID: UIDPrefix(r.Name), Type: in.Type, Settings: in.Merged()})
		}
		s.Receivers = append(slices.DeleteFunc(s.Receivers, func(o Receiver) bool { return o.Name == r.Name }), stored)
	}
	for _, t := range c.PutTimings {
		s.Timings = append(slices.DeleteFunc(s.Timings, func(o Timing) bool { return o.Name == t.Name }), t)
	}
	if c.Root != nil {
		s.Root = c.Root
	}
	s.Receivers = slices.DeleteFunc(s.Receivers, func(r Receiver) bool {
		return slices.Contains(c.DeleteReceivers, r.Name)
	})
	s.Timings = slices.DeleteFunc(s.Timings, func(t Timing) bool { return slices.Contains(c.DeleteTimings, t.Name) })

	doc := Read(s.Config)
	for _, name := range s.Root.needs() {
		if !doc.names[name] && name != ReceiverName(GrafanaEmpty) {
			s.t.Fatalf("a write leaves the tree without %s", name)
		}
	}
}

// step makes the next write for a claim, if there is one.
func (s *server) step(c Claim, first ...Claim) (v Verdict, wrote bool) {
	s.t.Helper()
	doc := Read(s.Config)
	plan := doc.Apply(c, first...)
	changes := doc.Sweep()
	if plan.Changed {
		changes = []Change{plan.Document.Change()}
	}
	for _, change := range changes {
		s.write(change)
	}
	return plan.Verdict, len(changes) > 0
}

func (s *server) ensure(c Claim, first ...Claim) Verdict {
	s.t.Helper()
	for range 5 {
		if v, wrote := s.step(c, first...); !wrote {
			return v
		}
	}
	s.t.Fatalf("the claim of %s does not settle", c.Holder)
	return Verdict{}
}

func (s *server) expect(c Claim, want ownership.State) Verdict {
	s.t.Helper()
	v := s.ensure(c)
	if v.State != want {
		s.t.Fatalf("%s: want state %d, have %+v", c.Holder, want, v)
	}
	return v
}

// url gives a setting of a receiver, or nil.
func (s *server) url(name string) any {
	for _, r := range s.Receivers {
		if r.Name == name {
			return r.Integrations[0].Settings["url"]
		}
	}
	return nil
}

func (s *server) order() []string {
	var out []string
	for _, r := range s.Root.Unmarked().Routes {
		out = append(out, r.Receiver)
	}
	return out
}

func claim(cluster, object string, wants ...Want) Claim {
	var c Claim
	c.Holder = ownership.Holder{Cluster: cluster, Object: ownership.Object{
		Kind: "Kind", Namespace: "shop", Name: object,
	}, UID: ownership.Hash(cluster + object), Created: 1}
	c.Wants = wants
	return c
}

func adopt(w Want) Want {
	w.Adopt = true
	return w
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	// Without the conversion, go-cmp would call Equal, which ignores Stored.
	type plainRoute Route
	exact := cmp.Transformer("exact", func(r Route) plainRoute { return plainRoute(r) })
	if diff := cmp.Diff(want, got, exact, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b Receiver) bool {
		return a.Name < b.Name
	})); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}
