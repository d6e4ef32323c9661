// Package settings reads the Secrets of a provider config, and gives what it
// takes to reach each of its backends. The controllers and kubectl-slo both use
// it, so they reach the same backends under the same lock.
package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/lock"
)

// Settings are part of a config with its Secrets read: all that tells one
// connection from another. Configs with equal settings share one.

// Ruler is the settings of spec.ruler.
type Ruler struct {
	Ruler  mimir.Options
	Limits rulestore.Limits
}

// Lock is the settings of spec.lock.
type Lock struct {
	Lease *leaseSettings
	Etcd  *etcdSettings
}

type leaseSettings struct {
	Namespace string
	Holder    string
	// InCluster is set in the hub itself, which needs no Kubeconfig.
	InCluster  bool
	Kubeconfig []byte
}

type etcdSettings struct {
	Endpoints []string
	Prefix    string
	Access    backend.Access
}

// A Loader reads one config's Secrets.
type Loader struct {
	Secret func(context.Context, types.NamespacedName) (*corev1.Secret, error)
	// ConfinedTo is the namespace of a ProviderConfig.
	ConfinedTo string
}

func (l Loader) secret(ctx context.Context, field string, ref v1alpha1.SecretRef) (*corev1.Secret, error) {
	switch {
	case l.ConfinedTo == "" && ref.Namespace == "":
		return nil, fmt.Errorf("%s has no namespace; a ClusterProviderConfig needs one", field)
	case l.ConfinedTo != "" && ref.Namespace != "" && ref.Namespace != l.ConfinedTo:
		return nil, fmt.Errorf("%s names namespace %q, but a ProviderConfig reads only the Secrets of its own; copy the Secret, or use a ClusterProviderConfig", field, ref.Namespace)
	case l.ConfinedTo != "":
		ref.Namespace = l.ConfinedTo
	}
	name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	secret, err := l.Secret(ctx, name)
	if kerrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: there is no Secret %s; create it", field, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read Secret %s: %w", field, name, err)
	}
	return secret, nil
}

func (l Loader) key(ctx context.Context, field string, ref v1alpha1.SecretKeyRef) ([]byte, error) {
	secret, err := l.secret(ctx, field, ref.SecretRef)
	if err != nil {
		return nil, err
	}
	data, ok := secret.Data[ref.Key]
	if !ok {
		return nil, fmt.Errorf("%s: Secret %s has no key %q; add it, or correct the key", field, ref.Name, ref.Key)
	}
	return data, nil
}

func (l Loader) access(ctx context.Context, field string, in v1alpha1.Access) (backend.Access, error) {
	var out backend.Access
	if ref := in.Credentials.Key(); ref != nil {
		data, err := l.key(ctx, field+".credentials.secretRef", *ref)
		if err != nil {
			return out, err
		}
		if out.Credentials, err = backend.ParseCredentials(data); err != nil {
			return out, fmt.Errorf("%s.credentials: key %q of Secret %s %w", field, ref.Key, ref.Name, err)
		}
	}
	if in.TLS != nil {
		secret, err := l.secret(ctx, field+".tls.secretRef", in.TLS.SecretRef)
		if err != nil {
			return out, err
		}
		out.Certificates = backend.Certificates{CA: secret.Data["ca.crt"], Cert: secret.Data["tls.crt"], Key: secret.Data["tls.key"]}
		if out.Certificates.Empty() {
			return out, fmt.Errorf("%s.tls: Secret %s has none of the keys ca.crt, tls.crt and tls.key; add them", field, secret.Name)
		}
	}
	return out, nil
}

// Ruler reads spec.ruler.
func (l Loader) Ruler(ctx context.Context, spec *v1alpha1.ProviderConfigSpec) (Ruler, error) {
	r := spec.Ruler
	if r.URL == "" {
		return Ruler{}, errors.New("spec.ruler is not set, and rules need it; add it")
	}
	access, err := l.access(ctx, "spec.ruler", r.Access)
	s := Ruler{
		Ruler:  mimir.Options{URL: r.URL, Tenant: r.Tenant, Cortex: r.Flavor == v1alpha1.FlavorCortex, Access: access},
		Limits: rulestore.Limits{Groups: r.Limits.Groups, Rules: r.Limits.RulesPerGroup},
	}
	if r.Flavor == v1alpha1.FlavorGrafana {
		s.Ruler.Grafana = &mimir.GrafanaOptions{DataSource: r.DataSourceUID}
		if spec.Grafana != nil {
			s.Ruler.Grafana.OrgID = spec.Grafana.OrgID
		}
		// Grafana has no limit on groups that would have to be learnt.
		s.Limits.Groups = cmp.Or(s.Limits.Groups, new(0))
	}
	return s, err
}

// Lock reads spec.lock.
func (l Loader) Lock(ctx context.Context, spec *v1alpha1.ProviderConfigSpec) (s Lock, err error) {
	if spec.Lock == nil {
		return s, nil
	}
	if etcd := spec.Lock.Etcd; etcd != nil {
		var access backend.Access
		access, err = l.access(ctx, "spec.lock.etcd", etcd.Access)
		s.Etcd = &etcdSettings{Endpoints: etcd.Endpoints, Prefix: etcd.Prefix, Access: access}
	}
	if lease := spec.Lock.Lease; lease != nil {
		s.Lease = &leaseSettings{Namespace: lease.Namespace, Holder: spec.Cluster.Name, InCluster: lease.KubeconfigSecretRef == nil}
		if ref := lease.KubeconfigSecretRef; ref != nil {
			s.Lease.Kubeconfig, err = l.key(ctx, "spec.lock.lease.kubeconfigSecretRef", *ref)
		} else if l.ConfinedTo != "" && lease.Namespace != l.ConfinedTo {
			err = fmt.Errorf("spec.lock.lease.namespace is %q, but a ProviderConfig may use only its own; give a kubeconfigSecretRef, or use a ClusterProviderConfig", lease.Namespace)
		}
	}
	return s, err
}

// Open gives the tenant.
func (s Ruler) Open(timing turn.Timing, l lock.Locker) (*rulestore.Tenant, error) {
	return rulestore.New(rulestore.Options{Timing: timing, Ruler: s.Ruler, Limits: s.Limits, Locker: l})
}

// Open gives the locker, or nil if there is no lock. own is the config's cluster.
func (s Lock) Open(own *rest.Config, timing turn.Timing) (lock.Locker, error) {
	switch {
	case s.Etcd != nil:
		return lock.NewEtcd(s.Etcd.Endpoints, s.Etcd.Prefix, s.Etcd.Access, timing.LockTTL())
	case s.Lease == nil:
		return nil, nil
	case s.Lease.InCluster:
		return lock.NewLease(own, s.Lease.Namespace, s.Lease.Holder, timing.LockTTL())
	}
	hub, err := lock.ParseKubeconfig(s.Lease.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("spec.lock.lease.kubeconfigSecretRef: the key %w", err)
	}
	return lock.NewLease(hub, s.Lease.Namespace, s.Lease.Holder, timing.LockTTL())
}
