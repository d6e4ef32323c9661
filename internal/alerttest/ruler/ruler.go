// Package ruler evaluates rule groups on Prometheus's engine, in simulated time.
//
// Asking the engine once for each rule and minute would take minutes for a month. One
// range query evaluates a rule for many minutes at once, but only if all that the rule
// reads is known beforehand, and a running total reads its own last result. So the ruler
// guesses: it continues each such series in a straight line, evaluates the real rules on
// that, and compares their results with the guess. All results up to and including the
// first difference were computed from correct inputs. It keeps those, and guesses again
// from there. A bad guess costs time, and never changes a result.
package ruler

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	promrules "github.com/prometheus/prometheus/rules"
	"github.com/prometheus/prometheus/storage"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// DefaultInterval is that of a group which sets none.
const DefaultInterval = time.Minute

// longestSpan is the most time that is evaluated at once.
const longestSpan = 12 * time.Hour

// A Change is an alert that starts or stops firing.
type Change struct {
	// At is when the Alertmanager hears of it.
	At     time.Time
	Labels labels.Labels
	Firing bool
	// Group is the index of the alert's group.
	Group int
}

// A Failure is a rule whose evaluation failed.
type Failure struct {
	Rule string
	// Group is the index of the rule's group.
	Group int
	At    time.Time
	Err   error
}

func (f *Failure) Error() string { return fmt.Sprintf("the rule %s fails: %v", f.Rule, f.Err) }

// A Ruler has some series, and rules that run on them. Inside it, times are Unix milliseconds.
type Ruler struct {
	engine  *promql.Engine
	store   *store
	rules   []*rule
	changes []Change
}

// New gives a ruler that first evaluates each group at the start, in the order given.
// It does not modify the series.
func New(start time.Time, groups []rules.Group, series []promql.Series) (*Ruler, error) {
	r := &Ruler{
		store: &store{byName: map[string][]*entry{}, retired: map[string]*entry{}},
		engine: promql.NewEngine(promql.EngineOpts{
			MaxSamples: 50_000_000, Timeout: time.Hour, Parser: rules.PromQL,
			EnableAtModifier: true, EnableNegativeOffset: true,
			NoStepSubqueryIntervalFn: func(int64) int64 { return DefaultInterval.Milliseconds() },
		}),
	}
	for _, s := range series {
		r.store.add(&s, 0)
	}
	for i, g := range groups {
		r.add(i, g, start.UnixMilli())
	}
	return r, r.prepareGuesses()
}

func (r *Ruler) add(index int, g rules.Group, start int64) {
	for i, def := range g.Rules {
		r.rules = append(r.rules, newRule(def.WithLabels(g.Labels), g.Settings, index, i, start))
	}
	slices.SortStableFunc(r.rules, func(a, b *rule) int { return cmp.Compare(a.turn, b.turn) })
}

// Replace gives one of the groups other recording rules, from its next evaluation on.
func (r *Ruler) Replace(index int, g rules.Group) error {
	next := r.next()
	r.rules = slices.DeleteFunc(r.rules, func(old *rule) bool {
		if old.group == index {
			next = old.next
			for _, s := range old.written {
				r.store.retire(s, next)
			}
		}
		return old.group == index
	})
	r.add(index, g, next)
	return r.prepareGuesses()
}

// Run evaluates the rules up to and including a time, and gives the alerts' changes in
// order. It stops at the first rule that fails, with a *Failure and the changes until then.
func (r *Ruler) Run(ctx context.Context, end time.Time) ([]Change, error) {
	var err error
	// span is how far beyond the next evaluation the ruler tries to get at once.
	for span := int64(0); err == nil && r.next() <= end.UnixMilli(); {
		from := r.next()
		to := min(from+span, end.UnixMilli())
		var reached int64
		switch reached, err = r.advance(ctx, from, to); {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case reached < from && to > from:
			// A wrong guess can make a rule fail, so only a single step's failure counts.
			span, err = (to-from)/2, nil
		case reached < to:
			span = max(reached-from, span/2)
		default:
			span = min(max(2*span, r.shortestInterval()), longestSpan.Milliseconds())
		}
	}
	slices.SortStableFunc(r.changes, func(a, b Change) int { return a.At.Compare(b.At) })
	return r.changes, err
}

func (r *Ruler) next() int64 {
	next := int64(math.MaxInt64)
	for _, rule := range r.rules {
		next = min(next, rule.next)
	}
	return next
}

func (r *Ruler) shortestInterval() int64 {
	return slices.MinFunc(r.rules, func(a, b *rule) int { return cmp.Compare(a.interval, b.interval) }).interval
}

// advance evaluates all rules from one time to another, or to the first wrong guess. It gives
// the time that it has reached, and takes back every sample after that.
func (r *Ruler) advance(ctx context.Context, from, to int64) (reached int64, err error) {
	defer func() {
		for _, rule := range r.rules {
			rule.keepUntil(reached)
		}
	}()
	for _, rule := range r.rules {
		rule.guess(to)
	}
	for _, rule := range r.rules {
		if rule.next > to {
			continue
		}
		result, err := r.evaluate(ctx, rule, to)
		if err != nil {
			return from - 1, rule.failure(from, err)
		}
		if rule.alerting != nil {
			rule.due = result
			continue
		}
		to = rule.firstWrongGuess(result, to)
		rule.write(r.store, result, rule.next, to)
	}
	return r.alert(ctx, to)
}

// evaluate gives a rule's results from its next evaluation until a time.
func (r *Ruler) evaluate(ctx context.Context, rule *rule, to int64) (results, error) {
	out := results{}
	query := func(source storage.Queryable, expr string, from, to int64) error {
		q, err := r.engine.NewRangeQuery(ctx, source, nil, expr, time.UnixMilli(from), time.UnixMilli(to),
			time.Duration(rule.interval)*time.Millisecond)
		if err != nil {
			return err
		}
		defer q.Close()
		matrix, err := q.Exec(ctx).Matrix()
		if err != nil {
			return err
		}
		return rule.collect(out, matrix)
	}
	for t := rule.next; t <= to; {
		end := t
		if rule.overGuesses != "" {
			end = to
			for _, p := range rule.pins {
				end = p.safeUntil(r.store, t, end)
			}
			end = t + max(end-t, 0)/rule.interval*rule.interval
		}
		source, expr := r.store.asOf(t, rule.turn), rule.Expr
		if end > t {
			source, expr = r.store.asOf(end, afterAll), rule.overGuesses
		}
		if err := query(source, expr, t, end); err != nil {
			return nil, err
		}
		t = end + rule.interval
	}
	return out, nil
}

// Query evaluates an instant vector at a time that Run has passed.
func (r *Ruler) Query(ctx context.Context, expr string, at time.Time) (model.Vector, error) {
	vector, err := promrules.EngineQueryFunc(r.engine, r.store.asOf(at.UnixMilli(), afterAll))(ctx, expr, at)
	out := make(model.Vector, len(vector))
	for i, s := range vector {
		out[i] = &model.Sample{Metric: model.Metric{}, Value: model.SampleValue(s.F), Timestamp: model.Time(s.T)}
		s.Metric.Range(func(l labels.Label) { out[i].Metric[model.LabelName(l.Name)] = model.LabelValue(l.Value) })
	}
	return out, err
}
