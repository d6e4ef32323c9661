package convert

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	registry "github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func ratioOf(job string) string {
	return fmt.Sprintf(`{spec: {ratioMetric: {counter: true,
  good: {metricSource: {type: Prometheus, spec: {query: 'sum(http_requests_total{job="%s",code="200"})'}}},
  total: {metricSource: {type: Prometheus, spec: {query: 'sum(http_requests_total{job="%[1]s"})'}}}}}}`, job)
}

const queueLength = `{spec: {thresholdMetric: {metricSource: {type: Prometheus, spec: {query: queue}}}}}`

func openSLONamed(name, method, rest string) string {
	return fmt.Sprintf("---\n{apiVersion: openslo/v1, kind: SLO, metadata: {name: %s}, spec: {budgetingMethod: %s,\n"+
		"  timeWindow: [{duration: 1d, isRolling: true}], %s}}\n", name, method, rest)
}

// From the 6th minute to the 45th, the rules run. A tenth of a's requests fail for ten minutes,
// at a quarter of its usual traffic. A fifth of b's fail for ten minutes, of which five are the
// same. The queue is long for six.
func TestEachMethodHasTheSpecificationsArithmetic(t *testing.T) {
	const minute = time.Minute
	a := sim.Service{
		Pods: 1, Labels: map[string]string{"job": "a"}, Failing: sim.Between(20*minute, 30*minute, 0.1),
		Rate: func(at time.Duration) float64 { return 100 - sim.Between(14*minute, 36*minute, 75)(at) },
	}
	b := sim.Service{
		Pods: 1, Labels: map[string]string{"job": "b"}, Rate: a.Rate, Failing: sim.Between(25*minute, 35*minute, 0.2),
	}
	queue := &sim.Series{Labels: labels.FromStrings("__name__", "queue"),
		Value: func(at time.Duration) (float64, bool) {
			return 5 + sim.Between(20*minute+time.Second, 26*minute+time.Second, 100)(at), true
		}}
	one := func(indicator, objective string) string {
		return "indicator: " + indicator + ", objectives: [{target: 0.99, " + objective + "}]"
	}
	both := func(first, second string) string {
		return "objectives: [{indicator: " + ratioOf("a") + ", " + first + "}, {indicator: " + ratioOf("b") + ", " +
			second + "}]"
	}
	const slices = "target: 0.99, timeSliceTarget: 0.95, timeSliceWindow: 1m"
	// Each case gives the minutes of a day's budget that are spent. At 99 %, it has 14.4.
	meanTraffic := (17*100 + 22*25) / 39.0
	cases := map[string]struct {
		method, spec string
		minutes      float64
	}{
		"occurrences":         {occurrences, one(ratioOf("a"), ""), 10 * 0.1 * 25 / meanTraffic},
		"slices":              {timeslices, one(ratioOf("a"), "timeSliceTarget: 0.95, timeSliceWindow: 1"), 10},
		"lenient-slices":      {timeslices, one(ratioOf("a"), "timeSliceTarget: 0.85, timeSliceWindow: 1m"), 0},
		"ratio-slices":        {ratioTimeslices, one(ratioOf("a"), "timeSliceWindow: 1m"), 10 * 0.1},
		"long-ratio-slices":   {ratioTimeslices, one(ratioOf("a"), "timeSliceWindow: 10m"), 10 * 0.1},
		"threshold":           {occurrences, one(queueLength, "op: lte, value: 5"), 6},
		"threshold-slices":    {timeslices, one(queueLength, "op: lt, value: 50, timeSliceWindow: 5m"), 10},
		"threshold-ratio":     {ratioTimeslices, one(queueLength, "op: lt, value: 50, timeSliceWindow: 2m"), 6},
		"composite-of-slices": {timeslices, both(slices, slices), 15},
		"composite-of-ratios": {
			ratioTimeslices, both("target: 0.99, timeSliceWindow: 1m",
				"target: 0.99, timeSliceWindow: 1m, compositeWeight: 2"),
			10*0.1 + 2*10*0.2,
		},
		// b has half the budget, so it burns twice as fast, and the weight halves that again.
		"composite": {
			occurrences, both("target: 0.99", "target: 0.995, compositeWeight: 0.5"),
			(10*0.1 + 10*0.2) * 25 / meanTraffic,
		},
	}
	var text string
	for name, c := range cases {
		text += openSLONamed(name, c.method, c.spec)
	}
	s, err := sim.New(t.TempDir(), append(append(a.Series(), b.Series()...), queue)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	// Only the rules that lead to the budget run.
	group := rules.Group{Name: "g"}
	for _, r := range convertedRules(t, text) {
		if r.Record != "" && r.Record != slo.BurnRateSeries {
			group.Rules = append(group.Rules, r)
		}
	}
	for err = errors.Join(s.Pause(6*minute), s.Load(group)); err == nil && s.Now < 45*minute; {
		err = s.Step(t.Context())
	}
	for name, c := range cases {
		got, queryErr := s.Query(t.Context(), fmt.Sprintf("%s{slo=%q}", slo.BudgetSeries, name))
		if want := 1 - c.minutes/14.4; err != nil || queryErr != nil || len(got) != 1 ||
			math.Abs(got[0].F-want) > 0.01 {
			t.Errorf("%s: the budget is %v, want %.4f (%v, %v)", name, got, want, err, queryErr)
		}
	}
}

// convertedRules gives the rules of SLOs that may refer to each other.
func convertedRules(t *testing.T, text string) (all []rules.Rule) {
	t.Helper()
	docs, _ := input.Parse("f.yaml", []byte(text))
	r := Convert(docs, usual)
	if r.Refused > 0 {
		t.Fatal(r.Problems)
	}
	var objects []desired.Object
	for _, u := range r.Units {
		for _, o := range u.Objects {
			if object, ok := o.Manifest.(*v1alpha1.ServiceLevelObjective); ok {
				object.SetProviderConfigReference(&xpv2.ProviderConfigReference{})
				objects = append(objects, object)
			}
		}
	}
	for _, o := range objects {
		w, err := registry.Want(t.Context(), o,
			&desired.Input{Config: &v1alpha1.ProviderConfigSpec{}, Catalog: manifest.NewCatalog(objects),
				Preview: true})
		if err != nil {
			t.Fatal(o.GetName(), err)
		}
		all = append(all, w.Parts[0].Want.Content.Body.Rules...)
	}
	return all
}

func TestOpenSLOWindows(t *testing.T) {
	with := func(window string) string {
		return strings.Replace(openSLONamed("a", occurrences,
			"indicator: "+ratioOf("a")+", objectives: [{target: 0.99}]"),
			"duration: 1d, isRolling: true", window, 1)
	}
	dated := func(duration, start, zone string) string {
		return with(fmt.Sprintf("duration: %s, calendar: {startTime: %s, timeZone: %s}", duration, start, zone))
	}
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		return fmt.Sprint(o.ForProvider.Window, o.ForProvider.Calendar)
	}, map[string]outcome{
		"a month": {
			text: dated("1M", "2020-03-01 00:00:00", "Europe/Berlin"), want: []string{"&{Month Europe/Berlin 0 }"},
		},
		"a fiscal year": {
			text: dated("1Y", "2020-04-01 00:00:00", "UTC"), want: []string{"&{Year UTC 0 2020-04-01T00:00}"},
		},
		"sprints": {
			text: dated("2w", "2022-01-01 12:00:00", "UTC"), want: []string{"&{Week UTC 2 2022-01-01T12:00}"},
		},
		"hours": {text: dated("24h", "2022-01-01 00:00:00", "UTC"), want: []string{"&{Day UTC 0 }"}},
		"a small m": {
			text: dated("1m", "2022-01-01 00:00:00", "UTC"), want: []string{"&{Month UTC 0 }"},
			says: "is read as months",
		},
		"a rolling quarter": {
			text: with("duration: 1Q, isRolling: true"), want: []string{"90d<nil>"}, says: "becomes 90 days",
		},
		"an unknown zone": {text: dated("1M", "2020-03-01 00:00:00", "Mars"), says: `calendar.timeZone: is "Mars"`},
		"no start":        {text: dated("1M", "soon", "UTC"), says: `calendar.startTime: is "soon"`},
		"two years": {
			text: dated("2Y", "2020-01-01 00:00:00", "UTC"), says: "timeWindow[0].duration: is 2, but",
		},
	})
}

