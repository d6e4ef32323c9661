package slo

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// The first release recorded only the two rates, and added up the whole window at each
// evaluation. An SLO that is upgraded from it goes on doing so, beside the new running
// totals, until those are one window old. See Spec.HasOlderRates.

// MayHaveOlderRates reports whether the first release's rates could be history of this SLO.
func (s Spec) MayHaveOlderRates() bool { return !s.ReadsOtherTenants && s.needsTotals() == "" }

// An Upgrade is what is known of an SLO's way from the first release's rules to ours.
type Upgrade struct {
	// Stored are the SLO's rules in the ruler, if any.
	Stored []rules.Rule
	// Until is the result of the last call to SumsRatesUntil.
	Until time.Time
	// HasBudget is set if the stored rules give a budget.
	HasBudget bool
}

// SumsRatesUntil gives the time before which the SLO's Spec needs HasOlderRates. It is
// zero for an SLO that never had the older rules, and once the final rules are stored.
func (u Upgrade) SumsRatesUntil(window time.Duration, now time.Time) time.Time {
	// The spare hour or two is for the ruler to load the rules. Whole hours change the status rarely.
	oneWindowOn := now.Add(window + 2*time.Hour).Truncate(time.Hour)
	totals := u.expression(TotalsSeries)
	wasRecorded := strings.Contains(u.expression(BudgetSeries), EventsSeries)
	hasPart := func(part string) bool {
		return strings.Contains(totals, strconv.Quote(PartLabel)+", "+strconv.Quote(part))
	}
	sumsRates := hasPart(savedPart) && hasPart(BudgetPart)
	switch {
	case totals == "" && wasRecorded && (window <= longestMonth || u.HasBudget):
		// A longer window may be more than the store allows in one query. It then has no
		// budget to keep, and adding it up would stop the totals from ever starting.
		return oneWindowOn
	case sumsRates && u.Until.IsZero():
		// Another cluster has upgraded these rules, or the status was lost.
		return oneWindowOn
	case sumsRates || now.Before(u.Until):
		return u.Until
	}
	return time.Time{}
}

func (u Upgrade) expression(series string) string {
	if i := slices.IndexFunc(u.Stored, func(r rules.Rule) bool { return r.Record == series }); i >= 0 {
		return u.Stored[i].Expr
	}
	return ""
}
