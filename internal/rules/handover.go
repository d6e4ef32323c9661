package rules

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A folded alert cannot take over the state of a cluster's own copy, which has the cluster
// among its labels. It has to wait out its for period anew. So when a stored copy folds, it runs
// beside the folded rule for that long. A comment in the copy says when it goes.

const (
	expiryPrefix = "\n# This copy is folded now, and goes at "
	// loadTime is how long a ruler may take to load a rule. Mimir polls that often by default.
	loadTime = 10 * time.Minute
)

// hasState reports whether it matters to a rule what its earlier evaluations found.
func (r Rule) hasState() bool { return r.For > 0 || r.KeepFiringFor > 0 }

// expiry gives the time at which a copy goes, or the zero time.
func (r Rule) expiry() time.Time {
	_, text, found := strings.Cut(r.Expr, expiryPrefix)
	if !found {
		return time.Time{}
	}
	t, _ := time.Parse(time.RFC3339, text) // A damaged time is set anew.
	return t
}

// expiring gives a copy that goes once a folded rule, stored by now, has caught up with it.
func (r Rule) expiring(now time.Time, s Settings) Rule {
	interval := time.Duration(cmp.Or(s.Interval, usualDelay))
	at := now.Add(loadTime + 2*interval + time.Duration(max(r.For, r.KeepFiringFor)))
	r.Expr += expiryPrefix + at.UTC().Format(time.RFC3339)
	return r
}

// retiring reports whether the rule is a copy that a folded rule is about to replace.
func (r Rule) retiring() bool { return !r.expiry().IsZero() }

// ExpectsFailure reports whether a rule's error only comes of its running beside a retiring copy.
// Both then record ALERTS_FOR_STATE, with different times. The alerts are sent all the same.
func (d Document) ExpectsFailure(r Rule, message string) bool {
	return strings.Contains(message, "duplicate") && strings.Contains(message, "timestamp") &&
		slices.ContainsFunc(d.owned.Shares, func(s Share) bool {
			return slices.ContainsFunc(s.Content.Body.Rules, func(o Rule) bool {
				return o.Alert == r.Alert && o.retiring()
			})
		})
}

// sameWork reports whether two rules differ in layout and comments only.
func (r Rule) sameWork(o Rule) bool { return r.sameFields(o) && SameExpr(r.Expr, o.Expr) }

// same is sameWork for rules that also go at the same time.
func (r Rule) same(o Rule) bool { return r.sameWork(o) && r.expiry().Equal(o.expiry()) }
