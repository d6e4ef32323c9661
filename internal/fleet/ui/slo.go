package ui

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/fleet/figures"
	"github.com/provider-slo/provider-slo/internal/fleet/holders"
)

// A subject is the SLO that a request names, and the part of it that the request picks.
type subject struct {
	frame
	Name string
	// Copies are all of the SLO's, worst first. Picked are those of the cluster that was asked for.
	Copies, Picked []figures.SLO
	// Group is the groupBy value that was asked for, or nil.
	Group *figures.Group
}

// subjectOf gives false if the backends that have answered have no such SLO.
func (s *server) subjectOf(ctx context.Context, r *http.Request, wait time.Duration) (subject, bool) {
	fleet := s.fleet(ctx, wait)
	v := subject{Name: r.PathValue("name")}
	v.frame = newFrame(r, "fleet", v.Name, fleet)
	v.Copies = slices.DeleteFunc(fleet.SLOs, func(s figures.SLO) bool { return s.Name != v.Name })
	// An alert of a Fleet SLO can name a cluster that has no copy of its own.
	v.Picked = slices.DeleteFunc(slices.Clone(v.Copies), func(s figures.SLO) bool {
		return s.Cluster != v.Param("cluster")
	})
	if len(v.Picked) == 0 || v.Param("cluster") == "" {
		v.Picked = v.Copies
	}
	for _, c := range slices.Backward(v.Picked) {
		for _, g := range c.Groups {
			if figures.GroupName(g.Labels) == v.Param("group") {
				v.Group = &g
			}
		}
	}
	return v, len(v.Copies) > 0
}

// partOf is subjectOf for a part of the page. That waits longer, but only for the SLO's own backend.
func (s *server) partOf(w http.ResponseWriter, r *http.Request) (subject, bool) {
	v, found := s.subjectOf(r.Context(), r, patience)
	if v.Pending() && (!found || v.Worst().Page.Outcome == figures.Unseen) {
		v, found = s.subjectOf(r.Context(), r, longPatience)
	}
	if !found {
		render(w, http.StatusOK, "problem", "The SLO is not in any backend that could be read.")
	}
	return v, found
}

// Worst gives the picked copy that does worst.
func (v subject) Worst() figures.SLO { return v.Picked[0] }

// Figures are those of the picked group, or else of the worst copy.
func (v subject) Figures() figures.Figures {
	if v.Group != nil {
		return v.Group.Figures
	}
	return v.Worst().Figures
}

// Page is likewise that of the picked group, or else of the worst copy.
func (v subject) Page() figures.Page {
	if v.Group != nil {
		return v.Group.Page
	}
	return v.Worst().Page
}

// Part gives the address of one of the page's parts.
func (v subject) Part(name string) string { return v.On("/part/" + name + "/" + escapeName(v.Name)) }

type sloView struct {
	subject
	Clusters []string
	Ranges   []string
	Versions []version
	// Behind counts the holders that want other rules than are stored for them.
	Behind int
}

// A version is one form of the SLO's rules, and the copies that have it.
type version struct {
	ID      string
	Copies  int
	Places  []string
	Holders []holders.Holder
	// Rules is the YAML of one of the copies.
	Rules string
	Count int
	// Share is that of all copies.
	Share *float64
}

func (s *server) sloPage(w http.ResponseWriter, r *http.Request) {
	subject, found := s.subjectOf(r.Context(), r, patience)
	switch {
	case !found && len(subject.Failures) > 0:
		render(w, http.StatusOK, "refusal.html",
			refusal{subject.frame, "This SLO is not in the backends that have answered."})
		return
	case !found:
		refuse(w, http.StatusNotFound, "There is no SLO "+subject.Name,
			"It may have been deleted or renamed. The fleet page lists all that exist.")
		return
	}
	v := sloView{subject: subject, Clusters: choicesOf(subject.Copies).Clusters}
	for _, length := range ranges {
		if period, ok := subject.Worst().Period(time.Now()); ok && length < period.Until.Sub(period.From) {
			v.Ranges = append(v.Ranges, figures.Length(length))
		}
	}
	v.addVersions()
	render(w, http.StatusOK, "slo.html", v)
}

func (v *sloView) addVersions() {
	for _, c := range v.Copies {
		if c.Rules == nil {
			continue
		}
		i := slices.IndexFunc(v.Versions, func(known version) bool { return known.ID == c.Rules.Version })
		if i < 0 {
			var text strings.Builder
			encoder := yaml.NewEncoder(&text)
			encoder.SetIndent(2)
			_ = encoder.Encode(c.Rules.Stored) // Rules that were read from YAML can be written as it.
			i, v.Versions = len(v.Versions), append(v.Versions,
				version{ID: c.Rules.Version, Rules: text.String(), Count: len(c.Rules.Stored)})
		}
		own := &v.Versions[i]
		own.Copies++
		own.Share = new(float64(own.Copies) / float64(len(v.Copies)))
		if place := fmt.Sprintf("%s of the %s", c.Rules.Address, c.Backend); !slices.Contains(own.Places, place) {
			own.Places = append(own.Places, place)
		}
		for _, h := range holders.Of(c.Rules.Mark) {
			if own.Holders = append(own.Holders, h); h.State == holders.Behind {
				v.Behind++
			}
		}
	}
	for _, each := range v.Versions {
		slices.SortFunc(each.Holders, func(a, b holders.Holder) int { return cmp.Compare(a.Cluster, b.Cluster) })
	}
	slices.SortFunc(v.Versions, func(a, b version) int {
		return cmp.Or(cmp.Compare(b.Copies, a.Copies), cmp.Compare(a.ID, b.ID))
	})
}
