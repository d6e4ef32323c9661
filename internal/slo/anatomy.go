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
	// Counted lists the windows that the TotalsSeries provides. The last is the budget's.
	Counted []CountedWindow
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
	rate := func(window time.Duration) string {
		return g.aggregate("max", call("clamp_max", g.errorRatioOver(window), "1")) + " / " + num(g.budget)
	}
	for _, b := range g.page {
		c := Condition{Short: b.short, Long: b.long, Factor: b.factor, ShortRate: rate(b.short), LongRate: rate(b.long)}
		if g.Alerting.MinErrors > 0 {
			c.Errors = g.aggregate("max", g.errorCount(b.long))
		}
		a.Page = append(a.Page, c)
	}
	for _, w := range g.countedWindows() {
		c := CountedWindow{StartPart: "-" + w.name, StartOffset: w.startOffset(), Length: w.length}
		if g.Accuracy == Exact {
			c.Query = g.exactCounts(w)
		}
		a.Counted = append(a.Counted, c)
	}
	return a, nil
}
