package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Each of a write's reads is cut in turn, with and without an earlier read to compare with.
func TestACutAnswerNeverDeletesForeignRules(t *testing.T) {
	for cutAt := range int32(4) {
		for _, knownBefore := range []bool{false, true} {
			t.Run(fmt.Sprint(cutAt, knownBefore), func(t *testing.T) {
				inBubble(t, func(t *testing.T) {
					a := group("g")
					b := newRuler(memory.RulerOptions{Groups: map[rules.Address]rules.Group{a: handMade("a")}})
					r := openRules(t, b)
					if knownBefore {
						must(t, r.store.Read(t.Context(), a, time.Now()).Err)
						r.reads.Store(0)
					}
					// The cut answer looks just like the group before this edit.
					b.Replace(map[rules.Address]rules.Group{a: handMade("a", "b", "c")})
					r.onRead = func(_ context.Context, g rules.Group) (rules.Group, error) {
						if r.reads.Load() == cutAt+1 {
							g.Rules = g.Rules[:1]
						}
						return g, nil
					}
					_, err := r.store.Ensure(t.Context(), a, record("ours"))
					must(t, err)
					same(t, ruleNames(t, b, a), []string{"a", "b", "c", "ours"})
				})
			})
		}
	}
}

// Another cluster adds a rule between our first read and our lock. One cut answer can
// then equal that first read.
func TestACutAnswerNeverUndoesTheLocksLastHolder(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		a := group("g")
		b := newRuler(memory.RulerOptions{Groups: map[rules.Address]rules.Group{a: handMade("a")}})
		r := openRules(t, b, func(o *RulesOptions) { o.Locker = &locks{} })
		r.onRead = func(_ context.Context, g rules.Group) (rules.Group, error) {
			switch r.reads.Load() {
			case 1:
				b.Replace(map[rules.Address]rules.Group{a: handMade("a", "b")})
			case 2:
				g.Rules = g.Rules[:1]
			}
			return g, nil
		}
		_, err := r.store.Ensure(t.Context(), a, record("ours"))
		must(t, err)
		same(t, ruleNames(t, b, a), []string{"a", "b", "ours"})
	})
}

func TestABatchThatMissesItsWindowGetsSmaller(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		r := openTree(t, grafana)
		// Only three contact points fit in the window.
		r.onWrite = func(ctx context.Context, c routing.Change, pass func() error) error {
			if err := take(ctx, time.Duration(len(c.PutReceivers))*1500*time.Millisecond+time.Millisecond); err != nil {
				return err
			}
			return pass()
		}
		var g errgroup.Group
		for i := range 30 {
			g.Go(func() error { return r.try(contact(fmt.Sprint("team-", i))) })
		}
		must(t, g.Wait())
		same(t, len(grafana.Unredacted().Receivers), 31)
	})
}

func TestASlowBackendNamesTheWriteWindow(t *testing.T) {
	for _, request := range []time.Duration{3 * time.Second, 8 * time.Second} {
		t.Run(request.String(), func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				r := openTree(t, newAlertmanager())
				r.onRead = func(ctx context.Context, c routing.Config) (routing.Config, error) {
					return c, take(ctx, request)
				}
				r.onWrite = func(ctx context.Context, _ routing.Change, _ func() error) error {
					return take(ctx, request)
				}
				errs := make([]error, 20)
				var wg sync.WaitGroup
				for i := range errs {
					wg.Go(func() { errs[i] = r.try(branch(fmt.Sprint("team-", i), "")) })
				}
				wg.Wait()
				for _, err := range errs {
					mentions(t, err, problem.ErrUnavailable, "--write-window (5s)")
				}
			})
		})
	}
}

// overlaps makes slow writes from several stores, and reports whether two ran at once.
func overlaps(t *testing.T, edits ...func(*RulesOptions)) bool {
	t.Helper()
	b := newRuler(memory.RulerOptions{})
	var writing atomic.Int32
	var overlapped atomic.Bool
	var g errgroup.Group
	for i, edit := range edits {
		r := openRules(t, b, edit)
		r.onWrite = func(ctx context.Context, _ rules.Group, pass func() error) error {
			defer writing.Add(-1)
			if writing.Add(1) > 1 {
				overlapped.Store(true)
			}
			return cmp.Or(take(ctx, time.Second), pass())
		}
		g.Go(func() error {
			_, err := r.store.Ensure(t.Context(), group("g"), record(fmt.Sprint("r", i)))
			return err
		})
	}
	must(t, g.Wait())
	return overlapped.Load()
}

func TestAClusterWhoseGatewaySetsTheTenantTakesTheSameLock(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		server := &locks{}
		same(t, overlaps(t,
			func(o *RulesOptions) { o.Locker, o.Identity.Tenant = server, "shop" },
			func(o *RulesOptions) { o.Locker = server }), false)
		// The first release takes one of these two names.
		same(t, slices.Sorted(maps.Keys(server.held)), slices.Sorted(slices.Values([]string{
			ownership.Hash(`"" "n" "g"`), ownership.Hash(`"shop" "n" "g"`),
		})))
	})
}

func TestStoresWithOtherCredentialsTakeTurns(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		with := func(s *Siblings, url, account string) func(*RulesOptions) {
			return func(o *RulesOptions) {
				o.Siblings, o.Identity = s, backend.NewIdentity("ruler", url, "", 0, account)
			}
		}
		s := &Siblings{}
		same(t, overlaps(t, with(s, "http://a", "one"), with(s, "http://a/", "two")), false)
		same(t, overlaps(t, with(s, "http://a", "one"), with(s, "http://b", "one")), true)
	})
}

func TestALockIsKeptAfterAWriteOfUnknownOutcome(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for class, held := range map[error]int32{problem.ErrUnavailable: 1, problem.ErrRejected: 0} {
			server := &locks{}
			r := openRules(t, newRuler(memory.RulerOptions{}), func(o *RulesOptions) { o.Locker = server })
			r.onWrite = func(context.Context, rules.Group, func() error) error { return class }
			_, err := r.store.Ensure(t.Context(), group("g"), record("a"))
			mentions(t, err, class, "cannot write")
			same(t, server.taken.Load(), held)
		}
	})
}

func TestAnObjectThatGivesUpWhileItWaitsForTheLockIsNotWritten(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		server := &locks{}
		r := openRules(t, newRuler(memory.RulerOptions{}), func(o *RulesOptions) { o.Locker = server })
		hold, err := server.Lock(t.Context(), ownership.Hash(r.store.lockName(group("g"), "")))
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = r.store.Ensure(ctx, group("g"), record("a"))
		mentions(t, err, problem.ErrUnavailable, "ran out of time")
		hold.Release()
		time.Sleep(time.Second)
		same(t, r.writes.Load(), 0)
	})
}
