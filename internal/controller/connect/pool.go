// Package connect turns a managed resource's provider config into a connection
// to its backend, and shares each connection among all that use it.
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
	"github.com/provider-slo/provider-slo/internal/backend/lock"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
)

// A Connection is one object's way to its backend.
type Connection struct {
	Config *v1alpha1.ProviderConfigSpec
	Tenant *rulestore.Tenant
}

// A Pool keeps a Tenant open for as long as an object uses it.
type Pool struct {
	kube    client.Client
	rest    *rest.Config
	tracker *resource.ProviderConfigUsageTracker
	secrets *secrets
	timing  rulestore.Timing

	mu      sync.Mutex
	tenants map[[sha256.Size]byte]*pooled
	users   map[types.UID]binding
}

type pooled struct {
	id     [sha256.Size]byte
	tenant *rulestore.Tenant
	users  int
}

type binding struct {
	*pooled
	config *v1alpha1.ProviderConfigSpec
}

// NewPool returns an empty pool.
func NewPool(mgr manager.Manager, timing rulestore.Timing) *Pool {
	return &Pool{
		kube: mgr.GetClient(), rest: mgr.GetConfig(), timing: timing,
		tracker: resource.NewProviderConfigUsageTracker(mgr.GetClient(), &v1alpha1.ProviderConfigUsage{}),
		secrets: &secrets{cache: mgr.GetCache(), live: mgr.GetAPIReader(), read: map[types.NamespacedName]*corev1.Secret{}},
		tenants: map[[sha256.Size]byte]*pooled{}, users: map[types.UID]binding{},
	}
}

// Connect reads the object's config and Secrets as they are now.
func (p *Pool) Connect(ctx context.Context, mg resource.ModernManaged) (Connection, error) {
	// A terminating namespace forbids a new usage, and must not stop a deletion.
	if err := p.tracker.Track(ctx, mg); err != nil && !meta.WasDeleted(mg) && !kerrors.IsAlreadyExists(err) {
		return Connection{}, fmt.Errorf("cannot record the use of the provider config: %w", err)
	}
	spec, s, err := p.load(ctx, mg)

	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		err = p.bind(mg.GetUID(), spec, s)
	}
	// An uninstall often removes the Secret first. The connection that the
	// object already has then serves to take its rules away.
	b, connected := p.users[mg.GetUID()]
	if err != nil && (!connected || !meta.WasDeleted(mg)) {
		return Connection{}, err
	}
	return Connection{Config: b.config, Tenant: b.tenant}, nil
}

func (p *Pool) load(ctx context.Context, mg resource.ModernManaged) (*v1alpha1.ProviderConfigSpec, settings, error) {
	ref := mg.GetProviderConfigReference()
	key := types.NamespacedName{Name: ref.Name}
	var cfg v1alpha1.Config
	switch ref.Kind {
	case v1alpha1.ProviderConfigKind:
		cfg, key.Namespace = &v1alpha1.ProviderConfig{}, mg.GetNamespace()
	case v1alpha1.ClusterProviderConfigKind:
		cfg = &v1alpha1.ClusterProviderConfig{}
	default:
		return nil, settings{}, fmt.Errorf("spec.providerConfigRef.kind is %q; use ProviderConfig or ClusterProviderConfig", ref.Kind)
	}
	switch err := p.kube.Get(ctx, key, cfg); {
	case kerrors.IsNotFound(err):
		return nil, settings{}, fmt.Errorf("there is no %s %q; create it", ref.Kind, ref.Name)
	case err != nil:
		return nil, settings{}, fmt.Errorf("cannot read %s %q: %w", ref.Kind, ref.Name, err)
	}
	s, err := loader{secrets: p.secrets, confinedTo: key.Namespace}.settings(ctx, cfg.Settings())
	if err != nil {
		return nil, settings{}, fmt.Errorf("%s %q: %w", ref.Kind, ref.Name, err)
	}
	return cfg.Settings(), s, nil
}

// bind moves the object to the Tenant of these settings. The caller holds mu.
func (p *Pool) bind(uid types.UID, spec *v1alpha1.ProviderConfigSpec, s settings) error {
	text, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("cannot compare settings: %w", err)
	}
	id := sha256.Sum256(text)
	entry := p.tenants[id]
	if entry == nil {
		tenant, err := p.open(s)
		if err != nil {
			return fmt.Errorf("the provider config's %w", err)
		}
		entry = &pooled{id: id, tenant: tenant}
		p.tenants[id] = entry
	}
	if p.users[uid].pooled != entry {
		entry.users++
		p.unbind(uid)
	}
	p.users[uid] = binding{pooled: entry, config: spec}
	return nil
}

func (p *Pool) open(s settings) (*rulestore.Tenant, error) {
	o := rulestore.Options{Timing: p.timing, Ruler: s.Ruler, Limits: s.Limits}
	var err error
	switch {
	case s.Etcd != nil:
		o.Locker, err = lock.NewEtcd(s.Etcd.Endpoints, s.Etcd.Prefix, s.Etcd.Access, p.timing.LockTTL())
	case s.Lease != nil:
		hub := p.rest
		if !s.Lease.InCluster {
			if hub, err = lock.ParseKubeconfig(s.Lease.Kubeconfig); err != nil {
				return nil, fmt.Errorf("spec.lock.lease.kubeconfigSecretRef: the key %w", err)
			}
		}
		o.Locker, err = lock.NewLease(hub, s.Lease.Namespace, s.Lease.Holder, p.timing.LockTTL())
	}
	if err != nil {
		return nil, err
	}
	return rulestore.New(o)
}

// Release ends an object's use of its connection, and its watch.
func (p *Pool) Release(uid types.UID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unbind(uid)
}

func (p *Pool) unbind(uid types.UID) {
	b, ok := p.users[uid]
	if !ok {
		return
	}
	delete(p.users, uid)
	b.tenant.Unwatch(string(uid))
	if b.users--; b.users == 0 {
		delete(p.tenants, b.id)
		go b.tenant.Close()
	}
}
