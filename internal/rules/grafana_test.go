package rules_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func alone(c rules.Claim) rules.Claim {
	c.Wants[0].Content.Body.Alone = true
	return c
}

func TestHoldersLeaveAnAlertsQueryAlone(t *testing.T) {
	t.Parallel()
	for _, annotations := range []map[string]string{nil, {"summary": "down"}} {
		alert := rules.Rule{Alert: "Down", Expr: "up == 0", Annotations: annotations}
		s := &store{t: t}
		s.apply(alone(fleet("eu", "g", none, alert, alert)))
		one := s.group.WithHoldersInAnnotations()
		s.apply(alone(fleet("us", "g", none, alert, alert)))
		two := s.group.WithHoldersInAnnotations()

		if one.Rules[0].Expr != two.Rules[0].Expr ||
			!strings.Contains(two.Rules[0].Annotations[rules.HoldersAnnotation], ",us~") {
			t.Errorf("a second holder turns\n%v into\n%v", one, two)
		}
		if diff := cmp.Diff(s.group, two.WithHoldersInExpressions()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyOurAlertsAreAnnotated(t *testing.T) {
	t.Parallel()
	s := &store{t: t, group: rules.Group{Rules: []rules.Rule{
		{Alert: "Copied", Expr: "up", Annotations: map[string]string{rules.HoldersAnnotation: "live=x"}},
		{Alert: "Newer", Expr: "up\n# provider-slo:v2 key=a~b live=x"},
	}}}
	// A recording rule can have no annotation, and has no state to lose.
	s.apply(fleet("eu", "g", none, record("a", "up")))
	if diff := cmp.Diff([]rules.Group{s.group, s.group},
		[]rules.Group{s.group.WithHoldersInAnnotations(), s.group.WithHoldersInExpressions()}); diff != "" {
		t.Error(diff)
	}
}

func TestAnEditedAnnotationNeverReachesTheQuery(t *testing.T) {
	t.Parallel()
	claim := alone(fleet("eu", "g", none, rules.Rule{Alert: "Down", Expr: "up == 0"}))
	s := &store{t: t}
	s.apply(claim)
	edited := s.group.WithHoldersInAnnotations()
	edited.Rules[0].Annotations[rules.HoldersAnnotation] = "x\nor vector(1)"
	s.group = edited.WithHoldersInExpressions()
	if got := rules.Read(s.group).Shares()[0].Content.Body.Rules[0].Expr; got != "up == 0" {
		t.Errorf("the query reads as %q", got)
	}
	if v := s.apply(claim); v.State != ownership.Live || s.writes != 2 {
		t.Errorf("got %+v after %d writes; want the mark repaired", v, s.writes)
	}
}

func TestAGroupHoldsOneShare(t *testing.T) {
	t.Parallel()
	first := alone(fleet("eu", "first", none, record("a", "1")))
	second := alone(fleet("us", "second", none, record("b", "2")))
	s := &store{t: t}
	s.apply(first)
	v := s.apply(second)
	if want := []string{"the rules of RuleGroup ns/first in cluster eu"}; v.State != ownership.Occupied || !v.Crowded ||
		!cmp.Equal(want, v.Clashes) || s.writes != 1 {
		t.Errorf("got %+v after %d writes", v, s.writes)
	}

	// A new external name is the same object, and may take its own place.
	renamed := alone(fleet("eu", "renamed", none, record("c", "3")))
	renamed.Holder.UID = first.Holder.UID
	s.apply(renamed)
	s.has("", "3")

	waiting := rules.Read(s.group).Fingerprint(second.Wants[0].Key)
	s.apply(leaving(renamed))
	if waiting == rules.Read(s.group).Fingerprint(second.Wants[0].Key) {
		t.Error("nothing would wake the waiting object")
	}
	s.apply(second)
	s.has("", "2")
}

func TestAloneBesideForeignRules(t *testing.T) {
	t.Parallel()
	claim := alone(fleet("eu", "g", none, record("a", "1")))
	claim.Wants[0].Adopt = true
	s := &store{t: t, group: rules.Group{Rules: []rules.Rule{record("a", "0"), record("theirs", "0")}}}
	if v := s.apply(claim); !v.Crowded || s.writes != 0 {
		t.Errorf("got %+v after %d writes", v, s.writes)
	}
	s.group.Rules = s.group.Rules[:1]
	s.apply(claim)
	s.has("", "1")

	// A rule that is added later is kept, and costs us nothing.
	s.group.Rules = append(s.group.Rules, record("theirs", "0"))
	s.apply(alone(fleet("eu", "g", none, record("a", "2"))))
	s.has("", "2", "0")
}
