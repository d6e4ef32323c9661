package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Hindrance says which of a group's settings delay or break the page of an SLO in it, who
// set them, and the way out. It is empty if none does. An SLO whose page is switched off
// may choose any settings for itself.
func Hindrance(a rules.Address, g observed.Group, slo ownership.Key, pages bool) string {
	overLimit := g.Document.Stored().Limit > 0 && strings.Contains(g.Health(slo).Error, "exceeded limit")
	var clauses []string
	for _, h := range g.Document.Hindrances(slo, overLimit) {
		by := "by hand"
		switch {
		case h.Chosen && !pages:
			continue
		case h.Chosen:
			by = "by this SLO's own RuleGroup"
		case len(h.SetBy) > 0:
			by = "by " + desired.List(h.SetBy)
		}
		clauses = append(clauses, fmt.Sprintf("%s: %s, set %s, which %s", h.Setting, h.Value, by, h.Effect))
	}
	if len(clauses) == 0 {
		return ""
	}
	return fmt.Sprintf("%s has %s; move this SLO to another group, or have the setting removed",
		a, strings.Join(clauses, ", and "))
}

// hindered gives the finding for an SLO whose rules are in a group that hinders its page.
func (d *decider) hindered(g groupState) finding {
	if d.kind.Rules.Page == nil || !holds(g.share(), g.Claim) || g.share().Content.Body.IsPlaceholder() {
		return finding{}
	}
	pages := d.kind.Rules.Page(d.object, *d.Wanted, d.Config) != nil
	if message := Hindrance(g.Address, g.Group, g.Claim.Wants[0].Key, pages); message != "" {
		return finding{v1alpha1.ReasonWaiting, message}
	}
	return finding{}
}

// unmetSetting gives the finding for an object whose group lacks a setting that it wants.
func unmetSetting(a rules.Address, v rules.Verdict) finding {
	fix := "agree on one value, or use another group"
	if slices.Contains(v.InTheWay, rules.HandMade) {
		fix = "use another group, or adopt all of the hand-made rules"
	}
	return found(v1alpha1.ReasonSuperseded, "in %s the %s, because that setting also governs %s; %s",
		a, v.Unmet[0], desired.List(v.InTheWay), fix)
}
