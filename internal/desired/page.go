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
	switch grafanaRules, am := cfg.Ruler.Flavor == v1alpha1.FlavorGrafana, cfg.Alertmanager; {
	case grafanaRules && cfg.Grafana == nil:
		return "", "Grafana's rules notify through its own tree; set spec.grafana in the provider config"
	case grafanaRules:
		return v1alpha1.BackendGrafana, ""
	case am == nil:
		return "", "a Mimir or Cortex ruler notifies its own Alertmanager, never Grafana's tree; set spec.alertmanager in the provider config, or use flavor: Grafana"
	case am.Tenant != "" && cfg.Ruler.Tenant != "" && am.Tenant != cfg.Ruler.Tenant:
		return "", fmt.Sprintf("the ruler notifies the Alertmanager of its own tenant, %q, and not that of %q; use a provider config with one tenant for both", cfg.Ruler.Tenant, am.Tenant)
	}
	return v1alpha1.BackendAlertmanager, ""
}

// PageLabels gives the labels that an SLO's page is known to have before it
// fires, which are all but those of groupBy. They are nil if it has no page.
func PageLabels(o *v1alpha1.ServiceLevelObjective, loc Location, parts []Part, flavor v1alpha1.Flavor) map[string]string {
	if o.ForProvider.Alerting.Page.Disabled || len(parts) == 0 {
		return nil
	}
	// The page is the first of an SLO's alerts.
	all := parts[0].Want.Content.Body.Rules
	return AlertLabels(all[slices.IndexFunc(all, func(r rules.Rule) bool { return r.Alert != "" })], loc, flavor)
}

// AlertLabels gives the labels that one of an SLO's alerts is known to have.
func AlertLabels(alert rules.Rule, loc Location, flavor v1alpha1.Flavor) map[string]string {
	labels := map[string]string{model.AlertNameLabel: alert.Alert}
	if loc.Cluster.Name != "" {
		labels[loc.Cluster.Label] = loc.Cluster.Name
	}
	if flavor == v1alpha1.FlavorGrafana {
		labels["grafana_folder"] = loc.Address.Namespace
	}
	for name, template := range alert.Labels {
		labels[name] = strings.ReplaceAll(template, rules.Literal("{{"), "{{")
	}
	return labels
}
