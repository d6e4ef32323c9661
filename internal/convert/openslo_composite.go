package convert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A composite becomes an SLO for each of its objectives, and one more that combines them.

// openComposite completes that last one. OpenSLO gives it no target, so it takes the lowest.
func (u unitBuilder) openComposite(
	method string, objectives []openObjective, parts []*v1alpha1.ServiceLevelObjective, p *v1alpha1.SLOParameters,
) {
	targets := make([]float64, len(parts))
	for i, part := range parts {
		targets[i] = *part.ForProvider.Target
	}
	// Under Occurrences only the burn rates count, which do not depend on this choice.
	if p.Target = new(slices.Min(targets)); method != occurrences && *p.Target != slices.Max(targets) {
		u.warn("objectives", "have different targets, and the composite takes the lowest, %v%%", *p.Target)
	}
	if method == timeslices {
		p.Indicator = u.everyPartGood(objectives, parts)
		return
	}
	c := &v1alpha1.CompositeIndicator{Mode: slo.ModeSum}
	for i, part := range parts {
		weight := *cmp.Or(objectives[i].CompositeWeight, new(1.0))
		if method == occurrences && targets[i] < 100 {
			// The composite burns as fast as the part does, times the weight.
			weight = rounded(weight*(100-*p.Target)/(100-targets[i]), 9)
		}
		if c.Parts = append(c.Parts, v1alpha1.CompositePart{Name: part.Name}); weight != 1 {
			c.Parts[i].Weight = &weight
		}
	}
	p.Indicator = &v1alpha1.Indicator{Composite: c}
}

// everyPartGood gives slices that are bad if any part's is. Recorded rates could not say which
// bad slices were the same ones, so it asks the parts' queries again.
func (u unitBuilder) everyPartGood(
	objectives []openObjective, parts []*v1alpha1.ServiceLevelObjective,
) *v1alpha1.Indicator {
	out := &v1alpha1.TimeSliceIndicator{Op: "gte", Value: 1, Slice: parts[0].ForProvider.Indicator.TimeSlice.Slice}
	var verdicts []string
	for i, part := range parts {
		at, t := u.in(input.Index("objectives", i)), part.ForProvider.Indicator.TimeSlice
		if t.Slice != out.Slice {
			at.failUnlessLossy("timeSliceWindow", "differs from the first objective's, by which the composite "+
				"judges all of them; give them the same")
		}
		if w := objectives[i].CompositeWeight; w != nil && *w != 1 {
			at.warn("compositeWeight", "is left out, since under Timeslices any bad part makes the slice bad")
		}
		verdicts = append(verdicts, fmt.Sprintf(`label_replace(%s >= -Inf >= bool %s, "objective", "%d", "", "")`,
			inParens(t.Query), number(t.Value), i))
	}
	out.Query = strings.Join(verdicts, "\nor ")
	return &v1alpha1.Indicator{TimeSlice: out}
}
