package metricsql

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/backend/prometheus"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

const (
	minute = time.Minute
	hour   = time.Hour
	day    = 24 * hour
	// vmalert writes its results after it has evaluated the group, so each rule reads the round
	// before. An alert or a budget is two rules away from the rates, and so this much behind them.
	behind = 2 * minute
)

var (
	server  *testbed.VictoriaMetrics
	querier backend.Querier
	epoch   = time.Now().UTC().Truncate(day).Add(-3 * day)
	stale   = math.Float64frombits(value.StaleNaN)
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	root, err := testbed.Root()
	if err != nil {
		return err
	}
	o := testbed.Options{Dir: filepath.Join(root, ".work", "metricsql")}
	if server, err = testbed.StartVictoriaMetrics(context.Background(), o); err != nil {
		return err
	}
	defer server.Stop()
	querier, err = mimir.Cortex.Open(backend.Server{Identity: backend.Identity{URL: server.URL}, PathPrefix: "/"})
	if err == nil {
		m.Run()
	}
	return err
}

// A ruler evaluates one SLO's rules as vmalert does. Each pattern of traffic is a cluster of the
// folded SLO, so one query serves them all. Times are durations since the epoch.
type ruler struct {
	t     *testing.T
	name  string
	block rules.Block
	// others run beside the SLO's own rules.
	others []rules.Block
	// clusters lists those whose rules run at a time.
	clusters func(at time.Duration) []string
	now      time.Duration
	// last has the series that each rule gave at its last evaluation.
	last map[int]map[model.Fingerprint]model.Metric
	// firing has the results of the alerts at the last evaluation, with their labels.
	firing model.Vector
}

// spec is 99.9 % of a job's requests over 30 days.
func spec(job string, edits ...func(*slo.Spec)) slo.Spec {
	s := slo.Spec{
		Name: job, Namespace: "shop", Target: 99.9, MetricsQL: true,
		Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
		Indicator: slo.Indicator{Ratio: &slo.Ratio{
			Errors: fmt.Sprintf(`http_requests_total{job=%q,code=~"5.."}`, job),
			Total:  fmt.Sprintf(`http_requests_total{job=%q}`, job),
		}},
	}
	for _, edit := range edits {
		edit(&s)
	}
	return s
}

func newRuler(t *testing.T, s slo.Spec, clusters ...string) *ruler {
	t.Helper()
	slices.Sort(clusters)
	r := &ruler{t: t, name: s.Name, last: map[int]map[model.Fingerprint]model.Metric{}}
	r.clusters = func(time.Duration) []string { return clusters }
	r.block = r.loadable(slo.Generate(s))
	return r
}

// loadable checks that VictoriaMetrics takes the rules, at its default limit on a query's length.
func (r *ruler) loadable(b rules.Block, err error) rules.Block {
	r.t.Helper()
	must(r.t, err)
	for _, rule := range b.Rules {
		must(r.t, prometheus.VictoriaMetrics.CheckRule(rule))
		if len(rule.Expr) > 16<<10 {
			r.t.Errorf("%s has %d bytes, and VictoriaMetrics takes 16 KiB", rule.Name(), len(rule.Expr))
		}
	}
	return b
}

