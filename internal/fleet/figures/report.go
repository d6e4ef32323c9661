package figures

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"
)

// A Report is how SLOs did in a period.
type Report struct {
	Period Period
	// Rows are by SLO. One with several copies has a row for them all, ahead of theirs.
	Rows     []Row
	Failures []Failure
}

// Err is nil if everything was read.
func (r Report) Err() error { return joined(r.Failures) }

// Include adds the failures of the read that found the SLOs, since some may then be missing.
// A report has nothing from a routing backend.
func (r *Report) Include(failures []Failure) {
	for _, f := range failures {
		if !f.Routing {
			r.Failures = failed(r.Failures, f.Backend, errors.New(f.Message))
		}
	}
}

// A Row is one copy, or all copies of an SLO together. Ratios are from 0 to 1.
type Row struct {
	SLO string `json:"slo"`
	// Cluster is empty for the whole fleet.
	Cluster string `json:"cluster"`
	// Target is in per cent. For copies with different targets it is their mean, weighted by events.
	Target float64 `json:"target"`
	// Events and Errors leave out those in maintenance.
	Events float64 `json:"events"`
	Errors float64 `json:"errors"`
	// Availability and BudgetRemaining are nil without data.
	Availability    *float64 `json:"availability"`
	BudgetRemaining *float64 `json:"budgetRemaining"`
	// Coverage is the share of the period so far that has data, outside maintenance.
	Coverage float64 `json:"coverage"`
	Verdict  Verdict `json:"verdict"`
	// Pages is nil if the ruler keeps no record of them.
	Pages *int `json:"pages"`
	// MaintenanceSeconds is the excused time, for the fleet that of the cluster with the most.
	MaintenanceSeconds float64 `json:"maintenanceSeconds"`
	ExcusedErrors      float64 `json:"excusedErrors"`
	// RawShare is the share of the period so far that was counted in raw series.
	RawShare float64 `json:"rawShare"`

	// Part is set for a copy that a row for the whole fleet sums up.
	Part bool `json:"-"`
}

// Maintenance gives the excused time.
func (r Row) Maintenance() time.Duration { return seconds(r.MaintenanceSeconds) }

// A Verdict says whether the target was met.
type Verdict string

// The verdicts.
const (
	Met    Verdict = "Met"
	Missed Verdict = "Missed"
	// OnTrack and OffTrack are for a running period with budget left: so far, it is above or below its target.
	OnTrack  Verdict = "OnTrack"
	OffTrack Verdict = "OffTrack"
	// Incomplete is above its target where it has data, which in some cluster is less than
	// EnoughCoverage of the time.
	Incomplete Verdict = "Incomplete"
	// Blank has no data at all, and Unread could not be read.
	Blank  Verdict = "NoData"
	Unread Verdict = "Unknown"
)

// EnoughCoverage is the share of a time that must have data before a good figure is trusted.
const EnoughCoverage = 0.9

// NewReport counts a period. The SLOs must have been read with Options.Rules.
func NewReport(ctx context.Context, slos []SLO, p Period, progress func(string)) Report {
	slos = slices.SortedFunc(slices.Values(slos), func(a, b SLO) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Backend, b.Backend))
	})
	// A backend that has just failed would fail each of these queries too, and perhaps slowly.
	readable := slices.DeleteFunc(slices.Clone(slos), func(s SLO) bool { return s.State == Unknown })
	soFar := Span{p.From, p.Until}
	counts, pages := CountEvents(ctx, readable, soFar.Steps(day), progress), PastPages(ctx, readable, soFar, progress)

	r := Report{Period: p, Rows: []Row{}}
	sums := map[string][]sum{}
	for _, s := range slos {
		total := sum{SLO: s, unread: true}
		if s.State != Unknown {
			total = sumOf(s, counts[0], pages[0])
			r.Failures = failed(r.Failures, s.Backend, counts[0].Err, pages[0].Err)
			counts, pages = counts[1:], pages[1:]
		}
		sums[s.Name] = append(sums[s.Name], total)
	}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		several := len(sums[name]) > 1
		if several {
			r.Rows = append(r.Rows, p.row(name, "", sums[name]...))
		}
		for _, s := range sums[name] {
			row := p.row(name, s.Cluster, s)
			row.Part = several
			r.Rows = append(r.Rows, row)
		}
	}
	return r
}

// A sum is one copy's whole period.
type sum struct {
	SLO
	counted, excused                 Count
	length, covered, raw, maintained time.Duration
	pages                            Pages
	unread                           bool
}

func sumOf(s SLO, c Counts, pages Pages) sum {
	out := sum{SLO: s, pages: pages, unread: c.Err != nil}
	for _, span := range c.Spans {
		if span.Excused {
			out.excused, out.maintained = out.excused.Plus(span.Total()), out.maintained+span.Length()
			continue
		}
		out.counted = out.counted.Plus(span.Total())
		out.length, out.covered = out.length+span.Length(), out.covered+span.Covered
		if span.Raw {
			out.raw += span.Covered
		}
	}
	return out
}

// row weighs the copies by their events.
func (p Period) row(name, cluster string, sums ...sum) Row {
	r := Row{SLO: name, Cluster: cluster, Target: sums[0].Target, Pages: new(0)}
	var total Count
	var allowed, length float64
	unread, patchy := false, false
	for _, s := range sums {
		total, allowed = total.Plus(s.counted), allowed+s.counted.Events*(1-s.Target/100)
		length, r.Coverage = length+s.length.Seconds(), r.Coverage+s.covered.Seconds()
		r.RawShare, r.ExcusedErrors = r.RawShare+s.raw.Seconds(), r.ExcusedErrors+s.excused.Errors
		r.MaintenanceSeconds, unread = max(r.MaintenanceSeconds, s.maintained.Seconds()), unread || s.unread
		patchy = patchy || s.covered.Seconds() < EnoughCoverage*s.length.Seconds()
		if !s.pages.Known {
			r.Pages = nil
		} else if r.Pages != nil {
			*r.Pages += len(s.pages.Episodes)
		}
	}
	r.Coverage, r.RawShare = round(r.Coverage/max(length, 1), 4), round(r.RawShare/max(length, 1), 4)
	r.Events, r.Errors, r.ExcusedErrors = round(total.Events, 2), round(total.Errors, 2), round(r.ExcusedErrors, 2)
	switch {
	case unread:
		return Row{SLO: name, Cluster: cluster, Target: r.Target, Verdict: Unread}
	case total.Events <= 0 || allowed <= 0 || r.Target == 0:
		r.Verdict = Blank
		return r
	}

	// A running period is taken to go on at its mean traffic so far.
	passed := float64(p.Until.Sub(p.From)) / float64(p.Length())
	spent := min(total.Errors, total.Events) / allowed
	r.Target = round(100*(1-allowed/total.Events), 6)
	r.Availability = new(round(max(1-total.Errors/total.Events, 0), 10))
	r.BudgetRemaining = new(round(1-spent*passed, 6))
	switch {
	case *r.BudgetRemaining < 0:
		r.Verdict = Missed
	case p.Running() && spent > 1:
		r.Verdict = OffTrack
	case patchy:
		r.Verdict = Incomplete
	case p.Running():
		r.Verdict = OnTrack
	default:
		r.Verdict = Met
	}
	return r
}

func round(v float64, digits int) float64 {
	// Adding zero turns -0 into 0.
	return math.Round(v*math.Pow10(digits))/math.Pow10(digits) + 0
}
