package soak

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// A store is a backend, as the test reaches it: directly, and without faults.
type store interface {
	read(ctx context.Context) (State, error)
	// wipe leaves only the foreign content, as a restore of an old backup would.
	wipe(ctx context.Context) error
	// release takes a holder that has no object out of one document.
	release(ctx context.Context, document string, h Holder) error
}

// A plan describes a world.
type plan struct {
	// name is that of its Kubernetes namespace, its configs and its tenant.
	name string
	// guarded is set if it has a lock or compare-and-swap.
	guarded bool
	url     string
	store   store
	// configure points a config at the backend, which it reaches at url.
	configure func(spec *v1alpha1.ProviderConfigSpec, url string)
	slots     []slot
}

// A world is one backend, and the objects of both clusters that write to it.
type world struct {
	plan
	*run
	gates   []*gate
	objects []*object
	// versions has the newest version of each slot.
	versions map[string]int
	// writing counts the writes that are at a gate.
	writing atomic.Int64

	// wiping makes a wipe one step to the providers' reads.
	wiping sync.RWMutex

	// mu makes a write and the read after it one step.
	mu      sync.Mutex
	history []Event
	state   State
	// unlocked is the time of the last write that took no lock, or outlived it.
	unlocked time.Time
	// excused are the holders that may be left behind without an object.
	excused map[Holder]bool
}

func (r *run) newWorld(p plan) *world {
	w := &world{plan: p, run: r, versions: map[string]int{}, excused: map[Holder]bool{}}
	w.wipe()
	for _, c := range r.clusters {
		proxy, err := testbed.NewProxy(p.url, nil)
		r.must(err)
		r.t.Cleanup(proxy.Close)
		g := &gate{world: w, cluster: c, rand: rand.New(rand.NewPCG(r.rand.Uint64(), 0))}
		proxy.Intercept(g.intercept)
		w.gates = append(w.gates, g)

		config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
		config.Cluster.Name = c.Name
		p.configure(config.Settings(), proxy.URL)
		r.must(c.Client.Create(r.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: p.name}}))
		r.must(c.Client.Create(r.t.Context(), config))
		for _, s := range p.slots {
			w.objects = append(w.objects, &object{slot: s, world: w, cluster: c})
		}
	}
	return w
}

func (w *world) note(e Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = append(w.history, e)
}

// commit makes a write, and adds it to the history. c is nil for the test's own.
func (w *world) commit(c *cluster, arrived time.Time, write func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	write()
	delay, before := time.Since(arrived), w.state
	var err error
	if w.state, err = w.store.read(context.Background()); err != nil {
		w.t.Errorf("%s: cannot read the backend: %v", w.name, err)
	}
	e := Write{State: w.state}
	if c != nil {
		// A provider sends no write later than one window before its lock ends,
		// unless it was paused between looking at the clock and sending.
		thawed := c.thawedJustBefore(arrived)
		e.Cluster, e.Late, e.Raced = c.Name, delay > writeWindow || thawed, arrived.Sub(w.unlocked) < 2*writeWindow
		if e.Overdue = thawed || delay > settle-writeWindow; e.Overdue {
			w.excuseArrivals(before)
		}
	}
	if c == nil || e.Late {
		w.unlocked = time.Now()
	}
	w.history = append(w.history, e)
}

// excuseArrivals covers a write that came after the second read of a departure.
func (w *world) excuseArrivals(before State) {
	for spot, share := range w.state.Shares {
		for h := range share.Entries {
			if _, had := before.Shares[spot].Entries[h]; !had {
				w.excused[h] = true
			}
		}
	}
}

func (w *world) wipe() {
	var err error
	w.commit(nil, time.Now(), func() {
		w.wiping.Lock()
		defer w.wiping.Unlock()
		err = w.store.wipe(w.t.Context())
	})
	w.must(err)
}

// snapshot gives the backend's state, and the length of the history.
func (w *world) snapshot() (State, int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state, len(w.history)
}

func (w *world) violations() []Violation {
	w.mu.Lock()
	defer w.mu.Unlock()
	return Check(w.history)
}
