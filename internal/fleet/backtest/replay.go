package backtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// chunk is the most time that one request covers, which keeps each within a
// backend's limits on points and samples.
const chunk = 12 * time.Hour

const chunksAtOnce = 4

type span struct {
	from, to time.Time
	step     time.Duration
}

// A replay is a Prometheus in memory, which asks the backend for raw series.
type replay struct {
	history  History
	progress func(string)
	engine   *promql.Engine
	series   promql.Matrix
	// fetched names the series that holds each answer of the backend.
	fetched map[request]string
}

type request struct {
	expr string
	span span
}

func newReplay(h History, progress func(string)) *replay {
	engine := promql.NewEngine(promql.EngineOpts{
		MaxSamples: math.MaxInt32, Timeout: time.Hour, Parser: rules.PromQL,
		// Every point is on a whole minute, and a missing point must not be filled by the one before.
		LookbackDelta:            interval / 2,
		NoStepSubqueryIntervalFn: func(int64) int64 { return interval.Milliseconds() },
	})
	return &replay{history: h, progress: progress, fetched: map[request]string{}, engine: engine}
}

// relabel gives results the labels of a rule, and joins those that then have
// the same, as pieces of one series.
func relabel(rule rules.Rule, m promql.Matrix) promql.Matrix {
	var out promql.Matrix
	index := map[string]int{}
	for _, s := range m {
		set := s.Metric.Map()
		maps.Copy(set, rule.Labels)
		set[model.MetricNameLabel] = rule.Name()
		metric := labels.FromMap(set)
		i, seen := index[metric.String()]
		if !seen {
			i, out = len(out), append(out, promql.Series{Metric: metric})
			index[metric.String()] = i
		}
		out[i].Floats = append(out[i].Floats, s.Floats...)
	}
	for _, s := range out {
		slices.SortFunc(s.Floats, func(a, b promql.FPoint) int { return cmp.Compare(a.T, b.T) })
	}
	return out
}

func (r *replay) evaluate(ctx context.Context, what string, rule rules.Rule, over span) (promql.Matrix, error) {
	expr, err := rules.PromQL.ParseExpr(slo.KnowingAllMaintenance(rule.Expr))
	if err != nil {
		return nil, fmt.Errorf("cannot read the rule for %s: %w", what, err)
	}
	if err := r.delegate(ctx, what, &expr, over); err != nil {
		return nil, err
	}
	r.progress("Working out " + what)
	queryable := storage.QueryableFunc(func(int64, int64) (storage.Querier, error) {
		return querier{storage.NoopQuerier(), r.series}, nil
	})
	q, err := r.engine.NewRangeQuery(ctx, queryable, nil, expr.String(), over.from, over.to, over.step)
	if err != nil {
		return nil, fmt.Errorf("cannot evaluate the rule for %s: %w", what, err)
	}
	defer q.Close()
	result, err := q.Exec(ctx).Matrix()
	if err != nil {
		return nil, fmt.Errorf("cannot evaluate the rule for %s: %w", what, err)
	}
	// This copies the points, which closing the query hands back to the engine.
	return relabel(rule, result), nil
}

// record evaluates a recording rule, and keeps its result for the rules that follow.
func (r *replay) record(ctx context.Context, what string, rule rules.Rule, over span) (promql.Matrix, error) {
	result, err := r.evaluate(ctx, what, rule, over)
	r.series = append(r.series, result...)
	return result, err
}

// ownSeries are those that the replay works out itself, and never asks the backend for.
var ownSeries = []string{
	slo.EventsSeries, slo.ErrorsSeries, slo.TotalsSeries, slo.BurnRateSeries,
	slo.MaintenanceStartSeries, slo.MaintenanceEndSeries,
}

// reads reports whether an expression reads raw series, and the SLO's own.
func reads(expr parser.Expr) (raw, own bool) {
	for _, s := range rules.Selectors(expr) {
		isOwn := slices.Contains(ownSeries, s.Name)
		raw, own = raw || !isOwn, own || isOwn
	}
	return raw, own
}

