package convert

import (
	"slices"
	"strconv"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/routing"
)

type alertmanagerInhibition struct {
	Name           string            `yaml:"name"`
	SourceMatch    map[string]string `yaml:"source_match"`
	SourceMatchRE  map[string]string `yaml:"source_match_re"`
	SourceMatchers []string          `yaml:"source_matchers"`
	TargetMatch    map[string]string `yaml:"target_match"`
	TargetMatchRE  map[string]string `yaml:"target_match_re"`
	TargetMatchers []string          `yaml:"target_matchers"`
	Equal          []string          `yaml:"equal"`
}

// alertmanagerInhibitions names each rule after its file's policy, and its own name or its position.
func (u unitBuilder) alertmanagerInhibitions(policy string, source metadata, rules []alertmanagerInhibition) {
	for i, in := range rules {
		at, name := u.in(input.Index("inhibit_rules", i)), inhibitionName(policy, i)
		sameName := func(other alertmanagerInhibition) bool { return other.Name == in.Name }
		if in.Name != "" && slices.IndexFunc(rules, sameName) == i {
			name = policy + "-" + in.Name
		}
		at.addInhibitRule(name, source, routing.Inhibition{
			Source: slices.Concat(matchersOf(in.SourceMatch, "="), matchersOf(in.SourceMatchRE, "=~"),
				at.parseMatchers("source_matchers", in.SourceMatchers)),
			Target: slices.Concat(matchersOf(in.TargetMatch, "="), matchersOf(in.TargetMatchRE, "=~"),
				at.parseMatchers("target_matchers", in.TargetMatchers)),
			Equal: in.Equal,
		}, origins{"sourceMatchers": "source_matchers", "targetMatchers": "target_matchers", "equal": "equal"})
	}
}

func inhibitionName(prefix string, position int) string {
	return prefix + "-inhibit-" + strconv.Itoa(position+1)
}

func (u unitBuilder) addInhibitRule(name string, source metadata, rule routing.Inhibition, from origins) {
	side := func(matchers []routing.Matcher) (out []v1alpha1.Matcher) {
		if len(matchers) == 0 {
			matchers = []routing.Matcher{routing.EveryAlert}
		}
		for _, m := range matchers {
			out = append(out, v1alpha1.Matcher(m.String()))
		}
		return out
	}
	o := &v1alpha1.InhibitRule{ObjectMeta: u.meta(v1alpha1.InhibitRuleKind, name, source)}
	o.ForProvider = v1alpha1.InhibitRuleParameters{
		RoutingOptions: u.options(v1alpha1.BackendAlertmanager),
		SourceMatchers: side(rule.Source), TargetMatchers: side(rule.Target), Equal: rule.Equal,
	}
	u.add(v1alpha1.InhibitRuleKind, o, from)
}
