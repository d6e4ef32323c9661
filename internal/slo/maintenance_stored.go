package slo

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// StoredMaintenance is what a window's rules say of it.
type StoredMaintenance struct {
	// Schedule has the occurrences that the rules list.
	Schedule Schedule
	// Taken has those parts of them that the rules do not leave to another window.
	Taken Schedule
	slos  *labels.Matcher
}

// storedPiece matches a value of the OccurrenceLabel in a rule of the MaintenanceEdgeSeries.
var storedPiece = regexp.MustCompile(`"` + OccurrenceLabel + `",\s*"(\d+-\d+)"`)

// storedEnd matches one occurrence in the rule of the MaintenanceEndSeries.
var storedEnd = regexp.MustCompile(`vector\(([\d.e+]+)\) < time\(\) \+ ([\d.e+]+)`)

// ReadMaintenance reads back what GenerateMaintenance put into a window's rules. Rules that it
// cannot read cover nothing.
func ReadMaintenance(stored []rules.Rule) (m StoredMaintenance) {
	text := Stored(stored).expression(MaintenanceEndSeries)
	expr, err := rules.PromQL.ParseExpr(text)
	if err != nil || len(rules.Selectors(expr)) == 0 {
		return m
	}
	matchers := rules.Selectors(expr)[0].LabelMatchers
	// A team's rules also have a matcher for all of its SLOs, which ends with ".*".
	if i := slices.IndexFunc(matchers, func(m *labels.Matcher) bool {
		return m.Name == rules.SLOLabel && (m.Type == labels.MatchEqual || !strings.HasSuffix(m.Value, "/.*"))
	}); i >= 0 {
		m.slos = matchers[i]
	}
	var spans []Span
	for _, found := range storedEnd.FindAllStringSubmatch(text, -1) {
		// The expression parses, so these are numbers.
		unix, _ := strconv.ParseFloat(found[1], 64)
		ahead, _ := strconv.ParseFloat(found[2], 64)
		end := time.Unix(int64(unix), 0).UTC()
		spans = append(spans, Span{end.Add(announce - time.Duration(ahead)*time.Second), end})
	}
	if m.Schedule.listed = Merge(spans); len(spans) == 0 {
		m.slos = nil
	}
	var pieces []Span
	for _, r := range stored {
		for _, found := range storedPiece.FindAllStringSubmatch(r.Expr, -1) {
			piece, _ := ParseOccurrence(found[1]) // The pattern has checked it.
			pieces = append(pieces, piece)
		}
	}
	m.Taken.listed = Merge(pieces)
	return m
}

// Covers reports whether the window covers the SLO with that slo label.
func (m StoredMaintenance) Covers(name string) bool { return m.slos != nil && m.slos.Matches(name) }
