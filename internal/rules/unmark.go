package rules

import "slices"

// unmark lets a holder leave, and keeps as foreign rules what only it held.
func (d Document) unmark(c Claim, limits Limits) (Plan, error) {
	stored := Read(d.Group())
	g := stored.group
	g.Rules = slices.Clone(g.Rules)
	c.Keep = false

	left, err := stored.Apply(c, limits)
	if err != nil {
		return Plan{}, err
	}
	_, remaining := fold(left.Document.owned.Shares)
	var copies []Rule
	for _, s := range stored.owned.Shares {
		if _, stays := left.Document.Share(s.Key); stays {
			continue
		}
		for i, f := range s.Content.Body.folds {
			if len(f.clusters) > 1 {
				copies = append(copies, s.Content.Body.ruleFor(i, []string{s.Key.Cluster}))
			}
		}
		if remaining[idOf(s)] != nil {
			// Other clusters keep the folded block, so this one needs rules of its own.
			copies = append(copies, s.Content.Body.For([]string{s.Key.Cluster}).Rules...)
			continue
		}
		// Staying in their places keeps the alerts' state.
		for i, id := range stored.slots {
			if id == idOf(s) || usesAlone(s, id) {
				g.Rules[i].Expr = readMark(g.Rules[i].Expr).expr
			}
		}
	}

	rest, err := Read(g).Apply(c, limits)
	if err != nil || !left.Changed {
		return Plan{Document: d}, err
	}
	g = rest.Document.Group()
	if g.Rules = append(g.Rules, copies...); len(copies) > 0 && limits.Rules > 0 && len(g.Rules) > limits.Rules {
		return Plan{}, &FullError{Rules: len(g.Rules), Limit: limits.Rules}
	}
	return Plan{Document: Read(g), Changed: true}, nil
}

// usesAlone reports whether the block is one of the share's folded rules that no other cluster has.
func usesAlone(s Share, id blockID) bool {
	kind, rule := id.ruleID()
	return family{kind, id.key.Name} == familyOf(s.Key) &&
		slices.ContainsFunc(s.Content.Body.folds, func(f ruleFold) bool { return f.id == rule && len(f.clusters) == 1 })
}

// Unmarked returns the group without the marks that we can read.
func (g Group) Unmarked() Group {
	g.Rules = slices.Clone(g.Rules)
	for i, r := range g.Rules {
		if m := readMark(r.Expr); m.marked {
			g.Rules[i].Expr = m.expr
		}
	}
	return g
}
