package slo_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

func TestInvalid(t *testing.T) {
	t.Parallel()
	query := func(q slo.Query) func(*slo.Spec) { return func(s *slo.Spec) { s.Indicator = slo.Indicator{Query: &q} } }
	errorRatio := func(text string) func(*slo.Spec) { return query(slo.Query{ErrorRatio: text}) }
	total := func(text string) slo.Spec { return checkout(func(s *slo.Spec) { s.Indicator.Ratio.Total = text }) }
	page := func(short, long string, percent float64) slo.Spec {
		return checkout(func(s *slo.Spec) {
			s.Alerting.Page.Windows = []slo.BurnWindow{{Short: short, Long: long, BudgetPercent: percent}}
		})
	}
	byHost := groupBy("host")
	one := func(k, v string) map[string]string { return map[string]string{k: v} }
	const rate = "rate(a[{{.window}}])"

	dated := func(c slo.Calendar) slo.Spec { return checkout(func(s *slo.Spec) { s.Calendar = &c }) }
	federated := func(s slo.Spec) slo.Spec { s.ReadsOtherTenants = true; return s }
	slice := func(edit func(*slo.TimeSlice)) slo.Spec {
		return checkout(sliced("", ""), func(s *slo.Spec) { edit(s.Indicator.TimeSlice) })
	}
	named := func(name string) slo.Spec {
		s := journey("")
		s.Indicator.Composite.Parts[1].Name = name
		return s
	}

	// Each field lists the specs that must be refused with its name.
	for field, specs := range map[string][]slo.Spec{
		"target": {checkout(target(100)), checkout(target(0)), checkout(target(math.NaN()))},
		"window": {
			checkout(func(s *slo.Spec) { s.Window = "23h" }),
			checkout(func(s *slo.Spec) { s.Window = "367d" }),
			checkout(oneDay, calendar("Month", "")),
		},
		"calendar":          {federated(checkout(calendar("Month", "")))},
		"calendar.period":   {checkout(calendar("Fortnight", ""))},
		"calendar.timeZone": {checkout(calendar("Month", "Europe/Berlim")), checkout(calendar("Month", "Local"))},
		"calendar.count":    {dated(slo.Calendar{Period: "Quarter", Count: 5})},
		"calendar.start": {
			dated(slo.Calendar{Period: "Week", Count: 2}),
			dated(slo.Calendar{Period: "Year", Start: "2026-04-01T00:00:00Z"}),
		},
		"accuracy":            {checkout(exact, calendar("Month", "")), checkout(exact, sliced("", ""))},
		"indicator.timeSlice": {federated(checkout(sliced("", "")))},
		"indicator.timeSlice.slice": {
			checkout(sliced("30s", "")), checkout(sliced("7m", "")), checkout(oneDay, sliced("6h", "")),
			checkout(sliced("1m", ""), func(s *slo.Spec) { s.Interval = 2 * minute }),
		},
		"indicator.timeSlice.op":      {slice(func(t *slo.TimeSlice) { t.Op = "<" })},
		"indicator.timeSlice.missing": {checkout(sliced("", "bad"))},
		"indicator.timeSlice.query": {
			slice(func(t *slo.TimeSlice) { t.Query = "1" }), checkout(byHost, sliced("", "")),
		},
		"indicator.composite":                 {federated(journey(""))},
		"indicator.composite.mode":            {journey("Any")},
		"indicator.composite.parts[0].weight": {journey(slo.ModeAll, 1, 2), journey(slo.ModeWeighted, 0, 1)},
		"indicator.composite.parts[1].name":   {named("shop/search"), named("shop/journey")},
		"indicator":                           {checkout(func(s *slo.Spec) { s.Indicator = slo.Indicator{} })},
		"indicator.ratio":                     {checkout(func(s *slo.Spec) { s.Indicator.Ratio.Good = "a" })},
		"indicator.ratio.total": {
			total("a{"), total("sum(a)"), total("a offset 1h"), total("a\n# provider-slo:v1 key=a~b"),
			total(`a{b="` + strings.Repeat("c", rules.MaxExprBytes) + `"}`), total(`a{cluster="us"}`),
			total(`a{cluster!="eu"}`),
		},
		"indicator.ratio.errors": {checkout(func(s *slo.Spec) { s.Indicator.Ratio.Errors = s.Indicator.Ratio.Total })},
		"indicator.latency.histogram": {checkout(func(s *slo.Spec) {
			s.Indicator = slo.Indicator{Latency: &slo.Latency{Histogram: "a_bucket", Threshold: 1}}
		})},
		"indicator.query.errorRatio": {
			checkout(errorRatio("rate(a[5m])")),
			checkout(errorRatio(`rate(a{w="{{.window}}"}[{{.window}}])`)),
			checkout(errorRatio(strings.Repeat("(", 300) + rate + strings.Repeat(")", 300))),
			checkout(byHost, errorRatio(rate+" / on (job) "+rate)),
		},
		"indicator.query.total": {checkout(byHost, query(slo.Query{Errors: rate, Total: "sum(" + rate + ")"}))},
		"indicator.query.errors": {
			checkout(byHost, query(slo.Query{Errors: "sum without (host) (" + rate + ")", Total: rate})),
		},
		"alerting.minErrors":      {checkout(errorRatio(rate), func(s *slo.Spec) { s.Alerting.MinErrors = 1 })},
		"groupBy[0]":              {checkout(groupBy("slo")), checkout(groupBy(slo.PartLabel))},
		"labels.slo":              {checkout(func(s *slo.Spec) { s.Labels = one("slo", "x") })},
		"labels.__name__":         {checkout(func(s *slo.Spec) { s.Labels = one("__name__", "x") })},
		"alerting.labels.cluster": {checkout(func(s *slo.Spec) { s.Alerting.Labels = one("cluster", "x") })},
		"alerting.absent.labels.host": {
			checkout(byHost, func(s *slo.Spec) { s.Alerting.Absent.Labels = one("host", "x") }),
		},
		"alerting.page.annotations.a": {
			checkout(func(s *slo.Spec) { s.Alerting.Page.Annotations = one("a", "{{ .x") }),
		},
		"alerting.annotations.a": {checkout(func(s *slo.Spec) { s.Alerting.Annotations = one("a", "\tb\nc") })},
		"alerting.ticket.labels": {
			checkout(func(s *slo.Spec) { s.Alerting.Ticket.Labels = one("severity", "critical") }),
		},
		"alerting.page.windows[0].short":         {page("1m", "1h", 2)},
		"alerting.page.windows[0].long":          {page("1h", "5m", 2)},
		"alerting.page.windows[0].budgetPercent": {page("5m", "10m", 50)},
		"group":                                  {checkout(func(s *slo.Spec) { s.Interval = 5 * minute })},
	} {
		for i, spec := range specs {
			_, err := slo.Generate(spec)
			if invalid, ok := errors.AsType[*problem.InvalidError](err); !ok || invalid.Field != field {
				t.Errorf("case %d: got %v, want an error on %s", i, err, field)
			}
		}
	}
}

