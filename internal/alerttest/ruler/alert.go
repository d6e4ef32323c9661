package ruler

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	promrules "github.com/prometheus/prometheus/rules"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// alertsSeries is what a ruler records of pending and firing alerts.
const alertsSeries = "ALERTS"

// alreadyEvaluated is the expression of Prometheus's alerting rule. Its query is answered
// with the results of the real expression.
var alreadyEvaluated = &parser.VectorSelector{Name: "already:evaluated"}

// alerting is the state of an alerting rule.
type alerting struct {
	state *promrules.AlertingRule
	// due has the results of the expression that state has not seen yet.
	due results
	// active has the alerts' samples of the last evaluation, and firing their labels.
	active results
	firing map[string]labels.Labels
}

// newAlerting also gives the labels to put on the expression's results. Annotations are left
// out, since they decide nothing. Prometheus expands each label as a template at each
// evaluation, which is slow, so it gets the labels only if one is a template.
func newAlerting(def rules.Rule) (a *alerting, stamp map[string]string) {
	var templates map[string]string
	stamp = def.Labels
	if strings.Contains(strings.Join(slices.Collect(maps.Values(def.Labels)), " "), "{{") {
		templates, stamp = def.Labels, nil
	}
	none := labels.EmptyLabels()
	return &alerting{state: promrules.NewAlertingRule(def.Alert, alreadyEvaluated, time.Duration(def.For),
		time.Duration(def.KeepFiringFor), labels.FromMap(templates), none, none, "", true, promslog.NewNopLogger()),
	}, stamp
}

// alert takes the alerting rules through their evaluations until a time. It stops sooner, and
// gives the time at which it did, when an alert changes that some rule reads.
func (r *Ruler) alert(ctx context.Context, to int64) (reached int64, _ error) {
	alerts := slices.DeleteFunc(slices.Clone(r.rules), func(rule *rule) bool { return rule.alerting == nil })
	for {
		now := int64(math.MaxInt64)
		for _, rule := range alerts {
			now = min(now, rule.next)
		}
		if now > to {
			return to, nil
		}
		for _, rule := range alerts {
			if rule.next != now {
				continue
			}
			changed, err := r.evaluateAlert(ctx, rule)
			if err != nil {
				return now, rule.failure(now, err)
			}
			if rule.next += rule.interval; changed && len(rule.readEarly) > 0 {
				to = now
			}
		}
	}
}

// evaluateAlert makes a rule's next evaluation, and reports whether any alert's state changed.
func (r *Ruler) evaluateAlert(ctx context.Context, rule *rule) (changed bool, _ error) {
	now := rule.next
	var vector promql.Vector
	for _, s := range rule.due {
		if v, ok := valueAt(s, now); ok || len(between(s, now, now).Histograms) > 0 {
			vector = append(vector, promql.Sample{Metric: s.Metric, T: now, F: v})
		}
	}
	if len(vector) == 0 && len(rule.active) == 0 {
		return false, nil
	}
	query := func(ctx context.Context, expr string, at time.Time) (promql.Vector, error) {
		if expr == alreadyEvaluated.Name {
			return vector, nil
		}
		return promrules.EngineQueryFunc(r.engine, r.store.asOf(now, rule.turn))(ctx, expr, at)
	}
	samples, err := rule.state.Eval(ctx, 0, time.UnixMilli(now), query, nil, rule.limit)
	if err != nil {
		return false, err
	}

	active := results{}
	for _, s := range samples {
		if s.Metric.Get(model.MetricNameLabel) == alertsSeries {
			active[s.Metric.String()] = &promql.Series{Metric: s.Metric, Floats: []promql.FPoint{{T: now, F: s.F}}}
		}
	}
	if len(rule.readEarly) > 0 {
		rule.write(r.store, active, now, now)
	}
	changed = !maps.EqualFunc(active, rule.active, func(_, _ *promql.Series) bool { return true })
	if rule.active = active; changed {
		r.noteChanges(rule)
	}
	return changed, nil
}

func (r *Ruler) noteChanges(rule *rule) {
	firing := map[string]labels.Labels{}
	for _, a := range rule.state.ActiveAlerts() {
		if a.State == promrules.StateFiring {
			firing[a.Labels.String()] = a.Labels
		}
	}
	note := func(in, notIn map[string]labels.Labels, fires bool) {
		for _, key := range slices.Sorted(maps.Keys(in)) {
			if _, ok := notIn[key]; !ok {
				at := time.UnixMilli(rule.next).Add(rule.delay).UTC()
				r.changes = append(r.changes, Change{At: at, Labels: in[key], Firing: fires, Group: rule.group})
			}
		}
	}
	note(rule.firing, firing, false)
	note(firing, rule.firing, true)
	rule.firing = firing
}
