package figures

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// facts are all that was read of one backend. This file makes SLOs of them, without I/O.
type facts struct {
	current
	at        time.Time
	withRules bool
	stored    stored
	tree      Tree

	currentErr, storedErr, treeErr error
}

// copies finds the copy that a series belongs to.
type copies[T any] struct {
	label string
	byKey map[key]T
}

// of gives the cluster's own copy, or else the one for the whole fleet.
func (c copies[T]) of(m model.Metric) (T, bool) {
	name := string(m[rules.SLOLabel])
	found, ok := c.byKey[key{name, string(m[model.LabelName(c.label)])}]
	if !ok {
		found, ok = c.byKey[key{name: name}]
	}
	return found, ok
}

// A draft is an SLO and the facts about it.
type draft struct {
	SLO
	objective *slo.Objective
	readings  model.Vector
	// unmeasured is set if it has a budget and no rates.
	unmeasured bool
}

// assemble lists each copy that has series, stored rules, or an object in this cluster.
func (b *Backend) assemble(f facts, objects []desired.Object) []SLO {
	drafts := copies[*draft]{b.label, map[key]*draft{}}
	draftOf := func(k key) *draft {
		if drafts.byKey[k] == nil {
			drafts.byKey[k] = &draft{SLO: SLO{Name: k.name, Cluster: k.cluster, Backend: b.Name, source: b}}
		}
		return drafts.byKey[k]
	}
	local := map[string]*v1alpha1.ServiceLevelObjective{}
	for _, object := range objects {
		o, isSLO := object.(*v1alpha1.ServiceLevelObjective)
		if cfg, ok := b.ConfigOf(object); ok && isSLO && o.DeletionTimestamp == nil {
			k := key{name: desired.ExternalName(o)}
			if o.ForProvider.Scope == v1alpha1.ScopeCluster {
				k.cluster = cfg.Spec.Cluster.Name
			}
			d := draftOf(k)
			local[k.name], d.Target = o, *cmp.Or(o.ForProvider.Target, new(0.0))
			d.Namespace, d.Labels = o.Namespace, o.ForProvider.Labels
		}
	}
	for k, r := range f.stored {
		d := draftOf(k)
		d.Rules, d.Target = r, r.Target()
		if i := slices.IndexFunc(r.Stored, func(r rules.Rule) bool { return r.Record == slo.ObjectiveSeries }); i >= 0 {
			b.describe(d, maps.Clone(r.Stored[i].Labels))
		}
	}
	for _, o := range slo.Objectives(f.readings) {
		d := draftOf(key{string(o.Labels[rules.SLOLabel]), string(o.Labels[model.LabelName(b.label)])})
		d.objective, d.Target = &o, o.Target
		b.describe(d, plain(o.Labels))
	}
	for _, s := range f.readings {
		if d, ok := drafts.of(s.Metric); ok {
			d.readings = append(d.readings, s)
		}
	}
	for _, s := range f.unmeasured {
		if d, ok := drafts.of(s.Metric); ok {
			d.unmeasured = true
		}
	}
	for _, s := range f.alerts {
		if d, ok := drafts.of(s.Metric); ok {
			set := plain(model.LabelSet(s.Metric))
			delete(set, "alertstate")
			d.Alerts = append(d.Alerts, Alert{Name: set[model.AlertNameLabel], Labels: set})
		}
	}

	out := make([]SLO, 0, len(drafts.byKey))
	windows := readyWindows(objects)
	for _, d := range drafts.byKey {
		d.Object = local[d.Name]
		d.windows = b.coveringWindows(d.SLO, windows)
		b.measure(d, f)
		if f.withRules {
			b.addPages(&d.SLO, f)
		}
		out = append(out, d.SLO)
	}
	return out
}

// describe takes the labels of an SLO's objective.
func (b *Backend) describe(d *draft, set map[string]string) {
	d.Namespace = cmp.Or(set["namespace"], d.Namespace)
	for _, name := range []string{rules.SLOLabel, "namespace", b.label} {
		delete(set, name)
	}
	d.Labels = set
}

func plain(set model.LabelSet) map[string]string {
	out := make(map[string]string, len(set))
	for name, value := range set {
		if name != model.MetricNameLabel {
			out[string(name)] = string(value)
		}
	}
	return out
}

func (b *Backend) measure(d *draft, f facts) {
	var window time.Duration
	absent := d.unmeasured
	if d.Rules != nil {
		if window = d.Rules.Window(); window > 0 {
			d.Window = slo.FormatWindow(window)
		}
		if b.can.NoAlertsSeries {
			absent = absent || d.Rules.absent
			for _, r := range d.Rules.firing {
				d.Alerts = append(d.Alerts, Alert{Name: r.Alert, Labels: b.alertLabels(d.SLO, r)})
			}
		}
	}
	slices.SortFunc(d.Alerts, func(a, b Alert) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels["severity"], b.Labels["severity"]),
			labels.Compare(labels.FromMap(a.Labels), labels.FromMap(b.Labels)))
	})
	switch {
	case f.currentErr != nil, b.can.NoAlertsSeries && f.storedErr != nil:
		d.State = Unknown
		return
	case d.objective == nil:
		d.State = NotRunning
		return
	}

	figures := func(r slo.Reading, group map[string]string) Figures {
		if r.HasData = r.HasData && !absent; window > 0 {
			r = r.InWindow(window, f.at)
		}
		burning := slices.ContainsFunc(d.Alerts, func(a Alert) bool { return slo.IsBurnAlert(a.Name) && a.Has(group) })
		return Figures{
			State: stateOf(r, burning), HasData: r.HasData, BudgetRemaining: r.Budget, BurnRate: r.BurnRate,
			Coverage: r.Coverage, ExhaustsAt: r.ExhaustsAt.UTC().Truncate(time.Minute),
		}
	}
	reading := slo.Read(d.readings, slo.Cluster{})
	if d.Figures = figures(reading, nil); reading.PeriodEnd.After(reading.PeriodStart) && window > 0 {
		d.calendar = Span{reading.PeriodStart, reading.PeriodEnd}
		d.Window = "calendar " + cmp.Or(periodNames[d.Window], d.Window)
	}
	for _, g := range slo.ReadGroups(d.readings, *d.objective) {
		set := plain(g.Labels)
		d.Groups = append(d.Groups, Group{Labels: set, Figures: figures(g.Reading, set)})
	}
	slices.SortFunc(d.Groups, func(a, b Group) int {
		return cmp.Or(a.compare(b.Figures), cmp.Compare(GroupName(a.Labels), GroupName(b.Labels)))
	})
}

// periodNames has the calendars' periods by their usual lengths.
var periodNames = map[string]string{"1d": "day", "7d": "week", "30d": "month", "90d": "quarter", "365d": "year"}

func stateOf(r slo.Reading, burning bool) State {
	switch {
	case r.HasData && *r.Budget <= 0:
		return Exhausted
	case burning:
		return Burning
	case !r.HasData:
		return NoData
	case *r.Budget < lowBudget, r.BurnRate != nil && *r.BurnRate > 1:
		return AtRisk
	}
	return Healthy
}

// Has reports whether the alert may be about a groupBy value. Grafana's lack those labels.
func (a Alert) Has(group map[string]string) bool {
	for name, value := range group {
		if own, ok := a.Labels[name]; ok && own != value {
			return false
		}
	}
	return true
}

// GroupName gives a groupBy value as in handler="/pay". It is empty without groupBy.
func GroupName(group map[string]string) string {
	text := labels.FromMap(group).String()
	return text[1 : len(text)-1]
}
