package slo

import (
	"cmp"
	"math"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A TimeSlice indicator judges each slice of time by a query. Its events are the slices, so
// its two rates are slices a second, and all the other rules work as for any events.
type TimeSlice struct {
	Query   string
	Op      string
	Value   float64
	Slice   string
	Missing string
}

// What a slice without data is.
const (
	MissingGood   = "Good"
	MissingBad    = "Bad"
	MissingIgnore = "Ignore"
)

// comparisons has, for each op, the operator that holds for a good slice, and its opposite.
var comparisons = map[string][2]string{"lt": {"<", ">="}, "lte": {"<=", ">"}, "gt": {">", "<="}, "gte": {">=", "<"}}

// Comparison gives PromQL's operator for one of lt, lte, gt and gte, and else "".
func Comparison(op string) string { return comparisons[op][0] }

func (g *generator) timeSlices(in TimeSlice) (source, error) {
	slice, err := g.sliceLength(cmp.Or(in.Slice, "1m"))
	if err != nil {
		return source{}, err
	}
	operators, known := comparisons[in.Op]
	switch {
	case !known:
		return source{}, problem.Invalid("op", "is %q; use lt, lte, gt or gte", in.Op)
	case math.IsNaN(in.Value) || math.IsInf(in.Value, 0):
		return source{}, problem.Invalid("value", "is %v; use a finite number", in.Value)
	case g.missingSlices() != MissingGood && g.missingSlices() != MissingBad && g.missingSlices() != MissingIgnore:
		return source{}, problem.Invalid("missing", "is %q; use Good, Bad or Ignore", in.Missing)
	}
	t, err := g.template("query", in.Query)
	if err != nil {
		return source{}, err
	}
	g.foldQueries(t)

	// The comparison with -Inf drops NaN, which a quantile gives without traffic.
	query := "(" + t.at(slice) + ")"
	verdict := func(aggregation, operator string) string {
		return g.aggregate(aggregation, "("+query+" >= -Inf) "+operator+" bool "+num(in.Value))
	}
	good, bad := verdict("min", operators[0]), verdict("max", operators[1])
	// Each slice is spread over five minutes, as rate does with other events.
	spread := max(baseWindow, slice)
	perSecond := func(function, expr string) string {
		return call(function, expr+"["+dur(spread)+":"+dur(slice)+"]") + " / " + num(spread.Seconds())
	}

	events, errors := perSecond("count_over_time", bad), perSecond("sum_over_time", bad)
	s := source{missing: noErrors, present: query, additive: true, slice: slice}
	if g.fillsMissingSlices() {
		// Slices are expected from the first data on, and while the ruler runs.
		expected := g.recorded(EventsSeries)
		if len(g.GroupBy) > 0 {
			expected = group(expected + " > 0")
		}
		events = g.aggregate("max", or(events, perSecond("count_over_time", expected)))
	}
	if g.missingSlices() == MissingBad {
		errors, s.missing = group(lines(events, "- "+perSecond("sum_over_time", good))), allFailed
	}
	s.events, s.errors = func(time.Duration) string { return events }, func(time.Duration) string { return errors }
	return s, nil
}

func (g *generator) missingSlices() string { return cmp.Or(g.Indicator.TimeSlice.Missing, MissingGood) }

// fillsMissingSlices reports whether a slice without data is an event. For a groupBy value
// that has gone, good ones are left out, so that old values do not pile up.
func (g *generator) fillsMissingSlices() bool {
	return g.Indicator.TimeSlice != nil &&
		(g.missingSlices() == MissingBad || g.missingSlices() == MissingGood && len(g.GroupBy) == 0)
}

// stepOfSlices is the time over which the totals take up a change in the rate of slices.
func (g *generator) stepOfSlices() time.Duration {
	return min(cmp.Or(g.Interval, time.Minute), time.Minute)
}

// fewestSlices is how many slices a window must hold, for a page to need more than one.
const fewestSlices = 8

func (g *generator) sliceLength(text string) (time.Duration, error) {
	parsed, err := model.ParseDuration(text)
	slice, interval := time.Duration(parsed), max(g.Interval, time.Minute)
	switch {
	case err == nil && slice < interval:
		return 0, problem.Invalid("slice", "is %s, which is shorter than the interval of %s at which slices are "+
			"judged; use %[2]s or more", text, dur(interval))
	case err != nil || slice%time.Minute != 0 || day%slice != 0:
		return 0, problem.Invalid("slice", "is %q; use whole minutes that divide a day, such as 1m, 5m or 1h", text)
	case slice > g.window/fewestSlices:
		return 0, problem.Invalid("slice", "is %s, but the window must hold at least %d slices; use a shorter one",
			text, fewestSlices)
	}
	return slice, nil
}

// pageSlices is the fewest bad slices in a default page's long window. It is well above
// one, since the newest rate counts thrice, and one slice can look like 1.6.
const pageSlices = 1.85

// outlastOneSlice raises the thresholds that one bad slice would pass.
func (g *generator) outlastOneSlice(burns []burn) {
	for i, b := range burns {
		least := pageSlices * float64(g.src.slice) / float64(b.long) / g.budget
		burns[i].factor = max(b.factor, math.Ceil(least*100)/100)
	}
}

// badShareOfSlices divides by the slices that an alert's window is expected to have. If it
// divided by those with data, one bad slice in a quiet hour would page.
func (g *generator) badShareOfSlices(window time.Duration) string {
	timesSlice := " * " + num(g.src.slice.Seconds())
	switch {
	case !g.isRecent(window):
		return g.countedErrors(countedWindow{dur(window), window}) + timesSlice + " / " + num(window.Seconds())
	case window == baseWindow:
		return g.newestErrors() + timesSlice
	case !g.isLong(window):
		return sumOfMinutes(g.unexcused(g.recorded(ErrorsSeries)), window) + timesSlice + " / " + num(window.Minutes())
	}
	return g.sumOfErrors(window) + timesSlice + " / " + num(window.Minutes()-1)
}

// badShareOfBudgetSlices divides by the slices that the budget's window is expected to have.
func (g *generator) badShareOfBudgetSlices() string {
	w, slice := countedWindow{BudgetPart, g.window}, num(g.src.slice.Seconds())
	expected := g.budgetSeconds()
	if g.missingSlices() == MissingIgnore {
		expected = group(lines(expected, "# Less the time that was on record, and had no data.",
			"- "+g.counted(CountSeconds, w), "+ "+slice+" * "+g.counted(CountEvents, w)))
	}
	return call("clamp_max", lines(g.countedErrors(w)+" * "+slice, "/ "+expected), "1") + " >= 0"
}
