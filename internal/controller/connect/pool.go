// Package connect turns a managed resource's provider config into connections
// to its backends, and shares each connection among all that use it.
package connect

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/settings"
)

// A Pool keeps a store open for as long as an object uses it.
type Pool struct {
	kube    client.Client
	rest    *rest.Config
	tracker *resource.ProviderConfigUsageTracker
	secrets *secrets
	timing  turn.Timing

	mu     sync.Mutex
	stores map[[sha256.Size]byte]*pooled
	users  map[types.UID]*user
}

// A store is one tenant or organisation.
type store interface {
	Unwatch(id string)
	Close()
}

type pooled struct {
	store
	id    [sha256.Size]byte
	users int
}

// A user is what one object last connected with. An uninstall often removes the
// config or its Secret first; this then serves to take the object's content away.
type user struct {
	config *v1alpha1.ProviderConfigSpec
	// stores is by the config's section.
	stores map[string]*pooled
}

// NewPool returns an empty pool.
func NewPool(mgr manager.Manager, timing turn.Timing) *Pool {
	return &Pool{
		kube: mgr.GetClient(), rest: mgr.GetConfig(), timing: timing,
		tracker: resource.NewProviderConfigUsageTracker(mgr.GetClient(), &v1alpha1.ProviderConfigUsage{}),
		secrets: &secrets{cache: mgr.GetCache(), live: mgr.GetAPIReader(), read: map[types.NamespacedName]*corev1.Secret{}},
		stores:  map[[sha256.Size]byte]*pooled{}, users: map[types.UID]*user{},
	}
}

// Timing returns the timing of all stores.
func (p *Pool) Timing() turn.Timing { return p.timing }

// Config reads the object's config as it is now.
func (p *Pool) Config(ctx context.Context, mg resource.ModernManaged) (*v1alpha1.ProviderConfigSpec, error) {
	ref := mg.GetProviderConfigReference()
	name := types.NamespacedName{Name: ref.Name}
	var cfg v1alpha1.Config
	switch ref.Kind {
	case v1alpha1.ProviderConfigKind:
		cfg, name.Namespace = &v1alpha1.ProviderConfig{}, mg.GetNamespace()
	case v1alpha1.ClusterProviderConfigKind:
		cfg = &v1alpha1.ClusterProviderConfig{}
	default:
		return nil, fmt.Errorf("spec.providerConfigRef.kind is %q; use ProviderConfig or ClusterProviderConfig", ref.Kind)
	}
	err := p.kube.Get(ctx, name, cfg)
	return cfg.Settings(), err
}

// Connect records the object's use of its config, and gives its way to the backends.
func (p *Pool) Connect(ctx context.Context, mg resource.ModernManaged) (Connection, error) {
	// A terminating namespace forbids a new usage, and must not stop a deletion.
	if err := p.tracker.Track(ctx, mg); err != nil && !meta.WasDeleted(mg) && !kerrors.IsAlreadyExists(err) {
		return Connection{}, fmt.Errorf("cannot record the use of the provider config: %w", err)
	}
	ref := mg.GetProviderConfigReference()
	c := Connection{
		pool: p, uid: mg.GetUID(), deleted: meta.WasDeleted(mg),
		name: fmt.Sprintf("%s %q", ref.Kind, ref.Name), loader: settings.Loader{Secret: p.secrets.get},
	}
	if ref.Kind == v1alpha1.ProviderConfigKind {
		c.loader.ConfinedTo = mg.GetNamespace()
	}
	cfg, err := p.Config(ctx, mg)

	p.mu.Lock()
	defer p.mu.Unlock()
	u := p.users[c.uid]
	switch {
	case err == nil && u == nil:
		u = &user{config: cfg, stores: map[string]*pooled{}}
		p.users[c.uid] = u
	case err == nil:
		u.config = cfg
	case c.deleted && u != nil:
	case kerrors.IsNotFound(err):
		return Connection{}, fmt.Errorf("there is no %s; create it", c.name)
	default:
		return Connection{}, fmt.Errorf("cannot read %s: %w", c.name, err)
	}
	c.Config = u.config
	return c, nil
}

// bind moves the object to the store of these settings. The caller holds mu.
func (p *Pool) bind(uid types.UID, section string, options any, l settings.Lock, open func(lock.Locker) (store, error)) error {
	text, err := json.Marshal([]any{section, options, l})
	if err != nil {
		return fmt.Errorf("cannot compare settings: %w", err)
	}
	id := sha256.Sum256(text)
	entry := p.stores[id]
	if entry == nil {
		locker, err := l.Open(p.rest, p.timing)
		if err != nil {
			return err
		}
		entry = &pooled{id: id}
		if entry.store, err = open(locker); err != nil {
			return err
		}
		p.stores[id] = entry
	}
	if p.users[uid].stores[section] != entry {
		entry.users++
		p.unbind(uid, section)
		p.users[uid].stores[section] = entry
	}
	return nil
}

// Release ends an object's use of its connections, and its watches.
func (p *Pool) Release(uid types.UID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if u := p.users[uid]; u != nil {
		for section := range u.stores {
			p.unbind(uid, section)
		}
	}
	delete(p.users, uid)
}

func (p *Pool) unbind(uid types.UID, section string) {
	entry := p.users[uid].stores[section]
	if entry == nil {
		return
	}
	delete(p.users[uid].stores, section)
	entry.Unwatch(string(uid))
	if entry.users--; entry.users == 0 {
		delete(p.stores, entry.id)
		go entry.Close()
	}
}
