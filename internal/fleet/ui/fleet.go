package ui

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/ownership"
)

// pageSize is the most rows on one page.
const pageSize = 100

type fleetView struct {
	frame
	choices
	// All counts the copies before any filter, and Matching after.
	All, Matching int
	Tiles         []tile
	// Either Rows is set, or Columns and Grid.
	Rows    []figures.SLO
	Columns []string
	Grid    []gridRow
	Pager   pager
}

// choices are what the filters offer.
type choices struct{ Clusters, Teams []string }

func choicesOf(slos []figures.SLO) choices {
	clusters, teams := map[string]bool{}, map[string]bool{}
	for _, s := range slos {
		clusters[s.Cluster], teams[s.Team()] = true, true
	}
	delete(clusters, "")
	delete(teams, "")
	return choices{slices.Sorted(maps.Keys(clusters)), slices.Sorted(maps.Keys(teams))}
}

// A tile counts the copies in one state, and is the filter for it.
type tile struct {
	badge
	State string
	Count int
}

type gridRow struct {
	Name string
	// Cells has the copies of each column. There are several only if several backends have one.
	Cells [][]figures.SLO
}

type pager struct {
	First, Last, Of int
	// Previous and Next are page numbers, or empty.
	Previous, Next string
}

func paged[T any](rows []T, number string) ([]T, pager) {
	n, _ := strconv.Atoi(number) // Anything else is the first page.
	n = max(min(n, (len(rows)+pageSize-1)/pageSize), 1)
	p := pager{First: (n-1)*pageSize + 1, Last: min(n*pageSize, len(rows)), Of: len(rows)}
	if n > 1 {
		p.Previous = strconv.Itoa(n - 1)
	}
	if p.Last < p.Of {
		p.Next = strconv.Itoa(n + 1)
	}
	return rows[p.First-1 : p.Last], p
}

func filterOf(query url.Values) figures.Filter {
	return figures.Filter{
		Search: query.Get("q"), Cluster: query.Get("cluster"), Team: query.Get("team"), Label: query.Get("label"),
		State: query.Get("state"),
	}
}

func (s *server) fleetPage(w http.ResponseWriter, r *http.Request) {
	fleet, query := s.fleet(r.Context(), patience), r.URL.Query()
	v := fleetView{frame: newFrame(r, "fleet", "Fleet", fleet), choices: choicesOf(fleet.SLOs), All: len(fleet.SLOs)}
	filter := filterOf(query)
	matching, err := filter.Apply(fleet.SLOs)
	if err != nil {
		v.Problem = err.Error()
	}
	filter.State = ""
	inAnyState, _ := filter.Apply(fleet.SLOs) // The error is the one above.
	v.Tiles, v.Matching = tilesOf(inAnyState), len(matching)
	if query.Get("view") == "grid" {
		// A row shows all of an SLO's clusters, so that one can see whether the others are in that state too.
		v.Columns, v.Grid = gridOf(matching, inAnyState)
		v.Grid, v.Pager = paged(v.Grid, query.Get("page"))
	} else {
		v.Rows, v.Pager = paged(matching, query.Get("page"))
	}
	render(w, http.StatusOK, "fleet.html", v)
}

func tilesOf(slos []figures.SLO) []tile {
	counted := func(b badge, state string) tile {
		t := tile{badge: b, State: state}
		for _, s := range slos {
			if (figures.Filter{State: state}).InState(s) {
				t.Count++
			}
		}
		return t
	}
	var tiles []tile
	for _, state := range figures.States() {
		t := counted(stateBadges[state], string(state))
		if t.Count > 0 || state != figures.Unknown && state != figures.NotRunning {
			tiles = append(tiles, t)
		}
	}
	return append(tiles, counted(badge{"Would not page", "bad", "mute"}, figures.NoPage))
}

func gridOf(matching, all []figures.SLO) (columns []string, rows []gridRow) {
	index := map[string]int{}
	for _, s := range matching {
		if _, ok := index[s.Name]; !ok {
			index[s.Name], rows = len(rows), append(rows, gridRow{Name: s.Name})
		}
	}
	all = slices.DeleteFunc(slices.Clone(all), func(s figures.SLO) bool { _, ok := index[s.Name]; return !ok })
	for _, s := range all {
		columns = append(columns, s.Cluster)
	}
	slices.Sort(columns)
	columns = slices.Compact(columns)
	for i := range rows {
		rows[i].Cells = make([][]figures.SLO, len(columns))
	}
	for _, s := range all {
		column, _ := slices.BinarySearch(columns, s.Cluster)
		cells := rows[index[s.Name]].Cells
		cells[column] = append(cells[column], s)
	}
	return columns, rows
}

func trendID(s figures.SLO) string {
	return ownership.Hash(s.Backend + "\n" + s.Name + "\n" + s.Cluster)
}

// trends gives the small burn-downs of one page of the fleet. A backend that cannot give them
// has its failure on the page itself, so here its SLOs only lack their points.
func (s *server) trends(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	rows, _ := filterOf(query).Apply(s.fleet(r.Context(), patience).SLOs)
	rows, _ = paged(rows, query.Get("page"))
	rows = slices.DeleteFunc(rows, func(s figures.SLO) bool { return s.State == figures.Unknown })
	ctx, cancel := context.WithTimeout(r.Context(), longPatience)
	defer cancel()
	points, _ := figures.Trends(ctx, rows, time.Now())
	byID := make(map[string][]*float64, len(rows))
	for i, row := range rows {
		byID[trendID(row)] = points[i]
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(byID) // The browser has gone.
}
