package convert

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// This file finds the latency SLOs among the queries of other tools. Only
// Pyrra has a field for them; Sloth and OpenSLO users write them as PromQL.
// The generated rules match every spelling of a bound for any indicator.

// optionalZeros is the end of a pattern such as 1(\.0)?, with which users match
// a bound both before and after Prometheus 3.
var optionalZeros = regexp.MustCompile(`\((\?:)?\\?\.0[+*]?\)\?$`)

// bucketBound gives the one bound that a selector's le matcher selects.
func bucketBound(s *parser.VectorSelector) (bound float64, ok bool) {
	var spellings []string
	for _, m := range s.LabelMatchers {
		switch {
		case m.Name != model.BucketLabel:
		case m.Type == labels.MatchEqual:
			spellings = append(spellings, m.Value)
		case m.Type == labels.MatchRegexp && len(m.SetMatches()) > 0:
			spellings = append(spellings, m.SetMatches()...)
		case m.Type == labels.MatchRegexp:
			for text := range strings.SplitSeq(strings.Trim(m.Value, "^$"), "|") {
				spellings = append(spellings, strings.ReplaceAll(optionalZeros.ReplaceAllString(text, ""), `\`, ""))
			}
		default:
			return 0, false
		}
	}
	for i, text := range spellings {
		v, err := strconv.ParseFloat(text, 64)
		if err != nil || i > 0 && v != bound {
			return 0, false
		}
		bound = v
	}
	return bound, bound > 0
}

// hasFiniteBound reports whether a selector selects one bucket other than +Inf.
func hasFiniteBound(s *parser.VectorSelector) bool {
	bound, ok := bucketBound(s)
	return ok && !math.IsInf(bound, 1)
}

func metricName(s *parser.VectorSelector) string {
	for _, m := range s.LabelMatchers {
		if m.Name == model.MetricNameLabel && m.Type == labels.MatchEqual {
			return m.Value
		}
	}
	return ""
}

// histogramOf gives the classic histogram of a _bucket or _count selector, and
// its bound, which is +Inf for _count. For any other selector it gives "".
func histogramOf(s *parser.VectorSelector) (histogram string, bound float64) {
	name, isBucket := strings.CutSuffix(metricName(s), "_bucket")
	bound, ok := bucketBound(s)
	if !isBucket {
		name, ok = strings.CutSuffix(name, "_count")
		bound = math.Inf(1)
	}
	if !ok {
		return "", 0
	}
	out := &parser.VectorSelector{Name: name}
	if s.Name == "" {
		// The name is written inside the braces, as one with dots must be.
		out = &parser.VectorSelector{
			LabelMatchers: []*labels.Matcher{labels.MustNewMatcher(labels.MatchEqual, model.MetricNameLabel, name)},
		}
	}
	for _, m := range s.LabelMatchers {
		if m.Name != model.MetricNameLabel && (m.Name != model.BucketLabel || !isBucket) {
			out.LabelMatchers = append(out.LabelMatchers, m)
		}
	}
	return out.String(), bound
}

// sameEvents reports whether two selectors count the same events, as a
// histogram's _count and its +Inf bucket do.
func sameEvents(a, b *parser.VectorSelector) bool {
	histogramA, boundA := histogramOf(a)
	histogramB, boundB := histogramOf(b)
	return a.String() == b.String() || histogramA != "" && histogramA == histogramB && boundA == boundB
}

// goodOfTotal gives a latency indicator if the selectors are one histogram's
// bucket and count. Any other pair is a ratio, such as fast successes to all
// requests.
func (u unitBuilder) goodOfTotal(field string, good, total *parser.VectorSelector) *v1alpha1.Indicator {
	histogram, bound := histogramOf(good)
	if whole, upTo := histogramOf(total); histogram != "" && histogram == whole && math.IsInf(upTo, 1) {
		if math.IsInf(bound, 1) {
			u.fail(field, `counts every request as good, so the SLO could never burn; `+
				`select the bucket of the slowest good request, as in %s_bucket{le="0.5"}`,
				strings.TrimSuffix(strings.TrimSuffix(metricName(good), "_bucket"), "_count"))
		}
		return &v1alpha1.Indicator{Latency: &v1alpha1.LatencyIndicator{Histogram: histogram, Threshold: bound}}
	}
	return &v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{Good: good.String(), Total: total.String()}}
}

// binary gives the operands of an expression, if it has this operator.
func binary(e parser.Expr, op parser.ItemType) (left, right parser.Expr, ok bool) {
	b, ok := withoutParens(e).(*parser.BinaryExpr)
	if !ok || b.Op != op {
		return nil, nil, false
	}
	return withoutParens(b.LHS), withoutParens(b.RHS), true
}

func isNumber(e parser.Expr, want float64) bool {
	n, ok := withoutParens(e).(*parser.NumberLiteral)
	return ok && n.Val == want
}

// arguments gives the arguments of a call of this function, or nil.
func arguments(e parser.Expr, function string) parser.Expressions {
	if call, ok := withoutParens(e).(*parser.Call); ok && call.Func.Name == function {
		return call.Args
	}
	return nil
}

// withoutGuards removes what users put around a count of errors to keep it from
// being absent or negative. The generated rules do both themselves.
func withoutGuards(e parser.Expr) parser.Expr {
	if left, right, ok := binary(e, parser.LOR); ok {
		if args := arguments(right, "vector"); args != nil && isNumber(args[0], 0) {
			return withoutGuards(left)
		}
	}
	if args := arguments(e, "clamp_min"); args != nil && isNumber(args[1], 0) {
		return withoutGuards(args[0])
	}
	return e
}

// fastRequests gives the bucket of a query that counts the fast requests, or
// that counts the slow ones by subtracting the fast ones from the total.
func fastRequests(good bool, part parser.Expr, total counterRate) (bucket counterRate, ok bool) {
	part = withoutGuards(part)
	read := summedRate
	if inner := sumArgument(part); inner != nil && !good {
		// This is sum(rate(count) - ignoring (le) rate(bucket)).
		part, read = inner, plainRate
	}
	if !good {
		all, fast, isDifference := binary(part, parser.SUB)
		if !isDifference {
			return bucket, false
		}
		if r, ok := read(all); !ok || r.function != total.function || !sameEvents(r.selector, total.selector) {
			return bucket, false
		}
		part = withoutGuards(fast)
	}
	if bucket, ok = read(part); !ok {
		return bucket, false
	}
	_, hasBound := bucketBound(bucket.selector)
	return bucket, hasBound && bucket.function == total.function
}

// latencyOfEvents gives the indicator of queries that count fast or slow
// requests and all requests, or nil if they count something else.
func (u unitBuilder) latencyOfEvents(field string, good bool, part, total parser.Expr) *v1alpha1.Indicator {
	if all, ok := summedRate(total); ok {
		if bucket, ok := fastRequests(good, part, all); ok {
			return u.goodOfTotal(field, bucket.selector, all.selector)
		}
	}
	// A native histogram's events are its count times a fraction.
	count, fraction, isProduct := binary(part, parser.MUL)
	if !isProduct || total == nil {
		return nil
	}
	if arguments(count, "histogram_fraction") != nil {
		count, fraction = fraction, count
	}
	counted, divided := arguments(count, "histogram_count"), arguments(fraction, "histogram_fraction")
	if counted == nil || divided == nil || count.String() != withoutParens(total).String() ||
		counted[0].String() != divided[2].String() {
		return nil
	}
	return nativeLatency(good, fraction)
}

// latencyOfRatio gives the indicator of a query for the share of requests that
// are fast (good) or slow, or nil if it is a share of something else.
func (u unitBuilder) latencyOfRatio(field string, good bool, ratio parser.Expr) *v1alpha1.Indicator {
	if !good {
		ratio = withoutGuards(ratio)
	}
	if one, rest, ok := binary(ratio, parser.SUB); ok && isNumber(one, 1) {
		return u.latencyOfRatio(field, !good, rest)
	}
	part, total, ok := binary(ratio, parser.DIV)
	if !ok {
		return nativeLatency(good, ratio)
	}
	if positive, zero, ok := binary(total, parser.GTR); ok && isNumber(zero, 0) {
		total = positive
	}
	return u.latencyOfEvents(field, good, part, total)
}

// nativeLatency reads histogram_fraction(0, bound, ...) as the fast requests,
// and histogram_fraction(bound, +Inf, ...) as the slow ones.
func nativeLatency(good bool, fraction parser.Expr) *v1alpha1.Indicator {
	args := arguments(fraction, "histogram_fraction")
	if args == nil {
		return nil
	}
	bound, open := args[0], isNumber(args[1], math.Inf(1))
	if good {
		bound, open = args[1], isNumber(args[0], 0) || isNumber(args[0], math.Inf(-1))
	}
	threshold, isLiteral := withoutParens(bound).(*parser.NumberLiteral)
	rate, isRate := summedRate(args[2])
	// Over a classic histogram the function interpolates, which latency does not.
	if !open || !isLiteral || !isRate || strings.HasSuffix(metricName(rate.selector), "_bucket") {
		return nil
	}
	return &v1alpha1.Indicator{
		Latency: &v1alpha1.LatencyIndicator{Histogram: rate.selector.String(), Threshold: threshold.Val, Native: true},
	}
}
