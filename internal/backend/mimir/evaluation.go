package mimir

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Loaded implements backend.Ruler.
func (c *Ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	return c.LoadedAt(ctx, c.queries+"/api/v1/rules?exclude_alerts=true")
}

// LoadedAt is Loaded for a server that lists its rules under another path.
//
// Prometheus's client is not used here. It would hold the whole answer, and every
// rule's labels and annotations, in memory at once.
func (c *Ruler) LoadedAt(ctx context.Context, path string) (map[rules.Address][]backend.LoadedRule, error) {
	var answer struct {
		Status string `json:"status"`
		Data   struct {
			Groups []struct {
				Name  string               `json:"name"`
				File  string               `json:"file"`
				Rules []backend.LoadedRule `json:"rules"`
			} `json:"groups"`
		} `json:"data"`
	}
	r, body, err := c.http.GetLarge(ctx, path)
	if err != nil {
		return nil, err
	}
	if json.UnmarshalRead(body, &answer, jsontext.AllowInvalidUTF8(true)) != nil || answer.Status != "success" {
		return nil, c.noPrometheusAPI(r)
	}
	out := make(map[rules.Address][]backend.LoadedRule, len(answer.Data.Groups))
	for _, g := range answer.Data.Groups {
		out[rules.Address{Namespace: g.File, Group: g.Name}] = g.Rules
	}
	return out, nil
}

func (c *Ruler) noPrometheusAPI(r httpclient.Response) error {
	return problem.Errorf(problem.ErrUnavailable,
		"the Prometheus API under spec.ruler.url gives no result (%s); check that it is served there", c.http.Quote(r))
}
