package soak

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

var (
	operations = flag.Int("operations", 400, "how many creates, edits, moves and deletes to make")
	seed       = flag.Uint64("seed", 1, "chooses the changes and the faults")
)

const (
	// The providers' timing, and what follows from it.
	poll        = 2 * time.Second
	writeWindow = time.Second
	lockTTL     = 3 * writeWindow
	settle      = writeWindow + writeWindow/5

	// round is the number of operations between two rests, and pace the time
	// between two operations.
	round = 400
	pace  = 60 * time.Millisecond
	// patience is how long a rest may take. It only ever delays a failure.
	patience = 3 * time.Minute
	// unlocked is the world that shows the checker failing.
	unlocked = "rules-unlocked"
)

// A run is one stack, and all the worlds in it.
type run struct {
	t        *testing.T
	stack    *testbed.Stack
	clusters []*cluster
	worlds   []*world
	// rand is for the test's own goroutine.
	rand *rand.Rand

	etcdLock, leaseLock *v1alpha1.LockConfig
	cables              []*cable
	// stormy is set while requests meet faults.
	stormy  atomic.Bool
	outages sync.WaitGroup
	tally   tally
}

func (r *run) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func start(t *testing.T) *run {
	t.Helper()
	log.SetLogger(logr.Discard())
	r := &run{t: t, rand: rand.New(rand.NewPCG(*seed, 0)), tally: tally{counts: map[string]int{}}}
	root, err := testbed.Root()
	r.must(err)
	r.stack, err = testbed.Start(t.Context(), testbed.Options{
		Dir: filepath.Join(root, ".work", "soak"), NoUsageRole: true, Unlimited: []string{"rules-etcd", "rules-lease", unlocked},
		ProviderArgs: []string{fmt.Sprint("--poll=", poll), fmt.Sprint("--write-window=", writeWindow)},
	})
	r.must(err)
	t.Cleanup(func() { r.must(r.stack.Crashed()) })
	r.clusters = []*cluster{{Cluster: r.stack.EU}, {Cluster: r.stack.US}}
	r.connectLocks()
	for _, p := range slices.Concat(r.rulePlans(), r.treePlans()) {
		r.worlds = append(r.worlds, r.newWorld(p))
	}
	// This runs before the proxies close, so that no request keeps them open.
	t.Cleanup(func() {
		r.outages.Wait()
		r.stack.Stop()
	})
	return r
}

// connectLocks puts a cable before etcd, and one before eu as the hub for Leases.
func (r *run) connectLocks() {
	through := func(url string) string {
		scheme, host, _ := strings.Cut(url, "://")
		c, err := newCable(host)
		r.must(err)
		r.t.Cleanup(func() { _ = c.Close() })
		r.cables = append(r.cables, c)
		return scheme + "://" + c.Addr().String()
	}
	r.etcdLock = &v1alpha1.LockConfig{Etcd: &v1alpha1.EtcdLock{Endpoints: []string{through(r.stack.EtcdURL)}}}

	kubeconfig, err := os.ReadFile(r.stack.EU.Kubeconfig)
	r.must(err)
	hub := strings.ReplaceAll(string(kubeconfig), r.stack.EU.Config.Host, through(r.stack.EU.Config.Host))
	for _, c := range r.clusters {
		r.must(c.Client.Create(r.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hub"}, StringData: map[string]string{"kubeconfig": hub}}))
	}
	r.leaseLock = &v1alpha1.LockConfig{Lease: &v1alpha1.LeaseLock{
		Namespace: "default", KubeconfigSecretRef: &v1alpha1.SecretKeyRef{SecretRef: v1alpha1.SecretRef{Namespace: "default", Name: "hub"}, Key: "kubeconfig"},
	}}
}

// storm makes a number of operations among faults, with each outage once.
func (r *run) storm(worlds []*world, n int, staged []outage) {
	r.stormy.Store(true)
	order, gap := r.rand.Perm(len(staged)), n/(len(staged)+1)
	for done := 0; done < n; time.Sleep(pace) {
		w := worlds[r.rand.IntN(len(worlds))]
		o := w.objects[r.rand.IntN(len(w.objects))]
		if name := o.change(r.rand); name != "" {
			r.tally.add(name + " " + o.kind)
			done++
		}
		if len(order) > 0 && done >= gap*(len(staged)+1-len(order)) {
			next := staged[order[0]]
			order = order[1:]
			r.tally.add(next.name)
			next.stage(r, r.clusters[r.rand.IntN(len(r.clusters))], time.Duration(r.rand.Int64N(int64(2*lockTTL))))
		}
	}
}

// judge fails the test for each broken promise, and counts the unlocked world's losses.
func (r *run) judge() (unlockedLosses int) {
	for _, w := range r.worlds {
		for _, v := range w.violations() {
			switch {
			case w.guarded || v.Promise == ForeignKept:
				r.t.Errorf("%s: %s", w.name, v)
			case v.Promise == NothingLost:
				unlockedLosses++
			}
		}
	}
	if r.t.Failed() {
		r.t.FailNow()
	}
	return unlockedLosses
}

func TestFaults(t *testing.T) {
	r := start(t)
	defer r.report()
	for done := 0; done < *operations; done += round {
		began := time.Now()
		r.storm(r.worlds, min(round, *operations-done), outages)
		stormed := time.Now()
		r.judge()
		r.rest()
		r.judge()
		t.Logf("%d operations: %s of faults, %s to come to rest", min(done+round, *operations), stormed.Sub(began).Round(time.Second), time.Since(stormed).Round(time.Second))
	}

	t.Logf("what a write that outlived its lock undid was repaired after %s, with a poll every %s", r.worlds[0].outliveLock().Round(time.Millisecond), poll)
	r.rest()

	// A short run may be lucky, so the world without a lock gets further rounds.
	i := slices.IndexFunc(r.worlds, func(w *world) bool { return w.name == unlocked })
	for extra := 0; r.judge() == 0; extra++ {
		if extra == 10 {
			t.Fatal("the checker finds no loss without a lock, so it may be blind")
		}
		r.storm(r.worlds[i:i+1], round/4, nil)
		r.rest()
	}
	t.Logf("without a lock, the checker finds %d losses", r.judge())
}

// report logs what happened, and saves each history for a person to read.
func (r *run) report() {
	counts := r.tally.read()
	for _, w := range r.worlds {
		var text strings.Builder
		w.mu.Lock()
		for i, e := range w.history {
			if write, ok := e.(Write); ok && write.Cluster != "" {
				counts["writes checked"]++
				if write.Late {
					counts["writes that may have outlived their lock"]++
				}
			}
			if r.t.Failed() {
				fmt.Fprintf(&text, "%d %T %+v\n", i, e, e)
			}
		}
		w.mu.Unlock()
		if path := filepath.Join(r.stack.Dir, w.name+".history"); r.t.Failed() && os.WriteFile(path, []byte(text.String()), 0o600) == nil {
			r.t.Logf("the history is in %s", path)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		r.t.Logf("%6d %s", counts[name], name)
	}
}
