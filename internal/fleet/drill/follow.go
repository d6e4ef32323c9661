package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/alertmanager/api/v2/models"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/routing"
)

const (
	// pollInterval is the pause between two looks at a backend.
	pollInterval = 2 * time.Second
	// A ruler sends an alert when it fires, and by default again at the first evaluation after
	// a minute. The alert counts as lost once the ruler has evaluated the rule this many more
	// times, and this much time has passed or the drill's time has run out.
	handOverEvaluations = 2
	handOverTime        = 90 * time.Second
	// sendingTime is what an Alertmanager gets to send a notification that is due.
	sendingTime = 2 * time.Second
)

var errTimeout = errors.New("the time ran out; raise --timeout")

// sleep reports whether the whole time has passed.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// unfinished records a step that says nothing about the page's way.
func (d *Drill) unfinished(ctx context.Context, name string, err error) bool {
	if errors.Is(ctx.Err(), context.Canceled) {
		err = errors.New("it was interrupted")
	}
	return d.step(name, why.Unknown, "", "%v", cmp.Or(err, context.Cause(ctx)))
}

// running gives the drill's rule as the ruler runs it. It has no Health until it is loaded.
func (d *Drill) running(ctx context.Context) (backend.LoadedRule, error) {
	all, err := d.rules.Backend.Loaded(ctx)
	if list := all[d.alert.address]; len(list) > 0 {
		return list[0], nil
	}
	return backend.LoadedRule{}, err
}

func (d *Drill) awaitFiring(ctx context.Context) bool {
	d.progress("Waiting for the ruler to load and evaluate the rule")
	var rule backend.LoadedRule
	var err error
	for again := true; again; again = sleep(ctx, pollInterval) {
		if now, nowErr := d.running(ctx); ctx.Err() == nil {
			rule, err = now, nowErr
		}
		switch {
		case rule.Health == "err":
			return d.step("alert", why.Broken, "RuleFailing", "the rule fails: %s", rule.LastError)
		case rule.State == "firing":
			return d.step("alert", why.OK, "", "the ruler fires it")
		}
	}
	switch {
	case err != nil || !errors.Is(context.Cause(ctx), errTimeout):
		return d.unfinished(ctx, "alert", err)
	case rule.Health == "ok":
		return d.step("alert", why.Broken, "NotFiring",
			"the ruler evaluates the rule, and it does not fire; check that this machine's clock and the ruler's agree")
	}
	return d.step("alert", why.Broken, "RuleNotLoaded", "the ruler has not evaluated the rule; that takes one sync "+
		"and one interval, so raise --timeout if those are long, or look in the ruler's log")
}

func (d *Drill) awaitHandOver(ctx context.Context) bool {
	d.progress("Waiting for the Alertmanager to get the alert")
	start, evaluations := time.Now(), map[int64]bool{}
	var err error
	for again := true; again; again = sleep(ctx, pollInterval) {
		alerts, nowErr := d.tree.Backend.Alerts(ctx, idLabel, d.alert.id)
		if len(alerts) > 0 {
			// The ruler may add external labels, on which routes can match.
			d.report.Labels = alerts[0].Labels
			return true
		}
		if ctx.Err() == nil {
			err = nowErr
		}
		if len(evaluations) > handOverEvaluations && time.Since(start) >= handOverTime {
			break
		}
		if rule, _ := d.running(ctx); !rule.LastEvaluation.IsZero() { // A failed look only delays the verdict.
			evaluations[rule.LastEvaluation.UnixNano()] = true
		}
	}
	if err != nil || len(evaluations) <= handOverEvaluations || errors.Is(ctx.Err(), context.Canceled) {
		return d.unfinished(ctx, "hand-over", err)
	}
	return d.step("hand-over", why.Broken, "NotReceived", "the ruler fires the alert, and the Alertmanager has not "+
		"got it after %s; %s", time.Since(start).Round(time.Second), d.handOverAdvice())
}

