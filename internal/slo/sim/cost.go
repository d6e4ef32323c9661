package sim

import (
	"context"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
)

// Cost is what queries have read.
type Cost struct {
	// Samples is the engine's own count, as Prometheus reports it for a query.
	Samples int64
	// Stored counts the samples in the time ranges that were selected, which
	// storage has to fetch even where the engine steps over them. It is counted
	// only if CountStored is set, which takes time.
	Stored      int64
	CountStored bool
}

func (s *Sim) measuredQuery(ctx context.Context, expr string, at time.Time) (promql.Vector, error) {
	var source storage.Queryable = s.db
	if s.Cost.CountStored {
		source = storage.QueryableFunc(func(from, to int64) (storage.Querier, error) {
			q, err := s.db.Querier(from, to)
			return countingQuerier{q, &s.Cost.Stored}, err
		})
	}
	q, err := s.engine.NewInstantQuery(ctx, source, nil, expr, at)
	if err != nil {
		return nil, err
	}
	defer q.Close()
	result := q.Exec(ctx)
	s.Cost.Samples += q.Stats().Samples.TotalSamples
	if scalar, ok := result.Value.(promql.Scalar); ok {
		return promql.Vector{{T: scalar.T, F: scalar.V}}, nil
	}
	return result.Vector()
}

type countingQuerier struct {
	storage.Querier
	count *int64
}

func (c countingQuerier) Select(ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
	for set := c.Querier.Select(ctx, sorted, hints, matchers...); set.Next(); {
		for it := set.At().Iterator(nil); it.Next() != chunkenc.ValNone; {
			*c.count++
		}
	}
	return c.Querier.Select(ctx, sorted, hints, matchers...)
}
