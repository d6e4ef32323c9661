package backtest

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
)

const (
	columns = 68
	rows    = 10
	// listed is the most alerts of one kind in the text.
	listed = 20
	minute = "2006-01-02 15:04"
)

// across gives a time's place in the replay, from 0 to 1.
func (r Report) across(t time.Time) float64 {
	return float64(t.Sub(r.From)) / float64(max(r.To.Sub(r.From), interval))
}

// floor is the bottom of a chart, whose top is the whole budget.
func (r Report) floor() float64 {
	least := 0.0
	for _, p := range r.Budget {
		least = min(least, p.Remaining)
	}
	return math.Floor(least*4) / 4
}

// down gives a budget's place in a chart, from 0 at the top to 1.
func (r Report) down(remaining float64) float64 { return (1 - remaining) / (1 - r.floor()) }

func percent(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) }

// Title says what was replayed.
func (r Report) Title() string {
	return fmt.Sprintf("%s: %v%% over %s, from %s to %s UTC", r.SLO, r.Target, r.Window, r.From.Format(minute),
		r.To.Format(minute))
}

// Text gives the report for a terminal.
func (r Report) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", r.Title())
	if len(r.Budget) == 0 && !r.DataFrom.IsZero() {
		return out.String() + "A part of this composite has no data in that time, so there is no budget; " +
			"backtest each part to find it.\n"
	}
	if len(r.Budget) == 0 {
		return out.String() + "The indicator selects no series in that time; check its selectors, " +
			"and the cluster label or scope.\n"
	}
	out.WriteString(r.chart())
	lowest := slices.MinFunc(r.Budget, func(a, b Point) int {
		return int(math.Round((a.Remaining - b.Remaining) * 1e4))
	})
	fmt.Fprintf(&out, "\nBudget left at the end: %s. Lowest: %s, at %s.\n",
		percent(r.Budget[len(r.Budget)-1].Remaining), percent(lowest.Remaining), lowest.Time.Format(minute))
	if r.DataFrom.Sub(r.From) > 5*interval {
		fmt.Fprintf(&out, "The data starts at %s; the time before counts as free of errors.\n",
			r.DataFrom.Format(minute))
	}
	if len(r.Maintenance) > 0 {
		fmt.Fprintf(&out, "Events in maintenance do not count. Occurrences in that time: %d.\n", len(r.Maintenance))
	}
	out.WriteString(list("Pages", r.Pages) + list("Tickets", r.Tickets))
	return out.String()
}

func list(title string, episodes []Episode) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s: %d\n", title, len(episodes))
	for _, e := range episodes[:min(len(episodes), listed)] {
		fmt.Fprintf(&out, "  %s\n", e)
	}
	if len(episodes) > listed {
		fmt.Fprintf(&out, "  and %d more; see -o json\n", len(episodes)-listed)
	}
	return out.String()
}

func (e Episode) String() string {
	s := fmt.Sprintf("%s for %s, at a burn rate of up to %v", e.Start.Format(minute),
		model.Duration(e.End.Sub(e.Start)+interval), e.PeakBurnRate)
	if len(e.Group) > 0 {
		s += " " + labels.FromMap(e.Group).String()
	}
	return s
}

// inMaintenance gives the parts of the occurrences that are in the replay.
func (r Report) inMaintenance() (out []Episode) {
	for _, s := range r.Maintenance {
		out = append(out, Episode{
			Start: slices.MaxFunc([]time.Time{s.Start, r.From}, time.Time.Compare),
			End:   slices.MinFunc([]time.Time{s.End, r.To}, time.Time.Compare),
		})
	}
	return out
}

// braille has the bit of each dot in a character, by row and column.
var braille = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

// chart draws the burn-down in Braille characters, of two by four dots each.
func (r Report) chart() string {
	var grid [rows][columns]rune
	dotRow := func(remaining float64) int { return int(math.Round(r.down(remaining) * (4*rows - 1))) }
	dotColumn := func(t time.Time) int { return int(math.Round(r.across(t) * (2*columns - 1))) }
	for i, p := range r.Budget {
		before := r.Budget[max(i-1, 0)]
		x, from, to := dotColumn(p.Time), dotRow(before.Remaining), dotRow(p.Remaining)
		for x := dotColumn(before.Time); x < dotColumn(p.Time); x++ {
			grid[from/4][x/2] |= braille[from%4][x%2]
		}
		for y := min(from, to); y <= max(from, to); y++ {
			grid[y/4][x/2] |= braille[y%4][x%2]
		}
	}

	axis := map[int]float64{rows - 1: r.floor(), dotRow(0) / 4: 0, 0: 1}
	var out strings.Builder
	line := func(label, edge string, cells []rune) {
		fmt.Fprintln(&out, strings.TrimRight(fmt.Sprintf("%7s %s%s", label, edge, string(cells)), " "))
	}
	for y, cells := range grid {
		for x, bits := range cells {
			if cells[x] = ' '; bits != 0 {
				cells[x] = 0x2800 | bits
			}
		}
		if v, ok := axis[y]; ok {
			line(fmt.Sprintf("%.0f%%", 100*v), "┤", cells[:])
		} else {
			line("", "│", cells[:])
		}
	}
	line("", "└", slices.Repeat([]rune{'─'}, columns))
	bands := [][]Episode{r.Pages, r.Tickets}
	if len(r.Maintenance) > 0 {
		bands = append(bands, r.inMaintenance())
	}
	for i, episodes := range bands {
		cells := slices.Repeat([]rune{' '}, columns)
		for _, e := range episodes {
			for x := dotColumn(e.Start) / 2; x <= dotColumn(e.End)/2; x++ {
				cells[x] = '█'
			}
		}
		line([]string{"page", "ticket", "excused"}[i], " ", cells)
	}
	fmt.Fprintf(&out, "%9s%s%*s\n", "", r.From.Format(minute), columns-len(minute), r.To.Format(minute))
	return out.String()
}
