package mimir

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"time"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A LoadedRule is a rule as the ruler runs it.
type LoadedRule struct {
	Name string `json:"name"`
	// Query is the expression without its comments.
	Query  string `json:"query"`
	Labels struct {
		SLO string `json:"slo"`
	} `json:"labels"`
	// Health is ok, err, or unknown before the first evaluation.
	Health    string `json:"health"`
	LastError string `json:"lastError"`
	// LastEvaluation is zero before the first.
	LastEvaluation time.Time `json:"lastEvaluation"`
}

// prometheus calls the Prometheus-compatible API.
func prometheus[T any](ctx context.Context, c *mimir, path string) (T, error) {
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
func (c *mimir) Loaded(ctx context.Context) (map[rules.Address][]LoadedRule, error) {
	return c.loadedAt(ctx, "/prometheus/api/v1/rules?exclude_alerts=true")
}

func (c *mimir) loadedAt(ctx context.Context, path string) (map[rules.Address][]LoadedRule, error) {
	data, err := prometheus[struct {
		Groups []struct {
			Name  string       `json:"name"`
			File  string       `json:"file"`
			Rules []LoadedRule `json:"rules"`
		} `json:"groups"`
	}](ctx, c, path)
	if err != nil {
		return nil, err
	}
	out := make(map[rules.Address][]LoadedRule, len(data.Groups))
	for _, g := range data.Groups {
		out[rules.Address{Namespace: g.File, Group: g.Name}] = g.Rules
	}
	return out, nil
}
