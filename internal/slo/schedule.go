package slo

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Span is the time from Start until just before End.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Merge sorts spans, and joins those that overlap or touch.
func Merge(spans []Span) (merged []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return a.Start.Compare(b.Start) }) {
		if last := len(merged) - 1; last >= 0 && !s.Start.After(merged[last].End) {
			merged[last].End = later(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// widened gives the span in whole multiples of a unit that divides a day.
func (s Span) widened(unit time.Duration) Span {
	return Span{s.Start.Truncate(unit).UTC(), s.End.Add(unit - 1).Truncate(unit).UTC()}
}

// occurrence gives the value of the OccurrenceLabel.
func (s Span) occurrence() string { return fmt.Sprint(s.Start.Unix(), "-", s.End.Unix()) }

// ParseOccurrence reads a value of the OccurrenceLabel.
func ParseOccurrence(value string) (Span, bool) {
	var start, end int64
	_, err := fmt.Sscanf(value, "%d-%d", &start, &end)
	return Span{time.Unix(start, 0).UTC(), time.Unix(end, 0).UTC()}, err == nil
}

// A Schedule says when a MaintenanceWindow's occurrences are.
type Schedule struct {
	start    time.Time
	duration time.Duration
	// rule is nil if there is one occurrence.
	rule *rrule.RRule
	// listed takes the place of the other fields, for a window that was read from its rules.
	listed []Span
}

const (
	longestMaintenance = 31 * day
	// mostRepeats bounds the work on one rule. It is ten a day for 27 years.
	mostRepeats = 100_000
)

// zeroCount matches what the library would take for no COUNT or INTERVAL, and so repeat for ever.
var zeroCount = regexp.MustCompile(`(COUNT|INTERVAL)=[+-]?0+\b`)

// NewSchedule checks the fields of a MaintenanceWindow, or gives a problem.InvalidError.
func NewSchedule(start time.Time, duration, rule, timeZone string) (s Schedule, err error) {
	if start.Year() < 2000 || start.Year() > 2200 {
		return s, problem.Invalid("start",
			"is not between the years 2000 and 2200; write it as in 2026-03-07T02:00:00Z")
	}
	if s.duration, err = minutes("duration", duration, time.Minute, longestMaintenance); err != nil {
		return s, err
	}
	zone, err := loadZone(timeZone)
	if s.start = start; err != nil || rule == "" {
		return s, err
	}
	const example = "write it as in FREQ=WEEKLY;BYDAY=SA"
	options, err := rrule.StrToROptionInLocation(strings.TrimSuffix(strings.TrimSpace(rule), ";"), zone)
	if err != nil {
		return s, problem.Invalid("rrule", "cannot be read: %v; %s", err, example)
	}
	withinMonth := options.Freq == rrule.MONTHLY || len(options.Bymonth) > 0
	beyondMonth := func(d rrule.Weekday) bool { return d.N() > 5 || d.N() < -5 }
	switch {
	case options.Freq > rrule.DAILY || len(options.Bysecond) > 0:
		return s, problem.Invalid("rrule", "repeats by the hour, minute or second; use FREQ=DAILY or slower, "+
			"with BYHOUR for several times a day")
	case !options.Dtstart.IsZero() || len(options.Byeaster) > 0:
		return s, problem.Invalid("rrule", "has DTSTART or BYEASTER; remove it, and give the first time in start")
	case zeroCount.MatchString(rule) || options.Count < 0 || options.Interval > 1000 ||
		withinMonth && slices.ContainsFunc(options.Byweekday, beyondMonth):
		return s, problem.Invalid("rrule", "has a COUNT, INTERVAL or BYDAY that is out of range; %s", example)
	}
	options.Dtstart = start.In(zone)
	if s.rule, err = rrule.NewRRule(*options); err != nil {
		return s, problem.Invalid("rrule", "cannot be used: %v; %s", err, example)
	}
	if _, occurs := s.rule.Iterator()(); !occurs {
		return s, problem.Invalid("rrule", "gives no time from start on; correct one of them")
	}
	return s, nil
}

// each visits the occurrences in order, until visit gives false.
func (s Schedule) each(visit func(Span) bool) error {
	from := func(t time.Time) Span { return Span{t, t.Add(s.duration)}.widened(time.Minute) }
	if s.duration == 0 {
		for i := 0; i < len(s.listed) && visit(s.listed[i]); {
			i++
		}
		return nil
	}
	if s.rule == nil {
		visit(from(s.start))
		return nil
	}
	next := s.rule.Iterator()
	for range mostRepeats {
		if t, more := next(); !more || !visit(from(t)) {
			return nil
		}
	}
	return problem.Invalid("rrule", "has repeated more than %d times; make it rarer, or move start", mostRepeats)
}

// Between lists the occurrences that have any time from one moment until another.
func (s Schedule) Between(from, to time.Time) (spans []Span, _ error) {
	err := s.each(func(o Span) bool {
		if o.End.After(from) && o.Start.Before(to) {
			spans = append(spans, o)
		}
		return o.Start.Before(to)
	})
	return spans, err
}

// Next gives the occurrence that is under way at a moment, or else the next one. It is zero if
// there is none.
func (s Schedule) Next(now time.Time) (next Span, _ error) {
	err := s.each(func(o Span) bool {
		if o.End.After(now) {
			next = o
		}
		return next.End.IsZero()
	})
	return next, err
}
