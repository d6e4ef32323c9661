package slo

import (
	"fmt"
	"testing"
	"time"

	"github.com/provider-slo/provider-slo/internal/slo/sim"
)

// The truth here is what the zone's clocks show, and not the arithmetic of Periods.
func TestTheRulesFindEveryPeriodsBounds(t *testing.T) {
	t.Parallel()
	s, err := sim.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	names := map[string]func(local time.Time) string{
		"Day":     func(l time.Time) string { return l.Format(time.DateOnly) },
		"Week":    func(l time.Time) string { return fmt.Sprint(l.ISOWeek()) },
		"Month":   func(l time.Time) string { return l.Format("2006-01") },
		"Quarter": func(l time.Time) string { return fmt.Sprint(l.Year(), (l.Month()-1)/3) },
		"Year":    func(l time.Time) string { return l.Format("2006") },
	}
	for _, zone := range []string{
		"UTC", "Europe/Berlin", "America/New_York", "America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe",
		"Pacific/Chatham", "Pacific/Kiritimati", "Pacific/Pago_Pago",
		// These change their clocks at midnight, on other weekdays, or by the moon.
		"America/Santiago", "America/Havana", "Asia/Jerusalem", "Africa/Cairo", "Africa/Casablanca",
	} {
		for period, name := range names {
			p, err := Calendar{Period: period, TimeZone: zone}.Periods()
			if err != nil {
				t.Fatal(err)
			}
			for at := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC); at.Year() < 2033; at = p.At(at).End {
				span := p.At(at)
				if first := name(span.Start.In(p.zone)); first == name(span.Start.Add(-time.Second).In(p.zone)) ||
					first != name(span.End.Add(-time.Second).In(p.zone)) {
					t.Fatalf("%s in %s: %v is no period", period, zone, span)
				}
			}
			checkBounds(t, s, p)
		}
	}
	for _, c := range []Calendar{
		{Period: "Week", TimeZone: "America/New_York", Start: "2022-01-01T12:00"},
		{Period: "Week", TimeZone: "Europe/Berlin", Start: "2026-01-04T02:30", Count: 2},
		{Period: "Month", TimeZone: "Europe/London", Start: "2026-01-31"},
		{Period: "Month", TimeZone: "Europe/London", Start: "2026-02-15", Count: 5},
		{Period: "Year", TimeZone: "Australia/Sydney", Start: "2024-02-29"},
		{Period: "Day", TimeZone: "Europe/Berlin", Start: "1960-01-01", Count: 366},
	} {
		p, err := c.Periods()
		if err != nil {
			t.Fatal(err)
		}
		checkBounds(t, s, p)
	}
}

// checkBounds evaluates the bounds on both sides of each beginning that is near a change of the
// clocks, and of some others.
func checkBounds(t *testing.T, s *sim.Sim, p *Periods) {
	t.Helper()
	start, end := p.bounds()
	const mostBytes = 5500
	if len(start)+len(end) > mostBytes {
		t.Errorf("%+v takes %d bytes", p.Calendar, len(start)+len(end))
	}
	expr := or(withLabel(start, "bound", "start"), withLabel(end, "bound", "end"))
	first := p.index(time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC))
	for n := first; p.start(n).Year() < 2029; n++ {
		if n > first+2 && p.start(n+1).Sub(p.start(n-1))%day == 0 {
			continue
		}
		got, err := s.Range(t.Context(), expr, p.start(n).Add(-time.Second), p.start(n), time.Second)
		want := fmt.Sprint([]int64{p.start(n).Unix(), p.start(n + 1).Unix(), p.start(n - 1).Unix(), p.start(n).Unix()})
		var values []int64
		for _, series := range got {
			for _, point := range series.Floats {
				values = append(values, int64(point.F))
			}
		}
		if err != nil || fmt.Sprint(values) != want {
			t.Fatalf("%+v at %s: the ends and starts are %v, want %v (%v)\n%s", p.Calendar, p.start(n), values, want,
				err, expr)
		}
	}
}
