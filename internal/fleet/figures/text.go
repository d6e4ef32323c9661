package figures

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/provider-slo/provider-slo/internal/slo"
)

// This file prints figures, alike for a terminal and for the web page.

// None stands for a figure that is not known.
const None = "–"

// Percent prints a ratio with so many decimals. It rounds down, so that nothing short of
// a target or of a whole budget looks as if it had reached it.
func Percent(ratio *float64, decimals int) string {
	if ratio == nil {
		return None
	}
	unit := math.Pow10(decimals)
	return strconv.FormatFloat(math.Floor(*ratio*100*unit+1e-6)/unit+0, 'f', decimals, 64) + "%"
}

// Times prints a burn rate.
func Times(rate *float64) string {
	if rate == nil {
		return None
	}
	return fmt.Sprintf("%.1f×", *rate)
}

// Whole prints a count, with separators.
func Whole(n float64) string { return message.NewPrinter(language.English).Sprintf("%.0f", n) }

// Length prints a duration in its two largest units, such as 2d 5h.
func Length(d time.Duration) string {
	switch {
	case d >= day:
		d = d.Round(time.Hour)
	case d <= 0:
		return None
	}
	text := slo.FormatWindow(max(d.Round(time.Minute), time.Minute))
	return strings.TrimSpace(strings.NewReplacer("d", "d ", "h", "h ").Replace(text))
}

// Short names an alert in a word or two.
func (a Alert) Short() string {
	switch {
	case a.Name == slo.AbsentAlert:
		return "no data"
	case a.Name == slo.ExhaustedAlert:
		return "exhausted"
	case a.Labels["severity"] == "":
		return a.Name
	}
	return a.Labels["severity"]
}

// AlertNames gives the short name of each kind of alert that fires, with a number if several do.
func AlertNames(alerts []Alert) []string {
	var names []string
	counts := map[string]int{}
	for _, a := range alerts {
		if counts[a.Short()]++; counts[a.Short()] == 1 {
			names = append(names, a.Short())
		}
	}
	for i, name := range names {
		if counts[name] > 1 {
			names[i] += fmt.Sprintf(" ×%d", counts[name])
		}
	}
	return names
}
