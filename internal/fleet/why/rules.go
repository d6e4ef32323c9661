package why

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/decide"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/observed"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// number gives a query's one value, if it has one.
func (q *inquiry) number(ctx context.Context, expr string) (v float64, found bool, err error) {
	vector, err := q.query(ctx, expr, q.At)
	if err != nil || len(vector) == 0 {
		return 0, false, err
	}
	return float64(vector[0].Value), true, nil
}

func (q *inquiry) data(ctx context.Context) Link {
	n, found, err := q.number(ctx, "count("+q.anatomy.Data+")")
	switch {
	case err != nil:
		return q.unreadable(err)
	case found:
		return link(OK, "", "%v series of %s", n, q.anatomy.Data)
	}
	return link(Broken, "NoData", "%s has no series; %s", q.anatomy.Data, q.emptyMatcher(ctx))
}

// emptyMatcher looks for the one matcher that leaves a selector without series.
func (q *inquiry) emptyMatcher(ctx context.Context) string {
	const otherwise = "check the metric's name, and that the service is scraped"
	expr, err := rules.PromQL.ParseExpr(q.anatomy.Data)
	if err != nil {
		return otherwise
	}
	for _, s := range rules.Selectors(expr) {
		if _, found, err := q.number(ctx, "count("+s.String()+")"); found || err != nil {
			continue
		}
		for i, m := range s.LabelMatchers {
			loose := *s
			loose.LabelMatchers = slices.Delete(slices.Clone(s.LabelMatchers), i, i+1)
			if m.Name == model.MetricNameLabel {
				continue
			}
			switch _, found, _ := q.number(ctx, "count("+loose.String()+")"); {
			case found && m.Name == q.loc.Cluster.Label && desired.RulerCapabilities(q.Config.Spec).LocalSeries:
				return fmt.Sprintf("there are some without %s; Prometheus's own series lack its external labels, "+
					`so set spec.cluster.label to "" in the provider config`, m)
			case found:
				return fmt.Sprintf("there are some without %s, so check that label", m)
			}
		}
	}
	return otherwise
}

func (q *inquiry) rule(ctx context.Context) Link {
	if q.Past {
		return q.pastRule(ctx)
	}
	var l Link
	for _, part := range q.parts {
		if l = q.group(ctx, part); l.Status != OK {
			break
		}
	}
	return l
}

// group checks that the ruler has one of the SLO's groups, and runs it.
func (q *inquiry) group(ctx context.Context, part desired.Part) Link {
	a, g, err := q.ownPart(ctx, part.Address)
	if err != nil {
		return q.unreadable(err)
	}
	var group observed.Group
	group.Document = rules.Read(g)
	share, stored := group.Document.Share(q.loc.Key)
	if !stored || share.Content.Body.IsPlaceholder() {
		ready := q.SLO.GetCondition(xpv2.TypeReady)
		if ready.Message == "" {
			ready.Message = "check that the provider runs, and that the object is not paused"
		}
		return link(Broken, "RuleNotLoaded", "the rules are not in %s; %s", a, ready.Message)
	}
	loaded, err := q.ruler.Loaded(ctx)
	warning, warned := errors.AsType[*backend.WarningError](err)
	if err != nil && !warned {
		return q.unreadable(err)
	}
	group.Loaded = loaded[a]
	if hindrance := decide.Hindrance(a, group, q.loc.Key, q.labels != nil); hindrance != "" {
		return link(Broken, "GroupSettings", "%s", hindrance)
	}
	h := group.Health(q.loc.Key)
	if !h.Loaded && h.AlertsLoaded && q.ruler.Capabilities().RecordingHealthOptional {
		// A fresh series shows that the recording rules run.
		if _, h.Loaded, err = q.number(ctx, "count("+q.anatomy.Objective+")"); err != nil {
			return q.unreadable(err)
		}
	}
	var cause string
	if inspector, ok := q.ruler.(backend.Inspector); ok && !h.Loaded {
		cause = inspector.Inspect(ctx, loaded).IfNotLoaded[a.Namespace]
	}
	switch {
	case h.Failing != "":
		return link(Broken, "RuleFailing", "the rule %s in %s fails: %s", h.Failing, a, h.Error)
	case !h.Loaded && warned:
		return link(Broken, "RuleNotLoaded", "%s is stored, but %v", a, warning)
	case cause != "":
		return link(Broken, "RuleNotLoaded", "%s is stored, but the server has not evaluated it; %s", a, cause)
	case !h.Loaded:
		return link(Broken, "RuleNotLoaded",
			"%s is stored, but the ruler has not evaluated it; that takes one sync and one interval, so look in "+
				"the ruler's log if it lasts", a)
	case share.Mark.Live != part.Want.Digest:
		return link(OK, "", "%s runs, but not this object's version, which the links below assume: %s", a,
			q.SLO.GetCondition(xpv2.TypeUpToDate).Message)
	}
	return link(OK, "", "%s runs without error", a)
}

