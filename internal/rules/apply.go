package rules

import (
	"fmt"
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
)

// A Verdict is the outcome for one Want.
type Verdict struct {
	ownership.Verdict
	// NoRoom is set if the holder's version is only noted in the mark, since
	// the group cannot take another block.
	NoRoom bool
	// Crowded is set beside Occupied if the block needs a group to itself.
	// Clashes then lists all else that is in it.
	Crowded bool
	// Unmet lists the wanted settings that the group does not have, because it
	// holds others' rules too.
	Unmet []Difference
	// InTheWay names the owners of those rules.
	InTheWay []string
}

// A Plan is a group after one claim.
type Plan struct {
	Document Document
	Verdicts []Verdict
	// Changed reports whether the group needs to be written.
	Changed bool
}

// A FullError says that a claim does not fit in its group.
type FullError struct {
	Rules int
	Limit int
}

func (e *FullError) Error() string {
	return fmt.Sprintf("it would have %d rules, and the tenant's limit is %d rules per group; "+
		"use another group, split this one, or raise the ruler's max-rules-per-rule-group", e.Rules, e.Limit)
}

// Unwrap makes a full group a refusal.
func (e *FullError) Unwrap() error { return problem.ErrRejected }

// Limits are what is known of a ruler.
type Limits struct {
	// Rules is the most rules in a group, or zero.
	Rules int
	// Dropped names the settings that the ruler accepts and does not store.
	Dropped []string
}

// Apply decides a claim. It fails with a FullError or an InvalidError if the
// ruler could not store the result.
func (d Document) Apply(c Claim, limits Limits) (Plan, error) {
	if c.Keep {
		return d.unmark(c, limits)
	}
	for _, w := range c.Wants {
		for _, opinion := range w.Content.Body.Settings.Unmet(Settings{}) {
			if slices.Contains(limits.Dropped, opinion.Setting) {
				return Plan{}, problem.Invalid(opinion.Setting,
					"is dropped by this ruler; remove it, or upgrade the ruler")
			}
		}
	}
	decision := d.decide(c)
	if len(c.Wants) > 0 && c.Wants[0].Content.Body.standby {
		decision = d.standBy(c)
	}
	if refused := d.crowd(c, decision); refused != nil {
		return Plan{Document: d, Verdicts: refused}, nil
	}
	next := d
	next.owned = decision.Document
	verdicts := make([]Verdict, len(c.Wants))
	for i, v := range decision.Verdicts {
		verdicts[i].Verdict = v
		if v.State == ownership.Live {
			next.promote(c.Wants[i])
			next.occupy(v)
		}
	}

	// A group that is already too large may still shrink.
	if decision.Changed && limits.Rules > 0 && next.size() > max(limits.Rules, d.size()) {
		full := &FullError{Rules: next.size(), Limit: limits.Rules}
		if next = d.makeRoom(c, decision, verdicts, limits.Rules); next.size() > max(limits.Rules, d.size()) {
			return Plan{}, full
		}
	}

	// Settings govern foreign rules too, so we leave them alone beside those.
	if len(next.owned.Foreign) == 0 {
		opinions := next.opinions()
		disagrees := func(o Settings) bool { return len(o.differences(opinions[0], true)) > 0 }
		if decision.Changed && slices.ContainsFunc(opinions, disagrees) {
			// A canary's block is stored last, wherever its share stood.
			opinions = Read(next.Group()).opinions()
		}
		merged := mergeSettings(d.group.Settings, d.opinions(), opinions, limits.Dropped)
		if strangers := next.strangers(c.Holder); len(strangers) > 0 {
			merged = mergeSettingsAmong(strangers, d.group.Settings, merged, d.opinions(), opinions)
		}
		next.setSettings(merged)
	}
	for i, w := range c.Wants {
		if verdicts[i].State == ownership.Live {
			verdicts[i].Unmet = w.Content.Body.Settings.Unmet(next.group.Settings)
			verdicts[i].InTheWay = next.inTheWay(c.Holder, w.Content.Body.Settings)
		}
	}

	changed := decision.Changed && !slices.EqualFunc(d.owned.Shares, next.owned.Shares, sameShare)
	// Only a holder mends the settings: a bystander writes nothing.
	holds := slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.State.Held() })
	if changed || holds && len(d.group.differences(next.group.Settings, true)) > 0 {
		return Plan{Document: next, Verdicts: verdicts, Changed: true}, nil
	}
	return Plan{Document: d, Verdicts: verdicts}, nil
}

// decide keeps the unmarked rules of other clusters out of the decision, so that a
// cluster that migrates first neither waits for their namesakes nor adopts them.
func (d Document) decide(c Claim) ownership.Decision[Block] {
	if len(c.Wants) == 0 || c.Wants[0].Content.Body.Cluster.Value == "" {
		return ownership.Decide(d.owned, c)
	}
	want, ours := c.Wants[0].Content, ownership.Document[Block]{Shares: d.owned.Shares}
	var theirs []ownership.Foreign[Block]
	for _, f := range d.owned.Foreign {
		if slices.Contains(want.Names, f.Content.Names[0]) && f.Content.Body.Rules[0].excludes(want.Body.Cluster) {
			theirs = append(theirs, f)
		} else {
			ours.Foreign = append(ours.Foreign, f)
		}
	}
	decision := ownership.Decide(ours, c)
	decision.Document.Foreign = append(decision.Document.Foreign, theirs...)
	slices.SortFunc(decision.Document.Foreign, func(a, b ownership.Foreign[Block]) int { return a.ID - b.ID })
	return decision
}

// standBy decides a claim that may name its holder in the mark, and never replaces the content.
func (d Document) standBy(c Claim) ownership.Decision[Block] {
	c.SpecUnchanged, c.Past = true, maps.Clone(c.Past)
	for key := range c.Past {
		c.Past[key] = ""
	}
	decision := d.decide(c)
	if v := decision.Verdicts[0]; v.State == ownership.Live || v.State == ownership.Occupied {
		v = ownership.Verdict{Key: v.Key, State: ownership.Superseded}
		return ownership.Decision[Block]{Document: d.owned, Verdicts: []ownership.Verdict{v}}
	}
	return decision
}

// sameShare reports whether a decision left the share as it was.
func sameShare(a, b Share) bool {
	return a.Key == b.Key && a.Mark.Equal(b.Mark) && &a.Content.Body.Rules[0] == &b.Content.Body.Rules[0]
}

func (d *Document) setSettings(s Settings) {
	if s.QueryOffset != d.group.QueryOffset {
		// Mimir refuses a group in which this older name disagrees.
		d.group.Unknown = maps.Clone(d.group.Unknown)
		delete(d.group.Unknown, "evaluation_delay")
	}
	d.group.Settings = s
}

// occupy gives a share the slots of the foreign rules that it took over.
func (d *Document) occupy(v ownership.Verdict) {
	if len(v.Took) == 0 {
		return
	}
	s, _ := d.Share(v.Key)
	d.slots = slices.Clone(d.slots)
	for _, i := range v.Took {
		d.slots[i] = idOf(s)
	}
}
