package grafana

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"regexp"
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
		"sourceTenants": "would be dropped by Grafana; remove it, or use a Mimir ruler",
	},
	ReservedLabels:      map[string]string{"__grafana_origin": "for which Grafana's import skips it"},
	ReservedAnnotations: map[string]string{rules.HoldersAnnotation: "which holds its ownership mark on Grafana"},
	NamespaceLabel:      "grafana_folder",
	NamespaceHasNoSlash: true,
	MissingVariables:    []string{"$externalLabels", "$externalURL"},
	PartialKeepFiring:   true,
	// With ha_single_node_evaluation, health comes from stored alerts, which recording rules lack.
	RecordingHealthOptional: true,
	HostedRuleQuota:         500,
	NoAlertsSeries:          true,
	BuiltIntoGrafana:        true,
}

// A ruler is Mimir's client with the differences of Grafana's import API.
type ruler struct {
	api        *mimir.Ruler
	org        *org.Guard
	dataSource string
	// writing admits one write at a time, as Grafana asks of mimirtool.
	writing *semaphore.Weighted
	folders folders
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
	if err := g.folders.moved()[a]; err != nil {
		return rules.Group{}, err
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
	if err == nil {
		err = g.noteMoves(ctx, &all)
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
	err = g.api.Write(ctx, a, group.WithHoldersInAnnotations())
	if errors.Is(err, mimir.ErrNotFound) && !badDataSource.MatchString(err.Error()) {
		// Grafana derives a new folder's UID from its title, and a moved folder still has that UID.
		if _, listErr := g.api.List(ctx); listErr == nil {
			return problem.Errorf(problem.ErrRejected, "Grafana cannot create the folder %q (404), as happens when "+
				"one of that title has been moved or renamed; restore its title at the top level", a.Namespace)
		}
	}
	return explain(err)
}

func (g *ruler) delete(ctx context.Context, a rules.Address) error {
	err := g.api.Write(ctx, a, rules.Group{})
	if !errors.Is(err, mimir.ErrNotFound) {
		return explain(err)
	}
	if group, readErr := g.Read(ctx, a); readErr != nil || !group.Exists() {
		return readErr
	}
	return err
}

// explain adds what only Grafana's users need to know to a failure.
func explain(err error) error {
	switch {
	case err == nil:
	case overQuota.MatchString(err.Error()):
		return problem.Errorf(problem.ErrRejected, "Grafana refuses it (%s); "+
			"delete rules, or raise the organisation's quota of alert rules",
			overQuota.FindStringSubmatch(err.Error())[1])
	case invalidRule.MatchString(err.Error()):
		return problem.Errorf(problem.ErrRejected, "Grafana refuses it (%s); correct the rules or the interval",
			invalidRule.FindStringSubmatch(err.Error())[1])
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

// Grafana gives 500 for these two refusals, so only their words tell them from a fault.
var (
	overQuota   = regexp.MustCompile(`\((500 .*quota has been exceeded.*)\);`)
	invalidRule = regexp.MustCompile(`\((500 .*invalid alert rule.*)\);`)
)

// badDataSource finds a quoted refusal that speaks of a data source.
var badDataSource = regexp.MustCompile(`(?i)\b40[04] [^()]*data ?source[^()]*`)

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
