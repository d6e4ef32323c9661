package store

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	standin "github.com/provider-slo/provider-slo/internal/testbed/grafana"
)

// An org is an organisation of the Grafana stand-in. No store of it ever polls,
// so whatever a test sees follows from a write.
type org struct {
	*standin.Org
	t   *testing.T
	url string
}

func newOrg(t *testing.T, mode standin.Mode) org {
	t.Helper()
	t.Parallel()
	grafana := standin.New(standin.Options{Mode: mode, Anonymous: true})
	server := httptest.NewServer(grafana)
	t.Cleanup(server.Close)
	return org{Org: grafana.NewOrg(), t: t, url: server.URL}
}

func (o org) open(l lock.Locker) *Store {
	o.t.Helper()
	s, err := Open(Server{Dialect: routing.Grafana, URL: o.url, OrgID: o.ID}, Options{Timing: turn.Timing{Poll: time.Hour, WriteWindow: time.Minute}, Locker: l})
	o.must(err)
	o.t.Cleanup(s.Close)
	return s
}

func (o org) must(err error) {
	o.t.Helper()
	if err != nil {
		o.t.Fatal(err)
	}
}

func (o org) ensure(s *Store, c routing.Claim) routing.Plan {
	o.t.Helper()
	plan, err := s.Ensure(o.t.Context(), c)
	o.must(err)
	return plan
}

func (o org) has(want ...string) {
	o.t.Helper()
	doc, err := o.open(nil).ReadFresh(o.t.Context())
	o.must(err)
	var got []string
	for _, s := range doc.Shares() {
		got = append(got, s.Key.Name)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		o.t.Fatalf("-want +got:\n%s", diff)
	}
}

// tampered passes each write through a function.
type tampered struct {
	Backend
	write func(c routing.Change, pass func() error) error
}

func (b tampered) Write(ctx context.Context, _ routing.Address, c routing.Change) error {
	return b.write(c, func() error { return b.Backend.Write(ctx, routing.Address{}, c) })
}

func (s *Store) tamper(write func(c routing.Change, pass func() error) error) *Store {
	s.backend = tampered{s.backend, write}
	return s
}

func claim(object string, wants ...routing.Want) routing.Claim {
	var c routing.Claim
	c.Holder, c.Wants = ownership.Holder{Cluster: "eu", UID: object, Object: ownership.Object{Name: object}}, wants
	return c
}

func branch(name, receiver string) routing.Claim {
	return claim(name, routing.WantBranch(name, "", routing.Route{Receiver: receiver, Matchers: []routing.Matcher{{Name: "team", Op: "=", Value: name}}}, 1))
}

func contact(name string) routing.Claim {
	return claim(name, routing.WantReceiver(routing.Receiver{Name: name, Integrations: []routing.Integration{
		{Type: "webhook", Settings: routing.Settings{"url": "https://example.org"}, Secrets: map[string]routing.Secret{"password": "hunter2"}},
	}}))
}

func TestAWaiterIsWokenWithoutAPoll(t *testing.T) {
	o := newOrg(t, standin.Current)
	s, sibling := o.open(nil), o.open(nil)
	s.opts.Wrote = func(*Store) { sibling.Refresh() }
	root := func(name string) routing.Claim {
		return claim(name, routing.WantRoot(routing.Route{Receiver: "empty", GroupBy: []string{name}}))
	}
	o.ensure(s, root("a"))
	var woken sync.WaitGroup
	for name, store := range map[string]*Store{"b": s, "c": sibling} {
		o.ensure(store, root(name))
		woken.Add(1)
		store.Watch(name, Watch{Seen: "false", Wake: sync.OnceFunc(woken.Done), Sight: func(d routing.Document) string {
			return fmt.Sprint(d.Apply(root(name)).Verdict.State.Held())
		}})
	}
	o.ensure(s, claim("a"))
	woken.Wait()
}

