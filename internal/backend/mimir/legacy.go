package mimir

// This file serves the callers that do not use backend.Ruler yet.

import (
	"context"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

type (
	LoadedRule = backend.LoadedRule
	LimitError = backend.LimitError
)

// Options locate one tenant.
type Options struct {
	URL, Tenant string
	Cortex      bool
	Grafana     *GrafanaOptions
	Access      backend.Access
	Known       func(rules.Address) rules.Group `json:"-"`
}

// GrafanaOptions select Grafana's import API.
type GrafanaOptions struct {
	OrgID      int64
	DataSource string
}

// Grafana is set by package grafana.
var Grafana backend.Driver[backend.Ruler]

// A Client wraps a backend.Ruler.
type Client struct{ backend.Ruler }

// New returns a client.
func New(o Options) (*Client, error) {
	d, s := Mimir, backend.Server{Identity: backend.Identity{URL: o.URL, Tenant: o.Tenant}, Access: o.Access}
	if o.Grafana != nil {
		d, s.OrgID, s.DataSource = Grafana, o.Grafana.OrgID, o.Grafana.DataSource
	} else if o.Cortex {
		d = Cortex
	}
	r, err := d.Open(s)
	if reuser, ok := r.(backend.Reuser); ok {
		reuser.Reuse(o.Known)
	}
	return &Client{r}, err
}

func (c *Client) Get(ctx context.Context, a rules.Address) (rules.Group, error) {
	g, err := c.Read(ctx, a)
	if err == nil && !g.Exists() {
		return rules.Group{}, problem.Errorf(problem.ErrAbsent, "group does not exist")
	}
	return g, err
}

func (c *Client) List(ctx context.Context) (map[rules.Address]rules.Group, error) {
	all, err := c.Ruler.List(ctx)
	return all.Documents, err
}

func (c *Client) Set(ctx context.Context, namespace string, g rules.Group) error {
	return c.Write(ctx, rules.Address{Namespace: namespace, Group: g.Name}, g)
}

func (c *Client) Delete(ctx context.Context, a rules.Address) error {
	return c.Write(ctx, a, rules.Group{})
}

func (c *Client) Query(ctx context.Context, expr string) (model.Vector, error) {
	return c.Ruler.Query(ctx, expr, time.Time{})
}

func (c *Client) QueryAt(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	return c.Ruler.Query(ctx, expr, at)
}
