package prometheus

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"maps"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// group and rule are the operator's types, with room for the fields of a newer operator.
type (
	group struct {
		monitoringv1.RuleGroup
		Rules   []rule         `json:"rules,omitempty"`
		Unknown jsontext.Value `json:",embed"`
	}
	rule struct {
		monitoringv1.Rule
		Unknown jsontext.Value `json:",embed"`
	}
)

// read gives the group with the marks that belong to its rules. One without rules does not exist.
func (s group) read(entries []entry) (rules.Group, error) {
	if len(s.Rules) == 0 {
		return rules.Group{Name: s.Name}, nil
	}
	g := rules.Group{Name: s.Name, Labels: maps.Clone(s.Labels), Rules: make([]rules.Rule, len(s.Rules))}
	var offset model.Duration
	err := cmp.Or(parseDuration(&g.Interval, s.Interval), parseDuration(&offset, s.QueryOffset))
	if g.Limit = *cmp.Or(s.Limit, new(0)); s.QueryOffset != nil {
		g.QueryOffset = &offset
	}
	now := make([]entry, len(s.Rules))
	for i, r := range s.Rules {
		var ruleErr error
		g.Rules[i], ruleErr = r.read()
		now[i], err = entryOf(g.Rules[i]), cmp.Or(err, ruleErr)
	}
	if err != nil {
		return rules.Group{}, problem.Errorf(problem.ErrUnavailable,
			"the group cannot be decoded (%v), so it is left alone; correct it in its PrometheusRule", err)
	}
	for i, e := range withMarks(now, entries) {
		if e.Mark != "" {
			g.Rules[i].Expr += "\n" + e.Mark
		}
	}
	g.Version = ownership.Hash(fmt.Sprintf("%v %q %q", g.Unmet(rules.Settings{}), g.Labels, now))
	return g, nil
}

func (r rule) read() (rules.Rule, error) {
	out := rules.Rule{
		Record: r.Record, Alert: r.Alert, Expr: r.Expr.String(),
		Labels: maps.Clone(r.Labels), Annotations: maps.Clone(r.Annotations),
	}
	err := cmp.Or(parseDuration(&out.For, r.For), parseDuration(&out.KeepFiringFor, r.KeepFiringFor))
	return out, err
}

// replacedBy gives the stored form of a group that takes this one's place, and the entries for
// its marks. Rules and settings that stay the same keep their spelling and their unknown fields.
func (s group) replacedBy(g rules.Group) (group, []entry) {
	kept := map[string][]rule{}
	for _, stored := range s.Rules {
		if r, err := stored.read(); err == nil {
			sum := entryOf(r).Sum
			kept[sum] = append(kept[sum], stored)
		}
	}
	s.Name, s.Labels, s.Rules = g.Name, g.Labels, make([]rule, len(g.Rules))
	s.Interval = spell(g.Interval, s.Interval)
	s.QueryOffset = spell(*cmp.Or(g.QueryOffset, new(model.Duration)), s.QueryOffset)
	if g.Limit != 0 {
		s.Limit = &g.Limit
	} else if s.Limit != nil && *s.Limit != 0 {
		s.Limit = nil
	}

	entries, marked := make([]entry, len(g.Rules)), false
	for i, r := range g.Rules {
		var mark string
		r.Expr, mark = rules.CutMark(r.Expr)
		e := entryOf(r)
		e.Mark = mark
		entries[i], marked = e, marked || mark != ""
		if same := kept[e.Sum]; len(same) > 0 {
			s.Rules[i], kept[e.Sum] = same[0], same[1:]
			continue
		}
		s.Rules[i].Rule = monitoringv1.Rule{
			Record: r.Record, Alert: r.Alert, Expr: intstr.FromString(r.Expr),
			For:           spell[monitoringv1.Duration](r.For, nil),
			KeepFiringFor: spell[monitoringv1.NonEmptyDuration](r.KeepFiringFor, nil),
			Labels:        r.Labels, Annotations: r.Annotations,
		}
	}
	if !marked {
		return s, nil
	}
	return s, entries
}

func parseDuration[T ~string](into *model.Duration, text *T) (err error) {
	if text != nil && *text != "" {
		*into, err = model.ParseDuration(string(*text))
	}
	return err
}

// spell gives a duration as it is stored, if that has the same value. Zero is otherwise left out.
func spell[T ~string](d model.Duration, stored *T) *T {
	var was model.Duration
	switch {
	case parseDuration(&was, stored) == nil && was == d:
		return stored
	case d == 0:
		return nil
	}
	return new(T(d.String()))
}
