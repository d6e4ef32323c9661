// Package mimir is the client for Mimir's and Cortex's ruler. Package grafana
// uses it too, since Grafana imitates Mimir's API.
package mimir

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Mimir and Cortex have the same API under different paths.
var (
	Mimir  = driver("Mimir", Ruler{prefix: "/prometheus/config/v1/rules"})
	Cortex = driver("Cortex", Ruler{prefix: "/api/v1/rules", dropsLineBreak: true, droppedSettings: map[string]string{
		"sourceTenants": "would be dropped by Cortex; remove it, or use a Mimir ruler",
	}})
)

func driver(name string, flavor Ruler) backend.Driver[backend.Ruler] {
	open := func(s backend.Server) (backend.Ruler, error) {
		h, err := httpclient.New("ruler", s.URL, s.Tenant, s.Access)
		if err != nil {
			return nil, err
		}
		r := flavor
		r.http, r.queries = h, "/prometheus"
		return &r, nil
	}
	return backend.Driver[backend.Ruler]{Name: name, Capabilities: flavor.Capabilities(), Open: open}
}

// A Ruler talks to one tenant. It implements backend.Ruler and backend.Reuser.
type Ruler struct {
	http *httpclient.Client
	// droppedSettings is the value for Capabilities.
	droppedSettings map[string]string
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
	return &Ruler{http: h, prefix: groupsPath, queries: prometheusPath}
}

// Capabilities implements backend.Ruler.
func (c *Ruler) Capabilities() backend.Capabilities {
	return backend.Capabilities{CutAnswersParse: true, NamespaceIsFileName: true, DroppedSettings: c.droppedSettings}
}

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
		"check spec.ruler.url and spec.ruler.flavor, and that the ruler's API is enabled", c.http.Quote(r))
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

var limitExceeded = regexp.MustCompile(
	`per-user (rule groups|rules per rule group) limit \(limit: (\d{1,9}) actual: \d+\) exceeded`)

// Write implements backend.Ruler.
func (c *Ruler) Write(ctx context.Context, a rules.Address, g rules.Group) error {
	if !g.Exists() {
		return c.delete(ctx, a)
	}
	g.Name = a.Group
	if err := c.checkWhiteSpace(ctx, a, g); err != nil {
		return err
	}
	body, err := encode(g)
	if err != nil {
		return problem.Errorf(problem.ErrRejected, "cannot write the group as YAML: %v", err)
	}
	r, err := c.http.Do(ctx, http.MethodPost, c.prefix+"/"+url.PathEscape(a.Namespace), body)
	if err != nil || r.Status == http.StatusAccepted {
		return err
	}
	if m := limitExceeded.FindSubmatch(r.Body); m != nil {
		limit, _ := strconv.Atoi(string(m[2])) // The pattern admits only digits that fit.
		return &backend.LimitError{Groups: string(m[1]) == "rule groups", Limit: limit, Words: string(m[0])}
	}
	if r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge ||
		r.Status == http.StatusUnprocessableEntity {
		// Cortex gives no reason for PromQL that it cannot parse.
		return problem.Errorf(problem.ErrRejected, "the ruler refuses it (%s); "+
			"correct the rules, which may use PromQL or names that this ruler does not have", c.http.Quote(r))
	}
	return c.unexpected(r)
}

// delete removes one group. It is no error if the group has gone already.
func (c *Ruler) delete(ctx context.Context, a rules.Address) error {
	r, err := c.http.Do(ctx, http.MethodDelete, c.path(a), nil)
	if err != nil || r.Status == http.StatusAccepted || isAbsent(r) {
		return err
	}
	return c.unexpected(r)
}