// ownPart reads the part of a group that has the SLO's rules, or else the group itself.
func (q *inquiry) ownPart(ctx context.Context, group rules.Address) (rules.Address, rules.Group, error) {
	for _, name := range q.SLO.AtProvider.Groups {
		a := rules.Address{Namespace: group.Namespace, Group: name}
		if base, _ := a.Continues(); base == group {
			g, err := q.ruler.Read(ctx, a)
			return a, g, err
		}
	}
	g, err := q.ruler.Read(ctx, group)
	return group, g, err
}

// pastRule checks that the rules ran at a past time. It looks for the objective's series,
// which is recorded whenever they run.
func (q *inquiry) pastRule(ctx context.Context) Link {
	switch _, ran, err := q.number(ctx, "count("+q.anatomy.Objective+")"); {
	case err != nil:
		return q.unreadable(err)
	case ran:
		return link(OK, "", "the rules were recording")
	case q.At.Before(q.SLO.CreationTimestamp.Time):
		return link(Broken, "RuleNotLoaded", "the rules were not running; the object was created later, at %s",
			q.SLO.CreationTimestamp.UTC().Format(time.RFC3339))
	}
	return link(Broken, "RuleNotLoaded", "the rules recorded nothing then, so they were not loaded, or were failing")
}

// compare gives a link that is OK if one of the conditions holds.
func (q *inquiry) compare(ctx context.Context, conditions []slo.Condition) Link {
	var below []string
	for _, c := range conditions {
		// With groupBy, both rates must be of one group: the one nearest to a page.
		nearest := fmt.Sprintf("topk(1, (%s) >= 0 and (%s) > %v) or on () topk(1, (%[1]s) >= 0)", c.LongRate,
			c.ShortRate, c.Factor)
		long, found, err := q.number(ctx, nearest)
		if err != nil {
			return q.unreadable(err)
		}
		short, _, err := q.number(ctx, fmt.Sprintf("((%s) >= 0) and (%s)", c.ShortRate, nearest))
		if err != nil {
			return q.unreadable(err)
		}
		text := fmt.Sprintf("%.1f over %s and %.1f over %s, where a page needs %.3g over both", long,
			model.Duration(c.Long), short, model.Duration(c.Short), c.Factor)
		switch {
		case !found:
		case long <= c.Factor || short <= c.Factor:
			below = append(below, text)
		case c.Errors == "":
			return link(OK, "", "%s", text)
		default:
			failed, _, err := q.number(ctx, fmt.Sprintf("(%s) and (%s)", c.Errors, nearest))
			if err != nil {
				return q.unreadable(err)
			}
			least := q.SLO.ForProvider.Alerting.MinErrors
			if failed > float64(least)-0.5 {
				return link(OK, "", "%s", text)
			}
			below = append(below, fmt.Sprintf("%s, but only %.0f errors, where minErrors is %d", text, failed, least))
		}
	}
	if len(below) == 0 {
		return link(Quiet, "NoTraffic", "no events are on record, so there is no burn rate")
	}
	return link(Quiet, "BelowThreshold", "the burn rate is %s", strings.Join(below, "; and "))
}

func (q *inquiry) alert(ctx context.Context, due bool) Link {
	if desired.RulerCapabilities(q.Config.Spec).NoAlertsSeries {
		return link(Unknown, "", "Grafana records no ALERTS series; see the rule's state history there")
	}
	matchers := []string{`alertstate="firing"`, DrillLabel + `!="true"`}
	for _, name := range slices.Sorted(maps.Keys(q.labels)) {
		matchers = append(matchers, labels.MustNewMatcher(labels.MatchEqual, name, q.labels[name]).String())
	}
	firing, err := q.ruler.Query(ctx, "ALERTS{"+strings.Join(matchers, ",")+"}", q.At)
	switch {
	case err != nil:
		return q.unreadable(err)
	case len(firing) == 0 && due:
		return link(Broken, "NotFiring", "the burn rate is high enough, but no %s with the page's labels fires; "+
			"it does at the next evaluation, unless that fails", q.labels[model.AlertNameLabel])
	case len(firing) == 0:
		return link(Quiet, "NotFiring", "it does not fire; the links below are for a page that did")
	}
	slices.SortFunc(firing, func(a, b *model.Sample) int {
		return strings.Compare(a.Metric.String(), b.Metric.String())
	})
	q.fired = true
	for name, value := range firing[0].Metric {
		if name != model.MetricNameLabel && name != "alertstate" {
			q.labels[string(name)] = string(value)
		}
	}
	if len(firing) > 1 {
		return link(OK, "", "%d fire; the links below follow %s", len(firing), labels.FromMap(q.labels))
	}
	return link(OK, "", "it fires as %s", labels.FromMap(q.labels))
}
