package grafana

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// A discovery is what the server offers beyond the provisioning API.
type discovery struct {
	// apis is the path of the organisation's Kubernetes-style resources, or ""
	// before Grafana 11.5.
	apis string
	// tree is the path of the default routing tree there.
	tree string
	// ignoresActiveTimings is set for a release that is known to be older than 12.1.
	ignoresActiveTimings bool
	hidesVersion         bool
	// noInhibition says why inhibit rules would have no effect, if that is so.
	noInhibition string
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
	d := &discovery{at: time.Now(), ignoresActiveTimings: settings.olderThan(12, 1)}
	d.hidesVersion = settings.BuildInfo.Version == ""
	if settings.Namespace != "" {
		if err := c.findTree(ctx, settings.Namespace, d); err != nil {
			return nil, err
		}
	}
	// The toggle is on by default from 13.1.
	switch on, listed := settings.FeatureToggles[inhibitionToggle]; {
	case d.apis == "" || settings.olderThan(13, 0):
		d.noInhibition = noInhibitionAPI
	case !on && (listed || settings.olderThan(13, 1)):
		d.noInhibition = inhibitionIsOff
	}
	c.found.Store(d)
	return d, nil
}

// findTree looks for the routing tree API. Newer releases call the default tree
// "default", and are to drop its first name.
func (c *router) findTree(ctx context.Context, namespace string, d *discovery) error {
	for _, version := range []string{"v1beta1", "v0alpha1"} {
		apis := "/apis/notifications.alerting.grafana.app/" + version + "/namespaces/" + url.PathEscape(namespace)
		for _, name := range []string{"user-defined", "default"} {
			// Only a 404 gives up compare-and-swap; a lack of rights is reported.
			tree := apis + "/routingtrees/" + name
			r, err := c.http.Do(ctx, http.MethodGet, tree, nil)
			if err != nil {
				return err
			}
			if r.Status != http.StatusNotFound {
				d.apis, d.tree, d.keepsProvenance = apis, tree, version != "v0alpha1"
				return nil
			}
		}
	}
	return nil
}

type frontendSettings struct {
	Namespace      string          `json:"namespace"`
	FeatureToggles map[string]bool `json:"featureToggles"`
	BuildInfo      struct {
		Version string `json:"version"`
	} `json:"buildInfo"`
}

// olderThan is false if Grafana hides its version.
func (s frontendSettings) olderThan(major, minor int) bool {
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(s.BuildInfo.Version, "%d.%d", &hasMajor, &hasMinor)
	return err == nil && (hasMajor < major || hasMajor == major && hasMinor < minor)
}
