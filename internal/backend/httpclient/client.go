// Package httpclient makes the HTTP requests of all backends. It never follows a
// redirect, limits the size of an answer, and keeps secrets out of its errors.
package httpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/common/config"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
)

const (
	// MaxResponseBytes bounds one response. 10,000 SLOs take about 60 MB.
	MaxResponseBytes = 256 << 20
	requestTimeout   = 30 * time.Second
	maxRetryAfter    = 5 * time.Minute
	partBytes        = 256 << 10
)

// A Client talks to one tenant of one server.
type Client struct {
	// name is the server's section in the provider config, such as ruler.
	name      string
	base      string
	header    http.Header
	secrets   []string
	client    *http.Client
	closeIdle func()
	// quiet has the last answer with a Retry-After.
	quiet *atomic.Pointer[retryLater]
}

// A retryLater is the error that every request gets, without being sent, until a time.
type retryLater struct {
	until time.Time
	err   error
}

// New returns a client for the server that the config's spec.<name> describes.
func New(name, baseURL, tenant string, a backend.Access) (*Client, error) {
	if _, err := a.Certificates.Config(); err != nil {
		return nil, fmt.Errorf("spec.%s.tls: the Secret %w", name, err)
	}
	cfg := a.HTTPConfig()
	plain, err := config.NewClientFromConfig(cfg, name,
		config.WithUserAgent("provider-slo"), config.WithIdleConnTimeout(90*time.Second))
	if err != nil {
		return nil, fmt.Errorf("spec.%s: %w", name, err)
	}
	// The library turns compression off, and a listing can have tens of megabytes.
	client := *plain
	client.Transport = gzhttp.Transport(plain.Transport, gzhttp.TransportEnableZstd(false))
	client.Timeout = requestTimeout

	header := http.Header{}
	for name, value := range a.Credentials.Headers {
		header.Set(name, value)
	}
	if cfg.Authorization != nil || cfg.BasicAuth != nil {
		// A token or a password wins over an Authorization among the headers.
		header.Del("Authorization")
	}
	if tenant != "" {
		header.Set("X-Scope-OrgID", tenant)
	}
	return &Client{
		name: name, base: strings.TrimRight(baseURL, "/"), header: header, secrets: a.Credentials.Secrets(),
		client: &client, closeIdle: plain.CloseIdleConnections, quiet: &atomic.Pointer[retryLater]{},
	}, nil
}

// Separate gives a client with the same connections and headers, and its own Retry-After.
// It is for an API with its own rate limit, which must not hold up the others.
func (h *Client) Separate() *Client {
	other := *h
	other.quiet = &atomic.Pointer[retryLater]{}
	return &other
}

// Close drops the idle connections.
func (h *Client) Close() { h.closeIdle() }

// A Response is a complete answer whose meaning depends on the request.
type Response struct {
	Status int
	Body   []byte
}

// A Request has a path that is relative to the server's URL, and escaped.
type Request struct {
	Method string
	Path   string
	Header http.Header
	Body   []byte
	// Secrets are those in the Body. They are removed from a refusal that echoes them.
	Secrets []string
}

// SetHeader adds a header to every request. Call it before the first.
func (h *Client) SetHeader(name, value string) { h.header.Set(name, value) }

// Do sends a request whose body, if it has one, is YAML.
func (h *Client) Do(ctx context.Context, method, path string, yamlBody []byte) (Response, error) {
	r := Request{Method: method, Path: path, Body: yamlBody}
	if yamlBody != nil {
		r.Header = http.Header{"Content-Type": {"application/yaml"}}
	}
	return h.Send(ctx, r)
}

// Send makes a request. It returns an Error for each failure that means the
// same on every path, and the response if a complete one arrived.
func (h *Client) Send(ctx context.Context, in Request) (Response, error) {
	a, err := h.confirmed(ctx, in)
	if err != nil {
		return Response{}, err
	}
	r := Response{Status: a.status, Body: bytes.Join(a.parts, nil)}
	if r.Status >= http.StatusMultipleChoices {
		r.Body = []byte(redact(string(r.Body), in.Secrets))
	}
	return r, h.commonFailure(r, a.retryAfter)
}

// GetLarge is Send for an answer that may be too large to hold twice. The
// Response has only its start. The reader has all of it, and frees what it has given.
func (h *Client) GetLarge(ctx context.Context, path string) (Response, io.Reader, error) {
	a, err := h.confirmed(ctx, Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return Response{}, nil, err
	}
	r := Response{Status: a.status, Body: a.parts[0]}
	return r, &a.parts, h.commonFailure(r, a.retryAfter)
}

// commonFailure gives the error for a status that means the same on every path.
func (h *Client) commonFailure(r Response, retryAfter string) error {
	switch {
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		return problem.Errorf(problem.ErrUnauthorized, "the %s refuses access (%s); "+
			"check the Secret in spec.%[1]s.credentials, its rights, and %[3]s", h.name, h.Quote(r), h.tenantField())
	case r.Status == http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(retryAfter); err == nil {
			wait := time.Duration(min(seconds, int(maxRetryAfter.Seconds()))) * time.Second
			h.quiet.Store(&retryLater{until: time.Now().Add(wait), err: h.throttled(r)})
		}
		return h.throttled(r)
	case r.Status >= 300 && r.Status < 400:
		return problem.Errorf(problem.ErrUnavailable, "the %s answers with a redirect (%d), which is never followed; "+
			"set spec.%[1]s.url to the final address", h.name, r.Status)
	case r.Status >= 500:
		return problem.Errorf(problem.ErrUnavailable,
			"the %s is failing (%s); this is retried until it recovers", h.name, h.Quote(r))
	}
	return nil
}
