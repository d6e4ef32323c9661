package figures

import (
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/why"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Page is what would become of an SLO's page if its service failed now.
type Page struct {
	Outcome Outcome `json:"outcome"`
	// Receivers are those at which its routes end.
	Receivers []string `json:"receivers,omitempty"`
	Detail    string   `json:"detail"`
	// Labels are those that it is known to have before it fires.
	Labels map[string]string `json:"-"`
	// Tree names the routing backend that it goes to, if that is known.
	Tree string `json:"-"`
}

// An Outcome is one word for a Page.
type Outcome string

// The outcomes.
const (
	Arrives Outcome = "Arrives"
	// Unrouted ends at no receiver that notifies anybody.
	Unrouted Outcome = "Unrouted"
	// Muted is held back for now, by a silence, a timing or another alert.
	Muted Outcome = "Muted"
	// CannotFire has no data, or rules that do not run or fail.
	CannotFire Outcome = "CannotFire"
	Disabled   Outcome = "Disabled"
	// Unseen goes where the provider config does not lead, or where nothing can be read.
	Unseen Outcome = "Unknown"
)

// Fails reports whether the page is meant to arrive, and is known not to.
func (o Outcome) Fails() bool { return o == Unrouted || o == Muted || o == CannotFire }

// ConfigOf gives an object's config, if that names this backend.
func (b *Backend) ConfigOf(o desired.Object) (connect.Config, bool) {
	i := slices.IndexFunc(b.Configs, func(c connect.Config) bool { return c.Serves(o) })
	if i < 0 {
		return connect.Config{}, false
	}
	return b.Configs[i], true
}

func (b *Backend) alertLabels(s SLO, alert rules.Rule) map[string]string {
	loc := desired.Location{Address: s.Rules.Address, Cluster: slo.Cluster{Name: s.Cluster, Label: b.label}}
	return desired.AlertLabels(alert, loc, b.Configs[0].Spec)
}

// addPages follows each groupBy value's page by itself, since routes and silences can match on
// those labels. The SLO's own page is the first that does not arrive, if there is one.
func (b *Backend) addPages(s *SLO, f facts) {
	if len(s.Groups) == 0 {
		s.Page = b.page(*s, nil, f)
	}
	for i, g := range s.Groups {
		p := b.page(*s, g.Labels, f)
		switch s.Groups[i].Page = p; {
		case i == 0, p.Outcome.Fails() && !s.Page.Outcome.Fails():
			s.Page = p
		case p.Outcome == s.Page.Outcome:
			all := slices.Concat(s.Page.Receivers, p.Receivers)
			s.Page.Receivers = slices.Compact(slices.Sorted(slices.Values(all)))
		}
	}
}

func (b *Backend) page(s SLO, group map[string]string, f facts) Page {
	switch {
	case f.storedErr != nil:
		return Page{Outcome: Unseen, Detail: "the rules could not be read"}
	case s.Rules == nil && s.State == NotRunning:
		return Page{Outcome: CannotFire, Detail: "the ruler does not have the rules"}
	case s.Rules == nil:
		return Page{Outcome: Unseen, Detail: "the ruler has no marked rules for it"}
	}
	alert, _ := s.Rules.BurnAlerts()
	if alert == nil {
		return Page{Outcome: Disabled, Detail: "alerting.page is disabled"}
	}
	labels := map[string]string{}
	maps.Copy(labels, group)
	maps.Copy(labels, b.alertLabels(s, *alert))
	p := b.route(labels, f)
	switch {
	case s.Rules.Obstacle != "":
		p.Outcome, p.Detail = CannotFire, s.Rules.Obstacle
	case s.State == NotRunning:
		p.Outcome, p.Detail = CannotFire, "the ruler does not run the rules"
	case s.State == NoData:
		p.Outcome, p.Detail = CannotFire, "the indicator has no data"
	case s.State == Unknown && p.Outcome == Arrives:
		p.Outcome, p.Detail = Unseen, "it has a route, but the figures could not be read"
	}
	return p
}

func (b *Backend) route(labels map[string]string, f facts) Page {
	p := Page{Outcome: Unseen, Labels: labels}
	switch {
	case b.tree == nil:
		p.Detail = b.whyNoTree
		return p
	case f.treeErr != nil:
		p.Detail = "the routing could not be read"
		return p
	}
	link, deliveries := f.tree.Arrival(labels, f.at)
	for _, d := range deliveries {
		if !slices.Contains(p.Receivers, d.Receiver) && (!d.Dropped || link.Status != why.OK) {
			p.Receivers = append(p.Receivers, d.Receiver)
		}
	}
	switch p.Tree, p.Detail = b.tree.name, link.Detail; {
	case link.Status == why.OK:
		p.Outcome = Arrives
	case link.Cause == "Silenced", link.Cause == "MuteTiming", link.Cause == "Inhibited":
		p.Outcome = Muted
	case link.Status == why.Broken:
		p.Outcome = Unrouted
	}
	return p
}
