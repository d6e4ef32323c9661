package alerttest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/alerttest/notify"
	"github.com/provider-slo/provider-slo/internal/alerttest/ruler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// This file finds the link that explains an unmet expectation.

// heldUp explains why a receiver, or any for "", is not notified in time.
func (r *run) heldUp(ctx context.Context, w want) (why.Link, error) {
	by := r.Start.Add(w.by)
	fired := slices.DeleteFunc(r.fired(w.labels), func(c ruler.Change) bool { return c.At.After(by) })
	if len(fired) == 0 {
		return r.notFiring(ctx, w)
	}
	if tried := r.tried(w.receiver, w.labels); len(tried) > 0 && !tried[0].At.After(by) {
		return r.fate(tried[0]), nil
	}
	for _, c := range fired {
		groups, err := r.system.tree.Groups(c.Labels.Map())
		if err != nil {
			return why.Link{}, err
		}
		i := slices.IndexFunc(groups, func(g routing.Group) bool {
			return w.receiver == "" || g.Receiver == w.receiver
		})
		if i >= 0 && r.blocks[c.Group].notHandedOver() == "" {
			return r.waiting(c, groups[i]), nil
		}
	}
	return r.routedElsewhere(fired[0], w.receiver)
}

// fate gives the link for an alert that its group's timer found held back.
func (r *run) fate(a notify.Attempt) why.Link {
	route := []routing.Delivery{a.Route.Delivery}
	switch a.Fate {
	case notify.Muted:
		l := why.Timing(r.system.tree, route, a.At)
		l.Detail += " on " + calendar(a.At)
		return l
	case notify.Inhibited:
		return broken("hand-over", "Inhibited", "%s inhibits it, by %s", labels.FromMap(a.By.Alert), a.By.Rule)
	case notify.Known:
		return broken("notification", "AlreadyNotified", "%q was never told that the alert had ended, so it hears "+
			"of it again only after the repeatInterval of %s", a.Route.Receiver, since(a.Route.Repeat))
	case notify.Dropped, notify.Notified:
	}
	return why.Receiver(route)
}

func calendar(t time.Time) string { return t.UTC().Format("Monday, 2006-01-02 at 15:04 UTC") }

// waiting explains an alert that is on the right route, and whose group has not sent it.
func (r *run) waiting(c ruler.Change, g routing.Group) why.Link {
	end, ended := r.resolved(c)
	lasts := ""
	if ended {
		lasts = " until " + r.since(end)
	}
	return broken("notification", "GroupWait", "the alert fires from %s%s, and %s waits for its groupWait of %s, "+
		"or for its groupInterval of %s if the group has earlier alerts", r.since(c.At), lasts,
		why.RouteNames(g.Delivery), since(g.Wait), since(g.Interval))
}

// routedElsewhere explains an alert that no route takes to the receiver.
func (r *run) routedElsewhere(c ruler.Change, receiver string) (why.Link, error) {
	if whyNot := r.blocks[c.Group].notHandedOver(); whyNot != "" {
		return broken("hand-over", "NotReceived", "%s", whyNot), nil
	}
	tree, alert := r.system.tree, c.Labels.Map()
	taken, err := tree.Deliveries(alert)
	if err != nil || len(taken) == 0 {
		return broken("route", "NoTree", "the manifests have no routing tree; add a NotificationPolicy"), err
	}
	misses, err := nearestRoute(*tree.Config().Root, receiver, "", alert)
	goes := "it goes to " + why.RouteNames(taken...)
	switch {
	case err != nil:
		return why.Link{}, err
	case misses == nil:
		return broken("route", "OtherReceiver", "%s, and no route leads to %q", goes, receiver), nil
	case len(*misses) > 0:
		return broken("route", "OtherReceiver", "%s; the route to %q needs %s", goes, receiver,
			strings.Join(*misses, "; and ")), nil
	}
	if l := why.Route(tree, alert, taken); l.Status != why.OK {
		return l, nil
	}
	return broken("route", "EarlierRoute", "%s, which comes before the route to %q, or is under it",
		goes, receiver), nil
}

// nearestRoute looks for the route to a receiver that an alert comes closest to matching. It
// describes the matchers that fail on the way there, and gives nil if there is no such route.
func nearestRoute(route routing.Route, receiver, inherited string, alert map[string]string) (*[]string, error) {
	if route.Receiver != "" {
		inherited = route.Receiver
	}
	var nearest *[]string
	if inherited == receiver {
		nearest = new([]string{})
	}
	for _, child := range route.Routes {
		below, err := nearestRoute(child, receiver, inherited, alert)
		if err != nil {
			return nil, err
		}
		if below != nil && (nearest == nil || len(*below) < len(*nearest)) {
			nearest = below
		}
	}
	for i := 0; i < len(route.Matchers) && nearest != nil; i++ {
		m := route.Matchers[i]
		matches, err := routing.Matches([]routing.Matcher{m}, alert)
		switch value, has := alert[m.Name]; {
		case err != nil:
			return nil, err
		case !matches && has:
			*nearest = append(*nearest, fmt.Sprintf("%s, but the alert has %s=%q", m, m.Name, value))
		case !matches:
			*nearest = append(*nearest, fmt.Sprintf("%s, but the alert has no label %s", m, m.Name))
		}
	}
	return nearest, nil
}

