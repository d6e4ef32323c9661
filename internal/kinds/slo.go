package kinds

import (
	"cmp"
	"context"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

type objective = v1alpha1.ServiceLevelObjective

// SLOShare is the kind in the key of an SLO's share.
const SLOShare = rules.SLOShare

// A ServiceLevelObjective is one block of generated rules. It shows its budget and
// burn rate, and where its page goes.
var _ = registerRules(ruleKind[*objective, v1alpha1.SLOFigures]{
	uses:   []string{v1alpha1.RuleGroupKind, v1alpha1.RuleNamespaceKind, v1alpha1.ServiceLevelObjectiveKind},
	place:  placeSLO,
	render: renderSLO,
	page:   pageLabels,
	exists: func(loc desired.Location, v observed.Ruler) bool {
		doc := v.Groups[loc.Address].Document
		_, marked := doc.Share(loc.Key)
		return marked || doc.HasForeign(rules.SLOLabel, loc.Key.Name)
	},
	details:    func(o *objective) *v1alpha1.SLOFigures { return &o.AtProvider.SLOFigures },
	measure:    measureSLO,
	hasFigures: true,
	hasData: func(loc desired.Location, v observed.Ruler) bool {
		return slo.Read(v.Samples, loc.Cluster).HasData && !v.AlertIsActive(slo.AbsentAlert, loc.Key.Name)
	},
	remember: rememberSLO,
})

// placeSLO takes the ruler namespace from the SLO's RuleGroup, unless the SLO names one.
func placeSLO(ctx context.Context, o *objective, in desired.Input) (desired.Place, error) {
	p := desired.Place{
		Key: ownership.Key{Kind: SLOShare, Name: desired.ExternalName(o)}, Scope: o.ForProvider.Scope,
		Address:    rules.Address{Namespace: in.Links.Namespace.Name, Group: in.Links.Group.Name},
		GroupField: desired.ForProvider + ".group", NamespaceField: desired.ForProvider + ".namespace",
		Window: sloWindow(o),
	}
	if group := in.Links.Group.Object; group != nil && p.Address.Namespace == "" {
		inherited, err := desired.Resolve(ctx, in.Catalog, group)
		if err != nil {
			return p, problem.Missing(p.GroupField, "%s has no namespace yet: %v", desired.ID(group), err)
		}
		p.Address.Namespace = inherited.Namespace.Name
	}
	return p, nil
}

// sloSpec gives what an SLO's rules are generated from, and its group's settings. With an
// error, the spec has all that is valid.
func sloSpec(o *objective, r desired.Renderer) (spec slo.Spec, settings rules.Settings, err error) {
	p := o.ForProvider
	spec = slo.Spec{
		Name: desired.ExternalName(o), Namespace: o.Namespace, Cluster: r.Location.Cluster,
		Window: string(p.Window), Calendar: (*slo.Calendar)(p.Calendar), Description: p.Description,
		Accuracy: slo.Accuracy(p.Accuracy), GroupBy: p.GroupBy, Labels: p.Labels, Alerting: alerting(p.Alerting),
		Dashboard: r.Config.Links.Dashboard,
	}
	spec.MetricsQL = desired.RulerCapabilities(r.Config).MetricsQL
	if p.Target != nil {
		spec.Target = *p.Target
	}
	if in := p.Indicator; in != nil {
		spec.Indicator = slo.Indicator{
			Ratio: (*slo.Ratio)(in.Ratio), Latency: (*slo.Latency)(in.Latency), Probe: (*slo.Probe)(in.Probe),
			Query: (*slo.Query)(in.Query),
		}
		if t := in.TimeSlice; t != nil {
			spec.Indicator.TimeSlice = &slo.TimeSlice{
				Query: t.Query, Op: t.Op, Value: t.Value, Slice: string(t.Slice), Missing: t.Missing,
			}
		}
		if in.Composite != nil {
			spec.Indicator.Composite, err = composite(o, r)
		}
	}
	if group, ok := r.Links.Group.Object.(*v1alpha1.RuleGroup); ok {
		var groupErr error
		if settings, groupErr = r.Settings(asFileGroup(group), desired.ObjectFields); groupErr != nil {
			err = problem.Invalid("group", "takes its settings from %s, where %v", desired.ID(group), groupErr)
		}
		spec.ReadsOtherTenants = len(settings.SourceTenants) > 0
		spec.Interval, spec.GroupLabels = time.Duration(settings.Interval), group.ForProvider.Labels
	}
	return spec, settings, err
}

// composite looks up the parts, which the links lead to.
func composite(o *objective, r desired.Renderer) (*slo.Composite, error) {
	p := o.ForProvider
	c := &slo.Composite{Mode: p.Indicator.Composite.Mode}
	for i, in := range p.Parts() {
		target := r.Links.Of(v1alpha1.PartField(i))
		part := slo.Part{Name: cmp.Or(target.Name, o.Namespace+"/"+in.Name), Weight: in.Weight, GroupBy: p.GroupBy}
		if found, ok := target.Object.(*objective); ok {
			if scope := found.ForProvider.Scope; scope != p.Scope {
				return c, problem.Invalid(v1alpha1.PartField(i), "is %s, which has scope: %s; give both the same scope",
					in.Name, scope)
			}
			part.GroupBy = found.ForProvider.GroupBy
			part.ReportsAbsence = !found.ForProvider.Alerting.Absent.Disabled &&
				!desired.RulerCapabilities(r.Config).NoAlertsSeries
		}
		c.Parts = append(c.Parts, part)
	}
	return c, nil
}

func renderSLO(o *objective, r desired.Renderer) ([]desired.Part, error) {
	spec, settings, err := sloSpec(o, r)
	if err != nil {
		return nil, err
	}
	// An invalid SLO is refused before the ruler is read.
	block, err := slo.Generate(spec)
	if err != nil {
		return nil, err
	}
	var until time.Time
	if spec.MayHaveOlderRates() {
		until = sumsRatesUntil(o, r)
	}
	if spec.HasOlderRates = !until.IsZero() && r.Now.Before(until); spec.HasOlderRates {
		if block, err = slo.Generate(spec); err != nil {
			return nil, err
		}
	}
	block.Settings = settings
	part, err := r.Part(r.Location.Address.Group, block, o.ForProvider.Adopt)
	part.SLO, part.SumsRatesUntil = &spec, until
	return []desired.Part{part}, err
}

// pageLabels gives the labels that the page is known to have before it fires,
// which are all but those of groupBy.
func pageLabels(o *objective, w desired.Wanted, cfg *v1alpha1.ProviderConfigSpec) map[string]string {
	if o.ForProvider.Alerting.Page.Disabled {
		return nil
	}
	// The page is the first of an SLO's alerts, in whichever group that is.
	for _, part := range w.Parts {
		for _, r := range part.Want.Content.Body.Rules {
			if r.Alert != "" {
				return desired.AlertLabels(r, w.Location, cfg)
			}
		}
	}
	return nil
}

func alerting(a v1alpha1.Alerting) slo.Alerting {
	return slo.Alerting{
		Name: a.Name, Labels: a.Labels, Annotations: a.Annotations, MinErrors: a.MinErrors,
		Page: burnTier(a.Page), Ticket: burnTier(a.Ticket), Absent: slo.Tier(a.Absent),
		Exhausted: (*slo.Tier)(a.Exhausted),
	}
}

func burnTier(t v1alpha1.BurnTier) slo.BurnTier {
	out := slo.BurnTier{Tier: slo.Tier(t.Tier)}
	for _, w := range t.Windows {
		out.Windows = append(out.Windows, slo.BurnWindow{
			Short: string(w.Short), Long: string(w.Long), BudgetPercent: w.BudgetPercent,
		})
	}
	return out
}
