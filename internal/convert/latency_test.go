package convert

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// expand writes out the abbreviations in these tests' queries.
var expand = strings.NewReplacer(
	"FAST", `sum(rate(ms_bucket{job="a",le="2500"}[{{.window}}]))`,
	"ALL", `sum(rate(ms_count{job="a"}[{{.window}}]))`,
	"INF", `sum(rate(ms_bucket{job="a",le="+Inf"}[{{.window}}]))`,
	"NATIVE", `sum(rate(ms{job="a"}[{{.window}}]))`,
	"[W]", "[{{.window}}]",
).Replace

func slothEvents(errors, total string) string {
	return fmt.Sprintf("{service: s, slos: [{name: NAME, objective: 99, "+
		"sli: {events: {error_query: %q, total_query: %q}}}]}", expand(errors), expand(total))
}

func slothRaw(ratio string) string {
	return fmt.Sprintf("{service: s, slos: [{name: NAME, objective: 99, sli: {raw: {error_ratio_query: %q}}}]}",
		expand(ratio))
}

// openSLOWith gives an SLO whose ratioMetric has the settings, and then pairs of a field and its query.
func openSLOWith(settings string, queries ...string) string {
	for i := 0; i < len(queries); i += 2 {
		settings += fmt.Sprintf(" %s: {metricSource: {spec: {query: %q}}},", queries[i], expand(queries[i+1]))
	}
	return "{kind: SLO, metadata: {name: s-NAME}, spec: {objectives: [{target: 0.99}], " +
		"indicator: {spec: {ratioMetric: {" + settings + "}}}}}"
}

func pyrraLatency(success, total string) string {
	return fmt.Sprintf("{kind: ServiceLevelObjective, metadata: {name: s-NAME}, spec: {target: 99, window: 4w, "+
		"indicator: {latency: {success: {metric: %q}, total: {metric: %q}}}}}", success, total)
}

// latencies are all the same SLO: requests of job a within 2500 ms.
var latencies = []string{
	pyrraLatency(`ms_bucket{job="a",le="2500"}`, `ms_count{job="a"}`),
	pyrraLatency(`ms_bucket{job="a",le=~"2500|2500.0"}`, `ms_bucket{job="a",le="+Inf"}`),
	pyrraLatency(`ms_bucket{job="a",le=~"2500(\\.0)?"}`, `ms_count{job="a"}`),
	slothEvents("ALL - FAST", "ALL"),
	slothEvents("(INF - FAST) or vector(0)", "ALL"),
	slothEvents("clamp_min((ALL) - (FAST), 0)", "INF"),
	slothEvents(`sum(rate(ms_count{job="a"}[W]) - ignoring (le) rate(ms_bucket{le="2.5e3",job="a"}[W]))`, "ALL"),
	slothRaw("1 - (FAST / ALL)"),
	slothRaw("(ALL - FAST) / (ALL > 0)"),
	openSLOWith("", "good", "FAST", "total", "ALL"),
	openSLOWith("", "good", `ms_bucket{job="a",le="2500"}`, "total", `ms_count{job="a"}`),
	openSLOWith("", "bad", `sum(ms_count{job="a"}) - sum(ms_bucket{job="a",le="2500"})`, "total", "ALL"),
	openSLOWith("rawType: success,", "raw", "FAST / ALL"),
	openSLOWith("rawType: failure,", "raw", "1 - FAST / INF"),
}

func TestALatencySLOBecomesOne(t *testing.T) {
	cases := map[string]outcome{}
	for _, text := range latencies {
		cases[text] = outcome{text: text, want: []string{`&{ms{job="a"} 2500 false}`}}
	}
	for _, text := range []string{
		slothRaw("1 - histogram_fraction(0, 2500, NATIVE)"),
		slothRaw("histogram_fraction(2500, +Inf, NATIVE)"),
		slothEvents("histogram_count(NATIVE) * histogram_fraction(2500, +Inf, NATIVE)", "histogram_count(NATIVE)"),
		openSLOWith("rawType: success,", "raw", "histogram_fraction(-Inf, 2500, NATIVE)"),
	} {
		cases[text] = outcome{text: text, want: []string{`&{ms{job="a"} 2500 true}`}}
	}
	// These count the fast requests as the errors, or count other requests.
	for _, text := range []string{
		slothEvents("FAST", "ALL"),
		slothRaw("FAST / ALL"),
		slothRaw("histogram_fraction(0, 2500, NATIVE)"),
		slothEvents("ALL - FAST", "sum(rate(other_count[W]))"),
		pyrraLatency(`ms_bucket{job="a",le=~"1|2500"}`, `ms_count{job="a"}`),
	} {
		cases[text] = outcome{text: text, want: []string{"<nil>"}}
	}
	cases["+Inf"] = outcome{text: openSLOWith("", "good", "INF", "total", "ALL"), says: "could never burn"}
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		return fmt.Sprint(o.ForProvider.Indicator.Latency)
	}, cases)
}

// numbered joins SLOs into one file, in which they are named s-0, s-1 and so on.
func numbered(sources []string) string {
	var out strings.Builder
	for i, text := range sources {
		out.WriteString("---\n" + strings.Replace(text, "NAME", fmt.Sprint(i), 1) + "\n")
	}
	return out.String()
}

// errorRatios gives the recorded error ratio of one of numbered's SLOs, if it has one.
func errorRatios(t *testing.T, s *sim.Sim, i int) (out []float64) {
	t.Helper()
	vector, err := s.Query(t.Context(), fmt.Sprintf(`%s{slo="s-%d"} / %s`, slo.ErrorsSeries, i, slo.EventsSeries))
	if err != nil {
		t.Fatal(err)
	}
	for _, sample := range vector {
		out = append(out, math.Round(sample.F*1e6)/1e6)
	}
	return out
}

func TestEverySpellingOfABoundMatchesAndAMissingBucketIsNoData(t *testing.T) {
	const okAndFast = `ms_bucket{job="a",code="200",le="2500"}`
	sources := append([]string{
		// These stay free queries.
		openSLOWith("", "good", "(FAST + FAST) / 2", "total", "ALL"),
		slothEvents("ALL - (FAST + FAST) / 2", "ALL"),
		slothRaw("1 - ((FAST + FAST) or vector(0)) / 2 / ALL"),
		slothRaw("1 - (FAST + FAST) / 2 / ALL"),
		// These become a ratio, since only some answers count as good.
		pyrraLatency(okAndFast, `ms_count{job="a"}`),
		slothEvents("ALL - sum(rate("+okAndFast+"[W]))", "ALL"),
	}, latencies...)
	for stored, want := range map[string]string{"2500": "[0.1]", "2500.0": "[0.1]", "250": "[]"} {
		s := evaluate(t, numbered(sources), 7*time.Minute,
			sim.Steady(10, "ms_count", "job", "a", "code", "200"),
			sim.Steady(10, "ms_bucket", "job", "a", "code", "200", "le", "+Inf"),
			sim.Steady(9, "ms_bucket", "job", "a", "code", "200", "le", stored))
		for i, text := range sources {
			if got := fmt.Sprint(errorRatios(t, s, i)); got != want {
				t.Errorf("with le=%q, the error ratio is %s, want %s, for %s", stored, got, want, text)
			}
		}
	}
}
