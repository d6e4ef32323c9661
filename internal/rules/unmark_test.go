package rules_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/rules"
)

func keeping(c rules.Claim) rules.Claim { return rules.Claim{Holder: c.Holder, Keep: true} }

func TestKeepUnmarksOnlyWhatTheLastHolderLeaves(t *testing.T) {
	s := &store{t: t, group: rules.Group{Name: "g"}}
	settings := rules.Settings{Interval: model.Duration(2 * time.Minute)}
	eu, us := fleet("eu", "a", settings, record("a", "1")), fleet("us", "a", settings, record("a", "1"))
	s.apply(eu, us, fleet("eu", "b", rules.Settings{}, record("b", "2")), keeping(eu))
	if foreign := rules.Read(s.group).Foreign(); len(foreign) > 0 {
		t.Fatalf("rules that us still holds were unmarked: %v", foreign)
	}

	s.apply(keeping(us))
	s.has("", "1", "2")
	doc := rules.Read(s.group)
	if diff := cmp.Diff([]rules.Rule{record("a", "1")}, doc.Foreign()); diff != "" || len(doc.Shares()) != 1 ||
		s.group.Interval != settings.Interval {
		t.Errorf("the group has %d shares and the interval %s\n%s", len(doc.Shares()), s.group.Interval, diff)
	}
}

func TestKeepTakesAClusterOutOfAFoldedBlock(t *testing.T) {
	s := &store{t: t, group: rules.Group{Name: "g"}, limits: rules.Limits{Rules: 3}}
	s.apply(foldable("eu", 1), foldable("us", 1))
	if _, err := s.try(keeping(foldable("eu", 1))); !errors.As(err, new(*rules.FullError)) {
		t.Fatalf("got %v, want a FullError", err)
	}

	s.limits = rules.Limits{}
	s.apply(keeping(foldable("eu", 1)))
	s.has("a", `1 * up{cluster="us"}`, `1 * up{cluster="eu"}`)
	if doc := rules.Read(s.group); len(doc.Foreign()) != 2 || len(doc.Shares()) != 1 {
		t.Errorf("got %v", s.group)
	}
}
