package grafana

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
)

func (s *Server) serveContactPoints() {
	const path = provisioning + "/contact-points"
	s.handle("GET "+path, func(o *Org, r *http.Request) reply {
		list := o.Integrations(r.URL.Query().Get("name"))
		for i := range list {
			list[i] = list[i].redact()
		}
		return asJSON(http.StatusOK, list)
	})
	s.handle("GET "+provisioning+"/alert-rules", (*Org).directRules)
	s.handle("GET "+path+"/export", (*Org).exportContactPoints)
	s.handle("POST "+path, (*Org).postIntegration)
	s.handle("PUT "+path+"/{uid}", (*Org).putIntegration)
	s.handle("DELETE "+path+"/{uid}", (*Org).deleteIntegration)
}

// Integrations lists those of one name, or all for "", with their secrets in clear.
func (o *Org) Integrations(name string) []Integration {
	list := []Integration{}
	for _, i := range o.config.Load().integrations {
		if name == "" || i.Name == name {
			list = append(list, i)
		}
	}
	slices.SortFunc(list, func(a, b Integration) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
	})
	return list
}

// NotifyDirectly simulates an alert rule that sends to a contact point without using a routing
// tree.
func (o *Org) NotifyDirectly(name string) {
	o.update(func(c *config) reply {
		c.usedByRules = append(c.usedByRules, name)
		return accepted("rule created")
	})
}

// directRules lists the rules that NotifyDirectly made. Each has only its contact point.
func (o *Org) directRules(*http.Request) reply {
	type rule struct {
		Settings map[string]string `json:"notification_settings"`
	}
	rules := []rule{}
	for _, name := range o.config.Load().usedByRules {
		rules = append(rules, rule{map[string]string{"receiver": name}})
	}
	return asJSON(http.StatusOK, rules)
}

// exportContactPoints serves format=json only.
func (o *Org) exportContactPoints(r *http.Request) reply {
	type contactPoint struct {
		Name      string        `json:"name"`
		Receivers []Integration `json:"receivers"`
	}
	var points []contactPoint
	for _, i := range o.Integrations(r.URL.Query().Get("name")) {
		if r.URL.Query().Get("decrypt") != "true" {
			i = i.redact()
		}
		if len(points) == 0 || points[len(points)-1].Name != i.Name {
			points = append(points, contactPoint{Name: i.Name})
		}
		last := &points[len(points)-1]
		last.Receivers = append(last.Receivers, i)
	}
	return asJSON(http.StatusOK, map[string][]contactPoint{"contactPoints": points})
}

func (c *config) integration(uid string) int {
	return slices.IndexFunc(c.integrations, func(i Integration) bool { return i.UID == uid })
}

func newUID() string { return strings.ToLower(rand.Text()[:14]) }

func invalidIntegration(reason string) reply {
	return plainError(http.StatusBadRequest, "invalid object specification: "+reason)
}

func (o *Org) postIntegration(r *http.Request) reply {
	in, ok := decode[Integration](r)
	if !ok {
		return undecodable()
	}
	if reason := in.refusalReason(); reason != "" {
		return invalidIntegration(reason)
	}
	in.UID, in.Provenance = cmp.Or(in.UID, newUID()), provenanceOf(r)
	return o.update(func(c *config) reply {
		if c.integration(in.UID) >= 0 {
			return errorWithID(http.StatusConflict, "contact-points.uidInUse",
				"Contact point with this UID already exists")
		}
		c.integrations = append(c.integrations, in)
		c.emptyReceivers = slices.DeleteFunc(c.emptyReceivers, func(name string) bool { return name == in.Name })
		return asJSON(http.StatusAccepted, in.redact())
	})
}

func (o *Org) putIntegration(r *http.Request) reply {
	in, ok := decode[Integration](r)
	if !ok {
		return undecodable()
	}
	in.UID, in.Provenance = r.PathValue("uid"), provenanceOf(r)
	return o.update(func(c *config) reply {
		at := c.integration(in.UID)
		if at < 0 {
			return plainError(http.StatusNotFound, "object not found: contact point with uid '"+in.UID+"' not found")
		}
		stored := c.integrations[at]
		in = in.withStoredSecrets(stored)
		if reason := in.refusalReason(); reason != "" {
			return invalidIntegration(reason)
		}
		if removesProvenance(stored.Provenance, in.Provenance) {
			return plainError(http.StatusInternalServerError, "cannot change provenance from 'api' to ''")
		}
		c.integrations[at] = in
		if !c.hasReceiver(stored.Name) {
			for name, t := range c.trees {
				c.trees[name] = tree{route: t.renamed(stored.Name, in.Name), Provenance: t.Provenance}
			}
		}
		return accepted("contactpoint updated")
	})
}

func (o *Org) deleteIntegration(r *http.Request) reply {
	return o.update(func(c *config) reply {
		at := c.integration(r.PathValue("uid"))
		if at < 0 {
			return accepted("contactpoint deleted")
		}
		name := c.integrations[at].Name
		c.integrations = slices.Delete(c.integrations, at, at+1)
		switch {
		case !c.hasReceiver(name) && slices.Contains(c.usedByRules, name):
			return errorWithID(http.StatusConflict, "contact-points.used-by-rule",
				"Contact point is currently used in the notification settings of one or many alert rules.")
		case c.hasReceiver(name) || !c.anyRoute(func(r route) bool { return r.Receiver == name }):
			return accepted("contactpoint deleted")
		case o.opts.Mode == Old:
			return plainError(http.StatusInternalServerError,
				"contact point '"+name+"' is currently used by a notification policy")
		}
		return errorWithID(http.StatusConflict, "contact-points.referenced",
			"Contact point is currently referenced by a notification policy.")
	})
}
