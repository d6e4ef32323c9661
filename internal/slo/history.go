package slo

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A History counts an SLO's events in raw series, for a time at which its rules did not
// run. It is made from the stored rules of the two rates, so it counts what they count.
//
// Evaluating those rules for each minute of a quarter would take a store about a second for
// each SLO. So where the rates over five minutes add up to the rate over a day, as those of
// counters do, the ranges are widened to the whole time instead.
type History struct {
	// Events gives the events a second over five minutes. It has a result wherever there is data.
	Events string
	// ErrorsOptional is set if events without a result for their errors had no errors. If it
	// is not set, such events are not known to be good, and do not count.
	ErrorsOptional bool
	// By are the labels of the results: those of groupBy, and the cluster's if the rules serve several.
	By []string
	// Widens is set if Counts widens the ranges. If not, it adds up the rates of each minute.
	Widens bool
	// Slice is the length of a time slice, or zero.
	Slice time.Duration

	// name is the slo label.
	name   string
	errors string
	// counter is one of the raw selectors.
	counter string
}

// History fails if the rules have been edited by hand beyond recognition.
func (s Stored) History() (History, error) {
	events, eventsErr := rules.PromQL.ParseExpr(s.expression(EventsSeries))
	failed, errorsErr := rules.PromQL.ParseExpr(s.expression(ErrorsSeries))
	if cmp.Or(eventsErr, errorsErr) != nil {
		return History{}, errors.New("the rules of its two rates are missing, or do not parse")
	}
	// What follows the last "or" of each rule fills in zeros, from the recorded events.
	h := History{name: s[0].Labels[rules.SLOLabel]}
	if b, ok := events.(*parser.BinaryExpr); ok && b.Op == parser.LOR && anyNode(b.RHS, h.isEvents) {
		events = b.LHS
	}
	if b, ok := failed.(*parser.BinaryExpr); ok && b.Op == parser.LOR && strings.HasPrefix(b.RHS.String(), "0 * ") {
		failed, h.ErrorsOptional = b.LHS, true
	}
	h.Events, h.errors, h.Slice = events.String(), failed.String(), sliceOf(events)
	anyNode(events, func(n parser.Node) bool {
		outermost, ok := n.(*parser.AggregateExpr)
		if ok {
			h.By = outermost.Grouping
		}
		return ok
	})
	if selectors := rules.Selectors(events); len(selectors) > 0 {
		h.counter, h.Widens = selectors[0].String(), h.canWiden(events) && h.canWiden(failed)
	}
	return h, nil
}

// isEvents reports whether the node selects the SLO's own recorded events. A composite also reads others'.
func (h History) isEvents(n parser.Node) bool {
	s, ok := n.(*parser.VectorSelector)
	return ok && s.Name == EventsSeries && slices.ContainsFunc(s.LabelMatchers, func(m *labels.Matcher) bool {
		return m.Name == rules.SLOLabel && m.Matches(h.name)
	})
}

// sliceOf finds the subquery that judges time slices.
func sliceOf(events parser.Expr) (slice time.Duration) {
	judges := func(n parser.Node) bool { b, ok := n.(*parser.BinaryExpr); return ok && b.ReturnBool }
	anyNode(events, func(n parser.Node) bool {
		if q, ok := n.(*parser.SubqueryExpr); ok && q.Range == max(baseWindow, q.Step) && anyNode(q.Expr, judges) {
			slice = q.Step
		}
		return slice > 0
	})
	return slice
}

// ScrapeQuery gives the seconds between two scrapes in the last six hours. It is empty if
// Counts has no use for them.
func (h History) ScrapeQuery() string {
	if !h.Widens {
		return ""
	}
	return "600 / max(max_over_time(count_over_time(" + h.counter + "[10m])[6h:30m]))"
}

// Counts gives the queries for the numbers of events and of errors in the last so many
// whole minutes. Consecutive times neither overlap nor leave anything out.
func (h History) Counts(length, scrape time.Duration) (events, failed string) {
	if !h.Widens {
		return eachMinute("sum_over_time", "("+h.Events+")", length),
			eachMinute("sum_over_time", "("+rewrite(h.errors, h.rawEvents)+")", length)
	}
	w := widening{History: h, length: length, scrape: scrape}
	seconds := " * " + num(length.Seconds())
	events = "(" + rewrite(h.Events, w.widen) + ")" + seconds
	// Only the errors need to be exact. Native histograms cannot be compared.
	w.exact = !strings.Contains(h.errors, "histogram_count(")
	return events, "(" + rewrite(h.errors, w.widen) + ")" + seconds
}

// rawEvents puts the raw events in place of the recorded ones.
func (h History) rawEvents(n parser.Expr) string {
	if h.isEvents(n) {
		return h.Events
	}
	// The time slices that are expected come from the record alone, as they do in the events.
	if c, ok := n.(*parser.Call); ok && len(c.Args) == 1 && c.Args[0].Type() == parser.ValueTypeMatrix {
		return c.String()
	}
	return ""
}
