// Package soak is the fault test: providers in two clusters, random changes to their
// objects, faults between them and their backends, and a checker that reads every
// write. docs/faults.md has the method.
//
// This package's tests run it in memory, and those of internal/e2e/soak on real servers.
package soak

import (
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

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// The timing that the providers must run with, and what follows from it.
const (
	Poll           = 2 * time.Second
	WriteWindow    = time.Second
	LockTTL        = 3 * WriteWindow
	lateWriteLimit = WriteWindow + WriteWindow/5
)

// patience is how long a rest may take. It only ever delays a failure.
const patience = 3 * time.Minute

// Options configure a Run.
type Options struct {
	Seed     uint64
	Clusters []Cluster
	Backends []Backend
	// CutOffLocks makes all lock servers unreachable, or reachable again.
	CutOffLocks func(cut bool)
	// Dir is where each backend's history is saved after a failure.
	Dir string
}

// A Run is one fault test.
type Run struct {
	t        testing.TB
	opts     Options
	clusters []*cluster
	backends []*backendUnderTest
	// rand is for the test's own goroutine.
	rand *rand.Rand
	// faulty is set while requests meet faults.
	faulty  atomic.Bool
	outages sync.WaitGroup
	tally   Tally
}

// Start wipes the backends, and gives each cluster a config for each of them.
func Start(t testing.TB, o Options) *Run {
	t.Helper()
	r := &Run{t: t, opts: o, rand: rand.New(rand.NewPCG(o.Seed, 0))}
	for _, c := range o.Clusters {
		r.clusters = append(r.clusters, &cluster{Cluster: c, outage: make(chan struct{}, 1)})
	}
	for _, b := range o.Backends {
		r.add(b)
	}
	return r
}

func (r *Run) add(backend Backend) {
	b := &backendUnderTest{
		Backend: backend, Run: r, checker: newChecker(),
		versions: map[string]int{}, broken: map[Promise]int{}, excused: map[holder]bool{},
	}
	r.backends = append(r.backends, b)
	b.wipe()
	for _, c := range r.clusters {
		g := &Gate{Cluster: c.Name, backend: b, cluster: c, rand: rand.New(rand.NewPCG(r.rand.Uint64(), 0))}
		b.gates = append(b.gates, g)
		config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: b.Name}}
		config.Cluster.Name = c.Name
		b.Configure(config.Settings(), g)
		r.must(c.Client.Create(r.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.Name}}))
		r.must(c.Client.Create(r.t.Context(), config))
		for _, t := range b.Tenant.templates(b.Name) {
			b.objects = append(b.objects, &object{template: t, backend: b, cluster: c})
			if t.needs != nil {
				needed := t.needs()
				needed.SetProviderConfigReference(&xpv2.ProviderConfigReference{
					Kind: v1alpha1.ClusterProviderConfigKind, Name: b.Name,
				})
				r.must(c.Client.Create(r.t.Context(), needed))
			}
		}
	}
}

func (r *Run) must(err error) {
	if err != nil {
		r.t.Helper()
		r.t.Fatal(err)
	}
}

func (r *Run) count(name string) { r.tally.Add(name, 1) }

// A Round is a number of operations among faults, with each outage once.
type Round struct {
	Operations int
	// Pace is the time between two operations.
	Pace time.Duration
	// NoSLOs leaves out the kinds whose rules cost far more than any other.
	NoSLOs bool
}

// Operate makes one round. The faults then stop, and all must come to rest. It gives
// the time that this rest took.
func (r *Run) Operate(round Round) time.Duration {
	r.t.Helper()
	var objects []*object
	for _, b := range r.backends {
		for _, o := range b.objects {
			costly := o.kind == v1alpha1.ServiceLevelObjectiveKind || o.kind == v1alpha1.MaintenanceWindowKind
			if !round.NoSLOs || !costly {
				objects = append(objects, o)
			} else if o.version != 0 {
				o.delete()
			}
		}
	}
	r.changeAmongFaults(objects, round, outages)
	start := time.Now()
	r.rest()
	return time.Since(start)
}

func (r *Run) changeAmongFaults(objects []*object, round Round, outages []outage) {
	r.faulty.Store(true)
	order, gap := r.rand.Perm(len(outages)), round.Operations/(len(outages)+1)
	for done := 0; done < round.Operations; {
		o := objects[r.rand.IntN(len(objects))]
		if name := o.change(); name != "" {
			r.count("operations")
			r.count("operations: " + name)
			r.count("operations on a " + o.kind)
			done++
		}
		if len(order) > 0 && done >= gap*(len(outages)+1-len(order)) {
			next, c := outages[order[0]], r.clusters[r.rand.IntN(len(r.clusters))]
			order = order[1:]
			r.count("outages: " + next.name)
			next.begin(r, c, time.Duration(r.rand.Int64N(int64(2*LockTTL))))
		}
		time.Sleep(round.Pace)
	}
}

// ExpectBroken fails the test unless the checker finds a promise broken on a backend
// that may break it. A short run may be lucky, so that backend gets further rounds.
// They have no rest, since what breaks without a protection may stay broken.
func (r *Run) ExpectBroken(backend string, p Promise) {
	r.t.Helper()
	i := slices.IndexFunc(r.backends, func(b *backendUnderTest) bool { return b.Name == backend })
	for extra := 0; r.backends[i].timesBroken(p) == 0; extra++ {
		if extra == 200 {
			r.t.Fatalf("%s should break %q, and the checker does not notice", backend, p)
		}
		r.changeAmongFaults(r.backends[i].objects, Round{Operations: 100, Pace: 60 * time.Millisecond}, nil)
	}
}

func (b *backendUnderTest) timesBroken(p Promise) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.broken[p]
}

// Finish waits for the outages to end, and adds what has happened to a tally. After
// a failure it saves each backend's history.
func (r *Run) Finish(total *Tally) {
	r.faulty.Store(false)
	r.outages.Wait()
	for name, n := range r.tally.Counts() {
		total.Add(name, n)
	}
	for _, b := range r.backends {
		for _, p := range b.MayBreak {
			total.Add(fmt.Sprintf("%s breaks %q", b.Name, p), b.timesBroken(p))
		}
		if r.t.Failed() {
			r.must(os.MkdirAll(r.opts.Dir, 0o750))
			r.must(os.WriteFile(filepath.Join(r.opts.Dir, b.Name+".history"), []byte(b.historyText()), 0o600))
		}
	}
	if r.t.Failed() {
		r.t.Logf("the histories are in %s", r.opts.Dir)
	}
}

// A Tally counts what happened, by name. It is safe for concurrent use.
type Tally struct {
	mu     sync.Mutex
	counts map[string]int
}

// Add adds to a count.
func (t *Tally) Add(name string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name] += n
}

// Counts gives a copy of all counts.
func (t *Tally) Counts() map[string]int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.counts)
}

// String gives one line for each count.
func (t *Tally) String() string {
	var text strings.Builder
	counts := t.Counts()
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&text, "\n%9d %s", counts[name], name)
	}
	return text.String()
}
