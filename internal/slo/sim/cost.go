package sim

import (
	"context"
	"errors"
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
	// Ranges lists those time ranges, if CountStored is set.
	Ranges []Range
}

// A Range is the time that one selector covers, counted back from its query's time.
type Range struct{ Oldest, Newest time.Duration }

// errNoStorage is the error of a query that reaches beyond FailsBeyond.
var errNoStorage = errors.New("long-term storage is unavailable")

// measuredQuery evaluates a rule, or a query in an alert's template.
func (s *Sim) measuredQuery(ctx context.Context, expr string, at time.Time) (promql.Vector, error) {
	source := storage.QueryableFunc(func(from, to int64) (storage.Querier, error) {
		q, err := s.db.Querier(from, to)
		return limitedQuerier{q, s, at}, err
	})
	q, err := s.engine.NewInstantQuery(ctx, source, nil, expr, at.Add(-s.Lag))
	if err != nil {
		return nil, err
	}
	defer q.Close()
	result := q.Exec(ctx)
	s.Cost.Samples += q.Stats().Samples.TotalSamples
	if scalar, ok := result.Value.(promql.Scalar); ok {
		return promql.Vector{{T: at.UnixMilli(), F: scalar.V}}, nil
	}
	vector, err := result.Vector()
	for i := range vector {
		vector[i].T = at.UnixMilli()
	}
	return vector, err
}

// A limitedQuerier applies the Sim's Retention, and counts the samples that are selected.
type limitedQuerier struct {
	storage.Querier
	sim *Sim
	at  time.Time
}

func (q limitedQuerier) Select(
	ctx context.Context, sorted bool, hints *storage.SelectHints, matchers ...*labels.Matcher,
) storage.SeriesSet {
	if q.sim.FailsBeyond > 0 && hints.Start < q.at.Add(-q.sim.FailsBeyond).UnixMilli() {
		return storage.ErrSeriesSet(errNoStorage)
	}
	limited := *hints
	if q.sim.Retention > 0 {
		limited.Start = max(hints.Start, q.at.Add(-q.sim.Retention).UnixMilli())
	}
	if limited.Start > limited.End {
		return storage.EmptySeriesSet()
	}
	if cost := &q.sim.Cost; cost.CountStored {
		ago := func(ms int64) time.Duration { return q.at.Sub(time.UnixMilli(ms)) }
		cost.Ranges = append(cost.Ranges, Range{Oldest: ago(hints.Start), Newest: ago(hints.End)})
		for set := q.Querier.Select(ctx, sorted, &limited, matchers...); set.Next(); {
			for it := set.At().Iterator(nil); it.Next() != chunkenc.ValNone; {
				cost.Stored++
			}
		}
	}
	return q.Querier.Select(ctx, sorted, &limited, matchers...)
}
