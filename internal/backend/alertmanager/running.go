package alertmanager

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Running reads the alerts and silences of a running Alertmanager, which may be
// the one inside Grafana.
type Running struct {
	http   *httpclient.Client
	prefix string
}

// NewRunning returns a client for the Alertmanager that is served under a path.
func NewRunning(h *httpclient.Client, path string) *Running {
	return &Running{http: h.Separate(), prefix: path + "/api/v2/"}
}

// Alerts lists the alerts that have a label, and have not ended.
func (c *Running) Alerts(ctx context.Context, label, value string) (models.GettableAlerts, error) {
	filter := routing.Matcher{Name: label, Op: "=", Value: value}
	return list[models.GettableAlert](ctx, c, "alerts?filter="+url.QueryEscape(filter.String()))
}

// Silences lists all silences, with the expired ones that are still kept.
func (c *Running) Silences(ctx context.Context) (models.GettableSilences, error) {
	return list[models.GettableSilence](ctx, c, "silences")
}

func list[T any](ctx context.Context, c *Running, path string) ([]*T, error) {
	r, err := c.http.Do(ctx, http.MethodGet, c.prefix+path, nil)
	if err != nil {
		return nil, err
	}
	var out []*T
	if r.Status != http.StatusOK || json.Unmarshal(r.Body, &out) != nil || slices.Contains(out, nil) {
		return nil, problem.Errorf(problem.ErrUnavailable,
			"the Alertmanager's API under %s gives no list (%s)", c.prefix, c.http.Quote(r))
	}
	return out, nil
}
