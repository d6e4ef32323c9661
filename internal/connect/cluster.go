package connect

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/store"
)

// ClusterOptions say how a command reaches the backends.
type ClusterOptions struct {
	Timing store.Timing
	// The URLs replace those in the configs, which may work only inside the cluster.
	RulerURL, RulesURL, AlertmanagerURL, GrafanaURL string
	// Locks is for a command that writes. Others never touch the lock.
	Locks bool
}

// A Cluster is one cluster as a command sees it, and the stores opened through it so
// far. Configs that name one tenant share its store.
type Cluster struct {
	kube   client.Reader
	opener Opener
	opts   ClusterOptions
	stores map[backend.Identity]anyStore
}

// Dial gives the cluster of a kubeconfig. It makes no request.
func Dial(config *rest.Config, o ClusterOptions) (*Cluster, error) {
	scheme := runtime.NewScheme()
	if err := cmp.Or(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	kube, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster: %w", err)
	}
	return NewCluster(kube, Network{config}, o), nil
}

// NewCluster gives the cluster that a client reads.
func NewCluster(kube client.Reader, opener Opener, o ClusterOptions) *Cluster {
	return &Cluster{kube: kube, opener: opener, opts: o, stores: map[backend.Identity]anyStore{}}
}

// Rules gives the store of a config's ruler.
func (c *Cluster) Rules(ctx context.Context, cfg Config) (*store.Rules, error) {
	s, err := c.open(ctx, cfg, "")
	return s.rules, err
}

// Tree gives the store of one of a config's routing backends.
func (c *Cluster) Tree(ctx context.Context, cfg Config, b v1alpha1.Backend) (*store.Tree, error) {
	s, err := c.open(ctx, cfg, b)
	return s.tree, err
}

func (c *Cluster) open(ctx context.Context, cfg Config, b v1alpha1.Backend) (anyStore, error) {
	id := cfg.Identity(b)
	if known, ok := c.stores[id]; ok {
		return known, nil
	}
	s, err := cfg.load(ctx, b, c.opts.Locks)
	if err == nil {
		s.Server.URL = cmp.Or(map[v1alpha1.Backend]string{
			"":                           c.opts.RulerURL,
			v1alpha1.BackendAlertmanager: c.opts.AlertmanagerURL,
			v1alpha1.BackendGrafana:      c.opts.GrafanaURL,
		}[b], s.Server.URL)
		s.Server.RulesURL = cmp.Or(c.opts.RulesURL, s.Server.RulesURL)
		var opened anyStore
		if opened, err = s.open(c.opener, b, store.Options{Timing: c.opts.Timing, Identity: id}); err == nil {
			c.stores[id] = opened
			return opened, nil
		}
	}
	return anyStore{}, fmt.Errorf("provider config %q: %w", cfg.Name, err)
}

// Redirected reports whether a URL stands in for the configs' own. Any config
// that is opened then sends its credentials there.
func (c *Cluster) Redirected() bool {
	return c.opts.RulerURL+c.opts.RulesURL+c.opts.AlertmanagerURL+c.opts.GrafanaURL != ""
}

// Close closes the backends.
func (c *Cluster) Close() {
	for _, s := range c.stores {
		s.close()
	}
}

// Objects lists the managed resources of a namespace, or of all for "". A kind
// that is not activated has none.
func (c *Cluster) Objects(ctx context.Context, namespace string) ([]desired.Object, error) {
	var out []desired.Object
	for _, kind := range kinds.All() {
		list := kind.NewList()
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
	cfg, err := readConfig(ctx, c.kube, o)
	switch {
	case kerrors.IsNotFound(err):
		return Config{}, fmt.Errorf(
			"the cluster has no %s %q; create it, or correct providerConfigRef", ref.Kind, ref.Name)
	case err != nil:
		return Config{}, unreadable(err)
	}
	return NewConfig(cfg, c.Secret), nil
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
		out = append(out, NewConfig(&shared.Items[i], c.Secret))
	}
	for i := range local.Items {
		out = append(out, NewConfig(&local.Items[i], c.Secret))
	}
	return out, partial, nil
}

func unreadable(err error) error {
	if apimeta.IsNoMatchError(err) {
		return fmt.Errorf("provider-slo is not installed in this cluster (%w); check --context", err)
	}
	return fmt.Errorf("cannot read the provider configs: %w", err)
}
