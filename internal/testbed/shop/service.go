package shop

import (
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"time"

	"github.com/prometheus/prometheus/prompb"

	"github.com/provider-slo/provider-slo/internal/testbed"
)

const day = 24 * time.Hour

// A Service is the traffic of one SLO in one cluster, or of one of its groupBy values.
type Service struct {
	// Name is that of the SLO's object, and the job label of the raw series.
	Name, Cluster string
	// Handler is set for a latency SLO, which is grouped by it. Errors are then slow requests.
	Handler string
	// Labels are the SLO's own.
	Labels map[string]string
	// Target is in per cent.
	Target float64
	// Rate is the mean of the requests a second, and Burn the usual burn rate.
	Rate, Burn float64
	Incidents  []Incident
	// SilentFor is how long ago its series ended.
	SilentFor time.Duration
	// New is set if the SLO has only just been created, so nothing of it is recorded.
	New bool
}

// An Incident is a time in which a share of the requests failed.
type Incident struct {
	// Ago is when it began. Without a Length, it goes on.
	Ago, Length time.Duration
	// Failing is a share of the mean traffic, so an incident costs the same at any time of day.
	Failing float64
	// Planned is set if a MaintenanceWindow covers it.
	Planned bool
}

// A Past is a service's requests, minute by minute.
type Past struct {
	Service
	Start time.Time
	// events and errors are the counters' values at each minute from Start on.
	events, errors []float64
	// excused is set for the minutes that end in maintenance.
	excused []bool
}

// Past makes up the requests of some time before now. The same arguments give the same result.
func (s Service) Past(now time.Time, length time.Duration) *Past {
	seed := fnv.New64a()
	_, _ = seed.Write([]byte(s.Name + s.Cluster + s.Handler)) // It never fails.
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	n := int(length.Minutes()) + 1
	p := &Past{
		Service: s, Start: now.Add(-length), events: make([]float64, n), errors: make([]float64, n),
		excused: make([]bool, n),
	}
	// A service that has run for a while does not begin at zero.
	p.events[0], p.errors[0] = 5e6, 4e3
	mood := 1.0
	for i := 1; i < n; i++ {
		if i%90 == 0 {
			mood = (mood + random.ExpFloat64()) / 2
		}
		failing, ago := s.Burn*mood*(1-s.Target/100)*2*random.Float64(), now.Sub(p.at(i))
		busyness := s.busyness(p.at(i))
		for _, in := range s.Incidents {
			if ago < in.Ago && (in.Length == 0 || ago >= in.Ago-in.Length) {
				failing, p.excused[i] = min(in.Failing*(0.8+0.4*random.Float64())/busyness, 1), in.Planned
			}
		}
		requests := math.Round(60 * s.Rate * busyness * (0.95 + 0.1*random.Float64()))
		if ago < s.SilentFor {
			requests = 0
		}
		p.events[i] = p.events[i-1] + requests
		p.errors[i] = p.errors[i-1] + math.Floor(requests*failing+random.Float64())
	}
	return p
}

// busyness is about 1. It is highest in the cluster's afternoon, and lower at weekends.
func (s Service) busyness(at time.Time) float64 {
	local := at.UTC().Add(map[string]time.Duration{"eu": time.Hour, "us": -6 * time.Hour}[s.Cluster])
	level := 1 + 0.45*math.Cos(2*math.Pi*(float64(local.Hour()*60+local.Minute())/1440-15.0/24))
	if local.Weekday() == time.Saturday || local.Weekday() == time.Sunday {
		level *= 0.8
	}
	return level
}

func (p *Past) at(minute int) time.Time { return p.Start.Add(time.Duration(minute) * time.Minute) }

func (p *Past) last() int { return len(p.events) - 1 }

// silent reports whether the raw series have ended by that minute.
func (p *Past) silent(minute int) bool { return float64(p.last()-minute) < p.SilentFor.Minutes() }

// Truth adds up the requests between two whole minutes, outside maintenance.
func (p *Past) Truth(from, to time.Time) (events, errors float64) {
	for i := 1; i <= p.last(); i++ {
		if p.at(i).After(from) && !p.at(i).After(to) && !p.excused[i] {
			events, errors = events+p.events[i]-p.events[i-1], errors+p.errors[i]-p.errors[i-1]
		}
	}
	return events, errors
}

// counters gives the two raw series, without samples.
func (p *Past) counters() []testbed.Series {
	with := func(more map[string]string) testbed.Series {
		maps.Copy(more, map[string]string{"job": p.Name, "cluster": p.Cluster})
		return testbed.Series{Labels: more}
	}
	if p.Handler != "" {
		return []testbed.Series{
			with(map[string]string{"__name__": "http_request_duration_seconds_bucket", "handler": p.Handler,
				"le": "0.3"}),
			with(map[string]string{"__name__": "http_request_duration_seconds_count", "handler": p.Handler}),
		}
	}
	return []testbed.Series{
		with(map[string]string{"__name__": "http_requests_total", "code": "200"}),
		with(map[string]string{"__name__": "http_requests_total", "code": "500"}),
	}
}

func (p *Past) scrape(into []testbed.Series, at time.Time, events, errors float64) {
	second := errors
	if p.Handler != "" {
		second = events
	}
	for i, v := range []float64{events - errors, second} {
		into[i].Samples = append(into[i].Samples, prompb.Sample{Timestamp: at.UnixMilli(), Value: v})
	}
}

// Raw gives the service's own series, scraped once a minute.
func (p *Past) Raw() []testbed.Series {
	out := p.counters()
	for i := 0; i <= p.last() && !p.silent(i); i++ {
		p.scrape(out, p.at(i), p.events[i], p.errors[i])
	}
	return out
}

// Next gives the raw series at a time after the past. They go on as in its last half hour.
func (p *Past) Next(at time.Time) []testbed.Series {
	out, last := p.counters(), p.last()
	if p.SilentFor == 0 {
		halfHours := at.Sub(p.at(last)).Minutes() / 30
		grown := func(counter []float64) float64 { return counter[last] + halfHours*(counter[last]-counter[last-30]) }
		p.scrape(out, at, grown(p.events), grown(p.errors))
	}
	return out
}
