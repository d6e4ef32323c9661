package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func TestAWaiterIsWokenWithoutAPoll(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana, siblings := newGrafana(true), &Siblings{}
		together := func(o *Options) { o.Siblings = siblings }
		first, sibling := openTree(t, grafana, together), openTree(t, grafana, together)
		first.ensure(root("a"))
		var woken atomic.Int32
		for name, r := range map[string]*testRouter{"b": first, "c": sibling} {
			same(t, r.ensure(root(name)).State, ownership.Waiting)
			r.store.Watch(name, Watch{
				Changed: func() bool { return r.store.View(name).Decide(root(name)).Verdict.State.Held() },
				Wake:    func() { woken.Add(1) },
			}, r.store.Address)
		}
		time.Sleep(timing.Poll / 2)
		same(t, woken.Load(), 0)
		first.ensure(claim("a"))
		same(t, woken.Load(), 2)
	})
}

// Both waiters read the vacant root before either writes.
func TestOfTwoWaitersOneWins(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		for _, c := range []routing.Claim{root("a"), root("b"), root("c"), claim("a")} {
			openTree(t, grafana).ensure(c)
		}
		var waiters sync.WaitGroup
		var winners, accepted atomic.Int32
		for _, name := range []string{"b", "c"} {
			r := openTree(t, grafana)
			r.onWrite = func(ctx context.Context, _ routing.Change, pass func() error) error {
				err := cmp.Or(take(ctx, time.Second), pass())
				if err == nil {
					accepted.Add(1)
				}
				return err
			}
			waiters.Go(func() {
				if r.ensure(root(name)).State == ownership.Live {
					winners.Add(1)
				}
			})
		}
		waiters.Wait()
		same(t, []int32{winners.Load(), accepted.Load()}, []int32{1, 1})
	})
}

// Each writer makes its claim once, so an update that was lost would stay lost.
func TestNoUpdateIsLostOnceItsWriterHasBeenAnswered(t *testing.T) {
	for _, guard := range []string{"compare-and-swap", "lock", "none"} {
		t.Run(guard, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				b, server := newAlertmanager(), &locks{}
				if guard == "compare-and-swap" {
					b = newGrafana(true)
				}
				want := []string{"a", "b", "c"}
				var writers errgroup.Group
				for i, name := range want {
					r := openTree(t, b, func(o *Options) {
						if guard == "lock" {
							o.Locker = server
						}
					})
					// All read at once, and each write lands a little after the one before.
					r.onWrite = func(ctx context.Context, _ routing.Change, pass func() error) error {
						return cmp.Or(take(ctx, time.Duration(100+20*i)*time.Millisecond), pass())
					}
					c := branch(name, "")
					c.Holder.Cluster = name
					writers.Go(func() error { return r.try(c) })
				}
				must(t, writers.Wait())
				time.Sleep(timing.LateWriteLimit())
				same(t, shareNames(b), want)
			})
		})
	}
}

func TestARefusedClaimBlocksNobodyAndIsRemembered(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		r, bad := openTree(t, grafana), branch("bad", "pay")
		// The pause after a write gathers the next three into one batch.
		must(t, r.try(branch("a", "")))
		var wg sync.WaitGroup
		errs := make([]error, 3)
		for i, c := range []routing.Claim{branch("b", ""), bad, branch("c", "")} {
			wg.Go(func() { errs[i] = r.try(c) })
		}
		wg.Wait()
		must(t, errors.Join(errs[0], errs[2]))
		mentions(t, errs[1], problem.ErrRejected, "pay")
		same(t, shareNames(grafana), []string{"a", "b", "c"})

		remembered := func() bool { return r.store.View(bad.Holder.UID).Refusal.Of(bad.Summary()) != nil }
		mentions(t, r.try(bad), problem.ErrRejected, "pay")
		same(t, remembered(), true)
		r.ensure(contact("pay"))
		same(t, remembered(), false)
	})
}

// The provider dies after each of its writes in turn, and a new one goes on.
func TestADeathBetweenRequestsLeavesNothingBehind(t *testing.T) {
	for fatal := range int32(6) {
		t.Run(fmt.Sprint(fatal), func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				grafana := newGrafana(false)
				dying := openTree(t, grafana)
				dying.onWrite = func(_ context.Context, _ routing.Change, pass func() error) error {
					if dying.writes.Load() > fatal {
						return problem.Errorf(problem.ErrUnavailable, "dead")
					}
					return pass()
				}
				for _, c := range []routing.Claim{contact("pay"), claim("pay")} {
					if err := dying.try(c); err != nil {
						openTree(t, grafana).ensure(c)
					}
					key := ownership.Key{Kind: routing.ReceiverKind, Name: "pay"}
					same(t, routing.Read(grafana.Unredacted()).Has(key), len(c.Wants) > 0)
				}
				same(t, shareNames(grafana), nil)
			})
		})
	}
}

