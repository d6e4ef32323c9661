package ui

import (
	"cmp"
	"html/template"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
)

// A badge is a state as it is shown: with words and a shape, besides its colour.
type badge struct {
	Text string
	// Tone names the colour in the style sheet, and Icon the shape in layout.html.
	Tone, Icon string
}

var stateBadges = map[figures.State]badge{
	figures.Exhausted:  {"Exhausted", "bad", "stop"},
	figures.Burning:    {"Burning", "hot", "flame"},
	figures.NotRunning: {"Not running", "void", "pause"},
	figures.NoData:     {"No data", "void", "blank"},
	figures.Unknown:    {"Unknown", "void", "question"},
	figures.AtRisk:     {"At risk", "warn", "triangle"},
	figures.Healthy:    {"Healthy", "good", "check"},
}

var pageBadges = map[figures.Outcome]badge{
	figures.Arrives:    {"Arrives", "plain", "bell"},
	figures.Unrouted:   {"Reaches nobody", "bad", "mute"},
	figures.Muted:      {"Muted", "warn", "mute"},
	figures.CannotFire: {"Cannot fire", "bad", "mute"},
	figures.Disabled:   {"Disabled", "void", "mute"},
	figures.Unseen:     {"Unknown", "void", "question"},
}

var verdictBadges = map[figures.Verdict]badge{
	figures.Met:        {"Met", "good", "check"},
	figures.Missed:     {"Missed", "bad", "stop"},
	figures.OnTrack:    {"On track", "good", "check"},
	figures.OffTrack:   {"Off track", "warn", "triangle"},
	figures.Incomplete: {"Incomplete", "void", "question"},
	figures.Blank:      {"No data", "void", "blank"},
	figures.Unread:     {"Unknown", "void", "question"},
}

// stateBadge is not green while the page would not arrive.
func stateBadge(s figures.State, p figures.Page) badge {
	if s == figures.Healthy && p.Outcome.Fails() {
		return badge{"No page", "warn", "mute"}
	}
	return stateBadges[s]
}

// patchy gives the share of the window that is on record, if that is worth a remark.
func patchy(f figures.Figures) string {
	switch {
	case f.Coverage == nil || *f.Coverage >= figures.EnoughCoverage:
		return ""
	case *f.Coverage < 0.01:
		return "under 1%"
	}
	return figures.Percent(f.Coverage, 0)
}

// budgetTone is not green for a budget that knows only a part of its window.
func budgetTone(f figures.Figures, p figures.Page) string {
	if tone := stateBadge(f.State, p).Tone; tone != "good" || patchy(f) == "" {
		return tone
	}
	return "void"
}

var functions = template.FuncMap{
	"stateBadge":   stateBadge,
	"pageBadge":    func(p figures.Page) badge { return pageBadges[p.Outcome] },
	"verdictBadge": func(v figures.Verdict) badge { return verdictBadges[v] },
	"linkBadge":    linkBadge,
	"budgetTone":   budgetTone,
	"patchy":       patchy,

	"percent": figures.Percent, "times": figures.Times, "whole": figures.Whole, "length": figures.Length,
	"alertNames": figures.AlertNames, "groupName": figures.GroupName, "join": strings.Join,
	"split":   strings.Split,
	"share":   func(ratio float64) string { return figures.Percent(&ratio, 0) },
	"cluster": func(name string) string { return cmp.Or(name, "fleet") },
	"until":   func(t time.Time) string { return figures.Length(max(time.Until(t), time.Minute)) },
	// width is how much of a bar a budget fills, in per cent.
	"width": func(ratio *float64) float64 { return 100 * min(max(*cmp.Or(ratio, new(0.0)), 0), 1) },

	"sloURL": func(name, cluster string) string {
		return address("/slo/"+escapeName(name), url.Values{"cluster": {cluster}})
	},
	"labelURL": func(name, value string) string { return address("/", url.Values{"label": {name + "=" + value}}) },
	"routeURL": func(labels map[string]string) string {
		return address("/routing", url.Values{"labels": {figures.GroupName(labels)}})
	},
	"trendID": trendID,
}

// escapeName keeps the slashes of an slo label, unless a browser would tidy them away.
func escapeName(name string) string {
	escaped := url.PathEscape(name)
	if path.Clean("/"+name) != "/"+name {
		return escaped
	}
	return strings.ReplaceAll(escaped, "%2F", "/")
}
