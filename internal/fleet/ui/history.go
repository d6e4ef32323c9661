package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

const day = 24 * time.Hour

// ranges are those that the page offers, besides the whole window.
var ranges = []time.Duration{time.Hour, 6 * time.Hour, day, 7 * day, 30 * day}

const (
	// mostPoints bounds the points of a chart within its range.
	mostPoints = 750
	// mostLines bounds the lines of the burn-down. Those that end lowest are kept.
	mostLines = 8
	// mostListed bounds the pages that are listed under the charts.
	mostListed = 20
)

type historyView struct {
	Charts charts
	// Raw is the worst line's budget if some of it was counted in raw series, and Recorded
	// the figure that the SLO's rules give.
	Raw, Recorded *float64
	// Hidden counts the lines that are left out.
	Hidden      int
	Pages       []pastPage
	PageCount   int
	PagesKnown  bool
	Maintenance []figures.Maintenance
	Problem     string
}

type pastPage struct {
	figures.Span
	Where string
}

// charts is what charts.js draws. Times are Unix seconds, and every list of values has one
// for each of the Times, which is nil without data.
type charts struct {
	Times []int64 `json:"times"`
	// Period is that of the budget, and Range what is shown at first.
	Period [2]int64 `json:"period"`
	Range  [2]int64 `json:"range"`
	Budget []line   `json:"budget"`
	// Forecast is the budget now, and the time and the budget at which its line ends.
	Forecast []float64 `json:"forecast"`
	// Events is in events a second. Failed is their share that failed, and Allowed the share that may.
	Events  []*float64  `json:"events"`
	Failed  []*float64  `json:"failed"`
	Allowed float64     `json:"allowed"`
	Alerts  []alertPair `json:"alerts"`
	Marks   []mark      `json:"marks"`
}

type line struct {
	Name   string     `json:"name"`
	Values []*float64 `json:"values"`
}

// An alertPair is one condition of the page or the ticket.
type alertPair struct {
	Alert     string  `json:"-"`
	Long      line    `json:"long"`
	Short     line    `json:"short"`
	Threshold float64 `json:"threshold"`
}

// A mark is a time that is shaded on every chart. Its Kind is page, maintenance or gap.
type mark struct {
	Kind string `json:"kind"`
	From int64  `json:"from"`
	To   int64  `json:"to"`
}

func (s *server) historyPart(w http.ResponseWriter, r *http.Request) {
	subject, found := s.partOf(w, r)
	if !found {
		return
	}
	period, ok := subject.Worst().Period(time.Now())
	if !ok || subject.Worst().State == figures.Unknown {
		render(w, http.StatusOK, "problem", "There is no history to draw: "+subject.Worst().Page.Detail+".")
		return
	}
	shown, err := subject.shown(period)
	if err != nil {
		render(w, http.StatusOK, "problem", err.Error())
		return
	}
	render(w, http.StatusOK, "history", subject.history(r.Context(), period, shown, progressTo(w)))
}

// shown gives the part of the period that the address asks for.
func (v subject) shown(p figures.Period) (figures.Span, error) {
	span := figures.Span{From: p.From, To: p.Until}
	if text := v.Param("range"); text != "" {
		length, err := model.ParseDuration(text)
		if err != nil {
			return span, fmt.Errorf("the range is %q; give one such as 6h", text)
		}
		span.From = p.Until.Add(-time.Duration(length))
	}
	for name, edge := range map[string]*time.Time{"from": &span.From, "to": &span.To} {
		if seconds, err := strconv.ParseInt(v.Param(name), 10, 64); err == nil {
			*edge = time.Unix(seconds, 0)
		}
	}
	if span = span.Within(figures.Span{From: p.From, To: p.Until}); span.Length() < time.Minute {
		return span, errors.New("that time is not in the SLO's window; use a report for it")
	}
	return figures.Span{From: span.From.Truncate(time.Minute), To: span.To.Truncate(time.Minute)}, nil
}

func stepFor(length time.Duration) time.Duration {
	for _, minutes := range []time.Duration{1, 5, 15, 60, 180, 360, 720} {
		if step := minutes * time.Minute; length <= mostPoints*step {
			return step
		}
	}
	return day
}

// spansOf covers the whole period, since the burn-down depends on all of it, and the shown part finely.
func spansOf(p figures.Period, shown figures.Span) (spans []figures.Span) {
	coarse := stepFor(p.Until.Sub(p.From))
	add := func(from, to time.Time, step time.Duration) {
		if first := from.Truncate(step).Add(step); first.Before(to) {
			spans, from = append(spans, figures.Span{From: from, To: first}), first
		}
		spans = append(spans, figures.Span{From: from, To: to}.Steps(step)...)
	}
	add(p.From, shown.From, coarse)
	add(shown.From, shown.To, stepFor(shown.Length()))
	add(shown.To, p.Until, coarse)
	return spans
}

