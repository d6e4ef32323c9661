package mimir

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// Query implements backend.Querier.
func (c *Ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	call := &queryCall{ruler: c}
	value, _, _, err := prometheusv1.NewAPI(call).Query(ctx, expr, at)
	return result[model.Vector](call, value, err)
}

// QueryRange implements backend.Querier.
func (c *Ruler) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	call, span := &queryCall{ruler: c}, prometheusv1.Range{Start: from, End: to, Step: step}
	value, _, _, err := prometheusv1.NewAPI(call).QueryRange(ctx, expr, span)
	return result[model.Matrix](call, value, err)
}

// A queryCall carries one request of Prometheus's client through httpclient, and
// keeps the answer for an error's message.
type queryCall struct {
	ruler    *Ruler
	response httpclient.Response
}

// URL gives a path that is relative to the Prometheus API.
func (*queryCall) URL(endpoint string, _ map[string]string) *url.URL { return &url.URL{Path: endpoint} }

// Do sends the library's form as a GET, which credentials and gateways that may
// only read allow too.
func (q *queryCall) Do(ctx context.Context, req *http.Request) (*http.Response, []byte, error) {
	form, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, nil, err
	}
	q.response, err = q.ruler.queryHTTP.Do(ctx, http.MethodGet, q.ruler.queries+req.URL.Path+"?"+string(form), nil)
	if err != nil {
		return nil, nil, err
	}
	return &http.Response{StatusCode: q.response.Status, Body: http.NoBody}, q.response.Body, nil
}

// result gives a query's value, or its failure in the backend's own words.
func result[T model.Value](q *queryCall, value model.Value, err error) (T, error) {
	out, ok := value.(T)
	failure, fromLibrary := errors.AsType[*prometheusv1.Error](err)
	switch {
	case err == nil && ok:
		return out, nil
	case err == nil && value != nil:
		return out, problem.Errorf(problem.ErrRejected, "the query gives a %s; make it an instant vector", value.Type())
	case err != nil && !fromLibrary:
		return out, err
	case q.response.Status == http.StatusUnprocessableEntity:
		// A gateway may give the reason as plain text.
	case err == nil, failure.Type == prometheusv1.ErrBadResponse, failure.Type == prometheusv1.ErrClient:
		return out, q.ruler.noPrometheusAPI(q.response)
	}
	class := problem.ErrUnavailable
	if fromLibrary && failure.Type == prometheusv1.ErrBadData {
		class = problem.ErrRejected
	}
	return out, problem.Errorf(class, "the query fails (%s)", q.ruler.http.Quote(q.response))
}
