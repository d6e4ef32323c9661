// Package connect turns a provider config into stores. The provider keeps them in a
// Pool, and kubectl-slo in a Cluster. Both read a config in the same way, so they
// reach the same backends under the same lock.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/store"
)

// A Config is a provider config, with the means to read its Secrets.
type Config struct {
	Name string
	Spec *v1alpha1.ProviderConfigSpec

	secrets desired.SecretReader
	// namespace is a ProviderConfig's, which may read only the Secrets there.
	namespace string
}

// NewConfig takes a config that need not be in a cluster.
func NewConfig(cfg v1alpha1.Config, secrets desired.SecretReader) Config {
	return Config{Name: cfg.GetName(), Spec: cfg.Settings(), secrets: secrets, namespace: cfg.GetNamespace()}
}

// readConfig reads the config that an object uses.
func readConfig(ctx context.Context, kube client.Reader, o resource.ModernManaged) (v1alpha1.Config, error) {
	ref := o.GetProviderConfigReference()
	name := types.NamespacedName{Name: ref.Name}
	var cfg v1alpha1.Config
	switch ref.Kind {
	case v1alpha1.ProviderConfigKind:
		cfg, name.Namespace = &v1alpha1.ProviderConfig{}, o.GetNamespace()
	case v1alpha1.ClusterProviderConfigKind:
		cfg = &v1alpha1.ClusterProviderConfig{}
	default:
		return nil, &problem.ConfigError{Err: fmt.Errorf(
			"spec.providerConfigRef.kind is %q; use ProviderConfig or ClusterProviderConfig", ref.Kind)}
	}
	return cfg, kube.Get(ctx, name, cfg)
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

// Limits gives the ruler's limits as the config states them.
func (c Config) Limits() store.Limits {
	l := c.Spec.Ruler.Limits
	return store.Limits{Groups: l.Groups, NamespaceGroups: l.GroupsByNamespace, Rules: l.RulesPerGroup}
}

// A section is the part of a config that describes one server.
type section struct {
	field    string
	identity backend.Identity
	access   v1alpha1.Access
}

// section gives the section of a routing backend, or that of the ruler for "". Its
// identity has no URL if the config lacks it.
func (c Config) section(b v1alpha1.Backend) section {
	api := cmp.Or(string(b), "ruler")
	var url, tenant string
	var org int64
	var access v1alpha1.Access
	switch r, g, a := c.Spec.Ruler, c.Spec.Grafana, c.Spec.Alertmanager; {
	case b == "":
		if url, tenant, access = r.URL, r.Tenant, r.Access; g != nil &&
			desired.RulerCapabilities(c.Spec).BuiltIntoGrafana {
			org = g.OrgID
		}
	case b == v1alpha1.BackendGrafana && g != nil:
		url, org, access = g.URL, g.OrgID, g.Access
	case b == v1alpha1.BackendAlertmanager && a != nil:
		url, tenant, access = a.URL, a.Tenant, a.Access
	}
	var account string
	if ref := access.Credentials.Key(); ref != nil {
		account = path.Join(cmp.Or(c.namespace, ref.Namespace), ref.Name, ref.Key)
	}
	id := backend.NewIdentity(api, url, tenant, org, account)
	if p, ok := c.place(b); ok {
		id.Objects = path.Join(p.Namespace, p.Secret, p.Key)
	}
	return section{"spec." + strings.ToLower(api), id, access}
}

// Identity says which tenant a routing backend of the config is, or its ruler for "".
func (c Config) Identity(b v1alpha1.Backend) backend.Identity { return c.section(b).identity }

// IdentityOf says which tenant an object is written to. It is zero if that is not known.
func (c Config) IdentityOf(o desired.Object) backend.Identity {
	var b v1alpha1.Backend
	if r, ok := o.(v1alpha1.RoutingResource); ok {
		var err error
		if b, err = desired.Backend(r, c.Spec); err != nil {
			return backend.Identity{}
		}
	}
	return c.Identity(b)
}

// settings are a section of a config, with its Secrets read. They are all that tells
// one store from another.
type settings struct {
	Server backend.Server
	Limits store.Limits
	Lock   Lock
}

// load reads the section of a routing backend, or that of the ruler for "".
func (c Config) load(ctx context.Context, b v1alpha1.Backend, withLock bool) (s settings, err error) {
	section, ruler := c.section(b), c.Spec.Ruler
	s.Server = backend.Server{Identity: section.identity, Driver: string(b)}
	switch {
	case section.identity.URL == "" && b == "":
		return s, errors.New("spec.ruler is not set, and rules need it; add it")
	case section.identity.URL == "":
		return s, fmt.Errorf("%s is not set, and backend: %s needs it; add it", section.field, b)
	case b == "":
		s.Server.Driver, s.Server.DataSource = string(ruler.Flavor), ruler.DataSourceUID
		s.Server.PathPrefix, s.Limits = ruler.PrometheusPrefix, c.Limits()
		s.Server.RulesURL = ruler.RulesURL
	case b == v1alpha1.BackendAlertmanager:
		s.Server.PathPrefix, s.Server.SilentIntegrations = c.Spec.Alertmanager.Prefix,
			desired.SilentIntegrations(c.Spec)
		if c.Spec.Alertmanager.ConfigSecret != nil {
			s.Server.Driver = alertmanager.SecretDriver.Name
		}
	}
	if s.Server.Storage, err = c.storage(ctx, b); err != nil {
		return s, err
	}
	if s.Server.Access, err = c.access(ctx, section.field, section.access); err == nil && withLock {
		s.Lock, err = c.lock(ctx)
	}
	return s, err
}
