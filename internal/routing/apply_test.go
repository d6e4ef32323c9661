package routing

import (
	"slices"
	"strings"
	"testing"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// Marks outlive every release, so their text and digests must not change.
func TestTheStoredFormat(t *testing.T) {
	s := handMade(t, Alertmanager)
	s.Root.Stored = ""
	for _, c := range []Claim{
		claim("eu", "pay", WantReceiver(hook("pay"))),
		claim("eu", "night", WantTiming(Timing{Name: "night", Intervals: []Interval{{Weekdays: []string{"Sunday"}}}})),
		claim("eu", "root", adopt(WantRoot(Route{Receiver: "pay", Routes: []Route{team("own", "dba")}}))),
		claim("us", "rival", WantRoot(Route{Receiver: "dba"})),
		claim("eu", "branch", WantBranch("shop/branch", "", team("pay", "pay"), 5)),
		claim("us", "branch", WantBranch("shop/branch", "", team("pay", "pay"), 5)),
	} {
		s.ensure(c)
	}
	var got []string
	s.Root.Walk(func(r Route) {
		if text, ok := r.markText(); ok {
			got = append(got, text)
		}
	})
	same(t, got, []string{
		"v1 key=NotificationPolicy~root",
		"v1 key=NotificationRoute~shop/branch live=xjdn26j6gc priority=5 of=Kind~shop~branch " +
			"hold.xjdn26j6gc=eu~g72ixok6dz~1,us~qng5hneuvk~1",
		"v1 key=ContactPoint~pay live=c4yncnpjaz sent=b3gqugao6p~sn5gumuyev of=Kind~shop~pay " +
			"hold.c4yncnpjaz=eu~b3gqugao6p~1",
		"v1 key=MuteTiming~night live=j5n4hqdlqi of=Kind~shop~night hold.j5n4hqdlqi=eu~vv25mx7754~1",
		"v1 key=NotificationPolicy~root live=kq3mfo5ru7 earlier=eyJyZWNlaXZlciI6ImhhbmQifQ of=Kind~shop~root " +
			"hold.kq3mfo5ru7=eu~276sccgpjf~1 of=Kind~shop~rival wait=us~63fwe6gkge~1",
	})
}

func TestTheEarlierRootComesBack(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		before := s.Config
		a, b := claim("eu", "a", WantRoot(Route{Receiver: "dba"})),
			claim("us", "b", WantRoot(Route{Receiver: "dba", GroupBy: []string{"slo"}}))
		s.expect(a, ownership.Occupied)
		a.Wants[0].Adopt = true
		s.expect(a, ownership.Live)
		same(t, s.expect(b, ownership.Waiting).Rival, a.Holder)
		s.ensure(claim("eu", "a"))
		same(t, s.Root.Receiver, "dba")
		s.expect(b, ownership.Live)
		s.ensure(claim("us", "b"))
		same(t, s.Config, before)
	})
}

func TestTheEarlierRootKeepsItsReceiver(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		s.expect(claim("eu", "hand", adopt(WantReceiver(hook("hand")))), ownership.Live)
		s.expect(claim("eu", "root", adopt(WantRoot(Route{Receiver: "dba"}))), ownership.Live)
		s.ensure(claim("eu", "hand"))
		s.expect(claim("eu", "root", WantRoot(Route{Receiver: "dba", GroupBy: []string{"slo"}})), ownership.Live)
		s.ensure(claim("eu", "root"))
		same(t, s.Root.Receiver, "hand")
	})
}

func TestARootStaysIfTheEarlierOneCannotComeBack(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		s.expect(claim("eu", "root", adopt(WantRoot(Route{
			Receiver: "dba", Routes: []Route{team("own", "dba")},
		}))), ownership.Live)
		s.Receivers = []Receiver{hook("dba")}
		s.ensure(claim("eu", "root"))
		same(t, *s.Root, Route{
			Receiver: "dba", Stored: "root as stored", Routes: []Route{team("own", "dba"), team("db", "dba")},
		})
	})
}

