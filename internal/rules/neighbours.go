package rules

import (
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// A group's settings govern all of its rules. This file keeps one owner from changing
// them for another, and says when they keep an SLO from paging on time.

// HandMade stands for the rules without a mark in a list of owners.
const HandMade = "hand-made rules"

// Owner names the object that holds a share, or the share itself if nobody does.
func Owner(s Share) string {
	if len(s.Mark.Holders) == 0 {
		return s.Key.String()
	}
	return s.Mark.Holders[0].Object.String()
}

// strangers lists the shares that are not those of the holder's Kubernetes namespace.
// One that nobody holds is a stranger's, unless it is a copy of the holder's own.
func (d Document) strangers(h ownership.Holder) (out []Share) {
	for _, s := range d.owned.Shares {
		ours := s.Key.Name == h.Object.Name
		if len(s.Mark.Holders) > 0 {
			ours = s.Mark.Holders[0].Object.Namespace == h.Object.Namespace
		}
		if !ours {
			out = append(out, s)
		}
	}
	return out
}

// mergeSettingsAmong gives a group's settings after a change beside strangers' rules. merged
// is what they would be without strangers, and before and after are all shares' opinions.
//
// A setting changes only to a value that the holder's namespace and every stranger want.
// The exception is a value that hinders pages: it goes with its last advocate, or it
// would stay for good.
func mergeSettingsAmong(strangers []Share, current, merged Settings, before, after []Settings) Settings {
	for _, f := range settings {
		got, want := f.get(current), f.get(merged)
		advocates := func(o Settings) bool { return f.get(o) == got }
		disagrees := func(s Share) bool { return f.get(s.Content.Body.Settings) != want }
		inFavour := slices.DeleteFunc(slices.Clone(after), func(o Settings) bool { return f.get(o) != want })
		switch {
		case want != "" && len(inFavour) > len(strangers) && !slices.ContainsFunc(strangers, disagrees):
			_ = f.set(&current, want) // The text came from get, so it parses.
		case hinders(f.name, current, usualDelay) &&
			slices.ContainsFunc(before, advocates) && !slices.ContainsFunc(after, advocates):
			_ = f.set(&current, "")
		}
	}
	return current
}

// inTheWay names the owners that keep a holder from having the settings it wants: those
// that want something else, or that are strangers and do not want the same.
func (d Document) inTheWay(h ownership.Holder, want Settings) (owners []string) {
	for _, unmet := range want.Unmet(d.group.Settings) {
		f := settingNamed(unmet.Setting)
		for _, s := range d.strangers(h) {
			if f.get(s.Content.Body.Settings) != unmet.Want {
				owners = append(owners, Owner(s))
			}
		}
		owners = append(owners, d.advocates(f)...)
		if len(d.owned.Foreign) > 0 {
			owners = append(owners, HandMade)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(owners)))
}

// advocates names the owners that want the value which the group has.
func (d Document) advocates(f setting) (owners []string) {
	for _, s := range d.owned.Shares {
		if v := f.get(s.Content.Body.Settings); v != "" && v == f.get(d.group.Settings) {
			owners = append(owners, Owner(s))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(owners)))
}

func settingNamed(name string) setting {
	return settings[slices.IndexFunc(settings, func(f setting) bool { return f.name == name })]
}

// The most by which an interval or a query offset may delay a page.
const (
	// usualDelay is the rulers' default interval. It applies to what others have set.
	usualDelay = model.Duration(time.Minute)
	// chosenDelay is the page's short window. It applies to what an SLO asks for itself.
	chosenDelay = model.Duration(5 * time.Minute)
)

func hinders(name string, s Settings, mostDelay model.Duration) bool {
	switch name {
	case "interval":
		return s.Interval > mostDelay
	case "queryOffset":
		return s.QueryOffset != nil && *s.QueryOffset > mostDelay
	}
	return settingNamed(name).get(s) != ""
}

// A Hindrance is a setting of a group that delays or breaks the page of an SLO in it.
type Hindrance struct {
	Setting, Value string
	// Effect is a clause such as "delays the page by up to 1h".
	Effect string
	// SetBy names the owners that want this value. It is empty if it was set by hand.
	SetBy []string
	// Chosen is set if the SLO asks for this value itself, through its RuleGroup.
	Chosen bool
}

// Hindrances lists what the group's settings do to the page of the SLO with the key.
// overLimit says whether the ruler reports that the SLO's rules exceed the group's limit.
func (d Document) Hindrances(k ownership.Key, overLimit bool) (found []Hindrance) {
	own, _ := d.Share(k)
	group := d.group.Settings
	if delay, ok := d.group.Unknown["evaluation_delay"]; ok && settingNamed("queryOffset").get(group) == "" {
		// This is Mimir's older name for the setting. A value that does not parse counts as unset.
		_ = settingNamed("queryOffset").set(&group, delay.Value)
	}
	for _, f := range settings {
		h := Hindrance{Setting: f.name, Value: f.get(group)}
		h.Chosen = h.Value == f.get(own.Content.Body.Settings)
		mostDelay, harmless := usualDelay, false
		if h.Chosen {
			mostDelay = chosenDelay
		}
		switch f.name {
		case "limit":
			h.Effect, harmless = "stops every rule that gives more series or alerts than that", h.Chosen && !overLimit
		case "sourceTenants":
			h.Effect, harmless = "makes the rules read other tenants' series", h.Chosen
		default:
			h.Effect = "delays the page by up to " + h.Value
		}
		if !harmless && hinders(f.name, group, mostDelay) {
			h.SetBy = d.advocates(f)
			found = append(found, h)
		}
	}
	return found
}

// neighbourhood sums up what other owners have to do with the settings of a share.
func (d Document) neighbourhood(k ownership.Key) (facts [][]string) {
	if own, ok := d.Share(k); ok && len(own.Mark.Holders) > 0 {
		facts = append(facts, d.inTheWay(own.Mark.Holders[0].Holder, own.Content.Body.Settings))
	}
	for _, h := range d.Hindrances(k, false) {
		facts = append(facts, append(h.SetBy, h.Value))
	}
	return facts
}
