package routing

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/prometheus/alertmanager/dispatch"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomRoute(r *rand.Rand, depth int, receivers ...string) Route {
	out := Route{Receiver: pick(r, append(receivers, "")...), Continue: r.IntN(4) == 0}
	for range r.IntN(3) {
		out.Matchers = append(out.Matchers,
			Matcher{pick(r, "a", "b", "c"), pick(r, "=", "!=", "=~", "!~"), pick(r, "", "1", "2", "1|2", ".*")})
	}
	for range r.IntN(depth + 1) {
		out.Routes = append(out.Routes, randomRoute(r, depth-1, receivers...))
	}
	return out
}

// A fleet is objects in three clusters that come, change and go at random.
type fleet struct {
	*server
	r       *rand.Rand
	initial Config
	claims  map[string]Claim
}

func newFleet(t *testing.T, seed uint64) *fleet {
	r := rand.New(rand.NewPCG(seed, 0))
	f := &fleet{server: handMade(t, pick(r, Grafana, Alertmanager)), r: r, claims: map[string]Claim{}}
	for i := range r.IntN(3) {
		// No route of ours has this matcher, so none of these is adopted.
		route := randomRoute(r, 2, "hand", "dba")
		route.Matchers = append(route.Matchers, Matcher{"hand", "!=", fmt.Sprint(i)})
		f.Root.Routes = append(f.Root.Routes, route)
	}
	f.initial = f.Config
	return f
}

func (f *fleet) randomClaim() Claim {
	r := f.r
	name := pick(r, "root-a", "root-b", "route-a", "route-b", "route-c", "hook-a", "hook-b")
	c := claim(pick(r, "eu", "us", "ap"), name)
	// Grafana would refuse a route to a receiver that it lacks.
	var receivers []string
	for _, receiver := range f.Receivers {
		receivers = append(receivers, receiver.Name)
	}
	route := randomRoute(r, 2, receivers...)
	switch {
	case r.IntN(4) == 0:
	case name[:4] == "root":
		c.Wants = []Want{adopt(WantRoot(Route{Receiver: pick(r, receivers...), Routes: route.Routes}))}
	case name[:4] == "hook":
		receiver := hook(name)
		receiver.Integrations[0].Settings["max_alerts"] = float64(r.IntN(2))
		c.Wants = []Want{WantReceiver(receiver)}
	default:
		c.Wants = []Want{WantBranch(name, "", route, pick[int32](r, -1, 0, 100))}
	}
	return c
}

// expected builds the tree that the live shares mean, with no mark in it.
func (f *fleet) expected(wanted map[string]Body) Route {
	root := *f.initial.Root
	root.Routes = nil
	live := slices.DeleteFunc(slices.Clone(Read(f.Config).Shares()), func(s Share) bool { return outsideTree(s.Key) })
	slices.SortStableFunc(live, func(a, b Share) int {
		return cmp.Compare(wanted[a.Mark.Live].Priority, wanted[b.Mark.Live].Priority)
	})
	for _, s := range live {
		if route := *wanted[s.Mark.Live].Route; s.Key == RootKey {
			root.Receiver, root.Routes = route.Receiver, append(root.Routes, route.Routes...)
		} else {
			root.Routes = append(root.Routes, route)
		}
	}
	return root.with(f.initial.Root.Routes...)
}

// reach gives the routes that Alertmanager's dispatcher finds for an alert. A
// route's key is part of each group's, so an equal key also means no new page.
func reach(root *dispatch.Route, alert model.LabelSet) []string {
	var out []string
	for _, r := range root.Match(alert) {
		out = append(out, r.RouteOpts.Receiver+" "+r.Key())
	}
	return out
}

func TestMarksNeverChangeWhereAnAlertGoes(t *testing.T) {
	alerts := 0
	for seed := range uint64(100) {
		f, wanted := newFleet(t, seed), map[string]Body{}
		for range 20 {
			c := f.randomClaim()
			for _, w := range c.Wants {
				wanted[w.Digest] = w.Content.Body
			}
			f.ensure(c)

			// Alerts even carry the marks' own label and values.
			marks := []string{"", "never"}
			f.Root.Walk(func(r Route) {
				if text, ok := r.markText(); ok {
					marks = append(marks, text)
				}
			})
			marked, err := compile(f.Root)
			plain, plainErr := compile(new(f.expected(wanted)))
			if err != nil || plainErr != nil {
				t.Fatal(err, plainErr)
			}
			for range 20 {
				alert := model.LabelSet{MarkLabel: model.LabelValue(pick(f.r, marks...))}
				for _, name := range []model.LabelName{"a", "b", "c", "hand"} {
					alert[name] = pick[model.LabelValue](f.r, "", "0", "1", "2")
				}
				if got, want := reach(marked, alert), reach(plain, alert); !slices.Equal(got, want) {
					t.Fatalf("seed %d: %v goes to %v, and without marks to %v", seed, alert, got, want)
				}
				alerts++
			}
		}
	}
	t.Logf("%d alerts", alerts)
}

// Writers die between two of Grafana's requests, and others go on meanwhile.
func TestEveryHistorySettlesAndLeavesNoTrace(t *testing.T) {
	for seed := range uint64(150) {
		f := newFleet(t, seed)
		var order []string
		for range 25 {
			c := f.randomClaim()
			if _, known := f.claims[c.Holder.UID]; !known {
				order = append(order, c.Holder.UID)
			}
			f.claims[c.Holder.UID] = c
			for range 1 + f.r.IntN(3) {
				f.step(c)
			}
		}
		round := func() {
			for _, uid := range order {
				c, doc := f.claims[uid], Read(f.Config)
				if len(c.Wants) == 0 || !slices.ContainsFunc(c.Wants[0].Content.Needs, func(name string) bool {
					return !doc.names[name]
				}) {
					if f.ensure(c).State == ownership.Occupied {
						t.Fatalf("seed %d: %s finds unmarked content of ours", seed, c.Holder)
					}
				}
			}
		}
		round()
		round()
		round()
		settled := len(f.changes)
		if round(); len(f.changes) > settled {
			t.Fatalf("seed %d: a settled tree gets a write: %+v", seed, f.changes[settled])
		}
		for _, uid := range order {
			c := f.claims[uid]
			c.Wants = nil
			f.ensure(c)
		}
		same(t, f.Config, f.initial)
	}
}
