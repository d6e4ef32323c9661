package shop

import (
	"maps"
	"math"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

// This file works out what an SLO over 30 days with the default alerts would have recorded.
// Running its rules for a month would take a quarter of an hour for each.

const window = 30 * day

// A recording makes the series of one Past.
type recording struct {
	*Past
	namespace string
	// fine is the time before now in which every minute has a sample. Before it, every fifth has.
	fine time.Duration
	// countedEvents and countedErrors are counters without the minutes in maintenance.
	countedEvents, countedErrors []float64
}

func (p *Past) recording(namespace string, fine time.Duration) recording {
	r := recording{p, namespace, fine, make([]float64, len(p.events)), make([]float64, len(p.events))}
	for i := 1; i <= p.last(); i++ {
		r.countedEvents[i], r.countedErrors[i] = r.countedEvents[i-1], r.countedErrors[i-1]
		if !p.excused[i] {
			r.countedEvents[i] += p.events[i] - p.events[i-1]
			r.countedErrors[i] += p.errors[i] - p.errors[i-1]
		}
	}
	return r
}

// labels gives those of the SLO's rates, and pairs of further names and values.
func (r recording) labels(name string, pairs ...string) map[string]string {
	set := map[string]string{"__name__": name, "slo": r.namespace + "/" + r.Name, "cluster": r.Cluster}
	if r.Handler != "" {
		set["handler"] = r.Handler
	}
	for i := 0; i < len(pairs); i += 2 {
		set[pairs[i]] = pairs[i+1]
	}
	return set
}

func (r recording) ownLabels(name string, pairs ...string) map[string]string {
	set := r.labels(name, append(pairs, "namespace", r.namespace)...)
	maps.Copy(set, r.Labels)
	return set
}

// series leaves out the minutes for which the value is NaN.
func (r recording) series(labels map[string]string, at func(minute int) float64) testbed.Series {
	s := testbed.Series{Labels: labels}
	for i := 5; i <= r.last(); i++ {
		if r.at(i).Unix()%300 != 0 && float64(r.last()-i) > r.fine.Minutes() {
			continue
		}
		if v := at(i); !math.IsNaN(v) {
			s.Samples = append(s.Samples, prompb.Sample{Timestamp: r.at(i).UnixMilli(), Value: v})
		}
	}
	return s
}

// burn gives the burn rate over a window. The time before the past counts as free of errors.
func (r recording) burn(minute int, over time.Duration) float64 {
	from := max(minute-int(over.Minutes()), 0)
	ratio := (r.countedErrors[minute] - r.countedErrors[from]) / (r.countedEvents[minute] - r.countedEvents[from])
	return ratio * float64(minute-from) / over.Minutes() / (1 - r.Target/100)
}

// Rates gives the two recorded rates, once a minute for the time fine, and less often before.
func (p *Past) Rates(namespace string, fine time.Duration) []testbed.Series {
	r := recording{Past: p, namespace: namespace, fine: fine}
	rate := func(name string, counter []float64) testbed.Series {
		return r.series(r.labels(name), func(i int) float64 { return (counter[i] - counter[i-5]) / 300 })
	}
	return []testbed.Series{rate(slo.EventsSeries, p.events), rate(slo.ErrorsSeries, p.errors)}
}

// Recorded gives the Rates and all other series, so that the ruler can go on from them.
func (p *Past) Recorded(namespace string, fine time.Duration) []testbed.Series {
	r := p.recording(namespace, fine)
	objective := r.ownLabels(slo.ObjectiveSeries)
	delete(objective, "handler")
	out := append(p.Rates(namespace, fine),
		r.series(r.ownLabels(slo.BudgetSeries), func(i int) float64 { return 1 - r.burn(i, window) }))
	if p.Handler == "" {
		out = append(out, r.series(objective, func(int) float64 { return p.Target / 100 }))
	}
	for _, over := range []time.Duration{
		5 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, day, 3 * day,
	} {
		out = append(out, r.series(r.labels(slo.BurnRateSeries, slo.WindowLabel, model.Duration(over).String()),
			func(i int) float64 { return r.burn(i, over) }))
	}
	return append(append(out, r.totals()...), r.alerts()...)
}

func (r recording) totals() (out []testbed.Series) {
	firstSilent := float64(r.last()) - r.SilentFor.Minutes()
	for count, at := range map[string]func(int) float64{
		slo.CountEvents:  func(i int) float64 { return r.events[i-2] - r.events[0] },
		slo.CountErrors:  func(i int) float64 { return r.errors[i-2] - r.errors[0] },
		slo.CountSeconds: func(i int) float64 { return 60 * float64(i) },
		slo.CountSince:   func(int) float64 { return float64(r.Start.Unix()) },
		slo.CountClock:   func(i int) float64 { return float64(r.at(i).Unix()) },
		"absent":         func(i int) float64 { return 60 * max(float64(i)-firstSilent, 0) },
	} {
		out = append(out, r.series(r.labels(slo.TotalsSeries, slo.CountLabel, count, slo.PartLabel, slo.AllPart), at))
		if count != slo.CountClock {
			out = append(out, r.series(r.labels(slo.TotalsSeries, slo.CountLabel, count, slo.PartLabel, "saved"),
				func(i int) float64 {
					if r.at(i).Unix()%(6*3600) != 0 {
						return math.NaN()
					}
					return at(i)
				}))
		}
	}
	return out
}

func (r recording) alerts() []testbed.Series {
	above := func(i int, long, short time.Duration, rate float64) bool {
		return r.burn(i, long) > rate && r.burn(i, short) > rate
	}
	alert := func(name, severity string, fires func(int) bool) testbed.Series {
		s := testbed.Series{Labels: r.ownLabels("ALERTS", "alertname", name, "alertstate", "firing", "severity",
			severity)}
		for i := 1; i <= r.last(); i++ {
			if fires(i) {
				s.Samples = append(s.Samples, prompb.Sample{Timestamp: r.at(i).UnixMilli(), Value: 1})
			} else if fires(i - 1) {
				s.Samples = append(s.Samples,
					prompb.Sample{Timestamp: r.at(i).UnixMilli(), Value: math.Float64frombits(value.StaleNaN)})
			}
		}
		return s
	}
	return []testbed.Series{
		alert(slo.BurnAlert, "critical", r.pages),
		alert(slo.BurnAlert, "warning", func(i int) bool {
			return above(i, day, 2*time.Hour, 3) || above(i, 3*day, 6*time.Hour, 1)
		}),
		alert(slo.AbsentAlert, "warning", r.silent),
	}
}

func (r recording) pages(i int) bool {
	return r.burn(i, time.Hour) > 14.4 && r.burn(i, 5*time.Minute) > 14.4 ||
		r.burn(i, 6*time.Hour) > 6 && r.burn(i, 30*time.Minute) > 6
}

// Pages counts the pages that began between two times, among those that Recorded gives.
func (p *Past) Pages(from, to time.Time) (n int) {
	r := p.recording("", 0)
	for i := 1; i <= p.last() && !p.New; i++ {
		if p.at(i).After(from) && !p.at(i).After(to) && r.pages(i) && !r.pages(i-1) {
			n++
		}
	}
	return n
}
