package desired

import (
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Notified gives the routing backend that a config's ruler sends its alerts to.
// If that is none of the config's, whyNot says so.
func Notified(cfg *v1alpha1.ProviderConfigSpec) (b v1alpha1.Backend, whyNot string) {
	switch grafanaRules, am := RulerCapabilities(cfg).BuiltIntoGrafana, cfg.Alertmanager; {
	case grafanaRules && cfg.Grafana == nil:
		return "", "Grafana's rules notify through its own tree; set spec.grafana in the provider config"
	case grafanaRules:
		return v1alpha1.BackendGrafana, ""
	case am == nil:
		return "", "this ruler notifies its own Alertmanager, never Grafana's tree; " +
			"set spec.alertmanager in the provider config, or use flavor: Grafana"
	case am.Tenant != "" && cfg.Ruler.Tenant != "" && am.Tenant != cfg.Ruler.Tenant:
		return "", fmt.Sprintf(
			"the ruler notifies the Alertmanager of its own tenant, %q, and not that of %q; "+
				"use a provider config with one tenant for both", cfg.Ruler.Tenant, am.Tenant)
	}
	return v1alpha1.BackendAlertmanager, ""
}

// AlertLabels gives the labels that one of an SLO's alerts is known to have.
func AlertLabels(alert rules.Rule, loc Location, cfg *v1alpha1.ProviderConfigSpec) map[string]string {
	labels := map[string]string{model.AlertNameLabel: alert.Alert}
	if loc.Cluster.Name != "" {
		labels[loc.Cluster.Label] = loc.Cluster.Name
	}
	if name := RulerCapabilities(cfg).NamespaceLabel; name != "" {
		labels[name] = loc.Address.Namespace
	}
	if name := RulerCapabilities(cfg).GroupLabel; name != "" {
		labels[name] = loc.Address.Group
	}
	for name, template := range alert.Labels {
		labels[name] = strings.ReplaceAll(template, rules.Literal("{{"), "{{")
	}
	return labels
}

// SilentIntegrations lists the types of integration that the config's Alertmanager would
// store and never send. Only the ruler beside it tells which kind of server it is.
func SilentIntegrations(cfg *v1alpha1.ProviderConfigSpec) []string {
	if cfg.Ruler.URL == "" || cfg.Alertmanager == nil || cfg.Alertmanager.ConfigSecret != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(RulerCapabilities(cfg).SilentIntegrations), func(name string) bool {
		return slices.Contains(cfg.Alertmanager.ExtraIntegrations, name)
	})
}
