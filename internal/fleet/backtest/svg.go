package backtest

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"time"
)

// The size of one chart, and its margins.
const (
	width, height            = 900, 360
	left, right, top, bottom = 70, 30, 64, 40
)

// SVG draws the reports' burn-downs one below the other, with their alerts.
func SVG(reports []Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="sans-serif" font-size="12" role="img">`+
		"\n<title>Error budget remaining</title>\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n", width,
		height*len(reports))
	for i, r := range reports {
		fmt.Fprintf(&out, "<g transform=\"translate(0 %d)\">\n%s</g>\n", i*height, r.svg())
	}
	return out.String() + "</svg>\n"
}

func (r Report) svg() string {
	x := func(t time.Time) float64 { return left + r.across(t)*(width-left-right) }
	y := func(remaining float64) float64 { return top + r.down(remaining)*(height-top-bottom) }
	var out strings.Builder
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(&out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", x, y, attributes, html.EscapeString(content))
	}
	text(left, 24, `font-size="15" font-weight="bold"`, r.Title())
	text(left, 48, `fill="#1d4ed8"`, "— error budget remaining")

	if len(r.Maintenance) > 0 {
		text(left+380, 48, `fill="#6b7280"`, fmt.Sprintf("■ maintenance: %d", len(r.Maintenance)))
	}
	for _, e := range r.inMaintenance() {
		fmt.Fprintf(&out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"#6b7280\" opacity=\"0.25\">"+
			"<title>Maintenance from %s to %s</title></rect>\n",
			x(e.Start), top, max(x(e.End)-x(e.Start), 2), height-top-bottom, e.Start.Format(minute),
			e.End.Format(minute))
	}
	for i, tier := range []struct {
		name, colour string
		episodes     []Episode
	}{{"tickets", "#d97706", r.Tickets}, {"pages", "#dc2626", r.Pages}} {
		text(float64(left+280-100*i), 48, `fill="`+tier.colour+`"`,
			fmt.Sprintf("■ %s: %d", tier.name, len(tier.episodes)))
		for _, e := range tier.episodes {
			fmt.Fprintf(&out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=%q "+
				"opacity=\"%.2f\"><title>%s</title></rect>\n",
				x(e.Start), top, max(x(e.End)-x(e.Start), 2), height-top-bottom, tier.colour, 0.15+0.2*float64(i),
				html.EscapeString(e.String()))
		}
	}
	for _, v := range slices.Compact([]float64{1, 0, r.floor()}) {
		fmt.Fprintf(&out, "<path d=\"M%d %.1fH%d\" stroke=\"#9ca3af\"/>\n", left, y(v), width-right)
		text(left-8, y(v)+4, `text-anchor="end"`, fmt.Sprintf("%.0f%%", 100*v))
	}
	for i, anchor := range []string{"start", "middle", "middle", "middle", "end"} {
		t := r.From.Add(r.To.Sub(r.From) / 4 * time.Duration(i))
		text(x(t), height-bottom+20, `text-anchor="`+anchor+`"`, t.Format(minute))
	}
	points := make([]string, len(r.Budget))
	for i, p := range r.Budget {
		points[i] = fmt.Sprintf("%.1f,%.1f", x(p.Time), y(p.Remaining))
	}
	fmt.Fprintf(&out, "<polyline points=%q fill=\"none\" stroke=\"#1d4ed8\" stroke-width=\"2\"/>\n",
		strings.Join(points, " "))
	return out.String()
}
