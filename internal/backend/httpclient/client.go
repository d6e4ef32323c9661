// Package httpclient makes the HTTP requests of all backends. It never follows a
// redirect, limits the size of an answer, and keeps secrets out of its errors.
package httpclient

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/metrics"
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
	name    string
	base    string
	header  http.Header
	secrets []string
	client  *http.Client
	// quietUntil is when a Retry-After ends, in Unix nanoseconds.
	quietUntil atomic.Int64
}

// New returns a client for the server that the config's spec.<name> describes.
func New(name, baseURL, tenant string, a backend.Access) (*Client, error) {
	tlsConfig, err := a.Certificates.Config()
	if err != nil {
		return nil, fmt.Errorf("spec.%s.tls: the Secret %w", name, err)
	}
	header := a.Credentials.Header()
	header.Set("User-Agent", "provider-slo")
	if tenant != "" {
		header.Set("X-Scope-OrgID", tenant)
	}
	return &Client{
		name: name, base: strings.TrimRight(baseURL, "/"), header: header, secrets: a.Credentials.Secrets(),
		client: &http.Client{
			Timeout: requestTimeout,
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true,
				MaxIdleConnsPerHost: 16, IdleConnTimeout: 90 * time.Second,
			},
			// A redirect could carry the credentials to another host, and turns a
			// POST into a GET that looks like success.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Close drops the idle connections.
func (h *Client) Close() { h.client.CloseIdleConnections() }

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
	resp, parts, err := h.exchange(ctx, in)
	if err != nil {
		return Response{}, err
	}
	r := Response{Status: resp.status, Body: bytes.Join(parts, nil)}
	if r.Status >= http.StatusMultipleChoices {
		r.Body = []byte(redact(string(r.Body), in.Secrets))
	}
	return r, h.judge(r, resp.retryAfter)
}

// GetLarge is Send for an answer that may be too large to hold twice. The
// Response has only its start. The reader has all of it, and frees what it has given.
func (h *Client) GetLarge(ctx context.Context, path string) (Response, io.Reader, error) {
	resp, parts, err := h.exchange(ctx, Request{Method: http.MethodGet, Path: path})
	if err != nil {
		return Response{}, nil, err
	}
	r := Response{Status: resp.status, Body: parts[0]}
	return r, &parts, h.judge(r, resp.retryAfter)
}

type head struct {
	status     int
	retryAfter string
}

// exchange gives a complete body, in one or more parts.
func (h *Client) exchange(ctx context.Context, in Request) (head, net.Buffers, error) {
	if time.Now().UnixNano() < h.quietUntil.Load() {
		return head{}, nil, h.throttled()
	}
	req, err := http.NewRequestWithContext(ctx, in.Method, h.base+in.Path, bytes.NewReader(in.Body))
	if err != nil {
		return head{}, nil, problem.Errorf(problem.ErrUnavailable, "spec.%s.url is not a URL; correct it", h.name)
	}
	req.Header = h.header.Clone()
	maps.Copy(req.Header, in.Header)
	start := time.Now()
	resp, err := h.client.Do(req)
	metrics.RequestSeconds.WithLabelValues(h.name).Observe(time.Since(start).Seconds())
	if err != nil {
		metrics.Requests.WithLabelValues(h.name, in.Method, "none").Inc()
		return head{}, nil, h.unreachable(err)
	}
	metrics.Requests.WithLabelValues(h.name, in.Method, strconv.Itoa(resp.StatusCode)).Inc()
	defer resp.Body.Close() //nolint:errcheck // The body has been read, or has failed already.

	var parts net.Buffers
	for range MaxResponseBytes / partBytes {
		part, err := io.ReadAll(io.LimitReader(resp.Body, partBytes))
		if err != nil {
			return head{}, nil, h.unreachable(err)
		}
		if parts = append(parts, part); len(part) < partBytes {
			return head{resp.StatusCode, resp.Header.Get("Retry-After")}, parts, nil
		}
	}
	return head{}, nil, problem.Errorf(problem.ErrUnavailable, "the %s's answer reaches the limit of %d MiB; spread the rules over more tenants", h.name, MaxResponseBytes>>20)
}

// judge finds the failures that mean the same on every path.
func (h *Client) judge(r Response, retryAfter string) error {
	switch {
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden:
		return problem.Errorf(problem.ErrUnauthorized, "the %s refuses access (%s); check the Secret in spec.%[1]s.credentials, its rights, and %[3]s", h.name, h.Quote(r), h.scope())
	case r.Status == http.StatusTooManyRequests:
		if seconds, err := strconv.Atoi(retryAfter); err == nil {
			h.quietUntil.Store(time.Now().Add(min(time.Duration(seconds)*time.Second, maxRetryAfter)).UnixNano())
		}
		return h.throttled()
	case r.Status >= 300 && r.Status < 400:
		return problem.Errorf(problem.ErrUnavailable, "the %s answers with a redirect (%d), which is never followed; set spec.%[1]s.url to the final address", h.name, r.Status)
	case r.Status >= 500:
		return problem.Errorf(problem.ErrUnavailable, "the %s is failing (%s); this is retried until it recovers", h.name, h.Quote(r))
	}
	return nil
}
