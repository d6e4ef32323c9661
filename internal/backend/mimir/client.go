// Package mimir is the client for Mimir's and Cortex's ruler. Package grafana
// uses it too, since Grafana imitates Mimir's API.
package mimir

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Mimir and Cortex have the same API under different paths.
var (
	Mimir = driver("Mimir", backend.Capabilities{
		CutAnswersParse: true, NamespaceIsFileName: true, LegacyNames: true,
		CachedReads: true, NamespaceGroupLimits: true,
		SilentIntegrations: []string{"incidentio", "jira", "mattermost", "rocketchat"},
	}, func(h *httpclient.Client, prometheusPath string) *Ruler {
		return NewRuler(h, prometheusPath+"/config/v1/rules", prometheusPath)
	})
	Cortex = driver("Cortex", backend.Capabilities{
		CutAnswersParse: true, NamespaceIsFileName: true, LegacyNames: true,
		DroppedSettings: map[string]string{
			"sourceTenants": "would be dropped by Cortex; remove it, or use a Mimir ruler",
		},
	}, func(h *httpclient.Client, prometheusPath string) *Ruler {
		r := NewRuler(h, "/api/v1/rules", prometheusPath)
		r.dropsLineBreak = true
		return r
	})
)

func driver(
	name string, can backend.Capabilities, newRuler func(*httpclient.Client, string) *Ruler,
) backend.Driver[backend.Ruler] {
	open := func(s backend.Server) (backend.Ruler, error) {
		h, err := httpclient.New("ruler", s.URL, s.Tenant, s.Access)
		if err != nil {
			return nil, err
		}
		r := newRuler(h, strings.TrimRight(cmp.Or(s.PathPrefix, "/prometheus"), "/"))
		r.capabilities = can
		return r, nil
	}
	return backend.Driver[backend.Ruler]{Name: name, Capabilities: can, Open: open}
}

// A Ruler talks to one tenant. It implements backend.Ruler and backend.Reuser.
type Ruler struct {
	// Queries and the rules' health have their own rate limits, and so their own clients.
	http, queryHTTP, healthHTTP *httpclient.Client
	capabilities                backend.Capabilities
	// prefix is the path of the rule groups, and queries that of the Prometheus API.
	prefix, queries string
	// dropsLineBreak is set if the server is known to print a value without its
	// leading line break. See whitespace.go.
	dropsLineBreak bool
	known          func(rules.Address) rules.Group
}

// NewRuler returns a Ruler for a server that has its rule groups under one path,
// and the Prometheus API under another.
func NewRuler(h *httpclient.Client, groupsPath, prometheusPath string) *Ruler {
	return &Ruler{
		http: h, queryHTTP: h.Separate(), healthHTTP: h.Separate(), prefix: groupsPath, queries: prometheusPath,
	}
}

// Capabilities implements backend.Ruler.
func (c *Ruler) Capabilities() backend.Capabilities { return c.capabilities }

// Reuse implements backend.Reuser.
func (c *Ruler) Reuse(known func(rules.Address) rules.Group) { c.known = known }

// Close drops the idle connections.
func (c *Ruler) Close() { c.http.Close() }

func (c *Ruler) path(a rules.Address) string {
	return c.prefix + "/" + url.PathEscape(a.Namespace) + "/" + url.PathEscape(a.Group)
}

// A wrong path gives 404 too, so only these words mean that nothing is there.
var absent = regexp.MustCompile(`^\s*(group does not exist|group namespace does not exist|no rule groups found)\s*$`)

func isAbsent(r httpclient.Response) bool {
	return r.Status == http.StatusNotFound && absent.Match(r.Body)
}

// ErrNotFound is the class of a 404 without those words.
var ErrNotFound = fmt.Errorf("%w: not found", problem.ErrUnavailable)

func (c *Ruler) unexpected(r httpclient.Response) error {
	if r.Status == http.StatusBadRequest {
		// Rulers answer a read with 400 when their storage fails.
		return problem.Errorf(problem.ErrUnavailable,
			"the ruler cannot read its storage (%s); this is retried until it recovers", c.http.Quote(r))
	}
	class := problem.ErrUnavailable
	if r.Status == http.StatusNotFound {
		class = ErrNotFound
	}
	return problem.Errorf(class, "the answer is not a ruler's (%s); "+
		"check spec.ruler.url, spec.ruler.flavor and spec.ruler.prometheusPrefix, "+
		"and that the ruler's API is enabled", c.http.Quote(r))
}

// errIncomplete is a read that overlapped a write, which Cortex answers with 200
// and an empty group.
var errIncomplete = problem.Errorf(problem.ErrUnavailable,
	"the ruler gave an incomplete answer, as it does during another's write; this is retried")

const readAttempts = 4

// read gets and decodes an answer, and tries again at once where an overlapping
// write is the likely cause of a failure. An error of decode that has no class
// means that the answer is not a ruler's.
func (c *Ruler) read(ctx context.Context, path string, decode func(io.Reader) error) error {
	for attempt := 1; ; attempt++ {
		r, body, err := c.http.GetLarge(ctx, path)
		switch {
		case err != nil:
			return err
		case isAbsent(r):
			return problem.Errorf(problem.ErrAbsent, "%s", bytes.TrimSpace(r.Body))
		case r.Status == http.StatusBadRequest:
			err = c.unexpected(r)
		case r.Status != http.StatusOK:
			return c.unexpected(r)
		default:
			if err = decode(body); err != nil && !errors.Is(err, problem.ErrUnavailable) {
				return c.unexpected(r)
			} else if !errors.Is(err, errIncomplete) {
				return err
			}
		}
		if attempt == readAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(attempt) * 20 * time.Millisecond):
		}
	}
}

// Read implements backend.Ruler.
func (c *Ruler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	return c.readGroup(ctx, a, c.dropsLineBreak)
}

func (c *Ruler) readGroup(ctx context.Context, a rules.Address, dropsLineBreak bool) (rules.Group, error) {
	var g rules.Group
	err := c.read(ctx, c.path(a), func(body io.Reader) error {
		g = rules.Group{}
		text, _ := io.ReadAll(body) // The body is in memory.
		switch err := yaml.Unmarshal(repairIndentation(text, dropsLineBreak), &g); {
		case err != nil && bytes.HasPrefix(text, []byte("name: ")):
			return unreadable(err)
		case err != nil:
			return err
		case g.Name != a.Group || !g.Exists():
			return errIncomplete
		}
		return nil
	})
	switch {
	case errors.Is(err, problem.ErrAbsent):
		return rules.Group{Name: a.Group}, nil
	case err != nil:
		return rules.Group{}, err
	}
	return g, nil
}

// List implements backend.Ruler.
func (c *Ruler) List(ctx context.Context) (backend.Listing[rules.Address, rules.Group], error) {
	all := listing{known: c.known, dropsLineBreak: c.dropsLineBreak}
	switch err := c.read(ctx, c.prefix, all.decode); {
	case errors.Is(err, problem.ErrAbsent):
		all = listing{}
		all.start()
	case errors.Is(err, errIncomplete) && all.Documents != nil:
		// A group that stays empty is listed as unreadable.
	case err != nil:
		return backend.Listing[rules.Address, rules.Group]{}, err
	}
	return all.Listing, nil
}
