package grafana

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-openapi/runtime"
	openapi "github.com/go-openapi/runtime/client"
	"github.com/go-openapi/strfmt"
	"github.com/grafana/grafana-openapi-client-go/client/provisioning"

	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// errProvenance is a write that would have cleared a provenance.
var errProvenance = problem.Errorf(problem.ErrConflict,
	"Grafana refuses to clear the provenance of a provisioned object; this is retried through the provisioning API")

// send makes a request, and fails on any status but success.
func (c *router) send(ctx context.Context, req httpclient.Request) (httpclient.Response, error) {
	r, err := c.http.Send(ctx, req)
	if r.Status < http.StatusMultipleChoices {
		return r, err
	}
	var failure struct {
		Message   string `json:"message"`
		MessageID string `json:"messageId"`
		// Details are those of a Kubernetes Status.
		Details struct {
			UID string `json:"uid"`
		} `json:"details"`
	}
	grafanas := json.Unmarshal(r.Body, &failure) == nil && failure.Message != ""
	id := strings.TrimPrefix(cmp.Or(failure.MessageID, failure.Details.UID), "alerting.notifications.")
	words := c.http.Quote(r)

	switch {
	case req.Method == http.MethodGet && r.Status == http.StatusNotFound && grafanas:
		err = problem.Errorf(problem.ErrUnavailable, "Grafana has no notification settings for this organisation "+
			"(%s); a new one gets them within a minute, if alerting is on", words)
	case r.Status == http.StatusRequestEntityTooLarge:
		err = problem.Errorf(problem.ErrRejected,
			"Grafana or a proxy before it refuses the size (%s); make it smaller, or raise that limit", words)
	case req.Method == http.MethodGet || !grafanas:
	case id == "invalidProvenance":
		err = errProvenance
	case id == "contact-points.referenced", id == "contact-points.used-by-rule", id == "time-intervals.used",
		strings.Contains(failure.Message, "is currently used by"):
		err = problem.Errorf(problem.ErrRejected,
			"it is in use in Grafana (%s); remove it from the route or alert rule that uses it", words)
	// An organisation's settings are one database row. Before August 2026, the
	// loser of two overlapping writes to any of them gets 500.
	case r.Status == http.StatusConflict, r.Status == http.StatusInternalServerError, r.Status == http.StatusNotFound,
		strings.HasSuffix(id, ".nameExists"):
		err = problem.Errorf(problem.ErrConflict, "Grafana did not save the change, as happens when another is made "+
			"at the same time (%s); this is retried", words)
	case r.Status == http.StatusBadRequest, r.Status == http.StatusUnprocessableEntity:
		err = problem.Errorf(problem.ErrRejected, "Grafana refuses it (%s); correct it", words)
	}
	return r, cmp.Or(err, org.Unexpected(c.http, r))
}

// exchange sends a request that the generated client does not have.
func exchange[T any](ctx context.Context, c *router, req httpclient.Request, complete func(T) bool) (T, error) {
	var out T
	r, err := c.send(ctx, req)
	if err == nil && (json.Unmarshal(r.Body, &out) != nil || !complete(out)) {
		err = c.undecodable(r)
	}
	return out, err
}

func get[T any](ctx context.Context, c *router, path string, complete func(T) bool) (T, error) {
	return exchange(ctx, c, httpclient.Request{Method: http.MethodGet, Path: path}, complete)
}

// undecodable is the error for a success that cannot be read. Its body is not
// quoted, since it may be a part of somebody's contact point.
func (c *router) undecodable(r httpclient.Response) error {
	return org.Unexpected(c.http, httpclient.Response{
		Status: r.Status, Body: []byte("not the expected JSON, so perhaps a login page"),
	})
}

// A transport carries one request of the generated client through httpclient.Client.
// That client's own transport changes the TLS settings of the whole process,
// and its errors lose Grafana's words.
type transport struct {
	client  *router
	secrets []string

	response httpclient.Response
	err      error
}

func (b *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, b.err = io.ReadAll(req.Body)
		if b.err = errors.Join(b.err, req.Body.Close()); b.err != nil {
			return nil, b.err
		}
	}
	b.response, b.err = b.client.send(req.Context(), httpclient.Request{
		Method: req.Method, Path: req.URL.RequestURI(), Header: req.Header, Body: body, Secrets: b.secrets,
	})
	if b.err != nil {
		return nil, b.err
	}
	return &http.Response{
		StatusCode: b.response.Status, Request: req, Body: io.NopCloser(bytes.NewReader(b.response.Body)),
		Header: http.Header{"Content-Type": {runtime.JSONMime}},
	}, nil
}

// provision makes one call to the provisioning API. secrets are those in its body.
func provision[P, R any](
	c *router, secrets []string, call func(provisioning.ClientService, P, ...provisioning.ClientOption) (R, error),
	params P, opts ...provisioning.ClientOption,
) (R, error) {
	b := &transport{client: c, secrets: secrets}
	// Our transport ignores the host.
	generated := openapi.NewWithClient("grafana.invalid", "/api", []string{"http"}, &http.Client{Transport: b})
	// The default logs requests if DEBUG is set, and takes an empty body for a list without items.
	generated.Debug = false // SetDebug would also write a global.
	generated.Consumers[runtime.JSONMime] = runtime.ConsumerFunc(func(_ io.Reader, into any) error {
		return json.Unmarshal(b.response.Body, into)
	})

	result, err := call(provisioning.New(generated, strfmt.Default), params, opts...)
	if err != nil {
		err = cmp.Or(b.err, c.undecodable(b.response))
	}
	return result, err
}

// The generated models of trees and mute timings have the wrong shape for
// matchers, lack versions, and drop unknown fields. These options replace them.

func withBody[T any](body T) provisioning.ClientOption {
	return func(op *runtime.ClientOperation) {
		params := op.Params
		op.Params = runtime.ClientRequestWriterFunc(func(r runtime.ClientRequest, formats strfmt.Registry) error {
			return errors.Join(params.WriteToRequest(r, formats), r.SetBodyParam(body))
		})
	}
}

// readInto decodes the answer into out. R is the operation's type for success.
func readInto[R, T any](out *T) provisioning.ClientOption {
	return func(op *runtime.ClientOperation) {
		read := func(r runtime.ClientResponse, consumer runtime.Consumer) (any, error) {
			return new(R), consumer.Consume(r.Body(), out)
		}
		op.Reader = runtime.ClientResponseReaderFunc(read)
	}
}
