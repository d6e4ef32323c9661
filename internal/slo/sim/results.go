package sim

import (
	"context"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/storage"
)

// results stores what the rules record.
type results struct{ sim *Sim }

func (r results) AppenderV2(ctx context.Context) storage.AppenderV2 {
	if r.sim.EndsNoSeries {
		return withoutEnds{r.sim.db.AppenderV2(ctx)}
	}
	return r.sim.db.AppenderV2(ctx)
}

type withoutEnds struct{ storage.AppenderV2 }

func (a withoutEnds) Append(
	ref storage.SeriesRef, ls labels.Labels, start, at int64, v float64,
	h *histogram.Histogram, fh *histogram.FloatHistogram, opts storage.AppendV2Options,
) (storage.SeriesRef, error) {
	if value.IsStaleNaN(v) {
		return ref, nil
	}
	return a.AppenderV2.Append(ref, ls, start, at, v, h, fh, opts)
}
