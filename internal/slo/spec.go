// Package slo turns a service level objective into Prometheus rules. It does
// no I/O. docs/slo-rules.md explains the arithmetic.
package slo

import (
	"slices"
	"time"
)

// The series that an SLO records, and its alerts.
const (
	EventsSeries    = "slo:events:rate5m"
	ErrorsSeries    = "slo:errors:rate5m"
	ObjectiveSeries = "slo:objective:ratio"
	TotalsSeries    = "slo:running:total"
	BurnRateSeries  = "slo:burn_rate:ratio"
	BudgetSeries    = "slo:error_budget_remaining:ratio"

	BurnAlert      = "ErrorBudgetBurn"
	AbsentAlert    = "SLOMetricAbsent"
	ExhaustedAlert = "ErrorBudgetExhausted"
)

// WindowLabel names the window of a BurnRateSeries.
const WindowLabel = "window"

// alertsSeries is what a ruler records of pending and firing alerts.
const alertsSeries = "ALERTS"

// Accuracy says what the long windows read.
type Accuracy string

// With no Accuracy set, an SLO is Recorded if its indicator is additive.
const (
	Recorded Accuracy = "Recorded"
	Exact    Accuracy = "Exact"
)

// A Spec is one SLO as one cluster wants it. Its fields follow the API's, and
// errors name them as the API does.
type Spec struct {
	// Name is the value of the slo label.
	Name string
	// Namespace is the object's Kubernetes namespace.
	Namespace string
	Cluster   Cluster
	// Interval is the group's evaluation interval, if the SLO carries one.
	Interval time.Duration
	// ReadsOtherTenants is set if its group has sourceTenants.
	ReadsOtherTenants bool
	// MetricsQL is set if VictoriaMetrics runs the rules.
	MetricsQL bool
	// GroupLabels are its RuleGroup's labels, which yield to the SLO's own.
	GroupLabels map[string]string
	// Dashboard is the config's link, in which ${slo} and ${cluster} are filled in.
	Dashboard string
	// HasOlderRates is set while the window reaches back to before the SLO had
	// running totals. The rules then add up the recorded rates, at a far greater cost.
	HasOlderRates bool

	Target      float64
	Window      string
	Calendar    *Calendar
	Description string
	Accuracy    Accuracy
	Indicator   Indicator
	GroupBy     []string
	Labels      map[string]string
	Alerting    Alerting
}

// Cluster says how rules are confined to one cluster.
type Cluster struct {
	// Name is empty under scope: Fleet.
	Name string
	// Label is the label that is stamped on the output.
	Label string
	// Filter is set if the input has that label too.
	Filter bool
}

// An Indicator has exactly one field set.
type Indicator struct {
	Ratio   *Ratio
	Latency *Latency
	Probe   *Probe
	Query   *Query

	TimeSlice *TimeSlice
	Composite *Composite
}

// A Ratio is two counters: Total, and either Errors or Good.
type Ratio struct {
	Errors string
	Good   string
	Total  string
}

// Latency counts the observations above a threshold as errors.
type Latency struct {
	Histogram string
	Threshold float64
	Native    bool
}

// A Probe is a gauge that is 1 for success and 0 for failure.
type Probe struct {
	Success string
}

// A Query is free PromQL: Total with Errors or Good, or ErrorRatio alone.
type Query struct {
	Errors     string
	Good       string
	Total      string
	ErrorRatio string
}

// Alerting configures the alerts.
type Alerting struct {
	Name        string
	Labels      map[string]string
	Annotations map[string]string
	MinErrors   int64
	Page        BurnTier
	Ticket      BurnTier
	Absent      Tier
	Exhausted   *Tier
}

// HasAnnotation reports whether the user gave this annotation, for any of the alerts.
func (a Alerting) HasAnnotation(name, text string) bool {
	tiers := []Tier{{Annotations: a.Annotations}, a.Page.Tier, a.Ticket.Tier, a.Absent}
	if a.Exhausted != nil {
		tiers = append(tiers, *a.Exhausted)
	}
	return slices.ContainsFunc(tiers, func(t Tier) bool {
		given, ok := t.Annotations[name]
		return ok && given == text
	})
}

// A Tier configures one alert.
type Tier struct {
	Disabled    bool
	Labels      map[string]string
	Annotations map[string]string
}

// A BurnTier is an alert that fires when any of its windows does.
type BurnTier struct {
	Tier
	Windows []BurnWindow
}

// A BurnWindow fires when BudgetPercent of the budget has gone within Long,
// and it is still going as fast within Short.
type BurnWindow struct {
	Short         string
	Long          string
	BudgetPercent float64
}
