package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// An InhibitRule has no name in the backend, so each Kubernetes namespace has its own names.
var _ = registerRouting(routingKind[*v1alpha1.InhibitRule]{
	key: func(o *v1alpha1.InhibitRule, _ *v1alpha1.ProviderConfigSpec) ownership.Key {
		return desired.NamespacedKey(o)
	},
	claim:  claimInhibition,
	advice: confinement,
})

func claimInhibition(
	_ context.Context, o *v1alpha1.InhibitRule, key ownership.Key, in desired.Input,
) (routing.Claim, error) {
	side := func(field string, texts []v1alpha1.Matcher) ([]routing.Matcher, error) {
		if len(texts) == 0 {
			return nil, problem.Invalid(field, `is required; give a matcher such as severity="critical"`)
		}
		return desired.ReadMatchers(field, texts, routing.Dialect(in.Backend))
	}
	p := o.ForProvider
	source, sourceErr := side("sourceMatchers", p.SourceMatchers)
	target, targetErr := side("targetMatchers", p.TargetMatchers)
	err := cmp.Or(sourceErr, targetErr)
	for i, label := range p.Equal {
		if err == nil && (!model.UTF8Validation.IsValidLabelName(label) || strings.ContainsAny(label, ",=")) {
			err = problem.Invalid(desired.Indexed("equal", i),
				"is %q, which is not one label's name; list each name on its own", label)
		}
	}
	rule := routing.Inhibition{Name: key.Name, Source: source, Target: target, Equal: p.Equal}
	if p.PerCluster {
		rule.Equal = append(slices.Clip(rule.Equal), desired.Fleet(in.Config).Label)
	}
	return claimOf(routing.WantInhibition(rule), nil), inSpec(err)
}

// confinement warns of a rule by which one cluster or one SLO mutes all the others.
func confinement(b routing.Body, cfg *v1alpha1.ProviderConfigSpec) Advice {
	rule, cluster := *b.Inhibition, desired.Fleet(cfg).Label
	var faults, missing []string
	if !keepsApart(rule, cluster) {
		faults = append(faults, "an alert of one cluster mutes those of every cluster")
		missing = append(missing, cluster)
	}
	if !keepsApart(rule, rules.SLOLabel) && mutesAmongSLOs(rule) {
		faults = append(faults, "an alert of one SLO mutes those of other SLOs")
		missing = append(missing, rules.SLOLabel)
	}
	c := xpv2.Condition{Type: v1alpha1.TypeConfined, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonConfined}
	if len(faults) > 0 {
		c.Status, c.Reason = corev1.ConditionFalse, v1alpha1.ReasonTooBroad
		c.Message = fmt.Sprintf("lacks %s, so %s; add %[1]s, unless that is meant",
			strings.Join(missing, " and "), strings.Join(faults, ", and "))
	}
	return Advice{Field: desired.ForProvider + ".equal", Condition: c}
}

// keepsApart reports whether a rule compares a label, or names the values that it mutes.
func keepsApart(rule routing.Inhibition, label string) bool {
	names := func(m routing.Matcher) bool { return m.Name == label && m.Op == "=" }
	return slices.Contains(rule.Equal, label) ||
		slices.ContainsFunc(rule.Source, names) && slices.ContainsFunc(rule.Target, names)
}

// mutesAmongSLOs reports whether an alert of one SLO could mute an alert of another. It goes by
// the alerts' default names and severities, and assumes that any other label can have any value.
func mutesAmongSLOs(rule routing.Inhibition) bool {
	if without := (routing.Matcher{Name: rules.SLOLabel, Op: "="}); slices.Contains(rule.Source, without) ||
		slices.Contains(rule.Target, without) {
		return false
	}
	const severity = "severity"
	alerts := []map[string]string{
		{model.AlertNameLabel: slo.BurnAlert, severity: "critical"},
		{model.AlertNameLabel: slo.BurnAlert, severity: "warning"},
		{model.AlertNameLabel: slo.AbsentAlert, severity: "warning"},
		{model.AlertNameLabel: slo.ExhaustedAlert, severity: "warning"},
	}
	unknown := func(m routing.Matcher) bool { return m.Name != model.AlertNameLabel && m.Name != severity }
	known := func(side []routing.Matcher, alert map[string]string) bool {
		// The matchers have been checked.
		matches, _ := routing.Matches(slices.DeleteFunc(slices.Clone(side), unknown), alert)
		return matches
	}
	return slices.ContainsFunc(alerts, func(source map[string]string) bool {
		return slices.ContainsFunc(alerts, func(target map[string]string) bool {
			return known(rule.Source, source) && known(rule.Target, target) &&
				!slices.ContainsFunc(rule.Equal, func(label string) bool { return source[label] != target[label] })
		})
	})
}
