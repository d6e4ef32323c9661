package ui

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

// A usage is the events of one cluster and groupBy value, for each span of the charts.
type usage struct {
	name string
	// allowed is the share of events that may fail.
	allowed float64
	// all has the events in maintenance too.
	all, counted []figures.Count
	hasData      []bool
	// onRecord is the time since the copy first had data, and raw the part of it that was not recorded.
	onRecord, raw time.Duration
	// excused is the part of it in maintenance.
	excused time.Duration
}

func usagesOf(c figures.SLO, counts figures.Counts, spans []figures.Span, only *figures.Group) []*usage {
	groups := map[string]*usage{}
	var onRecord, raw, excused time.Duration
	i := 0
	for _, part := range counts.Spans {
		for part.To.After(spans[i].To) {
			i++
		}
		if onRecord > 0 {
			onRecord += part.Length()
		} else {
			onRecord = part.Covered
		}
		if part.Excused && onRecord > 0 {
			excused += part.Length()
		}
		if part.Raw {
			raw += part.Covered
		}
		for name, count := range part.Groups {
			if only != nil && name != figures.GroupName(only.Labels) {
				continue
			}
			if groups[name] == nil {
				groups[name] = &usage{
					name: lineName(c, name), allowed: 1 - c.Target/100, hasData: make([]bool, len(spans)),
					all: make([]figures.Count, len(spans)), counted: make([]figures.Count, len(spans)),
				}
			}
			u := groups[name]
			if u.all[i], u.hasData[i] = u.all[i].Plus(count), u.hasData[i] || part.Covered > 0; !part.Excused {
				u.counted[i] = u.counted[i].Plus(count)
			}
		}
	}
	var out []*usage
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		groups[name].onRecord, groups[name].raw, groups[name].excused = onRecord, raw, excused
		out = append(out, groups[name])
	}
	return out
}

// burnDown begins with the whole budget, and ends at what is left now. As in the SLO's own
// rules, time that is not on record counts as free of errors, at the mean traffic.
func (u *usage) burnDown(p figures.Period) (values []*float64, left float64) {
	var events float64
	for _, c := range u.counted {
		events += c.Events
	}
	budget := events * u.allowed * (p.Length() - u.excused).Seconds() / max((u.onRecord-u.excused).Seconds(), 1)
	values, left = make([]*float64, len(u.counted)+1), 1
	for i, c := range u.counted {
		if u.hasData[i] {
			values[i] = cmp.Or(values[i], new(left))
		}
		if budget > 0 {
			left -= c.Errors / budget
		}
		if u.hasData[i] {
			values[i+1] = new(left)
		}
	}
	return values, left
}

// noticeableRaw is how much must come from raw series before the page says so.
const noticeableRaw = time.Hour

func (h *historyView) addBurnDown(series []*usage, p figures.Period, spans []figures.Span, now figures.Figures) {
	values, left := map[*usage][]*float64{}, map[*usage]float64{}
	for _, u := range series {
		values[u], left[u] = u.burnDown(p)
	}
	slices.SortStableFunc(series, func(a, b *usage) int { return cmp.Compare(left[a], left[b]) })
	h.Hidden, h.Charts.Budget = max(len(series)-mostLines, 0), []line{}
	for _, u := range series[:len(series)-h.Hidden] {
		h.Charts.Budget = append(h.Charts.Budget, line{u.name, values[u]})
	}
	if len(series) > 0 && series[0].raw >= noticeableRaw {
		h.Raw, h.Recorded = new(left[series[0]]), now.BudgetRemaining
	}
	if h.Raw != nil || now.ExhaustsAt.IsZero() || now.BudgetRemaining == nil {
		return
	}
	// The forecast leaves most of the chart to the past.
	end := spans[len(spans)-1].To
	lasts := max(now.ExhaustsAt.Sub(end), time.Minute)
	drawn := min(lasts, p.Length()/8)
	h.Charts.Forecast = []float64{
		*now.BudgetRemaining, float64(end.Add(drawn).Unix()),
		*now.BudgetRemaining * (1 - drawn.Seconds()/lasts.Seconds()),
	}
}

func (h *historyView) addTraffic(series []*usage, spans []figures.Span) {
	c := &h.Charts
	c.Events, c.Failed = make([]*float64, len(spans)+1), make([]*float64, len(spans)+1)
	for i, s := range spans {
		var total figures.Count
		hasData := false
		for _, u := range series {
			total, hasData = total.Plus(u.all[i]), hasData || u.hasData[i]
		}
		last := len(c.Marks) - 1
		switch {
		case hasData:
			if c.Events[i+1] = new(total.Events / s.Length().Seconds()); total.Events > 0 {
				c.Failed[i+1] = new(min(total.Errors/total.Events, 1))
			}
		case last >= 0 && c.Marks[last].Kind == "gap" && c.Marks[last].To == s.From.Unix():
			c.Marks[last].To = s.To.Unix()
		default:
			c.Marks = append(c.Marks, mark{"gap", s.From.Unix(), s.To.Unix()})
		}
	}
}
