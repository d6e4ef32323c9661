package kinds

import (
	"context"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A MuteTiming is a named set of times that routes refer to.
var _ = registerRouting(routingKind[*v1alpha1.MuteTiming]{key: keyByName[*v1alpha1.MuteTiming], claim: claimTiming})

func claimTiming(_ context.Context, o *v1alpha1.MuteTiming, key ownership.Key, _ desired.Input) (routing.Claim, error) {
	t := routing.Timing{Name: key.Name}
	for _, in := range o.ForProvider.Intervals {
		out := routing.Interval{
			Weekdays: in.Weekdays, DaysOfMonth: in.DaysOfMonth, Months: in.Months, Years: in.Years,
			Location: in.Location,
		}
		for _, r := range in.Times {
			out.Times = append(out.Times, routing.TimeRange{Start: r.StartTime, End: r.EndTime})
		}
		t.Intervals = append(t.Intervals, out)
	}
	return claimOf(routing.WantTiming(t), nil), inSpec(t.Validate())
}
