package grafana

import (
	"encoding/json"
	"net/http"
	"slices"
)

const provisioning = "/api/v1/provisioning"

// A tree is a root route. Values of it are never changed in place.
type tree struct {
	route
	Provenance string `json:"provenance,omitempty"`
}

func (s *Server) servePolicies() {
	s.handle("GET "+provisioning+"/policies", func(o *Org, _ *http.Request) reply {
		return asJSON(http.StatusOK, o.config.Load().trees[defaultTree])
	})
	s.handle("PUT "+provisioning+"/policies", (*Org).putPolicies)
	s.handle("DELETE "+provisioning+"/policies", func(o *Org, _ *http.Request) reply {
		return o.update(func(c *config) reply {
			c.resetTree(o.opts.Mode)
			return asJSON(http.StatusAccepted, c.trees[defaultTree])
		})
	})
}

func (o *Org) putPolicies(r *http.Request) reply {
	root, ok := decode[route](r)
	if !ok || root.parseMatchers() != nil {
		return undecodable()
	}
	return o.update(func(c *config) reply {
		return c.setTree(defaultTree, tree{route: root, Provenance: provenanceOf(r)})
	})
}

func (c *config) setTree(name string, t tree) reply {
	if reason := c.rootRefusalReason(t.route); reason != "" {
		return errorWithID(http.StatusBadRequest, "routes.invalidFormat",
			"Invalid format of the submitted route: "+reason+". Correct the payload and try again.")
	}
	if removesProvenance(c.trees[name].Provenance, t.Provenance) {
		return invalidProvenance()
	}
	if t.Continue {
		// Grafana notices this only as it saves.
		return plainError(http.StatusInternalServerError, "cannot have continue in root route")
	}
	c.trees[name] = t
	return accepted("policies updated")
}

// resetTree restores the default tree, and its receiver if that has gone.
func (c *config) resetTree(m Mode) {
	receiver := "grafana-default-email"
	if m == Current {
		receiver = "empty"
	}
	switch {
	case c.hasReceiver(receiver):
	case m == Current:
		c.emptyReceivers = append(c.emptyReceivers, receiver)
	default:
		c.integrations = append(c.integrations, Integration{
			Name: receiver, Type: "email", Settings: Settings{"addresses": json.RawMessage(`"<example@email.com>"`)},
		})
	}
	// A reset strips the provenance of all trees (https://github.com/grafana/grafana/issues/129430).
	for name, t := range c.trees {
		c.trees[name] = tree{route: t.route}
	}
	c.trees[defaultTree] = tree{route: route{routeSettings: routeSettings{
		Receiver: receiver, GroupBy: []string{"grafana_folder", "alertname"},
	}}}
}

func (c *config) hasReceiver(name string) bool {
	return slices.Contains(c.emptyReceivers, name) || slices.ContainsFunc(c.integrations, func(i Integration) bool {
		return i.Name == name
	})
}

// anyRoute reports whether the test is true for a route of any tree.
func (c *config) anyRoute(test func(route) bool) bool {
	for _, t := range c.trees {
		if t.anyRoute(test) {
			return true
		}
	}
	return false
}
