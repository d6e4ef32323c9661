package routing

import (
	"slices"
	"testing"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// In each case the mark is written, and Grafana then refuses the content.
func TestAReservationMakesNothingOurs(t *testing.T) {
	night := func(day string) Timing {
		return Timing{Name: "night", Intervals: []Interval{{Weekdays: []string{day}}}}
	}
	for name, tc := range map[string]struct {
		want Want
		// byHand is done after the refusal.
		byHand func(*server)
		state  ownership.State
	}{
		"a contact point is made by hand": {WantReceiver(hook("pay")), func(s *server) {
			s.Receivers = append(s.Receivers, hook("pay"))
		}, ownership.Occupied},
		"a timing is made by hand": {WantTiming(night("sunday")), func(s *server) {
			s.Timings = []Timing{night("monday")}
		}, ownership.Occupied},
		"the adoption did not happen": {adopt(WantReceiver(hook("spare"))), func(*server) {}, ownership.Live},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := handMade(t, Grafana), claim("eu", "a", tc.want)
			s.Receivers = append(s.Receivers, hook("spare"))
			root := s.Root
			s.step(c)
			tc.byHand(s)
			theirs := s.Config
			theirs.Root = root

			same(t, Read(s.Config).Apply(c).Verdict.State, tc.state)
			s.ensure(claim("eu", "a"))
			same(t, s.Config, theirs)
		})
	}
}

// The content is written, and the writer dies before it completes the mark.
func TestAReservationKeepsWhatItsHolderWrote(t *testing.T) {
	for _, w := range []Want{
		WantReceiver(hook("pay")), WantTiming(Timing{
			Name: "night", Intervals: []Interval{{Weekdays: []string{"Sunday"}}},
		}),
	} {
		s, c := handMade(t, Grafana), claim("eu", "a", w)
		before := s.Config
		s.step(c)
		half := Read(s.Config).Apply(c).Document.Change()
		half.Root = nil
		s.write(half)

		same(t, Read(s.Config).Apply(c).Verdict.State, ownership.Live)
		s.ensure(claim("eu", "a"))
		same(t, s.Config, before)
	}
}

func TestAHalfRefusedEditIsNotUndone(t *testing.T) {
	s, edited := handMade(t, Grafana), hook("pay")
	edited.Integrations[0].Settings["url"] = "half"
	us, eu := claim("us", "pay", WantReceiver(hook("pay"))), claim("eu", "pay", WantReceiver(edited))
	s.expect(us, ownership.Live)
	s.expect(claim("eu", "pay", us.Wants...), ownership.Live)
	s.step(eu)
	s.write(Change{PutReceivers: []Receiver{edited}})
	s.expect(us, ownership.Superseded)
	same(t, s.url("pay"), any("half"))
}

func TestAHandMadeCopyOfOurRouteStays(t *testing.T) {
	for place := range 2 {
		eachDialect(t, func(t *testing.T, s *server) {
			c := claim("eu", "r", WantBranch("r", "", team("pay", "hand"), 1))
			s.expect(c, ownership.Live)
			duplicate := team("web", "dba").with(s.Root.Routes[0].Routes...)
			s.Root = new(*s.Root)
			s.Root.Routes = slices.Insert(slices.Clone(s.Root.Routes), place, duplicate)
			s.expect(c, ownership.Live)
			s.ensure(claim("eu", "r"))
			same(t, s.Root.Routes, []Route{team("web", "dba"), team("db", "dba")})
		})
	}
}

func TestAWaiterDoesNotTakeADamagedMark(t *testing.T) {
	eachDialect(t, func(_ *testing.T, s *server) {
		holder, waiter := claim("eu", "a", WantReceiver(hook("pay"))), claim("us", "b", WantReceiver(hook("pay")))
		s.expect(holder, ownership.Live)
		s.expect(waiter, ownership.Waiting)
		key := holder.Wants[0].Key.String()
		holder.Past, waiter.Past = map[string]string{key: holder.Wants[0].Digest}, map[string]string{key: ""}
		s.rewriteMarks("hold.", "hodl.")
		s.expect(waiter, ownership.Occupied)
		s.expect(holder, ownership.Live)
		s.expect(waiter, ownership.Waiting)
	})
}

func TestKeepAlsoHoldsForTheLastWaiter(t *testing.T) {
	eachDialect(t, func(t *testing.T, s *server) {
		both := []Claim{claim("us", "a", WantReceiver(hook("pay"))), claim("us", "b", WantReceiver(hook("pay")))}
		for _, c := range both {
			s.ensure(c)
		}
		for _, c := range both {
			c.Wants, c.Keep = nil, true
			s.ensure(c)
		}
		same(t, s.url("pay"), any("https://example.org/pay"))
		same(t, len(Read(s.Config).Shares()), 0)
	})
}

func TestGrafanasOwnReceiverIsThereOnlyIfListed(t *testing.T) {
	key := ownership.Key{Kind: ReceiverKind, Name: GrafanaEmpty}
	same(t, Read(Config{Dialect: Grafana}).Has(key), false)
	same(t, Read(Config{Dialect: Grafana, Receivers: []Receiver{{Name: GrafanaEmpty}}}).Has(key), true)
}
