package connect

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/go-logr/logr"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/store"
)

// PoolOptions configure a Pool.
type PoolOptions struct {
	Client client.Client
	// Cache has the names and versions of Secrets, and Live reads their data.
	Cache, Live client.Reader
	Opener      Opener
	Timing      store.Timing
	Log         logr.Logger
}

// A Pool keeps a store open for as long as an object uses it. Configs with equal
// settings share one.
type Pool struct {
	opts     PoolOptions
	tracker  *resource.ProviderConfigUsageTracker
	secrets  *secrets
	siblings store.Siblings

	mu     sync.Mutex
	stores map[[sha256.Size]byte]*pooled
	users  map[types.UID]*user
}

type pooled struct {
	anyStore
	id    [sha256.Size]byte
	users int
}

// A user is what one object last connected with. An uninstall often removes the
// config or its Secret first, and this then serves to take the object's content away.
type user struct {
	config v1alpha1.Config
	// stores is by routing backend, and has the ruler's under "".
	stores map[v1alpha1.Backend]*pooled
}

// NewPool returns an empty pool.
func NewPool(o PoolOptions) *Pool {
	return &Pool{
		opts: o, tracker: resource.NewProviderConfigUsageTracker(o.Client, &v1alpha1.ProviderConfigUsage{}),
		secrets: newSecrets(o.Cache, o.Live),
		stores:  map[[sha256.Size]byte]*pooled{}, users: map[types.UID]*user{},
	}
}

// Secrets gives the reader for one reconcile of an object. Call done when that ends:
// the pool then forgets the Secrets that the object no longer reads.
func (p *Pool) Secrets(uid types.UID) (read desired.SecretReader, done func()) {
	return p.secrets.begin(uid)
}

// IdentityOf says which tenant an object is written to. It is zero if that is not known.
func (p *Pool) IdentityOf(ctx context.Context, o desired.Object) backend.Identity {
	cfg, err := readConfig(ctx, p.opts.Client, o)
	if err != nil {
		return backend.Identity{}
	}
	return NewConfig(cfg, nil).IdentityOf(o)
}

// Connect records the object's use of its config, and gives its way to the backends.
func (p *Pool) Connect(ctx context.Context, o desired.Object, secrets desired.SecretReader) (Connection, error) {
	// A terminating namespace forbids a new usage, and must not stop a deletion.
	if err := p.tracker.Track(ctx, o); err != nil && !meta.WasDeleted(o) && !kerrors.IsAlreadyExists(err) {
		return Connection{}, fmt.Errorf("cannot record the use of the provider config: %w", err)
	}
	ref := o.GetProviderConfigReference()
	c := Connection{
		pool: p, uid: o.GetUID(), deleted: meta.WasDeleted(o), name: fmt.Sprintf("%s %q", ref.Kind, ref.Name),
	}
	cfg, err := readConfig(ctx, p.opts.Client, o)

	p.mu.Lock()
	defer p.mu.Unlock()
	u := p.users[c.uid]
	switch {
	case err == nil && u == nil:
		u = &user{config: cfg, stores: map[v1alpha1.Backend]*pooled{}}
		p.users[c.uid] = u
	case err == nil:
		u.config = cfg
	case c.deleted && u != nil:
	case kerrors.IsNotFound(err):
		return Connection{}, &problem.ConfigError{Err: fmt.Errorf("there is no %s; create it", c.name)}
	default:
		return Connection{}, fmt.Errorf("cannot read %s: %w", c.name, err)
	}
	c.config = NewConfig(u.config, secrets)
	return c, nil
}

// A Connection is one object's way to the backends of its config. Each is reached on
// its own, so that a fault in one section leaves the others working.
type Connection struct {
	pool    *Pool
	config  Config
	uid     types.UID
	deleted bool
	// name is the config's, for messages.
	name string
}

// Spec gives the config's settings.
func (c Connection) Spec() *v1alpha1.ProviderConfigSpec { return c.config.Spec }

// Rules gives the store of the config's ruler.
func (c Connection) Rules(ctx context.Context) (*store.Rules, error) {
	s, err := c.acquire(ctx, "")
	return s.rules, err
}

// Tree gives the store of one of the config's routing backends.
func (c Connection) Tree(ctx context.Context, b v1alpha1.Backend) (*store.Tree, error) {
	s, err := c.acquire(ctx, b)
	return s.tree, err
}

// acquire reads a section's Secrets as they are now, and gives its store.
func (c Connection) acquire(ctx context.Context, b v1alpha1.Backend) (anyStore, error) {
	s, err := c.config.load(ctx, b, true)
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if err == nil {
		err = c.pool.bind(c.uid, b, s)
	}
	entry := c.pool.users[c.uid].stores[b]
	if err != nil && (entry == nil || !c.deleted) {
		return anyStore{}, &problem.ConfigError{Err: fmt.Errorf("%s: %w", c.name, err)}
	}
	return entry.anyStore, nil
}

// bind moves the object to the store of these settings. The caller holds mu.
func (p *Pool) bind(uid types.UID, b v1alpha1.Backend, s settings) error {
	text, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("cannot compare settings: %w", err)
	}
	id := sha256.Sum256(text)
	entry := p.stores[id]
	if entry == nil {
		entry = &pooled{id: id}
		options := store.Options{
			Timing: p.opts.Timing, Identity: s.Server.Identity, Siblings: &p.siblings, Log: p.opts.Log,
		}
		if entry.anyStore, err = s.open(p.opts.Opener, b, options); err != nil {
			return err
		}
		p.stores[id] = entry
	}
	if p.users[uid].stores[b] != entry {
		entry.users++
		p.unbind(uid, b)
		p.users[uid].stores[b] = entry
	}
	return nil
}

// Release ends an object's use of its stores and Secrets.
func (p *Pool) Release(uid types.UID) {
	p.secrets.keepOnly(uid, nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if u := p.users[uid]; u != nil {
		for b := range u.stores {
			p.unbind(uid, b)
		}
	}
	delete(p.users, uid)
}

// Close closes every store.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.stores {
		entry.close()
	}
}

func (p *Pool) unbind(uid types.UID, b v1alpha1.Backend) {
	entry := p.users[uid].stores[b]
	if entry == nil {
		return
	}
	delete(p.users[uid].stores, b)
	entry.forget(desired.HolderUID(uid))
	if entry.users--; entry.users == 0 {
		delete(p.stores, entry.id)
		go entry.close()
	}
}
