// Package notifier reads what a running Alertmanager knows: its alerts and its
// silences. It speaks to Mimir's, Cortex's and Grafana's, and writes nothing.
package notifier

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/pkg/labels"

	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/backend/treestore"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Client talks to one tenant or organisation.
type Client struct {
	http   *httpclient.Client
	prefix string
	// org is nil for an Alertmanager.
	org *org.Guard
}

// New returns a client.
func New(s treestore.Server) (*Client, error) {
	h, err := httpclient.New(strings.ToLower(string(s.Dialect)), s.URL, s.Tenant, s.Access)
	if err != nil {
		return nil, err
	}
	if s.Dialect == routing.Grafana {
		return &Client{http: h, prefix: "/api/alertmanager/grafana/api/v2/", org: org.Select(h, s.OrgID)}, nil
	}
	return &Client{http: h, prefix: "/alertmanager/api/v2/"}, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.Close() }

func list[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	if c.org != nil {
		if err := c.org.Check(ctx); err != nil {
			return nil, err
		}
	}
	r, err := c.http.Do(ctx, http.MethodGet, c.prefix+path, nil)
	var out []T
	if err == nil && (r.Status != http.StatusOK || json.Unmarshal(r.Body, &out) != nil) {
		err = problem.Errorf(problem.ErrUnavailable, "the Alertmanager's API under %s gives no list (%s)", c.prefix, c.http.Quote(r))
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
