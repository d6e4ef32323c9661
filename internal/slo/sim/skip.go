package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	promrules "github.com/prometheus/prometheus/rules"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// chunk is how much time Skip records at once.
const chunk = 30 * time.Minute

// A Shortcut says which recording rules Skip evaluates. It leaves out all others.
type Shortcut struct {
	// Bulk names the series that are recorded half an hour at a time, by range queries.
	Bulk []string
	// Stepwise names a series whose rule reads its own last result. That rule is
	// evaluated after the others, at every Stride-th evaluation.
	Stepwise string
	Stride   int
}

// Skip passes time quickly, and records the history that later evaluations read.
func (s *Sim) Skip(ctx context.Context, until time.Duration, how Shortcut) error {
	var bulk []rules.Rule
	var stepwise rules.Group
	for _, g := range s.defs {
		for _, r := range g.Rules {
			if slices.Contains(how.Bulk, r.Record) {
				bulk = append(bulk, r)
			} else if r.Record != "" && r.Record == how.Stepwise {
				stepwise.Rules = append(stepwise.Rules, r)
			}
		}
	}
	group, err := s.compile(stepwise)
	if err != nil {
		return err
	}
	stride := time.Duration(max(how.Stride, 1)) * s.Interval
	for due := s.next(); s.next() <= until; s.db.ForceHeadMMap() {
		first := s.next()
		s.Now = first + min(chunk, until-first)/s.Interval*s.Interval
		if err := s.scrape(s.Now); err != nil {
			return err
		}
		for _, r := range bulk {
			if err := s.record(ctx, r, first); err != nil {
				return fmt.Errorf("%s fails at %s: %w", r.Record, s.Now, err)
			}
		}
		for ; due <= s.Now && stepwise.Exists(); due += stride {
			if err := s.evaluate(ctx, []*promrules.Group{group}, due); err != nil {
				return err
			}
		}
	}
	return nil
}

// record stores what a rule gives at each evaluation from a time until now.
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
	var samples promql.Vector
	for _, series := range matrix {
		b := labels.NewBuilder(series.Metric).Set("__name__", r.Record)
		for name, v := range r.Labels {
			b.Set(name, v)
		}
		metric := b.Labels()
		for _, p := range series.Floats {
			samples = append(samples, promql.Sample{Metric: metric, T: p.T, F: p.F})
		}
	}
	// The rule's labels can make two results one series, whose samples must come in order.
	slices.SortFunc(samples, func(a, b promql.Sample) int { return cmp.Compare(a.T, b.T) })
	app := s.db.Appender(ctx)
	for _, sample := range samples {
		if _, err := app.Append(0, sample.Metric, sample.T, sample.F); err != nil {
			return errors.Join(err, app.Rollback())
		}
	}
	return app.Commit()
}
