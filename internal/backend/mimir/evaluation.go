package mimir

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// prometheus calls the Prometheus-compatible API.
func prometheus[T any](ctx context.Context, c *Ruler, path string) (T, error) {
	var envelope struct {
		Status string `json:"status"`
		Data   T      `json:"data"`
	}
	r, body, err := c.http.GetLarge(ctx, path)
	if err == nil && (json.UnmarshalRead(body, &envelope, jsontext.AllowInvalidUTF8(true)) != nil || envelope.Status != "success") {
		err = problem.Errorf(problem.ErrUnavailable, "the Prometheus API under spec.ruler.url gives no result (%s); check that it is served there", c.http.Quote(r))
	}
	return envelope.Data, err
}

// Loaded lists the rules that the ruler runs. A stored group is missing until
// the ruler's next sync.
func (c *Ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	return c.LoadedAt(ctx, c.queries+"/api/v1/rules?exclude_alerts=true")
}

// LoadedAt is Loaded for a server that lists its rules under another path.
func (c *Ruler) LoadedAt(ctx context.Context, path string) (map[rules.Address][]backend.LoadedRule, error) {
	data, err := prometheus[struct {
		Groups []struct {
			Name  string               `json:"name"`
			File  string               `json:"file"`
			Rules []backend.LoadedRule `json:"rules"`
		} `json:"groups"`
	}](ctx, c, path)
	if err != nil {
		return nil, err
	}
	out := make(map[rules.Address][]backend.LoadedRule, len(data.Groups))
	for _, g := range data.Groups {
		out[rules.Address{Namespace: g.File, Group: g.Name}] = g.Rules
	}
	return out, nil
}
