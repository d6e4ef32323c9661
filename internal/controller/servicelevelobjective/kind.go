// Package servicelevelobjective is what sets the SLO controller apart.
package servicelevelobjective

import (
	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/rulesync"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Kind shows an SLO's budget and burn rate, and where its page goes.
func Kind() rulesync.Kind[*v1alpha1.ServiceLevelObjective, v1alpha1.SLOFigures] {
	return rulesync.Kind[*v1alpha1.ServiceLevelObjective, v1alpha1.SLOFigures]{
		Object:  &v1alpha1.ServiceLevelObjective{},
		Details: func(o *v1alpha1.ServiceLevelObjective) *v1alpha1.SLOFigures { return &o.AtProvider.SLOFigures },
		Measure: func(loc desired.Location, v rulestore.View, shown v1alpha1.SLOFigures) v1alpha1.SLOFigures {
			if !v.Polled {
				return shown
			}
			r := slo.Read(v.Samples, loc.Cluster).Steady(slo.Reading{Budget: shown.BudgetRemaining, BurnRate: shown.BurnRate})
			return v1alpha1.SLOFigures{BudgetRemaining: r.Budget, BurnRate: r.BurnRate}
		},
		Present: func(loc desired.Location, v rulestore.View) bool {
			doc := v.Groups[loc.Address]
			_, marked := doc.Share(loc.Key)
			return marked || doc.HasForeign(rules.SLOLabel, loc.Key.Name)
		},
		Rendered: setRouted,
		HasData: func(loc desired.Location, v rulestore.View) (bool, bool) {
			return slo.Read(v.Samples, loc.Cluster).HasData, v.Queried
		},
	}
}
