package inmemory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/internal/connect"
)

// A Cluster is an API server and a provider. Start, Stop, Restart and Rebuild must
// not be called at the same time as each other.
type Cluster struct {
	Name string
	// Client is the test's own, so no KubeInterceptor applies to it.
	Client client.Client

	fleet *Fleet
	api   *apiServer
	// provider is nil while it is stopped.
	provider      *provider
	intercept     atomic.Pointer[Interceptor]
	interceptKube atomic.Pointer[KubeInterceptor]
	reconciles    atomic.Int64

	mu     sync.Mutex
	events []Event
}

// Start adds an empty cluster, and starts its provider.
func (f *Fleet) Start(name string) *Cluster {
	c := &Cluster{Name: name, fleet: f, api: newAPIServer(f.newUID)}
	c.Client = &kubeClient{api: c.api}
	f.t.Cleanup(c.Stop)
	c.Start()
	return c
}

// Start starts the provider, unless it runs. It remembers nothing of an earlier run.
func (c *Cluster) Start() {
	if c.provider == nil {
		c.provider = startProvider(c)
	}
}

// Stop ends the provider as a kill would: it makes no further call, and its locks
// are left to expire.
func (c *Cluster) Stop() {
	if c.provider != nil {
		c.provider.stop()
		c.provider = nil
	}
}

// Restart stops the provider and starts it again.
func (c *Cluster) Restart() {
	c.Stop()
	c.Start()
}

// Rebuild replaces the cluster with an empty one of the same name. Whatever its
// objects wrote stays in the backends.
func (c *Cluster) Rebuild() {
	c.Stop()
	c.api.erase()
	c.Start()
}

// Intercept sends each of the cluster's calls to a backend or a lock through f. That
// includes the calls of commands. Nil ends it.
func (c *Cluster) Intercept(f Interceptor) { c.intercept.Store(&f) }

// A KubeInterceptor sees a provider's request to Kubernetes before it is carried out,
// and can fail it. The verb is get, list, create, update, status, patch or delete.
type KubeInterceptor func(verb string, o runtime.Object) error

// InterceptKube shows f each request of the provider that its cache does not answer.
// Nil ends that.
func (c *Cluster) InterceptKube(f KubeInterceptor) { c.interceptKube.Store(&f) }

// Reconciles counts the reconciles that have begun.
func (c *Cluster) Reconciles() int { return int(c.reconciles.Load()) }

// Connect gives the cluster as kubectl-slo sees it. Close it after use. The timing
// defaults to the providers'.
func (c *Cluster) Connect(o connect.ClusterOptions) *connect.Cluster {
	if o.Timing.WriteWindow == 0 {
		o.Timing = c.fleet.opts.Timing
	}
	return connect.NewCluster(c.Client, c.Opener(), o)
}

// Opener gives the cluster's way to the fleet's backends and locks.
func (c *Cluster) Opener() connect.Opener { return opener{c, context.Background()} }

// An Event is one that the provider has recorded about an object.
type Event struct {
	event.Event
	Object client.ObjectKey
}

// keptEvents bounds the memory of a long test.
const keptEvents = 10_000

// Events lists the latest events, oldest first.
func (c *Cluster) Events() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.events)
}

type recorder struct{ *Cluster }

func (r recorder) Event(obj runtime.Object, e event.Event) {
	o, ok := obj.(client.Object)
	if !ok {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.events) == 2*keptEvents {
		r.events = slices.Delete(r.events, 0, keptEvents)
	}
	r.events = append(r.events, Event{e, client.ObjectKeyFromObject(o)})
}

func (r recorder) WithAnnotations(...string) event.Recorder { return r }
