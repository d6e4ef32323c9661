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
			MaxSamples: 50_000_000, Timeout: time.Hour, EnableAtModifier: true, EnableNegativeOffset: true, Parser: rules.PromQL,
			NoStepSubqueryIntervalFn: func(int64) int64 { return time.Minute.Milliseconds() },
		}),
	}, nil
}

// Close frees the TSDB.
func (s *Sim) Close() error { return s.db.Close() }

// Load replaces the rules, and hands over their state as a ruler does.
func (s *Sim) Load(groups ...rules.Group) error {
	opts := &promrules.ManagerOptions{
		QueryFunc: s.measuredQuery, AppendableV2: s.db, Queryable: s.db, Context: context.Background(),
		Logger: promslog.NewNopLogger(), NotifyFunc: func(context.Context, string, ...*promrules.Alert) {},
	}
	var loaded []*promrules.Group
	for _, def := range groups {
		var list []promrules.Rule
		for _, r := range def.Rules {
			expr, err := rules.PromQL.ParseExpr(r.Expr)
			if err != nil {
				return fmt.Errorf("cannot load %s: %w", r.Name(), err)
			}
			if r.Record != "" {
				list = append(list, promrules.NewRecordingRule(r.Record, expr, labels.FromMap(r.Labels)))
				continue
			}
			list = append(list, promrules.NewAlertingRule(r.Alert, expr, time.Duration(r.For), time.Duration(r.KeepFiringFor),
				labels.FromMap(r.Labels), labels.FromMap(r.Annotations), labels.EmptyLabels(), "", true, opts.Logger))
		}
		g := promrules.NewGroup(promrules.GroupOptions{Name: def.Name, Interval: s.Interval, Rules: list, Opts: opts})
		if i := slices.IndexFunc(s.groups, func(old *promrules.Group) bool { return old.Name() == def.Name }); i >= 0 {
			g.CopyState(s.groups[i])
		}
		loaded = append(loaded, g)
	}
	s.defs, s.groups = groups, loaded
	return nil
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
	for _, g := range s.groups {
		g.Eval(ctx, epoch.Add(s.Now))
		for _, r := range g.Rules() {
			if err := r.LastError(); err != nil {
				return fmt.Errorf("%s fails at %s: %w", r.Name(), s.Now, err)
			}
		}
	}
	return nil
}

// Skip passes time quickly. Of the rules, it evaluates only those that record
// the named series, half an hour at a time as range queries.
func (s *Sim) Skip(ctx context.Context, until time.Duration, records ...string) error {
	for s.next() <= until {
		first := s.next()
		s.Now = first + min(30*time.Minute, until-first)/s.Interval*s.Interval
		if err := s.scrape(s.Now); err != nil {
			return err
		}
		for _, g := range s.defs {
			for _, r := range g.Rules {
				if !slices.Contains(records, r.Record) {
					continue
				}
				if err := s.record(ctx, r, first); err != nil {
					return fmt.Errorf("%s fails at %s: %w", r.Record, s.Now, err)
				}
			}
		}
		s.db.ForceHeadMMap()
	}
	return nil
}

func (s *Sim) record(ctx context.Context, r rules.Rule, from time.Duration) error {
	q, err := s.engine.NewRangeQuery(ctx, s.db, nil, r.Expr, epoch.Add(from), epoch.Add(s.Now), s.Interval)
	if err != nil {
		return err
	}
	defer q.Close()
	matrix, err := q.Exec(ctx).Matrix()
	if err != nil {
		return err
	}
	app := s.db.Appender(ctx)
	for _, series := range matrix {
		b := labels.NewBuilder(series.Metric).Set("__name__", r.Record)
		for name, v := range r.Labels {
			b.Set(name, v)
		}
		for _, p := range series.Floats {
			if _, err := app.Append(0, b.Labels(), p.T, p.F); err != nil {
				return errors.Join(err, app.Rollback())
			}
		}
	}
	return app.Commit()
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
