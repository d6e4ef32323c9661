package rules_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// ofTeam claims one rule for an object in the team's Kubernetes namespace.
func ofTeam(team string, s rules.Settings) rules.Claim {
	c := fleet("eu", team, s, record(team, "1"))
	c.Holder.Object.Namespace = team
	return c
}

func interval(d time.Duration) rules.Settings { return rules.Settings{Interval: model.Duration(d)} }

func (s *store) hasSettings(want rules.Settings) {
	s.t.Helper()
	if diff := cmp.Diff(want.Unmet(none), s.group.Unmet(none)); diff != "" {
		s.t.Fatal(diff)
	}
}

func TestNoSettingChangesBesideAnotherNamespace(t *testing.T) {
	t.Parallel()
	for _, wanted := range []rules.Settings{
		interval(time.Hour), interval(time.Second), {Limit: 1}, {QueryOffset: new(model.Duration(time.Hour))},
		{SourceTenants: []string{"other"}},
	} {
		s := &store{t: t}
		v := s.apply(ofTeam("a", none), ofTeam("c", wanted))
		if diff := cmp.Diff([]string{"RuleGroup a/a"}, v.InTheWay); diff != "" {
			t.Error(diff)
		}
		s.hasSettings(none)
		s.apply(ofTeam("a", none))
		s.hasSettings(none)

		// Once both want it, or the other has gone, nobody is in the way.
		s.apply(ofTeam("a", wanted))
		s.hasSettings(wanted)
		s = &store{t: t}
		s.apply(ofTeam("a", none), ofTeam("c", wanted), leaving(ofTeam("a", none)), ofTeam("c", wanted))
		s.hasSettings(wanted)
	}
}

func TestOnlyAHindranceGoesWithItsAdvocate(t *testing.T) {
	t.Parallel()
	for d, left := range map[time.Duration]rules.Settings{time.Hour: none, time.Second: interval(time.Second)} {
		s := &store{t: t}
		s.apply(ofTeam("c", interval(d)), ofTeam("a", none), ofTeam("c", interval(2*time.Hour)))
		s.hasSettings(left)
		s.apply(leaving(ofTeam("c", none)), ofTeam("a", none))
		s.hasSettings(left)
	}
}

func TestHindrancesNameWhoSetThem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, other rules.Settings
		overLimit  bool
		want       int
	}{
		"the default interval":       {other: interval(time.Minute)},
		"another's slow interval":    {other: interval(2 * time.Minute), want: 1},
		"an interval that it chose":  {own: interval(2 * time.Minute), other: interval(2 * time.Minute)},
		"too slow, even if chosen":   {own: interval(time.Hour), other: interval(time.Hour), want: 1},
		"another's limit":            {other: rules.Settings{Limit: 1}, want: 1},
		"a limit that it chose":      {own: rules.Settings{Limit: 50}, other: rules.Settings{Limit: 50}},
		"its own limit, exceeded":    {rules.Settings{Limit: 1}, rules.Settings{Limit: 1}, true, 1},
		"another's query offset":     {other: rules.Settings{QueryOffset: new(model.Duration(time.Hour))}, want: 1},
		"another's source of series": {other: rules.Settings{SourceTenants: []string{"other"}}, want: 1},
	} {
		s, own := &store{t: t}, ofTeam("slo", c.own)
		s.apply(ofTeam("c", c.other), own)
		got := rules.Read(s.group).Hindrances(own.Wants[0].Key, c.overLimit)
		if len(got) != c.want || len(got) > 0 && got[0].SetBy[0] != "RuleGroup c/c" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestHoldingsAreThoseOfTheShares(t *testing.T) {
	t.Parallel()
	s := &store{t: t, group: rules.Group{Rules: []rules.Rule{record("hand", "1")}}}
	s.apply(foldable("eu", 1), foldable("us", 1), foldable("ap", 2), ofTeam("a", interval(time.Minute)))
	var want []rules.Holding
	for _, share := range rules.Read(s.group).Shares() {
		want = append(want, rules.Holding{Key: share.Key, Holder: share.Mark.Holders[0].Holder})
	}
	if diff := cmp.Diff(want, rules.Holdings(rules.Address{}, s.group)); diff != "" || len(want) != 4 {
		t.Errorf("%d shares: %s", len(want), diff)
	}
}
