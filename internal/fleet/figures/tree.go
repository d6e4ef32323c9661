package figures

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Tree is the routing that one Alertmanager or Grafana runs.
type Tree struct {
	Name string
	// Document has the receivers' settings, and so their secrets.
	Document routing.Document
	Silences models.GettableSilences
	// Firing has the labels of its alerts, if it has an inhibit rule.
	Firing []map[string]string
}

// Arrival says what would become of an alert with these labels, and where its routes end.
func (t Tree) Arrival(labels map[string]string, at time.Time) (why.Link, []routing.Delivery) {
	link, deliveries := why.Arrival(t.Document, t.Silences, labels, at)
	if link.Status != why.OK {
		return link, deliveries
	}
	switch inhibitors, err := t.Document.Inhibitors(labels, t.Firing); {
	case err != nil:
		link = why.Link{Status: why.Unknown, Detail: err.Error()}
	case len(inhibitors) > 0:
		link = why.Link{Status: why.Broken, Cause: "Inhibited",
			Detail: fmt.Sprintf("the alert {%s} fires, and inhibits it", GroupName(inhibitors[0].Alert))}
	}
	return link, deliveries
}

type tree struct {
	name string
	*recent[Tree]
}

func openTree(ctx context.Context, c *connect.Cluster, cfg connect.Config, kind v1alpha1.Backend) *tree {
	name := cfg.Identity(kind).String()
	s, err := c.Tree(ctx, cfg, kind)
	return &tree{name, quickly(func() (Tree, error) {
		if err != nil {
			return Tree{}, err
		}
		return readTree(ctx, name, s.Backend, s.Whole)
	})}
}

func readTree(
	ctx context.Context, name string, router backend.Router, read func(context.Context) (routing.Config, error),
) (Tree, error) {
	// A route that is stored takes no alert until the server has loaded it.
	if reloader, ok := router.(backend.Reloader); ok {
		read = reloader.Loaded
	}
	config, err := read(ctx)
	t := Tree{Name: name, Document: routing.Read(config)}
	// An Alertmanager without a configuration does not run, and has no silences.
	if err != nil || config.Root == nil {
		return t, err
	}
	if t.Silences, err = router.Silences(ctx); err != nil || len(config.Inhibitions) == 0 {
		return t, err
	}
	// No alert has the label of the ownership marks, so this lists them all.
	alerts, err := router.Alerts(ctx, routing.MarkLabel, "")
	for _, a := range alerts {
		t.Firing = append(t.Firing, a.Labels)
	}
	return t, err
}
