// Package notify works out whom an Alertmanager would notify, and when. Alertmanager's own
// code matches the routes and reads the timings. Its dispatcher runs on the real clock, so
// this package keeps the groups' timers, and its log of notifications, in simulated time.
package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// A Fate is what becomes of a firing alert when its group's timer runs out.
type Fate string

// The fates.
const (
	Notified Fate = "Notified"
	// Muted is by a mute timing, or by being outside an active timing.
	Muted     Fate = "Muted"
	Inhibited Fate = "Inhibited"
	// Dropped is for a receiver that has no integration, or calls a template that does not exist.
	Dropped Fate = "Dropped"
	// Known is for an alert that fires again before the receiver was told of its end.
	Known Fate = "Known"
)

// An Attempt is one alert's fate on one route. Each notification has one, and a
// fate that holds the alert back has one when it begins.
type Attempt struct {
	At     time.Time
	Labels map[string]string
	Route  routing.Group
	Fate   Fate
	// By is set for an alert that is Inhibited.
	By routing.Inhibitor
}

// A member is an alert in a group.
type member struct {
	labels map[string]string
	firing bool
	fate   Fate
}

type group struct {
	route   routing.Group
	members map[string]*member
	due     time.Time
}

// An entry is a group's last notification. It outlives the group.
type entry struct {
	at     time.Time
	firing []string
}

type dispatcher struct {
	tree     routing.Document
	firing   map[string]map[string]string
	groups   map[string]*group
	log      map[string]entry
	attempts []Attempt
}

// Run gives what becomes of the alerts, up to and including a time.
func Run(ctx context.Context, tree routing.Document, changes []ruler.Change, end time.Time) ([]Attempt, error) {
	d := dispatcher{
		tree: tree, firing: map[string]map[string]string{}, groups: map[string]*group{}, log: map[string]entry{},
	}
	for ctx.Err() == nil {
		var err error
		switch g := d.nextDue(); {
		case len(changes) > 0 && !changes[0].At.After(end) && (g == nil || !changes[0].At.After(g.due)):
			err, changes = d.receive(changes[0]), changes[1:]
		case g != nil && !g.due.After(end):
			err = d.flush(g)
		default:
			return d.attempts, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, context.Cause(ctx)
}

func (d *dispatcher) nextDue() *group {
	if len(d.groups) == 0 {
		return nil
	}
	return slices.MinFunc(slices.Collect(maps.Values(d.groups)), func(a, b *group) int {
		return cmp.Or(a.due.Compare(b.due), cmp.Compare(a.route.Key, b.route.Key))
	})
}

func (d *dispatcher) receive(c ruler.Change) error {
	key, labels := c.Labels.String(), c.Labels.Map()
	if d.firing[key] = labels; !c.Firing {
		delete(d.firing, key)
	}
	routes, err := d.tree.Groups(labels)
	for _, route := range routes {
		g := d.groups[route.Key]
		if g == nil {
			g = &group{route: route, members: map[string]*member{}, due: c.At.Add(route.Wait)}
			d.groups[route.Key] = g
		}
		g.members[key] = &member{labels: labels, firing: c.Firing}
	}
	return err
}

// flush does what Alertmanager does when a group's timer runs out.
func (d *dispatcher) flush(g *group) error {
	muted, err := d.tree.Muted(g.route.Delivery, g.due)
	if err != nil {
		return err
	}
	var all []map[string]string
	for _, key := range slices.Sorted(maps.Keys(d.firing)) {
		all = append(all, d.firing[key])
	}
	var firing, resolved []string
	for _, key := range slices.Sorted(maps.Keys(g.members)) {
		m := g.members[key]
		inhibitors, err := d.tree.Inhibitors(m.labels, all)
		switch {
		case err != nil:
			return err
		case len(inhibitors) > 0:
			d.note(g, m, Inhibited, inhibitors[0])
		case len(muted) > 0:
			d.note(g, m, Muted, routing.Inhibitor{})
		case g.route.Dropped || g.route.MissingTemplate != "":
			d.note(g, m, Dropped, routing.Inhibitor{})
		case m.firing:
			firing = append(firing, key)
		default:
			resolved = append(resolved, key)
		}
	}

	sends := d.log[g.route.Key].needsUpdate(g, firing, resolved)
	if sends {
		d.log[g.route.Key] = entry{g.due, firing}
	}
	for _, key := range firing {
		if m := g.members[key]; sends {
			d.note(g, m, Notified, routing.Inhibitor{})
		} else if m.fate != Notified {
			d.note(g, m, Known, routing.Inhibitor{})
		}
	}
	maps.DeleteFunc(g.members, func(_ string, m *member) bool { return !m.firing })
	if g.due = g.due.Add(g.route.Interval); len(g.members) == 0 {
		delete(d.groups, g.route.Key)
	}
	return nil
}

// needsUpdate reports whether a notification is due, for a receiver that is told of resolved alerts.
func (last entry) needsUpdate(g *group, firing, resolved []string) bool {
	told := func(key string) bool { return slices.Contains(last.firing, key) }
	switch {
	case len(firing) == 0:
		return len(resolved) > 0 && len(last.firing) > 0
	case len(resolved) > 0, slices.ContainsFunc(firing, func(key string) bool { return !told(key) }):
		return true
	}
	// The log's time is a moment after the timer's, so an equal time is not enough.
	return last.at.Add(g.route.Repeat).Before(g.due)
}

func (d *dispatcher) note(g *group, m *member, fate Fate, by routing.Inhibitor) {
	if m.firing && (fate == Notified || fate != m.fate) {
		d.attempts = append(d.attempts, Attempt{At: g.due, Labels: m.labels, Route: g.route, Fate: fate, By: by})
	}
	m.fate = fate
}
