package decide_test

import (
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// Unless the status has the new group before the write, a deletion that comes next leaves the rules behind.
func TestANewGroupIsSavedWhileAnOldOneIsForgotten(t *testing.T) {
	old, next := rules.Address{Namespace: "n", Group: "old"}, rules.Address{Namespace: "n", Group: "new"}
	now := time.Now()
	o := &v1alpha1.RuleGroup{}
	o.SetManagementPolicies([]xpv2.ManagementAction{xpv2.ManagementActionAll})
	o.AtProvider.Placements = []v1alpha1.Placement{{Namespace: old.Namespace, Group: old.Group}}
	want := rules.NewWant(desired.NamespacedKey(o), rules.Block{Rules: []rules.Rule{{Record: "a", Expr: "1"}}}, false)
	empty := observed.Group{Read: observed.Read[rules.Document]{Began: now}}

	out := decide.Object(o, decide.Input{
		Now: now, Config: &v1alpha1.ProviderConfigSpec{},
		Wanted:     &desired.Wanted{Parts: []desired.Part{{Address: next, Want: want}}},
		Ruler:      observed.Ruler{Groups: map[rules.Address]observed.Group{old: empty, next: empty}},
		Departures: decide.Departures{old.String(): now.Add(-time.Minute)},
	})
	if len(out.GroupWrites) != 1 || !out.SaveFirst {
		t.Errorf("got the writes %v, and SaveFirst %v", out.GroupWrites, out.SaveFirst)
	}
}
