package desired

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/drivers"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Part is what an object wants in one group.
type Part struct {
	Address rules.Address
	Want    rules.Want
	// Field is the path under ForProvider of the group, if the object has a list of them.
	Field string
	// SLO is what an SLO's rules were generated from.
	SLO *slo.Spec
	// SumsRatesUntil is the time for an SLO's status field of that name, or zero.
	SumsRatesUntil time.Time
}

// A Renderer turns an object's spec into rules. Bad input gives a problem.InvalidError.
type Renderer struct {
	Input
	Location Location
}

// Part gives the want for a block of rules in a group.
func (r Renderer) Part(group string, b rules.Block, adopt bool) (Part, error) {
	can := RulerCapabilities(r.Config)
	for _, rule := range b.Rules {
		if err := cmp.Or(
			unreserved(rule, "label", rule.Labels, can.ReservedLabels),
			unreserved(rule, "annotation", rule.Annotations, can.ReservedAnnotations),
			usesNone(rule, can.MissingVariables),
			loadable(rule, drivers.Ruler(string(r.Config.Ruler.Flavor)).CheckRule),
		); err != nil {
			return Part{}, err
		}
	}
	b.Cluster = labels.Label{Name: r.Location.Cluster.Label, Value: r.Location.Cluster.Name}
	if can.OneSharePerGroup {
		b.FoldLabel, b.Clusters, b.FoldRules = "", nil, false
		b.Alone, b.DataSource = true, r.Config.Ruler.DataSourceUID
	}
	newWant := rules.NewWant
	if r.Preview {
		newWant = rules.PreviewWant
	}
	return Part{
		Address: rules.Address{Namespace: r.Location.Address.Namespace, Group: group},
		Want:    newWant(r.Location.Key, b, adopt),
	}, nil
}

func unreserved(rule rules.Rule, what string, has, reserved map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(reserved)) {
		if _, ok := has[name]; ok {
			return problem.Invalid("", "rule %s has the %s %s, %s; remove the %[2]s",
				rule.Name(), what, name, reserved[name])
		}
	}
	return nil
}

// loadable applies a ruler's own check, if it has one.
func loadable(rule rules.Rule, check func(rules.Rule) error) error {
	if check == nil {
		return nil
	}
	if err := check(rule); err != nil {
		return problem.Invalid("", "rule %s %v", rule.Name(), err)
	}
	return nil
}

// templateAction matches one action of a Go template.
var templateAction = regexp.MustCompile(`(?s)\{\{.*?\}\}`)

// usesNone refuses an alert whose templates use one of the variables.
func usesNone(rule rules.Rule, variables []string) error {
	if rule.Alert == "" {
		return nil
	}
	for _, variable := range variables {
		uses := func(action string) bool { return strings.Contains(action, variable) }
		for _, texts := range []map[string]string{rule.Labels, rule.Annotations} {
			for _, name := range slices.Sorted(maps.Keys(texts)) {
				if slices.ContainsFunc(templateAction.FindAllString(texts[name], -1), uses) {
					return problem.Invalid("", "rule %s uses %s in %s, and this ruler has no such variable, so it "+
						"would leave the whole template unexpanded; write the value out", rule.Name(), variable, name)
				}
			}
		}
	}
	return nil
}

// FieldNames are those of the two settings that a rule file spells differently.
type FieldNames struct{ queryOffset, sourceTenants string }

// The two spellings.
var (
	ObjectFields = FieldNames{"queryOffset", "sourceTenants"}
	FileFields   = FieldNames{"query_offset", "source_tenants"}
)

func duration(field string, text v1alpha1.Duration) (model.Duration, error) {
	d, err := model.ParseDuration(cmp.Or(string(text), "0"))
	if err != nil {
		return 0, problem.Invalid(field, "%v; write it as in 30s, 5m or 1h", err)
	}
	return d, nil
}

var tenantID = regexp.MustCompile(`^[A-Za-z0-9!._*'()-]+$`)

// Settings gives a group's settings. It refuses those that the ruler would drop,
// since the group would never look as wanted, and be rewritten for ever.
func (r Renderer) Settings(g v1alpha1.FileGroup, names FieldNames) (rules.Settings, error) {
	interval, intervalErr := duration("interval", g.Interval)
	offset, offsetErr := duration(names.queryOffset, g.QueryOffset)
	labelsErr := rules.Rule{Alert: "labels", Labels: g.Labels}.ValidateFields()
	if err := cmp.Or(intervalErr, offsetErr, labelsErr); err != nil {
		return rules.Settings{}, err
	}
	s := rules.Settings{Interval: interval, Limit: g.Limit, SourceTenants: g.SourceTenants}
	if offset != 0 {
		s.QueryOffset = &offset
	}
	fields := map[string]string{"queryOffset": names.queryOffset, "sourceTenants": names.sourceTenants}
	for _, set := range s.Unmet(rules.Settings{}) {
		if why, dropped := RulerCapabilities(r.Config).DroppedSettings[set.Setting]; dropped {
			return s, problem.Invalid(cmp.Or(fields[set.Setting], set.Setting), "%s", why)
		}
	}
	if i := slices.IndexFunc(g.SourceTenants, func(t string) bool { return !tenantID.MatchString(t) }); i >= 0 {
		return s, problem.Invalid(Indexed(names.sourceTenants, i), "is not a tenant ID; list each tenant on its own")
	}
	return s, nil
}

// Group gives the part for a group that a user wrote, or none if it has no rules.
func (r Renderer) Group(g v1alpha1.FileGroup, names FieldNames, adopt bool) ([]Part, error) {
	settings, err := r.Settings(g, names)
	if err != nil || len(g.Rules) == 0 {
		return nil, err
	}
	b := rules.Block{Settings: settings, Rules: make([]rules.Rule, len(g.Rules))}
	// vmalert would restart a folded alert whenever a cluster joins, since that changes its matchers.
	b.FoldRules = r.Location.Cluster.Name != "" && r.Location.Cluster.Filter && !RulerCapabilities(r.Config).MetricsQL
	for i, in := range g.Rules {
		if b.Rules[i], err = r.rule(in, g.Labels); err != nil {
			return nil, problem.Within(Indexed("rules", i), err)
		}
	}
	part, err := r.Part(g.Name, b, adopt)
	return []Part{part}, err
}

func (r Renderer) rule(in v1alpha1.Rule, groupLabels map[string]string) (rules.Rule, error) {
	pending, forErr := duration("for", in.For)
	keep, keepErr := duration("keep_firing_for", in.KeepFiringFor)
	out := rules.Rule{
		Record: in.Record, Alert: in.Alert, Expr: in.Expr.String(), For: pending, KeepFiringFor: keep,
		Labels: maps.Clone(in.Labels), Annotations: maps.Clone(in.Annotations),
	}.WithLabels(groupLabels)
	if err := cmp.Or(forErr, keepErr, out.Validate()); err != nil {
		return rules.Rule{}, err
	}
	if c := r.Location.Cluster; c.Name != "" {
		return out.ForCluster(c.Label, c.Name, c.Filter)
	}
	return out, nil
}
