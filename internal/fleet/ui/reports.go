package ui

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

type reportsView struct {
	frame
	choices
	Periods []periodChoice
}

type periodChoice struct{ Value, Name string }

// periodChoices offers the last days, twelve months and four quarters.
func periodChoices(now time.Time) []periodChoice {
	out := []periodChoice{{"", "The last 30 days"}, {"7d", "The last 7 days"}}
	month := time.Date(now.Year(), now.Month(), 1, 0, 0, 0, 0, time.UTC)
	for i := range 12 {
		m := month.AddDate(0, -i, 0)
		out = append(out, periodChoice{m.Format("2006-01"), m.Format("January 2006")})
	}
	for i := range 4 {
		m := month.AddDate(0, -3*i, 0)
		n := (int(m.Month()) + 2) / 3
		out = append(out, periodChoice{fmt.Sprintf("%d-Q%d", m.Year(), n), fmt.Sprintf("Q%d %d", n, m.Year())})
	}
	return append(out, periodChoice{"custom", "Between two times"})
}

func periodOf(query url.Values) (figures.Period, error) {
	spec := figures.PeriodSpec{TimeZone: query.Get("zone")}
	switch period := query.Get("period"); {
	case period == "custom":
		spec.From, spec.To = query.Get("from"), query.Get("to")
	case strings.Contains(period, "Q"):
		spec.Quarter = period
	case strings.Contains(period, "-"):
		spec.Month = period
	default:
		spec.From = period
	}
	p, err := spec.Period(time.Now())
	if err != nil {
		// The errors name flags, and the form has fields.
		err = errors.New(strings.NewReplacer("--time-zone", "the time zone", "--from", "the start", "--to", "the end",
			"--", "the ").Replace(err.Error()))
	}
	return p, err
}

func (s *server) reportsPage(w http.ResponseWriter, r *http.Request) {
	fleet := s.fleet(r.Context(), patience)
	v := reportsView{newFrame(r, "reports", "Reports", fleet), choicesOf(fleet.SLOs), periodChoices(time.Now())}
	// The report itself says what could not be read.
	v.Failures, v.At = nil, time.Time{}
	render(w, http.StatusOK, "reports.html", v)
}

func (s *server) report(r *http.Request, progress func(string)) (figures.Report, error) {
	period, err := periodOf(r.URL.Query())
	if err != nil {
		return figures.Report{}, err
	}
	fleet := s.fleet(r.Context(), longPatience)
	slos, err := filterOf(r.URL.Query()).Apply(fleet.SLOs)
	if err != nil {
		return figures.Report{}, err
	}
	report := figures.NewReport(r.Context(), slos, period, progress)
	report.Include(fleet.Failures)
	return report, nil
}

type reportView struct {
	figures.Report
	// Page is nil in a file, which links to nothing.
	Page *frame
	// Style and Made are a file's.
	Style template.CSS
	Made  time.Time
}

// Tiles count the SLOs by their verdict for the whole fleet.
func (v reportView) Tiles() []tile {
	counts := map[figures.Verdict]int{}
	for _, row := range v.Rows {
		if !row.Part {
			counts[row.Verdict]++
		}
	}
	var tiles []tile
	for _, verdict := range []figures.Verdict{
		figures.Missed, figures.OffTrack, figures.Unread, figures.Blank, figures.Incomplete, figures.OnTrack,
		figures.Met,
	} {
		if counts[verdict] > 0 {
			tiles = append(tiles, tile{badge: verdictBadges[verdict], Count: counts[verdict]})
		}
	}
	return tiles
}

func (s *server) reportPart(w http.ResponseWriter, r *http.Request) {
	report, err := s.report(r, progressTo(w))
	if err != nil {
		render(w, http.StatusOK, "problem", err.Error())
		return
	}
	render(w, http.StatusOK, "report", reportView{Report: report, Page: &frame{url: r.URL}})
}

// WriteReport writes one HTML file, which has no script and loads nothing.
func WriteReport(w io.Writer, report figures.Report) error {
	style, err := files.ReadFile("static/app.css")
	view := reportView{Report: report, Style: template.CSS(style), Made: time.Now().In(report.Period.From.Location())}
	return cmp.Or(err, templates().ExecuteTemplate(w, "report-file.html", view))
}

func (s *server) download(w http.ResponseWriter, r *http.Request) {
	format := r.PathValue("format")
	contentType := map[string]string{
		"csv": "text/csv; charset=utf-8", "json": "application/json", "html": htmlType,
	}[format]
	if contentType == "" {
		refuse(w, http.StatusNotFound, "There is no such format", "A report can be had as csv, json or html.")
		return
	}
	report, err := s.report(r, func(string) {})
	switch {
	case err != nil:
		refuse(w, http.StatusBadRequest, "There is no such report", err.Error())
		return
	case format != "html" && report.Err() != nil:
		// Only HTML has a place to say that rows are missing.
		refuse(w, http.StatusBadGateway, "The report would be incomplete", report.Err().Error())
		return
	}
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="slo-report-%s-to-%s.%s"`,
		report.Period.From.Format(time.DateOnly), report.Period.Until.Add(-time.Second).Format(time.DateOnly), format))
	// A write fails only if the browser has gone.
	switch format {
	case "csv":
		_ = report.WriteCSV(w)
	case "json":
		_ = json.NewEncoder(w).Encode(report.Rows)
	default:
		_ = WriteReport(w, report)
	}
}