func (v subject) history(ctx context.Context, p figures.Period, shown figures.Span, progress func(string)) historyView {
	spans := spansOf(p, shown)
	copies := slices.DeleteFunc(slices.Clone(v.Picked), func(s figures.SLO) bool { return s.State == figures.Unknown })
	var counts []figures.Counts
	var pages []figures.Pages
	var alerts []alertPair
	var err error
	var wg sync.WaitGroup
	wg.Go(func() { counts = figures.CountEvents(ctx, copies, spans, progress) })
	wg.Go(func() {
		pages = figures.PastPages(ctx, copies, figures.Span{From: p.From, To: p.Until}, func(string) {})
	})
	wg.Go(func() { alerts, err = v.alertPairs(ctx, copies, spans) })
	wg.Wait()

	h := historyView{PagesKnown: true, Charts: charts{
		Times: []int64{p.From.Unix()}, Alerts: alerts, Allowed: 1 - v.Worst().Target/100, Marks: []mark{},
		Period: [2]int64{p.From.Unix(), p.To.Unix()}, Range: [2]int64{shown.From.Unix(), shown.To.Unix()},
	}}
	for _, s := range spans {
		h.Charts.Times = append(h.Charts.Times, s.To.Unix())
	}
	var series []*usage
	for i, c := range copies {
		err = cmp.Or(err, counts[i].Err, pages[i].Err)
		series = append(series, usagesOf(c, counts[i], spans, v.Group)...)
		h.addPages(c, pages[i], v.Group)
		h.addMaintenance(counts[i].Maintenance)
	}
	if err != nil {
		h.Problem = "Some of the history could not be read: " + err.Error()
	}
	h.addTraffic(series, spans)
	h.addBurnDown(series, p, spans, v.Figures())
	slices.SortFunc(h.Pages, func(a, b pastPage) int { return b.From.Compare(a.From) })
	h.PageCount, h.Pages = len(h.Pages), h.Pages[:min(len(h.Pages), mostListed)]
	return h
}

func (v subject) alertPairs(ctx context.Context, copies []figures.SLO, spans []figures.Span) ([]alertPair, error) {
	var group map[string]string
	if v.Group != nil {
		group = v.Group.Labels
	}
	out := []alertPair{}
	var rates map[string][]*float64
	var err error
	page, ticket := v.Worst().Rules.BurnAlerts()
	for i, alert := range []*rules.Rule{page, ticket} {
		if alert == nil {
			continue
		}
		for _, pair := range slo.PairsOf(*alert) {
			if rates == nil {
				rates, err = figures.BurnRates(ctx, copies, group, pair.WindowLabel, spans)
			}
			over := func(window string) line {
				values := make([]*float64, len(spans)+1)
				copy(values[1:], rates[window])
				return line{window, values}
			}
			out = append(out, alertPair{[]string{"Page", "Ticket"}[i], over(pair.Long), over(pair.Short),
				pair.BurnRate})
		}
	}
	return out, err
}

func (h *historyView) addPages(c figures.SLO, pages figures.Pages, group *figures.Group) {
	h.PagesKnown = h.PagesKnown && pages.Known
	for _, e := range pages.Episodes {
		alert, where := figures.Alert{Labels: e.Labels}, ""
		if i := slices.IndexFunc(c.Groups, func(g figures.Group) bool { return alert.Has(g.Labels) }); i >= 0 {
			where = figures.GroupName(c.Groups[i].Labels)
		}
		if group == nil || alert.Has(group.Labels) {
			h.Pages = append(h.Pages, pastPage{e.Span, lineName(c, where)})
			h.Charts.Marks = append(h.Charts.Marks, mark{"page", e.From.Unix(), e.To.Unix()})
		}
	}
}

func (h *historyView) addMaintenance(all []figures.Maintenance) {
	for _, m := range all {
		if m := (mark{"maintenance", m.From.Unix(), m.To.Unix()}); slices.Contains(h.Charts.Marks, m) {
			continue
		}
		h.Maintenance = append(h.Maintenance, m)
		h.Charts.Marks = append(h.Charts.Marks, mark{"maintenance", m.From.Unix(), m.To.Unix()})
	}
}

func lineName(c figures.SLO, group string) string {
	return strings.TrimSpace(cmp.Or(c.Cluster, "fleet") + " " + group)
}
