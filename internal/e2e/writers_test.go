package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A fleet is where writers meet. Each writer is the store of one cluster's
// provider, with a connection and a lock client of its own.
type fleet struct {
	Lock, Ruler, Tenant, Etcd, Hub string
}

var (
	contended = at("shared/shared")
	// The poll is the provider's default, so that it hides no slow repair.
	writerTiming = store.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}
)

func (f fleet) open(cluster string) (*store.Rules, error) {
	id := backend.NewIdentity("ruler", f.Ruler, f.Tenant, 0, "")
	o := store.RulesOptions{Options: store.Options{Timing: writerTiming, Identity: id}, Limits: store.Limits{Groups: new(0)}}
	var err error
	switch f.Lock {
	case "etcd":
		o.Locker, err = lock.NewEtcd([]string{f.Etcd}, "/locks", backend.Access{}, o.LockTTL())
	case "lease":
		hub, hubErr := clientcmd.BuildConfigFromFlags("", f.Hub)
		if hubErr != nil {
			return nil, hubErr
		}
		o.Locker, err = lock.NewLease(hub, f.Tenant, cluster, o.LockTTL())
	}
	if err != nil {
		return nil, err
	}
	ruler, err := mimir.Cortex.Open(backend.Server{Identity: id})
	if err != nil {
		return nil, err
	}
	return store.NewRules(ruler, o), nil
}

// claimOf wants one rule whose expression is the version, or nothing for version 0.
func claimOf(cluster string, version int) rules.Claim {
	c := rules.Claim{Holder: ownership.Holder{Cluster: cluster, UID: ownership.Hash(cluster), Object: ownership.Object{Kind: "RuleGroup", Name: "g"}}}
	if version > 0 {
		block := rules.Block{Rules: []rules.Rule{{Record: cluster, Expr: fmt.Sprint(version)}}}
		c.Wants = []rules.Want{rules.NewWant(ownership.Key{Kind: "RuleGroup", Name: "g", Cluster: cluster}, block, false)}
	}
	return c
}

// A promise is a time in which a writer had been told that its version was stored.
type promise struct {
	cluster     string
	version     int
	from, until time.Time
}

func (p promise) keptBy(g rules.Group) bool {
	i := slices.IndexFunc(g.Rules, func(r rules.Rule) bool { return r.Record == p.cluster })
	return i >= 0 && unmarked(g)[i] == fmt.Sprint(p.version)
}

// A writer keeps one claim true, as a controller does.
type writer struct {
	cluster string
	store   *store.Rules
	woken   chan struct{}
}

// ensure writes the version, and asks to be woken if the group stops having it.
func (w writer) ensure(ctx context.Context, version int) error {
	claim := claimOf(w.cluster, version)
	err := testbed.Eventually(ctx, func() error {
		_, err := w.store.Ensure(ctx, contended, claim)
		return err
	})
	w.store.Watch(claim.Holder.UID, store.Watch{
		Changed: func() bool {
			g := w.store.View("", []rules.Address{contended}, "").Groups[contended]
			plan, err := g.Document.Apply(claim, rules.Limits{})
			return g.Err != nil || err != nil || plan.Changed
		},
		Wake: func() {
			select {
			case w.woken <- struct{}{}:
			default:
			}
		},
	}, contended)
	return err
}

// hold keeps the version in place until end is closed.
func (w writer) hold(ctx context.Context, version int, end <-chan struct{}) error {
	for {
		select {
		case <-end:
			return nil
		case <-w.woken:
			if err := w.ensure(ctx, version); err != nil {
				return err
			}
		}
	}
}

// live goes through the versions, and holds the last until end is closed.
func (w writer) live(ctx context.Context, r *rand.Rand, versions []int, arrived func(), end <-chan struct{}) ([]promise, error) {
	arrived = sync.OnceFunc(arrived)
	defer arrived()
	var promises []promise
	for i, version := range versions {
		if err := w.ensure(ctx, version); err != nil {
			return nil, err
		}
		p, until := promise{cluster: w.cluster, version: version, from: time.Now()}, end
		if i == len(versions)-1 {
			arrived()
		} else {
			pause, cancel := context.WithTimeout(ctx, time.Duration(500+r.IntN(2500))*time.Millisecond)
			defer cancel()
			until = pause.Done()
		}
		if err := w.hold(ctx, version, until); err != nil {
			return nil, err
		}
		if p.until = time.Now(); version > 0 {
			promises = append(promises, p)
		}
	}
	return promises, nil
}

