package routing

// A Result is where one claim stands.
type Result struct {
	Verdict Verdict
	// Changed reports whether the claim needs a write.
	Changed bool
}

// Decide is Apply for a caller that does not need the new document.
func (d Document) Decide(c Claim, first ...Claim) Result {
	if d.config.Root == nil {
		plan := d.Apply(c, first...)
		return Result{plan.Verdict, plan.Changed}
	}
	result := d.begin(c)
	if !result.branchesOnly && len(result.Document.owned.Shares) < len(d.owned.Shares) {
		result.Plan = d.finish(result)
	}
	return Result{result.Verdict, result.Changed}
}

// ApplyAll gives the same document as one Apply after another. For claims on
// branches it rebuilds the tree only once.
func (d Document) ApplyAll(claims []Claim, first ...Claim) (Document, []Result) {
	results := make([]Result, len(claims))
	outdated := false
	for i, c := range claims {
		if d.config.Root != nil {
			if result := d.begin(c); !result.Changed || result.branchesOnly {
				d, outdated = result.Document, outdated || result.Changed
				results[i] = Result{result.Verdict, result.Changed}
				continue
			}
		}
		if outdated {
			d, outdated = d.render(d.owned), false
		}
		plan := d.Apply(c, first...)
		d, results[i] = plan.Document, Result{plan.Verdict, plan.Changed}
	}
	if outdated {
		d = d.render(d.owned)
	}
	return d, results
}

// NeedsRootFirst reports whether the claim is for content outside the tree that
// cannot be written yet. An Alertmanager's configuration needs a root, and a
// root needs its receiver, so both must go in with the same write.
func (d Document) NeedsRootFirst(c Claim) bool {
	return d.config.Root == nil && d.config.Dialect == Alertmanager && len(c.Wants) > 0 && !c.WantsRoute()
}
