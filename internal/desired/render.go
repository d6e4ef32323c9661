package desired

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Part is what an object wants in one group.
type Part struct {
	Address rules.Address
	Want    rules.Want
	// SLO is what an SLO's rules were generated from.
	SLO *slo.Spec
}

// Render gives an object's rules, group by group. A container has none. Bad
// input gives a problem.InvalidError.
func Render(o Object, links Links, loc Location, flavor v1alpha1.Flavor) ([]Part, error) {
	return renderer{loc: loc, flavor: flavor, newWant: rules.NewWant}.render(o, links)
}

// Preview is a faster Render for rules that are never written. See rules.PreviewWant.
func Preview(o Object, links Links, loc Location, flavor v1alpha1.Flavor) ([]Part, error) {
	return renderer{loc: loc, flavor: flavor, newWant: rules.PreviewWant}.render(o, links)
}

func (r renderer) render(o Object, links Links) ([]Part, error) {
	var err error
	switch o := o.(type) {
	case *v1alpha1.ServiceLevelObjective:
		err = r.slo(o, links)
	case *v1alpha1.RuleGroup:
		err = r.group(fileGroup(o), objectFields, o.ForProvider.Adopt)
	case *v1alpha1.RuleNamespace:
		for i, g := range o.ForProvider.Groups {
			if err = cmp.Or(rules.ValidateName("name", g.Name), r.group(g, fileFields, o.ForProvider.Adopt)); err != nil {
				err = problem.Within(fmt.Sprintf("groups[%d]", i), err)
				break
			}
		}
	}
	if err == nil && r.flavor == v1alpha1.FlavorGrafana {
		err = grafanaNames(r.parts)
	}
	if err != nil {
		return nil, problem.Within(ForProvider, err)
	}
	return r.parts, nil
}

type renderer struct {
	loc     Location
	flavor  v1alpha1.Flavor
	parts   []Part
	newWant func(ownership.Key, rules.Block, bool) rules.Want
}

func (r *renderer) add(group string, b rules.Block, adopt bool) {
	b.Cluster = labels.Label{Name: r.loc.Cluster.Label, Value: r.loc.Cluster.Name}
	if r.flavor == v1alpha1.FlavorGrafana {
		// Folding would change an alert's query whenever a cluster comes or goes.
		b.FoldLabel, b.Clusters, b.Alone, b.DataSource = "", nil, true, r.loc.DataSource
	}
	r.parts = append(r.parts, Part{
		Address: rules.Address{Namespace: r.loc.Address.Namespace, Group: group},
		Want:    r.newWant(r.loc.Key, b, adopt),
	})
}

// fieldNames are the two settings that a rule file spells differently.
type fieldNames struct{ queryOffset, sourceTenants string }

var (
	objectFields = fieldNames{"queryOffset", "sourceTenants"}
	fileFields   = fieldNames{"query_offset", "source_tenants"}
)

func fileGroup(g *v1alpha1.RuleGroup) v1alpha1.FileGroup {
	p := g.ForProvider
	return v1alpha1.FileGroup{
		Name: ExternalName(g), Interval: p.Interval, Limit: p.Limit, QueryOffset: p.QueryOffset,
		Labels: p.Labels, SourceTenants: p.SourceTenants, Rules: p.Rules,
	}
}

func duration(field string, text v1alpha1.Duration) (model.Duration, error) {
	d, err := model.ParseDuration(cmp.Or(string(text), "0"))
	if err != nil {
		return 0, problem.Invalid(field, "%v; write it as in 30s, 5m or 1h", err)
	}
	return d, nil
}

var tenantID = regexp.MustCompile(`^[A-Za-z0-9!._*'()-]+$`)

func (r *renderer) settings(g v1alpha1.FileGroup, names fieldNames) (rules.Settings, error) {
	interval, intervalErr := duration("interval", g.Interval)
	offset, offsetErr := duration(names.queryOffset, g.QueryOffset)
	labelsErr := rules.Rule{Alert: "labels", Labels: g.Labels}.ValidateFields()
	if err := cmp.Or(intervalErr, offsetErr, labelsErr); err != nil {
		return rules.Settings{}, err
	}
	if len(g.SourceTenants) > 0 && r.flavor == v1alpha1.FlavorCortex {
		return rules.Settings{}, problem.Invalid(names.sourceTenants, "would be dropped by Cortex; remove it, or use a Mimir ruler")
	}
	if i := slices.IndexFunc(g.SourceTenants, func(t string) bool { return !tenantID.MatchString(t) }); i >= 0 {
		return rules.Settings{}, problem.Invalid(fmt.Sprintf("%s[%d]", names.sourceTenants, i), "is not a tenant ID; list each tenant on its own")
	}
	s := rules.Settings{Interval: interval, Limit: g.Limit, SourceTenants: g.SourceTenants}
	if offset != 0 {
		s.QueryOffset = &offset
	}
	if r.flavor == v1alpha1.FlavorGrafana {
		return s, grafanaSettings(s, names)
	}
	return s, nil
}

func (r *renderer) group(g v1alpha1.FileGroup, names fieldNames, adopt bool) error {
	settings, err := r.settings(g, names)
	if err != nil || len(g.Rules) == 0 {
		return err
	}
	b := rules.Block{Settings: settings, Rules: make([]rules.Rule, len(g.Rules))}
	for i, in := range g.Rules {
		if b.Rules[i], err = r.rule(in, g.Labels); err != nil {
			return problem.Within(fmt.Sprintf("rules[%d]", i), err)
		}
	}
	r.add(g.Name, b, adopt)
	return nil
}

func (r *renderer) rule(in v1alpha1.Rule, groupLabels map[string]string) (rules.Rule, error) {
	pending, forErr := duration("for", in.For)
	keep, keepErr := duration("keep_firing_for", in.KeepFiringFor)
	out := rules.Rule{
		Record: in.Record, Alert: in.Alert, Expr: in.Expr.String(), For: pending, KeepFiringFor: keep,
		Labels: maps.Clone(in.Labels), Annotations: maps.Clone(in.Annotations),
	}.WithLabels(groupLabels)
	if err := cmp.Or(forErr, keepErr, out.Validate()); err != nil {
		return rules.Rule{}, err
	}
	if c := r.loc.Cluster; c.Name != "" {
		return out.ForCluster(c.Label, c.Name, c.Filter)
	}
	return out, nil
}
