// Package traffic makes up the raw series that an SLO's indicator would read, from a
// description such as "100 requests a second for two hours, of which 5 % fail".
package traffic

import (
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
)

// ScrapeInterval is the time between two samples.
const ScrapeInterval = 30 * time.Second

// A Phase is a time of steady traffic.
type Phase struct {
	For time.Duration
	// Rate is in events a second, and Failing is the share of them that fail.
	Rate, Failing float64
	// Absent is set if the service is not scraped.
	Absent bool
}

// A measure is what one series shows of the traffic.
type measure int

const (
	countsAll measure = iota
	countsGood
	countsErrors
	// showsSuccess is a probe's gauge. It is the share of probes that succeed.
	showsSuccess
	// nativeHistogram has a bucket for the good events, and one for the others.
	nativeHistogram
)

type source struct {
	labels  labels.Labels
	measure measure
	// bound is the end of a native histogram's first bucket.
	bound float64
}

// A Service is the series of one indicator.
type Service []source

// Series gives the service's samples from a time on. The last phase lasts until the end.
func (s Service) Series(phases []Phase, start time.Time, length time.Duration) []promql.Series {
	out := make([]promql.Series, len(s))
	for i, src := range s {
		out[i].Metric = src.labels
	}
	// began is the start of the first of the phases, and all and failed are the counts then.
	var began time.Duration
	var all, failed float64
	present := false
	for at := time.Duration(0); at <= length; at += ScrapeInterval {
		for len(phases) > 1 && at >= began+phases[0].For {
			events := phases[0].Rate * phases[0].For.Seconds()
			all, failed = all+events, failed+events*phases[0].Failing
			began, phases = began+phases[0].For, phases[1:]
		}
		p, t := phases[0], start.Add(at).UnixMilli()
		events := p.Rate * (at - began).Seconds()
		for i, src := range s {
			switch {
			case !p.Absent:
				src.scrape(&out[i], t, all+events, failed+events*p.Failing, p)
			case present:
				out[i].Floats = append(out[i].Floats, promql.FPoint{T: t, F: ruler.Stale})
			}
		}
		present = !p.Absent
	}
	return out
}

func (src source) scrape(into *promql.Series, t int64, all, failed float64, now Phase) {
	var v float64
	switch src.measure {
	case countsAll:
		v = all
	case countsErrors:
		v = failed
	case countsGood:
		v = all - failed
	case showsSuccess:
		v = 1 - now.Failing
	case nativeHistogram:
		good := all - failed
		if n := len(into.Histograms); n > 0 {
			good = max(good, into.Histograms[n-1].H.PositiveBuckets[0])
		}
		into.Histograms = append(into.Histograms, promql.HPoint{T: t, H: &histogram.FloatHistogram{
			Schema: histogram.CustomBucketsSchema, CustomValues: []float64{src.bound, 2 * src.bound},
			Count: good + failed, Sum: (good/2 + failed*1.5) * src.bound,
			PositiveSpans: []histogram.Span{{Length: 2}}, PositiveBuckets: []float64{good, failed},
		}})
		return
	}
	if n := len(into.Floats); n > 0 && src.measure == countsGood && into.Floats[n-1].F > v {
		// Rounding must not make a counter fall, which would look like a restart.
		v = into.Floats[n-1].F
	}
	into.Floats = append(into.Floats, promql.FPoint{T: t, F: v})
}
