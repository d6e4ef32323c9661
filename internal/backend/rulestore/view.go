package rulestore

import (
	"slices"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/backend/mimir"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// A View is what a Tenant knows that concerns one object. It costs no request.
type View struct {
	// Groups lacks those whose last read failed.
	Groups map[rules.Address]rules.Document
	// Polled is false until a poll has asked for the health of these groups.
	Polled bool
	// HealthErr is why the health of rules is not known.
	HealthErr error
	// Queried is false if the SLO's figures are not known; else they are Samples.
	Queried bool
	Samples model.Vector
	// GroupsLeft and RulesLeft are nil where there is no known limit.
	GroupsLeft *int
	RulesLeft  *int

	loaded map[rules.Address][]mimir.LoadedRule
	tenant *Tenant
}

// View gives what is known of some groups, and of one SLO's figures.
func (t *Tenant) View(addresses []rules.Address, slo string) View {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.survey
	v := View{
		Groups: make(map[rules.Address]rules.Document, len(addresses)),
		Polled: s.loaded != nil && (slo == "" || s.asked), HealthErr: s.loadedErr,
		Queried: s.samples != nil, Samples: s.samples[slo],
		loaded: s.loaded, tenant: t,
	}
	if limit := lower(t.opts.Limits.Groups, t.learnt.groups.limit); limit > 0 && s.names != nil {
		v.GroupsLeft = new(max(limit-1-len(s.names), 0))
	}
	for _, a := range addresses {
		_, covered := s.loaded[a]
		v.Polled = v.Polled && covered
		e, ok := t.groups[a]
		if !ok {
			continue
		}
		v.Groups[a] = e.doc
		limit := lower(t.opts.Limits.Rules, t.learnt.rules[a.Namespace].limit)
		if left := max(limit-len(e.doc.Stored().Rules), 0); limit > 0 && (v.RulesLeft == nil || left < *v.RulesLeft) {
			v.RulesLeft = &left
		}
	}
	return v
}

// Names applies pick to the address of every group in the tenant, and lists
// the names that it accepts. ok is false until the tenant has been listed.
func (v View) Names(pick func(rules.Address) (string, bool)) (names []string, ok bool) {
	v.tenant.mu.Lock()
	defer v.tenant.mu.Unlock()
	for a := range v.tenant.survey.names {
		if name, wanted := pick(a); wanted {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, v.tenant.survey.names != nil
}

// Health is how one share's rules are running.
type Health struct {
	// Loaded is false until the ruler has evaluated the rules as they are stored.
	Loaded bool
	// Failing is the first rule whose last evaluation failed, and Error is why.
	Failing string
	Error   string
}

// Health matches a share's stored rules with those that the ruler runs.
func (v View) Health(a rules.Address, k ownership.Key) Health {
	share, ok := v.Groups[a].Share(k)
	if !ok {
		return Health{}
	}
	return HealthOf(share, v.loaded[a])
}

// HealthOf matches a share's rules with those that the ruler runs in its group.
func HealthOf(share rules.Share, loaded []mimir.LoadedRule) Health {
	h := Health{Loaded: true}
	for _, r := range share.Content.Body.Rules {
		i := slices.IndexFunc(loaded, func(l mimir.LoadedRule) bool {
			slo, own := r.Labels[rules.SLOLabel]
			return l.Name == r.Name() && (!own || l.Labels.SLO == slo) && rules.SameExpr(l.Query, r.Expr)
		})
		switch {
		case i >= 0 && loaded[i].Health == "err":
			return Health{Loaded: true, Failing: r.Name(), Error: loaded[i].LastError}
		case i < 0 || loaded[i].Health != "ok":
			h.Loaded = false
		}
	}
	return h
}