// losses lists how long each broken promise stayed broken. The proxy has every
// state that the group went through, so this covers every possible read.
func (e *env) losses(promises []promise) []time.Duration {
	writes := slices.DeleteFunc(e.proxy.Writes(), func(w testbed.Write) bool { return !w.Accepted() })
	states := make([]rules.Group, len(writes))
	for i, w := range writes {
		states[i] = e.written(w)
	}
	var out []time.Duration
	for _, p := range promises {
		var since time.Time
		for i, w := range writes {
			switch kept := p.keptBy(states[i]); {
			case !since.IsZero() && (kept || i == len(writes)-1):
				out, since = append(out, w.Ended.Sub(since)), time.Time{}
			case since.IsZero() && !kept && w.Ended.After(p.from) && w.Ended.Before(p.until):
				since = w.Began
			case w.Began.After(p.until) && !since.IsZero():
				out, since = append(out, p.until.Sub(since)), time.Time{}
			}
		}
	}
	slices.Sort(out)
	return out
}

const doomedEnv = "E2E_DOOMED_WRITER"

// doomedWriter is the whole of a process that is killed while it holds the lock.
func doomedWriter(settings string) error {
	var f fleet
	if err := json.Unmarshal([]byte(settings), &f); err != nil {
		return err
	}
	store, err := f.open("doomed")
	if err != nil {
		return err
	}
	return writer{cluster: "doomed", store: store}.ensure(context.Background(), 1)
}

// killHolder kills a writer between its write and the answer. The write lands
// afterwards, so the lock must outlast its holder.
func (e *env) killHolder(f fleet) {
	e.t.Helper()
	gate, err := testbed.NewProxy(e.proxy.URL, nil)
	e.must(err)
	defer gate.Close()
	f.Ruler = gate.URL
	settings, err := json.Marshal(f)
	e.must(err)
	cmd := exec.CommandContext(e.t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), doomedEnv+"="+string(settings)), os.Stderr

	writing, dead := make(chan struct{}, 1), make(chan struct{})
	gate.Intercept(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if r.Method == http.MethodPost {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			writing <- struct{}{}
			<-dead
		}
		backend.ServeHTTP(w, r)
	})
	e.must(cmd.Start())
	defer close(dead)
	select {
	case <-writing:
	case <-time.After(patience):
		e.t.Error("the doomed writer never wrote")
	}
	e.must(cmd.Process.Kill())
	_ = cmd.Wait()
}

func TestTwentyWriters(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"lease", "etcd", "none"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := bare(t)
			f := fleet{Lock: mode, Ruler: e.proxy.URL, Tenant: e.name, Etcd: stack.EtcdURL, Hub: stack.EU.Kubeconfig}
			var arrived sync.WaitGroup
			var running errgroup.Group
			end, promises := make(chan struct{}), make([][]promise, 20)
			var want []string
			for i := range promises {
				cluster, versions := fmt.Sprint("c", i), []int{1, 2, 0, 3, 4, 0}
				if i%2 == 0 {
					versions, want = versions[:5], append(want, "RuleGroup/g@"+cluster+" "+cluster)
				}
				store, err := f.open(cluster)
				e.must(err)
				defer store.Close()
				arrived.Add(1)
				running.Go(func() (err error) {
					ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
					defer cancel()
					w := writer{cluster: cluster, store: store, woken: make(chan struct{}, 1)}
					promises[i], err = w.live(ctx, rand.New(rand.NewPCG(uint64(i), 0)), versions, arrived.Done, end)
					return err
				})
			}
			if mode != "none" {
				e.eventually(func() error { return equal(len(e.proxy.Writes()) >= 20, true) })
				e.killHolder(f)
				want = append(want, "RuleGroup/g@doomed doomed")
			}
			arrived.Wait()
			e.holds(contents{"shared/shared": want})
			close(end)
			e.must(running.Wait())

			losses := e.losses(slices.Concat(promises...))
			t.Logf("%d writes, %d losses", len(e.proxy.Writes()), len(losses))
			if len(losses) > 0 {
				t.Logf("a loss lasted %s at the median, and %s at most", losses[len(losses)/2], losses[len(losses)-1])
			}
			if mode != "none" && len(losses) > 0 {
				t.Error("a settled writer's rules were lost under a lock")
			}
		})
	}
}
