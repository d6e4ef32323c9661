package mimir

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

// An api is where a tenant's series are queried.
type api struct {
	client *mimir
	prefix string
}

func (c *mimir) queryAPI() (api, error) { return api{c, "/prometheus"}, nil }

func query[T any](ctx context.Context, c *Client, endpoint string, params url.Values) (T, error) {
	var data struct {
		Result T `json:"result"`
	}
	at, err := c.queryAPI()
	if err == nil {
		data, err = prometheus[struct {
			Result T `json:"result"`
		}](ctx, at.client, at.prefix+"/api/v1/"+endpoint+"?"+params.Encode())
	}
	return data.Result, err
}

func instant(t time.Time) []string { return []string{t.UTC().Format(time.RFC3339Nano)} }

// Query evaluates an instant vector now.
func (c *Client) Query(ctx context.Context, expr string) (model.Vector, error) {
	return query[model.Vector](ctx, c, "query", url.Values{"query": {expr}})
}

// QueryAt evaluates an instant vector at a time.
func (c *Client) QueryAt(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	return query[model.Vector](ctx, c, "query", url.Values{"query": {expr}, "time": instant(at)})
}

// QueryRange evaluates an instant vector at every step from one time to another.
func (c *Client) QueryRange(ctx context.Context, expr string, from, to time.Time, step time.Duration) (model.Matrix, error) {
	return query[model.Matrix](ctx, c, "query_range", url.Values{
		"query": {expr}, "start": instant(from), "end": instant(to), "step": {strconv.FormatFloat(step.Seconds(), 'f', -1, 64)},
	})
}
