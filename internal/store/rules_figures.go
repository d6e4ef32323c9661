package store

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// maxQueryBytes bounds a query that names SLOs. It is sent in the URL, where escaping
// makes it longer, and gateways refuse more than 8 KiB by default.
const maxQueryBytes = 4 << 10

// maxQueries bounds the queries of one poll. Past it, one query for all SLOs costs less.
const maxQueries = 5

// queryFigures gives the watched SLOs' samples, by slo label. It asks for a cluster's own
// SLOs by the cluster's label, and for the others by name, so that the cost for one
// cluster does not grow with the fleet.
func (r *Rules) queryFigures(watches []*watch[rules.Address]) (map[string]model.Vector, error) {
	clusters, named := map[labels.Label]bool{}, map[string]bool{}
	for _, w := range watches {
		if w.SLO != "" && w.Cluster.Value != "" {
			clusters[w.Cluster] = true
		} else if w.SLO != "" {
			named[w.SLO] = true
		}
	}
	whole, err := rules.PromQL.ParseExpr(r.readingsQuery)
	if err != nil {
		return nil, fmt.Errorf("cannot parse the query for the SLOs' figures: %w", err)
	}
	selectors := rules.Selectors(whole)
	matchers := byName(named, (maxQueryBytes-len(r.readingsQuery))/max(len(selectors), 1))
	for c := range clusters {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, c.Name, c.Value))
	}
	if len(matchers) > maxQueries {
		matchers = []*labels.Matcher{labels.MustNewMatcher(labels.MatchNotEqual, rules.SLOLabel, "")}
	}

	// Each selector gets one more matcher, which is set anew for each query.
	added := &labels.Matcher{}
	for _, s := range selectors {
		s.LabelMatchers = append(s.LabelMatchers, added)
	}
	samples := map[string]model.Vector{}
	for _, m := range matchers {
		*added = *m
		vector, err := r.Backend.Query(r.ctx, whole.String(), time.Time{})
		if err != nil {
			return nil, err
		}
		for _, s := range vector {
			name := string(s.Metric[rules.SLOLabel])
			samples[name] = append(samples[name], s)
		}
	}
	return samples, nil
}

// byName gives matchers that together select the named SLOs. Each is about so many bytes long.
func byName(named map[string]bool, bytes int) (out []*labels.Matcher) {
	var patterns []string
	names := slices.Sorted(maps.Keys(named))
	for i, name := range names {
		patterns = append(patterns, regexp.QuoteMeta(name))
		if value := strings.Join(patterns, "|"); len(value) >= bytes || i == len(names)-1 {
			out, patterns = append(out, labels.MustNewMatcher(labels.MatchRegexp, rules.SLOLabel, value)), nil
		}
	}
	return out
}
