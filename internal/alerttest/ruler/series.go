package ruler

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/storage"
	"github.com/prometheus/prometheus/util/annotations"
)

// Stale is the value that ends a series.
var Stale = math.Float64frombits(value.StaleNaN)

// A store has all series in memory, by metric name. Unlike Prometheus's TSDB, it can
// take samples back, which a wrong guess needs.
type store struct {
	all    []*entry
	byName map[string][]*entry
	// retired has the series of rules that have been replaced, by the text of their labels.
	retired map[string]*entry
}

type entry struct {
	*promql.Series
	// turn is when the series is written among all that are at one time. Given series have 0.
	turn int
}

func (st *store) add(s *promql.Series, turn int) {
	name, e := s.Metric.Get(model.MetricNameLabel), &entry{s, turn}
	st.all, st.byName[name] = append(st.all, e), append(st.byName[name], e)
}

// open gives the series for a rule to write: that of a rule which it has replaced, or a new one.
func (st *store) open(metric labels.Labels, turn int) *promql.Series {
	if e := st.retired[metric.String()]; e != nil {
		delete(st.retired, metric.String())
		e.turn = turn
		return e.Series
	}
	s := &promql.Series{Metric: metric}
	st.add(s, turn)
	return s
}

// retire ends a series at a time, unless another rule goes on with it.
func (st *store) retire(s *promql.Series, at int64) {
	s.Floats = append(s.Floats, promql.FPoint{T: at, F: Stale})
	st.retired[s.Metric.String()] = st.all[slices.IndexFunc(st.all, func(e *entry) bool { return e.Series == s })]
}

func (st *store) matching(selector labels.Selector) (out []*entry) {
	candidates := st.all
	if i := slices.IndexFunc(selector, func(m *labels.Matcher) bool {
		return m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual
	}); i >= 0 {
		candidates = st.byName[selector[i].Value]
	}
	for _, s := range candidates {
		if selector.Matches(s.Metric) {
			out = append(out, s)
		}
	}
	return out
}

// afterAll is a turn at which everything has been written.
const afterAll = math.MaxInt

// asOf gives the store as a rule would find it whose turn has come at some time.
func (st *store) asOf(now int64, turn int) storage.Queryable {
	return storage.QueryableFunc(func(int64, int64) (storage.Querier, error) {
		return querier{storage.NoopQuerier(), st, now, turn}, nil
	})
}

// between gives the samples from one time to another, both included. It copies none.
func between(s *promql.Series, from, to int64) promql.Series {
	float := func(t int64) int { return sort.Search(len(s.Floats), func(i int) bool { return s.Floats[i].T >= t }) }
	histogram := func(t int64) int {
		return sort.Search(len(s.Histograms), func(i int) bool { return s.Histograms[i].T >= t })
	}
	return promql.Series{
		Metric: s.Metric, Floats: s.Floats[float(from):float(to+1)],
		Histograms: s.Histograms[histogram(from):histogram(to+1)],
	}
}

// dropAfter takes back the samples after a time.
func dropAfter(s *promql.Series, t int64) { *s = between(s, math.MinInt64, t) }

// valueAt gives the float that a series has at exactly this time, unless that ends it.
func valueAt(s *promql.Series, t int64) (float64, bool) {
	points := between(s, t, t).Floats
	if len(points) == 0 || value.IsStaleNaN(points[0].F) {
		return 0, false
	}
	return points[0].F, true
}

type querier struct {
	storage.Querier
	store *store
	now   int64
	turn  int
}

func (q querier) Select(
	_ context.Context, _ bool, hints *storage.SelectHints, matchers ...*labels.Matcher,
) storage.SeriesSet {
	set := &seriesSet{}
	for _, s := range q.store.matching(matchers) {
		end := q.now
		if s.turn >= q.turn {
			end--
		}
		if end = min(end, hints.End); end < hints.Start {
			continue
		}
		if part := between(s.Series, hints.Start, end); len(part.Floats)+len(part.Histograms) > 0 {
			set.rest = append(set.rest, part)
		}
	}
	return set
}

type seriesSet struct {
	current promql.Series
	rest    []promql.Series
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
