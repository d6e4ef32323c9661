package testbed

import (
	"context"
	"slices"

	"github.com/prometheus/prometheus/prompb"
)

// A Series is samples in order of time. Its labels include __name__.
type Series struct {
	Labels  map[string]string
	Samples []prompb.Sample
}

// samplesInARequest keeps a request within Cortex's limit on a message's size.
const samplesInARequest = 100_000

// PushPast sends series of any length.
func (t *Tenant) PushPast(ctx context.Context, series ...Series) error {
	var request []prompb.TimeSeries
	size := 0
	for _, s := range series {
		for part := range slices.Chunk(s.Samples, samplesInARequest) {
			if size += len(part); size > samplesInARequest && len(request) > 0 {
				if err := t.push(ctx, request); err != nil {
					return err
				}
				request, size = nil, len(part)
			}
			request = append(request, prompb.TimeSeries{Labels: sortedLabels(s.Labels), Samples: part})
		}
	}
	if len(request) == 0 {
		return nil
	}
	return t.push(ctx, request)
}
