package convert

import (
	"cmp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/slo"
)

type slothChain struct {
	OverridePrevious bool `yaml:"overridePrevious"`
	Chain            []struct {
		ID       string    `yaml:"id"`
		Priority int       `yaml:"priority"`
		Config   yaml.Node `yaml:"config"`
	} `yaml:"chain"`
}

// slothChains applies the service's chain, and then the SLO's own.
func (u unitBuilder) slothChains(o *v1alpha1.ServiceLevelObjective, sharedPath string) {
	var shared, own slothChain
	ofService, ofSLO := u.from(u.doc, sharedPath), u.in("plugins")
	if !ofSLO.decode(&own, input.Warning) || !own.OverridePrevious && !ofService.decode(&shared, input.Warning) {
		return
	}
	sharedAlerts, ownAlerts := ofService.slothPlugins(shared, o), ofSLO.slothPlugins(own, o)
	// Sloth's default chain has the alerts, and only an override drops it.
	if (shared.OverridePrevious || own.OverridePrevious) && !sharedAlerts && !ownAlerts {
		u.warn("alerting", "has no effect, since overridePrevious leaves no alert_rules plugin, so the alerts are "+
			"disabled as in Sloth")
		off := v1alpha1.BurnTier{Tier: v1alpha1.Tier{Disabled: true}}
		o.ForProvider.Alerting.Page, o.ForProvider.Alerting.Ticket = off, off
	}
}

// slothPlugins applies the plugins that come with Sloth, and reports whether one of them writes
// the alerts. Any other plugin is Go code that cannot be converted.
func (u unitBuilder) slothPlugins(in slothChain, o *v1alpha1.ServiceLevelObjective) (alerts bool) {
	for i, plugin := range in.Chain {
		at := u.in(input.Index("chain", i))
		switch strings.TrimSuffix(strings.TrimPrefix(plugin.ID, "sloth.dev/"), "/v1") {
		case "core/alert_rules":
			alerts = true
		case "core/validate", "core/sli_rules", "core/metadata_rules", "core/noop", "core/debug":
			at.warn("id", "%s only steers Sloth itself, and is left out", plugin.ID)
		case "contrib/info_labels", "contrib/remove_labels":
			at.warn("id",
				"%s changes the labels of Sloth's own series, and is left out; alerts keep all of the SLO's labels",
				plugin.ID)
		case "contrib/denominator_corrected_rules":
			at.failUnlessLossy("id", "%s scales the burn rate by traffic, which has no counterpart; "+
				"set alerting.minErrors for quiet hours", plugin.ID)
		case "contrib/validate_victoria_metrics":
			at.warn("id", "%s allows MetricsQL, and the ruler takes PromQL only", plugin.ID)
		case "contrib/rule_intervals":
			at.in("config.interval").slothInterval(o)
		case "contrib/error_budget_exhausted_alert":
			at.in("config").slothExhausted(o)
		default:
			at.failUnlessLossy("id",
				"the SLO plugin %q is Go code that only Sloth runs; make its changes in the manifest by hand",
				plugin.ID)
		}
	}
	return alerts
}

func (u unitBuilder) slothInterval(o *v1alpha1.ServiceLevelObjective) {
	var in struct {
		Default  string `yaml:"default"`
		SLIError string `yaml:"sliError"`
		Metadata string `yaml:"metadata"`
		Alert    string `yaml:"alert"`
	}
	if !u.decode(&in, input.Warning) {
		return
	}
	wanted := u.duration("default", cmp.Or(in.Alert, in.Default))
	// With a longer interval, the five-minute rates would leave gaps and miss errors.
	interval := min(wanted, 4*time.Minute)
	if interval != wanted || in.SLIError != "" || in.Metadata != "" {
		u.warn("", "becomes one interval of %s for all of the SLO's rules", durationOf(interval))
	}
	u.addGroup(o, v1alpha1.RuleGroupParameters{Interval: durationOf(interval)})
}

func (u unitBuilder) slothExhausted(o *v1alpha1.ServiceLevelObjective) {
	var in struct {
		Threshold      float64           `yaml:"threshold"`
		For            string            `yaml:"for"`
		Annotations    map[string]string `yaml:"annotations"`
		AlertName      string            `yaml:"alert_name"`
		SelectorLabels map[string]string `yaml:"selector_labels"`
		AlertLabels    map[string]string `yaml:"alert_labels"`
	}
	if !u.decode(&in, input.Warning) {
		return
	}
	if in.Threshold != 0 || len(in.SelectorLabels) > 0 ||
		cmp.Or(in.AlertName, slo.ExhaustedAlert) != slo.ExhaustedAlert {
		u.failUnlessLossy("", "sets threshold, selector_labels or alert_name, and here the alert is always %s at a "+
			"budget of 0; write it as a rule of a RuleGroup", slo.ExhaustedAlert)
	}
	if in.For != "" {
		u.warn("for", "is left out; the alert fires as soon as the budget is spent")
	}
	o.ForProvider.Alerting.Exhausted = &v1alpha1.Tier{Labels: in.AlertLabels, Annotations: in.Annotations}
}
