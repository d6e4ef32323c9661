// Package drill sends one marked test page down an SLO's real path, and follows it
// from the ruler to the receivers.
package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/store"
)

// cleanUpTime bounds the removal of the drill's rule.
const cleanUpTime = 45 * time.Second

// A Step is one link of the page's way.
type Step struct {
	why.Link
	// Seconds is the time from the start of the drill to the end of this step.
	Seconds float64 `json:"seconds"`
}

// A Report is what became of one drill.
type Report struct {
	SLO     string    `json:"slo"`
	Started time.Time `json:"started"`
	// Labels are the alert's.
	Labels map[string]string `json:"labels"`
	Steps  []Step            `json:"steps"`
	// Receivers are those that the Alertmanager was due to notify before the drill ended.
	Receivers []string `json:"receivers"`
	// Cause is that of the first broken step.
	Cause string `json:"cause,omitempty"`
	// Inconclusive is set if the drill could not finish, or could not remove its rule.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Warnings say why a real page could fare differently.
	Warnings []string `json:"warnings,omitempty"`
	Summary  string   `json:"summary"`
}

// A Drill is ready to run once.
type Drill struct {
	question why.Question
	wanted   desired.Wanted
	// page has the labels of the SLO's real page.
	page  map[string]string
	rules *store.Rules
	tree  *store.Tree

	alert    alert
	report   Report
	progress func(string)
}

// Prepare opens the SLO's backends, and writes nothing. The question's Cluster must
// have been dialled with Locks.
func Prepare(ctx context.Context, q why.Question) (*Drill, error) {
	wanted, err := kinds.Want(ctx, q.SLO, &desired.Input{Config: q.Config.Spec, Catalog: q.Catalog})
	if err != nil {
		return nil, fmt.Errorf("the SLO gives no rules: %w", err)
	}
	d := &Drill{question: q, wanted: wanted, page: kinds.Of(q.SLO).Rules.Page(q.SLO, wanted, q.Config.Spec)}
	backend, whyNot := desired.Notified(q.Config.Spec)
	switch {
	case len(wanted.Parts) == 0:
		return nil, errors.New("the SLO only observes, so its page is not known here; drill in a cluster that holds it")
	case d.page == nil:
		return nil, errors.New("alerting.page is disabled, so there is no page to drill; enable it")
	case whyNot != "":
		return nil, fmt.Errorf("the page could not be followed: %s", whyNot)
	}
	if d.rules, err = q.Cluster.Rules(ctx, q.Config); err != nil {
		return nil, err
	}
	d.tree, err = q.Cluster.Tree(ctx, q.Config, backend)
	return d, err
}

// Audience lists the receivers that the drill's alert would reach by today's routes.
func (d *Drill) Audience(ctx context.Context) ([]string, error) {
	doc, err := d.routes(ctx)
	if err != nil {
		return nil, err
	}
	return receivers(doc, marked(d.page, ""))
}

func (d *Drill) routes(ctx context.Context) (routing.Document, error) {
	read := d.tree.Read(ctx, d.tree.Address, time.Now())
	return read.Document, read.Err
}

// receivers lists those that notify somebody of an alert with these labels.
func receivers(doc routing.Document, labels map[string]string) ([]string, error) {
	deliveries, err := doc.Deliveries(labels)
	var names []string
	for _, to := range deliveries {
		if !to.Dropped {
			names = append(names, to.Receiver)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), err
}

// Run fires the alert, follows it, and removes its rule, also after ctx has ended. The
// alert stops firing after the timeout even if the rule is never removed.
func (d *Drill) Run(ctx context.Context, timeout time.Duration, progress func(string)) (Report, error) {
	start := time.Now()
	var err error
	if d.alert, err = d.newAlert(start, start.Add(timeout)); err != nil {
		return Report{}, err
	}
	d.progress, d.report = progress, Report{
		SLO: desired.ExternalName(d.question.SLO), Started: start, Labels: d.alert.labels, Receivers: []string{},
	}
	d.warnOfStatus()

	following, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()
	d.removeLeftovers(following)
	if d.write(following) && d.awaitFiring(following) && d.awaitHandOver(following) && d.followRoutes(following) {
		d.awaitNotifications(following)
	}
	d.summarise()

	cleaning, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTime)
	defer cancel()
	d.remove(cleaning)
	d.report.Started = start.UTC().Truncate(time.Second)
	return d.report, nil
}

// warnOfStatus notes what the drill cannot show, since it does not use the SLO's own rules.
func (d *Drill) warnOfStatus() {
	for _, t := range []xpv2.ConditionType{xpv2.TypeReady, v1alpha1.TypeEvaluating} {
		if c := d.question.SLO.GetCondition(t); c.Status != corev1.ConditionTrue {
			d.warn("the SLO's own rules may not page, since its condition %s is %s; see kubectl slo why", t, c.Status)
			return
		}
	}
}

func (d *Drill) warn(format string, args ...any) {
	d.report.Warnings = append(d.report.Warnings, fmt.Sprintf(format, args...))
}

// add records a step that has just ended, and reports whether the drill can go on.
func (d *Drill) add(l why.Link) bool {
	elapsed := time.Since(d.report.Started).Round(100 * time.Millisecond)
	d.report.Steps = append(d.report.Steps, Step{Link: l, Seconds: elapsed.Seconds()})
	return !stops(l)
}

func (d *Drill) step(name string, status why.Status, cause, format string, args ...any) bool {
	return d.add(why.Link{Name: name, Status: status, Cause: cause, Detail: fmt.Sprintf(format, args...)})
}

func stops(l why.Link) bool { return l.Status == why.Broken || l.Status == why.Unknown }

func (d *Drill) summarise() {
	r := &d.report
	switch i := slices.IndexFunc(r.Steps, func(s Step) bool { return stops(s.Link) }); {
	case i < 0:
		r.Summary = fmt.Sprintf("The page got through to %s. An Alertmanager does not tell whether a notification "+
			"was accepted, so check that it arrived.", quoted(r.Receivers))
	case r.Steps[i].Status == why.Broken:
		r.Cause = r.Steps[i].Cause
		r.Summary = fmt.Sprintf("The broken link is the %s: %s.", r.Steps[i].Name, r.Steps[i].Detail)
	default:
		r.Inconclusive = true
		r.Summary = fmt.Sprintf("The drill stopped at the %s: %s.", r.Steps[i].Name, r.Steps[i].Detail)
	}
}
