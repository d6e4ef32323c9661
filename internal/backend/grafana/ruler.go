package grafana

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"golang.org/x/sync/semaphore"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/grafana/org"
	"github.com/provider-slo/provider-slo/internal/backend/httpclient"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// RulerDriver is Grafana's Prometheus-compatible import API.
var RulerDriver = backend.Driver[backend.Ruler]{Name: "Grafana", Capabilities: rulerCapabilities, Open: openRuler}

var rulerCapabilities = backend.Capabilities{
	CutAnswersParse: true,
	// Folding would change an alert's query whenever a cluster comes or goes.
	OneSharePerGroup: true,
	NoGroupLimit:     true,
	DroppedSettings: map[string]string{
		"limit":         "is not supported by Grafana; remove it",
		"queryOffset":   "would be dropped by Grafana's import API; remove it, and set Grafana's rule_query_offset",
		"sourceTenants": "would be dropped by Grafana; remove it, or use a Mimir ruler",
	},
	ReservedLabels:      map[string]string{"__grafana_origin": "for which Grafana's import skips it"},
	ReservedAnnotations: map[string]string{rules.HoldersAnnotation: "which holds its ownership mark on Grafana"},
	NamespaceLabel:      "grafana_folder",
	NoAlertsSeries:      true,
	BuiltIntoGrafana:    true,
}

// A ruler is Mimir's client with the differences of Grafana's import API.
type ruler struct {
	api        *mimir.Ruler
	org        *org.Guard
	dataSource string
	// writing admits one write at a time, as Grafana asks of mimirtool.
	writing *semaphore.Weighted
}

func openRuler(s backend.Server) (backend.Ruler, error) {
	h, err := httpclient.New("ruler", s.URL, s.Tenant, s.Access)
	if err != nil {
		return nil, err
	}
	if s.DataSource != "" {
		h.SetHeader("X-Grafana-Alerting-Datasource-UID", s.DataSource)
	}
	// Queries go through Grafana to the data source, to which it writes recorded series.
	queries := "/api/datasources/proxy/uid/" + url.PathEscape(s.DataSource)
	return &ruler{
		api: mimir.NewRuler(h, "/api/convert/prometheus/config/v1/rules", queries),
		org: org.Select(h, s.OrgID), dataSource: s.DataSource, writing: semaphore.NewWeighted(1),
	}, nil
}

func (g *ruler) Capabilities() backend.Capabilities { return rulerCapabilities }

func (g *ruler) Close() { g.api.Close() }

// Read confirms with another request that a group is absent, since Grafana's 404
// has no words that tell it from that of a wrong path or of a proxy.
func (g *ruler) Read(ctx context.Context, a rules.Address) (rules.Group, error) {
	if err := g.org.Check(ctx); err != nil {
		return rules.Group{}, err
	}
	group, err := g.api.Read(ctx, a)
	if !errors.Is(err, mimir.ErrNotFound) {
		return group.WithHoldersInExpressions(), err
	}
	if runs, err := g.runs(ctx, a); runs || err != nil {
		all, err := g.List(ctx)
		if err = cmp.Or(err, all.Unreadable[a]); err != nil {
			return rules.Group{}, err
		}
		if group, ok := all.Documents[a]; ok {
			return group, nil
		}
	}
	return rules.Group{Name: a.Group}, nil
}

func (g *ruler) List(ctx context.Context) (backend.Listing[rules.Address, rules.Group], error) {
	if err := g.org.Check(ctx); err != nil {
		return backend.Listing[rules.Address, rules.Group]{}, err
	}
	all, err := g.api.List(ctx)
	for a, group := range all.Documents {
		all.Documents[a] = group.WithHoldersInExpressions()
	}
	return all, explain(err)
}

func (g *ruler) Write(ctx context.Context, a rules.Address, group rules.Group) error {
	if err := g.org.Check(ctx); err != nil {
		return err
	}
	if !group.Exists() {
		return g.delete(ctx, a)
	}
	return g.replace(ctx, a, group)
}

// replace refuses to replace a group that was made in Grafana. The import API
// does not show such a group, and would overwrite it.
func (g *ruler) replace(ctx context.Context, a rules.Address, group rules.Group) error {
	if g.writing.Acquire(ctx, 1) != nil {
		return problem.Errorf(problem.ErrUnavailable, "ran out of time behind other writes to Grafana; this is retried")
	}
	defer g.writing.Release(1)

	runs, err := g.runs(ctx, a)
	if runs {
		_, err = g.api.Read(ctx, a)
	}
	switch {
	case runs && errors.Is(err, mimir.ErrNotFound):
		return problem.Errorf(problem.ErrRejected, "Grafana has a group of this name in this folder that was not "+
			"imported, and a write would replace it; use another group or namespace")
	case err != nil:
		return err
	}
	return explain(g.api.Write(ctx, a, group.WithHoldersInAnnotations()))
}

func (g *ruler) delete(ctx context.Context, a rules.Address) error {
	err := g.api.Write(ctx, a, rules.Group{})
	if !errors.Is(err, mimir.ErrNotFound) {
		return err
	}
	if group, readErr := g.Read(ctx, a); readErr == nil && !group.Exists() {
		return nil
	}
	return err
}

// explain adds what only Grafana's users need to know to a failure.
func explain(err error) error {
	switch {
	case !errors.Is(err, mimir.ErrNotFound) && !errors.Is(err, problem.ErrRejected):
		return err
	case badDataSource.MatchString(err.Error()):
		return problem.Errorf(problem.ErrRejected, "Grafana cannot use the data source (%s); "+
			"set spec.ruler.dataSourceUid to the UID of one for Prometheus", badDataSource.FindString(err.Error()))
	case errors.Is(err, mimir.ErrNotFound):
		return problem.Errorf(problem.ErrUnavailable, "flavor: Grafana needs Grafana 12.0 or newer, and %v", err)
	}
	return err
}

// badDataSource finds a quoted refusal that speaks of a data source.
var badDataSource = regexp.MustCompile(`(?i)\b40[04] [^()]*data ?source[^()]*`)

// runs reports whether Grafana has the group, imported or not.
func (g *ruler) runs(ctx context.Context, a rules.Address) (bool, error) {
	loaded, err := g.loaded(ctx, "&rule_group="+url.QueryEscape(a.Group))
	_, ok := loaded[a]
	return ok, err
}

func (g *ruler) Loaded(ctx context.Context) (map[rules.Address][]backend.LoadedRule, error) {
	if err := g.org.Check(ctx); err != nil {
		return nil, err
	}
	return g.loaded(ctx, "")
}

var errNoDataSource = problem.Errorf(problem.ErrUnavailable,
	"Grafana does not name its default data source; set spec.ruler.dataSourceUid")

func (g *ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	if g.dataSource == "" {
		return nil, errNoDataSource
	}
	return g.api.Query(ctx, expr, at)
}

func (g *ruler) QueryRange(
	ctx context.Context, expr string, from, to time.Time, step time.Duration,
) (model.Matrix, error) {
	if g.dataSource == "" {
		return nil, errNoDataSource
	}
	return g.api.QueryRange(ctx, expr, from, to, step)
}

func (g *ruler) loaded(ctx context.Context, filter string) (map[rules.Address][]backend.LoadedRule, error) {
	all, err := g.api.LoadedAt(ctx, "/api/prometheus/grafana/api/v1/rules?limit_alerts=0"+filter)
	out := make(map[rules.Address][]backend.LoadedRule, len(all))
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
