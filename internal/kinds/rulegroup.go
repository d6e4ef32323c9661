package kinds

import (
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A RuleGroup is rules that a user wrote. It shows every ruler namespace that has
// a group of its name.
var _ = registerRules(ruleKind[*v1alpha1.RuleGroup, v1alpha1.RuleGroupSpread]{
	uses: []string{v1alpha1.RuleNamespaceKind},
	place: func(_ context.Context, o *v1alpha1.RuleGroup, in desired.Input) (desired.Place, error) {
		return desired.Place{
			Key: desired.NamespacedKey(o), Scope: o.ForProvider.Scope,
			Address:    rules.Address{Namespace: in.Links.Namespace.Name, Group: desired.ExternalName(o)},
			GroupField: desired.ExternalNameField, NamespaceField: desired.ForProvider + ".namespace",
		}, nil
	},
	render: func(o *v1alpha1.RuleGroup, r desired.Renderer) ([]desired.Part, error) {
		return r.Group(asFileGroup(o), desired.ObjectFields, o.ForProvider.Adopt)
	},
	exists: func(loc desired.Location, v observed.Ruler) bool {
		return v.Groups[loc.Address].Document.Stored().Exists()
	},
	details: func(o *v1alpha1.RuleGroup) *v1alpha1.RuleGroupSpread { return &o.AtProvider.RuleGroupSpread },
	measure: func(loc desired.Location, v observed.Ruler, shown v1alpha1.RuleGroupSpread) v1alpha1.RuleGroupSpread {
		names, ok := v.Names(func(a rules.Address) (string, bool) { return a.Namespace, a.Group == loc.Address.Group })
		if ok {
			shown.Namespaces = names
		}
		return shown
	},
})

func asFileGroup(o *v1alpha1.RuleGroup) v1alpha1.FileGroup {
	p := o.ForProvider
	return v1alpha1.FileGroup{
		Name: desired.ExternalName(o), Interval: p.Interval, Limit: p.Limit, QueryOffset: p.QueryOffset,
		Labels: p.Labels, SourceTenants: p.SourceTenants, Rules: p.Rules,
	}
}
