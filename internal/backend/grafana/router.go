// Package grafana has the clients for the rules and for the notification settings
// of one Grafana organisation. docs/grafana.md says which API serves what.
package grafana

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/alertmanager"
	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// RouterDriver is the notification settings of a Grafana organisation.
var RouterDriver = backend.Driver[backend.Router]{Name: string(routing.Grafana), Open: openRouter}

// A router implements backend.Router.
type router struct {
	http    *httpclient.Client
	org     *org.Guard
	running *alertmanager.Running
	found   atomic.Pointer[discovery]
	// conditional is set while the tree is read from the routing tree API.
	conditional atomic.Bool
}

func openRouter(s backend.Server) (backend.Router, error) {
	h, err := httpclient.New("grafana", s.URL, "", s.Access)
	if err != nil {
		return nil, err
	}
	running := alertmanager.NewRunning(h, "/api/alertmanager/grafana")
	return &router{http: h, org: org.Select(h, s.OrgID), running: running}, nil
}

// Capabilities has ConditionalWrite if the last read came from the routing tree API.
func (c *router) Capabilities() backend.Capabilities {
	return backend.Capabilities{ConditionalWrite: c.conditional.Load()}
}

func (c *router) Alerts(ctx context.Context, label, value string) (models.GettableAlerts, error) {
	if err := c.org.Check(ctx); err != nil {
		return nil, err
	}
	return c.running.Alerts(ctx, label, value)
}

func (c *router) Silences(ctx context.Context) (models.GettableSilences, error) {
	if err := c.org.Check(ctx); err != nil {
		return nil, err
	}
	return c.running.Silences(ctx)
}

func (c *router) List(ctx context.Context) (backend.Listing[routing.Address, routing.Config], error) {
	return backend.ListOne(ctx, c.Read, routing.Address{Dialect: routing.Grafana})
}

// Close drops the idle connections.
func (c *router) Close() { c.http.Close() }

// Read gives the whole configuration. That takes several requests, so it reads
// the tree before and after the rest: a contact point that is read without the
// mark that was written just before it would look like somebody else's.
func (c *router) Read(ctx context.Context, _ routing.Address) (routing.Config, error) {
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

func (c *router) read(ctx context.Context, d *discovery) (routing.Config, error) {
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
		if err := c.readOptional(ctx, d, &cfg); err != nil {
			return routing.Config{}, err
		}
		after, err := c.readTree(ctx, d)
		if err != nil {
			return routing.Config{}, err
		}
		if after.version.String() == cfg.Version {
			slices.SortFunc(cfg.Timings, func(a, b routing.Timing) int { return cmp.Compare(a.Name, b.Name) })
			c.conditional.Store(after.version.Resource != nil)
			return cfg, nil
		}
		before = after
	}
	return routing.Config{}, problem.Errorf(problem.ErrUnavailable,
		"Grafana's notification policies changed during every attempt to read them; this is retried")
}

// Write makes a change, in the order of its fields.
func (c *router) Write(ctx context.Context, _ routing.Address, change routing.Change) error {
	base, err := parseVersion(change.Base.Version)
	if err != nil {
		return err
	}
	// Whatever can be refused without Grafana is refused before the first step.
	body, err := base.encode(change.Root)
	if err != nil {
		return err
	}

	if err := c.checkActiveTimings(ctx, change); err != nil {
		return err
	}

	var steps []func() error
	if change.Puts() || change.Root == nil {
		// The marks that allow these steps are in the tree.
		steps = append(steps, func() error { return c.unchanged(ctx, base) })
	}
	for _, t := range change.PutTemplates {
		steps = append(steps, func() error { return c.putTemplate(ctx, change.Base, t) })
	}
	for _, r := range change.PutReceivers {
		steps = append(steps, func() error { return c.setReceiver(ctx, change.Base, r) })
	}
	for _, t := range change.PutTimings {
		steps = append(steps, func() error { return c.putTiming(ctx, change.Base, t) })
	}
	for _, in := range change.PutInhibitions {
		steps = append(steps, func() error { return c.putInhibition(ctx, change.Base, in) })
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
	for _, id := range change.DeleteInhibitions {
		steps = append(steps, func() error { return c.deleteInhibition(ctx, change.Base, id) })
	}
	for _, name := range change.DeleteTemplates {
		steps = append(steps, func() error { return c.deleteTemplate(ctx, change.Base, name) })
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
