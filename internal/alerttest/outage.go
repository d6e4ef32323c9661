package alerttest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/alerttest/traffic"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// An outage follows a healthy time, so that the page's long windows have a history. Both
// are doubled for an SLO that has not paged by then, up to longestOutage.
const (
	shortestOutage = time.Hour
	longestOutage  = 32 * time.Hour
)

// An Outage is what happens when all events of one SLO fail.
type Outage struct {
	SLO string `json:"slo"`
	// Paged lists the receivers that get the page, first one first.
	Paged []Page `json:"paged"`
	// Link is set if nobody is paged, and says why.
	Link *why.Link `json:"link,omitempty"`
	// Note says where the outage departs from the SLO as it is written.
	Note     string  `json:"note,omitempty"`
	Timeline []Event `json:"timeline"`
	// File and Line are the SLO's.
	File string `json:"file"`
	Line int    `json:"line"`
	// Took is the real time that the test needed.
	Took time.Duration `json:"-"`
}

// A Page is a receiver's first notification.
type Page struct {
	Receiver string `json:"receiver"`
	// After is the time since the outage began.
	After string `json:"after"`
}

// plainRatio stands in for an indicator whose series cannot be derived.
var plainRatio = v1alpha1.Indicator{Ratio: &v1alpha1.RatioIndicator{
	Errors: "outage_errors_total", Total: "outage_events_total",
}}

// Outages fails each SLO in turn. A zero time gives the default start of a scenario.
func (s *System) Outages(ctx context.Context, at time.Time, progress func(string)) ([]Outage, error) {
	type outcome struct {
		Outage
		err error
	}
	if at.IsZero() {
		at = defaultStart
	}
	var out []Outage
	for _, o := range manifest.InParallel(s.slos(), func(b block) (o outcome) {
		progress("Failing " + b.SLO.Name)
		began := time.Now()
		o.Outage, o.err = s.outage(ctx, b, at)
		o.Took = time.Since(began)
		return o
	}) {
		if o.err != nil {
			return nil, fmt.Errorf("%s: %w", o.SLO, o.err)
		}
		out = append(out, o.Outage)
	}
	return out, nil
}

func (s *System) outage(ctx context.Context, b block, at time.Time) (Outage, error) {
	o := Outage{SLO: b.SLO.Name, Paged: []Page{}, File: b.Doc.File, Line: b.Doc.Node.Line}
	service, err := traffic.Derive(ctx, *b.SLO, nil)
	if err != nil {
		o.Note = fmt.Sprintf("a plain ratio stands in for its indicator, since %v", err)
		edited, _ := b.Object.DeepCopyObject().(*v1alpha1.ServiceLevelObjective)
		edited.ForProvider.Indicator = &plainRatio
		replaced, err := s.render(ctx, at, manifest.Item{Doc: b.Doc, Object: edited})
		if err != nil {
			return o, err
		}
		b = replaced[0]
		if service, err = traffic.Derive(ctx, *b.SLO, nil); err != nil {
			return o, err
		}
	}
	// Other SLOs stay out, since those on the same metric would see this traffic too.
	blocks := append(slices.DeleteFunc(slices.Clone(s.blocks), func(other block) bool { return other.SLO != nil }), b)

	w := want{labels: b.page()}
	if w.labels == nil {
		w.labels = map[string]string{rules.SLOLabel: b.SLO.Name}
	}
	for length := shortestOutage; ; length *= 2 {
		phases := []traffic.Phase{{For: length, Rate: defaultRate}, {For: length, Rate: defaultRate, Failing: 1}}
		sc := &Scenario{Start: at.Add(-length), Length: 2 * length, system: s, flows: []flow{{b, service, phases}}}
		r, err := sc.play(ctx, blocks)
		if err != nil {
			return o, err
		}
		w.by = sc.Length
		nowhereToGo := s.tree.Config().Root == nil || b.notHandedOver() != ""
		settled := len(r.tried("", w.labels)) > 0 || nowhereToGo && len(r.fired(w.labels)) > 0
		if settled || r.failed != nil || b.page() == nil || length >= longestOutage {
			return r.summarise(ctx, o, b, w, at)
		}
	}
}

// summarise says who was paged in an outage that began at a time, or why nobody was.
func (r *run) summarise(ctx context.Context, o Outage, b block, w want, at time.Time) (Outage, error) {
	o.Timeline = r.timeline()
	var link why.Link
	var err error
	switch {
	case r.failed != nil:
		link = r.failingRule()
	case b.page() == nil:
		link = why.PageDisabled()
		link.Name = "alert"
	default:
		for _, a := range r.notified("", w.labels) {
			if !slices.ContainsFunc(o.Paged, func(p Page) bool { return p.Receiver == a.Route.Receiver }) {
				o.Paged = append(o.Paged, Page{Receiver: a.Route.Receiver, After: since(a.At.Sub(at))})
			}
		}
		if len(o.Paged) > 0 {
			return o, nil
		}
		link, err = r.heldUp(ctx, w)
	}
	o.Link = &link
	return o, err
}
