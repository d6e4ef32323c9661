// Package rulegroup is what sets the RuleGroup controller apart.
package rulegroup

import (
	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/rulesync"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Kind shows every namespace in which a group exists.
func Kind() rulesync.Kind[*v1alpha1.RuleGroup, v1alpha1.RuleGroupSpread] {
	return rulesync.Kind[*v1alpha1.RuleGroup, v1alpha1.RuleGroupSpread]{
		Object:  &v1alpha1.RuleGroup{},
		Details: func(g *v1alpha1.RuleGroup) *v1alpha1.RuleGroupSpread { return &g.AtProvider.RuleGroupSpread },
		Measure: func(loc desired.Location, v rulestore.View, shown v1alpha1.RuleGroupSpread) v1alpha1.RuleGroupSpread {
			if names, ok := v.Names(func(a rules.Address) (string, bool) { return a.Namespace, a.Group == loc.Address.Group }); ok {
				shown.Namespaces = names
			}
			return shown
		},
		Present: func(loc desired.Location, v rulestore.View) bool { return v.Groups[loc.Address].Stored().Exists() },
	}
}
