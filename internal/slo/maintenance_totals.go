package slo

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file has the rules by which a MaintenanceWindow takes its time out of the SLOs' totals.

// The values of edgeLabel. A piece that is not over yet has nowEdge in place of toEdge.
const fromEdge, toEdge, nowEdge = "from", "to", "now"

const (
	// savedNearEdge is how far from an edge we look for saved totals, if the ruler was down then.
	savedNearEdge = 13 * time.Hour
	// piecesInRule keeps the ranges of one rule under 32 days, and its text under 16 KiB.
	piecesInRule = 10
	// longestNames is the length from which a pattern of SLOs is too long to repeat for each edge.
	longestNames = 80
)

func (m Maintenance) edgeRules(batches []*batch) (out []rules.Rule) {
	for _, b := range batches {
		for pieces := range slices.Chunk(b.pieces, piecesInRule) {
			r := m.record(MaintenanceEdgeSeries, m.edges(b, pieces))
			r.Labels[ruleLabel] += fmt.Sprint("-", len(out))
			out = append(out, r)
		}
	}
	return out
}

// shortMatcher selects the SLOs, and if they are many, all others whose names begin as theirs do.
func shortMatcher(sorted []string) (_ string, exact bool) {
	if all := anyOf(rules.SLOLabel, sorted...); len(all) <= longestNames || len(sorted) == 1 {
		return all, true
	}
	prefix := sorted[0]
	for !strings.HasPrefix(sorted[len(sorted)-1], prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	return matcher(rules.SLOLabel, labels.MatchRegexp, regexp.QuoteMeta(strings.ToValidUTF8(prefix, ""))+".*"), false
}

// edges looks up the SLOs' totals at both ends of each piece. So it also works afterwards.
func (m Maintenance) edges(b *batch, pieces []piece) string {
	slos, exact := shortMatcher(b.slos)
	totals := func(counts []string, parts ...string) string {
		return m.selector(TotalsSeries, slos, oneOf(CountLabel, counts...), oneOf(PartLabel, parts...))
	}
	lookUp := func(p piece, e edge, more ...string) string {
		correction := beforePart
		if e.after {
			correction = afterPart
		}
		at := fmt.Sprintf(" @ %d.999", e.read(b.timing).Unix()-1)
		saved := totals(append([]string{CountErrors}, more...), savedPart) + "[" + dur(savedNearEdge) + "]"
		found := totals(append(slices.Clone(summedCounts), more...), AllPart, correction) + at
		if e.after {
			// The first totals after a pause also have its first minutes.
			found = or(found, fmt.Sprintf("%smin_over_time(%s @ %d)", ignoringPart, saved,
				e.read(b.timing).Add(savedNearEdge).Unix()))
		}
		found = or(found, ignoringPart+"last_over_time("+saved+at+")")
		return withLabel(fmt.Sprintf("%s and on () vector(time()) >= %d", group(found), e.known(b.timing).Unix()),
			OccurrenceLabel, p.id())
	}
	var from, to, open, ids []string
	for _, p := range pieces {
		from, to = append(from, lookUp(p, p.from)), append(to, lookUp(p, p.to, CountSince))
		open = append(open, withLabel(fmt.Sprintf("vector(time()) >= %d < %d",
			p.from.known(b.timing).Unix(), p.to.known(b.timing).Unix()), OccurrenceLabel, p.id()))
		ids = append(ids, p.id())
	}
	// The SLO reads this at its next evaluation, when its totals have grown once more.
	present := totals(summedCounts, AllPart)
	now := group(lines(present, "+ "+b.timing.growth(present))) +
		" + on () group_left (" + OccurrenceLabel + ") 0 * " + group(or(open...))
	earlier := m.ofAnyVersion(MaintenanceEdgeSeries, slos, oneOf(edgeLabel, fromEdge, toEdge),
		oneOf(OccurrenceLabel, ids...))
	expr := or(
		call("sum without ("+PartLabel+") ", or(
			withLabel(or(from...), edgeLabel, fromEdge), withLabel(or(to...), edgeLabel, toEdge),
			explained("For the occurrence that is under way, the totals now.", withLabel(now, edgeLabel, nowEdge)),
		)),
		explained("What was found before, if the store no longer has it.",
			call("max without ("+MaintenanceLabel+", "+ruleLabel+") ", latest(earlier, 3*time.Minute))),
	)
	if exact {
		return expr
	}
	return m.onlyFor(b.slos, expr)
}

// onlyFor drops the other SLOs that a shortMatcher has selected.
func (m Maintenance) onlyFor(slos []string, expr string) string {
	return lines(group(expr), "and on (slo) "+m.selector(ObjectiveSeries, anyOf(rules.SLOLabel, slos...)))
}

// summedCounts are the totals that maintenance takes from.
var summedCounts = []string{CountErrors, CountEvents, CountSeconds}

// excusedRules gives a rule for each of the SLOs' long windows that may have a piece.
func (m Maintenance) excusedRules(batches []*batch) (out []rules.Rule) {
	slos, lengths := map[string][]string{}, map[string]time.Duration{}
	for _, c := range m.SLOs {
		for _, w := range c.Windows {
			slos[w.Name], lengths[w.Name] = append(slos[w.Name], c.Name), max(lengths[w.Name], w.Length)
		}
	}
	for _, window := range slices.Sorted(maps.Keys(slos)) {
		var ids []string
		var longest time.Duration
		for _, b := range batches {
			for _, p := range b.pieces {
				if p.to.read(b.timing).After(m.Now.Truncate(renewEvery).Add(-lengths[window])) {
					ids, longest = append(ids, p.id()), max(longest, p.to.read(b.timing).Sub(p.from.at))
				}
			}
		}
		if len(ids) == 0 {
			continue
		}
		// An alert's window is short, and need not fetch the older pieces.
		var recent []string
		if window != BudgetPart {
			recent = []string{oneOf(OccurrenceLabel, slices.Compact(slices.Sorted(slices.Values(ids)))...)}
		}
		r := m.record(excusedSeries, m.excusedIn(window, slos[window], recent, longest))
		r.Labels[PartLabel] = ExcusedPart(window)
		out = append(out, r)
	}
	return out
}

// excusedIn gives minus the part of the pieces that is in one window of the SLOs. The totals only
// grow, so an edge before the window's start is one whose totals are below those of the start.
func (m Maintenance) excusedIn(window string, slos, recent []string, longest time.Duration) string {
	ofSLOs, exact := shortMatcher(slos)
	ofPiece := []string{OccurrenceLabel, edgeLabel, ruleLabel}
	perSLO := "ignoring " + labelList(append(slices.Clone(ofPiece), MaintenanceLabel, PartLabel)) + " group_left () "
	totals := func(part string, counts ...string) string {
		return m.selector(TotalsSeries, ofSLOs, oneOf(CountLabel, counts...), oneOf(PartLabel, part))
	}
	edges := func(counts []string, names ...string) string {
		return m.own(MaintenanceEdgeSeries, append([]string{oneOf(CountLabel, counts...), oneOf(edgeLabel, names...)},
			recent...)...)
	}
	minusStart := group(or(totals("-"+window, summedCounts...), ignoringPart+"0 * "+totals(AllPart, summedCounts...)))
	sinceStart := func(expr string) string { return call("clamp_min", lines(expr, "+ "+perSLO+minusStart), "0") }
	const perPiece = "ignoring (" + CountLabel + ", " + edgeLabel + ") "

	// Some rulers do not end a series, so the nowEdge may last five minutes beside the toEdge.
	const ignoringEdge = "ignoring (" + edgeLabel + ") "
	endsOf := func(counts ...string) string {
		return group(or(edges(counts, toEdge), ignoringEdge+edges(counts, nowEdge)))
	}
	to := endsOf(summedCounts...)
	from := or(edges(summedCounts, fromEdge), explained("Totals that began during the maintenance began at zero.",
		lines(ignoringEdge+"0 * "+to,
			"and "+perPiece+endsOf(CountSeconds)+" <= "+num((longest+baseWindow).Seconds()))))
	amounts := lines(sinceStart(group(from)), "- "+ignoringEdge+sinceStart(to),
		"# Edges from before the totals began anew do not belong to them.",
		"unless "+perPiece+edges([]string{CountSince}, toEdge), "< "+perSLO+totals(AllPart, CountSince))
	sum := func(expr string) string { return call("sum without "+labelList(ofPiece)+" ", expr) }
	now := edges([]string{CountErrors}, nowEdge)
	underWay := sum(lines(now, "unless "+ignoringEdge+edges([]string{CountErrors}, toEdge)))
	open := lines(group(or("0 * "+underWay+" - "+num(RateDelay.Seconds()), "0 * "+sum(now))),
		"and ignoring ("+MaintenanceLabel+", "+PartLabel+") "+totals(AllPart, CountErrors))
	const comment = "While a piece is under way, also the errors that the rates have not shown yet."
	expr := or(sum(amounts), explained(comment, withLabel(open, openLabel, "true")))
	if exact {
		return expr
	}
	return m.onlyFor(slos, expr)
}
