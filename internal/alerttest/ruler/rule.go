package ruler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A rule is a recording or alerting rule, and what it has written.
type rule struct {
	rules.Rule
	group int
	limit int
	// turn is its place among the rules that run at one time. Alerts come last, since
	// their state cannot be taken back.
	turn int
	// delay is the group's query offset. The rule sees the same data with it, only later.
	delay time.Duration
	// next is the time of the next evaluation.
	interval, next int64
	// stamp has the labels that go on each result.
	stamp map[string]string
	// written has the rule's series, by the text of their labels.
	written map[string]*promql.Series

	// readEarly selects those of its series that a rule reads before this one has run.
	readEarly []labels.Selector
	// overGuesses is the expression for a range query over guesses. It is empty if the
	// rule has to be evaluated for one time after another.
	overGuesses string
	pins        []pin

	*alerting
}

// mostRules is more than a group can have.
const mostRules = 1 << 16

func newRule(def rules.Rule, s rules.Settings, group, index int, start int64) *rule {
	r := &rule{
		Rule: def, group: group, limit: s.Limit, next: start, turn: 1 + group*mostRules + index,
		interval: cmp.Or(time.Duration(s.Interval), DefaultInterval).Milliseconds(),
		written:  map[string]*promql.Series{}, stamp: map[string]string{model.MetricNameLabel: def.Record},
	}
	if s.QueryOffset != nil {
		r.delay = time.Duration(*s.QueryOffset)
	}
	maps.Copy(r.stamp, def.Labels)
	if def.Alert != "" {
		r.alerting, r.stamp = newAlerting(def)
		r.turn = afterAll - 1
	}
	return r
}

func (r *rule) failure(at int64, err error) error {
	return &Failure{Rule: r.Name(), Group: r.group, At: time.UnixMilli(at).UTC(), Err: err}
}

// results are a rule's series over some evaluations, by the text of their labels.
type results map[string]*promql.Series

// collect adds a copy of the engine's answer to the results, with the rule's labels.
func (r *rule) collect(out results, matrix promql.Matrix) error {
	seen, perEvaluation := map[string]bool{}, map[int64]int{}
	for _, s := range matrix {
		b := labels.NewBuilder(s.Metric)
		for name, value := range r.stamp {
			b.Set(name, value)
		}
		metric := b.Labels()
		key := metric.String()
		if out[key] == nil {
			out[key] = &promql.Series{Metric: metric}
		}
		same, merged := out[key], seen[key]
		seen[key] = true
		same.Floats = append(same.Floats, s.Floats...)
		for _, p := range s.Histograms {
			same.Histograms = append(same.Histograms, promql.HPoint{T: p.T, H: p.H.Copy()})
		}
		if merged {
			slices.SortFunc(same.Floats, func(a, b promql.FPoint) int { return cmp.Compare(a.T, b.T) })
			slices.SortFunc(same.Histograms, func(a, b promql.HPoint) int { return cmp.Compare(a.T, b.T) })
			if all := times(same); len(slices.Compact(all)) < len(all) {
				return errors.New("several of its results have the same labels")
			}
		}
		if r.limit > 0 && r.Record != "" {
			for _, t := range times(&s) {
				if perEvaluation[t]++; perEvaluation[t] > r.limit {
					return fmt.Errorf("it gives more series than the group's limit of %d", r.limit)
				}
			}
		}
	}
	return nil
}

// times lists those of a series' samples, in order.
func times(s *promql.Series) []int64 {
	out := make([]int64, 0, len(s.Floats)+len(s.Histograms))
	for _, p := range s.Floats {
		out = append(out, p.T)
	}
	for _, p := range s.Histograms {
		out = append(out, p.T)
	}
	slices.Sort(out)
	return out
}

// write replaces the rule's samples from one time on, and ends each series where it has no result.
func (r *rule) write(st *store, result results, from, to int64) {
	for _, key := range slices.Sorted(maps.Keys(result)) {
		if r.written[key] == nil {
			r.written[key] = st.open(result[key].Metric, r.turn)
		}
	}
	for key, s := range r.written {
		dropAfter(s, from-1)
		_, live := valueAt(s, from-r.interval)
		live = live || len(between(s, from-r.interval, from).Histograms) > 0
		var rest promql.Series
		if found := result[key]; found != nil {
			rest = *found
		}
		for t := from; t <= to && (live || len(rest.Floats)+len(rest.Histograms) > 0); t += r.interval {
			switch {
			case len(rest.Floats) > 0 && rest.Floats[0].T == t:
				s.Floats, rest.Floats, live = append(s.Floats, rest.Floats[0]), rest.Floats[1:], true
			case len(rest.Histograms) > 0 && rest.Histograms[0].T == t:
				s.Histograms = append(s.Histograms, rest.Histograms[0])
				rest.Histograms, live = rest.Histograms[1:], true
			case live:
				s.Floats, live = append(s.Floats, promql.FPoint{T: t, F: Stale}), false
			}
		}
	}
}

// keepUntil takes back what the rule has written after a time, and goes on from there.
func (r *rule) keepUntil(t int64) {
	for _, s := range r.written {
		dropAfter(s, t)
	}
	if r.next <= t {
		r.next += ((t-r.next)/r.interval + 1) * r.interval
	}
}
