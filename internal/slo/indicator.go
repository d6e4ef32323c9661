package slo

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A source is an indicator as PromQL over raw series. Its functions give
// per-second rates over a window, summed by the generator's labels.
type source struct {
	events func(window time.Duration) string
	errors func(window time.Duration) string
	// missing gives the errors where errors has no result, from the events.
	missing func(events string, window time.Duration) string
	// firstErrors gives the number of errors that new counters showed at their
	// first scrape, which errors cannot see. It is empty if there are no counters.
	firstErrors string
	// justScraped has a result from the first scrape of those counters on.
	justScraped string
	// subtracts is set if the errors are the total less the good events.
	subtracts bool
	// present has a result while the raw data exists.
	present string
	// additive is set if the results over short windows add up to the result over a long one.
	additive bool
	// ratioOnly is set if there is an error ratio, but no number of events.
	ratioOnly bool
	// slice is the length of a time slice, if those are the events.
	slice time.Duration
}

func noErrors(events string, _ time.Duration) string  { return "0 * " + events }
func allFailed(events string, _ time.Duration) string { return events }
func noData(events string, _ time.Duration) string    { return "(" + events + " == 0)" }

func (g *generator) source() (source, error) {
	in := g.Indicator
	set := 0
	for _, isSet := range []bool{
		in.Ratio != nil, in.Latency != nil, in.Probe != nil, in.Query != nil, in.TimeSlice != nil, in.Composite != nil,
	} {
		if isSet {
			set++
		}
	}
	switch {
	case set != 1:
		return source{}, problem.Invalid("indicator",
			"set exactly one of ratio, latency, probe, query, timeSlice and composite")
	case in.TimeSlice != nil:
		s, err := g.timeSlices(*in.TimeSlice)
		return s, problem.Within("indicator.timeSlice", err)
	case in.Composite != nil:
		s, err := g.composite(*in.Composite)
		return s, problem.Within("indicator.composite", err)
	case in.Ratio != nil:
		s, err := g.ratio(*in.Ratio)
		return s, problem.Within("indicator.ratio", err)
	case in.Latency != nil:
		s, err := g.latency(*in.Latency)
		return s, problem.Within("indicator.latency", err)
	case in.Probe != nil:
		s, err := g.probe(*in.Probe)
		return s, problem.Within("indicator.probe", err)
	default:
		s, err := g.query(*in.Query)
		return s, problem.Within("indicator.query", err)
	}
}

// difference is the sum of a less the sum of b, also where b has no series.
func (g *generator) difference(a, b string) string {
	return g.sum(or(a, withLabel("-"+group(b), "slo_subtracted", "true")))
}

func over(fn string, s *parser.VectorSelector, w time.Duration) string {
	return fn + "(" + s.String() + "[" + dur(w) + "])"
}

func (g *generator) rate(s *parser.VectorSelector) func(time.Duration) string {
	return func(w time.Duration) string { return g.sum(over("rate", s, w)) }
}

// errorsOrGood picks the one of errors and good that is set.
func errorsOrGood(errors, good string) (field, text string, err error) {
	if (errors == "") == (good == "") {
		return "", "", problem.Invalid("", "set exactly one of errors and good")
	}
	if good != "" {
		return "good", good, nil
	}
	return "errors", errors, nil
}

// fromCounts completes a source from its total and its errors or good events.
func fromCounts(field string, part, total func(time.Duration) string) source {
	if field == "errors" {
		return source{events: total, errors: part, missing: noErrors}
	}
	return source{
		events:  total,
		errors:  func(w time.Duration) string { return call("clamp_min", lines(total(w), "- "+part(w)), "0") },
		missing: allFailed, subtracts: true,
	}
}

func (g *generator) ratio(r Ratio) (source, error) {
	field, text, err := errorsOrGood(r.Errors, r.Good)
	if err != nil {
		return source{}, err
	}
	some, err := g.selector(field, text)
	if err != nil {
		return source{}, err
	}
	total, err := g.selector("total", r.Total)
	if err != nil {
		return source{}, err
	}
	if some.String() == total.String() {
		advice := `the errors, such as code=~"5.."`
		if field == "good" {
			advice = `the good events, such as code!~"5.."`
		}
		return source{},
			problem.Invalid(field, "selects the same series as total; add a matcher that keeps only %s", advice)
	}
	s := fromCounts(field, g.rate(some), g.rate(total))
	s.present, s.additive = total.String(), true
	failed := some
	if field == "good" {
		failed = complement(total, some)
	}
	if failed != nil {
		s.firstErrors, s.justScraped = g.sum(firstCounts(failed)), g.justScraped(failed)
	} else {
		s.firstErrors, s.justScraped = g.difference(firstCounts(total), firstCounts(some)), g.justScraped(total)
	}

	bucket := wholeBucket(some, []*parser.VectorSelector{total})
	if bucket == nil {
		return s, nil
	}
	if field == "good" && countsAllOf(total, bucket) {
		// A target that lacks the bucket is left out, instead of counting all its requests as slow.
		withBucket := func(expr string, w time.Duration) string {
			return expr + "\nand ignoring (le) " + over("present_over_time", bucket, w)
		}
		s.errors = func(w time.Duration) string {
			return call("clamp_min", g.difference(withBucket(over("rate", total, w), w), over("rate", some, w)), "0")
		}
		s.firstErrors = g.difference(withBucket(group(firstCounts(total)), baseWindow), firstCounts(some))
	}
	return g.needsBuckets(s, g.by(), bucket), nil
}