func TestLabelPrecedence(t *testing.T) {
	t.Parallel()
	b := generate(t, checkout(func(s *slo.Spec) {
		s.GroupLabels = map[string]string{"a": "group", "b": "group", "slo": "group"}
		s.Labels = map[string]string{"b": "slo", "c": "slo", "severity": "slo"}
		s.Alerting.Name = "Burning"
		s.Alerting.Labels = map[string]string{"c": "alerting", "d": "alerting"}
		s.Alerting.Page.Labels = map[string]string{"d": "tier", "namespace": "tier"}
		s.Alerting.Ticket.Disabled = true
	}))
	got := map[string]map[string]string{}
	for _, r := range b.Rules {
		got[r.Name()] = r.Labels
	}
	const name = "shop/checkout"
	identity := map[string]string{"slo": name}
	own := map[string]string{"slo": name, "namespace": "shop", "a": "group", "b": "slo", "c": "slo", "severity": "slo"}
	want := map[string]map[string]string{
		slo.EventsSeries: identity, slo.ErrorsSeries: identity,
		slo.TotalsSeries: identity, slo.BurnRateSeries: identity,
		slo.ObjectiveSeries: own, slo.BudgetSeries: own,
		"Burning": {
			"slo": name, "namespace": "tier", "a": "group", "b": "slo", "c": "alerting", "d": "tier",
			"severity": "critical",
		},
		slo.AbsentAlert: {
			"slo": name, "namespace": "shop", "a": "group", "b": "slo", "c": "alerting", "d": "alerting",
			"severity": "warning",
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// A chart may fill in the cluster's name itself, and must still fold.
func TestOwnClusterMatcherIsAbsorbed(t *testing.T) {
	t.Parallel()
	for _, matcher := range []string{`cluster="eu"`, `cluster=~"eu|us"`, `cluster!="lab"`} {
		own := checkout(func(s *slo.Spec) {
			s.Indicator.Ratio.Total = `http_requests_total{` + matcher + `,job="checkout"}`
		})
		if !generate(t, own).Equal(generate(t, checkout())) {
			t.Errorf("the rules differ with %s", matcher)
		}
	}
}

func TestAlertsAreShort(t *testing.T) {
	t.Parallel()
	for _, accuracy := range []slo.Accuracy{slo.Recorded, slo.Exact} {
		spec := checkout(func(s *slo.Spec) { s.Accuracy, s.Alerting.Exhausted = accuracy, &slo.Tier{} })
		stored := join(t, rules.Group{Name: "g"}, spec).Rules
		if len(stored) > 10 {
			t.Errorf("%s takes %d rules", accuracy, len(stored))
		}
		for _, r := range stored {
			if r.Alert != "" && len(r.Expr) >= 600 {
				t.Errorf("%s has %d characters with its mark", r.Alert, len(r.Expr))
			}
		}
	}
}

// Cortex adds up the time that a query's selectors cover, and often allows 768 hours.
func TestNoQueryCoversMoreThan32Days(t *testing.T) {
	t.Parallel()
	var many []slo.BurnWindow
	for i := range 4 {
		many = append(many, slo.BurnWindow{
			Short: fmt.Sprint(40*i+20, "d"), Long: fmt.Sprint(40*i+40, "d"), BudgetPercent: 20,
		})
	}
	specs := []slo.Spec{checkout(func(s *slo.Spec) { s.Window, s.Alerting.Ticket.Windows = "366d", many })}
	for _, days := range []int{1, 7, 9, 10, 23, 31, 32, 45, 90, 91, 180, 270, 366} {
		window := func(s *slo.Spec) { s.Window = fmt.Sprint(days, "d") }
		specs = append(specs, checkout(window, groupBy("pod")))
		if days <= 31 {
			specs = append(specs, checkout(window, exact), checkout(window, func(s *slo.Spec) {
				s.HasOlderRates = true
			}))
		}
	}
	specs = append(specs, checkout(calendar("Month", "Europe/Berlin")), checkout(calendar("Year", "")))
	p := newProm(t)
	for _, spec := range specs {
		p.load(spec)
		p.Cost = sim.Cost{CountStored: true}
		p.run(p.Now + minute)
		covered := timeCovered(p.Cost.Ranges)
		if covered > 768*hour || covered < day {
			t.Errorf("the rules for %s %s cover %s", spec.Window, spec.Accuracy, covered)
		}
	}
}

// VictoriaMetrics takes 16 KiB in a query. Cortex's limit applies to each of a window's rules too.
func TestTheLargestRulesKeepToTheStoresLimits(t *testing.T) {
	t.Parallel()
	spec := checkout(calendar("Year", "Europe/Berlin"),
		func(s *slo.Spec) { s.Name = "payments-europe/checkout-availability" })
	covered, err := slo.Cover(spec)
	p := newProm(t)
	p.must(err)
	schedule, err := slo.NewSchedule(simEpoch.AddDate(-2, 0, 0), "2h", "FREQ=WEEKLY", "")
	p.must(err)
	window, err := slo.GenerateMaintenance(slo.Maintenance{
		Name: "payments-europe/upgrade", Cluster: spec.Cluster, Schedule: schedule, SLOs: []slo.Covered{covered},
		Now: simEpoch,
	})
	p.must(err)
	for _, r := range groupOf(window, generate(t, spec),
		generate(t, checkout(calendar("Month", "Africa/Casablanca")))).Rules {
		p.must(p.Load(rules.Group{Name: "g", Rules: []rules.Rule{r}}))
		p.Cost = sim.Cost{CountStored: true}
		if p.run(p.Now + minute); len(r.Expr) > 16<<10 || timeCovered(p.Cost.Ranges) > 768*hour {
			t.Errorf("%s has %d bytes, and covers %s", r.Name(), len(r.Expr), timeCovered(p.Cost.Ranges))
		}
	}
}

func timeCovered(ranges []sim.Range) (covered time.Duration) {
	slices.SortFunc(ranges, func(a, b sim.Range) int { return int((a.Newest - b.Newest).Milliseconds()) })
	reached := time.Duration(math.MinInt64)
	for _, r := range ranges {
		covered += max(r.Oldest-max(r.Newest, reached), 0)
		reached = max(reached, r.Oldest)
	}
	return covered
}
