package grafana

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// A discovery is what the server offers beyond the provisioning API.
type discovery struct {
	// apis is the path of the organisation's Kubernetes-style resources, or ""
	// before Grafana 11.5.
	apis string
	// keepsProvenance is set if a tree that has provenance can be written there.
	keepsProvenance bool
	// refused is set once a write there has failed for the tree's provenance.
	refused bool
	at      time.Time
}

// rediscoverAfter is how long an upgrade of Grafana can go unnoticed.
const rediscoverAfter = 5 * time.Minute

func (c *router) discover(ctx context.Context) (*discovery, error) {
	if d := c.found.Load(); d != nil && time.Since(d.at) < rediscoverAfter {
		return d, nil
	}
	if err := c.org.Check(ctx); err != nil {
		return nil, err
	}
	// On Grafana Cloud the namespace does not follow from the organisation's ID.
	settings, err := get(ctx, c, "/api/frontend/settings", func(frontendSettings) bool { return true })
	if err != nil {
		return nil, err
	}
	d := &discovery{at: time.Now()}
	for _, version := range []string{"v1beta1", "v0alpha1"} {
		if settings.Namespace == "" {
			break
		}
		const group = "/apis/notifications.alerting.grafana.app/"
		apis := group + version + "/namespaces/" + url.PathEscape(settings.Namespace)
		// Only a 404 gives up compare-and-swap; a lack of rights is reported.
		r, err := c.http.Do(ctx, http.MethodGet, apis+defaultTree, nil)
		if err != nil {
			return nil, err
		}
		if r.Status != http.StatusNotFound {
			d.apis, d.keepsProvenance = apis, version != "v0alpha1"
			break
		}
	}
	c.found.Store(d)
	return d, nil
}

type frontendSettings struct {
	Namespace string `json:"namespace"`
}
