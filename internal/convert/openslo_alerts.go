package convert

import (
	"cmp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

type openPolicy struct {
	Description         string      `yaml:"description"`
	AlertWhenBreaching  bool        `yaml:"alertWhenBreaching"`
	AlertWhenResolved   bool        `yaml:"alertWhenResolved"`
	AlertWhenNoData     bool        `yaml:"alertWhenNoData"`
	Conditions          []yaml.Node `yaml:"conditions"`
	NotificationTargets []yaml.Node `yaml:"notificationTargets"`
}

type openCondition struct {
	Description string `yaml:"description"`
	Severity    string `yaml:"severity"`
	Condition   struct {
		Kind           string  `yaml:"kind"`
		Op             string  `yaml:"op"`
		Threshold      float64 `yaml:"threshold"`
		LookbackWindow string  `yaml:"lookbackWindow"`
		AlertAfter     string  `yaml:"alertAfter"`
	} `yaml:"condition"`
}

// specOf gives the spec of a list's entry. That is either in the entry, or in the document that
// the entry refers to.
func (u unitBuilder) specOf(kind, refField string) (unitBuilder, bool) {
	name := cmp.Or(u.doc.Text(u.path), u.doc.Text(u.path+"."+refField))
	if name == "" {
		return u.in("spec"), true
	}
	d, ok := u.useOne(refField, u.named(kind, name))
	if !ok {
		u.failUnlessLossy(refField,
			"names the %s %q, which is not in the input, or is in another namespace; add its file", kind, name)
	}
	return u.from(d, "spec"), ok
}

func (u unitBuilder) openAlerts(policies int, p *v1alpha1.SLOParameters, window time.Duration) {
	p.Alerting.Absent.Disabled = true
	var burns []burnWithSeverity
	for i := range policies {
		var policy openPolicy
		at, ok := u.in(input.Index("alertPolicies", i)).specOf("AlertPolicy", "alertPolicyRef")
		if !ok || !at.decode(&policy, input.Warning) {
			continue
		}
		if policy.AlertWhenNoData {
			p.Alerting.Absent.Disabled = false
		}
		if len(policy.NotificationTargets) > 0 || policy.AlertWhenResolved {
			at.warn("notificationTargets", "names no address, so it is left out, as is alertWhenResolved; "+
				"send the alert on with a NotificationRoute and a ContactPoint")
		}
		for j := 0; j < len(policy.Conditions) && policy.AlertWhenBreaching; j++ {
			if condition, ok := at.in(input.Index("conditions", j)).specOf("AlertCondition", "conditionRef"); ok {
				burns = append(burns, condition.openBurn()...)
			}
		}
	}
	slices.SortStableFunc(burns, func(a, b burnWithSeverity) int { return cmp.Compare(b.factor, a.factor) })
	p.Alerting.Page, p.Alerting.Ticket = u.tiers("alertPolicies", burns, *p.Target, window)
}

func (u unitBuilder) openBurn() []burnWithSeverity {
	var in openCondition
	if !u.decode(&in, input.Warning) {
		return nil
	}
	c := in.Condition
	if cmp.Or(c.Kind, "burnrate") != "burnrate" || !slices.Contains([]string{"", "gt", "gte"}, c.Op) {
		u.failUnlessLossy("condition",
			"only a burn rate above a threshold has a counterpart; use kind: burnrate with op: gt")
		return nil
	}
	long := u.duration("condition.lookbackWindow", c.LookbackWindow)
	short := max(long/12, shortestWindow)
	if c.AlertAfter != "" {
		u.warn("condition.alertAfter",
			"is left out; instead the alert fires only while the burn also goes on over the last %s",
			durationOf(short.Round(time.Minute)))
	}
	return []burnWithSeverity{{burn{short, long, c.Threshold}, cmp.Or(in.Severity, "critical")}}
}

// oskoAlerts applies the annotation by which OSKO adds alerts.
func (u unitBuilder) oskoAlerts(in openMetadata, p *v1alpha1.SLOParameters, window time.Duration) {
	if in.Annotations["osko.dev/magicAlerting"] == "true" {
		u.failUnlessLossy("osko.dev/magicAlerting", "gives four alerts with names and severities of OSKO's own, and "+
			"they become ErrorBudgetBurn with severity critical or warning; "+
			"change the routes and remove the annotation")
		p.Alerting.Page, p.Alerting.Ticket = u.tiers("osko.dev/magicAlerting", []burnWithSeverity{
			{burn{5 * time.Minute, time.Hour, 14.4}, "critical"},
			{burn{30 * time.Minute, 6 * time.Hour, 6}, "critical"},
			{burn{2 * time.Hour, 24 * time.Hour, 3}, "warning"}, {burn{6 * time.Hour, 72 * time.Hour, 1}, "warning"},
		}, *p.Target, window)
		p.Alerting.Labels = map[string]string{"slo_name": in.Name}
	}
}

// oskoGroup applies the annotation by which OSKO names the tenants to read.
func (u unitBuilder) oskoGroup(in openMetadata, o *v1alpha1.ServiceLevelObjective) {
	ref := in.Annotations["osko.dev/datasourceRef"]
	if ref == "" {
		return
	}
	d, ok := u.useOne("osko.dev/datasourceRef", u.named("DataSource", ref))
	if !ok {
		u.warn("osko.dev/datasourceRef", "names a Datasource that is not in the input, or is in another namespace; "+
			"if it has sourceTenants, add its file")
		return
	}
	details := u.from(d, "spec.connectionDetails")
	details.warn("", "the address and targetTenant belong in the provider config's spec.ruler, and are left out")
	var tenants []string
	if details.in("sourceTenants").decode(&tenants, input.Error) && len(tenants) > 0 {
		details.addGroup(o, v1alpha1.RuleGroupParameters{SourceTenants: tenants})
	}
}