// Both waiters read the vacant root before either writes.
func TestOfTwoWaitersOneWins(t *testing.T) {
	o := newOrg(t, standin.Current)
	root := func(name string) routing.Claim {
		return claim(name, routing.WantRoot(routing.Route{Receiver: "empty", GroupBy: []string{name}}))
	}
	for _, c := range []routing.Claim{root("a"), root("b"), root("c"), claim("a")} {
		o.ensure(o.open(nil), c)
	}
	var read sync.WaitGroup
	read.Add(2)
	var g errgroup.Group
	var winners, accepted atomic.Int32
	for _, name := range []string{"b", "c"} {
		arrive := sync.OnceFunc(read.Done)
		s := o.open(nil).tamper(func(_ routing.Change, pass func() error) error {
			arrive()
			read.Wait()
			err := pass()
			if err == nil {
				accepted.Add(1)
			}
			return err
		})
		g.Go(func() error {
			plan, err := s.Ensure(t.Context(), root(name))
			if plan.Verdict.State == ownership.Live {
				winners.Add(1)
			}
			return err
		})
	}
	if o.must(g.Wait()); winners.Load() != 1 || accepted.Load() != 1 {
		t.Errorf("have %d winners and %d accepted writes, want one of each", winners.Load(), accepted.Load())
	}
}

type mutexLocker struct{ mu *sync.Mutex }

func (l mutexLocker) Lock(context.Context, string) (lock.Hold, error) {
	l.mu.Lock()
	return lock.Hold{Expires: time.Now().Add(time.Hour), Release: l.mu.Unlock}, nil
}

func (mutexLocker) Close() {}

// Each writer makes its claim once, so an update that was lost would stay lost.
func TestNoUpdateIsLost(t *testing.T) {
	for name, tc := range map[string]struct {
		mode   standin.Mode
		locker lock.Locker
	}{"compare-and-swap": {standin.Current, nil}, "lock": {standin.Old, mutexLocker{&sync.Mutex{}}}} {
		t.Run(name, func(t *testing.T) {
			o := newOrg(t, tc.mode)
			want := []string{"a", "b", "c", "d", "e"}
			var g errgroup.Group
			for _, name := range want {
				s := o.open(tc.locker)
				g.Go(func() error {
					_, err := s.Ensure(t.Context(), branch(name, ""))
					return err
				})
			}
			o.must(g.Wait())
			o.has(want...)
		})
	}
}

func TestARefusedClaimBlocksNobodyAndIsNotSentAgain(t *testing.T) {
	o := newOrg(t, standin.Current)
	s := o.open(nil)
	// The pause after a write gathers the next three into one batch.
	o.ensure(s, branch("a", ""))
	var wg sync.WaitGroup
	errs := make([]error, 3)
	for i, c := range []routing.Claim{branch("b", ""), branch("bad", "pay"), branch("c", "")} {
		wg.Go(func() { _, errs[i] = s.Ensure(t.Context(), c) })
	}
	wg.Wait()
	o.must(errors.Join(errs[0], errs[2]))
	o.has("a", "b", "c")

	_, refused := s.Ensure(t.Context(), branch("bad", "pay"))
	doc, err := s.Read(t.Context())
	o.must(err)
	if _, remembered := s.Plan(doc, branch("bad", "pay")); !errors.Is(errs[1], problem.ErrRejected) || !errors.Is(remembered, problem.ErrRejected) {
		t.Fatalf("want refusals, have %v, %v and %v", errs[1], refused, remembered)
	}
	_, err = s.Plan(o.ensure(s, contact("pay")).Document, branch("bad", "pay"))
	o.must(err)
}