func (g *generator) latency(l Latency) (source, error) {
	if !(l.Threshold > 0) || math.IsInf(l.Threshold, 0) {
		return source{}, problem.Invalid("threshold",
			"must be above 0, in the histogram's unit: 0.3 is 300 ms for a histogram in seconds")
	}
	h, err := g.selector("histogram", l.Histogram)
	if err != nil {
		return source{}, err
	}
	if l.Native {
		rate := g.rate(h)
		events := func(w time.Duration) string { return "histogram_count(" + rate(w) + ")" }
		return source{
			events: events,
			errors: func(w time.Duration) string {
				return fmt.Sprintf("(%s * histogram_fraction(%s, +Inf, %s))", events(w), num(l.Threshold), rate(w))
			},
			missing: noData, present: "histogram_count(" + h.String() + ")", additive: true,
		}, nil
	}

	name := slices.IndexFunc(h.LabelMatchers, func(m *labels.Matcher) bool {
		return m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual
	})
	if name < 0 {
		return source{}, problem.Invalid("histogram", "has no metric name; write it as name{...}, without _bucket")
	}
	base := h.LabelMatchers[name].Value
	isBound := func(m *labels.Matcher) bool { return m.Name == model.BucketLabel }
	if strings.HasSuffix(base, "_bucket") || slices.ContainsFunc(h.LabelMatchers, isBound) {
		return source{},
			problem.Invalid("histogram", "names a bucket; leave out _bucket and le, and put the bound in threshold")
	}
	series := func(suffix string, more ...*labels.Matcher) *parser.VectorSelector {
		s := &parser.VectorSelector{LabelMatchers: slices.Concat(h.LabelMatchers, more)}
		s.LabelMatchers[name] = labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, base+suffix)
		if h.Name != "" {
			s.Name = base + suffix
		}
		return s
	}
	count := series("_count")
	bucket := series("_bucket", labels.MustNewMatcher(labels.MatchRegexp, model.BucketLabel, spellings(l.Threshold)))
	firstFast := over("min_over_time", bucket, baseWindow)
	return source{
		events: g.rate(count),
		// Subtracting series by series leaves out a target that lacks the
		// bucket, instead of counting all its requests as slow.
		errors: func(w time.Duration) string {
			return g.sum(fmt.Sprintf("clamp_min(%s - sum without (le) (%s), 0)", over("rate", count, w),
				over("rate", bucket, w)))
		},
		missing: noData, present: bucket.String(), additive: true, subtracts: true,
		firstErrors: g.sum(lines(group(firstCounts(count)), "- max without (le) ("+firstFast+")")),
		justScraped: g.justScraped(count),
	}, nil
}

func (g *generator) probe(p Probe) (source, error) {
	s, err := g.selector("success", p.Success)
	if err != nil {
		return source{}, err
	}
	perSecond := func(expr string, w time.Duration) string { return "(" + g.sum(expr) + " / " + num(w.Seconds()) + ")" }
	return source{
		events: func(w time.Duration) string { return perSecond(over("count_over_time", s, w), w) },
		errors: func(w time.Duration) string {
			return perSecond(over("count_over_time", s, w)+" - "+over("sum_over_time", s, w), w)
		},
		missing: noErrors, present: s.String(), additive: true,
	}, nil
}

// selector parses a field that must be a plain selector, and confines it.
func (g *generator) selector(field, text string) (*parser.VectorSelector, error) {
	if strings.TrimSpace(text) == "" {
		return nil, problem.Invalid(field, `is missing; give a selector such as http_requests_total{job="shop"}`)
	}
	expr, err := rules.ParseInput(text)
	if err != nil {
		return nil, problem.Invalid(field, "%v", err)
	}
	s, ok := expr.(*parser.VectorSelector)
	if !ok || s.OriginalOffset != 0 || s.StartOrEnd != 0 || s.Timestamp != nil {
		return nil, problem.Invalid(field,
			`must be a plain selector such as http_requests_total{job="shop"}; for other PromQL, use indicator.query`)
	}
	matchAllSpellings(s)
	return s, problem.Within(field, g.confine(s))
}

// confine makes every selector in the expression select the cluster alone. A
// user's own matcher that agrees is replaced, so charts that fill in the
// cluster's name still fold.
func (g *generator) confine(expr parser.Expr) error {
	if g.Cluster.Name == "" || !g.Cluster.Filter {
		return nil
	}
	for _, s := range rules.Selectors(expr) {
		own := func(m *labels.Matcher) bool { return m.Name == g.Cluster.Label }
		for _, m := range s.LabelMatchers {
			if own(m) && !m.Matches(g.Cluster.Name) {
				return problem.Invalid("", "has the matcher %s, which leaves out this cluster, %s; remove it, "+
					"or use scope: Fleet", m, g.Cluster.Name)
			}
		}
		s.LabelMatchers = append(slices.DeleteFunc(s.LabelMatchers, own),
			labels.MustNewMatcher(labels.MatchEqual, g.Cluster.Label, g.Cluster.Name))
	}
	return nil
}
