package why

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/alertmanager/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
)

// delivery follows the page through the Alertmanager.
func (q *inquiry) delivery(ctx context.Context) {
	const today = " of that time; today's are used"
	backend, whyNot := desired.Notified(q.Config.Spec)
	if whyNot != "" {
		q.add("route", link(Unknown, "", "%s", whyNot), "")
		return
	}
	tree, err := q.Cluster.Tree(ctx, q.Config, backend)
	var doc routing.Document
	if err == nil {
		read := tree.Read(ctx, tree.Address, time.Now())
		if doc, err = read.Document, read.Err; err == nil {
			doc, err = q.asLoaded(tree.View(""))
		}
	}
	var deliveries []routing.Delivery
	if err == nil {
		deliveries, err = doc.Deliveries(q.labels)
	}
	switch {
	case err != nil:
		q.add("route", q.unreadable(err), "")
		return
	case len(deliveries) == 0:
		q.add("route", link(Broken, "NoTree", "the %s has no routing tree; create a NotificationPolicy", backend),
			"the routes"+today)
		return
	}
	if q.fired && !q.Past {
		q.add("hand-over", q.handOver(ctx, tree, doc), "")
	}
	q.add("route", q.route(doc, deliveries), "the routes"+today)
	timing, open := q.timing(doc, deliveries)
	q.add("timing", timing, "the mute timings"+today)
	q.add("silence", q.silence(ctx, tree),
		"silences that ended longer ago than the Alertmanager keeps them, by default five days")
	q.add("receiver", receiver(open), "the integrations"+today+"; and whether a notification was sent")
}

// asLoaded gives the configuration that the server runs. It adds a link if that lacks a receiver
// which the page would reach in the stored one.
func (q *inquiry) asLoaded(t observed.Tree) (routing.Document, error) {
	if t.Loaded == nil {
		return t.Document, nil
	}
	// A tree that cannot be followed has no deliveries here, and the caller reports it.
	stored, _ := t.Document.Deliveries(q.labels)
	loaded, _ := t.Loaded.Document.Deliveries(q.labels)
	stored = slices.DeleteFunc(stored, func(d routing.Delivery) bool {
		return slices.ContainsFunc(loaded, func(l routing.Delivery) bool { return l.Receiver == d.Receiver })
	})
	if len(stored) > 0 && t.Loaded.Err == nil {
		q.add("reload", link(Broken, "NotLoaded",
			"the route to %s is stored, but the Alertmanager has not loaded it; %s",
			list(stored, receiverName), decide.NotLoadedFix), "")
	}
	return t.Loaded.Document, t.Loaded.Err
}

func (q *inquiry) handOver(ctx context.Context, tree *store.Tree, doc routing.Document) Link {
	alerts, err := tree.Backend.Alerts(ctx, rules.SLOLabel, q.labels[rules.SLOLabel])
	if err != nil {
		return q.unreadable(err)
	}
	i := slices.IndexFunc(alerts, func(a *models.GettableAlert) bool {
		for name, value := range q.labels {
			if a.Labels[name] != value {
				return false
			}
		}
		return true
	})
	if i < 0 {
		return link(Broken, "NotReceived",
			"the Alertmanager does not have the alert; if that lasts a minute, check the ruler's alertmanager_url")
	}
	// The ruler may add external labels, on which routes can match.
	if q.labels = alerts[i].Labels; alerts[i].Status != nil && len(alerts[i].Status.InhibitedBy) > 0 {
		return q.inhibited(ctx, tree, doc, alerts[i].Status.InhibitedBy)
	}
	return link(OK, "", "the Alertmanager has the alert")
}

func list(deliveries []routing.Delivery, text func(routing.Delivery) string) string {
	var out []string
	for _, d := range deliveries {
		if !slices.Contains(out, text(d)) {
			out = append(out, text(d))
		}
	}
	return strings.Join(out, " and ")
}

func receiverName(d routing.Delivery) string { return strconv.Quote(d.Receiver) }

func routeName(d routing.Delivery) string {
	if d.Path == "{}" {
		return fmt.Sprintf("the root (receiver %q)", d.Receiver)
	}
	return fmt.Sprintf("the route %s (receiver %q)", strings.TrimPrefix(d.Path, "{}/"), d.Receiver)
}

// continuing gives a tree in which no route stops an alert.
func continuing(r routing.Route) routing.Route {
	r.Continue, r.Routes = true, slices.Clone(r.Routes)
	for i, child := range r.Routes {
		r.Routes[i] = continuing(child)
	}
	return r
}

