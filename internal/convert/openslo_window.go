package convert

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/slo"
)

type openWindow struct {
	Duration  string `yaml:"duration"`
	Unit      string `yaml:"unit"`
	Count     int    `yaml:"count"`
	IsRolling bool   `yaml:"isRolling"`
	Calendar  *struct {
		StartTime string `yaml:"startTime"`
		TimeZone  string `yaml:"timeZone"`
	} `yaml:"calendar"`
}

// shorthand matches OpenSLO's way to write a duration.
var shorthand = regexp.MustCompile(`^([0-9]{1,4})([mhdwMQY])$`)

// openWindow gives the length of an SLO's window, and its calendar if it has one.
func (u unitBuilder) openWindow(spec openSLOSpec) (time.Duration, *v1alpha1.Calendar) {
	const day = 24 * time.Hour
	field, windows := "timeWindow", spec.TimeWindow
	if len(spec.TimeWindows) > 0 {
		field, windows = "timeWindows", spec.TimeWindows
	}
	if len(windows) == 0 {
		// The default of OSKO, and of Sloth for v1alpha.
		days := 28
		if strings.HasSuffix(u.doc.Text("apiVersion"), "v1alpha") {
			days = 30
		}
		u.warn(field, "is missing, so the window is %d days", days)
		return time.Duration(days) * day, nil
	}
	if len(windows) > 1 {
		u.failUnlessLossy(field+"[1]", "is a second window, and an SLO has one; write an SLO for each")
	}
	at, w := u.in(field+"[0]"), windows[0]
	text := w.Duration
	if w.Unit != "" {
		units := map[string]string{
			"second": "s", "minute": "m", "hour": "h", "day": "d", "week": "w", "month": "M", "quarter": "Q",
			"year": "Y",
		}
		text = fmt.Sprint(w.Count, cmp.Or(units[strings.ToLower(w.Unit)], w.Unit))
	}
	count, unit := 0, ""
	if parts := shorthand.FindStringSubmatch(text); parts != nil {
		count, _ = strconv.Atoi(parts[1]) // It has only digits.
		unit = parts[2]
	}
	if !w.IsRolling && w.Calendar != nil {
		return at.openCalendar(w, text, count, unit)
	}
	if days := count * map[string]int{"M": 30, "Q": 90, "Y": 365}[unit]; days > 0 {
		at.warn("duration", "is a rolling %s, which becomes %d days; for a budget that starts anew, add calendar",
			text, days)
		return time.Duration(days) * day, nil
	}
	return at.duration("duration", text), nil
}

func (u unitBuilder) openCalendar(
	w openWindow, text string, count int, unit string,
) (time.Duration, *v1alpha1.Calendar) {
	switch {
	case unit == "m" && count <= 12:
		// The specification's own example does this.
		u.warn("duration", "is %s, which is read as months, since no calendar has periods of minutes; write %dM",
			text, count)
		unit = "M"
	case unit == "h" && count%24 == 0:
		count, unit = count/24, "d"
	}
	c := slo.Calendar{
		Period:   map[string]string{"d": "Day", "w": "Week", "M": "Month", "Q": "Quarter", "Y": "Year"}[unit],
		TimeZone: w.Calendar.TimeZone,
	}
	if c.Period == "" || count == 0 {
		u.fail("duration", "is %q; a calendar takes days, weeks, months, quarters or a year, as in 1M", text)
		return 0, nil
	}
	if count > 1 {
		c.Count = count
	}
	usual, _ := c.Periods() // It is nil where the start is needed.
	start, err := time.Parse(time.DateTime, strings.Replace(w.Calendar.StartTime, "T", " ", 1))
	if err != nil {
		u.fail("calendar.startTime", "is %q; write a local time as in 2026-01-01 00:00:00", w.Calendar.StartTime)
		return 0, nil
	}
	c.Start = start.Format("2006-01-02T15:04")
	periods, err := c.Periods()
	if invalid, ok := errors.AsType[*problem.InvalidError](err); ok {
		u.fail(map[string]string{"timeZone": "calendar.timeZone", "count": "duration"}[invalid.Field], "%s",
			invalid.Problem)
		return 0, nil
	}
	if usual != nil && usual.At(start) == periods.At(start) {
		c.Start = ""
	}
	return periods.Length(), new(v1alpha1.Calendar(c))
}
