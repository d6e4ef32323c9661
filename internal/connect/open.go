package connect

import (
	"fmt"
	"time"

	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/store"
)

// An Opener makes the clients for servers and locks. It makes no request.
type Opener interface {
	Ruler(backend.Server) (backend.Ruler, error)
	Router(backend.Server) (backend.Router, error)
	// Locker is called only for a config that has a lock.
	Locker(l Lock, ttl time.Duration) (lock.Locker, error)
}

// Network is the Opener for real servers.
type Network struct {
	// Cluster is the one that the configs are in. It holds their Leases, PrometheusRules and
	// Alertmanager's Secret, unless they name another.
	Cluster *rest.Config
}

// Ruler implements Opener.
func (n Network) Ruler(s backend.Server) (_ backend.Ruler, err error) {
	if s.Storage.Cluster, err = n.clusterOf(s.Storage, objectsField); err != nil {
		return nil, err
	}
	return drivers.Ruler(s.Driver).Open(s)
}

// Router implements Opener.
func (n Network) Router(s backend.Server) (_ backend.Router, err error) {
	if s.Storage.Cluster, err = n.clusterOf(s.Storage, configSecretField); err != nil {
		return nil, err
	}
	return drivers.Router(s.Driver).Open(s)
}

// Locker implements Opener.
func (n Network) Locker(l Lock, ttl time.Duration) (lock.Locker, error) {
	if l.Etcd != nil {
		return lock.NewEtcd(l.Etcd.Endpoints, l.Etcd.Prefix, l.Etcd.Access, ttl)
	}
	hub := n.Cluster
	if !l.Lease.InCluster {
		var err error
		if hub, err = lock.ParseKubeconfig(l.Lease.Kubeconfig); err != nil {
			return nil, fmt.Errorf("spec.lock.lease.kubeconfigSecretRef: the key %w", err)
		}
	}
	return lock.NewLease(hub, l.Lease.Namespace, l.Lease.Holder, ttl)
}

// anyStore is a store of either kind.
type anyStore struct {
	rules *store.Rules
	tree  *store.Tree
}

func (s anyStore) close() {
	if s.rules != nil {
		s.rules.Close()
	} else {
		s.tree.Close()
	}
}

func (s anyStore) forget(holder string) {
	if s.rules != nil {
		s.rules.Forget(holder)
	} else {
		s.tree.Forget(holder)
	}
}

// open gives the store of a routing backend, or that of the ruler for "".
func (s settings) open(opener Opener, b v1alpha1.Backend, o store.Options) (anyStore, error) {
	var ruler backend.Ruler
	var router backend.Router
	var err error
	if b == "" {
		ruler, err = opener.Ruler(s.Server)
	} else {
		router, err = opener.Router(s.Server)
	}
	if err == nil && s.Lock != (Lock{}) {
		o.Locker, err = opener.Locker(s.Lock, o.LockTTL())
	}
	switch {
	case err != nil:
		return anyStore{}, err
	case b == "":
		options := store.RulesOptions{Options: o, Limits: s.Limits, ReadingsQuery: slo.ReadingsQuery()}
		return anyStore{rules: store.NewRules(ruler, options)}, nil
	default:
		return anyStore{tree: store.NewTree(router, routing.Dialect(b), o)}, nil
	}
}
