// Package rulenamespace is what sets the RuleNamespace controller apart.
package rulenamespace

import (
	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/rulesync"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Kind shows every group in a namespace.
func Kind() rulesync.Kind[*v1alpha1.RuleNamespace, v1alpha1.RuleNamespaceContent] {
	return rulesync.Kind[*v1alpha1.RuleNamespace, v1alpha1.RuleNamespaceContent]{
		Object: &v1alpha1.RuleNamespace{},
		Details: func(n *v1alpha1.RuleNamespace) *v1alpha1.RuleNamespaceContent {
			return &n.AtProvider.RuleNamespaceContent
		},
		Measure: func(loc desired.Location, v rulestore.View, shown v1alpha1.RuleNamespaceContent) v1alpha1.RuleNamespaceContent {
			if names, ok := groups(loc, v); ok {
				shown.Groups = names
			}
			return shown
		},
		Present: func(loc desired.Location, v rulestore.View) bool {
			names, _ := groups(loc, v)
			return len(names) > 0
		},
	}
}

func groups(loc desired.Location, v rulestore.View) ([]string, bool) {
	return v.Names(func(a rules.Address) (string, bool) { return a.Group, a.Namespace == loc.Address.Namespace })
}
