package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/testbed/inmemory"
)

// A promise is a time in which a cluster's object was Ready at one version.
type promise struct {
	cluster, version string
	from, until      time.Time
}

func (p promise) keptBy(g rules.Group) bool {
	i := slices.IndexFunc(g.Rules, func(r rules.Rule) bool { return r.Record == p.cluster })
	return i >= 0 && strings.HasSuffix(unmarked(g)[i], " * "+p.version)
}

// losses lists how long each broken promise stayed broken, shortest first. The writes
// are every state that the group went through, so this covers every possible read.
func losses(promises []promise, writes []write) (out []time.Duration) {
	for _, p := range promises {
		var since time.Time
		for _, w := range writes {
			switch kept := p.keptBy(w.Group); {
			case w.at.Before(p.from) || !w.at.Before(p.until):
			case !kept && since.IsZero():
				since = w.at
			case kept && !since.IsZero():
				out, since = append(out, w.at.Sub(since)), time.Time{}
			}
		}
		if !since.IsZero() {
			out = append(out, p.until.Sub(since))
		}
	}
	slices.Sort(out)
	return out
}

// writeVersions takes the cluster's one rule in the shared group through the versions,
// of which "" deletes it. The last promise has no end yet.
func (s *testCluster) writeVersions(r *rand.Rand, versions ...string) (promises []promise) {
	for i, version := range versions {
		g := s.ruleGroup(s.Name, record(s.Name, version))
		g.ForProvider.Namespace, g.ForProvider.Scope = "shared", v1alpha1.ScopeCluster
		meta.SetExternalName(g, "shared")
		var err error
		if version == "" {
			err = s.Client.Delete(s.t.Context(), g)
		} else if stored := g.DeepCopy(); s.read(stored) == nil {
			stored.ForProvider = g.ForProvider
			stored.ResourceVersion = ""
			err = s.Client.Update(s.t.Context(), stored)
		} else {
			err = s.Client.Create(s.t.Context(), g)
		}
		for start := time.Now(); err == nil; time.Sleep(latency) {
			gone, c := s.read(g) != nil, g.GetCondition(xpv2.TypeUpToDate)
			if gone || version != "" && c.Status == corev1.ConditionTrue && c.ObservedGeneration == g.Generation {
				break
			}
			if time.Since(start) > patience {
				err = errors.New(g.GetCondition(xpv2.TypeReady).Message)
			}
		}
		if err != nil {
			s.t.Errorf("%s did not get to version %q: %v", s.Name, version, err)
			return nil
		}
		p := promise{cluster: s.Name, version: version, from: time.Now(), until: time.Now().Add(time.Hour)}
		if i < len(versions)-1 {
			time.Sleep(time.Duration(500+r.IntN(2500)) * time.Millisecond)
			p.until = time.Now()
		}
		if version != "" {
			promises = append(promises, p)
		}
	}
	return promises
}

// killHolder adds a cluster whose provider is killed between sending a write and its
// answer. The write lands afterwards, so the lock must outlast its holder.
func (e *env) killHolder() {
	doomed, sent := e.cluster("doomed"), make(chan func(context.Context) error, 1)
	doomed.Intercept(func(ctx context.Context, call *inmemory.Call, send func(context.Context) error) error {
		if call.Method != inmemory.Write {
			return e.record(ctx, call, send)
		}
		sent <- func(ctx context.Context) error { return e.record(ctx, call, send) }
		<-ctx.Done()
		return inmemory.ErrDown
	})
	g := e.ruleGroup("shared", record("doomed", "1"))
	g.ForProvider.Namespace, g.ForProvider.Scope = "shared", v1alpha1.ScopeCluster
	doomed.create(doomed.config(withLock), g)
	land := <-sent
	doomed.Stop()
	time.Sleep(e.fleet.Timing().WriteWindow)
	e.must(land(e.t.Context()))
}

func TestTwentyWriters(t *testing.T) {
	for name, edits := range map[string][]configEdit{"lock": {withLock}, "none": nil} {
		t.Run(name, func(t *testing.T) {
			runBare(t, inmemory.Options{}, func(e *env) {
				e.ruler.SetLimits(0, 0)
				e.intercept(slowly(func(ctx context.Context, c *inmemory.Call, send func(context.Context) error) error {
					// A write from c1 is so slow that others' writes pass it.
					if c.Cluster == "c1" && c.Method == inmemory.Write && inmemory.Delay(ctx, time.Second) != nil {
						return inmemory.ErrDown
					}
					return send(ctx)
				}))
				var running sync.WaitGroup
				var want []string
				promises := make([][]promise, 20)
				for i := range promises {
					s, versions := e.cluster(fmt.Sprint("c", i)), []string{"1", "2", "", "3", "4", ""}
					if i%2 == 0 {
						versions, want = versions[:5], append(want, "RuleGroup/shared@"+s.Name+" "+s.Name)
					}
					s.create(s.config(edits...))
					running.Go(func() {
						promises[i] = s.writeVersions(rand.New(rand.NewPCG(uint64(i), 0)), versions...)
					})
				}
				if name == "lock" {
					time.Sleep(2 * time.Second)
					e.killHolder()
					want = append(want, "RuleGroup/shared@doomed doomed")
				}
				running.Wait()
				e.holds(contents{"shared/shared": want})

				lost := losses(slices.Concat(promises...), e.allWrites())
				e.t.Logf("%d writes, %d losses", len(e.allWrites()), len(lost))
				if len(lost) > 0 {
					e.t.Logf("a loss lasted %s at the median, and %s at most", lost[len(lost)/2], lost[len(lost)-1])
				}
				if name == "lock" && len(lost) > 0 {
					e.t.Error("a Ready object's rules were lost under a lock")
				}
				if name == "none" && len(lost) == 0 {
					e.t.Error("the slow writer undid no write, so this test cannot show what a lock prevents")
				}
				e.settled()
			})
		})
	}
}

// readyAfter gives the time from an action until an object is Ready. It must be well under a poll.
func (s *testCluster) readyAfter(o resource.Managed, action func()) time.Duration {
	s.t.Helper()
	start := time.Now()
	for action(); o.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue; s.must(s.read(o)) {
		if s.wait(latency); time.Since(start) > s.fleet.Timing().Poll/4 {
			s.t.Fatalf("%s waits for a retry or a poll", o.GetName())
		}
	}
	return time.Since(start)
}

func TestArrivalsWaitForNoPoll(t *testing.T) {
	runTree(t, alertmanager, func(e *tree) {
		e.intercept(slowly(nil))
		late, o := e.cluster("late"), e.slo("checkout")
		late.create(o)
		e.polls(5)
		e.t.Log("an SLO is Ready after its config:", late.readyAfter(o, func() { late.create(late.config()) }))

		a, b := e.rival("a"), e.rival("b")
		e.eu.install(e.contactPoint("a"), e.contactPoint("b"), a)
		e.eu.create(b)
		e.eu.unready(b, v1alpha1.ReasonWaiting)
		e.polls(5)
		e.t.Log("a waiting policy takes over:", e.eu.readyAfter(b, func() { e.eu.delete(a) }))
	})
}
