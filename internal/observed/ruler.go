// Package observed holds what has been read from the backends, as plain values.
// Package store fills them in, and package decide works on them.
package observed

import (
	"iter"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A Read is the newest read of one document, as it concerns one object.
type Read[D any] struct {
	// Document is empty if Err is set.
	Document D
	Err      error
	// Began is when the request was sent.
	Began time.Time
	// Refusal is set if the object's last write to this version of the document failed.
	Refusal *Refusal
}

// A Refusal is a claim that is not worth sending again for now.
type Refusal struct {
	// Claim is the claim's Summary.
	Claim string
	Err   error
	// Until is when the claim should be sent again, even if nothing has changed.
	Until time.Time
}

// Of gives the refusal if it is about a claim with this summary, and else nil.
func (r *Refusal) Of(claim string) *Refusal {
	if r == nil || r.Claim != claim {
		return nil
	}
	return r
}

// A Group is one rule group.
type Group struct {
	Read[rules.Document]
	// Limits are those that a write to the group must keep to.
	Limits rules.Limits
	// RulesLeft is how many more rules fit, or nil where there is no known limit.
	RulesLeft *int
	// Undecodable is set if Err means that the group exists, in a form that cannot be read.
	Undecodable bool
	// Loaded are the group's rules as the ruler ran them at the last poll.
	Loaded []backend.LoadedRule
}

// A Ruler is the part of a ruler's tenant that concerns one object.
type Ruler struct {
	Capabilities backend.Capabilities
	Groups       map[rules.Address]Group
	// Addresses lists every group of the tenant. It is nil before the first listing.
	Addresses iter.Seq[rules.Address]
	// ListErr is why the last listing failed.
	ListErr error
	// SLOHolders are those of the object's slo label, in every group and cluster.
	SLOHolders []rules.Holding
	// HeldBy lists what the objects of a Kubernetes namespace hold in the tenant. It is
	// nil before the first listing.
	HeldBy func(namespace string) []rules.Holding

	// Polled is false until a poll has asked for these groups' health, and for the
	// SLO's figures.
	Polled bool
	// HealthErr is why the health of the rules is not known.
	HealthErr error
	// Warning is what the ruler says about its evaluation of the tenant's rules, if anything.
	Warning string
	// Inspection is what is known of a server that gets its rules from Kubernetes objects.
	Inspection backend.Inspection
	// Samples are the SLO's figures, and QueryErr is why they are not known.
	Samples  model.Vector
	QueryErr error

	// GroupsLeft is nil where there is no known limit.
	GroupsLeft *int
	// DroppedSettings are those that the ruler has accepted and not stored.
	DroppedSettings []string
}

// Names applies pick to the address of every group in the tenant, and lists the
// names that it accepts. ok is false until the tenant has been listed.
func (r Ruler) Names(pick func(rules.Address) (string, bool)) (names []string, ok bool) {
	if r.Addresses == nil {
		return nil, false
	}
	for a := range r.Addresses {
		if name, wanted := pick(a); wanted {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, true
}

// AlertIsActive reports whether an SLO's alert is pending or firing, on a ruler that does
// not record the series ALERTS. Elsewhere that series tells it for each cluster.
func (r Ruler) AlertIsActive(name, slo string) bool {
	for _, g := range r.Groups {
		for _, l := range g.Loaded {
			if l.Name == name && l.Labels.SLO == slo && (l.State == "pending" || l.State == "firing") {
				return r.Capabilities.NoAlertsSeries
			}
		}
	}
	return false
}

// Health is how one share's rules are running.
type Health struct {
	// Loaded is false until the ruler has evaluated the rules as they are stored.
	Loaded bool
	// AlertsLoaded is the same, but takes a recording rule that the ruler lists as evaluated.
	AlertsLoaded bool
	// Failing is the first rule whose last evaluation failed, and Error is why.
	Failing string
	Error   string
}

// Health matches a share's stored rules with those that the ruler runs.
func (g Group) Health(k ownership.Key) Health {
	share, ok := g.Document.Share(k)
	h := Health{Loaded: ok, AlertsLoaded: ok}
	for _, r := range share.Content.Body.Rules {
		i := slices.IndexFunc(g.Loaded, func(l backend.LoadedRule) bool {
			slo, own := r.Labels[rules.SLOLabel]
			return l.Name == r.Name() && (!own || l.Labels.SLO == slo) && rules.SameExpr(l.Query, r.Expr)
		})
		switch {
		case i >= 0 && g.Loaded[i].Health == "err" && g.Document.ExpectsFailure(r, g.Loaded[i].LastError):
		case i >= 0 && g.Loaded[i].Health == "err":
			return Health{Loaded: true, Failing: r.Name(), Error: g.Loaded[i].LastError}
		case i < 0 || g.Loaded[i].Health != "ok":
			h.Loaded, h.AlertsLoaded = false, h.AlertsLoaded && i >= 0 && r.Record != ""
		}
	}
	return h
}
