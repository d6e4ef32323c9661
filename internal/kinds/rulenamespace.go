package kinds

import (
	"cmp"
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A RuleNamespace is a whole rule file. It shows every group in its ruler namespace.
var _ = registerRules(ruleKind[*v1alpha1.RuleNamespace, struct{}]{
	independentGroups: true,
	place: func(_ context.Context, o *v1alpha1.RuleNamespace, _ desired.Input) (desired.Place, error) {
		return desired.Place{
			Key: desired.NamespacedKey(o), Scope: o.ForProvider.Scope,
			Address: rules.Address{Namespace: desired.ExternalName(o)}, NamespaceField: desired.ExternalNameField,
		}, nil
	},
	render: func(o *v1alpha1.RuleNamespace, r desired.Renderer) (all []desired.Part, _ error) {
		for i, g := range o.ForProvider.Groups {
			parts, err := r.Group(g, desired.FileFields, o.ForProvider.Adopt)
			if err = cmp.Or(rules.ValidateName("name", g.Name), err); err != nil {
				return nil, problem.Within(desired.Indexed("groups", i), err)
			}
			for _, part := range parts {
				part.Field = desired.Indexed("groups", i)
				all = append(all, part)
			}
		}
		return all, nil
	},
	exists: func(loc desired.Location, v observed.Ruler) bool {
		names, _ := groupsIn(loc, v)
		return len(names) > 0
	},
	groups:  groupsIn,
	details: func(*v1alpha1.RuleNamespace) *struct{} { return &struct{}{} },
	measure: func(desired.Location, observed.Ruler, struct{}) struct{} { return struct{}{} },
})

func groupsIn(loc desired.Location, v observed.Ruler) ([]string, bool) {
	return v.Names(func(a rules.Address) (string, bool) { return a.Group, a.Namespace == loc.Address.Namespace })
}
