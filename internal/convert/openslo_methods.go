package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// OpenSLO's budgeting methods.
const (
	occurrences     = "Occurrences"
	timeslices      = "Timeslices"
	ratioTimeslices = "RatioTimeslices"
)

// sampleStep is how often a threshold metric is compared with its value.
const sampleStep = "15s"

var windowPlaceholder = regexp.MustCompile(`\{\{\s*\.window\s*\}\}`)

// over gives a query with a fixed range in place of {{.window}}.
func over(text string, window time.Duration) string {
	return windowPlaceholder.ReplaceAllLiteralString(text, string(durationOf(window)))
}

// inParens ends a comment that the query may finish with.
func inParens(text string) string {
	if strings.Contains(text, "#") {
		return "(" + text + "\n)"
	}
	return "(" + text + ")"
}

func number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// A measure is an SLI as one objective reads it.
type measure struct {
	// events counts every event alike.
	events  *v1alpha1.Indicator
	groupBy []string
	// goodShare is a query for the share of good events in {{.window}}.
	goodShare string
	// isThreshold is set if the events are the samples of a threshold metric.
	isThreshold bool
}

// budgetBy gives an SLO the indicator for a budgeting method. The builder points at the objective.
func (u unitBuilder) budgetBy(method string, m measure, o openObjective, p *v1alpha1.SLOParameters) {
	p.GroupBy = m.groupBy
	switch method {
	case timeslices:
		if o.TimeSliceTarget == nil && !m.isThreshold || o.TimeSliceTarget != nil && *o.TimeSliceTarget > 1 {
			u.fail("timeSliceTarget", "must be the share of good events that a good slice needs, such as 0.95")
		}
		p.Indicator = &v1alpha1.Indicator{TimeSlice: &v1alpha1.TimeSliceIndicator{
			Query: m.goodShare, Op: "gte", Value: *cmp.Or(o.TimeSliceTarget, new(1.0)), Slice: durationOf(u.slice(o)),
		}}
	case ratioTimeslices:
		slice := u.slice(o)
		// A slice without events has no ratio, and is left out.
		failed, step := "(clamp_min(1 - "+inParens(over(m.goodShare, slice))+", 0) >= 0)", durationOf(slice)
		if slice > shortestWindow {
			failed, step = fmt.Sprintf("last_over_time(%s[%s:%[2]s])", failed, step), "1m"
		}
		p.Indicator = &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{
			ErrorRatio: fmt.Sprintf("avg_over_time(%s[{{.window}}:%s])", failed, step),
		}}
	default:
		p.Indicator = m.events
	}
	// These subqueries add up over time, and would be far too costly over a whole window.
	if method == ratioTimeslices || method == occurrences && m.isThreshold {
		p.Accuracy = string(slo.Recorded)
	}
}

// slice reads timeSliceWindow, in which a bare number is minutes.
func (u unitBuilder) slice(o openObjective) time.Duration {
	text := o.TimeSliceWindow.Value
	if text == "" {
		// v1alpha has no such field.
		if !strings.HasSuffix(u.doc.Text("apiVersion"), "v1alpha") {
			u.warn("timeSliceWindow", "is missing, so a slice is one minute")
		}
		return time.Minute
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "m"
	}
	return u.duration("timeSliceWindow", text)
}

// openThreshold reads a threshold metric. objective points at the objective, which has the condition.
func (u unitBuilder) openThreshold(objective unitBuilder, o openObjective) measure {
	var in openMetric
	if !u.decode(&in, input.Warning) {
		return measure{}
	}
	operator := slo.Comparison(o.Op)
	if operator == "" {
		objective.fail("op", "is %q, but a threshold metric needs lt, lte, gt or gte", o.Op)
	}
	if o.Value == nil {
		objective.fail("value", "is missing; give the number that the threshold metric is compared with")
	}
	// The query gives a value of its own, so its ranges stay as they are.
	q := u.plainQuery(in)
	if u.failed {
		return measure{}
	}
	m := measure{isThreshold: true}
	// Series that the query does not tell apart by name share one budget.
	if _, named := resultLabels(q.expr); named {
		m.groupBy = u.grouping(q.field, q.query)
	}
	count := func(condition string) string {
		by := ""
		if len(m.groupBy) > 0 {
			quoted := make([]string, len(m.groupBy))
			for i, label := range m.groupBy {
				quoted[i] = slo.LabelName(label)
			}
			by = " by (" + strings.Join(quoted, ", ") + ") "
		}
		return fmt.Sprintf("sum%s(count_over_time((%s %s)[{{.window}}:%s]))", by,
			inParens(over(q.text, shortestWindow)), condition, sampleStep)
	}
	// The comparison with -Inf drops NaN.
	good, total := count(operator+" "+number(*o.Value)), count(">= -Inf")
	m.events = &v1alpha1.Indicator{Query: &v1alpha1.QueryIndicator{Good: good, Total: total}}
	m.goodShare = shareOf(good, total)
	return m
}

// shareOf divides two queries, also where the first has no series.
func shareOf(part, total string) string {
	return fmt.Sprintf("(%s or 0 * %s) / %[2]s", inParens(part), inParens(total))
}
