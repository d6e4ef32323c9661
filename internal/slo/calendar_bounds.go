package slo

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// PromQL knows only UTC, and the rules must find a period's bounds for years without being
// rewritten. So a subquery steps through the days around now, picks those on which a period
// begins, and gives for each the moment of that beginning.

// The rules are checked against the time zone's data for these years. Later years follow
// the same rule of summer time.
const firstCheckedYear, lastCheckedYear = 2025, 2040

// clockSlack is more than any change of the clocks.
const clockSlack = 3 * time.Hour

// bounds gives the Unix times at which the present period starts and ends.
func (p *Periods) bounds() (start, end string) {
	usual, corrections := p.startOfDay()
	moment := strings.Join(slices.Concat([]string{"vector(time())", signed(usual.Seconds())}, corrections), " ")
	beginnings := group(strings.Join(append([]string{moment}, p.firstDays()...), "\nand "))
	among := func(function string, offset time.Duration) string {
		expr := beginnings + "[" + dur(p.longest()) + ":1d]"
		switch {
		case offset > 0:
			expr += " offset " + dur(offset)
		case offset < 0:
			expr += " offset -" + dur(-offset)
		}
		return call(function, expr)
	}
	if len(corrections) == 0 {
		return among("max_over_time", usual), among("min_over_time", usual-p.longest())
	}
	// Near a beginning, the first of each pair tells whether it has come.
	return or(among("max_over_time", usual-clockSlack)+" <= time()", among("max_over_time", usual+clockSlack)),
		or(among("min_over_time", usual+clockSlack-p.longest())+" > time()",
			among("min_over_time", usual-clockSlack-p.longest()))
}

// firstDays lists the conditions that hold on the date on which a period begins.
func (p *Periods) firstDays() (conditions []string) {
	const secondsInDay = int64(day / time.Second)
	switch date, every := p.first.Truncate(day).Unix(), int64(p.days)*secondsInDay; {
	case p.days == 1:
		return nil
	case p.days == 7:
		return []string{fmt.Sprint("day_of_week() == ", int(p.first.Weekday()))}
	case p.days > 0:
		return []string{fmt.Sprintf("vector(time()) %% %d == %d", every, (date%every+every)%every)}
	case p.first.Day() > 28:
		conditions = []string{fmt.Sprintf("day_of_month() == clamp_max(days_in_month(), %d)", p.first.Day())}
	default:
		conditions = []string{fmt.Sprint("day_of_month() == ", p.first.Day())}
	}
	if p.months > 1 {
		conditions = append(conditions, fmt.Sprintf("(12 * year() + month()) %% %d == %d",
			p.months, (12*p.first.Year()+int(p.first.Month()))%p.months))
	}
	return conditions
}

// A beginning says that a period begins so long after midnight in UTC of its local date.
type beginning struct {
	date  time.Time
	after time.Duration
}

// startOfDay gives the usual time from midnight in UTC to a period's beginning, and terms
// that correct it for summer time and for the dates that follow no rule.
func (p *Periods) startOfDay() (usual time.Duration, corrections []string) {
	var all []beginning
	n := p.index(time.Date(firstCheckedYear, time.January, 1, 0, 0, 0, 0, time.UTC))
	for ; p.localStart(n).Year() <= lastCheckedYear; n++ {
		date := p.localStart(n).Truncate(day)
		all = append(all, beginning{date, p.start(n).Sub(date)})
	}
	// The usual time is that of the beginning nearest to New Year.
	usual = slices.MinFunc(all, func(a, b beginning) int { return a.date.YearDay() - b.date.YearDay() }).after
	corrections = exceptions(all, usual, season{})
	for weekday := noWeekday; weekday <= time.Saturday && len(corrections) > 0; weekday++ {
		s := seasonOf(all, usual, weekday)
		if terms := append([]string{s.term()}, exceptions(all, usual, s)...); len(terms) < len(corrections) {
			corrections = terms
		}
	}
	return usual, corrections
}

// A season is the part of each year in which the clocks differ from those of New Year. It is
// given in dates such as 326 for March 26, counted back to the latest weekday if there is one.
type season struct {
	from, to int
	weekday  time.Weekday
	shift    time.Duration
}

const noWeekday = time.Weekday(-1)

func (s season) dateOf(t time.Time) int {
	date := 100*int(t.Month()) + t.Day()
	if s.weekday != noWeekday {
		date -= int(t.Weekday()+7-s.weekday) % 7
	}
	return date
}

func seasonOf(all []beginning, usual time.Duration, weekday time.Weekday) season {
	s := season{from: 1231, weekday: weekday}
	for _, b := range all {
		if b.after != usual {
			s.from, s.to, s.shift = min(s.from, s.dateOf(b.date)), max(s.to, s.dateOf(b.date)), b.after-usual
		}
	}
	return s
}

func (s season) term() string {
	date := "100 * month() + day_of_month()"
	if s.weekday != noWeekday {
		date += fmt.Sprintf(" - (day_of_week() + %d) %% 7", 7-s.weekday)
	}
	return fmt.Sprintf("%s * (%s >= bool %d) * (%[2]s <= bool %[4]d)", signed(s.shift.Seconds()), date, s.from, s.to)
}

// exceptions gives a term for each run of beginnings that the season does not explain.
func exceptions(all []beginning, usual time.Duration, s season) (terms []string) {
	rest := func(b beginning) time.Duration {
		if date := s.dateOf(b.date); date >= s.from && date <= s.to {
			return b.after - usual - s.shift
		}
		return b.after - usual
	}
	for len(all) > 0 {
		off, length := rest(all[0]), 1
		for length < len(all) && rest(all[length]) == off {
			length++
		}
		if off != 0 {
			terms = append(terms, fmt.Sprintf("%s * (time() >= bool %d) * (time() <= bool %d)",
				signed(off.Seconds()), all[0].date.Unix(), all[length-1].date.Unix()))
		}
		all = all[length:]
	}
	return terms
}

// signed prints a number as a term of a sum.
func signed(v float64) string {
	if v < 0 {
		return "- " + num(-v)
	}
	return "+ " + num(v)
}
