package slo

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Maintenance is one MaintenanceWindow as one cluster wants it. docs/contract-rules.md
// explains its rules.
type Maintenance struct {
	// Name is the value of the MaintenanceLabel.
	Name     string
	Reason   string
	Cluster  Cluster
	Schedule Schedule
	SLOs     []Covered
	Now      time.Time

	// version is a checksum of the rules. See ruleLabel.
	version string
}

// Covered is what a window's rules need to know of one SLO.
type Covered struct {
	Name   string
	Timing Timing
	// Windows are those of the alerts that come from the totals, and then the budget's.
	Windows []CountedWindow
	// Others are the windows that come first where they overlap this one.
	Others []Schedule
}

// Cover says what a window needs of an SLO. It gives a problem.InvalidError for a valid SLO
// that no window can cover. An invalid one keeps its last rules, which are taken to be plain ones.
func Cover(spec Spec) (Covered, error) {
	g, err := newGenerator(spec)
	if err != nil {
		g, _ = newGenerator(Spec{Name: spec.Name, Target: 99, Indicator: Indicator{Probe: &Probe{Success: "up"}}})
	}
	switch {
	case spec.ReadsOtherTenants:
		return Covered{}, problem.Invalid("group", "%s", "has sourceTenants, but maintenance needs recorded series, "+
			otherTenantsFix)
	case g.Accuracy == Exact:
		return Covered{}, problem.Invalid("accuracy", "is Exact, as set or as the default for its query, but "+
			"maintenance needs running totals; set accuracy: Recorded")
	}
	c := Covered{Name: spec.Name, Timing: g.timing()}
	for _, w := range g.countedWindows() {
		if g.isCalendar(w) {
			w.length = g.periods.longest()
		}
		c.Windows = append(c.Windows, CountedWindow{Name: w.name, Length: w.length})
	}
	return c, nil
}

const (
	// The rules list the occurrences of a recurring window, and are renewed once a week. They
	// reach so far ahead that the provider may be down for three weeks.
	renewEvery  = 7 * day
	planAhead   = 28 * day
	mostPlanned = 140
	// mostRules is what a group holds by Mimir's default.
	mostRules = 20
)

// RenewsAt gives the next time at which a window's rules may change by themselves.
func RenewsAt(now time.Time) time.Time { return now.Truncate(renewEvery).Add(renewEvery) }

// occurrences lists those that may be in a window of some length while the present rules
// last, and the first one after them.
func (m Maintenance) occurrences(s Schedule, window time.Duration) ([]Span, error) {
	week := m.Now.Truncate(renewEvery)
	spans, err := s.Between(week.Add(-window), week.Add(planAhead))
	if err != nil || len(spans) > 0 && spans[len(spans)-1].End.After(week.Add(renewEvery)) {
		return spans, err
	}
	next, err := s.Next(week.Add(planAhead))
	if !next.End.IsZero() {
		spans = append(spans, next)
	}
	return spans, err
}

// comingOccurrences lists those that the rules will have once the next one is a window old.
func (m Maintenance) comingOccurrences(window time.Duration) ([]Span, error) {
	next, err := m.Schedule.Next(m.Now)
	if err != nil || next.End.IsZero() {
		return nil, err
	}
	return m.Schedule.Between(next.Start, next.Start.Add(window+planAhead))
}

// A batch is the SLOs that have the same pieces.
type batch struct {
	timing Timing
	pieces []piece
	slos   []string
}

// batches sorts the SLOs by their pieces.
func (m Maintenance) batches() ([]*batch, error) {
	var out []*batch
	byKey := map[string]*batch{}
	for _, c := range m.SLOs {
		window := c.Windows[len(c.Windows)-1].Length
		own, err := m.occurrences(m.Schedule, window)
		if err != nil {
			return nil, err
		}
		// A schedule that has only just begun must still fit once a whole window has passed.
		coming, err := m.comingOccurrences(window)
		if err != nil {
			return nil, err
		}
		if most := max(len(own), len(coming)); most > mostPlanned {
			return nil, problem.Invalid("rrule", "gives %d occurrences in one window of %s and four weeks more, "+
				"and the limit is %d; make it rarer, or leave that SLO out", most, c.Name, mostPlanned)
		}
		var others []Span
		for _, s := range c.Others {
			// A window that is refused for this takes nothing away.
			if spans, err := m.occurrences(s, window); err == nil && len(spans) <= mostPlanned {
				others = append(others, spans...)
			}
		}
		b := &batch{timing: c.Timing, pieces: c.Timing.pieces(own, others)}
		key := fmt.Sprint(b.timing, b.pieces)
		if byKey[key] == nil && len(b.pieces) > 0 {
			byKey[key], out = b, append(out, b)
		}
		if b = byKey[key]; b != nil {
			b.slos = append(b.slos, c.Name)
		}
	}
	return out, nil
}

