package backtest

import (
	"context"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Surroundings are what an SLO's figures depend on, besides its own spec.
type Surroundings struct {
	// Parts are those of a composite, each after its own parts.
	Parts []slo.Spec
	// Maintenance has the windows that cover the SLO.
	Maintenance []slo.Schedule
}

// SurroundingsOf finds an SLO's parts and its MaintenanceWindows in the input's catalog.
func SurroundingsOf(
	ctx context.Context, o *v1alpha1.ServiceLevelObjective, in desired.Input,
) (s Surroundings, _ error) {
	in.Preview = true
	if err := s.addParts(ctx, o, in); err != nil {
		return s, err
	}
	windows, err := in.Catalog.Find(ctx, desired.Query{Kind: v1alpha1.MaintenanceWindowKind, Namespace: o.Namespace})
	for _, object := range windows {
		w, ok := object.(*v1alpha1.MaintenanceWindow)
		if !ok || !kinds.Selects(w, o) {
			continue
		}
		wanted, err := kinds.Want(ctx, w, new(in))
		if err != nil {
			return s, fmt.Errorf("cannot use %s: %w", desired.ID(w), err)
		}
		if schedule, err := kinds.ScheduleOf(w); err == nil && slices.Contains(wanted.Maintenance.SLOs, o.Name) {
			s.Maintenance = append(s.Maintenance, schedule)
		}
	}
	return s, err
}

func (s *Surroundings) addParts(ctx context.Context, o *v1alpha1.ServiceLevelObjective, in desired.Input) error {
	// The SLO's own rules could be made, so its parts form no circle.
	links, _ := desired.Resolve(ctx, in.Catalog, o)
	for i, named := range o.ForProvider.Parts() {
		target := links.Of(v1alpha1.PartField(i))
		part, ok := target.Object.(*v1alpha1.ServiceLevelObjective)
		if !ok {
			return fmt.Errorf("the part %s is not among the files; add its manifest", named.Name)
		}
		if slices.ContainsFunc(s.Parts, func(known slo.Spec) bool { return known.Name == target.Name }) {
			continue
		}
		wanted, err := kinds.Want(ctx, part, new(in))
		if err != nil {
			return fmt.Errorf("cannot use the part %s: %w", part.Name, err)
		}
		if len(wanted.Parts) == 0 {
			return fmt.Errorf("the part %s only observes, so its indicator is not known; give its manifest", part.Name)
		}
		if err := s.addParts(ctx, part, in); err != nil {
			return err
		}
		s.Parts = append(s.Parts, *wanted.Parts[0].SLO)
	}
	return nil
}
