package slo

import (
	"cmp"
	"fmt"
	"time"
	_ "time/tzdata" // The provider's image has no time zones of its own.

	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Calendar starts the budget anew with each period.
type Calendar struct {
	Period   string
	TimeZone string
	Count    int
	Start    string
}

// Periods are those of a valid Calendar.
type Periods struct {
	Calendar
	zone *time.Location
	// A period has so many days, or so many months.
	days, months int
	// first is the local date and time at which one period begins, written as if in UTC.
	first time.Time
}

// aMonday also begins a month, a quarter and a year.
var aMonday = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// Periods checks the calendar, or gives a problem.InvalidError.
func (c Calendar) Periods() (*Periods, error) {
	c.Count = cmp.Or(c.Count, 1)
	p := &Periods{Calendar: c, first: aMonday}
	p.days = c.Count * map[string]int{"Day": 1, "Week": 7}[c.Period]
	p.months = c.Count * map[string]int{"Month": 1, "Quarter": 3, "Year": 12}[c.Period]
	var err error
	switch {
	case p.days == 0 && p.months == 0:
		return nil, problem.Invalid("period", "is %q; use Day, Week, Month, Quarter or Year", c.Period)
	case c.Count < 0 || p.days > 366 || p.months > 12:
		return nil, problem.Invalid("count", "is %d, but a budget lasts from one period to one year; lower it", c.Count)
	case c.Start != "":
		if p.first, err = localTime("start", c.Start); err != nil {
			return nil, err
		}
	case c.Count > 1 && (p.months == 0 || 12%p.months != 0):
		return nil, problem.Invalid("start", "is needed to say which %s comes first; give a time at which a budget "+
			"begins, such as 2026-01-05T00:00", c.Period)
	}
	p.zone, err = loadZone(c.TimeZone)
	return p, err
}

func localTime(field, text string) (time.Time, error) {
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, problem.Invalid(field, "is %q; write a local time without a zone, as in 2026-04-01T00:00", text)
}

// loadZone reads the field timeZone.
func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, problem.Invalid("timeZone", "is %q, which is no time zone; use an IANA name such as Europe/Berlin",
			name)
	}
	return zone, nil
}

// Length is the usual length of a period, with months of 30 days in a year of 365.
func (p *Periods) Length() time.Duration {
	if p.months == 12 {
		return 365 * day
	}
	return time.Duration(p.days)*day + time.Duration(p.months)*month
}

// longest is at least the length of any period.
func (p *Periods) longest() time.Duration { return time.Duration(p.days+31*p.months+1) * day }

// String is such as "Month" or "2 Weeks".
func (p *Periods) String() string {
	if p.Count == 1 {
		return p.Period
	}
	return fmt.Sprintf("%d %ss", p.Count, p.Period)
}

// localStart gives the local time at which the nth period after the first begins, written as
// if in UTC. A month that is too short for the first one's day begins on its last.
func (p *Periods) localStart(n int) time.Time {
	if p.days > 0 {
		return p.first.AddDate(0, 0, n*p.days)
	}
	firstOfMonth := p.first.AddDate(0, 0, 1-p.first.Day()).AddDate(0, n*p.months, 0)
	return firstOfMonth.AddDate(0, 0, min(p.first.Day(), firstOfMonth.AddDate(0, 1, -1).Day())-1)
}

// start gives the first moment at which the zone's clocks have reached a period's local start.
// They may skip that time, or pass it twice.
func (p *Periods) start(n int) time.Time {
	local := p.localStart(n)
	_, before := local.Add(-day).In(p.zone).Zone()
	t := local.Add(-time.Duration(before) * time.Second).In(p.zone)
	if _, then := t.Zone(); then != before {
		change, _ := t.ZoneBounds()
		t = later(change, local.Add(-time.Duration(then)*time.Second))
	}
	return t.UTC()
}

// index gives the number of the period that has a moment.
func (p *Periods) index(t time.Time) int {
	n := int((t.Unix() - p.first.Unix()) / int64(p.Length().Seconds()))
	for p.start(n).After(t) {
		n--
	}
	for !p.start(n + 1).After(t) {
		n++
	}
	return n
}

// At gives the period that has a moment.
func (p *Periods) At(t time.Time) Span {
	n := p.index(t)
	return Span{p.start(n), p.start(n + 1)}
}

func (g *generator) prepareCalendar() (err error) {
	if g.Calendar == nil {
		return nil
	}
	// The API fills in the default window.
	if g.window != month {
		return problem.Invalid("window", "is %s, but calendar takes its place; remove one of them", g.Window)
	}
	if g.periods, err = g.Calendar.Periods(); err != nil {
		return problem.Within("calendar", err)
	}
	g.window = g.periods.Length()
	return nil
}

func (g *generator) isCalendar(w countedWindow) bool { return g.periods != nil && w.name == BudgetPart }
