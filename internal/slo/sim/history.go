package sim

import (
	"context"
	"time"

	"github.com/prometheus/prometheus/promql"
)

// Time is the time of the last evaluation, on the calendar.
func (s *Sim) Time() time.Time { return epoch.Add(s.Now) }

// Range evaluates an instant vector at every step from one time to another.
func (s *Sim) Range(ctx context.Context, expr string, from, to time.Time, step time.Duration) (promql.Matrix, error) {
	q, err := s.engine.NewRangeQuery(ctx, s.db, nil, expr, from, to, step)
	if err != nil {
		return nil, err
	}
	// The query stays open, since closing it would recycle the result's points.
	return q.Exec(ctx).Matrix()
}
