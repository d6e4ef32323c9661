package mimir

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

func query[T any](ctx context.Context, c *Ruler, endpoint string, params url.Values) (T, error) {
	data, err := prometheus[struct {
		Result T `json:"result"`
	}](ctx, c, c.queries+"/api/v1/"+endpoint+"?"+params.Encode())
	return data.Result, err
}

func instant(t time.Time) []string { return []string{t.UTC().Format(time.RFC3339Nano)} }

// Query implements backend.Querier.
func (c *Ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	params := url.Values{"query": {expr}}
	if !at.IsZero() {
		params["time"] = instant(at)
	}
	return query[model.Vector](ctx, c, "query", params)
}

// QueryRange evaluates an instant vector at every step from one time to another.
func (c *Ruler) QueryRange(ctx context.Context, expr string, from, to time.Time, step time.Duration) (model.Matrix, error) {
	return query[model.Matrix](ctx, c, "query_range", url.Values{
		"query": {expr}, "start": instant(from), "end": instant(to), "step": {strconv.FormatFloat(step.Seconds(), 'f', -1, 64)},
	})
}