// delegate replaces each largest part that reads only raw series by the
// backend's answer to it.
func (r *replay) delegate(ctx context.Context, what string, at *parser.Expr, over span) error {
	raw, own := reads(*at)
	if !raw {
		return nil
	}
	if !own {
		name, err := r.fetch(ctx, what, request{(*at).String(), over})
		*at = &parser.VectorSelector{Name: name}
		return err
	}
	var parts []*parser.Expr
	switch n := (*at).(type) {
	case *parser.ParenExpr:
		parts = append(parts, &n.Expr)
	case *parser.BinaryExpr:
		parts = append(parts, &n.LHS, &n.RHS)
	case *parser.AggregateExpr:
		parts = append(parts, &n.Expr)
	case *parser.Call:
		for i := range n.Args {
			parts = append(parts, &n.Args[i])
		}
	default:
		return fmt.Errorf("cannot replay %s, which mixes raw and recorded series over time", n)
	}
	for _, p := range parts {
		if err := r.delegate(ctx, what, p, over); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) fetch(ctx context.Context, what string, q request) (string, error) {
	if name, ok := r.fetched[q]; ok {
		return name, nil
	}
	name := "answer" + strconv.Itoa(len(r.fetched))
	r.fetched[q] = name

	parts, err := r.inChunks(ctx, what, q)
	if err != nil {
		return "", err
	}
	var answer promql.Matrix
	for _, part := range parts {
		for _, stream := range part {
			set := map[string]string{}
			for k, v := range stream.Metric {
				set[string(k)] = string(v)
			}
			piece := promql.Series{Metric: labels.FromMap(set)}
			for _, p := range stream.Values {
				piece.Floats = append(piece.Floats, promql.FPoint{T: int64(p.Timestamp), F: float64(p.Value)})
			}
			answer = append(answer, piece)
		}
	}
	r.series = append(r.series, relabel(rules.Rule{Record: name}, answer)...)
	return name, nil
}

// inChunks asks the backend for a few chunks at a time.
func (r *replay) inChunks(ctx context.Context, what string, q request) ([]model.Matrix, error) {
	s := q.span
	length := max(chunk.Truncate(s.step), s.step)
	parts := make([]model.Matrix, s.to.Sub(s.from)/length+1)
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(chunksAtOnce)
	for i := range parts {
		r.progress(fmt.Sprintf("Reading %s: %d%%", what, 100*i/len(parts)))
		from := s.from.Add(time.Duration(i) * length)
		to := slices.MinFunc([]time.Time{from.Add(length - s.step), s.to}, time.Time.Compare)
		g.Go(func() (err error) {
			if parts[i], err = r.history.QueryRange(ctx, q.expr, from, to, s.step); err != nil {
				return fmt.Errorf("cannot read %s from %s on: %w", what, from.Format(time.RFC3339), err)
			}
			return nil
		})
	}
	return parts, g.Wait()
}

type querier struct {
	storage.Querier
	series promql.Matrix
}

func (q querier) Select(
	_ context.Context, _ bool, _ *storage.SelectHints, matchers ...*labels.Matcher,
) storage.SeriesSet {
	set := &seriesSet{}
	for _, s := range q.series {
		if labels.Selector(matchers).Matches(s.Metric) {
			set.rest = append(set.rest, s)
		}
	}
	return set
}

type seriesSet struct {
	current promql.Series
	rest    promql.Matrix
}

func (s *seriesSet) Next() bool {
	if len(s.rest) == 0 {
		return false
	}
	s.current, s.rest = s.rest[0], s.rest[1:]
	return true
}

func (s *seriesSet) At() storage.Series              { return promql.NewStorageSeries(s.current) }
func (*seriesSet) Err() error                        { return nil }
func (*seriesSet) Warnings() annotations.Annotations { return nil }
