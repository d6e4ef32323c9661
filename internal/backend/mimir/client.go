// Package mimir is the client for Mimir's and Cortex's ruler, and for Grafana's
// imitation of it.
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

// Options locate one tenant.
type Options struct {
	URL    string
	Tenant string
	// Cortex selects Cortex's paths instead of Mimir's.
	Cortex bool
	// Grafana is set for a Grafana.
	Grafana *GrafanaOptions
	Access  backend.Access
	// Known is optional, and gives the caller's copy of a group. A listing shares
	// those that have not changed, so that a large tenant is not in memory twice.
	Known func(rules.Address) rules.Group `json:"-"`
}

// A Client talks to one tenant. Its errors are of backend's classes.
type Client struct{ flavor }

// A flavor is one kind of ruler. The methods of mimir say what each does.
type flavor interface {
	Get(ctx context.Context, a rules.Address) (rules.Group, error)
	List(ctx context.Context) (map[rules.Address]rules.Group, error)
	Set(ctx context.Context, namespace string, g rules.Group) error
	Delete(ctx context.Context, a rules.Address) error
	Loaded(ctx context.Context) (map[rules.Address][]LoadedRule, error)
	queryAPI() (api, error)
	Close()
}

// mimir speaks Mimir's API, which Cortex has under another prefix.
type mimir struct {
	http   *httpclient.Client
	prefix string
	known  func(rules.Address) rules.Group
}

// New returns a client.
func New(o Options) (*Client, error) {
	h, err := httpclient.New("ruler", o.URL, o.Tenant, o.Access)
	switch {
	case err != nil:
		return nil, err
	case o.Grafana != nil:
		return &Client{newGrafana(h, *o.Grafana)}, nil
	case o.Cortex:
		return &Client{&mimir{http: h, prefix: "/api/v1/rules", known: o.Known}}, nil
	}
	return &Client{&mimir{http: h, prefix: "/prometheus/config/v1/rules", known: o.Known}}, nil
}

// Close drops the idle connections.
func (c *mimir) Close() { c.http.Close() }

func (c *mimir) path(a rules.Address) string {
	return c.prefix + "/" + url.PathEscape(a.Namespace) + "/" + url.PathEscape(a.Group)
}

// A wrong path gives 404 too, so only these words mean that nothing is there.
var absent = regexp.MustCompile(`^\s*(group does not exist|group namespace does not exist|no rule groups found)\s*$`)

func isAbsent(r httpclient.Response) bool {
	return r.Status == http.StatusNotFound && absent.Match(r.Body)
}

// errNotFound is a 404 without those words.
var errNotFound = fmt.Errorf("%w: not found", problem.ErrUnavailable)

func (c *mimir) unexpected(r httpclient.Response) error {
	if r.Status == http.StatusBadRequest {
		// Rulers answer a read with 400 when their storage fails.
		return problem.Errorf(problem.ErrUnavailable, "the ruler cannot read its storage (%s); this is retried until it recovers", c.http.Quote(r))
	}
	class := problem.ErrUnavailable
	if r.Status == http.StatusNotFound {
		class = errNotFound
	}
	return problem.Errorf(class, "the answer is not a ruler's (%s); check spec.ruler.url and spec.ruler.flavor, and that the ruler's API is enabled", c.http.Quote(r))
}

// errTorn is a read that overlapped a write, which Cortex answers with 200 and
// an empty group.
var errTorn = problem.Errorf(problem.ErrUnavailable, "the ruler gave an incomplete answer, as it does during another's write; this is retried")

// read gets and decodes an answer, and tries again at once where an overlapping
// write is the likely cause of a failure.
func (c *mimir) read(ctx context.Context, path string, decode func(io.Reader) error, whole func() bool) error {
	for attempt := 1; ; attempt++ {
		r, body, err := c.http.GetLarge(ctx, path)
		switch {
		case err != nil:
			return err
		case isAbsent(r):
			return problem.Errorf(problem.ErrAbsent, "%s", bytes.TrimSpace(r.Body))
		case r.Status == http.StatusBadRequest:
			err = c.unexpected(r)
		case r.Status != http.StatusOK || decode(body) != nil:
			return c.unexpected(r)
		case whole():
			return nil
		default:
			err = errTorn
		}
		if attempt == 4 {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(time.Duration(attempt) * 20 * time.Millisecond):
		}
	}
}

// Get reads one group.
func (c *mimir) Get(ctx context.Context, a rules.Address) (rules.Group, error) {
	var g rules.Group
	decode := func(body io.Reader) error {
		g = rules.Group{}
		text, err := io.ReadAll(body)
		return errors.Join(err, yaml.Unmarshal(text, &g))
	}
	if err := c.read(ctx, c.path(a), decode, func() bool { return g.Name == a.Group && g.Exists() }); err != nil {
		return rules.Group{}, err
	}
	return g, nil
}

// List reads every group of the tenant.
func (c *mimir) List(ctx context.Context) (map[rules.Address]rules.Group, error) {
	var all listing
	switch err := c.read(ctx, c.prefix, func(body io.Reader) error { return all.decode(body, c.known) }, all.whole); {
	case errors.Is(err, problem.ErrAbsent):
		return listing{}, nil
	case err != nil:
		return nil, err
	}
	return all, nil
}

// A LimitError is a write that one of the tenant's limits forbids.
type LimitError struct {
	// Groups is set for the limit on groups, and unset for that on a group's rules.
	Groups bool
	Limit  int
	words  string
}

func (e *LimitError) Error() string {
	if e.Groups {
		return fmt.Sprintf("the tenant is full (%s), and a full tenant refuses updates too; delete a group, or raise the ruler's max-rule-groups-per-tenant", e.words)
	}
	return fmt.Sprintf("the group is full (%s); use another group, or raise the ruler's max-rules-per-rule-group", e.words)
}

func (e *LimitError) Unwrap() error { return problem.ErrRejected }

var limitExceeded = regexp.MustCompile(`per-user (rule groups|rules per rule group) limit \(limit: (\d{1,9}) actual: \d+\) exceeded`)

// Set replaces a whole group.
func (c *mimir) Set(ctx context.Context, namespace string, g rules.Group) error {
	body, err := yaml.Marshal(g)
	if err != nil {
		return problem.Errorf(problem.ErrRejected, "cannot write the group as YAML: %v", err)
	}
	r, err := c.http.Do(ctx, http.MethodPost, c.prefix+"/"+url.PathEscape(namespace), body)
	if err != nil || r.Status == http.StatusAccepted {
		return err
	}
	if m := limitExceeded.FindSubmatch(r.Body); m != nil {
		limit, _ := strconv.Atoi(string(m[2])) // The pattern admits only digits that fit.
		return &LimitError{Groups: string(m[1]) == "rule groups", Limit: limit, words: string(m[0])}
	}
	if r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge || r.Status == http.StatusUnprocessableEntity {
		// Cortex gives no reason for PromQL that it cannot parse.
		return problem.Errorf(problem.ErrRejected, "the ruler refuses it (%s); correct the rules, which may use PromQL or names that this ruler does not have", c.http.Quote(r))
	}
	return c.unexpected(r)
}

// Delete removes one group. It is no error if the group has gone already.
func (c *mimir) Delete(ctx context.Context, a rules.Address) error {
	r, err := c.http.Do(ctx, http.MethodDelete, c.path(a), nil)
	if err != nil || r.Status == http.StatusAccepted || isAbsent(r) {
		return err
	}
	return c.unexpected(r)
}
