package grafana

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A loadedRule is a rule as Grafana runs it, with at most one of its alerts.
type loadedRule struct {
	backend.LoadedRule
	Alerts []struct {
		State string `json:"state"`
	} `json:"alerts"`
}

// inPrometheusTerms gives the rule with the health that Prometheus would report.
func (r loadedRule) inPrometheusTerms() backend.LoadedRule {
	out := r.LoadedRule
	switch {
	case r.LastEvaluation.IsZero():
		out.Health = "unknown"
	case r.Health == "error":
		out.Health = "err"
	case len(r.Alerts) > 0 && strings.HasPrefix(r.Alerts[0].State, "Normal (Error"):
		// An imported alert whose query fails counts as normal, and its rule as healthy.
		out.Health, out.LastError = "err", "its query fails, so Grafana resolves it; the error is in Grafana's log"
	case r.Health == "nodata":
		out.Health = "ok"
	}
	return out
}

func (g *ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	if err := g.org.Check(ctx); err != nil {
		return nil, err
	}
	return g.loaded(ctx, "")
}

// runs reports whether Grafana has the group, imported or not.
func (g *ruler) runs(ctx context.Context, a rules.Address) (bool, error) {
	loaded, err := g.loaded(ctx, a.Group)
	_, ok := loaded[a]
	return ok, err
}

// loaded lists the groups of one name in all folders, or all groups for "".
func (g *ruler) loaded(ctx context.Context, name string) (map[rules.Address][]backend.LoadedRule, error) {
	path := "/api/prometheus/grafana/api/v1/rules?limit_alerts=1"
	if name != "" {
		path += "&rule_group=" + url.QueryEscape(name)
	}
	groups, err := mimir.LoadedAt[loadedRule](ctx, g.api, path)
	out := make(map[rules.Address][]backend.LoadedRule, len(groups))
	marked := map[rules.Address]string{}
	for _, group := range groups {
		// The namespace is a path of folders, in which a title's own slash is escaped.
		a := rules.Address{Namespace: strings.ReplaceAll(group.File, `\/`, "/"), Group: group.Name}
		out[a] = make([]backend.LoadedRule, len(group.Rules))
		for i, r := range group.Rules {
			out[a][i] = r.inPrometheusTerms()
		}
		hasMark := func(r loadedRule) bool { return rules.Rule{Expr: r.Query}.Marked() }
		if group.FolderUID != "" && slices.ContainsFunc(group.Rules, hasMark) {
			marked[a] = group.FolderUID
		}
	}
	if err == nil {
		g.folders.note(name, marked)
	}
	return out, err
}
