package desired

import (
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// grafanaSettings refuses the settings that Grafana does not give back. The
// group would never look as wanted, and be rewritten for ever.
func grafanaSettings(s rules.Settings, names fieldNames) error {
	switch {
	case s.Limit != 0:
		return problem.Invalid("limit", "is not supported by Grafana; remove it")
	case s.QueryOffset != nil:
		return problem.Invalid(names.queryOffset, "would be dropped by Grafana's import API; remove it, and set Grafana's rule_query_offset")
	case len(s.SourceTenants) > 0:
		return problem.Invalid(names.sourceTenants, "would be dropped by Grafana; remove it, or use a Mimir ruler")
	}
	return nil
}

// grafanaNames refuses the label and the annotation that are taken on Grafana.
func grafanaNames(parts []Part) error {
	const origin = "__grafana_origin"
	for _, p := range parts {
		for _, r := range p.Want.Content.Body.Rules {
			if _, ok := r.Labels[origin]; ok {
				return problem.Invalid("", "rule %s has the label %s, for which Grafana's import skips it; remove the label", r.Name(), origin)
			}
			if _, ok := r.Annotations[rules.HoldersAnnotation]; ok {
				return problem.Invalid("", "rule %s has the annotation %s, which holds its ownership mark on Grafana; remove the annotation", r.Name(), rules.HoldersAnnotation)
			}
		}
	}
	return nil
}
