package mimir

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"
	"strings"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Loaded implements backend.Ruler.
func (c *Ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	groups, err := LoadedAt[backend.LoadedRule](ctx, c, c.queries+"/api/v1/rules?exclude_alerts=true")
	out := make(map[rules.Address][]backend.LoadedRule, len(groups))
	for _, g := range groups {
		out[rules.Address{Namespace: g.File, Group: g.Name}] = g.Rules
	}
	return out, err
}

// A LoadedGroup is a group as the ruler runs it. R has what is wanted of each rule.
type LoadedGroup[R any] struct {
	Name string `json:"name"`
	File string `json:"file"`
	// FolderUID is given by Grafana alone.
	FolderUID string `json:"folderUid"`
	Rules     []R    `json:"rules"`
}

// LoadedAt lists the groups that a server runs. With a backend.WarningError, the list is valid too.
//
// Prometheus's client is not used here. It would hold the whole answer, and every
// rule's labels and annotations, in memory at once.
func LoadedAt[R any](ctx context.Context, c *Ruler, path string) ([]LoadedGroup[R], error) {
	var answer struct {
		Status   string   `json:"status"`
		Warnings []string `json:"warnings"`
		Data     struct {
			Groups []LoadedGroup[R] `json:"groups"`
		} `json:"data"`
	}
	r, body, err := c.healthHTTP.GetLarge(ctx, path)
	if err != nil {
		return nil, err
	}
	if r.Status == http.StatusUnprocessableEntity {
		// Mimir answers so for a tenant whose rule evaluation is switched off.
		return nil, &backend.WarningError{Words: c.http.Quote(r)}
	}
	if json.UnmarshalRead(body, &answer, jsontext.AllowInvalidUTF8(true)) != nil || answer.Status != "success" {
		return nil, c.noPrometheusAPI(r)
	}
	if len(answer.Warnings) > 0 {
		return answer.Data.Groups, &backend.WarningError{Words: c.http.Excerpt(strings.Join(answer.Warnings, "; "))}
	}
	return answer.Data.Groups, nil
}

func (c *Ruler) noPrometheusAPI(r httpclient.Response) error {
	return problem.Errorf(problem.ErrUnavailable,
		"the Prometheus API under spec.ruler.url gives no result (%s); "+
			"check that it is served there, and spec.ruler.prometheusPrefix", c.http.Quote(r))
}
