// Package sim runs rules on Prometheus's own engine, rule evaluator and TSDB,
// over synthetic traffic and in simulated time.
package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/promslog"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	promrules "github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/tsdb"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// ScrapeInterval is how often the raw series are sampled.
const ScrapeInterval = 30 * time.Second

// epoch is a midnight, so the time of day is the time since the start.
var epoch = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// A Sim is one Prometheus. Times are durations since its start.
type Sim struct {
	// Interval and Phase say when rules are evaluated. Set them before use.
	Interval time.Duration
	Phase    time.Duration
	// Lag makes the rules query this far in the past, while their samples get the
	// present time. Each rule then sees what the others recorded that long ago, as in Grafana.
	Lag time.Duration
	// EndsNoSeries leaves out the marks by which a ruler ends a series, as Grafana does. A
	// series that a rule no longer gives then lasts five more minutes.
	EndsNoSeries bool
	// Retention, if set, hides older samples from every query.
	Retention time.Duration
	// FailsBeyond, if set, fails every query that reaches further back, as the loss of
	// long-term storage does.
	FailsBeyond time.Duration
	// Overlaps is set if two evaluations may write a series at the same time. The
	// second sample is dropped in any case, but that is then no error.
	Overlaps bool
	// Now is the time of the last evaluation.
	Now time.Duration
	// Cost adds up what the rules' queries have read.
	Cost Cost

	db      *tsdb.DB
	engine  *promql.Engine
	series  []*Series
	scraped time.Duration
	defs    []rules.Group
	groups  []*promrules.Group
}

// New returns a Prometheus that keeps its data in dir, and scrapes the series.
func New(dir string, series ...*Series) (*Sim, error) {
	opts := tsdb.DefaultOptions()
	opts.WALSegmentSize, opts.RetentionDuration, opts.StripeSize = -1, 0, 256
	db, err := tsdb.Open(dir, nil, nil, opts, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot open a TSDB: %w", err)
	}
	db.DisableCompactions()
	return &Sim{
		Interval: time.Minute, db: db, series: series, scraped: -ScrapeInterval,
		engine: promql.NewEngine(promql.EngineOpts{
			MaxSamples: 50_000_000, Timeout: time.Hour, EnableAtModifier: true, EnableNegativeOffset: true,
			Parser:                   rules.PromQL,
			NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
		}),
	}, nil
}

// Close frees the TSDB.
func (s *Sim) Close() error { return s.db.Close() }

// Load replaces the rules, and hands over their state as a ruler does.
func (s *Sim) Load(groups ...rules.Group) error {
	var loaded []*promrules.Group
	for _, def := range groups {
		g, err := s.compile(def)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(s.groups, func(old *promrules.Group) bool { return old.Name() == def.Name }); i >= 0 {
			g.CopyState(s.groups[i])
		}
		loaded = append(loaded, g)
	}
	s.defs, s.groups = groups, loaded
	return nil
}

func (s *Sim) compile(def rules.Group) (*promrules.Group, error) {
	opts := &promrules.ManagerOptions{
		QueryFunc: s.measuredQuery, AppendableV2: results{s}, Queryable: s.db, Context: context.Background(),
		Logger: promslog.NewNopLogger(), NotifyFunc: func(context.Context, string, ...*promrules.Alert) {},
	}
	var list []promrules.Rule
	for _, r := range def.Rules {
		expr, err := rules.PromQL.ParseExpr(r.Expr)
		if err != nil {
			return nil, fmt.Errorf("cannot load %s: %w", r.Name(), err)
		}
		if r.Record != "" {
			list = append(list, promrules.NewRecordingRule(r.Record, expr, labels.FromMap(r.Labels)))
			continue
		}
		list = append(list, promrules.NewAlertingRule(
			r.Alert, expr, time.Duration(r.For), time.Duration(r.KeepFiringFor),
			labels.FromMap(r.Labels), labels.FromMap(r.Annotations), labels.EmptyLabels(), "", true, opts.Logger))
	}
	options := promrules.GroupOptions{Name: def.Name, Interval: s.Interval, Rules: list, Opts: opts}
	return promrules.NewGroup(options), nil
}

func (s *Sim) scrape(until time.Duration) error {
	app := s.db.Appender(context.Background())
	for s.scraped+ScrapeInterval <= until {
		s.scraped += ScrapeInterval
		for _, series := range s.series {
			if err := series.scrape(app, s.scraped); err != nil {
				return errors.Join(err, app.Rollback())
			}
		}
	}
	return app.Commit()
}

func (r *Series) scrape(app storage.Appender, at time.Duration) (err error) {
	ms := epoch.Add(at).UnixMilli()
	if r.Histogram != nil {
		r.ref, err = app.AppendHistogram(r.ref, r.Labels, ms, nil, r.Histogram(at))
		return err
	}
	v, present := r.Value(at)
	if !present {
		v = math.Float64frombits(value.StaleNaN)
	}
	if present || r.present {
		r.ref, err = app.Append(r.ref, r.Labels, ms, v)
	}
	r.present = present
	return err
}

func (s *Sim) next() time.Duration {
	return (s.Now-s.Phase+s.Interval)/s.Interval*s.Interval + s.Phase
}

// Step scrapes up to the next evaluation, and evaluates every rule.
func (s *Sim) Step(ctx context.Context) error {
	s.Now = s.next()
	if err := s.scrape(s.Now); err != nil {
		return err
	}
	return s.evaluate(ctx, s.groups, s.Now)
}

// Repeat evaluates every rule once more, a moment later, as a second ruler would.
func (s *Sim) Repeat(ctx context.Context, after time.Duration) error {
	s.Now += after
	if err := s.scrape(s.Now); err != nil {
		return err
	}
	return s.evaluate(ctx, s.groups, s.Now)
}

// Pause passes time with the ruler down. The series are still scraped.
func (s *Sim) Pause(until time.Duration) error {
	for s.Now < until {
		s.Now = min(s.Now+chunk, until)
		if err := s.scrape(s.Now); err != nil {
			return err
		}
	}
	return nil
}

// Jump passes time in which nothing is scraped or evaluated.
func (s *Sim) Jump(until time.Duration) {
	s.Now = max(s.Now, until)
	s.scraped = s.Now.Truncate(ScrapeInterval)
}

// evaluate runs every rule, and reports those that failed.
func (s *Sim) evaluate(ctx context.Context, groups []*promrules.Group, at time.Duration) error {
	var failures []error
	for _, g := range groups {
		g.Eval(ctx, epoch.Add(at))
		for _, r := range g.Rules() {
			err := r.LastError()
			expected := s.Overlaps && errors.Is(err, storage.ErrDuplicateSampleForTimestamp)
			if err != nil && !expected {
				failures = append(failures, fmt.Errorf("%s fails at %s: %w", r.Name(), at, err))
			}
		}
	}
	return errors.Join(failures...)
}

// Query evaluates an instant vector as of the last evaluation.
func (s *Sim) Query(ctx context.Context, expr string) (promql.Vector, error) {
	return promrules.EngineQueryFunc(s.engine, s.db)(ctx, expr, epoch.Add(s.Now))
}

// Firing lists the firing alerts.
func (s *Sim) Firing() []*promrules.Alert {
	var out []*promrules.Alert
	for _, g := range s.groups {
		for _, r := range g.AlertingRules() {
			out = append(out, r.ActiveAlerts()...)
		}
	}
	return slices.DeleteFunc(out, func(a *promrules.Alert) bool { return a.State != promrules.StateFiring })
}
