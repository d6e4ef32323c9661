package desired

import (
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

func (r *renderer) slo(o *v1alpha1.ServiceLevelObjective, links Links) error {
	p := o.ForProvider
	spec := slo.Spec{
		Name: ExternalName(o), Namespace: o.Namespace, Cluster: r.loc.Cluster,
		Window: string(p.Window), Description: p.Description, Accuracy: slo.Accuracy(p.Accuracy),
		GroupBy: p.GroupBy, Labels: p.Labels, Alerting: alerting(p.Alerting),
	}
	if p.Target != nil {
		spec.Target = *p.Target
	}
	if in := p.Indicator; in != nil {
		spec.Indicator = slo.Indicator{
			Ratio: (*slo.Ratio)(in.Ratio), Latency: (*slo.Latency)(in.Latency), Probe: (*slo.Probe)(in.Probe), Query: (*slo.Query)(in.Query),
		}
	}

	var settings rules.Settings
	if group, ok := links.group.object.(*v1alpha1.RuleGroup); ok {
		var err error
		if settings, err = r.settings(fileGroup(group), objectFields); err != nil {
			return problem.Invalid("group", "takes its settings from %s, where %v", ID(group), err)
		}
		spec.Interval, spec.GroupLabels = time.Duration(settings.Interval), group.ForProvider.Labels
	}

	block, err := slo.Generate(spec)
	if err != nil {
		return err
	}
	block.Settings = settings
	r.add(r.loc.Address.Group, block, p.Adopt)
	r.parts[0].SLO = &spec
	return nil
}

func alerting(a v1alpha1.Alerting) slo.Alerting {
	return slo.Alerting{
		Name: a.Name, Labels: a.Labels, Annotations: a.Annotations, MinErrors: a.MinErrors,
		Page: burnTier(a.Page), Ticket: burnTier(a.Ticket), Absent: slo.Tier(a.Absent), Exhausted: (*slo.Tier)(a.Exhausted),
	}
}

func burnTier(t v1alpha1.BurnTier) slo.BurnTier {
	out := slo.BurnTier{Tier: slo.Tier(t.Tier)}
	for _, w := range t.Windows {
		out.Windows = append(out.Windows, slo.BurnWindow{Short: string(w.Short), Long: string(w.Long), BudgetPercent: w.BudgetPercent})
	}
	return out
}
