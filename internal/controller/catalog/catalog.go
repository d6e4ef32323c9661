// Package catalog answers questions about the objects in the controllers'
// cache: what a reference leads to, and who refers to an object, a provider
// config or a Secret.
package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
)

// index is the one index on every kind. Its values start with what they are.
const index = "provider-slo"

// A Cache is the part of the controllers' cache that a Catalog needs.
type Cache interface {
	client.Reader
	client.FieldIndexer
}

// A Catalog reads the cache. Its results are the cache's own: do not modify them.
type Catalog struct {
	cache Cache

	mu      sync.Mutex
	indexed map[string]bool
}

// New returns a Catalog. A kind that is not active has no objects in it.
func New(c Cache) *Catalog { return &Catalog{cache: c, indexed: map[string]bool{}} }

func indexValues(obj client.Object) []string {
	o, ok := obj.(desired.Object)
	if !ok {
		return nil
	}
	values := []string{"name " + o.GetName(), "external " + desired.ExternalName(o)}
	if ref := o.GetProviderConfigReference(); ref != nil {
		values = append(values, "config "+ref.Kind+"/"+ref.Name)
	}
	for _, l := range o.Links() {
		values = append(values, "names "+l.Kind+"/"+cmp.Or(l.Name, l.Default))
		if l.Ref != nil {
			values = append(values, "refers "+l.Kind+"/"+l.Ref.Name)
		}
		if l.Selector != nil {
			values = append(values, "selects "+l.Kind)
		}
	}
	for _, name := range kinds.Of(o).Secrets(o) {
		values = append(values, "secret "+name)
	}
	return values
}

// list gives the objects of a kind that have any of the index values, or all
// if there is none.
func (c *Catalog) list(ctx context.Context, kind, namespace string, values ...string) ([]desired.Object, error) {
	if active, err := c.active(ctx, kind); !active {
		return nil, err
	}
	filters := []client.ListOption{client.MatchingLabels{}}
	if len(values) > 0 {
		filters = nil
	}
	for _, v := range values {
		filters = append(filters, client.MatchingFields{index: v})
	}
	var out []desired.Object
	seen := map[types.UID]bool{}
	for _, filter := range filters {
		list := kinds.Named(kind).NewList()
		if err := c.cache.List(ctx, list, client.InNamespace(namespace), filter,
			client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("cannot list %ss: %w", kind, err)
		}
		for _, item := range list.GetItems() {
			if o, ok := item.(desired.Object); ok && !seen[o.GetUID()] {
				seen[o.GetUID()] = true
				out = append(out, o)
			}
		}
	}
	return out, nil
}

// Find implements desired.Catalog.
func (c *Catalog) Find(ctx context.Context, q desired.Query) ([]desired.Object, error) {
	switch {
	case q.Name != "":
		return c.list(ctx, q.Kind, q.Namespace, "name "+q.Name)
	case q.ExternalName != "":
		return c.list(ctx, q.Kind, q.Namespace, "external "+q.ExternalName)
	default:
		return c.list(ctx, q.Kind, q.Namespace)
	}
}

// MayUse lists the objects of a kind whose references could lead to the target.
func (c *Catalog) MayUse(ctx context.Context, kind string, target desired.Object) ([]desired.Object, error) {
	if !slices.Contains(kinds.Named(kind).Uses, target.KindName()) {
		return nil, nil
	}
	return c.list(ctx, kind, target.GetNamespace(),
		"refers "+desired.ID(target), "names "+target.KindName()+"/"+desired.ExternalName(target),
		"selects "+target.KindName())
}

// Users lists the objects whose references lead to the target, as sorted IDs.
func (c *Catalog) Users(ctx context.Context, target desired.Object) ([]string, error) {
	var out []string
	for _, kind := range kinds.All() {
		candidates, err := c.MayUse(ctx, kind.Name, target)
		if err != nil {
			return nil, err
		}
		for _, user := range candidates {
			// A user with one broken reference still uses what the others lead to.
			links, _ := desired.Resolve(ctx, c, user)
			if slices.ContainsFunc(links.Uses(), func(o desired.Object) bool { return o.GetUID() == target.GetUID() }) {
				out = append(out, desired.ID(user))
			}
		}
	}
	slices.Sort(out)
	return out, nil
}

// WithConfig lists the objects of a kind that use the config.
func (c *Catalog) WithConfig(ctx context.Context, kind string, cfg client.Object) ([]desired.Object, error) {
	configKind := v1alpha1.ProviderConfigKind
	if cfg.GetNamespace() == "" {
		configKind = v1alpha1.ClusterProviderConfigKind
	}
	return c.list(ctx, kind, cfg.GetNamespace(), "config "+configKind+"/"+cfg.GetName())
}

// WithSecret lists the objects of a kind that refer to the Secret, or whose
// config does.
func (c *Catalog) WithSecret(ctx context.Context, kind string, secret client.Object) ([]desired.Object, error) {
	var shared v1alpha1.ClusterProviderConfigList
	var local v1alpha1.ProviderConfigList
	if err := cmp.Or(
		c.cache.List(ctx, &shared, client.UnsafeDisableDeepCopy),
		c.cache.List(ctx, &local, client.InNamespace(secret.GetNamespace()), client.UnsafeDisableDeepCopy),
	); err != nil {
		return nil, fmt.Errorf("cannot list provider configs: %w", err)
	}
	var configs []v1alpha1.Config
	for i := range shared.Items {
		configs = append(configs, &shared.Items[i])
	}
	for i := range local.Items {
		configs = append(configs, &local.Items[i])
	}

	out, err := c.list(ctx, kind, secret.GetNamespace(), "secret "+secret.GetName())
	if err != nil {
		return nil, err
	}
	for _, cfg := range configs {
		if !slices.ContainsFunc(cfg.Settings().Secrets(), func(ref v1alpha1.SecretRef) bool {
			return ref.Name == secret.GetName() && cmp.Or(ref.Namespace, cfg.GetNamespace()) == secret.GetNamespace()
		}) {
			continue
		}
		users, err := c.WithConfig(ctx, kind, cfg)
		if err != nil {
			return nil, err
		}
		out = append(out, users...)
	}
	return out, nil
}
