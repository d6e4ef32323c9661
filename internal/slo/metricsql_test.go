package slo

import "testing"

// Package e2e/metricsql tests what the results compute.
func TestRewritesForMetricsQL(t *testing.T) {
	g := &generator{Spec: Spec{MetricsQL: true}}
	for text, want := range map[string]string{
		"sum(rate(a[1h])) # rate(a[1h])\n> 0": "sum((increase(a[1h]) / 3600)) # rate(a[1h])\n> 0",
		"increase(a[5m] offset 1m)": "(increase(a[5m] offset 1m) and last_over_time(a[5m] offset 6m) " +
			"or max_over_time(a[5m] offset 1m) - min_over_time(a[5m] offset 1m) and rate(a[5m] offset 1m))",
		`sum_over_time(slo:events:rate5m{slo="a"}[1h:1m] offset 1ms)`: `sum_over_time(last_over_time(` +
			`slo:events:rate5m{slo="a"}[5m])[1h:1m] offset 1m1ms)`,
		"max_over_time((up unless slo:a @ end() > 1)[1h:1m]) + slo:a": "max_over_time((up unless " +
			"last_over_time(slo:a[5m] @ end()) > 1)[1h:1m]) + slo:a",

		"60 * count_over_time(ALERTS[90d:1m]) + 1": "60 * (2 * count_over_time(ALERTS[90d:2m])) + 1",
		"sum_over_time((rate(a[1h]))[366d:1m])":    "(6 * sum_over_time(((increase(a[1h]) / 3600))[366d:6m]))",

		// An empty result stands for no change.
		`count_over_time(a{b="rate(c[5m])"}[1d:1m]) + rate(sum(a)[1h:1m])`: "",
	} {
		if want == "" {
			want = text
		}
		if got := g.exprInDialect(text); got != want {
			t.Errorf("%s\n gives %s\n want  %s", text, got, want)
		}
	}
}