// A root that somebody resets is taken back, and the reset one is the earlier.
func TestAReclaimedRootHasAnEarlierOne(t *testing.T) {
	s := handMade(t, Grafana)
	reset := Route{Receiver: "empty", GroupBy: []string{"grafana_folder", "alertname"}}
	c := claim("eu", "root", WantRoot(Route{Receiver: "dba"}))
	s.Root, c.Past = &reset, map[string]string{RootKey.String(): c.Wants[0].Digest}
	s.expect(c, ownership.Live)
	s.ensure(claim("eu", "root"))
	same(t, *s.Root, reset)
}

func TestAnEmptyTenant(t *testing.T) {
	s := &server{t: t, Config: Config{Dialect: Alertmanager}}
	pay, spare := claim("eu", "pay", WantReceiver(hook("pay"))), claim("eu", "spare", WantReceiver(hook("spare")))
	root := claim("eu", "root", WantRoot(Route{Receiver: "pay"}))
	same(t, s.ensure(pay).Rootless, true)
	same(t, s.ensure(root, spare).Missing, []string{ReceiverName("pay")})
	same(t, len(s.changes), 0)

	root.Through = map[string]ownership.Holder{ReceiverName("pay"): pay.Holder}
	same(t, s.ensure(root, spare, claim("eu", "another namespace", pay.Wants...), pay).State, ownership.Live)
	s.expect(pay, ownership.Live)
	same(t, len(s.changes), 1)
	same(t, s.url("spare"), nil)

	s.ensure(claim("eu", "root"))
	s.ensure(claim("eu", "pay"))
	s.expect(spare, ownership.Live)
	s.expect(claim("us", "next", WantRoot(Route{Receiver: "spare"})), ownership.Live)
	same(t, s.url("pay"), nil)
}

func TestAHandMadeRouteIsNotShadowed(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		copying := team("db", "hand")
		copying.Continue = true
		s.expect(claim("eu", "copy", WantBranch("copy", "", copying, 1)), ownership.Live)
		s.expect(claim("eu", "db", WantBranch("db", "", team("db", "hand"), 2)), ownership.Occupied)
		same(t, s.order(), []string{"hand", "dba"})
		s.expect(claim("eu", "db", adopt(WantBranch("db", "", team("db", "hand"), 2))), ownership.Live)
		same(t, s.order(), []string{"hand", "hand"})
	})
}

func TestARouteWaitsForItsOwnContactPoint(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		ours, route := claim("eu", "ours", WantReceiver(hook("pay"))),
			claim("eu", "route", WantBranch("r", "", team("pay", "pay"), 1))
		route.Through = map[string]ownership.Holder{ReceiverName("pay"): ours.Holder}
		s.expect(claim("us", "theirs", WantReceiver(hook("pay"))), ownership.Live)
		s.expect(ours, ownership.Waiting)
		same(t, s.expect(route, ownership.Waiting).Unheld, []string{ReceiverName("pay")})
		s.ensure(claim("us", "theirs"))
		// On Grafana this step only marks it, and the other's secrets are still there.
		if s.step(ours); s.Dialect == Grafana {
			same(t, Read(s.Config).Apply(route).Changed, false)
		}
		s.expect(ours, ownership.Live)
		s.expect(route, ownership.Live)
	})
}

