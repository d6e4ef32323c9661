package v1alpha1

// An Indicator says what an SLO measures.
//
// +kubebuilder:validation:XValidation:rule="[has(self.ratio), has(self.latency), has(self.probe), has(self.query), has(self.timeSlice), has(self.composite)].exists_one(x, x)",message="set exactly one of ratio, latency, probe, query, timeSlice and composite"
type Indicator struct {
	// Ratio compares two counters. Give total, and one of errors and good, each as a plain
	// selector.
	// +optional
	Ratio *RatioIndicator `json:"ratio,omitempty"`

	// Latency counts a histogram's slow observations as errors.
	// +optional
	Latency *LatencyIndicator `json:"latency,omitempty"`

	// Probe counts the samples of a gauge that is 1 for success and 0 for failure.
	// +optional
	Probe *ProbeIndicator `json:"probe,omitempty"`

	// Query is any PromQL, with {{.window}} as its range. Give total with one of errors and
	// good, or errorRatio alone.
	// +optional
	Query *QueryIndicator `json:"query,omitempty"`

	// TimeSlice counts the slices of time in which a query meets a condition.
	// +optional
	TimeSlice *TimeSliceIndicator `json:"timeSlice,omitempty"`

	// Composite combines other SLOs.
	// +optional
	Composite *CompositeIndicator `json:"composite,omitempty"`
}

// A RatioIndicator compares two counters, each given as a plain selector.
//
// +kubebuilder:validation:XValidation:rule="has(self.errors) != has(self.good)",message="set exactly one of errors and good"
type RatioIndicator struct {
	// Errors selects the failed events, as in http_requests_total{code=~"5.."}.
	// While it selects nothing, there are no errors.
	// +optional
	Errors string `json:"errors,omitempty"`

	// Good selects the successful events. While it selects nothing, all have failed.
	// +optional
	Good string `json:"good,omitempty"`

	// Total selects all events.
	Total string `json:"total"`
}

// A LatencyIndicator reads a histogram.
type LatencyIndicator struct {
	// Histogram selects the histogram by its base name, without _bucket or le, as in
	// http_request_duration_seconds{job="shop"}.
	Histogram string `json:"histogram"`

	// Threshold is the slowest good observation, in the histogram's unit. For a
	// classic histogram it must be one of the bucket bounds.
	// +kubebuilder:validation:XValidation:rule="self > 0.0",message="must be above 0, in the histogram's unit: 0.3 is 300 ms for a histogram in seconds"
	Threshold float64 `json:"threshold"`

	// Native is true for a native histogram.
	// +optional
	Native bool `json:"native,omitempty"`
}

// A ProbeIndicator reads a gauge.
type ProbeIndicator struct {
	// Success selects the gauge, as in probe_success{job="shop"}.
	Success string `json:"success"`
}

// A QueryIndicator is PromQL with {{.window}} as its range.
//
// +kubebuilder:validation:XValidation:rule="has(self.errorRatio) ? !has(self.errors) && !has(self.good) && !has(self.total) : has(self.total) && has(self.errors) != has(self.good)",message="set total with one of errors and good, or errorRatio alone"
type QueryIndicator struct {
	// Errors gives the failed events, as in sum(rate(failures_total[{{.window}}])).
	// +optional
	Errors string `json:"errors,omitempty"`

	// Good gives the successful events.
	// +optional
	Good string `json:"good,omitempty"`

	// Total gives all events, in the same unit.
	// +optional
	Total string `json:"total,omitempty"`

	// ErrorRatio gives the fraction of failed events, from 0 to 1.
	// +optional
	ErrorRatio string `json:"errorRatio,omitempty"`
}

// A TimeSliceIndicator judges each slice of time as good or bad. Its events are the slices.
type TimeSliceIndicator struct {
	// Query is evaluated at the end of each slice, with the slice as {{.window}}. If
	// it gives several series, a slice is good only if all of them are.
	Query string `json:"query"`

	// Op compares the result with value: lt, lte, gt or gte. The slice is good if that holds.
	// +kubebuilder:validation:Enum=lt;lte;gt;gte
	Op string `json:"op"`

	// Value is what the result is compared with.
	Value float64 `json:"value"`

	// Slice is the length of a slice. It must divide a day, and be no shorter than
	// the group's interval. The default is 1m.
	// +optional
	Slice Duration `json:"slice,omitempty"`

	// Missing says what a slice is when the query has no result, or NaN: Good (the
	// default), Bad, or Ignore, which leaves it out of the budget.
	// +kubebuilder:validation:Enum=Good;Bad;Ignore
	// +optional
	Missing string `json:"missing,omitempty"`
}

// A CompositeIndicator combines the error ratios of other SLOs.
type CompositeIndicator struct {
	// Mode says how the parts are combined. All, the default, is a journey that succeeds only
	// if every part does. Weighted is the weighted mean of the parts' error ratios. Sum adds
	// them up, each times its weight.
	// +kubebuilder:validation:Enum=All;Weighted;Sum
	// +optional
	Mode string `json:"mode,omitempty"`

	// Parts are the SLOs. They cannot be deleted while the composite uses them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=20
	Parts []CompositePart `json:"parts"`
}

// A CompositePart is one SLO of a composite.
type CompositePart struct {
	// Name is that of a ServiceLevelObjective in this Kubernetes namespace, with the
	// same provider config and scope.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Weight is above 0, and 1 by default. The mode All takes no weights.
	// +optional
	Weight *float64 `json:"weight,omitempty"`

	// MayBeMissing is set in memory, to check a composite whose parts are not at hand.
	MayBeMissing bool `json:"-"`
}