func (r *ruler) rules(clusters []string) (all []rules.Rule) {
	for _, b := range append([]rules.Block{r.block}, r.others...) {
		all = append(all, b.For(clusters).Rules...)
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func series(metric model.Metric, samples ...prompb.Sample) prompb.TimeSeries {
	out := prompb.TimeSeries{Samples: samples}
	for _, name := range slices.Sorted(maps.Keys(metric)) {
		out.Labels = append(out.Labels, prompb.Label{Name: string(name), Value: string(metric[name])})
	}
	return out
}

func sample(at time.Duration, v float64) prompb.Sample {
	return prompb.Sample{Timestamp: epoch.Add(at).UnixMilli(), Value: v}
}

// scrape stores the services' samples until a time. Each service is the cluster of its name.
func scrape(t *testing.T, job string, until time.Duration, services map[string]sim.Service) {
	t.Helper()
	for cluster, service := range services {
		service.Labels = map[string]string{"job": job, "cluster": cluster}
		scrapeSeries(t, 0, until, service.Series()...)
	}
}

func scrapeSeries(t *testing.T, from, until time.Duration, list ...*sim.Series) {
	t.Helper()
	var all []prompb.TimeSeries
	for _, s := range list {
		out, wasPresent := prompb.TimeSeries{Labels: prompb.FromLabels(s.Labels, nil)}, false
		for at := from; at <= until; at += sim.ScrapeInterval {
			v, present := s.Value(at)
			if present {
				out.Samples = append(out.Samples, sample(at, v))
			} else if wasPresent {
				out.Samples = append(out.Samples, sample(at, stale))
			}
			wasPresent = present
		}
		all = append(all, out)
	}
	must(t, server.Write(t.Context(), all))
}

// labelled gives a result the labels of its rule.
func labelled(metric model.Metric, rule rules.Rule) model.Metric {
	metric[model.MetricNameLabel] = model.LabelValue(rule.Name())
	for name, v := range rule.Labels {
		metric[model.LabelName(name)] = model.LabelValue(v)
	}
	return metric
}

func (r *ruler) query(expr string) model.Vector {
	r.t.Helper()
	v, err := querier.Query(r.t.Context(), expr, epoch.Add(r.now))
	if err != nil {
		r.t.Fatalf("at %s: %v\n%.300s", r.now, err, expr)
	}
	return v
}

// evaluate runs all rules, or those that record one of the series, and then stores the results.
func (r *ruler) evaluate(only ...string) {
	r.t.Helper()
	var results []prompb.TimeSeries
	clusters := r.clusters(r.now)
	r.firing = nil
	for i, rule := range r.rules(clusters) {
		if len(only) > 0 && !slices.Contains(only, rule.Record) {
			continue
		}
		ended, present := r.last[i], map[model.Fingerprint]model.Metric{}
		for _, s := range r.query(rule.Expr) {
			if s.Metric = labelled(s.Metric, rule); rule.Alert != "" {
				r.firing = append(r.firing, s)
				continue
			}
			if present[s.Metric.Fingerprint()] != nil {
				r.t.Fatalf("at %s, %s is given twice", r.now, s.Metric)
			}
			present[s.Metric.Fingerprint()] = s.Metric
			delete(ended, s.Metric.Fingerprint())
			results = append(results, series(s.Metric, sample(r.now, float64(s.Value))))
		}
		for _, metric := range ended {
			// A ruler that is down ends nothing.
			if c, folded := metric["cluster"]; !folded || slices.Contains(clusters, string(c)) {
				results = append(results, series(metric, sample(r.now, stale)))
			}
		}
		r.last[i] = present
	}
	must(r.t, server.Write(r.t.Context(), results))
}

// run evaluates every rule once a minute until a time, and calls each after every round.
func (r *ruler) run(until time.Duration, each ...func()) {
	r.t.Helper()
	for r.now+minute <= until {
		r.now += minute
		r.evaluate()
		for _, f := range each {
			f()
		}
	}
}

// skip passes time quickly. It records the two rates half an hour at a time, by range queries,
// and if withTotals is set, the totals at every fourth minute.
func (r *ruler) skip(until time.Duration, withTotals bool) {
	r.t.Helper()
	for r.now < until {
		from, to := r.now+minute, min(r.now+32*minute, until)
		for _, rule := range r.rules(r.clusters(from)) {
			if rule.Record != slo.EventsSeries && rule.Record != slo.ErrorsSeries {
				continue
			}
			matrix, err := querier.QueryRange(r.t.Context(), rule.Expr, epoch.Add(from), epoch.Add(to), minute)
			must(r.t, err)
			var results []prompb.TimeSeries
			for _, s := range matrix {
				out := series(labelled(s.Metric, rule))
				for _, p := range s.Values {
					out.Samples = append(out.Samples, sample(p.Timestamp.Time().Sub(epoch), float64(p.Value)))
				}
				results = append(results, out)
			}
			must(r.t, server.Write(r.t.Context(), results))
		}
		for r.now += 4 * minute; withTotals && r.now <= to; r.now += 4 * minute {
			r.evaluate(slo.TotalsSeries)
		}
		r.now = to
	}
}

// burning lists the clusters whose burn alert of a severity fires.
func (r *ruler) burning(severity model.LabelValue) (clusters []string) {
	for _, s := range r.firing {
		if s.Metric[model.MetricNameLabel] == slo.BurnAlert && s.Metric["severity"] == severity &&
			string(s.Metric[rules.SLOLabel]) == r.name {
			clusters = append(clusters, string(s.Metric["cluster"]))
		}
	}
	return clusters
}

// budgets gives the remaining budget of each cluster.
func (r *ruler) budgets() map[string]float64 {
	r.t.Helper()
	out := map[string]float64{}
	for _, s := range r.query(fmt.Sprintf("%s{slo=%q}", slo.BudgetSeries, r.name)) {
		out[string(s.Metric["cluster"])] = float64(s.Value)
	}
	return out
}

// ownReadings gives the samples from which the provider makes the SLO's status.
func (r *ruler) ownReadings() model.Vector {
	r.t.Helper()
	return slices.DeleteFunc(r.query(slo.ReadingsQuery()), func(s *model.Sample) bool {
		return string(s.Metric[rules.SLOLabel]) != r.name
	})
}
