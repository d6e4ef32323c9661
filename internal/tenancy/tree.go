package tenancy

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

func (t Team) wantInTree(
	ctx context.Context, want WantFunc, o desired.Object, in desired.Input,
) (desired.Wanted, error) {
	w, err := want(ctx, o, in)
	if err != nil {
		return w, err
	}
	for i, wanted := range w.Claim.Wants {
		switch body := wanted.Content.Body; wanted.Key.Kind {
		case routing.BranchKind:
			var r routing.Route
			r, err = t.confineRoute(*body.Route)
			w.Claim.Wants[i] = routing.WantBranch(wanted.Key.Name, wanted.Key.Cluster, r, body.Priority)
		case routing.ReceiverKind:
			if in.Backend == v1alpha1.BackendAlertmanager {
				var r routing.Receiver
				r, err = withoutGlobalSecrets(*body.Receiver)
				w.Claim.Wants[i] = routing.WantReceiver(r)
			}
		case routing.InhibitionKind:
			var rule routing.Inhibition
			rule, err = t.confineInhibition(*body.Inhibition)
			w.Claim.Wants[i] = routing.WantInhibition(rule)
		case routing.TemplateKind:
			err = keepsBuiltIns(*body.Template)
		case routing.TimingKind:
		default:
			// That is the root, and any content that has no bounds of its own above.
			return w, outOfBounds("metadata.namespace", "is %q, a team's, and a team cannot hold a %s; "+
				"create it in a trusted namespace", t.Name, o.KindName())
		}
		if wanted.Adopt {
			return w, errAdopt()
		}
		if err != nil {
			return w, problem.Within(desired.ForProvider, err)
		}
	}
	return w, nil
}

// confineRoute makes a branch match only the team's alerts. The routes under it see no others.
func (t Team) confineRoute(r routing.Route) (_ routing.Route, err error) {
	own := routing.Matcher{Name: Label, Op: "=", Value: t.Name}
	r.Walk(func(node routing.Route) {
		for _, m := range node.Matchers {
			if m.Name == own.Name && m.Op == own.Op && m != own {
				err = outOfBounds("route", "has the matcher %s, but a team's routes match only %s; remove it", m, own)
			}
		}
	})
	r.Matchers = append(slices.Clone(r.Matchers), own)
	return r, err
}

// confineInhibition makes both sides of a rule match only the team's alerts.
func (t Team) confineInhibition(rule routing.Inhibition) (_ routing.Inhibition, err error) {
	own := routing.Matcher{Name: Label, Op: "=", Value: t.Name}
	confine := func(field string, matchers []routing.Matcher) []routing.Matcher {
		for _, m := range matchers {
			if m.Name == own.Name && m.Op == own.Op && m != own {
				err = outOfBounds(field, "has %s, but a team's inhibit rules match only %s; remove it", m, own)
			}
		}
		return append(slices.Clone(matchers), own)
	}
	rule.Source, rule.Target = confine("sourceMatchers", rule.Source), confine("targetMatchers", rule.Target)
	return rule, err
}

// keepsBuiltIns refuses a template that would change the default text of everybody's notifications.
func keepsBuiltIns(t routing.Template) error {
	for _, name := range slices.Sorted(maps.Keys(t.Definitions())) {
		if routing.IsBuiltIn(name) {
			return outOfBounds("template", "defines %q, a name that is kept for the backend's own templates, and a "+
				"team cannot redefine those; give it another name, and call that in the ContactPoint", name)
		}
	}
	return nil
}

// CheckNames refuses a claim that would use or take what is another's. Only the backend's
// marks say whose a receiver or a timing is.
func (t Team) CheckNames(doc routing.Document, c routing.Claim) (err error) {
	if len(c.Wants) == 0 {
		return nil
	}
	if !c.WantsRoute() {
		return cmp.Or(t.checkTakeover(doc, c), t.checkDefinitions(doc, c))
	}
	c.Wants[0].Content.Body.Route.Walk(func(r routing.Route) {
		// A route waits for a receiver of its own namespace until that object holds it.
		if _, local := c.Through[routing.ReceiverName(r.Receiver)]; err == nil && r.Receiver != "" && !local {
			err = t.checkReceiver(doc, r.Receiver)
		}
	})
	return err
}

// checkTakeover keeps a team from a receiver or timing whose object has gone, while other
// owners' routes still use it. The team would get their alerts, or could mute them.
func (t Team) checkTakeover(doc routing.Document, c routing.Claim) error {
	w := c.Wants[0]
	share, marked := doc.Share(w.Key)
	if !marked || len(share.Mark.Holders) > 0 || c.Past[w.Key.String()] != "" ||
		!doc.NeededOutside(t.Name, w.Content.Names[0]) {
		return nil
	}
	return outOfBounds(desired.ExternalNameField, "is %q, which other owners' routes still use, and a team "+
		"cannot take that over; use another name, or have those routes changed", w.Key.Name)
}

// checkDefinitions keeps a team from writing the text of other owners' notifications, by
// defining a template that their contact points call and that nobody holds.
func (t Team) checkDefinitions(doc routing.Document, c routing.Claim) error {
	w := c.Wants[0]
	if w.Content.Body.Template == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(w.Content.Body.Template.Definitions())) {
		needed := routing.DefinitionName(name)
		held := slices.ContainsFunc(doc.Shares(), func(s routing.Share) bool {
			return len(s.Mark.Holders) > 0 && slices.Contains(s.Content.Names, needed)
		})
		// A file that has had the definition may put it back.
		if !held && c.Past[w.Key.String()] != w.Digest && doc.NeededOutside(t.Name, needed) {
			return outOfBounds(inSpec("template"), "defines %q, which other owners' contact points call, and a "+
				"team cannot take that over; give it another name", name)
		}
	}
	return nil
}

// checkReceiver refuses a receiver that is neither the team's own nor a trusted namespace's.
func (t Team) checkReceiver(doc routing.Document, name string) error {
	const fix = "but a team's routes use only its own or a trusted namespace's receivers; use such a ContactPoint"
	key := ownership.Key{Kind: routing.ReceiverKind, Name: name}
	share, _ := doc.Share(key)
	for _, e := range share.Mark.Holders {
		if owner := e.Object.Namespace; owner != t.Name && !slices.Contains(t.Trusted, owner) {
			return outOfBounds(inSpec("route"), "notifies %q, which is that of %s, %s", name, e.Object, fix)
		}
	}
	switch {
	case len(share.Mark.Holders) > 0, name == routing.GrafanaEmpty && doc.Config().Dialect == routing.Grafana:
		return nil
	case doc.Has(key):
		return outOfBounds(inSpec("route"), "notifies %q, which no object holds, %s", name, fix)
	}
	return problem.Missing(inSpec("route"),
		"notifies %q, which the backend does not have; create that ContactPoint", name)
}
