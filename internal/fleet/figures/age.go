package figures

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// Age says how long ago the ruler last recorded the copy's budget, by the backend's clock. The
// other figures do not show that: a query finds the last sample for minutes after a ruler stops.
func (s SLO) Age(ctx context.Context) (time.Duration, error) {
	matchers := labels.MustNewMatcher(labels.MatchEqual, rules.SLOLabel, s.Name).String()
	if s.Cluster != "" {
		matchers += "," + labels.MustNewMatcher(labels.MatchEqual, s.source.label, s.Cluster).String()
	}
	query := fmt.Sprintf("time() - max(timestamp(%s{%s}))", slo.BudgetSeries, matchers)
	age, err := s.source.querier.Query(ctx, query, time.Time{})
	switch {
	case err != nil:
		return 0, fmt.Errorf("cannot read the age of its budget: %w", err)
	case len(age) == 0:
		return 0, fmt.Errorf("%s no longer has its budget", s.Backend)
	}
	return time.Duration(float64(age[0].Value) * float64(time.Second)), nil
}