// Without a lock or a conditional write, another cluster's stale tree can remove the
// mark of a contact point that has only just been written.
func TestALostMarkIsPutBack(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(false)
		r, before := openTree(t, grafana), grafana.Unredacted()
		overwrite := sync.OnceValue(func() error {
			return grafana.Write(t.Context(), r.store.Address, routing.Change{Base: before, Root: before.Root})
		})
		r.onWrite = func(_ context.Context, c routing.Change, pass func() error) error {
			if err := pass(); err != nil || len(c.PutReceivers) == 0 {
				return err
			}
			return overwrite()
		}
		same(t, r.ensure(contact("pay")).State, ownership.Live)
		same(t, shareNames(grafana), []string{"pay"})
	})
}

// Grafana keeps a contact point that an alert rule names.
func TestARefusedDeletionHoldsNobodyUp(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		r := openTree(t, grafana)
		r.onWrite = func(_ context.Context, c routing.Change, pass func() error) error {
			if slices.Contains(c.DeleteReceivers, "kept") {
				return problem.Errorf(problem.ErrRejected, "used by a rule")
			}
			return pass()
		}
		leaving := claim("kept")
		leaving.Past = map[string]string{"ContactPoint/kept": ""}
		for _, c := range []routing.Claim{contact("kept"), contact("other"), leaving, claim("other")} {
			r.ensure(c)
		}
		same(t, shareNames(grafana), []string{"kept"})
		same(t, r.store.View("").Decide(leaving).Changed, false)
	})
}

func TestAWriteThatDoesNotStickIsRejected(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for _, b := range []*memory.Router{newGrafana(true), newAlertmanager()} {
			r := openTree(t, b)
			r.onWrite = func(context.Context, routing.Change, func() error) error { return nil }
			mentions(t, r.try(branch("a", "")), problem.ErrRejected, "keeps something else")
			same(t, r.writes.Load(), 2)
		}
	})
}

func TestErrorsHoldNoSecret(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := openTree(t, newGrafana(true))
		r.onWrite = func(_ context.Context, c routing.Change, pass func() error) error {
			if len(c.PutReceivers) > 0 {
				return problem.Errorf(problem.ErrRejected, "cannot use `hunter...`")
			}
			return pass()
		}
		err := r.try(contact("pay"))
		mentions(t, err, problem.ErrRejected, "cannot use")
		same(t, strings.Contains(err.Error(), "hunter"), false)
	})
}

func TestManyClaimsShareWrites(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		r := openTree(t, grafana)
		r.onRead = func(ctx context.Context, c routing.Config) (routing.Config, error) {
			return c, take(ctx, time.Millisecond)
		}
		var g errgroup.Group
		for i := range 200 {
			g.Go(func() error { return r.try(branch(fmt.Sprint("team-", i), "")) })
		}
		must(t, g.Wait())
		if same(t, len(shareNames(grafana)), 200); r.writes.Load() > 2 {
			t.Errorf("200 claims took %d writes", r.writes.Load())
		}
	})
}

// The renamed object has all that it wants, so it would never write again.
func TestAPollClearsWhatARenameLeftBehind(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		grafana := newGrafana(true)
		failing := openTree(t, grafana)
		failing.ensure(contact("old"))
		failing.onWrite = func(_ context.Context, c routing.Change, pass func() error) error {
			if len(c.DeleteReceivers) > 0 {
				return problem.ErrUnavailable
			}
			return pass()
		}
		failing.ensure(claim("old", contact("new").Wants...))
		failing.store.Close()

		r := openTree(t, grafana)
		for _, c := range []struct {
			mayDelete bool
			want      []string
		}{{false, []string{"new", "old"}}, {true, []string{"new"}}} {
			r.store.Watch("object", Watch{MayDelete: c.mayDelete, Changed: func() bool {
				return false
			}}, r.store.Address)
			time.Sleep(3 * timing.Poll)
			same(t, shareNames(grafana), c.want)
		}
	})
}
