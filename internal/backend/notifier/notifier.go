// Package notifier reads what a running Alertmanager knows: its alerts and its
// silences. It speaks to Mimir's, Cortex's and Grafana's, and writes nothing.
package notifier

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/pkg/labels"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Client talks to one tenant or organisation.
type Client struct {
	http   *backend.HTTP
	prefix string
	header http.Header
}

// New returns a client.
func New(s treestore.Server) (*Client, error) {
	h, err := backend.NewHTTP(strings.ToLower(string(s.Dialect)), s.URL, s.Tenant, s.Access)
	c := &Client{http: h, prefix: "/alertmanager/api/v2/", header: http.Header{}}
	if s.Dialect == routing.Grafana {
		c.prefix = "/api/alertmanager/grafana/api/v2/"
	}
	if s.OrgID != 0 {
		c.header.Set("X-Grafana-Org-Id", strconv.FormatInt(s.OrgID, 10))
	}
	return c, err
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.Close() }

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	r, err := c.http.Send(ctx, backend.Request{Method: http.MethodGet, Path: c.prefix + path, Header: c.header})
	var out []T
	if err == nil && (r.Status != http.StatusOK || json.Unmarshal(r.Body, &out) != nil) {
		err = backend.Errorf(backend.ErrUnavailable, "the Alertmanager's API under %s gives no list (%s)", c.prefix, c.http.Quote(r))
	}
	return out, err
}

// A Silence mutes the alerts that it matches, for a time.
type Silence struct {
	ID        string          `json:"id"`
	Matchers  labels.Matchers `json:"matchers"`
	StartsAt  time.Time       `json:"startsAt"`
	EndsAt    time.Time       `json:"endsAt"`
	CreatedBy string          `json:"createdBy"`
	Comment   string          `json:"comment"`
}

// Mutes reports whether the silence holds an alert back at a time.
func (s Silence) Mutes(alert map[string]string, at time.Time) bool {
	for _, m := range s.Matchers {
		if !m.Matches(alert[m.Name]) {
			return false
		}
	}
	return !at.Before(s.StartsAt) && at.Before(s.EndsAt)
}

// Silences lists all silences, with the expired ones that are still kept.
func (c *Client) Silences(ctx context.Context) ([]Silence, error) {
	return list[Silence](ctx, c, "silences")
}

// An Alert is one that the Alertmanager has received, and that has not ended.
type Alert struct {
	Labels map[string]string `json:"labels"`
	Status struct {
		InhibitedBy []string `json:"inhibitedBy"`
	} `json:"status"`
}

// Alerts lists the alerts that have a label.
func (c *Client) Alerts(ctx context.Context, label, value string) ([]Alert, error) {
	return list[Alert](ctx, c, "alerts?filter="+url.QueryEscape(routing.Matcher{Name: label, Op: "=", Value: value}.String()))
}