func TestV2AlphasSpellings(t *testing.T) {
	const text = `{apiVersion: openslo.com/v2alpha, kind: DataSource, metadata: {name: p}, spec: {type: Prometheus}}
---
{apiVersion: openslo.com/v2alpha, kind: SLI, metadata: {name: queue},
  spec: {thresholdMetric: {dataSourceRef: p, spec: {query: max by (topic) (queue)}}}}
---
{apiVersion: openslo.com/v2alpha, kind: SLO, metadata: {name: a, labels: {team: x}},
  spec: {serviceRef: shop, sliRef: queue,
  timeWindow: [{duration: 1w, isRolling: true}], budgetingMethod: Occurrences,
  objectives: [{op: lt, value: 5, target: 0.9}, {op: lt, value: 50, target: 0.99, labels: {tier: slow}}]}}
---
{apiVersion: openslo.com/v2alpha, kind: SLO, metadata: {name: b}, spec: {timeWindow: [{duration: 1w, isRolling: true}],
  objectives: [{target: 0.9, sli: {spec: {ratioMetric: {counter: true,
    bad: {dataSourceSpec: {type: Prometheus}, spec: {query: bad}}, total: {dataSourceRef: p, spec: {query: all}}}}}}]}}
`
	expect(t, func(o *v1alpha1.ServiceLevelObjective) string {
		var parts []string
		for _, p := range o.ForProvider.Parts() {
			parts = append(parts, fmt.Sprint("{", p.Name, " ", p.Weight, "}"))
		}
		return fmt.Sprint(o.Name, o.ForProvider.Labels, o.ForProvider.GroupBy, parts)
	}, map[string]outcome{
		"all": {text: text, want: []string{
			"a-0map[service:shop team:x] [topic] []", "a-1map[service:shop team:x tier:slow] [topic] []",
			"b-0map[] [] []", "bmap[] [] [{b-0 <nil>}]",
		}},
		"another source": {
			text: strings.ReplaceAll(text, "Prometheus", "Datadog"), says: "the source Datadog has no counterpart",
		},
	})
	convertedRules(t, text)
}
