package store

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/common/model"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestNewGroupsShareListingsOutsideTheLock(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		server := &locks{}
		r := openRules(t, newRuler(memory.RulerOptions{GroupLimit: 70}), func(o *RulesOptions) {
			o.Locker, o.Limits.Groups = server, new(70)
		})
		var underLock atomic.Bool
		r.onList = func(all groupListing) (groupListing, error) {
			time.Sleep(time.Second)
			underLock.CompareAndSwap(false, server.taken.Load() > 0)
			return all, nil
		}
		var g errgroup.Group
		for i := range 40 {
			g.Go(func() error {
				_, err := r.store.Ensure(t.Context(), group(fmt.Sprint(i)), record("a"))
				return err
			})
		}
		must(t, g.Wait())
		if same(t, underLock.Load(), false); r.lists.Load() > 4 {
			t.Errorf("40 new groups took %d listings", r.lists.Load())
		}
	})
}

func TestAFailedListingDoesNotFailALandedWrite(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for firstFailure := range int32(2) {
			b := newRuler(memory.RulerOptions{GroupLimit: 70})
			r := openRules(t, b, func(o *RulesOptions) { o.Limits.Groups = new(70) })
			r.onList = func(all groupListing) (groupListing, error) {
				if r.lists.Load() > firstFailure {
					return all, problem.ErrUnavailable
				}
				return all, nil
			}
			_, err := r.store.Ensure(t.Context(), group("g"), record("a"))
			must(t, err)
			same(t, ruleNames(t, b, group("g")), []string{"a"})
		}
	})
}

func TestANewGroupThatIsWipedAtOnceIsWrittenAgain(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for _, versions := range []bool{false, true} {
			b := newRuler(memory.RulerOptions{
				Versions: versions, Capabilities: backend.Capabilities{ConditionalWrite: versions},
			})
			r := openRules(t, b)
			r.onWrite = func(_ context.Context, _ rules.Group, pass func() error) error {
				r.onWrite = nil
				must(t, pass())
				g, err := b.Read(t.Context(), group("g"))
				must(t, err)
				return b.Write(t.Context(), group("g"), rules.Group{Name: "g", Version: g.Version})
			}
			_, err := r.store.Ensure(t.Context(), group("g"), record("a"))
			must(t, err)
			same(t, ruleNames(t, b, group("g")), []string{"a"})
		}
	})
}

// Another cluster has taken the last slot but one since the store's last listing.
func TestTheLastSlotIsGivenBack(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		for _, configured := range []*int{nil, new(3)} {
			b := newRuler(memory.RulerOptions{
				GroupLimit: 3, Groups: map[rules.Address]rules.Group{group("a"): handMade("a")},
			})
			r, c := openRules(t, b, func(o *RulesOptions) { o.Limits.Groups = configured }), record("c")
			must(t, r.store.List(t.Context(), time.Now()))
			must(t, b.Write(t.Context(), group("b"), handMade("b")))
			_, err := r.store.Ensure(t.Context(), group("c"), c)
			mentions(t, err, problem.ErrRejected, "last of the tenant's 3 group slots")
			same(t, ruleNames(t, b, group("c")), nil)

			// The refusal lasts until there is room.
			r.store.Watch(c.Holder.UID, Watch{Changed: func() bool { return false }}, group("c"))
			refused := func() bool {
				time.Sleep(timing.Poll + time.Second)
				return r.store.View(c.Holder.UID, []rules.Address{group("c")}, "").Groups[group("c")].Refusal != nil
			}
			same(t, refused(), true)
			must(t, b.Write(t.Context(), group("b"), rules.Group{}))
			same(t, refused(), false)
		}
	})
}

