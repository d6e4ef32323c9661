// Package org confines a client to one organisation of a Grafana.
package org

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"sync/atomic"

	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Guard makes sure that requests reach the organisation that the config
// names. A token belongs to one organisation, and Grafana may serve that one
// whatever a request asks for.
type Guard struct {
	http    *httpclient.Client
	id      int64
	checked atomic.Bool
}

// Select makes h ask for an organisation. Zero is the credentials' own.
func Select(h *httpclient.Client, id int64) *Guard {
	if id != 0 {
		h.SetHeader("X-Grafana-Org-Id", strconv.FormatInt(id, 10))
	}
	return &Guard{http: h, id: id}
}

// Check fails unless the server is a Grafana that serves the organisation. It
// makes no further request once it has passed.
func (g *Guard) Check(ctx context.Context) error {
	if g.checked.Load() {
		return nil
	}
	r, err := g.http.Do(ctx, http.MethodGet, "/api/org", nil)
	var current struct {
		ID int64 `json:"id"`
	}
	switch {
	case err != nil:
		return err
	case r.Status != http.StatusOK || json.Unmarshal(r.Body, &current) != nil || current.ID == 0:
		return Unexpected(g.http, r)
	case g.id != 0 && current.ID != g.id:
		return problem.Errorf(problem.ErrUnauthorized,
			"the credentials belong to Grafana's organisation %d, but spec.grafana.orgId is %d; "+
				"use a token of that organisation", current.ID, g.id)
	}
	g.checked.Store(true)
	return nil
}

// Unexpected is the error for an answer that no Grafana gives, such as a login page.
func Unexpected(h *httpclient.Client, r httpclient.Response) error {
	return problem.Errorf(problem.ErrUnavailable,
		"the answer is not Grafana's (%s); check that the config's url is Grafana's address, without /api", h.Quote(r))
}
