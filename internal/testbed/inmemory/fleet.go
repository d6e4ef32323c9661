// Package inmemory runs whole clusters in memory, with the real controller, so that
// tests of decisions and timing need no server and no real time. Use it inside
// synctest.Test:
//
//	fleet := inmemory.New(t, inmemory.Options{})
//	eu := fleet.Start("eu")
//	err := eu.Client.Create(ctx, config) // and so on, as with any cluster
//	time.Sleep(time.Minute)
//	groups, err := fleet.Ruler(inmemory.RulerOf(config)).List(ctx)
//
// It leaves out what only real servers show: validation by the CRDs, Crossplane's
// refusal to delete an object in use, the finalizer on provider configs, caches that
// lag, and HTTP. Package e2e tests those.
package inmemory

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/backend/memory"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/store"
)

// Options configure a Fleet. The zero value gives the provider's defaults.
type Options struct {
	Timing store.Timing
	// Workers is how many objects of one kind a provider reconciles at once.
	Workers int
	// NoRetries drops every retry and poll that a reconcile asks for by its result,
	// so that only a wake-up can start the next one.
	NoRetries bool
	// Gateway, if set, gives the tenant that a config's identity really leads to.
	Gateway func(backend.Identity) backend.Identity
	// Log gets what the providers log.
	Log logr.Logger
}

// A Fleet is any number of clusters, with the backends and locks that they share.
type Fleet struct {
	t     testing.TB
	opts  Options
	locks lockServer

	mu      sync.Mutex
	rulers  map[backend.Identity]*memory.Ruler
	routers map[backend.Identity]*memory.Router
	uids    *rand.Rand
}

// New returns a fleet without clusters. Its providers stop when the test ends.
func New(t testing.TB, o Options) *Fleet {
	o.Timing.Poll = cmp.Or(o.Timing.Poll, time.Minute)
	o.Timing.WriteWindow = cmp.Or(o.Timing.WriteWindow, 5*time.Second)
	o.Workers = cmp.Or(o.Workers, 50)
	return &Fleet{
		t: t, opts: o, locks: lockServer{held: map[string]*heldLock{}}, uids: rand.New(rand.NewPCG(1, 2)),
		rulers: map[backend.Identity]*memory.Ruler{}, routers: map[backend.Identity]*memory.Router{},
	}
}

// Timing gives the providers' timing.
func (f *Fleet) Timing() store.Timing { return f.opts.Timing }

// RulerOf gives the identity of a config's ruler.
func RulerOf(cfg v1alpha1.Config) backend.Identity { return connect.NewConfig(cfg, nil).Identity("") }

// RouterOf gives the identity of one of a config's routing backends.
func RouterOf(cfg v1alpha1.Config, b v1alpha1.Backend) backend.Identity {
	return connect.NewConfig(cfg, nil).Identity(b)
}

// tenant gives the key of a backend. Credentials never choose the tenant here.
func (f *Fleet) tenant(id backend.Identity) backend.Identity {
	if f.opts.Gateway != nil {
		id = f.opts.Gateway(id)
	}
	return id.AnyAccount()
}

// Ruler gives a tenant's ruler, which starts empty and without limits. Calls to it
// pass no Interceptor.
func (f *Fleet) Ruler(id backend.Identity) *memory.Ruler {
	id = f.tenant(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rulers[id] == nil {
		f.rulers[id] = memory.NewRuler(memory.RulerOptions{})
	}
	return f.rulers[id]
}

// Router gives a tenant's routing backend, which starts empty. Calls to it pass no Interceptor.
func (f *Fleet) Router(id backend.Identity) *memory.Router {
	id = f.tenant(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.routers[id] == nil {
		f.routers[id] = memory.NewRouter(memory.RouterOptions{
			Capabilities: drivers.Router(id.API).Capabilities,
			Config:       routing.Config{Dialect: routing.Dialect(id.API)},
		})
	}
	return f.routers[id]
}

// SetRuler gives a tenant a ruler with other options. Call it before the tenant is used.
func (f *Fleet) SetRuler(id backend.Identity, r *memory.Ruler) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rulers[f.tenant(id)] = r
}

// SetRouter gives a tenant a router with other options. Call it before the tenant is used.
func (f *Fleet) SetRouter(id backend.Identity, r *memory.Router) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.routers[f.tenant(id)] = r
}

func (f *Fleet) newUID() types.UID {
	f.mu.Lock()
	defer f.mu.Unlock()
	a, b := f.uids.Uint64(), f.uids.Uint64()
	return types.UID(fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, uint16(a>>16), uint16(a), uint16(b), b>>16))
}
