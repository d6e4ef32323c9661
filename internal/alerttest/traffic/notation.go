package traffic

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// MaxValues is the most samples that one series may be written to have.
const MaxValues = 1_000_000

// repeats finds the n of a+bxn.
var repeats = regexp.MustCompile(`x\s*(\d+)`)

// Parse reads the values of a series in promtool's notation, such as "0+10x5 _ stale". It
// also gives the time from the first value to the last.
func Parse(metric labels.Labels, values string, start time.Time, step time.Duration) (
	promql.Series, time.Duration, error,
) {
	s := promql.Series{Metric: metric}
	// The parser writes every repetition out, so the count is checked first.
	var count float64
	for _, m := range repeats.FindAllStringSubmatch(values, -1) {
		n, _ := strconv.ParseFloat(m[1], 64) // Too large a number gives +Inf.
		count += n
	}
	if count > MaxValues {
		return s, 0, fmt.Errorf("has more than %d values; use a longer interval", MaxValues)
	}
	_, sequence, err := rules.PromQL.ParseSeriesDesc("series " + values)
	if err != nil || len(sequence) == 0 {
		return s, 0, fmt.Errorf(`is %.40q; write values as promtool takes them, such as "1 2 3" or "0+10x60"`, values)
	}
	for i, v := range sequence {
		switch t := start.UnixMilli() + int64(i)*step.Milliseconds(); {
		case v.Omitted:
		case v.Histogram != nil:
			s.Histograms = append(s.Histograms, promql.HPoint{T: t, H: v.Histogram})
		default:
			s.Floats = append(s.Floats, promql.FPoint{T: t, F: v.Value})
		}
	}
	// A length that a Duration cannot hold stays too long, and does not wrap around.
	length := min(float64(len(sequence)-1)*float64(step), 1<<62)
	return s, time.Duration(length), nil
}
