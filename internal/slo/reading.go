package slo

import (
	"math"
	"strings"

	"github.com/prometheus/common/model"
)

const readingLabel = "slo_reading"

// ReadingsQuery gives the current figures of every SLO in a tenant.
func ReadingsQuery() string {
	const ours = `{slo!=""}`
	tag := func(expr, reading string) string {
		return "label_replace(" + expr + `, "` + readingLabel + `", "` + reading + `", "", "")`
	}
	return strings.Join([]string{
		tag(BudgetSeries+ours, "budget"),
		tag(ObjectiveSeries+ours, "objective"),
		tag("sum_over_time("+ErrorsSeries+ours+"[1h]) / (sum_over_time("+EventsSeries+ours+"[1h]) > 0) and "+EventsSeries+ours, "errors"),
		tag(`ALERTS{alertname="`+AbsentAlert+`",slo!=""}`, "absent"),
	}, " or ")
}

// A Reading is one SLO's current figures. With groupBy, they are those of the
// group that does worst.
type Reading struct {
	// HasData is false if the indicator's series are missing.
	HasData bool
	// Budget is the share of the error budget that remains.
	Budget *float64
	// BurnRate is how fast the last hour spent it; at 1 it lasts the window.
	BurnRate *float64
}

// Read sums up one SLO's results of ReadingsQuery, for one cluster if it is named.
func Read(samples model.Vector, c Cluster) Reading {
	var r Reading
	var objective, errorRatio float64
	absent := false
	for _, s := range samples {
		v := float64(s.Value)
		if c.Name != "" && string(s.Metric[model.LabelName(c.Label)]) != c.Name || math.IsNaN(v) || math.IsInf(v, 0) {
			continue
		}
		switch s.Metric[readingLabel] {
		case "budget":
			if r.Budget == nil || v < *r.Budget {
				r.Budget = &v
			}
		case "objective":
			objective = max(objective, v)
		case "errors":
			errorRatio = max(errorRatio, v)
		case "absent":
			absent = true
		}
	}
	r.HasData = r.Budget != nil && !absent
	if r.Budget != nil && objective > 0 && objective < 1 {
		r.BurnRate = new(errorRatio / (1 - objective))
	}
	return r
}

// Steady rounds the figures, and keeps those already shown while they are
// close, so that a value near a rounding boundary does not rewrite the status
// at every poll.
func (r Reading) Steady(shown Reading) Reading {
	r.Budget = steady(r.Budget, shown.Budget, 100)
	r.BurnRate = steady(r.BurnRate, shown.BurnRate, 10)
	return r
}

// steady rounds to 1/perUnit, or to two digits if that is coarser.
func steady(v, shown *float64, perUnit float64) *float64 {
	if v == nil {
		return nil
	}
	for perUnit > 1 && math.Abs(*v)*perUnit > 100 {
		perUnit /= 10
	}
	if shown != nil && math.Abs(*v-*shown)*perUnit < 0.8 {
		return shown
	}
	// Adding zero turns -0 into 0.
	return new(math.Round(*v*perUnit)/perUnit + 0)
}
