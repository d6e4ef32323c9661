package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/ruler"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
)

// Settings are part of a config with its Secrets read: all that tells one
// connection from another. Configs with equal settings share one.

type rulerSettings struct {
	Ruler  ruler.Options
	Limits rulestore.Limits
}

type lockSettings struct {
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

// SecretMetadata is the form in which Secrets are watched. Only their names and
// versions are cached, so the cluster's other Secrets never enter this process.
func SecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// secrets reads a Secret from the API server once for each version of it.
type secrets struct {
	cache client.Reader
	live  client.Reader

	mu   sync.Mutex
	read map[types.NamespacedName]*corev1.Secret
}

func (s *secrets) get(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	head := SecretMetadata()
	err := s.cache.Get(ctx, name, head)
	s.mu.Lock()
	secret := s.read[name]
	if err != nil {
		delete(s.read, name)
	}
	s.mu.Unlock()
	if err == nil && secret != nil && secret.ResourceVersion == head.ResourceVersion {
		return secret, nil
	}

	secret = &corev1.Secret{}
	if err := s.live.Get(ctx, name, secret); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.read[name] = secret
	return secret, nil
}

// A loader reads one config's Secrets.
type loader struct {
	secrets *secrets
	// confinedTo is the namespace of a ProviderConfig.
	confinedTo string
}

func (l loader) secret(ctx context.Context, field string, ref v1alpha1.SecretRef) (*corev1.Secret, error) {
	switch {
	case l.confinedTo == "" && ref.Namespace == "":
		return nil, fmt.Errorf("%s has no namespace; a ClusterProviderConfig needs one", field)
	case l.confinedTo != "" && ref.Namespace != "" && ref.Namespace != l.confinedTo:
		return nil, fmt.Errorf("%s names namespace %q, but a ProviderConfig reads only the Secrets of its own; copy the Secret, or use a ClusterProviderConfig", field, ref.Namespace)
	case l.confinedTo != "":
		ref.Namespace = l.confinedTo
	}
	name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	secret, err := l.secrets.get(ctx, name)
	if kerrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: there is no Secret %s; create it", field, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read Secret %s: %w", field, name, err)
	}
	return secret, nil
}

func (l loader) key(ctx context.Context, field string, ref v1alpha1.SecretKeyRef) ([]byte, error) {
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

func (l loader) access(ctx context.Context, field string, in v1alpha1.Access) (backend.Access, error) {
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

func (l loader) ruler(ctx context.Context, spec *v1alpha1.ProviderConfigSpec) (rulerSettings, error) {
	r := spec.Ruler
	if r.URL == "" {
		return rulerSettings{}, errors.New("spec.ruler is not set, and rules need it; add it")
	}
	access, err := l.access(ctx, "spec.ruler", r.Access)
	s := rulerSettings{
		Ruler:  ruler.Options{URL: r.URL, Tenant: r.Tenant, Cortex: r.Flavor == v1alpha1.FlavorCortex, Access: access},
		Limits: rulestore.Limits{Groups: r.Limits.Groups, Rules: r.Limits.RulesPerGroup},
	}
	if r.Flavor == v1alpha1.FlavorGrafana {
		s.Ruler.Grafana = &ruler.GrafanaOptions{DataSource: r.DataSourceUID}
		if spec.Grafana != nil {
			s.Ruler.Grafana.OrgID = spec.Grafana.OrgID
		}
		// Grafana has no limit on groups that would have to be learnt.
		s.Limits.Groups = cmp.Or(s.Limits.Groups, new(0))
	}
	return s, err
}

func (l loader) lock(ctx context.Context, spec *v1alpha1.ProviderConfigSpec) (s lockSettings, err error) {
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
		} else if l.confinedTo != "" && lease.Namespace != l.confinedTo {
			err = fmt.Errorf("spec.lock.lease.namespace is %q, but a ProviderConfig may use only its own; give a kubeconfigSecretRef, or use a ClusterProviderConfig", lease.Namespace)
		}
	}
	return s, err
}
