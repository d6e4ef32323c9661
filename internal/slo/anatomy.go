package slo

import (
	"time"
)

// An Anatomy is the parts of an SLO's rules, as queries of their own.
type Anatomy struct {
	Window time.Duration
	// Data has a result while the indicator's series exist.
	Data string
	// Objective selects the series that is recorded whenever the rules run.
	Objective string
	// Page lists the conditions of the page, any of which is enough.
	Page []Condition
}

// A Condition holds when the burn rate exceeds Factor over both windows.
type Condition struct {
	Short, Long time.Duration
	Factor      float64
	// ShortRate and LongRate give the burn rates.
	ShortRate, LongRate string
	// Errors gives the number that minErrors applies to, if that is set.
	Errors string
}

// Dissect takes an SLO apart, or gives a problem.InvalidError.
func Dissect(spec Spec) (Anatomy, error) {
	g := newGenerator(spec)
	if err := g.prepare(); err != nil {
		return Anatomy{}, err
	}
	a := Anatomy{Window: g.window, Data: g.src.present, Objective: g.recorded(ObjectiveSeries)}
	burns, err := g.burns(g.Alerting.Page.Windows, pageStandards)
	for _, b := range burns {
		c := Condition{
			Short: b.short, Long: b.long, Factor: b.factor,
			ShortRate: "(" + g.shortRatio(b.short) + ") / " + num(g.budget), LongRate: "(" + g.longRatio(b.long) + ") / " + num(g.budget),
		}
		if g.Alerting.MinErrors > 0 {
			c.Errors = g.errorCount(b.long)
		}
		a.Page = append(a.Page, c)
	}
	return a, err
}
