package mimir

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// GrafanaOptions select Grafana's Prometheus-compatible import API.
type GrafanaOptions struct {
	// OrgID is zero for the credentials' own organisation.
	OrgID int64
	// DataSource is a UID, or "" for the server's default.
	DataSource string
}

// grafana is a ruler client with the differences of Grafana's import API.
type grafana struct {
	*mimir
	org        *org.Guard
	dataSource string
	// writing admits one write at a time, as Grafana asks of mimirtool.
	writing *semaphore.Weighted
}

func newGrafana(h *httpclient.Client, o GrafanaOptions) *grafana {
	if o.DataSource != "" {
		h.SetHeader("X-Grafana-Alerting-Datasource-UID", o.DataSource)
	}
	return &grafana{
		mimir: &mimir{http: h, prefix: "/api/convert/prometheus/config/v1/rules"},
		org:   org.Select(h, o.OrgID), dataSource: o.DataSource, writing: semaphore.NewWeighted(1),
	}
}

// Get needs a second witness for an absent group: Grafana's 404 has no words
// that tell it from a wrong path's, or a proxy's.
func (g *grafana) Get(ctx context.Context, a rules.Address) (rules.Group, error) {
	if err := g.org.Check(ctx); err != nil {
		return rules.Group{}, err
	}
	group, err := g.mimir.Get(ctx, a)
	if !errors.Is(err, errNotFound) {
		return group.WithHoldersInExpressions(), err
	}
	if runs, err := g.runs(ctx, a); runs || err != nil {
		all, err := g.List(ctx)
		if group, ok := all[a]; ok || err != nil {
			return group, err
		}
	}
	return rules.Group{}, problem.Errorf(problem.ErrAbsent, "Grafana has imported no such group")
}

func (g *grafana) List(ctx context.Context) (map[rules.Address]rules.Group, error) {
	if err := g.org.Check(ctx); err != nil {
		return nil, err
	}
	all, err := g.mimir.List(ctx)
	for a, group := range all {
		all[a] = group.WithHoldersInExpressions()
	}
	return all, explain(err)
}

// Set refuses to replace a group that was made in Grafana. The import API does
// not show such a group, and would overwrite it.
func (g *grafana) Set(ctx context.Context, namespace string, group rules.Group) error {
	if err := g.org.Check(ctx); err != nil {
		return err
	}
	if g.writing.Acquire(ctx, 1) != nil {
		return problem.Errorf(problem.ErrUnavailable, "ran out of time behind other writes to Grafana; this is retried")
	}
	defer g.writing.Release(1)

	a := rules.Address{Namespace: namespace, Group: group.Name}
	runs, err := g.runs(ctx, a)
	if runs {
		_, err = g.mimir.Get(ctx, a)
	}
	switch {
	case runs && errors.Is(err, errNotFound):
		return problem.Errorf(problem.ErrRejected, "Grafana has a group of this name in this folder that was not imported, and a write would replace it; use another group or namespace")
	case err != nil:
		return err
	}
	return explain(g.mimir.Set(ctx, namespace, group.WithHoldersInAnnotations()))
}

func (g *grafana) Delete(ctx context.Context, a rules.Address) error {
	if err := g.org.Check(ctx); err != nil {
		return err
	}
	err := g.mimir.Delete(ctx, a)
	if !errors.Is(err, errNotFound) {
		return err
	}
	if _, readErr := g.Get(ctx, a); errors.Is(readErr, problem.ErrAbsent) {
		return nil
	}
	return err
}

// explain adds what only Grafana's users need to know to a failure.
func explain(err error) error {
	switch {
	case !errors.Is(err, errNotFound) && !errors.Is(err, problem.ErrRejected):
		return err
	case badDataSource.MatchString(err.Error()):
		return problem.Errorf(problem.ErrRejected, "Grafana cannot use the data source (%s); set spec.ruler.dataSourceUid to the UID of one for Prometheus", badDataSource.FindString(err.Error()))
	case errors.Is(err, errNotFound):
		return problem.Errorf(problem.ErrUnavailable, "flavor: Grafana needs Grafana 12.0 or newer, and %v", err)
	}
	return err
}

// badDataSource finds a quoted refusal that speaks of a data source.
var badDataSource = regexp.MustCompile(`(?i)\b40[04] [^()]*data ?source[^()]*`)

// runs reports whether Grafana has the group, imported or not.
func (g *grafana) runs(ctx context.Context, a rules.Address) (bool, error) {
	loaded, err := g.loaded(ctx, "&rule_group="+url.QueryEscape(a.Group))
	_, ok := loaded[a]
	return ok, err
}

func (g *grafana) Loaded(ctx context.Context) (map[rules.Address][]LoadedRule, error) {
	if err := g.org.Check(ctx); err != nil {
		return nil, err
	}
	return g.loaded(ctx, "")
}

// queryAPI leads through Grafana to the data source, to which it writes recorded series.
func (g *grafana) queryAPI() (api, error) {
	if g.dataSource == "" {
		return api{}, problem.Errorf(problem.ErrUnavailable, "Grafana does not name its default data source; set spec.ruler.dataSourceUid")
	}
	return api{g.mimir, "/api/datasources/proxy/uid/" + url.PathEscape(g.dataSource)}, nil
}

func (g *grafana) loaded(ctx context.Context, filter string) (map[rules.Address][]LoadedRule, error) {
	all, err := g.loadedAt(ctx, "/api/prometheus/grafana/api/v1/rules?limit_alerts=0"+filter)
	out := make(map[rules.Address][]LoadedRule, len(all))
	for a, list := range all {
		for i, r := range list {
			switch {
			case r.LastEvaluation.IsZero():
				list[i].Health = "unknown"
			case r.Health == "error":
				list[i].Health = "err"
			case r.Health == "nodata":
				list[i].Health = "ok"
			}
		}
		// The namespace is a path of folders, in which a title's own slash is escaped.
		a.Namespace = strings.ReplaceAll(a.Namespace, `\/`, "/")
		out[a] = list
	}
	return out, err
}
