package desired

import (
	"cmp"
	"context"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

const externalNameField = "metadata.annotations.crossplane.io/external-name"

// A Location is where an object's rules go, and under what identity.
type Location struct {
	// Address has no Group for a RuleNamespace.
	Address rules.Address
	Key     ownership.Key
	Cluster slo.Cluster
	// DataSource is what Grafana runs the rules on.
	DataSource string
}

// Allows reports whether the object's management policies include the action.
func Allows(o Object, action xpv2.ManagementAction) bool {
	policies := o.GetManagementPolicies()
	return slices.Contains(policies, xpv2.ManagementActionAll) || slices.Contains(policies, action)
}

// Imports reports whether the object only looks at what is there.
func Imports(o Object) bool {
	return !Allows(o, xpv2.ManagementActionCreate) && !Allows(o, xpv2.ManagementActionUpdate)
}

// Holder gives the object's identity in ownership marks.
func Holder(o Object, cluster string) ownership.Holder {
	return ownership.Holder{
		Cluster: cluster,
		Object:  ownership.Object{Kind: o.KindName(), Namespace: o.GetNamespace(), Name: ExternalName(o)},
		UID:     ownership.Hash(string(o.GetUID())),
		Created: o.GetCreationTimestamp().Unix(),
	}
}

// Fleet says how a config's rules tell clusters apart, and names none.
func Fleet(cfg *v1alpha1.ProviderConfigSpec) slo.Cluster {
	label := *cmp.Or(cfg.Cluster.Label, new("cluster"))
	return slo.Cluster{Label: cmp.Or(label, "cluster"), Filter: label != ""}
}

// Locate works out an object's address.
func Locate(ctx context.Context, c Catalog, o Object, links Links, cfg *v1alpha1.ProviderConfigSpec) (Location, error) {
	name := ExternalName(o)
	loc := Location{Key: ownership.Key{Kind: o.KindName(), Name: o.GetNamespace() + "/" + name}}
	loc.Address.Namespace = links.namespace.name
	groupField, namespaceField := externalNameField, ForProvider+".namespace"

	var scope v1alpha1.Scope
	switch o := o.(type) {
	case *v1alpha1.ServiceLevelObjective:
		scope, groupField = o.ForProvider.Scope, ForProvider+".group"
		loc.Key = ownership.Key{Kind: "SLO", Name: name}
		loc.Address.Group = links.group.name
		if group := links.group.object; group != nil && loc.Address.Namespace == "" {
			inherited, err := Resolve(ctx, c, group)
			if err != nil {
				return Location{}, problem.Missing(groupField, "%s has no namespace yet: %v", ID(group), err)
			}
			loc.Address.Namespace = inherited.namespace.name
		}
	case *v1alpha1.RuleGroup:
		scope, loc.Address.Group = o.ForProvider.Scope, name
	case *v1alpha1.RuleNamespace:
		scope, loc.Address.Namespace, namespaceField = o.ForProvider.Scope, name, externalNameField
	}

	if loc.Cluster = Fleet(cfg); scope == v1alpha1.ScopeCluster {
		loc.Cluster.Name, loc.Key.Cluster = cfg.Cluster.Name, cfg.Cluster.Name
	}

	if o.KindName() != v1alpha1.RuleNamespaceKind {
		if err := rules.ValidateName(groupField, loc.Address.Group); err != nil {
			return Location{}, err
		}
	}
	pattern := cfg.Ruler.DefaultNamespace
	if cfg.Ruler.Flavor == v1alpha1.FlavorGrafana {
		// A group holds one share there, so each cluster's copy needs a folder of its own.
		pattern, loc.DataSource = cmp.Or(pattern, "${cluster}"), cfg.Ruler.DataSourceUID
	}
	fallback := strings.NewReplacer(
		"${cluster}", cmp.Or(loc.Cluster.Name, "fleet"), "${namespace}", o.GetNamespace(), "${group}", loc.Address.Group,
	).Replace(pattern)
	loc.Address.Namespace = cmp.Or(loc.Address.Namespace, fallback, loc.Address.Group)
	if drivers.Ruler(string(cfg.Ruler.Flavor)).Capabilities.NamespaceIsFileName {
		if err := rules.ValidateFileName(namespaceField, loc.Address.Namespace); err != nil {
			return loc, err
		}
	}
	return loc, rules.ValidateName(namespaceField, loc.Address.Namespace)
}
