package traffic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A deriver finds the series of one indicator.
type deriver struct {
	// required is what all of them must match, besides the indicator's own selectors.
	required labels.Selector
}

// Derive gives series that an SLO's indicator reads, with the given labels. An error says
// why there are none, as a sentence about the indicator.
func Derive(ctx context.Context, spec slo.Spec, given map[string]string) (Service, error) {
	var d deriver
	for _, name := range slices.Sorted(maps.Keys(given)) {
		d.required = append(d.required, labels.MustNewMatcher(labels.MatchEqual, name, given[name]))
	}
	if c := spec.Cluster; c.Name != "" && c.Filter {
		d.required = append(d.required, labels.MustNewMatcher(labels.MatchEqual, c.Label, c.Name))
	}
	for _, name := range spec.GroupBy {
		d.required = append(d.required, labels.MustNewMatcher(labels.MatchNotEqual, name, ""))
	}

	switch in := spec.Indicator; {
	case in.Ratio != nil && in.Ratio.Good != "":
		return d.ratio(selectors(in.Ratio.Good)[0], selectors(in.Ratio.Total)[0], countsGood)
	case in.Ratio != nil:
		return d.ratio(selectors(in.Ratio.Errors)[0], selectors(in.Ratio.Total)[0], countsErrors)
	case in.Latency != nil:
		return d.latency(*in.Latency)
	case in.Probe != nil:
		series, err := d.matching(selectors(in.Probe.Success)[0])
		return Service{{labels: series, measure: showsSuccess}}, err
	case in.Query != nil:
		return d.query(ctx, spec)
	}
	return nil, errors.New("it counts no events of its own")
}

// selectors lists the different selectors in some fields of a valid indicator.
func selectors(fields ...string) (out []labels.Selector) {
	seen := map[string]bool{}
	for _, text := range fields {
		expr, err := slo.ParseTemplate(text)
		if err != nil {
			// The field is not set.
			continue
		}
		for _, s := range rules.Selectors(expr) {
			if !seen[s.String()] {
				seen[s.String()], out = true, append(out, s.LabelMatchers)
			}
		}
	}
	return out
}

func (d deriver) matching(selector labels.Selector) (labels.Labels, error) {
	all := slices.Concat(selector, d.required)
	series, ok := matching(all)
	if !ok {
		return series, fmt.Errorf("no series can match all of %v", all)
	}
	return series, nil
}

// ratio gives the series of a counter of all events, and one of the good or failed ones.
func (d deriver) ratio(part, total labels.Selector, counts measure) (Service, error) {
	if both, err := d.matching(slices.Concat(part, total)); err == nil {
		// The part is some of the total's series, such as those with code="500".
		rest, ok := outside(both, slices.Concat(total, d.required), part)
		if !ok {
			return nil, fmt.Errorf("every series of %v is also one of %v", total, part)
		}
		others := map[measure]measure{countsGood: countsErrors, countsErrors: countsGood}
		return Service{{labels: both, measure: counts}, {labels: rest, measure: others[counts]}}, nil
	}

	// They are two metrics or two buckets, which come from one target and so share other labels.
	own := []string{model.MetricNameLabel, model.BucketLabel}
	some, partErr := d.matching(slices.Concat(part, without(total, own...)))
	all, totalErr := d.matching(slices.Concat(total, without(part, own...)))
	if partErr != nil || totalErr != nil {
		if _, sameMetric := matching(on(slices.Concat(part, total), own...)); sameMetric {
			if _, err := d.matching(total); err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("no series of %v is one of its total, %v", part, total)
		}
		some, partErr = d.matching(part)
		all, totalErr = d.matching(total)
	}
	if partErr != nil {
		return nil, partErr
	}
	return Service{{labels: some, measure: counts}, {labels: all, measure: countsAll}}, totalErr
}

func (d deriver) latency(l slo.Latency) (Service, error) {
	base, err := d.matching(selectors(l.Histogram)[0])
	if l.Native {
		return Service{{labels: base, measure: nativeHistogram, bound: l.Threshold}}, err
	}
	named := func(suffix string) labels.Labels {
		return with(base, model.MetricNameLabel, base.Get(model.MetricNameLabel)+suffix)
	}
	bound := strconv.FormatFloat(l.Threshold, 'f', -1, 64)
	return Service{
		{labels: named("_count"), measure: countsAll},
		{labels: with(named("_bucket"), model.BucketLabel, bound), measure: countsGood},
		{labels: with(named("_bucket"), model.BucketLabel, "+Inf"), measure: countsAll},
	}, err
}

// query tries each way of reading a query's selectors as a ratio or a probe, and takes
// the first for which the SLO's own rules measure the right share of errors.
func (d deriver) query(ctx context.Context, spec slo.Spec) (Service, error) {
	q := spec.Indicator.Query
	var ways []Service
	switch found := selectors(q.Errors, q.Good, q.ErrorRatio, q.Total); len(found) {
	case 1:
		if series, err := d.matching(found[0]); err == nil {
			ways = append(ways, Service{{labels: series, measure: showsSuccess}})
		}
	case 2:
		for i := range found {
			for _, counts := range []measure{countsErrors, countsGood} {
				if s, err := d.ratio(found[i], found[1-i], counts); err == nil {
					ways = append(ways, s)
				}
			}
		}
	}
	for _, s := range ways {
		if s.isMeasuredBy(ctx, spec) {
			return s, nil
		}
	}
	return nil, errors.New("its query is not a ratio of two counters, or the mean of one probe")
}

func (s Service) isMeasuredBy(ctx context.Context, spec slo.Spec) bool {
	const length, failing = 10 * time.Minute, 0.25
	block, err := slo.Generate(spec)
	if err != nil {
		return false
	}
	rates := slices.DeleteFunc(block.Rules, func(r rules.Rule) bool {
		return r.Record != slo.EventsSeries && r.Record != slo.ErrorsSeries
	})
	start := time.Unix(0, 0).Add(365 * 24 * time.Hour)
	r, err := ruler.New(start, []rules.Group{{Rules: rates}},
		s.Series([]Phase{{Rate: 100, Failing: failing}}, start, length))
	if err == nil {
		_, err = r.Run(ctx, start.Add(length))
	}
	if err != nil {
		return false
	}
	ratio, err := r.Query(ctx, slo.ErrorsSeries+" / "+slo.EventsSeries, start.Add(length))
	return err == nil && len(ratio) == 1 && math.Abs(float64(ratio[0].Value)-failing) < 1e-6
}
