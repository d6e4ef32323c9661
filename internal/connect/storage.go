package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/lock"
)

// The fields that say where a backend's content is stored in Kubernetes.
const (
	objectsField      = "spec.ruler.objects"
	configSecretField = "spec.alertmanager.configSecret"
)

// A place is one of those fields, with its defaults filled in.
type place struct {
	backend.Storage
	field      string
	kubeconfig *v1alpha1.SecretKeyRef
}

// place gives the place of a routing backend, or that of the ruler for "", if it has one.
func (c Config) place(b v1alpha1.Backend) (p place, ok bool) {
	switch objects, a := c.Spec.Ruler.Objects, c.Spec.Alertmanager; {
	case b == "" && objects != nil:
		p = place{field: objectsField, kubeconfig: objects.KubeconfigSecretRef}
		p.Namespace, p.Labels = objects.Namespace, objects.Labels
	case b == v1alpha1.BackendAlertmanager && a != nil && a.ConfigSecret != nil:
		s := a.ConfigSecret
		p = place{field: configSecretField, kubeconfig: s.KubeconfigSecretRef}
		p.Namespace, p.Secret, p.Key = s.Namespace, s.Name, cmp.Or(s.Key, "alertmanager.yaml")
		p.MountPath = cmp.Or(s.MountPath, "/etc/alertmanager/config")
	default:
		return p, false
	}
	p.Namespace = cmp.Or(p.Namespace, c.namespace)
	return p, true
}

// storage checks a backend's place, and reads its kubeconfig. It is empty if there is no place.
func (c Config) storage(ctx context.Context, b v1alpha1.Backend) (_ backend.Storage, err error) {
	p, ok := c.place(b)
	invalid := metavalidation.ValidateLabels(p.Labels, field.NewPath(p.field, "labels"))
	switch {
	case !ok:
	case p.Namespace == "":
		err = fmt.Errorf("%s has no namespace; a ClusterProviderConfig needs one", p.field)
	case len(invalid) > 0:
		err = errors.New(p.field + ".labels has a name or value that Kubernetes does not allow; " +
			"copy the labels from the server's ruleSelector")
	case p.kubeconfig != nil:
		p.Kubeconfig, err = c.key(ctx, p.field+".kubeconfigSecretRef", *p.kubeconfig)
		if err == nil && len(p.Kubeconfig) == 0 {
			// An empty one would stand for the provider's own account.
			err = fmt.Errorf("%s.kubeconfigSecretRef: the key is empty; put a kubeconfig in it", p.field)
		}
	case c.namespace != "" && p.Namespace != c.namespace:
		err = fmt.Errorf("%s.namespace is %q, but a ProviderConfig may use only its own; "+
			"give a kubeconfigSecretRef, or use a ClusterProviderConfig", p.field, p.Namespace)
	}
	return p.Storage, err
}

// clusterOf gives the cluster that holds a backend's objects.
func (n Network) clusterOf(s backend.Storage, field string) (*rest.Config, error) {
	if len(s.Kubeconfig) == 0 {
		return n.Cluster, nil
	}
	hub, err := lock.ParseKubeconfig(s.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("%s.kubeconfigSecretRef: the key %w", field, err)
	}
	return hub, nil
}
