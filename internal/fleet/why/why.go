// Package why follows one SLO's page from its data to its receiver, and says
// which link keeps it from arriving.
package why

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// A Question is about one SLO at one time.
type Question struct {
	SLO     *v1alpha1.ServiceLevelObjective
	Catalog desired.Catalog
	Cluster *connect.Cluster
	Config  connect.Config
	At      time.Time
	// Past is set unless At is now.
	Past bool
}

// A Status is how a link stands.
type Status string

// The statuses.
const (
	OK     Status = "OK"
	Broken Status = "Broken"
	// Diverted is a page that an earlier route takes from a later one.
	Diverted Status = "Diverted"
	// Quiet is a link that works, and has nothing to pass on.
	Quiet Status = "Quiet"
	// Unknown is a link that could not be read.
	Unknown Status = "Unknown"
)

// A Link is one step of the way.
type Link struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Cause names what was found in one word, unless the link is OK or Unknown.
	Cause  string `json:"cause,omitempty"`
	Detail string `json:"detail"`
	// Unseen says what of this link cannot be seen for a past time.
	Unseen string `json:"unseen,omitempty"`
}

// An Answer is every link, and the one that matters.
type Answer struct {
	SLO   string    `json:"slo"`
	At    time.Time `json:"at"`
	Links []Link    `json:"links"`
	// Cause is that of the link to look at first, or empty if the page gets through.
	Cause string `json:"cause,omitempty"`
	// Inconclusive is set if a backend could not be read, and no link is broken.
	Inconclusive bool   `json:"inconclusive,omitempty"`
	Summary      string `json:"summary"`
}

// Broken reports whether a link needs a person.
func (a Answer) Broken() bool {
	return slices.ContainsFunc(a.Links, func(l Link) bool { return l.Status == Broken || l.Status == Diverted })
}

type inquiry struct {
	Question
	links    []Link
	progress func(string)
	// failed is set once a backend could not be read.
	failed bool

	loc     desired.Location
	parts   []desired.Part
	anatomy slo.Anatomy
	ruler   backend.Ruler
	query   Querier
	// labels are the page's: those of the alert if it fired, and else those known beforehand.
	labels map[string]string
	fired  bool
}

func link(status Status, cause, format string, args ...any) Link {
	return Link{Status: status, Cause: cause, Detail: fmt.Sprintf(format, args...)}
}

// PageDisabled is the link of an SLO that has no page.
func PageDisabled() Link { return link(Broken, "PageDisabled", "alerting.page is disabled; enable it") }

func (q *inquiry) unreadable(err error) Link {
	q.failed = true
	return link(Unknown, "", "%v", err)
}

// add takes a link, and for a past time what cannot be seen of it.
func (q *inquiry) add(name string, l Link, unseen string) {
	if l.Name = name; q.Past {
		l.Unseen = unseen
	}
	q.links = append(q.links, l)
	q.progress("Followed the " + name)
}

// Ask follows the page. It goes on past a broken link, since there may be more.
func Ask(ctx context.Context, question Question, progress func(string)) Answer {
	q := &inquiry{Question: question, progress: progress}
	if l, ok := q.prepare(ctx); !ok {
		q.add("rule", l, "")
		return q.answer()
	}
	q.add("data", q.data(ctx), "")
	q.add("rule", q.rule(ctx), "which version of the rules ran, and the errors of their evaluations")
	if q.labels == nil {
		q.add("alert", PageDisabled(), "whether it was enabled then")
		return q.answer()
	}
	burn := q.burn(ctx)
	q.add("burn rate", burn, "the target and windows of that time; today's are used")
	q.add("alert", q.alert(ctx, burn.Status == OK), "whether the Alertmanager received it, or inhibited it")
	q.delivery(ctx)
	return q.answer()
}

func (q *inquiry) prepare(ctx context.Context) (Link, bool) {
	wanted, err := kinds.Want(ctx, q.SLO, &desired.Input{Config: q.Config.Spec, Catalog: q.Catalog})
	loc, parts := wanted.Location, wanted.Parts
	if err == nil && len(parts) == 0 {
		return q.unreadable(fmt.Errorf("the object only observes, so its rules are not known here; ask in a "+
			"cluster that holds %s", loc.Key)), false
	}
	if err == nil {
		q.anatomy, err = slo.Dissect(*parts[0].SLO)
	}
	if err != nil {
		return link(Broken, "Invalid", "the object gives no rules: %v", err), false
	}
	q.loc, q.parts, q.labels = loc, parts, kinds.Of(q.SLO).Rules.Page(q.SLO, wanted, q.Config.Spec)
	tenant, err := q.Cluster.Rules(ctx, q.Config)
	if err != nil {
		return q.unreadable(err), false
	}
	q.ruler, q.query = tenant.Backend, tenant.Backend.Query
	return Link{}, true
}

func (q *inquiry) answer() Answer {
	a := Answer{SLO: desired.ExternalName(q.SLO), At: q.At.UTC().Truncate(time.Second), Links: q.links}
	first := func(statuses ...Status) int {
		return slices.IndexFunc(q.links, func(l Link) bool { return slices.Contains(statuses, l.Status) })
	}
	cause := first(Broken, Quiet, Diverted)
	if cause >= 0 {
		a.Cause = q.links[cause].Cause
	}
	a.Inconclusive = q.failed && !a.Broken()
	switch unknown := first(Unknown); {
	case cause >= 0 && q.links[cause].Status == Quiet:
		a.Summary = "No page is due: " + q.links[cause].Detail + "."
		if later := first(Broken, Diverted); later >= 0 {
			a.Summary += " One that came would meet this: " + q.links[later].Detail + "."
		}
	case cause >= 0:
		a.Summary = fmt.Sprintf("The broken link is the %s: %s.", q.links[cause].Name, q.links[cause].Detail)
	case unknown >= 0:
		a.Summary = fmt.Sprintf("No link that can be seen is broken, but the %s cannot be seen.", q.links[unknown].Name)
	default:
		a.Summary = "The page gets through. If nobody got it, look for failed notifications in the Alertmanager's log."
	}
	return a
}
