package slo

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// Stored is an SLO's rules as a ruler has them. They are all that one cluster can know of
// another's SLO, so this file reads back what Generate put into them. The first release's
// rules are understood too.
type Stored []rules.Rule

func (s Stored) expression(series string) string { return Upgrade{Stored: s}.expression(series) }

var (
	lastFactor     = regexp.MustCompile(`([\d.]+(?:e-\d+)?)\)?$`)
	windowSeconds  = regexp.MustCompile(`/ (\d+) >= 0`)
	savesBySeconds = regexp.MustCompile(` \* (\d+) \* ` + EventsSeries)
	rangeOfAWindow = regexp.MustCompile(`\[((?:\d+[ywdhms])+)[\]:]`)
)

// Target gives the target in per cent, or zero.
func (s Stored) Target() float64 {
	found := lastFactor.FindStringSubmatch(s.expression(ObjectiveSeries))
	if found == nil {
		return 0
	}
	ratio, _ := strconv.ParseFloat(found[1], 64) // Anything else gives zero.
	return percentOf(ratio)
}

// percentOf gives a ratio in per cent, without the noise of binary fractions.
func percentOf(ratio float64) float64 {
	percent, _ := strconv.ParseFloat(num(100*ratio), 64) // It is a number.
	return percent
}

// Window gives the period of the budget, or zero. That of a calendar is its usual length.
func (s Stored) Window() time.Duration {
	budget := s.expression(BudgetSeries)
	found := savesBySeconds.FindStringSubmatch(s.expression(TotalsSeries))
	if found == nil && strings.Contains(budget, TotalsSeries) {
		found = windowSeconds.FindStringSubmatch(budget)
	}
	if found != nil {
		seconds, _ := strconv.Atoi(found[1]) // Anything else gives zero.
		return time.Duration(seconds) * time.Second
	}
	// Rules without running totals read the whole window at once.
	var longest model.Duration
	for _, found := range rangeOfAWindow.FindAllStringSubmatch(budget, -1) {
		length, _ := model.ParseDuration(found[1]) // Anything else gives zero.
		longest = max(longest, length)
	}
	return time.Duration(longest)
}

// Description gives the SLO's description, as its alerts carry it.
func (s Stored) Description() string {
	for _, r := range s {
		if text := r.Annotations["description"]; text != "" {
			return strings.ReplaceAll(text, rules.Literal("{{"), "{{")
		}
	}
	return ""
}

// IsBurnAlert reports whether an SLO's alert of this name is its page or its ticket.
func IsBurnAlert(name string) bool {
	return name != "" && name != AbsentAlert && name != ExhaustedAlert
}

// BurnAlerts gives the page and the ticket. One that is disabled is nil.
func (s Stored) BurnAlerts() (page, ticket *rules.Rule) {
	var found []*rules.Rule
	for i, r := range s {
		if IsBurnAlert(r.Alert) {
			found = append(found, &s[i])
		}
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		if isPage(*found[0]) {
			return found[0], nil
		}
		return nil, found[0]
	}
	return found[0], found[1]
}

// fastestTicket is between the burn rates at which the default page and the default ticket fire.
const fastestTicket = 4

// isPage tells a page without a ticket from a ticket without a page. The rules do not
// say which it is, so it goes by the severity, and by the threshold if that is the user's own.
func isPage(alert rules.Rule) bool {
	switch alert.Labels["severity"] {
	case "critical":
		return true
	case "warning":
		return false
	}
	pairs := PairsOf(alert)
	return len(pairs) == 0 || pairs[0].BurnRate > fastestTicket
}

// A Pair is one condition of a burn alert: the burn rate is above BurnRate over both windows.
type Pair struct {
	// Long and Short are values of the label named WindowLabel.
	Long, Short string
	WindowLabel string
	BurnRate    float64
}

// PairsOf lists a burn alert's conditions. It has none if it does not read the BurnRateSeries.
func PairsOf(alert rules.Rule) []Pair {
	expr, err := rules.PromQL.ParseExpr(alert.Expr)
	if err != nil {
		return nil
	}
	var windows []Pair
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		comparison, ok := node.(*parser.BinaryExpr)
		if !ok || comparison.Op != parser.GTR {
			return nil
		}
		series, isSeries := comparison.LHS.(*parser.VectorSelector)
		threshold, isNumber := comparison.RHS.(*parser.NumberLiteral)
		if !isSeries || !isNumber || series.Name != BurnRateSeries {
			return nil
		}
		for _, m := range series.LabelMatchers {
			if _, err := model.ParseDuration(m.Value); err == nil && strings.HasSuffix(m.Name, WindowLabel) {
				windows = append(windows, Pair{Long: m.Value, WindowLabel: m.Name, BurnRate: threshold.Val})
			}
		}
		return nil
	})
	var pairs []Pair
	for both := range slices.Chunk(windows, 2) {
		both[0].Short = both[len(both)-1].Long
		pairs = append(pairs, both[0])
	}
	return pairs
}

// FormatWindow prints a window as a manifest would have it, such as 28d.
func FormatWindow(window time.Duration) string { return dur(window) }