func (d *Drill) handOverAdvice() string {
	if d.rules.Backend.Capabilities().BuiltIntoGrafana {
		return "check that the organisation does not send its alerts to external Alertmanagers only"
	}
	if d.question.Config.Spec.Ruler.Objects != nil {
		return "make the server notify this Alertmanager, by its alerting settings or vmalert's -notifier.url, " +
			"and look in its log"
	}
	return "set the ruler's -ruler.alertmanager-url to this Alertmanager, and look in the ruler's log"
}

// followRoutes checks the inhibitions, routes, timings, silences and receivers.
func (d *Drill) followRoutes(ctx context.Context) bool {
	q, open := d.question, true
	q.At = time.Now()
	for _, l := range why.Onward(ctx, q, d.report.Labels) {
		open = d.add(l) && open
	}
	return open
}

// awaitNotifications keeps the alert firing until each of its notifications is due.
func (d *Drill) awaitNotifications(ctx context.Context) {
	const name = "notification"
	start := time.Now()
	doc, err := d.routes(ctx)
	// No alert has the label of the ownership marks, so this lists them all.
	all, listErr := d.tree.Backend.Alerts(ctx, routing.MarkLabel, "")
	waits, waitsErr := notificationWaits(doc, d.report.Labels, all)
	if err := cmp.Or(err, listErr, waitsErr); err != nil {
		d.unfinished(ctx, name, err)
		return
	}
	d.warnOfOtherRoute(doc)
	names := slices.Sorted(maps.Keys(waits))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(waits[a].time, waits[b].time) })
	if len(names) == 0 {
		d.step(name, why.Broken, "NoIntegration", "no route that is open leads to a receiver that can notify")
	}
	for _, receiver := range names {
		w := waits[receiver]
		d.progress(fmt.Sprintf("Waiting %s for the notification of %q", model.Duration(w.time), receiver))
		if !sleep(ctx, time.Until(start.Add(w.time+sendingTime))) {
			d.unfinished(ctx, name, nil)
			return
		}
		d.report.Receivers = append(d.report.Receivers, receiver)
		d.step(name, why.OK, "", "it was due to %q after the route's %s of %s", receiver, w.setting,
			model.Duration(w.time))
	}
}

// A wait is how long a route holds a new alert back, and the setting that says so.
type wait struct {
	time    time.Duration
	setting string
}

// notificationWaits gives the longest wait for each receiver that is notified. An alert
// that joins a group of other alerts waits for that group's next notification.
func notificationWaits(
	doc routing.Document, labels map[string]string, all models.GettableAlerts,
) (map[string]wait, error) {
	occupied := map[string]bool{}
	for _, other := range all {
		if maps.Equal(other.Labels, labels) {
			continue
		}
		groups, err := doc.Groups(other.Labels)
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			occupied[g.Key] = true
		}
	}
	groups, err := doc.Groups(labels)
	waits := map[string]wait{}
	for _, g := range groups {
		muted, err := doc.Muted(g.Delivery, time.Now())
		if err != nil {
			return nil, err
		}
		w := wait{g.Wait, "group wait"}
		if occupied[g.Key] && g.Interval > g.Wait {
			w = wait{g.Interval, "group interval"}
		}
		if !g.Dropped && len(muted) == 0 && w.time >= waits[g.Receiver].time {
			waits[g.Receiver] = w
		}
	}
	return waits, err
}

// warnOfOtherRoute notes a route that tells the drill from a real page.
func (d *Drill) warnOfOtherRoute(doc routing.Document) {
	page := maps.Clone(d.report.Labels)
	delete(page, why.DrillLabel)
	delete(page, idLabel)
	// The tree has been compiled already, so neither call can fail.
	ofPage, _ := receivers(doc, page)
	ofDrill, _ := receivers(doc, d.report.Labels)
	if !slices.Equal(ofPage, ofDrill) {
		d.warn("a route matches the drill's own labels, and a real page goes to %s", cmp.Or(quoted(ofPage), "nobody"))
	}
}

func quoted(names []string) string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = strconv.Quote(name)
	}
	return strings.Join(out, " and ")
}