// GenerateMaintenance gives a window's rules, or a problem.InvalidError. There are none if it
// covers no SLO, or once its last occurrence has left their windows.
func GenerateMaintenance(m Maintenance) (rules.Block, error) {
	m.SLOs = slices.SortedFunc(slices.Values(m.SLOs), func(a, b Covered) int { return cmp.Compare(a.Name, b.Name) })
	batches, err := m.batches()
	if err != nil {
		return rules.Block{}, err
	}
	var longest time.Duration
	for _, c := range m.SLOs {
		longest = max(longest, c.Windows[len(c.Windows)-1].Length)
	}
	spans, err := m.occurrences(m.Schedule, longest)
	if err != nil || len(spans) == 0 || len(m.SLOs) == 0 {
		return rules.Block{}, err
	}

	// Copies that differ only in their cluster have one version, so that they fold.
	anywhere := m
	anywhere.Cluster.Name = ""
	m.version = fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Append(nil, anywhere.allRules(spans, batches))))
	b := rules.Block{Generated: true, Rules: m.allRules(spans, batches)}
	if len(b.Rules) > mostRules {
		return rules.Block{}, problem.Invalid("selector", "picks SLOs for which the occurrences need %d rules, "+
			"and the limit is %d; give SLOs with other windows or slices a MaintenanceWindow of their own",
			len(b.Rules), mostRules)
	}
	if m.Cluster.Name != "" {
		b.FoldLabel, b.Clusters = m.Cluster.Label, []string{m.Cluster.Name}
	}
	return b, nil
}

func (m Maintenance) allRules(spans []Span, batches []*batch) []rules.Rule {
	return slices.Concat(m.timeRules(Merge(spans)), m.edgeRules(batches), m.excusedRules(batches),
		[]rules.Rule{m.errorsRule()})
}

func (m Maintenance) record(series, expr string) rules.Rule {
	set := map[string]string{MaintenanceLabel: m.Name, ruleLabel: m.version}
	return rules.Rule{Record: series, Expr: expr, Labels: set}
}

// selector selects a series in the window's cluster, or in all.
func (m Maintenance) selector(series string, matchers ...string) string {
	if m.Cluster.Name != "" {
		matchers = slices.Insert(matchers, 1, matcher(m.Cluster.Label, labels.MatchEqual, m.Cluster.Name))
	}
	return series + "{" + strings.Join(matchers, ",") + "}"
}

// own selects a series that this version of the window records.
func (m Maintenance) own(series string, more ...string) string {
	return m.ofAnyVersion(series, append([]string{matcher(ruleLabel, labels.MatchRegexp, m.version+".*")}, more...)...)
}

func (m Maintenance) ofAnyVersion(series string, more ...string) string {
	return m.selector(series, append([]string{anyOf(MaintenanceLabel, m.Name)}, more...)...)
}

// announce is how long before its start an occurrence shows, so that every SLO knows of it in time.
const announce = 10 * time.Minute

// timeRules record when the latest occurrences start and end. Those that a page's windows
// may have at the same time take turns in a few slots.
func (m Maintenance) timeRules(spans []Span) []rules.Rule {
	var names []string
	var quiet time.Duration
	for _, c := range m.SLOs {
		names, quiet = append(names, c.Name), max(quiet, c.Timing.Quiet())
	}
	slots := 1
	for i, s := range spans {
		for i >= slots && spans[i-slots].End.Add(pageReach+quiet+announce).After(s.Start) {
			slots++
		}
	}
	eachSLO := "0 * " + latest(m.selector(EventsSeries, anyOf(rules.SLOLabel, names...)), baseWindow)
	rule := func(series string, bound func(Span) time.Time) rules.Rule {
		newestFirst := make([][]string, slots)
		for i, s := range slices.Backward(spans) {
			newestFirst[i%slots] = append(newestFirst[i%slots], fmt.Sprintf("vector(%d) < time() + %s",
				bound(s).Unix(), num((bound(s).Sub(s.Start)+announce).Seconds())))
		}
		var terms []string
		for slot, times := range newestFirst {
			terms = append(terms, withLabel(eachSLO+" + on () group_left () "+group(or(times...)), slotLabel,
				fmt.Sprint(slot)))
		}
		return m.record(series, or(terms...))
	}
	return []rules.Rule{
		rule(MaintenanceStartSeries, func(s Span) time.Time { return s.Start }),
		rule(MaintenanceEndSeries, func(s Span) time.Time { return s.End }),
	}
}

// errorsRule records the figure for the window's status.
func (m Maintenance) errorsRule() rules.Rule {
	var by []string
	if m.Cluster.Name != "" {
		by = []string{m.Cluster.Label}
	}
	sum := func(expr string) string { return call("sum by "+labelList(by)+" ", expr) }
	errors := m.own(excusedSeries, oneOf(CountLabel, CountErrors), oneOf(PartLabel, ExcusedPart(BudgetPart)),
		oneOf(openLabel, ""))
	r := m.record(MaintenanceErrorsSeries,
		or(call("clamp_min", "-"+sum(errors), "0"), "0 * "+sum(m.own(MaintenanceStartSeries))))
	if r.Labels[rules.SLOLabel] = m.Name; m.Reason != "" {
		r.Labels[ReasonLabel] = m.Reason
	}
	return r
}
