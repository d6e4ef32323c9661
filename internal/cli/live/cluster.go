// Package live reads a cluster's objects, and reaches the backends of its
// provider configs as the provider does.
package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/desired"
)

// Options say how to reach the backends.
type Options struct {
	Timing turn.Timing
	// The URLs replace those in the configs, which may work only inside the cluster.
	RulerURL, AlertmanagerURL, GrafanaURL string
	// Locks is for a command that writes. Others never touch the lock.
	Locks bool
}

// A Cluster is one cluster, and the backends opened through it so far.
type Cluster struct {
	kube   client.Reader
	scheme *runtime.Scheme
	rest   *rest.Config
	opts   Options

	rulers map[string]*Ruler
	trees  map[string]*Tree
}

// Connect makes no request.
func Connect(config *rest.Config, o Options) (*Cluster, error) {
	scheme := runtime.NewScheme()
	if err := cmp.Or(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return &Cluster{kube: kube, scheme: scheme, rest: config, opts: o, rulers: map[string]*Ruler{}, trees: map[string]*Tree{}}, nil
}

// Redirected reports whether a URL stands in for the configs' own. Any config
// that is opened then sends its credentials there.
func (c *Cluster) Redirected() bool {
	return c.opts.RulerURL+c.opts.AlertmanagerURL+c.opts.GrafanaURL != ""
}

// Close closes the backends.
func (c *Cluster) Close() {
	for _, r := range c.rulers {
		r.Client.Close()
		r.Tenant.Close()
	}
	for _, t := range c.trees {
		t.Store.Close()
		t.Notifier.Close()
	}
}

// Objects lists the managed resources of a namespace, or of all for "". A kind
// that is not activated has none.
func (c *Cluster) Objects(ctx context.Context, namespace string) ([]desired.Object, error) {
	var out []desired.Object
	for _, kind := range slices.Sorted(maps.Keys(c.scheme.KnownTypes(v1alpha1.GroupVersion))) {
		empty, _ := c.scheme.New(v1alpha1.GroupVersion.WithKind(kind)) // The scheme has just named it.
		list, ok := empty.(resource.ManagedList)
		if !ok {
			continue
		}
		if err := c.kube.List(ctx, list, client.InNamespace(namespace)); err != nil && !apimeta.IsNoMatchError(err) {
			return nil, fmt.Errorf("cannot list the cluster's objects: %w", err)
		}
		for _, item := range list.GetItems() {
			if o, ok := item.(desired.Object); ok {
				o.GetObjectKind().SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(o.KindName()))
				out = append(out, o)
			}
		}
	}
	return out, nil
}

// Secret implements desired.SecretReader.
func (c *Cluster) Secret(ctx context.Context, name types.NamespacedName) (*corev1.Secret, error) {
	secret := &corev1.Secret{}
	return secret, c.kube.Get(ctx, name, secret)
}

// Config reads the config that an object uses.
func (c *Cluster) Config(ctx context.Context, o desired.Object) (Config, error) {
	ref := o.GetProviderConfigReference()
	var cfg v1alpha1.Config = &v1alpha1.ClusterProviderConfig{}
	key := types.NamespacedName{Name: ref.Name}
	if ref.Kind == v1alpha1.ProviderConfigKind {
		cfg, key.Namespace = &v1alpha1.ProviderConfig{}, o.GetNamespace()
	}
	switch err := c.kube.Get(ctx, key, cfg); {
	case kerrors.IsNotFound(err):
		return Config{}, fmt.Errorf("the cluster has no %s %q; create it, or correct providerConfigRef", ref.Kind, ref.Name)
	case err != nil:
		return Config{}, unreadable(err)
	}
	return c.Use(cfg, c.Secret), nil
}

// Configs lists the ClusterProviderConfigs, and the ProviderConfigs of a
// namespace, or of all for "". partial is set for a team that may see only its own.
func (c *Cluster) Configs(ctx context.Context, namespace string) (out []Config, partial bool, err error) {
	var shared v1alpha1.ClusterProviderConfigList
	var local v1alpha1.ProviderConfigList
	sharedErr := c.kube.List(ctx, &shared)
	if partial = kerrors.IsForbidden(sharedErr); sharedErr != nil && !partial {
		return nil, false, unreadable(sharedErr)
	}
	if err := c.kube.List(ctx, &local, client.InNamespace(namespace)); err != nil || partial && len(local.Items) == 0 {
		return nil, false, unreadable(cmp.Or(err, sharedErr))
	}
	for i := range shared.Items {
		out = append(out, c.Use(&shared.Items[i], c.Secret))
	}
	for i := range local.Items {
		out = append(out, c.Use(&local.Items[i], c.Secret))
	}
	return out, partial, nil
}

func unreadable(err error) error {
	if apimeta.IsNoMatchError(err) {
		return fmt.Errorf("provider-slo is not installed in this cluster (%w); check --context", err)
	}
	return fmt.Errorf("cannot read the provider configs: %w", err)
}
