package ruler_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/alerttest/traffic"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// agree runs a group here, and one minute at a time on Prometheus's rule manager and TSDB. It
// compares the firing alerts and every recorded series at each minute.
func agree(t *testing.T, list []rules.Rule, length time.Duration, series func(start time.Time) []promql.Series) {
	t.Helper()
	var start time.Time
	var given []promql.Series
	var scraped []*sim.Series
	for i, s := range series(time.Unix(0, 0)) {
		scraped = append(scraped, &sim.Series{Labels: s.Metric, Value: func(at time.Duration) (float64, bool) {
			j, found := slices.BinarySearchFunc(given[i].Floats, start.Add(at).UnixMilli(),
				func(p promql.FPoint, t int64) int { return int(p.T - t) })
			if !found {
				return 0, false
			}
			return given[i].Floats[j].F, !value.IsStaleNaN(given[i].Floats[j].F)
		}})
	}
	reference, err := sim.New(t.TempDir(), scraped...)
	must(t, err)
	defer func() { must(t, reference.Close()) }()
	start = reference.Time()
	given = series(start)
	group := rules.Group{Name: "g", Rules: list}
	must(t, reference.Load(group))
	// The reference makes its first evaluation after a minute.
	r, err := ruler.New(start.Add(time.Minute), []rules.Group{group}, given)
	must(t, err)
	changes, err := r.Run(t.Context(), start.Add(length))
	must(t, err)

	const recorded = `{__name__=~".+:.+"}`
	firing, everFired := map[string]bool{}, len(changes) > 0
	for reference.Now < length {
		must(t, reference.Step(t.Context()))
		for ; len(changes) > 0 && !changes[0].At.After(reference.Time()); changes = changes[1:] {
			if firing[changes[0].Labels.String()] = true; !changes[0].Firing {
				delete(firing, changes[0].Labels.String())
			}
		}
		wantFiring, want, got := map[string]bool{}, map[string]float64{}, map[string]float64{}
		for _, a := range reference.Firing() {
			wantFiring[a.Labels.String()] = true
		}
		theirs, err := reference.Query(t.Context(), recorded)
		must(t, err)
		for _, s := range theirs {
			want[s.Metric.String()] = s.F
		}
		ours, err := r.Query(t.Context(), recorded, reference.Time())
		must(t, err)
		for _, s := range ours {
			set := map[string]string{}
			for name, v := range s.Metric {
				set[string(name)] = string(v)
			}
			got[labels.FromMap(set).String()] = float64(s.Value)
		}
		if diff := cmp.Diff(wantFiring, firing) + cmp.Diff(want, got, cmpopts.EquateApprox(1e-8, 1e-9)); diff != "" {
			t.Fatalf("at %s (-Prometheus +ours):\n%s", reference.Now, diff)
		}
	}
	if !everFired {
		t.Error("no alert fired, so the comparison shows little")
	}
}

func TestAnSLOGivesWhatPrometheusDoesMinuteByMinute(t *testing.T) {
	t.Parallel()
	for seed, edit := range []func(*slo.Spec){
		func(*slo.Spec) {},
		// With a short window the totals are saved often, and a groupBy makes the rates read them.
		func(s *slo.Spec) { s.Window, s.Target, s.GroupBy = "1d", 99, []string{"handler"} },
	} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			spec := slo.Spec{
				Name: "shop/checkout", Target: 99.9, Cluster: slo.Cluster{Name: "eu", Label: "cluster", Filter: true},
				Indicator: slo.Indicator{Ratio: &slo.Ratio{Errors: `requests{code=~"5.."}`, Total: `requests`}},
				Alerting:  slo.Alerting{Exhausted: &slo.Tier{}},
			}
			edit(&spec)
			block, err := slo.Generate(spec)
			must(t, err)
			for i := range block.Rules {
				// The reference would expand them at each evaluation, which is slow.
				block.Rules[i].Annotations = nil
			}
			service, err := traffic.Derive(t.Context(), spec, nil)
			must(t, err)
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			var phases []traffic.Phase
			for i, failing := range []float64{0, 0.02, 0, 1, 0, 0, 0.001} {
				phases = append(phases, traffic.Phase{
					For: time.Duration(20+random.IntN(50)) * 30 * time.Second, Rate: 100 * random.Float64(),
					Failing: failing, Absent: i == 4,
				})
			}
			const length = 3*time.Hour + 20*time.Minute
			agree(t, block.Rules, length, func(start time.Time) []promql.Series {
				return service.Series(phases, start, length)
			})
		})
	}
}

func wave(start time.Time) []promql.Series {
	s := promql.Series{Metric: labels.FromStrings("__name__", "level", "job", "tank")}
	for i := range 240 {
		at := start.Add(time.Duration(i) * sim.ScrapeInterval)
		s.Floats = append(s.Floats, promql.FPoint{T: at.UnixMilli(), F: math.Round(2 * math.Sin(float64(i)/20))})
	}
	return []promql.Series{s}
}

