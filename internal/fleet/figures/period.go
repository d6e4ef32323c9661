package figures

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // The provider's image has no time zones.

	"github.com/prometheus/common/model"
)

// A Period is the time that a report is about.
type Period struct {
	// Span is all of it. A month or a quarter may end in the future.
	Span
	// Name is such as "November 2026".
	Name string
	// Until is its end, or now if that is earlier.
	Until time.Time
}

// Running reports whether the period has not ended yet.
func (p Period) Running() bool { return p.Until.Before(p.To) }

// Title names the period and its time zone.
func (p Period) Title() string {
	title := p.Name + " (" + p.From.Location().String() + ")"
	if p.Running() {
		title += ", until " + p.Until.Format("2 Jan 15:04")
	}
	return title
}

// Period gives the time that the SLO's budget is about now. It needs the stored rules.
func (s SLO) Period(now time.Time) (p Period, known bool) {
	if s.Rules == nil || s.Rules.Window() == 0 {
		return p, false
	}
	if now = now.Truncate(time.Minute); s.calendar.From.Before(now) && !s.calendar.To.IsZero() {
		return Period{Span: s.calendar, Until: earlier(now, s.calendar.To)}, true
	}
	return Period{Span: Span{now.Add(-s.Rules.Window()), now}, Until: now}, true
}

// A PeriodSpec is a period as a user gives it. With no field set, it is the last 30 days.
type PeriodSpec struct {
	// Month is such as 2026-11, and Quarter such as 2026-Q4.
	Month, Quarter string
	// From and To are times, or how long ago.
	From, To string
	// TimeZone is an IANA name. It is UTC if empty.
	TimeZone string
}

const longestPeriod = 400 * day

var quarter = regexp.MustCompile(`^(\d{4})-?[Qq]([1-4])$`)

// Period checks the spec. Errors name its fields as flags.
func (s PeriodSpec) Period(now time.Time) (Period, error) {
	zone, err := time.LoadLocation(s.TimeZone)
	if err != nil {
		return Period{}, fmt.Errorf("--time-zone is %q; give a name such as Europe/Berlin", s.TimeZone)
	}
	now = now.In(zone)
	var p Period
	switch {
	case s.Month != "" && s.Quarter+s.From+s.To != "", s.Quarter != "" && s.From+s.To != "":
		return p, errors.New("give only one of --month, --quarter, and --from with --to")
	case s.Month != "":
		if p.From, err = time.ParseInLocation("2006-01", s.Month, zone); err != nil {
			return p, fmt.Errorf("--month is %q; give one such as 2026-11", s.Month)
		}
		p.To, p.Name = p.From.AddDate(0, 1, 0), p.From.Format("January 2006")
	case s.Quarter != "":
		found := quarter.FindStringSubmatch(s.Quarter)
		if found == nil {
			return p, fmt.Errorf("--quarter is %q; give one such as 2026-Q4", s.Quarter)
		}
		year, _ := strconv.Atoi(found[1]) // The pattern has matched.
		p.From = time.Date(year, time.Month(3*int(found[2][0]-'1')+1), 1, 0, 0, 0, 0, zone)
		p.To, p.Name = p.From.AddDate(0, 3, 0), fmt.Sprintf("Q%s %d", found[2], year)
	default:
		if p.Span, err = s.between(now); err != nil {
			return p, err
		}
		const layout = "2 Jan 2006 15:04"
		p.Name = p.From.Format(layout) + " to " + p.To.Format(layout)
	}
	if p.Until = earlier(p.To, now.Truncate(time.Minute)); !p.From.Before(p.Until) {
		return p, fmt.Errorf("%s has not begun; give an earlier period", p.Name)
	}
	return p, nil
}

func (s PeriodSpec) between(now time.Time) (span Span, err error) {
	if span.To = now; s.To != "" {
		if span.To, err = Moment("to", s.To, now, now.Location()); err != nil {
			return span, err
		}
	}
	if span.From = span.To.Add(-30 * day); s.From != "" {
		if span.From, err = Moment("from", s.From, now, now.Location()); err != nil {
			return span, err
		}
	}
	span = Span{span.From.Truncate(time.Minute).In(now.Location()), span.To.Truncate(time.Minute).In(now.Location())}
	if span.Length() < time.Minute || span.Length() > longestPeriod {
		return span, errors.New("--from must be from 1m to 400d before --to")
	}
	return span, nil
}

// Moment reads the value of a flag: a time on the calendar, or a duration before now. A
// time without a zone is in the given one.
func Moment(flag, text string, now time.Time, zone *time.Location) (time.Time, error) {
	if ago, err := model.ParseDuration(strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")); err == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{
		time.RFC3339, "2006-01-02T15:04Z07:00", time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05",
		"2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil && t.After(now) {
			return now, fmt.Errorf("--%s is in the future; a time without a zone is read as %s", flag, zone)
		} else if err == nil {
			return t, nil
		}
	}
	return now, fmt.Errorf("--%s is %q; give a time such as 2026-03-01T14:30Z, or how long ago, such as 2h", flag, text)
}
