// Package grafana is the client for the notification settings of one Grafana
// organisation. docs/grafana.md says which API serves what.
package grafana

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// Options locate one organisation.
type Options struct {
	URL string
	// OrgID is zero for the credentials' own organisation.
	OrgID  int64
	Access backend.Access
}

// A Client implements treestore.Backend.
type Client struct {
	http  *httpclient.Client
	org   *org.Guard
	found atomic.Pointer[discovery]
}

// New returns a client. It makes no request until it is used.
func New(o Options) (*Client, error) {
	h, err := httpclient.New("grafana", o.URL, "", o.Access)
	if err != nil {
		return nil, err
	}
	return &Client{http: h, org: org.Select(h, o.OrgID)}, nil
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.Close() }

// Read gives the whole configuration. That takes several requests, so it reads
// the tree before and after the rest: a contact point that is read without the
// mark that was written just before it would look like somebody else's.
func (c *Client) Read(ctx context.Context) (routing.Config, error) {
	d, err := c.discover(ctx)
	if err != nil {
		return routing.Config{}, err
	}
	cfg, err := c.read(ctx, d)
	if err != nil {
		// The server may have been upgraded, or replaced.
		c.found.CompareAndSwap(d, nil)
	}
	return cfg, err
}

func (c *Client) read(ctx context.Context, d *discovery) (routing.Config, error) {
	before, err := c.readTree(ctx, d)
	if err != nil {
		return routing.Config{}, err
	}
	const attempts = 8
	for range attempts {
		cfg := routing.Config{Dialect: routing.Grafana, Root: &before.root, Version: before.version.String()}
		if cfg.Receivers, err = c.readReceivers(ctx, d, before.root); err != nil {
			return routing.Config{}, err
		}
		if cfg.Timings, err = c.readTimings(ctx); err != nil {
			return routing.Config{}, err
		}
		after, err := c.readTree(ctx, d)
		if err != nil {
			return routing.Config{}, err
		}
		if after.version.String() == cfg.Version {
			slices.SortFunc(cfg.Timings, func(a, b routing.Timing) int { return cmp.Compare(a.Name, b.Name) })
			return cfg, nil
		}
		before = after
	}
	return routing.Config{}, problem.Errorf(problem.ErrUnavailable, "Grafana's notification policies changed during every attempt to read them; this is retried")
}

// Write makes a change, in the order of its fields.
func (c *Client) Write(ctx context.Context, change routing.Change) error {
	base, err := parseVersion(change.Base.Version)
	if err != nil {
		return err
	}
	// Whatever can be refused without Grafana is refused before the first step.
	body, err := base.encode(change.Root)
	if err != nil {
		return err
	}

	var steps []func() error
	if len(change.PutReceivers)+len(change.PutTimings) > 0 || change.Root == nil {
		// The marks that allow these steps are in the tree.
		steps = append(steps, func() error { return c.unchanged(ctx, base) })
	}
	for _, r := range change.PutReceivers {
		steps = append(steps, func() error { return c.setReceiver(ctx, change.Base, r) })
	}
	for _, t := range change.PutTimings {
		steps = append(steps, func() error { return c.putTiming(ctx, change.Base, t) })
	}
	if change.Root != nil {
		steps = append(steps, func() error { return c.writeTree(ctx, base, body) })
	}
	for _, name := range change.DeleteReceivers {
		steps = append(steps, func() error { return c.setReceiver(ctx, change.Base, routing.Receiver{Name: name}) })
	}
	for _, name := range change.DeleteTimings {
		steps = append(steps, func() error { return c.deleteTiming(ctx, change.Base, name) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