func (q *inquiry) route(doc routing.Document, taken []routing.Delivery) Link {
	config := doc.Config()
	config.Root = new(continuing(config.Root.Unmarked()))
	matching, err := routing.Read(config).Deliveries(q.labels)
	if err != nil {
		return q.unreadable(err)
	}
	// A route without matchers is a fallback, and is meant to be passed over.
	passed := slices.DeleteFunc(matching, func(d routing.Delivery) bool {
		return d.Dropped || strings.HasSuffix(d.Path, "{}") ||
			slices.ContainsFunc(taken, func(t routing.Delivery) bool { return t.Receiver == d.Receiver })
	})
	if len(passed) > 0 {
		return link(Diverted, "EarlierRoute",
			"%s takes the page before %s, which matches too; if that one should get it, give it a lower priority, "+
				"or set continue on the earlier",
			list(taken, routeName), list(passed, routeName))
	}
	return link(OK, "", "it goes to %s", list(taken, routeName))
}

// timing checks the routes' mute and active timings. It also gives the deliveries that
// they let through, or all deliveries if they let none through.
func (q *inquiry) timing(doc routing.Document, deliveries []routing.Delivery) (Link, []routing.Delivery) {
	var open []routing.Delivery
	var held []string
	for _, d := range deliveries {
		names, err := doc.Muted(d, q.At)
		switch {
		case err != nil:
			return q.unreadable(err), deliveries
		case len(names) == 0:
			open = append(open, d)
		case slices.Contains(d.MuteTimings, names[0]):
			held = append(held, fmt.Sprintf("the mute timing %q mutes %s", strings.Join(names, ", "), routeName(d)))
		default:
			held = append(held, fmt.Sprintf("%s is outside its active timing %q", routeName(d),
				strings.Join(names, ", ")))
		}
	}
	switch {
	case len(held) == 0:
		return link(OK, "", "no mute timing holds it back"), open
	case slices.ContainsFunc(open, func(d routing.Delivery) bool { return !d.Dropped }):
		return link(OK, "", "%s, but another route is open", strings.Join(held, ", and ")), open
	}
	return link(Broken, "MuteTiming", "%s", strings.Join(held, ", and ")), deliveries
}

func (q *inquiry) silence(ctx context.Context, tree *store.Tree) Link {
	silences, err := tree.Backend.Silences(ctx)
	if err != nil {
		return q.unreadable(err)
	}
	for _, s := range silences {
		if matchers, ok := mutes(s, q.labels, q.At); ok {
			return link(Broken, "Silenced", "the silence %s by %q (%q) matches %s until %s",
				ptr.Deref(s.ID, ""), ptr.Deref(s.CreatedBy, ""), ptr.Deref(s.Comment, ""), matchers,
				time.Time(*s.EndsAt).UTC().Format(time.RFC3339))
		}
	}
	return link(OK, "", "no silence matches")
}

// mutes reports whether a silence holds an alert back at a time, and gives its matchers.
func mutes(s *models.GettableSilence, alert map[string]string, at time.Time) (labels.Matchers, bool) {
	if s.StartsAt == nil || s.EndsAt == nil || at.Before(time.Time(*s.StartsAt)) || !at.Before(time.Time(*s.EndsAt)) {
		return nil, false
	}
	// Alertmanager's matchers can read the API's JSON.
	var matchers labels.Matchers
	text, err := json.Marshal(s.Matchers)
	if err != nil || json.Unmarshal(text, &matchers) != nil {
		return nil, false
	}
	return matchers, !slices.ContainsFunc(matchers, func(m *labels.Matcher) bool { return !m.Matches(alert[m.Name]) })
}

func receiver(deliveries []routing.Delivery) Link {
	reached := slices.DeleteFunc(slices.Clone(deliveries), func(d routing.Delivery) bool { return d.Dropped })
	if len(reached) == 0 {
		return link(Broken, "NoIntegration",
			"the receiver %s has no integration that this backend sends, so it notifies nobody; add one, or route "+
				"the page elsewhere", list(deliveries, receiverName))
	}
	for _, d := range reached {
		if d.MissingTemplate != "" {
			return link(Broken, "NoTemplate", "the receiver %q calls the template %q, which the backend lacks, so "+
				"that notification fails; create a NotificationTemplate that defines it", d.Receiver, d.MissingTemplate)
		}
	}
	return link(OK, "", "%s can notify", list(reached, receiverName))
}
