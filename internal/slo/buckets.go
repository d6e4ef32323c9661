package slo

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file handles selectors of a classic histogram's bucket, such as le="2500".

// spellings matches every way in which client libraries and Prometheus write
// a bucket bound: 1, 1.0, 0.50, 1e+06, 1.0E6.
func spellings(bound float64) string {
	withZeros := func(digits string) string {
		if strings.Contains(digits, ".") {
			return regexp.QuoteMeta(digits) + "0*"
		}
		return digits + `(\.0+)?`
	}
	pattern := withZeros(strconv.FormatFloat(bound, 'f', -1, 64))
	if size := math.Abs(bound); size >= 1e6 || size > 0 && size < 1e-3 {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(bound, 'e', -1, 64), "e")
		sign := strings.Replace(exponent[:1], "+", `\+?`, 1)
		pattern += "|" + withZeros(digits) + "[eE]" + sign + "0*" + strings.TrimLeft(exponent[1:], "0")
	}
	return pattern
}

// bounds gives the finite bounds that a matcher on le lists: 0.3 and 1 for
// le=~"0.3|1". It is empty for any other pattern.
func bounds(m *labels.Matcher) []float64 {
	if m.Name != model.BucketLabel {
		return nil
	}
	texts := []string{m.Value}
	if m.Type == labels.MatchRegexp || m.Type == labels.MatchNotRegexp {
		if texts = m.SetMatches(); len(texts) == 0 {
			// People often leave the dot unescaped.
			texts = strings.Split(strings.ReplaceAll(m.Value, `\.`, "."), "|")
		}
	}
	var out []float64
	for _, text := range texts {
		bound, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsInf(bound, 0) || math.IsNaN(bound) {
			return nil
		}
		out = append(out, bound)
	}
	slices.Sort(out)
	return slices.Compact(out)
}

// matchAllSpellings rewrites each matcher that lists bounds, such as le="1", to
// match however the bounds are stored.
func matchAllSpellings(expr parser.Expr) {
	for _, s := range rules.Selectors(expr) {
		for i, m := range s.LabelMatchers {
			var patterns []string
			for _, bound := range bounds(m) {
				patterns = append(patterns, spellings(bound))
			}
			if len(patterns) == 0 {
				continue
			}
			kind := labels.MatchRegexp
			if m.Type == labels.MatchNotEqual || m.Type == labels.MatchNotRegexp {
				kind = labels.MatchNotRegexp
			}
			s.LabelMatchers[i] = labels.MustNewMatcher(kind, m.Name, strings.Join(patterns, "|"))
		}
	}
}

// selectsBound reports whether the selector picks buckets other than +Inf.
func selectsBound(s *parser.VectorSelector) bool {
	return slices.ContainsFunc(s.LabelMatchers, func(m *labels.Matcher) bool {
		picks := m.Type == labels.MatchEqual || m.Type == labels.MatchRegexp
		return m.Name == model.BucketLabel && picks && !m.Matches("+Inf") && !m.Matches("")
	})
}

// wholeBucket gives the selector that shows whether the bucket of s exists, or nil
// if s selects no bound. It drops the matchers that none of the totals has: with
// status=~"2..", no series means that all requests failed, not that the bucket is missing.
func wholeBucket(s *parser.VectorSelector, totals []*parser.VectorSelector) *parser.VectorSelector {
	if !selectsBound(s) {
		return nil
	}
	narrows := func(m *labels.Matcher) bool {
		shared := slices.ContainsFunc(totals, func(total *parser.VectorSelector) bool { return has(total, m) })
		return m.Name != model.BucketLabel && m.Name != model.MetricNameLabel && len(totals) > 0 && !shared
	}
	return &parser.VectorSelector{
		Name: s.Name, LabelMatchers: slices.DeleteFunc(slices.Clone(s.LabelMatchers), narrows),
	}
}

// wholeBuckets is wholeBucket for every bound in an indicator's queries.
func wholeBuckets(queries ...parser.Expr) []*parser.VectorSelector {
	var all, out []*parser.VectorSelector
	for _, q := range queries {
		all = append(all, rules.Selectors(q)...)
	}
	totals := slices.DeleteFunc(slices.Clone(all), selectsBound)
	for _, s := range all {
		b := wholeBucket(s, totals)
		isSame := func(other *parser.VectorSelector) bool { return other.String() == b.String() }
		if b != nil && !slices.ContainsFunc(out, isSame) {
			out = append(out, b)
		}
	}
	return out
}

func metricName(s *parser.VectorSelector) string {
	for _, m := range s.LabelMatchers {
		if m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual {
			return m.Value
		}
	}
	return ""
}

// countsAllOf reports whether total is the _count or another bucket of the bucket's histogram.
func countsAllOf(total, bucket *parser.VectorSelector) bool {
	base, ok := strings.CutSuffix(metricName(bucket), "_bucket")
	return ok && (metricName(total) == base+"_count" || metricName(total) == base+"_bucket")
}

// needsBuckets makes a source give no data while one of the buckets is missing.
// Otherwise a mistyped bound would count as a perfect service, or as a total failure.
func (g *generator) needsBuckets(s source, by []string, buckets ...*parser.VectorSelector) source {
	if len(buckets) == 0 {
		return s
	}
	ifBucketsExist := func(expr string, w time.Duration) string {
		for _, b := range buckets {
			expr += "\nand on " + labelList(by) + " " + over("present_over_time", b, w)
		}
		return group(expr)
	}
	out := s
	out.errors = func(w time.Duration) string { return ifBucketsExist(s.errors(w), w) }
	out.missing = func(events string, w time.Duration) string {
		return group(or(ifBucketsExist(s.missing(events, w), w), noData(events, w)))
	}
	if s.firstErrors != "" {
		out.firstErrors = ifBucketsExist(s.firstErrors, baseWindow)
	}
	for _, b := range buckets {
		out.present += " and on " + labelList(g.clusterBy()) + " " + b.String()
	}
	out.present = "(" + out.present + ")"
	return out
}
