package desired

import (
	"cmp"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// ExternalNameField is the path of an object's external name.
const ExternalNameField = "metadata.annotations.crossplane.io/external-name"

// A Place is what an object's spec says about where its rules go.
type Place struct {
	// Key has no cluster yet.
	Key   ownership.Key
	Scope v1alpha1.Scope
	// Address has no Namespace if the default applies.
	Address rules.Address
	// GroupField and NamespaceField are the paths of the fields that give the
	// address. An object with groups of several names has no GroupField.
	GroupField, NamespaceField string
	// Window is copied to the Location.
	Window time.Duration
}

// A Location is where an object's rules go, and under what identity.
type Location struct {
	// Address has no Group for an object with groups of several names.
	Address rules.Address
	Key     ownership.Key
	Cluster slo.Cluster
	// Window is the period of an SLO's budget. It is zero if the object gives none.
	Window time.Duration
}

// NamespacedKey gives the key of an object that only its namesakes can share.
func NamespacedKey(o Object) ownership.Key {
	return ownership.Key{Kind: o.KindName(), Name: o.GetNamespace() + "/" + ExternalName(o)}
}

// RulerCapabilities says what the config's ruler can do.
func RulerCapabilities(cfg *v1alpha1.ProviderConfigSpec) backend.Capabilities {
	return drivers.Ruler(string(cfg.Ruler.Flavor)).Capabilities
}

// Fleet says how a config's rules tell clusters apart, and names none.
func Fleet(cfg *v1alpha1.ProviderConfigSpec) slo.Cluster {
	label := *cmp.Or(cfg.Cluster.Label, new("cluster"))
	return slo.Cluster{Label: cmp.Or(label, "cluster"), Filter: label != ""}
}

// Locate completes a place with the config's cluster and defaults, and checks it.
func Locate(o Object, p Place, cfg *v1alpha1.ProviderConfigSpec) (Location, error) {
	loc := Location{Address: p.Address, Key: p.Key, Cluster: Fleet(cfg), Window: p.Window}
	if p.Scope == v1alpha1.ScopeCluster {
		loc.Cluster.Name, loc.Key.Cluster = cfg.Cluster.Name, cfg.Cluster.Name
	}
	if p.GroupField != "" {
		if err := rules.ValidateName(p.GroupField, loc.Address.Group); err != nil {
			return Location{}, err
		}
	}
	can, pattern := RulerCapabilities(cfg), cfg.Ruler.DefaultNamespace
	if can.OneSharePerGroup {
		// Each cluster's copy of a group then needs a namespace of its own.
		pattern = cmp.Or(pattern, "${cluster}")
	}
	fallback := strings.NewReplacer(
		"${cluster}", cmp.Or(loc.Cluster.Name, "fleet"), "${namespace}", o.GetNamespace(), "${group}",
		loc.Address.Group,
	).Replace(pattern)
	loc.Address.Namespace = cmp.Or(loc.Address.Namespace, fallback, loc.Address.Group)
	if can.NamespaceHasNoSlash && strings.Contains(loc.Address.Namespace, "/") {
		return loc, problem.Invalid(p.NamespaceField, "gives the ruler namespace %q, which this ruler would list "+
			"without the part before the slash; set a namespace or a defaultNamespace without one",
			loc.Address.Namespace)
	}
	if can.NamespaceIsFileName {
		if err := rules.ValidateFileName(p.NamespaceField, loc.Address.Namespace); err != nil {
			return loc, err
		}
	}
	return loc, rules.ValidateName(p.NamespaceField, loc.Address.Namespace)
}

// Backend works out which of its config's routing backends an object is for.
// One that has been written stays where it is when the config gains another.
func Backend(o v1alpha1.RoutingResource, cfg *v1alpha1.ProviderConfigSpec) (v1alpha1.Backend, error) {
	switch named := namedBackend(o); {
	case named != "":
		return named, nil
	case cfg.Grafana != nil && cfg.Alertmanager != nil:
		return "", problem.Invalid(ForProvider+".backend", "is required, since the provider config has both "+
			"grafana and alertmanager; create the object again with Grafana or Alertmanager")
	case cfg.Grafana != nil:
		return v1alpha1.BackendGrafana, nil
	case cfg.Alertmanager != nil:
		return v1alpha1.BackendAlertmanager, nil
	}
	return "", problem.Missing("spec.providerConfigRef",
		"names a config with neither grafana nor alertmanager; add one to it")
}
