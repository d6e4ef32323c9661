package figures

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// WriteCSV writes the columns of the JSON form, and the period.
func (r Report) WriteCSV(w io.Writer) error {
	number := func(v *float64) string {
		if v == nil {
			return ""
		}
		return strconv.FormatFloat(*v, 'f', -1, 64)
	}
	records := [][]string{{
		"slo", "cluster", "target", "events", "errors", "availability", "budgetRemaining", "coverage", "verdict",
		"pages", "maintenanceSeconds", "excusedErrors", "rawShare", "from", "to",
	}}
	for _, row := range r.Rows {
		pages := ""
		if row.Pages != nil {
			pages = strconv.Itoa(*row.Pages)
		}
		records = append(records, []string{
			textCell(row.SLO), textCell(row.Cluster), number(&row.Target), number(&row.Events), number(&row.Errors),
			number(row.Availability), number(row.BudgetRemaining), number(&row.Coverage), string(row.Verdict), pages,
			number(&row.MaintenanceSeconds), number(&row.ExcusedErrors), number(&row.RawShare),
			r.Period.From.Format(time.RFC3339), r.Period.Until.Format(time.RFC3339),
		})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// textCell keeps a spreadsheet from taking a name for a formula. Some spreadsheets also
// begin a new cell after a semicolon or a tab.
func textCell(text string) string {
	var out strings.Builder
	begins := true
	for _, r := range text {
		if begins && strings.ContainsRune("=+-@", r) {
			out.WriteByte('\'')
		}
		out.WriteRune(r)
		begins = strings.ContainsRune(";\t\r\n", r) || begins && (unicode.IsSpace(r) || r == '"')
	}
	return out.String()
}
