package connect

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
)

func (c Config) secret(ctx context.Context, field string, ref v1alpha1.SecretRef) (*corev1.Secret, error) {
	switch {
	case c.namespace == "" && ref.Namespace == "":
		return nil, fmt.Errorf("%s has no namespace; a ClusterProviderConfig needs one", field)
	case c.namespace != "" && ref.Namespace != "" && ref.Namespace != c.namespace:
		return nil, fmt.Errorf("%s names namespace %q, but a ProviderConfig reads only the Secrets of its own; "+
			"copy the Secret, or use a ClusterProviderConfig", field, ref.Namespace)
	case c.namespace != "":
		ref.Namespace = c.namespace
	}
	name := types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	secret, err := c.secrets(ctx, name)
	if kerrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s: there is no Secret %s; create it", field, name)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read Secret %s: %w", field, name, err)
	}
	return secret, nil
}

func (c Config) key(ctx context.Context, field string, ref v1alpha1.SecretKeyRef) ([]byte, error) {
	secret, err := c.secret(ctx, field, ref.SecretRef)
	if err != nil {
		return nil, err
	}
	data, ok := secret.Data[ref.Key]
	if !ok {
		return nil, fmt.Errorf("%s: Secret %s has no key %q; add it, or correct the key", field, ref.Name, ref.Key)
	}
	return data, nil
}

func (c Config) access(ctx context.Context, field string, in v1alpha1.Access) (backend.Access, error) {
	var out backend.Access
	if ref := in.Credentials.Key(); ref != nil {
		data, err := c.key(ctx, field+".credentials.secretRef", *ref)
		if err != nil {
			return out, err
		}
		if out.Credentials, err = backend.ParseCredentials(data); err != nil {
			return out, fmt.Errorf("%s.credentials: key %q of Secret %s %w", field, ref.Key, ref.Name, err)
		}
	}
	if in.TLS != nil {
		secret, err := c.secret(ctx, field+".tls.secretRef", in.TLS.SecretRef)
		if err != nil {
			return out, err
		}
		out.Certificates = backend.Certificates{
			CA: secret.Data["ca.crt"], Cert: secret.Data["tls.crt"], Key: secret.Data["tls.key"],
		}
		if out.Certificates.Empty() {
			return out, fmt.Errorf(
				"%s.tls: Secret %s has none of the keys ca.crt, tls.crt and tls.key; add them", field, secret.Name)
		}
	}
	return out, nil
}
