package alerttest

import (
	"cmp"
	"context"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"

	"github.com/provider-slo/provider-slo/internal/alerttest/traffic"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// defaultRate is the events a second of a phase that gives none.
const defaultRate = 100

// mostSamples bounds a scenario's raw series, and so its memory.
const mostSamples = 20_000_000

// A Scenario is one test of a file, checked and ready to run.
type Scenario struct {
	Name string
	// Start and Length are the time that it covers.
	Start  time.Time
	Length time.Duration

	system *System
	doc    input.Doc
	field  string
	flows  []flow
	raw    []promql.Series
	wants  []want
}

// A flow is the traffic of one SLO.
type flow struct {
	slo     block
	service traffic.Service
	phases  []traffic.Phase
}

// A want is an expectation, with its names and times read.
type want struct {
	field    string
	receiver string
	// labels are all that an alert must have, its name and its slo label included.
	labels    map[string]string
	after, by time.Duration
	never     bool
	budget    *bounds
}

// Scenarios checks a file's tests against the system.
func (s *System) Scenarios(ctx context.Context, f File) ([]Scenario, input.Problems) {
	c := &checker{doc: f.doc}
	var out []Scenario
	for i, t := range f.Tests {
		field := input.Index("tests", i)
		sc := Scenario{
			Name: cmp.Or(t.Name, field), Start: c.start(field+".start", t.Start), system: s, doc: f.doc, field: field,
		}
		before := len(c.problems)
		for j, given := range t.Traffic {
			sc.addFlow(ctx, c, input.Index(field+".traffic", j), given)
		}
		for j := 0; j < len(t.Series) && sc.samples() <= mostSamples; j++ {
			sc.addSeries(c, input.Index(field+".series", j), t.Series[j])
		}
		switch {
		case len(c.problems) > before:
			// The expectations can only be checked against traffic that makes sense.
			continue
		case sc.Length == 0:
			c.refuse(field, "has nothing to run; give it traffic, or series of two values or more")
			continue
		case sc.Length > longest:
			c.refuse(field, "is over the limit of %s for a scenario; shorten it", since(longest))
			continue
		case sc.samples() > mostSamples:
			c.refuse(field, "has over %d samples; shorten it, or split it", mostSamples)
			continue
		case len(t.Expect) == 0:
			c.refuse(field+".expect", "is missing, so the test could not fail; add what should happen")
		}
		sc.checkOverlaps(c)
		for j, given := range t.Expect {
			sc.addWant(c, input.Index(field+".expect", j), given)
		}
		out = append(out, sc)
	}
	return out, c.problems
}

func (sc *Scenario) addFlow(ctx context.Context, c *checker, field string, given sloTraffic) {
	var f flow
	var err error
	if f.slo, err = sc.system.findSLO(given.SLO); err != nil {
		c.refuse(field+".slo", "%v", err)
	} else if f.service, err = traffic.Derive(ctx, *f.slo.SLO, given.Labels); err != nil {
		c.refuse(field+".slo", "names %s, whose series cannot be derived from its indicator: %v; "+
			"give what it reads under series, or as the traffic of the SLOs that it is made of", f.slo.SLO.Name, err)
	}
	if len(given.Phases) == 0 {
		c.refuse(field+".phases", "is missing; add one, as in [{for: 1h, rate: 100, errorPercent: 5}]")
	}
	var length time.Duration
	for i, p := range given.Phases {
		at := input.Index(field+".phases", i)
		before := len(c.problems)
		out := traffic.Phase{
			For: c.duration(at+".for", p.For, 0), Rate: *cmp.Or(p.Rate, new(float64(defaultRate))),
			Failing: p.ErrorPercent / 100, Absent: p.Absent,
		}
		if out.For == 0 && len(c.problems) == before {
			c.refuse(at+".for", "is missing or zero; say how long the phase lasts, as in 15m")
		}
		if out.Rate < 0 || out.Rate > 1e12 {
			c.refuse(at+".rate", "is %v; give the events a second, from 0 to 1e12", out.Rate)
		}
		if out.Failing < 0 || out.Failing > 1 {
			c.refuse(at+".errorPercent", "is %v; give a percentage from 0 to 100", p.ErrorPercent)
		}
		length, f.phases = min(length+out.For, 2*longest), append(f.phases, out)
	}
	sc.Length, sc.flows = max(sc.Length, length), append(sc.flows, f)
}

func (sc *Scenario) addSeries(c *checker, field string, given rawSeries) {
	metric, err := rules.PromQL.ParseMetric(given.Series)
	if err != nil || metric.IsEmpty() {
		c.refuse(field+".series", `is %.60q; give a name and labels, as in up{job="shop"}`, given.Series)
	}
	before := len(c.problems)
	step := c.duration(field+".interval", given.Interval, time.Minute)
	if step == 0 && len(c.problems) == before {
		c.refuse(field+".interval", "is zero; give the time between two values, or leave it out for 1m")
	}
	s, length, err := traffic.Parse(metric, given.Values, sc.Start, step)
	if err != nil {
		c.refuse(field+".values", "%v", err)
	}
	sc.Length, sc.raw = max(sc.Length, length), append(sc.raw, s)
}

func (sc *Scenario) samples() (n int) {
	for _, s := range sc.raw {
		n += len(s.Floats) + len(s.Histograms)
	}
	for _, f := range sc.flows {
		n += len(f.service) * int(sc.Length/traffic.ScrapeInterval)
	}
	return n
}

// Series gives all raw series of the scenario.
func (sc *Scenario) Series() []promql.Series {
	series, _ := sc.series(sc.Length)
	return series
}

// series gives each series once, up to some length, and the labels of one that is given
// twice with different values.
func (sc *Scenario) series(length time.Duration) (out []promql.Series, clash string) {
	all := slices.Clone(sc.raw)
	for _, f := range sc.flows {
		all = append(all, f.service.Series(f.phases, sc.Start, length)...)
	}
	seen := map[string]promql.Series{}
	for _, s := range all {
		first, twice := seen[s.Metric.String()]
		if !twice {
			seen[s.Metric.String()], out = s, append(out, s)
		} else if !reflect.DeepEqual(first.Histograms, s.Histograms) ||
			!slices.EqualFunc(first.Floats, s.Floats, samePoint) {
			clash = s.Metric.String()
		}
	}
	return out, clash
}

func samePoint(a, b promql.FPoint) bool {
	return a.T == b.T && (math.Float64bits(a.F) == math.Float64bits(b.F) || math.Abs(a.F-b.F) <= 1e-12*math.Abs(a.F))
}

func (sc *Scenario) checkOverlaps(c *checker) {
	if _, clash := sc.series(sc.Length); clash != "" {
		c.refuse(sc.field, "gives the series %s twice, with different values; give both the same phases, "+
			"or tell them apart with labels", clash)
	}
}

func (sc *Scenario) addWant(c *checker, field string, e expectation) {
	w := want{
		field: field, receiver: e.Receiver, labels: map[string]string{}, never: e.Never, budget: e.BudgetRemaining,
		after: c.duration(field+".after", e.After, 0), by: c.duration(field+".by", e.By, sc.Length),
	}
	for _, name := range slices.Sorted(maps.Keys(e.Labels)) {
		w.labels[name] = e.Labels[name]
		sc.checkLabel(c, field+".labels."+name, name, e.Labels[name])
	}
	if e.Alert != "" {
		w.labels[labels.AlertName] = e.Alert
		sc.checkLabel(c, field+".alert", labels.AlertName, e.Alert)
	}
	if e.SLO != "" {
		if b, err := sc.system.findSLO(e.SLO); err != nil {
			c.refuse(field+".slo", "%v", err)
		} else {
			w.labels[rules.SLOLabel] = b.SLO.Name
		}
	}
	if known := sc.system.receivers(); e.Receiver != "" && !slices.Contains(known, e.Receiver) {
		c.refuse(field+".receiver", "is %q, which is no receiver of the manifests; %s", e.Receiver,
			suggest(e.Receiver, known))
	}

	switch b := w.budget; {
	case w.by > sc.Length:
		c.refuse(field+".by", "is after the scenario's end at %s; make the traffic longer", since(sc.Length))
	case w.after > w.by:
		c.refuse(field+".after", "is later than by, or than the scenario's end; both count from the start")
	case b == nil && e.Receiver == "" && e.Alert == "":
		c.refuse(field, "expects nothing; give a receiver, an alert or a budgetRemaining")
	case b == nil:
	case e.Receiver != "" || e.Alert != "" || e.Never || e.After != "":
		c.refuse(field+".budgetRemaining", "goes with slo, labels and by only; make it an expectation of its own")
	case e.SLO == "":
		c.refuse(field+".slo", "is missing; say whose budget is meant")
	case b.Min == nil && b.Max == nil:
		c.refuse(field+".budgetRemaining", "has neither min nor max; add one, where 1 is the whole budget")
	case b.Min != nil && *b.Min > 1, b.Max != nil && *b.Max > 1:
		c.refuse(field+".budgetRemaining", "is above 1, which is the whole budget; write 60 %% as 0.6")
	}
	sc.wants = append(sc.wants, w)
}

// checkLabel refuses a label that no alert can have, so that a misspelling cannot pass as never.
func (sc *Scenario) checkLabel(c *checker, field, name, value string) {
	values, open := sc.system.alertValues(name)
	series, _ := sc.series(0)
	for _, s := range series {
		if s.Metric.Has(name) {
			values = append(values, s.Metric.Get(name))
		}
	}
	switch {
	case open || value == "" || slices.Contains(values, value):
	case len(values) == 0:
		c.refuse(field, "is a label that no rule or series has; check its spelling")
	default:
		c.refuse(field, "is %q, which no alert can have; %s", value, suggest(value, values))
	}
}
