// Package metricsql tests what an SLO's rules compute on real VictoriaMetrics. The traffic is in
// the past, and the test takes vmalert's place, so that a day takes seconds. Package e2e has the
// tests with vmalert itself.
package metricsql
