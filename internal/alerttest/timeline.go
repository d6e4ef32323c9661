package alerttest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/alerttest/notify"
	"github.com/provider-slo/provider-slo/internal/alerttest/traffic"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An Event is one line of a scenario's timeline.
type Event struct {
	// After is the time since the start, as in 2h5m, and At the time on the calendar.
	After string    `json:"after"`
	At    time.Time `json:"at"`
	// Kind is Traffic, Fires, Resolves, or what became of an alert: a notify.Fate.
	Kind     string            `json:"kind"`
	Receiver string            `json:"receiver,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Text     string            `json:"text"`
}

func (r *run) timeline() []Event {
	events := []Event{}
	add := func(at time.Time, e Event) {
		e.At, e.After = at.UTC(), r.since(at)
		events = append(events, e)
	}
	for _, f := range r.flows {
		at := r.Start
		for _, p := range f.phases {
			add(at, Event{Kind: "Traffic", Text: f.slo.SLO.Name + " " + describePhase(p)})
			at = at.Add(p.For)
		}
	}
	for _, c := range r.changes {
		e := Event{Kind: "Resolves", Labels: c.Labels.Map(), Text: describeAlert(c.Labels.Map()) + " resolves"}
		if c.Firing {
			e.Kind, e.Text = "Fires", describeAlert(e.Labels)+" fires"+otherLabels(e.Labels)
		}
		add(c.At, e)
	}
	for _, a := range r.attempts {
		text := fmt.Sprintf("%q is notified of %s", a.Route.Receiver, describeAlert(a.Labels))
		if a.Fate != notify.Notified {
			text = fmt.Sprintf("%q is not notified of %s: %s", a.Route.Receiver, describeAlert(a.Labels),
				heldBy[a.Fate])
		}
		add(a.At, Event{Kind: string(a.Fate), Receiver: a.Route.Receiver, Labels: a.Labels, Text: text})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.At.Compare(b.At) })
	return events
}

var heldBy = map[notify.Fate]string{
	notify.Muted:     "a timing mutes its route",
	notify.Inhibited: "another alert inhibits it",
	notify.Dropped:   "it cannot send",
	notify.Known:     "it has been already",
}

func describePhase(p traffic.Phase) string {
	switch {
	case p.Absent:
		return "has no series"
	case p.Failing == 0:
		return fmt.Sprintf("has %v events a second, and no errors", p.Rate)
	}
	return fmt.Sprintf("has %v events a second, of which %.6g%% fail", p.Rate, 100*p.Failing)
}

// describeAlert gives a short name, such as "ErrorBudgetBurn (critical) for shop/checkout".
func describeAlert(alert map[string]string) string {
	text := cmp.Or(alert[labels.AlertName], "an alert")
	if severity := alert["severity"]; severity != "" {
		text += " (" + severity + ")"
	}
	if name := alert[rules.SLOLabel]; name != "" {
		text += " for " + name
	}
	return text
}

// otherLabels lists those that describeAlert leaves out.
func otherLabels(alert map[string]string) string {
	rest := maps.Clone(alert)
	for _, name := range []string{labels.AlertName, "severity", rules.SLOLabel} {
		delete(rest, name)
	}
	if len(rest) == 0 {
		return ""
	}
	return ", with " + strings.Trim(labels.FromMap(rest).String(), "{}")
}
