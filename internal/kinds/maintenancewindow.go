package kinds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/tenancy"
)

type maintenance = v1alpha1.MaintenanceWindow

// A MaintenanceWindow is one block of generated rules, whose series the rules of its SLOs read.
var _ = registerRules(ruleKind[*maintenance, v1alpha1.MaintenanceFigures]{
	uses:    []string{v1alpha1.RuleNamespaceKind},
	follows: []string{v1alpha1.ServiceLevelObjectiveKind, v1alpha1.MaintenanceWindowKind, v1alpha1.RuleGroupKind},
	place: func(_ context.Context, o *maintenance, in desired.Input) (desired.Place, error) {
		group := cmp.Or(o.ForProvider.Group, "maintenance-"+desired.ExternalName(o))
		return desired.Place{
			Key: desired.NamespacedKey(o), Scope: o.ForProvider.Scope,
			Address:    rules.Address{Namespace: in.Links.Namespace.Name, Group: group},
			GroupField: desired.ForProvider + ".group", NamespaceField: desired.ForProvider + ".namespace",
		}, nil
	},
	compose: wantMaintenance,
	exists: func(loc desired.Location, v observed.Ruler) bool {
		_, marked := v.Groups[loc.Address].Document.Share(loc.Key)
		return marked
	},
	details:    func(o *maintenance) *v1alpha1.MaintenanceFigures { return &o.AtProvider.MaintenanceFigures },
	measure:    measureMaintenance,
	hasFigures: true,
	remember: func(o *maintenance, w desired.Wanted) {
		o.AtProvider.SLOs, o.AtProvider.Next = w.Maintenance.SLOs, nil
		if next := w.Maintenance.Next; !next.End.IsZero() {
			o.AtProvider.Next = &v1alpha1.Occurrence{Start: metav1.NewTime(next.Start), End: metav1.NewTime(next.End)}
		}
	},
})

// ScheduleOf says when a window's occurrences are, or gives a problem.InvalidError.
func ScheduleOf(w *v1alpha1.MaintenanceWindow) (slo.Schedule, error) {
	p := w.ForProvider
	return slo.NewSchedule(p.Start.Time, string(p.Duration), p.RRule, p.TimeZone)
}

// Selects reports whether a window picks an SLO. It may still be unable to cover it.
func Selects(w *v1alpha1.MaintenanceWindow, o *v1alpha1.ServiceLevelObjective) bool {
	selector, err := metav1.LabelSelectorAsSelector(&w.ForProvider.Selector)
	return err == nil && w.Namespace == o.Namespace && selector.Matches(labels.Set(o.Labels)) &&
		*w.GetProviderConfigReference() == *o.GetProviderConfigReference()
}

func wantMaintenance(ctx context.Context, o *maintenance, r desired.Renderer, w *desired.Wanted) error {
	m := slo.Maintenance{
		Name: r.Location.Key.Name, Reason: o.ForProvider.Reason, Cluster: r.Location.Cluster, Now: r.Now,
	}
	if m.Now.IsZero() {
		m.Now = time.Now()
	}
	var err error
	if m.Schedule, err = ScheduleOf(o); err != nil {
		return err
	}
	if _, err := metav1.LabelSelectorAsSelector(&o.ForProvider.Selector); err != nil {
		return problem.Invalid("selector", "cannot be used: %v; correct it, or write {} for all SLOs", err)
	}
	if w.Maintenance.Next, err = m.Schedule.Next(m.Now); err != nil {
		return err
	}
	w.RecheckAt = slo.RenewsAt(m.Now)
	if end := w.Maintenance.Next.End; !end.IsZero() && end.Before(w.RecheckAt) {
		w.RecheckAt = end
	}

	objectives, err := find[*objective](ctx, r.Catalog, v1alpha1.ServiceLevelObjectiveKind, o.Namespace)
	if err != nil {
		return err
	}
	earlier, err := windowsBefore(ctx, o, r)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(earlier, func(e earlierWindow) bool { return e.isStored }) {
		// No event tells of a change to those rules.
		w.RecheckAt = m.Now.Add(time.Minute)
	}
	var leftOut []string
	for _, s := range slices.DeleteFunc(objectives, func(s *objective) bool { return !Selects(o, s) }) {
		covered, err := cover(ctx, o, s, r)
		if invalid, ok := errors.AsType[*problem.InvalidError](err); ok {
			leftOut = append(leftOut, fmt.Sprintf("%s, whose %s %s", desired.ID(s), invalid.Field, invalid.Problem))
			continue
		} else if err != nil {
			return err
		}
		for _, other := range earlier {
			if other.covers(s) {
				covered.Others = append(covered.Others, other.schedule)
			}
		}
		m.SLOs, w.Maintenance.SLOs = append(m.SLOs, covered), append(w.Maintenance.SLOs, s.Name)
	}
	const mostReasons = 5
	switch reasons := strings.Join(leftOut[:min(len(leftOut), mostReasons)], "; and "); {
	case len(leftOut) > 0 && len(m.SLOs) == 0:
		return problem.Invalid("selector", "picks only %s", reasons)
	case len(leftOut) > 0:
		w.Maintenance.LeftOut = fmt.Sprintf("picks %d SLOs, and cannot cover %s", len(leftOut)+len(m.SLOs), reasons)
	case len(m.SLOs) == 0:
		w.Maintenance.LeftOut = fmt.Sprintf("picks no ServiceLevelObjective with this providerConfigRef in "+
			"namespace %q; check the objects' metadata.labels", o.Namespace)
	}

	block, err := slo.GenerateMaintenance(m)
	if err != nil || len(block.Rules) == 0 {
		return err
	}
	part, err := r.Part(r.Location.Address.Group, block, false)
	w.Parts = []desired.Part{part}
	return err
}

