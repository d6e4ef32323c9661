package figures

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"golang.org/x/sync/errgroup"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Span is the time after From, up to and with To.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Length is how long it lasts.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// Within gives the part that lies in another span. Its length is not above zero if there is none.
func (s Span) Within(o Span) Span { return Span{later(s.From, o.From), earlier(s.To, o.To)} }

// Steps cuts the span into parts of one length. The last may be shorter.
func (s Span) Steps(length time.Duration) []Span {
	var out []Span
	for from := s.From; from.Before(s.To); from = from.Add(length) {
		out = append(out, Span{from, earlier(from.Add(length), s.To)})
	}
	return out
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// A run is consecutive spans of one length, which one range query can read.
type run struct {
	// first is the index of the first span, and end is when that span ends.
	first, count int
	end          time.Time
	length       time.Duration
}

// runsOf joins the wanted spans into runs of at most the given length.
func runsOf(spans []Span, longest time.Duration, wanted func(i int) bool) []run {
	var out []run
	for i, s := range spans {
		if s.Length() <= 0 || !wanted(i) {
			continue
		}
		if n := len(out) - 1; n >= 0 && out[n].first+out[n].count == i && out[n].length == s.Length() &&
			time.Duration(out[n].count+1)*s.Length() <= longest {
			out[n].count++
		} else {
			out = append(out, run{first: i, count: 1, end: s.To, length: s.Length()})
		}
	}
	return out
}

// A batch is the queries of one read. It runs a few at once, and tells how far it is.
type batch struct {
	what     string
	progress func(string)
	queries  []query
}

// A query is evaluated at the end of each span of a run, or so much later.
type query struct {
	backend *Backend
	expr    string
	run     run
	delay   time.Duration
	// take is given each series, and must call each to get its values. No two run at once.
	take func(m model.Metric, each func(func(span int, value float64)))
	// fail is given the error.
	fail func(error)
}

func (b *batch) add(q query) { b.queries = append(b.queries, q) }

func (b *batch) run(ctx context.Context) {
	var mu sync.Mutex
	var g errgroup.Group
	g.SetLimit(atOnce)
	done := 0
	for _, q := range b.queries {
		g.Go(func() error {
			start := q.run.end.Add(q.delay)
			matrix, err := q.backend.querier.QueryRange(ctx, q.expr, start,
				start.Add(time.Duration(q.run.count-1)*q.run.length), q.run.length)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				q.fail(err)
			}
			for _, stream := range matrix {
				q.take(stream.Metric, func(use func(int, float64)) {
					for _, p := range stream.Values {
						// Some stores move a query's times to a multiple of its step.
						i := int(math.Round(float64(p.Timestamp.Time().Sub(start)) / float64(q.run.length)))
						if v := float64(p.Value); i >= 0 && i < q.run.count && !math.IsNaN(v) && !math.IsInf(v, 0) {
							use(q.run.first+i, v)
						}
					}
				})
			}
			done++
			b.progress(fmt.Sprintf("Reading %s: %d%%", b.what, 100*done/len(b.queries)))
			return nil
		})
	}
	_ = g.Wait() // Each query has been given its own error.
}

// maxPatternBytes bounds the names in one query, which is sent in a URL.
const maxPatternBytes = 2 << 10

// sloMatchers gives matchers that together select the SLOs at the indexes.
func sloMatchers(slos []SLO, indexes []int) []string {
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = regexp.QuoteMeta(slos[index].Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	var out, part []string
	for i, name := range names {
		part = append(part, name)
		if pattern := strings.Join(part, "|"); len(pattern) > maxPatternBytes || i == len(names)-1 {
			out, part = append(out, labels.MustNewMatcher(labels.MatchRegexp, rules.SLOLabel, pattern).String()), nil
		}
	}
	return out
}

// indexOf finds the SLO that a series belongs to, among those at the indexes.
func (b *Backend) indexOf(slos []SLO, indexes []int) copies[int] {
	c := copies[int]{b.label, map[key]int{}}
	for _, i := range indexes {
		c.byKey[slos[i].key()] = i
	}
	return c
}