// watchSize counts the times that a watch on a group's number of rules is woken.
func watchSize(t *testing.T, r *testRuler, a rules.Address) *atomic.Int32 {
	t.Helper()
	must(t, r.store.Read(t.Context(), a, time.Now()).Err)
	size := func() int { return len(r.store.View("", []rules.Address{a}, "").Groups[a].Document.Stored().Rules) }
	woken, before := &atomic.Int32{}, size()
	r.store.Watch(a.Group, Watch{Changed: func() bool { return size() != before }, Wake: func() { woken.Add(1) }}, a)
	return woken
}

// A busy ruler fails to list a large tenant. Thousands of woken objects would keep it busy.
func TestABadListingWakesOnlyWhatItConcerns(t *testing.T) {
	a := group("a")
	for name, spoil := range map[string]func(groupListing) (groupListing, error){
		"failed":    func(groupListing) (groupListing, error) { return groupListing{}, problem.ErrUnavailable },
		"cut short": func(groupListing) (groupListing, error) { return groupListing{}, nil },
		"unreadable": func(groupListing) (groupListing, error) {
			return groupListing{Unreadable: map[rules.Address]error{a: problem.ErrUnavailable}}, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				b := newRuler(memory.RulerOptions{Groups: map[rules.Address]rules.Group{a: handMade("a")}})
				r := openRules(t, b)
				r.onList = spoil
				woken := watchSize(t, r, a)
				time.Sleep(3 * timing.Poll)
				same(t, woken.Load(), 0)
				must(t, b.Write(t.Context(), a, handMade("a", "b")))
				time.Sleep(2 * timing.Poll)
				same(t, woken.Load(), 1)
			})
		})
	}
}

func TestAllLooksPastACutListing(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		groups := map[rules.Address]rules.Group{group("a"): handMade("a", "b"), group("b"): handMade("c")}
		r := openRules(t, newRuler(memory.RulerOptions{Groups: groups}))
		r.onList = func(all groupListing) (groupListing, error) {
			if r.lists.Load() == 1 {
				all.Documents = map[rules.Address]rules.Group{group("a"): handMade("a")}
			}
			return all, nil
		}
		all, err := r.store.All(t.Context())
		must(t, err)
		same(t, []int{len(all.Documents[group("a")].Rules), len(all.Documents[group("b")].Rules)}, []int{2, 1})
	})
}

func TestReadersAtTheSameTimeShareARequest(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := openRules(t, newRuler(memory.RulerOptions{}))
		r.onRead = func(ctx context.Context, g rules.Group) (rules.Group, error) { return g, take(ctx, time.Second) }
		var g errgroup.Group
		for range 100 {
			g.Go(func() error { return r.store.Read(t.Context(), group("g"), time.Now()).Err })
		}
		if must(t, g.Wait()); r.reads.Load() > 2 {
			t.Errorf("100 fresh reads took %d requests", r.reads.Load())
		}
	})
}

func TestAPollsFailuresAreLoggedOnceAndKept(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b, lines := newRuler(memory.RulerOptions{}), make(chan string, 100)
		r := openRules(t, b, func(o *RulesOptions) {
			o.Log = funcr.New(func(_, line string) { lines <- line }, funcr.Options{})
		})
		failure := func(words string) error { return problem.Errorf(problem.ErrUnavailable, "%s", words) }
		r.onList = func(all groupListing) (groupListing, error) { return all, failure("no listing") }
		b.OnLoaded(func(memory.LoadedRules) (memory.LoadedRules, error) { return nil, failure("no health") })
		b.OnQuery(func(string, time.Time) (model.Vector, error) { return nil, failure("too many samples") })
		r.store.Watch("slo", Watch{SLO: "shop/checkout", Changed: func() bool { return false }}, group("g"))
		time.Sleep(3 * timing.Poll)

		same(t, len(lines), 3)
		v := r.store.View("slo", []rules.Address{group("g")}, "shop/checkout")
		for i, kept := range []error{v.ListErr, v.HealthErr, v.QueryErr} {
			words := []string{"no listing", "no health", "too many samples"}[i]
			mentions(t, kept, problem.ErrUnavailable, words)
			same(t, strings.Contains(<-lines, words), true)
		}
	})
}
