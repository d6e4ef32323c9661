package sim

import (
	"maps"
	"strconv"
	"time"

	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/storage"
)

// A Series is scraped at rising times, through one of Value and Histogram.
type Series struct {
	Labels    labels.Labels
	Value     func(at time.Duration) (v float64, present bool)
	Histogram func(at time.Duration) *histogram.FloatHistogram

	ref     storage.SeriesRef
	present bool
}

// Steady returns a counter that rises at a constant rate. The labels are pairs.
func Steady(perSecond float64, name string, pairs ...string) *Series {
	return &Series{
		Labels: labels.FromStrings(append(pairs, "__name__", name)...),
		Value:  func(at time.Duration) (float64, bool) { return perSecond * at.Seconds(), true },
	}
}

// A Profile gives a value for the scrape interval that starts at a time.
type Profile func(at time.Duration) float64

// Constant is always v.
func Constant(v float64) Profile { return func(time.Duration) float64 { return v } }

// Between is v from one time until another, and otherwise zero.
func Between(from, until time.Duration, v float64) Profile {
	return func(at time.Duration) float64 {
		if at >= from && at < until {
			return v
		}
		return 0
	}
}

// A Service exports http_requests_total{job="checkout"}, with the codes 200
// and 500 from each pod.
type Service struct {
	Pods   int
	Labels map[string]string
	// Rate is in requests a second, and Failing is the share that fail.
	Rate    Profile
	Failing Profile
	// LazyErrors leaves out a pod's error series until its first error.
	LazyErrors bool
	// ScalesToZero removes all series while the Rate is zero.
	ScalesToZero bool
	// RestartEvery resets each pod's counters, one pod after another.
	RestartEvery time.Duration
}

// Series returns the service's series, two for each pod.
func (s Service) Series() []*Series {
	var out []*Series
	for pod := range s.Pods {
		out = append(out, s.counter(pod, false), s.counter(pod, true))
	}
	return out
}

func (s Service) counter(pod int, errors bool) *Series {
	set := map[string]string{"__name__": "http_requests_total", "job": "checkout", "pod": strconv.Itoa(pod),
		"code": "200"}
	maps.Copy(set, s.Labels)
	if errors {
		set["code"] = "500"
	}
	var count float64
	return &Series{Labels: labels.FromMap(set), Value: func(at time.Duration) (float64, bool) {
		if before := at - ScrapeInterval; before >= 0 {
			if s.RestartEvery > 0 && (at+time.Duration(pod)*7*ScrapeInterval)%s.RestartEvery == 0 {
				count = 0
			}
			share := s.Failing(before)
			if !errors {
				share = 1 - share
			}
			count += s.Rate(before) * share * ScrapeInterval.Seconds() / float64(s.Pods)
		}
		if s.ScalesToZero && s.Rate(at) == 0 && s.Rate(at-ScrapeInterval) == 0 {
			count = 0
			return 0, false
		}
		return count, count > 0 || !errors || !s.LazyErrors
	}}
}

// Budget gives the true remaining error budget of the window that ends now.
func (s Service) Budget(now, window time.Duration, target float64) float64 {
	var events, failed float64
	for at := max(now-window, 0).Truncate(ScrapeInterval); at+ScrapeInterval <= now; at += ScrapeInterval {
		events += s.Rate(at)
		failed += s.Rate(at) * s.Failing(at)
	}
	return 1 - failed/events/(1-target/100)
}
