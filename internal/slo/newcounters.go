package slo

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// Many counters appear with their first event. If one first shows 30 and stays
// there, rate gives 0. This file counts those 30.

// gapChecks say how far back we look for a counter before we call it new. One
// minute is read at each, since reading all eight hours would cost 80 times as much.
var gapChecks = []time.Duration{
	15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour,
}

// New counters may show as many errors as the service has events in
// believableTime, plus believableCount. More is an old count under new labels.
const (
	believableTime  = 10 * time.Minute
	believableCount = 1000
)

// firstCounts gives the first value of each counter that appeared in the last
// five minutes. A counter that returns after a gap is left out, unless its
// value has fallen, which shows that it started again from zero.
func firstCounts(s *parser.VectorSelector) string {
	selector := s.String()
	var earlier []string
	for _, ago := range gapChecks {
		earlier = append(earlier, latestBefore(selector, time.Minute, ago))
	}
	// Any first value is below +Inf, so a counter that was never seen passes.
	earlier = append(earlier, over("last_over_time", s, 2*time.Minute)+" + Inf")
	appeared := lines(over("min_over_time", s, baseWindow), "unless "+latestBefore(selector, baseWindow, baseWindow))
	return group(appeared) + " < " + group(or(earlier...))
}

func (g *generator) justScraped(s *parser.VectorSelector) string {
	return g.sum(over("last_over_time", s, time.Minute))
}

// firstErrorRate spreads the first errors of new counters over five minutes, as
// rate does with all other errors.
func (g *generator) firstErrorRate() string {
	// After a service's very first scrape there is no rate of events yet.
	traffic := or(num(believableTime.Seconds())+" * "+g.recorded(EventsSeries), "0 * "+g.src.justScraped)
	limit := g.aggregate("max", traffic) + " + " + num(believableCount)
	believable := lines(g.src.firstErrors+" > 0", "# More than this is an old count under new labels.", "<= "+limit)
	rate := group(believable) + " / " + num(baseWindow.Seconds())
	return explained("Add what new counters showed at their first scrape, which rate cannot see.",
		withLabel(rate, "slo_new", "true"))
}

// complement selects the series of total that good leaves out, if good is total
// with one more matcher. Otherwise it is nil.
func complement(total, good *parser.VectorSelector) *parser.VectorSelector {
	more := slices.DeleteFunc(slices.Clone(good.LabelMatchers), func(m *labels.Matcher) bool { return has(total, m) })
	narrows := !slices.ContainsFunc(total.LabelMatchers, func(m *labels.Matcher) bool { return !has(good, m) })
	if !narrows || len(more) != 1 || more[0].Name == model.BucketLabel || more[0].Name == model.MetricNameLabel {
		return nil
	}
	opposite, err := more[0].Inverse()
	if err != nil {
		return nil
	}
	return &parser.VectorSelector{Name: total.Name, LabelMatchers: append(slices.Clone(total.LabelMatchers), opposite)}
}

// has reports whether the selector has the matcher.
func has(s *parser.VectorSelector, m *labels.Matcher) bool {
	return slices.ContainsFunc(s.LabelMatchers, func(own *labels.Matcher) bool { return own.String() == m.String() })
}