func TestAwkwardRulesGiveWhatPrometheusDoes(t *testing.T) {
	t.Parallel()
	minutes := func(n int) model.Duration { return model.Duration(time.Duration(n) * time.Minute) }
	agree(t, []rules.Rule{
		{Record: "reads:later", Expr: `later:rule * 2`},
		{Record: "reads:itself", Expr: `(reads:itself or 0 * level) + level`},
		{Record: "reads:its_range", Expr: `count_over_time(reads:its_range[5m]) or level`},
		{Record: "reads:its_subquery", Expr: `max_over_time(reads:its_subquery[3m:1m]) + 1 or level`},
		{Record: "reads:future", Expr: `last_over_time(level[10m] offset -5m)`},
		{Record: "reads:end", Expr: `max_over_time((level - level @ end())[10m:1m])`},
		{Record: "reads:alerts", Expr: `count(ALERTS{alertname="High"}) or vector(0)`},
		{Record: "later:rule", Expr: `level > 0`},
		{Record: "reads:recorded_end", Expr: `sum_over_time((level * later:rule @ end())[10m:1m])`},
		{Record: "reads:later_end", Expr: `sum_over_time((level * on () two:writers{n="2"} @ end())[10m:1m])`},
		{Record: "reads:a_moment", Expr: `max_over_time(later:rule[10m] @ 1767572100) or level @ 1767573300`},
		{Record: "a:scalar", Expr: `time()`},
		{Record: "two:writers", Expr: `level`, Labels: map[string]string{"n": "1"}},
		{Record: "reads:both", Expr: `sum(two:writers)`},
		{Record: "two:writers", Expr: `level * 10`, Labels: map[string]string{"n": "2"}},
		{Alert: "High", Expr: `level > 1`, For: minutes(3), KeepFiringFor: minutes(7)},
		{Alert: "Templated", Expr: `level != 0`, Labels: map[string]string{"is": `{{ $labels.job }} {{ $value }}`}},
	}, 110*time.Minute, wave)
}

func TestGroupSettings(t *testing.T) {
	t.Parallel()
	start := time.Unix(0, 0).UTC()
	alert := []rules.Rule{{Alert: "High", Expr: `level > 1`}}
	// The level reaches 2 after 8m30s.
	for want, settings := range map[time.Duration]rules.Settings{
		9 * time.Minute:    {},
		510 * time.Second:  {Interval: model.Duration(15 * time.Second)},
		10 * time.Minute:   {Interval: model.Duration(5 * time.Minute)},
		1140 * time.Second: {QueryOffset: new(model.Duration(10 * time.Minute))},
	} {
		r, err := ruler.New(start, []rules.Group{{Settings: settings, Rules: alert}}, wave(start))
		must(t, err)
		changes, err := r.Run(t.Context(), start.Add(time.Hour))
		if must(t, err); changes[0].At.Sub(start) != want {
			t.Errorf("with %+v it fires after %s, want %s", settings, changes[0].At.Sub(start), want)
		}
	}
}

func TestAReplacedGroupGoesOnWithItsSeries(t *testing.T) {
	t.Parallel()
	start := time.Unix(0, 0)
	r, err := ruler.New(start, []rules.Group{{Rules: []rules.Rule{
		{Record: "goes", Expr: "vector(1)"}, {Record: "stays", Expr: "vector(1)"},
	}}}, nil)
	must(t, err)
	_, err = r.Run(t.Context(), start.Add(9*time.Minute))
	must(t, errors.Join(err, r.Replace(0, rules.Group{Rules: []rules.Rule{{Record: "stays", Expr: "vector(10)"}}})))
	_, err = r.Run(t.Context(), start.Add(11*time.Minute))
	must(t, err)
	got, err := r.Query(t.Context(), "sum_over_time(stays[1h]) unless goes", start.Add(11*time.Minute))
	if err != nil || len(got) != 1 || got[0].Value != 30 {
		t.Errorf("got %v, want 30: %v", got, err)
	}
}

func TestAFailingRuleIsNamedWithItsFirstFailure(t *testing.T) {
	t.Parallel()
	start := time.Unix(0, 0).UTC()
	const two = `level or label_replace(level > 1, "job", "other", "", "")`
	for words, g := range map[string]rules.Group{
		"limit of 1":  {Settings: rules.Settings{Limit: 1}, Rules: []rules.Rule{{Record: "a:b", Expr: two}}},
		"same labels": {Rules: []rules.Rule{{Record: "a:b", Expr: two, Labels: map[string]string{"job": "x"}}}},
		"duplicate":   {Rules: []rules.Rule{{Record: "a:b", Expr: `level * on () (` + two + `)`}}},
	} {
		r, err := ruler.New(start, []rules.Group{g}, wave(start))
		must(t, err)
		_, err = r.Run(t.Context(), start.Add(time.Hour))
		if f, ok := errors.AsType[*ruler.Failure](err); !ok || f.At.Sub(start) != 9*time.Minute ||
			!strings.Contains(f.Error(), words) {
			t.Errorf("want a failure with %q after 9m, got %+v", words, err)
		}
	}
}
