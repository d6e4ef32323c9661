package rulesync

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend/rulestore"
	"github.com/provider-slo/provider-slo/internal/controller/reconciler"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// report sets the status from the places, and watches them.
func (e *external[T, D]) report(o T) {
	e.remember(o)
	ready, upToDate := judge(e.wanted)
	e.Report(o, ready, upToDate)

	docs := map[rules.Address]rules.Document{}
	var addresses []rules.Address
	for _, p := range e.wanted {
		addresses = append(addresses, p.addr)
		docs[p.addr] = p.doc
	}
	e.show(o, addresses, docs)
}

// observeImport reports on an object that only observes.
func (e *external[T, D]) observeImport(ctx context.Context, o T) (bool, error) {
	docs := map[rules.Address]rules.Document{}
	var addresses []rules.Address
	var err error
	if a := e.loc.Address; a.Group != "" {
		addresses = append(addresses, a)
		docs[a], err = e.read(ctx, o, a)
	} else {
		err = e.tenant.Survey(ctx, reconciler.Asked(o))
	}
	if err != nil {
		return false, err
	}
	found := e.kind.Present(e.loc, e.show(o, addresses, docs))
	reconciler.SetImported(o, found, "the ruler has nothing of this name at this address; correct the external name, group or namespace, or allow Create")
	return found, nil
}

// A picture is all that an object shows of the ruler, or acts on.
type picture[D any] struct {
	Fingerprints []string
	Present      bool
	Holders      []string
	Room         *v1alpha1.Room
	Details      D
	// Evaluating has no Type for an object without rules.
	Evaluating xpv2.Condition
}

// show puts the ruler's side in the status, and has the object woken when any
// of it changes. docs are the groups that its conditions were judged on.
func (e *external[T, D]) show(o T, addresses []rules.Address, docs map[rules.Address]rules.Document) rulestore.View {
	// The watch outlives this reconcile, so it must not keep the object or e.
	kind, loc, imports := e.kind, e.loc, desired.Imports(o)
	before := o.GetCondition(v1alpha1.TypeEvaluating)
	current := before.ObservedGeneration == o.GetGeneration() && before.Status != corev1.ConditionUnknown
	paint := func(v rulestore.View, shown D) picture[D] {
		p := picture[D]{Details: kind.Measure(loc, v, shown), Present: imports && kind.Present(loc, v)}
		for _, a := range addresses {
			doc, known := v.Groups[a]
			p.Fingerprints = append(p.Fingerprints, fmt.Sprint(known, doc.Fingerprint(loc.Key)))
			p.Holders = append(p.Holders, doc.Holders(loc.Key)...)
		}
		p.Holders = slices.Compact(slices.Sorted(slices.Values(p.Holders)))
		if v.GroupsLeft != nil || v.RulesLeft != nil {
			p.Room = &v1alpha1.Room{Groups: v.GroupsLeft, Rules: v.RulesLeft}
		}
		switch {
		case len(addresses) == 0 || imports:
		case !v.Polled && current:
			// A restart, or a new connection, is no news about the rules.
			p.Evaluating = reconciler.Condition(before.Type, before.Status, before.Reason, before.Message)
		default:
			p.Evaluating = evaluating(v, addresses, loc, kind.HasData)
		}
		return p
	}

	watch := rulestore.Watch{Addresses: addresses, Wake: e.Wake}
	if kind.HasData != nil {
		watch.SLO = loc.Key.Name
	}
	view := e.tenant.View(addresses, watch.SLO)
	view.Groups = docs
	now := paint(view, *kind.Details(o))

	status := o.Observed()
	status.Namespace, status.Group = loc.Address.Namespace, loc.Address.Group
	status.Holders, status.Room, *kind.Details(o) = now.Holders, now.Room, now.Details
	if now.Evaluating.Type != "" || o.GetCondition(v1alpha1.TypeEvaluating).Reason != "" {
		reconciler.Set(o, orIdle(now.Evaluating))
	}

	watch.Seen = now.String()
	watch.Sight = func(v rulestore.View) string { return paint(v, now.Details).String() }
	e.tenant.Watch(string(o.GetUID()), watch)
	return view
}

// orIdle replaces the Evaluating condition of an object that has lost its rules.
func orIdle(c xpv2.Condition) xpv2.Condition {
	if c.Type == "" {
		return reconciler.Condition(v1alpha1.TypeEvaluating, corev1.ConditionUnknown, v1alpha1.ReasonNotLoaded, "this object has no rules of its own")
	}
	return c
}

func (p picture[D]) String() string {
	text, err := json.Marshal(p)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// watchForRecovery has the object woken once a group can be read again, so that
// it does not sit out its back-off.
func (e *external[T, D]) watchForRecovery(o T, a rules.Address) {
	e.tenant.Watch(string(o.GetUID()), rulestore.Watch{
		Addresses: []rules.Address{a}, Wake: e.Wake, Seen: "0",
		Sight: func(v rulestore.View) string { return fmt.Sprint(len(v.Groups)) },
	})
}
