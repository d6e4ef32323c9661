package tenancy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/slo"
)

// confineSpec checks what a spec has that its rules would not show, and gives the object
// to make the rules from. An SLO's indicator is confined beforehand, so that an error
// names its field, and so that kubectl slo why asks for the series that the rules read.
func (s Series) confineSpec(object desired.Object) (desired.Object, error) {
	if g, ok := object.(*v1alpha1.RuleGroup); ok && len(g.ForProvider.SourceTenants) > 0 {
		return nil, errSourceTenants(inSpec("sourceTenants"))
	}
	o, ok := object.(*v1alpha1.ServiceLevelObjective)
	if !ok {
		return object, nil
	}
	if i := slices.Index(o.ForProvider.GroupBy, Label); i >= 0 {
		return nil, outOfBounds(inSpec(desired.Indexed("groupBy", i)),
			"is %s, but a team's alerts all carry its own; remove it", Label)
	}
	if len(s.matchers) == 0 || o.ForProvider.Indicator == nil {
		return o, nil
	}
	o = o.DeepCopy()
	in, fields := o.ForProvider.Indicator, map[string]*string{}
	if r := in.Ratio; r != nil {
		fields["ratio.errors"], fields["ratio.good"], fields["ratio.total"] = &r.Errors, &r.Good, &r.Total
	}
	if in.Latency != nil {
		fields["latency.histogram"] = &in.Latency.Histogram
	}
	if in.Probe != nil {
		fields["probe.success"] = &in.Probe.Success
	}
	if q := in.Query; q != nil {
		fields["query.errors"], fields["query.good"], fields["query.total"] = &q.Errors, &q.Good, &q.Total
		fields["query.errorRatio"] = &q.ErrorRatio
	}
	if in.TimeSlice != nil {
		fields["timeSlice.query"] = &in.TimeSlice.Query
	}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if err := s.confineIndicator(fields[field]); err != nil {
			return nil, problem.Within(inSpec("indicator."+field), err)
		}
	}
	return o, nil
}

// confineIndicator rewrites one field of an indicator, in which {{.window}} may stand for
// a range. What does not parse is left for the SLO's own checks to refuse.
func (s Series) confineIndicator(text *string) error {
	expr, invalid := slo.ParseTemplate(*text)
	if invalid != nil {
		return nil //nolint:nilerr // See above.
	}
	if changed, err := s.confineTree(expr); err != nil || !changed {
		return err
	}
	*text = expr.String()
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		var window model.Duration
		switch n := n.(type) {
		case *parser.MatrixSelector:
			window = model.Duration(n.Range)
		case *parser.SubqueryExpr:
			window = model.Duration(n.Range)
		}
		if slo.IsWindow(time.Duration(window)) {
			*text = strings.ReplaceAll(*text, window.String(), "{{.window}}")
		}
		return nil
	})
	return nil
}