func TestWhenSecretsAreWritten(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		send := func(cluster, secret, want string) {
			t.Helper()
			c := claim(cluster, "pay", WantReceiver(Receiver{
				Name: "pay", Integrations: []Integration{{
					Type: "webhook", Secrets: map[string]Secret{"url": Secret(secret)},
				}},
			}))
			c.SecretsVersion = ownership.Hash(secret)
			url, revision := s.url("pay"), Read(s.Config).Revision(c.Wants[0].Key)
			s.expect(c, ownership.Live)
			same(t, s.url("pay"), any(want))
			if url != want && Read(s.Config).Revision(c.Wants[0].Key) == revision {
				t.Errorf("the secret has become %q, and the revision is the same", want)
			}
		}
		send("eu", "one", "one")
		send("us", "other", "one")
		send("eu", "one", "one")
		stale := s.Config
		send("us", "rotated", "rotated")
		send("eu", "one", "rotated")

		// A write that was based on an older read undoes the rotation.
		s.Config = stale
		send("us", "rotated", "rotated")

		// The token of a cluster that has gone is likely to be revoked.
		s.ensure(claim("us", "pay"))
		send("eu", "one", "one")

		// A reinstall finds the contact point unheld, and brings its own secret.
		s.expect(claim("ap", "route", WantBranch("r", "", team("pay", "pay"), 1)), ownership.Live)
		s.ensure(claim("eu", "pay"))
		send("eu", "fresh", "fresh")
	})
}

func TestGrafanaMarksFirstAndUnmarksLast(t *testing.T) {
	s := handMade(t, Grafana)
	key := ownership.Key{Kind: ReceiverKind, Name: "pay"}
	var states [][2]bool
	for _, c := range []Claim{claim("eu", "pay", WantReceiver(hook("pay"))), claim("eu", "pay")} {
		for _, wrote := s.step(c); wrote; _, wrote = s.step(c) {
			_, marked := Read(s.Config).Share(key)
			states = append(states, [2]bool{marked, s.url("pay") != nil})
		}
	}
	same(t, slices.Compact(states), [][2]bool{{true, false}, {true, true}, {true, false}, {false, false}})
}

func (s *server) rewriteMarks(old, replacement string) {
	var rewrite func(Route) Route
	rewrite = func(r Route) Route {
		if text, ok := r.markText(); ok {
			return marker(strings.Replace(text, old, replacement, 1))
		}
		r.Routes = slices.Clone(r.Routes)
		for i := range r.Routes {
			r.Routes[i] = rewrite(r.Routes[i])
		}
		return r
	}
	s.Root = new(rewrite(*s.Root))
}

func threeShares(cluster string) []Claim {
	return []Claim{
		claim(cluster, "pay", adopt(WantReceiver(hook("pay")))),
		claim(cluster, "root", adopt(WantRoot(Route{Receiver: "dba", Routes: []Route{team("own", "dba")}}))),
		claim(cluster, "branch", adopt(WantBranch("r", "", team("pay", "hand"), 1))),
	}
}

func TestNewerMarksAreLeftAlone(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		for _, c := range threeShares("eu") {
			s.expect(c, ownership.Live)
		}
		s.rewriteMarks("v1 ", "v2 ")
		before := s.Config
		for _, c := range threeShares("us") {
			same(t, s.expect(c, ownership.Occupied).Protected, true)
		}
		s.expect(claim("us", "other", WantBranch("other", "", team("other", "dba"), 1)), ownership.Live)
		s.ensure(claim("us", "other"))
		same(t, s.Config, before)
	})
}

func TestDamagedMarksAreMendedByTheirHolders(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		for _, c := range threeShares("eu") {
			s.expect(c, ownership.Live)
		}
		before := s.Config
		s.rewriteMarks("hold.", "hodl.")
		s.expect(claim("us", "other", WantBranch("other", "", team("other", "dba"), 1)), ownership.Live)
		s.ensure(claim("us", "other"))
		same(t, s.url("pay") != nil, true)
		for _, c := range threeShares("eu") {
			s.expect(c, ownership.Live)
		}
		same(t, s.Config, before)
	})
}

func TestKeepLeavesTheContentUnmarked(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		for _, c := range threeShares("eu") {
			s.expect(c, ownership.Live)
		}
		want := s.Config
		want.Root = new(want.Root.Unmarked())
		for _, c := range slices.Backward(threeShares("eu")) {
			c.Wants, c.Keep = nil, true
			s.ensure(c)
		}
		same(t, s.Config, want)
	})
}