// notFiring explains why no alert with the wanted labels fires in time.
func (r *run) notFiring(ctx context.Context, w want) (why.Link, error) {
	by := r.Start.Add(w.by)
	for _, b := range r.suspects(w) {
		o, _ := b.Object.(*v1alpha1.ServiceLevelObjective)
		links, err := why.Measured(ctx, r.ruler.Query, o, *b.SLO, r.worstMoment(b, by))
		if err != nil {
			return why.Link{}, err
		}
		last := links[len(links)-1]
		if last.Status != why.OK && (last.Name == "data" || b.mayPage(w.labels)) {
			last.Detail = "for " + b.SLO.Name + " at " + r.since(r.worstMoment(b, by)) + ", " + last.Detail
			return last, nil
		}
	}
	detail := "no alert" + w.about("with") + " fires"
	var others []string
	for _, c := range r.fired(nil) {
		if !slices.Contains(others, c.Labels.String()) {
			others = append(others, c.Labels.String())
		}
	}
	if later := r.fired(w.labels); len(later) > 0 {
		detail += " before " + r.since(later[0].At)
	} else if len(others) > 0 {
		detail += "; those that do are " + desired.List(others)
	}
	return broken("alert", "NotFiring", "%s", detail), nil
}

// suspects lists the SLOs whose alert an expectation may be about: the one that it names, or
// else those that run, with the ones that have errors first.
func (r *run) suspects(w want) []block {
	name, named := w.labels[rules.SLOLabel]
	var failing, others []block
	for _, b := range r.blocks {
		switch {
		case b.SLO == nil || named && b.SLO.Name != name:
		case r.lastErrors(b) > 0:
			failing = append(failing, b)
		default:
			others = append(others, b)
		}
	}
	if len(failing) > 0 {
		return failing
	}
	return others
}

// lastErrors gives the end of an SLO's last phase with errors, or zero.
func (r *run) lastErrors(b block) (end time.Duration) {
	for _, f := range r.flows {
		var at time.Duration
		for i, p := range f.phases {
			if at += p.For; i == len(f.phases)-1 {
				at = r.Length
			}
			if f.slo.SLO.Name == b.SLO.Name && p.Failing > 0 {
				end = max(end, at)
			}
		}
	}
	return end
}

// worstMoment is when an SLO was most likely to page, up to a time.
func (r *run) worstMoment(b block, by time.Time) time.Time {
	if end := r.lastErrors(b); end > 0 && r.Start.Add(end).Before(by) {
		by = r.Start.Add(end)
	}
	return by
}

// page gives the labels that the block's page is known to have, or nil if it has none.
func (b block) page() map[string]string {
	o, _ := b.Object.(desired.Object)
	return kinds.Of(o).Rules.Page(o, desired.Wanted{Location: b.Location, Parts: []desired.Part{b.Part}}, b.Config)
}

// mayPage reports whether an alert with some labels could be the block's page.
func (b block) mayPage(wanted map[string]string) bool {
	page := b.page()
	if page == nil {
		// With the page switched off, it is meant if no other alert fits.
		return !slices.ContainsFunc(b.rules(), func(r rules.Rule) bool {
			return r.Alert != "" && len(wanted) > 1 && fits(desired.AlertLabels(r, b.Location, b.Config), wanted)
		})
	}
	return fits(page, wanted)
}

// fits reports whether the labels that an alert is known to have agree with the wanted ones.
func fits(known, wanted map[string]string) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Keys(wanted)), func(name string) bool {
		value, ok := known[name]
		return ok && value != wanted[name]
	})
}

// letThrough explains a notification that should not have come, or not yet.
func (r *run) letThrough(a notify.Attempt, w want) why.Link {
	route := why.RouteNames(a.Route.Delivery)
	quoted := func(names []string) string { return strconv.Quote(strings.Join(names, ", ")) }
	switch {
	case len(a.Route.MuteTimings) > 0:
		return broken("timing", "NotMuted", "the mute timing %s does not mute %s on %s", quoted(a.Route.MuteTimings),
			route, calendar(a.At))
	case len(a.Route.ActiveTimings) > 0:
		return broken("timing", "NotMuted", "%s is inside its active timing %s on %s", route,
			quoted(a.Route.ActiveTimings), calendar(a.At))
	case w.never:
		return broken("route", "Routed", "%s goes to %s, and no timing or inhibition holds it back",
			labels.FromMap(a.Labels), route)
	}
	return broken("alert", "Firing", "%s fires at %s, and %s has no timing to hold it back", labels.FromMap(a.Labels),
		r.since(r.fired(a.Labels)[0].At), route)
}
