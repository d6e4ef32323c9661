package grafana

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/client/provisioning"
	"github.com/grafana/grafana-openapi-client-go/models"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

type receiverList struct {
	Kind  string `json:"kind"`
	Items []struct {
		Spec struct {
			Title string `json:"title"`
		} `json:"spec"`
	} `json:"items"`
}

// readReceivers gives the receivers by name, and their integrations by UID.
func (c *router) readReceivers(ctx context.Context, d *discovery, root routing.Route) ([]routing.Receiver, error) {
	// The provisioning API lists integrations, so it omits a receiver that has
	// none. One is the default from Grafana 12.4, which an earlier root needs.
	byName := map[string][]routing.Integration{}
	root.Walk(func(r routing.Route) { byName[r.Receiver] = nil })
	if d.apis != "" {
		list, err := get(ctx, c, d.apis+"/receivers", func(l receiverList) bool { return l.Kind != "" })
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			byName[item.Spec.Title] = nil
		}
	}
	delete(byName, "")

	list, err := provision(c, nil, provisioning.ClientService.GetContactpoints,
		provisioning.NewGetContactpointsParamsWithContext(ctx))
	if err != nil {
		return nil, err
	}
	for _, in := range list.Payload {
		if in == nil || in.Type == nil {
			return nil, c.undecodable(httpclient.Response{Status: http.StatusOK})
		}
		settings, _ := in.Settings.(routing.Settings)
		byName[in.Name] = append(byName[in.Name], routing.Integration{
			UID: in.UID, Editable: in.Provenance == "", Type: *in.Type, Settings: settings,
			DisableResolveMessage: in.DisableResolveMessage, Source: sourceOf(in.Provenance),
		})
	}

	var out []routing.Receiver
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		slices.SortFunc(byName[name], func(a, b routing.Integration) int { return cmp.Compare(a.UID, b.UID) })
		out = append(out, routing.Receiver{Name: name, Integrations: byName[name]})
	}
	return out, nil
}

// setReceiver gives a name exactly these integrations. It deletes last, so the
// name never vanishes from under a route.
func (c *router) setReceiver(ctx context.Context, base routing.Config, want routing.Receiver) error {
	var old []routing.Integration
	taken := map[string]bool{}
	for _, r := range base.Receivers {
		for _, in := range r.Integrations {
			taken[in.UID] = true
			if r.Name == want.Name && in.Source != "" {
				return errSource("contact point", want.Name, in.Source)
			} else if r.Name == want.Name {
				old = append(old, in)
			}
		}
	}
	if slices.ContainsFunc(old, func(in routing.Integration) bool { return in.UID == "" }) {
		return problem.Errorf(problem.ErrRejected,
			"contact point %q has no UID, as in a new Grafana; save it once in Grafana, or use another name", want.Name)
	}

	if len(want.Integrations) == 0 && len(old) > 1 {
		if err := c.unused(ctx, want.Name); err != nil {
			return fmt.Errorf("cannot delete contact point %q: %w", want.Name, err)
		}
	}

	secrets := want.SecretValues()
	for _, in := range want.Integrations {
		body := &models.EmbeddedContactPoint{
			Name: want.Name, Type: &in.Type, Settings: in.Merged(), DisableResolveMessage: in.DisableResolveMessage,
		}
		var err error
		if i := slices.IndexFunc(old, func(o routing.Integration) bool { return o.Type == in.Type }); i >= 0 {
			body.UID = old[i].UID
			old = slices.Delete(old, i, i+1)
			_, err = provision(c, secrets, provisioning.ClientService.PutContactpoint,
				provisioning.NewPutContactpointParamsWithContext(ctx).WithUID(body.UID).WithBody(body))
		} else {
			body.UID = takeUID(want.Name, taken)
			_, err = provision(c, secrets, provisioning.ClientService.PostContactpoints,
				provisioning.NewPostContactpointsParamsWithContext(ctx).WithBody(body))
		}
		if err != nil {
			return fmt.Errorf("cannot save contact point %q: %w", want.Name, err)
		}
	}
	for _, in := range old {
		_, err := provision(c, nil, provisioning.ClientService.DeleteContactpointsWithParams,
			provisioning.NewDeleteContactpointsParamsWithContext(ctx).WithUID(in.UID))
		if err != nil {
			return fmt.Errorf("cannot delete an integration of contact point %q: %w", want.Name, err)
		}
	}
	return nil
}

// takeUID picks the UID that any other cluster would pick. Of two that create
// one contact point at once, the second then gets a conflict; with random UIDs
// both would succeed, and every alert would be sent twice.
func takeUID(name string, taken map[string]bool) string {
	for n := 0; ; n++ {
		if uid := fmt.Sprintf("%s%03d", routing.UIDPrefix(name), n); !taken[uid] {
			taken[uid] = true
			return uid
		}
	}
}
