package mimir

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// rewriteInterval is how often Google Cloud Storage lets one group be written.
const rewriteInterval = time.Second

var limitExceeded = regexp.MustCompile(
	`per-user (rule groups|rules per rule group) limit \(limit: (\d{1,9}) actual: (\d{1,9})\) exceeded`)

// advice has the fix for each kind of refusal. The first whose words match applies.
var advice = []struct {
	words *regexp.Regexp
	fix   string
}{
	{regexp.MustCompile(`rules federation is disabled`),
		"remove sourceTenants, or set the ruler's -ruler.tenant-federation.enabled"},
	{regexp.MustCompile(`(?i)evaluation interval|minimum.*interval|interval.*minimum`),
		"raise the group's interval, or lower the ruler's -ruler.min-rule-evaluation-interval"},
	{regexp.MustCompile(`invalid (label|annotation|recording rule) name`),
		"use only letters, digits and underscores in names, or set the tenant's name validation scheme to utf8"},
	// Cortex gives no reason for PromQL that it cannot parse.
	{regexp.MustCompile(``), "correct the rules, which may use PromQL or names that this ruler does not have"},
}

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
	r, err := c.change(ctx, http.MethodPost, c.prefix+"/"+url.PathEscape(a.Namespace), body)
	if err != nil || r.Status == http.StatusAccepted {
		return err
	}
	return c.refusal(r)
}

// delete removes one group. It is no error if the group has gone already.
func (c *Ruler) delete(ctx context.Context, a rules.Address) error {
	r, err := c.change(ctx, http.MethodDelete, c.path(a), nil)
	if err != nil || r.Status == http.StatusAccepted || isAbsent(r) {
		return err
	}
	return c.unexpected(r)
}

// change sends a write, and repeats it once if it came too soon after the last. The
// context ends with the write window, so the repeat is never based on too old a read.
func (c *Ruler) change(ctx context.Context, method, path string, body []byte) (httpclient.Response, error) {
	r, err := c.http.Do(ctx, method, path, body)
	if r.Status == http.StatusTooManyRequests && bytes.Contains(r.Body, []byte("per-rule group rate limit")) {
		select {
		case <-ctx.Done():
		case <-time.After(rewriteInterval):
			r, err = c.http.Do(ctx, method, path, body)
		}
	}
	if r.Status == http.StatusForbidden && bytes.Contains(r.Body, []byte("namespace is protected")) {
		err = problem.Errorf(problem.ErrRejected, "the ruler refuses it (%s); "+
			"use another namespace, or take this one out of -ruler.protected-namespaces", c.http.Quote(r))
	}
	return r, err
}

// refusal gives the error for a group that the ruler has not accepted.
func (c *Ruler) refusal(r httpclient.Response) error {
	if m := limitExceeded.FindSubmatch(r.Body); m != nil {
		e := &backend.LimitError{Groups: string(m[1]) == "rule groups", Words: string(m[0])}
		// The pattern admits only digits that fit.
		e.Limit, _ = strconv.Atoi(string(m[2]))
		e.Actual, _ = strconv.Atoi(string(m[3]))
		return e
	}
	refused := r.Status == http.StatusBadRequest || r.Status == http.StatusRequestEntityTooLarge ||
		r.Status == http.StatusUnprocessableEntity
	for _, a := range advice {
		if refused && a.words.Match(r.Body) {
			return problem.Errorf(problem.ErrRejected, "the ruler refuses it (%s); %s", c.http.Quote(r), a.fix)
		}
	}
	return c.unexpected(r)
}
