package grafana

import (
	"context"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A receiverUser is a part of a tree or of an alert rule that may name a contact point.
type receiverUser struct {
	Receiver string         `json:"receiver"`
	Routes   []receiverUser `json:"routes"`
	// Defaults is a tree's root, and Settings are an alert rule's.
	Defaults *receiverUser `json:"defaults"`
	Settings *receiverUser `json:"notification_settings"`
}

func (n *receiverUser) names(receiver string) bool {
	return n != nil && (n.Receiver == receiver || n.Defaults.names(receiver) || n.Settings.names(receiver) ||
		slices.ContainsFunc(n.Routes, func(child receiverUser) bool { return child.names(receiver) }))
}

type treeList struct {
	Kind  string `json:"kind"`
	Items []struct {
		Spec receiverUser `json:"spec"`
	} `json:"items"`
}

// unused fails if an alert rule or any tree names a contact point. Grafana checks
// that only for the last integration, when the others have already gone.
func (c *router) unused(ctx context.Context, name string) error {
	d, err := c.discover(ctx)
	if err != nil {
		return err
	}
	var all receiverUser
	if _, err := provision(c, nil, provisioning.ClientService.GetAlertRulesWithParams,
		provisioning.NewGetAlertRulesParamsWithContext(ctx),
		readInto[provisioning.GetAlertRulesOK](&all.Routes)); err != nil {
		return err
	}
	if d.apis != "" {
		trees, err := get(ctx, c, d.apis+"/routingtrees", func(l treeList) bool { return l.Kind != "" })
		if err != nil {
			return err
		}
		for _, t := range trees.Items {
			all.Routes = append(all.Routes, t.Spec)
		}
	}
	if all.names(name) {
		return problem.Errorf(problem.ErrRejected,
			"it is in use in Grafana; remove it from the notification policy or alert rule that uses it")
	}
	return nil
}