// The provider dies after each of its writes in turn, and a new one goes on.
func TestADeathBetweenRequestsLeavesNothingBehind(t *testing.T) {
	for fatal := range 6 {
		t.Run(fmt.Sprint(fatal), func(t *testing.T) {
			o, writes := newOrg(t, standin.Old), 0
			dying := o.open(nil).tamper(func(_ routing.Change, pass func() error) error {
				if writes++; writes > fatal {
					return problem.Errorf(problem.ErrUnavailable, "dead")
				}
				return pass()
			})
			for _, c := range []routing.Claim{contact("pay"), claim("pay")} {
				if _, err := dying.Ensure(t.Context(), c); err != nil {
					o.ensure(o.open(nil), c)
				}
				if got := len(o.Integrations("pay")); got != len(c.Wants) {
					t.Fatalf("have %d integrations, want %d", got, len(c.Wants))
				}
			}
			o.has()
		})
	}
}

// Without a lock or a conditional write, another cluster's stale tree can take
// the mark of a contact point that has only just been written.
func TestALostMarkIsPutBack(t *testing.T) {
	o := newOrg(t, standin.Old)
	other := o.open(nil)
	before, err := other.backend.Read(t.Context(), routing.Address{})
	o.must(err)
	overwrite := sync.OnceValue(func() error {
		return other.backend.Write(t.Context(), routing.Address{}, routing.Change{Base: before, Root: before.Root})
	})
	s := o.open(nil).tamper(func(c routing.Change, pass func() error) error {
		if err := pass(); err != nil || len(c.PutReceivers) == 0 {
			return err
		}
		return overwrite()
	})
	if v := o.ensure(s, contact("pay")).Verdict; v.State != ownership.Live {
		t.Fatal(v.Explain(routing.Grafana))
	}
	o.has("pay")
}

// Grafana keeps a contact point that an alert rule names.
func TestARefusedDeletionHoldsNobodyUp(t *testing.T) {
	o := newOrg(t, standin.Current)
	s := o.open(nil).tamper(func(c routing.Change, pass func() error) error {
		if slices.Contains(c.DeleteReceivers, "kept") {
			return problem.Errorf(problem.ErrRejected, "used by a rule")
		}
		return pass()
	})
	leaving := claim("kept")
	leaving.Past = map[string]string{"ContactPoint/kept": ""}
	for _, c := range []routing.Claim{contact("kept"), contact("other"), leaving, claim("other")} {
		o.ensure(s, c)
	}
	o.has("kept")
	if plan, err := s.Plan(o.ensure(s, leaving).Document, leaving); plan.Changed || err != nil {
		t.Errorf("the holder has not left: %v", err)
	}
}

func TestAWriteThatDoesNotStickIsRejected(t *testing.T) {
	o, writes := newOrg(t, standin.Current), 0
	_, err := o.open(nil).tamper(func(routing.Change, func() error) error { writes++; return nil }).Ensure(t.Context(), branch("a", ""))
	if !errors.Is(err, problem.ErrRejected) || writes != 1 {
		t.Errorf("have %v after %d writes, want a rejection after one", err, writes)
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	o := newOrg(t, standin.Current)
	_, err := o.open(nil).tamper(func(c routing.Change, pass func() error) error {
		if len(c.PutReceivers) > 0 {
			return problem.Errorf(problem.ErrRejected, "cannot use `hunter...`")
		}
		return pass()
	}).Ensure(t.Context(), contact("pay"))
	if !errors.Is(err, problem.ErrRejected) || strings.Contains(err.Error(), "hunter") {
		t.Errorf("have %v", err)
	}
}

func TestManyClaimsShareWrites(t *testing.T) {
	o := newOrg(t, standin.Current)
	s := o.open(nil)
	var want []string
	var g errgroup.Group
	for i := range 3 * perWrite {
		name := fmt.Sprintf("team-%03d", i)
		want = append(want, name)
		g.Go(func() error {
			_, err := s.Ensure(t.Context(), branch(name, ""))
			return err
		})
	}
	o.must(g.Wait())
	if o.has(want...); o.Writes() > len(want)/4 {
		t.Errorf("%d claims took %d writes", len(want), o.Writes())
	}
}
