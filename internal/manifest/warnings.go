package manifest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// rulerWarnings says what a kind of ruler may do otherwise than Prometheus with valid rules.
func rulerWarnings(list []rules.Rule, can backend.Capabilities) (out []string) {
	for _, r := range list {
		if name, found := modernName(r); found && can.LegacyNames {
			out = append(out, fmt.Sprintf("rule %s has the name %q, which this ruler refuses by default; use letters, "+
				"digits and underscores, unless the ruler has -validation.name-validation-scheme=utf8 (Mimir) or "+
				"-name-validation-scheme=utf8 (Cortex)", r.Name(), name))
		}
		if r.KeepFiringFor > 0 && can.PartialKeepFiring {
			out = append(out, fmt.Sprintf("rule %s has keep_firing_for, which this ruler ignores for a series that "+
				"vanishes while another fires; use max_over_time in the expression if it flaps", r.Name()))
		}
	}
	return out
}

// modernName finds a name in a rule that only UTF-8 validation allows.
func modernName(r rules.Rule) (string, bool) {
	if r.Record != "" && !model.LegacyValidation.IsValidMetricName(r.Record) {
		return r.Record, true
	}
	for _, texts := range []map[string]string{r.Labels, r.Annotations} {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if !model.LegacyValidation.IsValidLabelName(name) {
				return name, true
			}
		}
	}
	return "", false
}

// QuotaWarning warns if the item takes a tenant's number of rules past the quota of the
// ruler's free hosted plan.
func (it Item) QuotaWarning(can backend.Capabilities, before, after int) input.Problems {
	if quota := can.HostedRuleQuota; quota == 0 || before > quota || after <= quota {
		return nil
	}
	return input.Problems{it.Doc.Problem(input.Warning, "", "brings the organisation to %d rules, and the hosted free "+
		"plan allows %d; check your quota, since at it updates and deletions can be refused too", after,
		can.HostedRuleQuota)}
}
