package convert

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestBothSidesOfARatioHaveOneUnit(t *testing.T) {
	gauge := func(name string, value float64) *sim.Series {
		return &sim.Series{
			Labels: labels.FromStrings("__name__", name),
			Value:  func(time.Duration) (float64, bool) { return value, true },
		}
	}
	sources := []string{
		openSLOWith("", "good", "sum(seats) - sum(seats_broken)", "total", "sum(seats)"),
		openSLOWith("", "good", "seats - seats_broken", "total", "seats"),
		openSLOWith("", "bad", "avg_over_time(seats_broken[W]) + on () 0 * sum(avg_over_time(seats[W]))", "total",
			"seats"),
		openSLOWith("counter: false,", "bad", "sum(seats_broken)", "total", "sum(seats_total)"),
		openSLOWith("", "bad", "failed_total", "total", "calls_total"),
		openSLOWith("", "bad", "failed_total", "total", "sum(increase(calls_total[1h]))"),
		openSLOWith("", "bad", "sum(increase(failed_total[W]))", "total", "calls_total"),
	}
	s := evaluate(t, numbered(sources), 7*time.Minute,
		gauge("seats", 10), gauge("seats_total", 10), gauge("seats_broken", 2),
		sim.Steady(10, "calls_total"), sim.Steady(2, "failed_total"))
	for i, text := range sources {
		if got := fmt.Sprint(errorRatios(t, s, i)); got != "[0.2]" {
			t.Errorf("the error ratio is %s, want 0.2, for %s", got, text)
		}
	}
}

func TestAGuessAboutCountersIsNeverSilent(t *testing.T) {
	const unclear = "good.metricSource.spec.query: has no range, and the names of the ratio's metrics"
	pair := func(good, total string) string { return openSLOWith("", "good", good, "total", total) }
	one := []string{"SLO"}
	expect(t, func(*v1alpha1.ServiceLevelObjective) string { return "SLO" }, map[string]outcome{
		"one of each":      {text: pair("sum(seats_free)", "sum(seats_total)"), says: unclear},
		"a count":          {text: pair("free_count", "seats_total"), says: unclear},
		"counters":         {text: pair("a_total", "b_total"), want: one, says: "are read as counters"},
		"gauges":           {text: pair("a", "b"), want: one, says: "are read as gauges"},
		"a gauge and rate": {text: pair("a", "sum(rate(b[W]))"), says: "would have different units"},
		"no sum":           {text: pair("count(up == 1)", "count(up)"), says: "only sums and differences"},
	})
}
