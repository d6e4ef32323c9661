package connect

import (
	"context"
	"fmt"

	"github.com/provider-slo/provider-slo/internal/backend"
)

// Lock is a config's spec.lock, with its Secrets read. At most one field is set.
type Lock struct {
	Lease *LeaseLock
	Etcd  *EtcdLock
}

// A LeaseLock is Leases in one namespace of a cluster.
type LeaseLock struct {
	Namespace string
	Holder    string
	// InCluster is set in that cluster itself, which needs no Kubeconfig.
	InCluster  bool
	Kubeconfig []byte
}

// An EtcdLock is keys under one prefix of an etcd.
type EtcdLock struct {
	Endpoints []string
	Prefix    string
	Access    backend.Access
}

// lock reads spec.lock.
func (c Config) lock(ctx context.Context) (s Lock, err error) {
	spec := c.Spec
	if spec.Lock == nil {
		return s, nil
	}
	if etcd := spec.Lock.Etcd; etcd != nil {
		var access backend.Access
		access, err = c.access(ctx, "spec.lock.etcd", etcd.Access)
		s.Etcd = &EtcdLock{Endpoints: etcd.Endpoints, Prefix: etcd.Prefix, Access: access}
	}
	if lease := spec.Lock.Lease; lease != nil {
		s.Lease = &LeaseLock{
			Namespace: lease.Namespace, Holder: spec.Cluster.Name, InCluster: lease.KubeconfigSecretRef == nil,
		}
		if ref := lease.KubeconfigSecretRef; ref != nil {
			s.Lease.Kubeconfig, err = c.key(ctx, "spec.lock.lease.kubeconfigSecretRef", *ref)
		} else if c.namespace != "" && lease.Namespace != c.namespace {
			err = fmt.Errorf("spec.lock.lease.namespace is %q, but a ProviderConfig may use only its own; "+
				"give a kubeconfigSecretRef, or use a ClusterProviderConfig", lease.Namespace)
		}
	}
	return s, err
}
