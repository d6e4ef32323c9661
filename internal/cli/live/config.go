package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/notifier"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/lock"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/settings"
)

// A Config is a provider config, and the way to its backends. Configs that
// name one backend share its connection.
type Config struct {
	Name string
	Spec *v1alpha1.ProviderConfigSpec

	cluster *Cluster
	loader  settings.Loader
}

// Use takes a config that need not be in the cluster.
func (c *Cluster) Use(cfg v1alpha1.Config, secrets desired.SecretReader) Config {
	return Config{Name: cfg.GetName(), Spec: cfg.Settings(), cluster: c, loader: settings.Loader{Secret: secrets, ConfinedTo: cfg.GetNamespace()}}
}

// A Ruler is one tenant's rules and series.
type Ruler struct {
	// Name is for people.
	Name   string
	Client *mimir.Client
	Tenant *rulestore.Tenant
}

// Addresses lists the groups' addresses, by namespace and then by name.
func Addresses(groups map[rules.Address]rules.Group) []rules.Address {
	return slices.SortedFunc(maps.Keys(groups), func(a, b rules.Address) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Group, b.Group))
	})
}

// A Tree is one tenant's or organisation's routing.
type Tree struct {
	Name     string
	Store    *treestore.Store
	Notifier *notifier.Client
}

func name(kind, url, tenant string, org int64) string {
	switch name := kind + " at " + strings.TrimRight(url, "/"); {
	case tenant != "":
		return name + ", tenant " + tenant
	case org != 0:
		return fmt.Sprintf("%s, organisation %d", name, org)
	default:
		return name
	}
}

// identity tells backends apart. Without a tenant, the credentials choose one.
func identity(name, tenant string, secret *v1alpha1.SecretKeyRef, namespace string) string {
	if tenant != "" || secret == nil {
		return name
	}
	return fmt.Sprint(name, namespace, *secret)
}

func (c Config) failed(err error) error { return fmt.Errorf("provider config %q: %w", c.Name, err) }

func (c Config) locker(ctx context.Context) (lock.Locker, error) {
	var s settings.Lock
	var err error
	if c.cluster.opts.Locks {
		if s, err = c.loader.Lock(ctx, c.Spec); err != nil {
			return nil, err
		}
	}
	return s.Open(c.cluster.rest, c.cluster.opts.Timing)
}

// Ruler opens the config's ruler.
func (c Config) Ruler(ctx context.Context) (*Ruler, error) {
	s, err := c.loader.Ruler(ctx, c.Spec)
	if err != nil {
		return nil, c.failed(err)
	}
	var org int64
	if s.Ruler.Grafana != nil {
		org = s.Ruler.Grafana.OrgID
	}
	r := &Ruler{Name: name("ruler", s.Ruler.URL, s.Ruler.Tenant, org)}
	id := identity(r.Name, s.Ruler.Tenant, c.Spec.Ruler.Credentials.Key(), c.loader.ConfinedTo)
	if known := c.cluster.rulers[id]; known != nil {
		return known, nil
	}
	s.Ruler.URL = cmp.Or(c.cluster.opts.RulerURL, s.Ruler.URL)
	if r.Client, err = mimir.New(s.Ruler); err != nil {
		return nil, c.failed(err)
	}
	locker, err := c.locker(ctx)
	if err == nil {
		r.Tenant, err = s.Open(c.cluster.opts.Timing, locker)
	}
	if err != nil {
		return nil, c.failed(err)
	}
	c.cluster.rulers[id] = r
	return r, nil
}

// Backends lists the routing backends that the config has.
func (c Config) Backends() []v1alpha1.Backend {
	var out []v1alpha1.Backend
	if c.Spec.Alertmanager != nil {
		out = append(out, v1alpha1.BackendAlertmanager)
	}
	if c.Spec.Grafana != nil {
		out = append(out, v1alpha1.BackendGrafana)
	}
	return out
}

// Tree opens one of the config's routing backends.
func (c Config) Tree(ctx context.Context, b v1alpha1.Backend) (*Tree, error) {
	server, err := c.loader.Tree(ctx, c.Spec, b)
	if err != nil {
		return nil, c.failed(err)
	}
	t := &Tree{Name: name(string(b), server.URL, server.Tenant, server.OrgID)}
	var access v1alpha1.Access
	if b == v1alpha1.BackendGrafana {
		access, server.URL = c.Spec.Grafana.Access, cmp.Or(c.cluster.opts.GrafanaURL, server.URL)
	} else {
		access, server.URL = c.Spec.Alertmanager.Access, cmp.Or(c.cluster.opts.AlertmanagerURL, server.URL)
	}
	id := identity(t.Name, server.Tenant, access.Credentials.Key(), c.loader.ConfinedTo)
	if known := c.cluster.trees[id]; known != nil {
		return known, nil
	}
	if t.Notifier, err = notifier.New(server); err != nil {
		return nil, c.failed(err)
	}
	locker, err := c.locker(ctx)
	if err == nil {
		t.Store, err = treestore.Open(server, treestore.Options{Timing: c.cluster.opts.Timing, Locker: locker})
	}
	if err != nil {
		return nil, c.failed(err)
	}
	c.cluster.trees[id] = t
	return t, nil
}
