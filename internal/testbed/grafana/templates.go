package grafana

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

type template struct {
	Name       string `json:"name"`
	Template   string `json:"template"`
	Version    string `json:"version"`
	Provenance string `json:"provenance,omitempty"`
}

func (s *Server) serveTemplates() {
	const path = provisioning + "/templates"
	s.handle("GET "+path, func(o *Org, _ *http.Request) reply {
		byName := func(a, b template) int { return strings.Compare(a.Name, b.Name) }
		// Grafana returns null for an empty list.
		return asJSON(http.StatusOK, slices.SortedFunc(maps.Values(o.config.Load().templates), byName))
	})
	s.handle("GET "+path+"/{name}", func(o *Org, r *http.Request) reply {
		if t, ok := o.config.Load().templates[r.PathValue("name")]; ok {
			return asJSON(http.StatusOK, t)
		}
		return templateNotFound()
	})
	s.handle("PUT "+path+"/{name}", (*Org).putTemplate)
	s.handle("DELETE "+path+"/{name}", func(o *Org, r *http.Request) reply {
		name, given := r.PathValue("name"), r.URL.Query().Get("version")
		return o.update(func(c *config) reply {
			if stored, ok := c.templates[name]; ok && stale(given, stored.Version) {
				return conflict(given, stored.Version)
			}
			delete(c.templates, name)
			return reply{status: http.StatusNoContent}
		})
	})
}

func templateNotFound() reply {
	return errorWithID(http.StatusNotFound, "templates.notFound", "Template not found")
}

var defines = regexp.MustCompile(`\{\{-?\s*define`)

func (o *Org) putTemplate(r *http.Request) reply {
	in, ok := decode[template](r)
	if !ok {
		return undecodable()
	}
	t := template{Name: r.PathValue("name"), Template: strings.TrimSpace(in.Template), Provenance: provenanceOf(r)}
	if t.Template == "" {
		return errorWithID(http.StatusBadRequest, "templates.invalidFormat",
			"Invalid format of the submitted template: template must have content")
	}
	if !defines.MatchString(t.Template) {
		t.Template = fmt.Sprintf("{{ define %q }}\n  %s\n{{ end }}", t.Name,
			strings.ReplaceAll(t.Template, "\n", "\n  "))
	}
	t.Version = version(t.Template)
	return o.update(func(c *config) reply {
		switch stored, ok := c.templates[t.Name]; {
		case !ok && in.Version != "":
			return templateNotFound()
		case removesProvenance(stored.Provenance, t.Provenance):
			return invalidProvenance()
		case stale(in.Version, stored.Version):
			return conflict(in.Version, stored.Version)
		}
		c.templates[t.Name] = t
		return asJSON(http.StatusAccepted, t)
	})
}
