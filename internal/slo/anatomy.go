package slo

import "time"

// An Anatomy is the parts of an SLO's rules, as queries of their own. It serves
// the commands that explain or replay an SLO.
type Anatomy struct {
	Window time.Duration
	// Data has a result while the indicator's series exist.
	Data string
	// Objective selects the series that is recorded whenever the rules run.
	Objective string
	// Page lists the conditions of the page, any of which is enough.
	Page []Condition
	// WithoutMaintenance is Page as it would be if no events were excused.
	WithoutMaintenance []Condition
	// Maintenance has a series with the MaintenanceLabel of each window that bears on the page.
	Maintenance string
	// Counted lists the windows that the TotalsSeries provides. The last is the budget's.
	Counted []CountedWindow
	// Periods is set if the budget follows a calendar.
	Periods *Periods
	// Timing says when the rates show an event.
	Timing Timing
	// IdleEvents is the rate of events that is recorded while the data is missing.
	IdleEvents float64
}

// A Condition holds when the burn rate exceeds Factor over both windows.
type Condition struct {
	Short, Long time.Duration
	Factor      float64
	// ShortRate and LongRate give the burn rates as the BurnRateSeries would have them.
	// They also work for a time at which that series was not recorded.
	ShortRate, LongRate string
	// Errors gives the number that minErrors applies to, if that is set.
	Errors string
}

// A CountedWindow says how the TotalsSeries provides one window.
type CountedWindow struct {
	Name string
	// Query gives the window's series under accuracy: Exact. Otherwise it is empty, and
	// the series with the PartLabel StartPart is minus the running total of StartOffset
	// ago, once the totals are older than Length.
	Query               string
	StartPart           string
	StartOffset, Length time.Duration
}

// Dissect gives the parts of an SLO's rules, or gives a problem.InvalidError.
func Dissect(spec Spec) (Anatomy, error) {
	g, err := newGenerator(spec)
	if err != nil {
		return Anatomy{}, err
	}
	a := Anatomy{Window: g.window, Data: g.src.present, Objective: g.recorded(ObjectiveSeries)}
	a.Periods, a.Timing, a.Page, a.Maintenance = g.periods, g.timing(), g.pageConditions(), g.recentMaintenance()
	g.ignoresMaintenance = true
	a.WithoutMaintenance = g.pageConditions()
	if g.fillsMissingSlices() {
		a.IdleEvents = 1 / g.src.slice.Seconds()
	}
	for _, w := range g.countedWindows() {
		c := CountedWindow{Name: w.name, StartPart: "-" + w.name, StartOffset: w.startOffset(), Length: w.length}
		if g.Accuracy == Exact {
			c.Query = g.exactCounts(w)
		}
		a.Counted = append(a.Counted, c)
	}
	return g.anatomyInDialect(a), nil
}

func (g *generator) pageConditions() (out []Condition) {
	rate := func(window time.Duration) string {
		return g.aggregate("max", call("clamp_max", g.errorRatioOver(window), "1")) + " / " + num(g.budget)
	}
	for _, b := range g.page {
		c := Condition{Short: b.short, Long: b.long, Factor: b.factor, ShortRate: rate(b.short), LongRate: rate(b.long)}
		if g.Alerting.MinErrors > 0 {
			c.Errors = g.aggregate("max", g.errorCount(b.long))
		}
		out = append(out, c)
	}
	return out
}
