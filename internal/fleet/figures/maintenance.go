package figures

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Maintenance is one time in which an SLO's events are neither good nor bad.
type Maintenance struct {
	Span
	Reason string `json:"reason,omitempty"`
}

// coveringWindows lists this cluster's MaintenanceWindows that are in force for a copy.
func (b *Backend) coveringWindows(s SLO, windows []*v1alpha1.MaintenanceWindow) []*v1alpha1.MaintenanceWindow {
	return slices.DeleteFunc(slices.Clone(windows), func(w *v1alpha1.MaintenanceWindow) bool {
		cfg, ok := b.ConfigOf(w)
		return !ok || s.Object == nil || !kinds.Selects(w, s.Object) ||
			!slices.Contains(w.AtProvider.SLOs, s.Object.Name) ||
			w.ForProvider.Scope != v1alpha1.ScopeFleet && s.Cluster != cfg.Spec.Cluster.Name
	})
}

func readyWindows(objects []desired.Object) (out []*v1alpha1.MaintenanceWindow) {
	for _, o := range objects {
		w, ok := o.(*v1alpha1.MaintenanceWindow)
		if ok && w.DeletionTimestamp == nil && w.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
			out = append(out, w)
		}
	}
	return out
}

// readMaintenance fills in each copy's within a span. This cluster's objects know theirs for
// any time. The ruler knows every cluster's, but only while it is in the SLO's window.
func readMaintenance(ctx context.Context, slos []SLO, into []Counts, within Span, progress func(string)) {
	b := batch{what: "the maintenance", progress: progress}
	note := func(i int, s slo.Span, reason string) {
		whole := Span{s.Start.Truncate(time.Minute), s.End.Add(time.Minute - 1).Truncate(time.Minute)}
		m := Maintenance{whole.Within(within), reason}
		known := slices.IndexFunc(into[i].Maintenance, func(o Maintenance) bool {
			return !o.From.After(m.From) && !o.To.Before(m.To)
		})
		if known >= 0 {
			into[i].Maintenance[known].Reason = cmp.Or(into[i].Maintenance[known].Reason, reason)
		} else if m.Length() > 0 {
			into[i].Maintenance = append(into[i].Maintenance, m)
		}
	}
	for i, s := range slos {
		for _, w := range s.windows {
			schedule, err := kinds.ScheduleOf(w)
			var spans []slo.Span
			if err == nil {
				spans, err = schedule.Between(within.From, within.To)
			}
			into[i].Err = cmp.Or(into[i].Err, err)
			for _, span := range spans {
				note(i, span, w.ForProvider.Reason)
			}
		}
	}
	for source, indexes := range byBackend(slos) {
		byWindow := map[time.Duration][]int{}
		for _, i := range indexes {
			if r := slos[i].Rules; r != nil && r.Window() > 0 {
				// A calendar's window forgets its maintenance when a new period begins.
				reach := r.Window()
				if !slos[i].calendar.To.IsZero() {
					reach = min(reach/4, day)
				}
				byWindow[reach] = append(byWindow[reach], i)
			}
		}
		for reach, set := range byWindow {
			index := source.indexOf(slos, set)
			for _, look := range looksBack(within, reach, time.Now()) {
				b.add(query{
					backend: source, expr: source.occurrencesQuery(),
					run: run{count: 1, end: look.To, length: time.Minute},
					take: func(m model.Metric, _ func(func(int, float64))) {
						span, valid := slo.ParseOccurrence(string(m[slo.OccurrenceLabel]))
						if i, ok := index.of(m); ok && valid && !span.End.Before(look.From) {
							note(i, span, string(m[slo.ReasonLabel]))
						}
					},
					fail: func(err error) {
						for _, i := range set {
							into[i].Err = cmp.Or(into[i].Err, err)
						}
					},
				})
			}
		}
	}
	b.run(ctx)
	for i := range into {
		slices.SortFunc(into[i].Maintenance, func(a, b Maintenance) int { return a.From.Compare(b.From) })
	}
}

// looksBack cuts the time before now into parts of the length that the ruler remembers, and
// gives those that overlap the span. Asking at the end of each gives the latest word on it.
func looksBack(within Span, reach time.Duration, now time.Time) (out []Span) {
	for end := now; end.After(within.From); end = end.Add(-reach) {
		if start := end.Add(-reach); start.Before(within.To) {
			out = append(out, Span{start, end})
		}
	}
	return out
}

// occurrencesQuery lists each copy's occurrences, with their reasons.
func (b *Backend) occurrencesQuery() string {
	occurrences := fmt.Sprintf("group by (%s, %s, %s, %s) (%s)", rules.SLOLabel, slo.LabelName(b.label),
		slo.MaintenanceLabel, slo.OccurrenceLabel, slo.MaintenanceEdgeSeries)
	// Two clusters may give one window different reasons.
	reasons := fmt.Sprintf("topk by (%[1]s) (1, group by (%[1]s, %[2]s) (%[3]s))", slo.MaintenanceLabel,
		slo.ReasonLabel, slo.MaintenanceErrorsSeries)
	return fmt.Sprintf("%s * on (%s) group_left (%s) %s or ignoring (%[3]s) %[1]s", occurrences, slo.MaintenanceLabel,
		slo.ReasonLabel, reasons)
}

// cut divides the spans where maintenance begins or ends.
func cut(spans []Span, maintenance []Maintenance) []Counted {
	var out []Counted
	for _, s := range spans {
		edges := []time.Time{s.From, s.To}
		for _, m := range maintenance {
			for _, at := range []time.Time{m.From, m.To} {
				if at.After(s.From) && at.Before(s.To) {
					edges = append(edges, at)
				}
			}
		}
		slices.SortFunc(edges, time.Time.Compare)
		edges = slices.CompactFunc(edges, time.Time.Equal)
		for i, to := range edges[1:] {
			from := edges[i]
			out = append(out, Counted{Span: Span{from, to}, Excused: slices.ContainsFunc(maintenance,
				func(m Maintenance) bool { return !from.Before(m.From) && !to.After(m.To) })})
		}
	}
	return out
}

// excused gives the Unix times at which the spans in maintenance begin and end.
func excused(spans []Counted) (times []int64) {
	for _, s := range spans {
		if s.Excused {
			times = append(times, s.From.Unix(), s.To.Unix())
		}
	}
	return times
}