// find lists a namespace's objects of one kind by name, except those that are being deleted.
func find[T desired.Object](ctx context.Context, c desired.Catalog, kind, namespace string) ([]T, error) {
	found, err := c.Find(ctx, desired.Query{Kind: kind, Namespace: namespace})
	if err != nil {
		return nil, fmt.Errorf("cannot list %ss: %w", kind, err)
	}
	var out []T
	for _, o := range found {
		if !meta.WasDeleted(o) {
			out = append(out, as[T](o))
		}
	}
	slices.SortFunc(out, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return out, nil
}

// cover gives a problem.InvalidError, about a field of the SLO, if the window cannot cover it.
func cover(ctx context.Context, w *maintenance, o *objective, r desired.Renderer) (slo.Covered, error) {
	name := desired.ExternalName(o)
	team, isTeam := tenancy.TeamOf(r.Config, o.Namespace)
	switch {
	case isTeam && !strings.HasPrefix(name, team.Name+"/"):
		return slo.Covered{}, problem.Invalid("external name", "is %q, but a team's slo labels begin with %q; "+
			"correct it", name, team.Name+"/")
	case desired.OnlyObserves(o) || WaitsForItsLabel(o):
		return slo.Covered{}, problem.Invalid("slo label", "%q is not one that it holds; "+
			"put the window beside the SLO that does", name)
	case o.ForProvider.Scope == v1alpha1.ScopeFleet && w.ForProvider.Scope != v1alpha1.ScopeFleet:
		return slo.Covered{}, problem.Invalid("scope", "is Fleet, so one cluster's events cannot be told apart; "+
			"give the window scope: Fleet")
	}
	var err error
	if r.Links, err = desired.Resolve(ctx, r.Catalog, o); err != nil && !problem.IsLasting(err) {
		return slo.Covered{}, err
	}
	// An SLO with a fault keeps its last rules, so what is valid of it counts.
	spec, _, _ := sloSpec(o, r)
	return slo.Cover(spec)
}

// WaitsForItsLabel reports whether an SLO is held up and has no rules, as it is while another
// object has its slo label. The series of that label are then not its own.
func WaitsForItsLabel(o desired.Object) bool {
	s, ok := o.(*objective)
	return ok && s.GetCondition(xpv2.TypeReady).Reason == v1alpha1.ReasonWaiting &&
		!slices.ContainsFunc(s.AtProvider.Placements, func(p v1alpha1.Placement) bool { return p.Digest != "" })
}

func measureMaintenance(
	loc desired.Location, v observed.Ruler, shown v1alpha1.MaintenanceFigures,
) v1alpha1.MaintenanceFigures {
	if !v.Polled {
		return shown
	}
	errors, ok := slo.ReadExcused(v.Samples, loc.Cluster)
	if !ok {
		return v1alpha1.MaintenanceFigures{}
	}
	// The figure stays while it is within a hundredth, so that the status rarely changes.
	if last := shown.ExcusedErrors; last != nil && math.Abs(errors-float64(*last)) <= errors/100 {
		return shown
	}
	return v1alpha1.MaintenanceFigures{ExcusedErrors: new(int64(math.Round(errors)))}
}
