package testbed

import (
	"context"

	"github.com/prometheus/prometheus/prompb"
	"github.com/prometheus/prometheus/promql"
)

// Push stores the floats of some series. Cortex takes them up to ten minutes ahead of its clock.
func (t *Tenant) Push(ctx context.Context, series []promql.Series) error {
	out := make([]prompb.TimeSeries, len(series))
	for i, s := range series {
		out[i].Labels = sortedLabels(s.Metric.Map())
		for _, p := range s.Floats {
			out[i].Samples = append(out[i].Samples, prompb.Sample{Timestamp: p.T, Value: p.F})
		}
	}
	return t.push(ctx, out)
}
