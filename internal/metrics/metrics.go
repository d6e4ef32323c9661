// Package metrics has the provider's own series. No label carries a name that
// users choose, so their number is fixed.
package metrics

import "github.com/prometheus/client_golang/prometheus"

// The reasons of Conflicts.
const (
	// Overwritten is a write that another's replaced or outran.
	Overwritten = "Overwritten"
	// Waiting is an object that found something else in its place.
	Waiting = "Waiting"
	// ClusterName is an object that found another cluster of its cluster's name.
	ClusterName = "ClusterName"
)

// The series; docs/operations.md explains them to users.
var (
	Requests = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "provider_slo_backend_requests_total", Help: "Requests to backends. The code is none if no answer came.",
	}, []string{"backend", "method", "code"})
	RequestSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "provider_slo_backend_request_duration_seconds", Help: "Time until a backend begins to answer.",
	}, []string{"backend"})
	Conflicts = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "provider_slo_conflicts_total", Help: "Times that a write or an object met another in its way.",
	}, []string{"reason"})
	Repairs = prometheus.NewCounter(prometheus.CounterOpts{
		Name: "provider_slo_repairs_total",
		Help: "Shares written again because something else had changed or removed them.",
	})
	LockSeconds = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "provider_slo_lock_wait_seconds", Help: "Time spent waiting for a lock, and whether it was granted.",
		Buckets: prometheus.ExponentialBuckets(0.01, 3, 9),
	}, []string{"granted"})
)

// Collectors lists all of them, starting at zero so that a first event counts.
func Collectors() []prometheus.Collector {
	for _, reason := range []string{Overwritten, Waiting, ClusterName} {
		Conflicts.WithLabelValues(reason)
	}
	LockSeconds.WithLabelValues("true")
	LockSeconds.WithLabelValues("false")
	return []prometheus.Collector{Requests, RequestSeconds, Conflicts, Repairs, LockSeconds}
}
