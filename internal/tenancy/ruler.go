package tenancy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

// sloSeries begins the name of each series that an SLO records.
const sloSeries = "slo:"

// sloPrefix begins each of the team's slo labels.
func (t Team) sloPrefix() string { return t.Name + "/" }

func (t Team) namespacePattern() string { return cmp.Or(t.RulerNamespace, "${namespace}") }

// rulerNamespace gives the team's ruler namespace in a cluster, or for "" in the fleet.
func (t Team) rulerNamespace(cluster string) string {
	return strings.NewReplacer("${namespace}", t.Name, "${cluster}", cmp.Or(cluster, "fleet")).
		Replace(t.namespacePattern())
}

// MayWrite reports whether the team's objects in a cluster may use a ruler namespace.
func (t Team) MayWrite(namespace, cluster string) bool {
	return namespace == t.rulerNamespace(cluster) || namespace == t.rulerNamespace("")
}

func (t Team) wantInRuler(
	ctx context.Context, want WantFunc, o desired.Object, in desired.Input,
) (desired.Wanted, error) {
	series, err := t.Series(desired.Fleet(in.Config).Label)
	if err != nil {
		return desired.Wanted{}, err
	}
	if o, err = series.confineSpec(o); err != nil {
		return desired.Wanted{}, err
	}
	newWant := rules.NewWant
	if in.Preview {
		newWant = rules.PreviewWant
	}
	cfg := *in.Config
	cfg.Ruler.DefaultNamespace = t.namespacePattern()
	// The digests are taken below, from the confined rules.
	in.Config, in.Preview = &cfg, true
	w, err := want(ctx, o, in)
	if err == nil {
		w.Location.Address.Namespace, err = t.namespaceFor(ctx, o, w.Location, in)
	}
	if err != nil {
		return w, err
	}
	if key := w.Location.Key; key.Kind == rules.SLOShare && !strings.HasPrefix(key.Name, t.sloPrefix()) {
		return w, outOfBounds(desired.ExternalNameField,
			"is %q, but a team's slo labels begin with %q; add that, or remove the annotation", key.Name, t.sloPrefix())
	}
	for i, part := range w.Parts {
		block, err := t.confineBlock(part, series)
		if err != nil {
			return w, err
		}
		w.Parts[i].Address.Namespace = w.Location.Address.Namespace
		w.Parts[i].Want = newWant(part.Want.Key, block, false)
	}
	return w, nil
}

// namespaceFor gives the ruler namespace that a team's object goes to.
func (t Team) namespaceFor(
	ctx context.Context, o desired.Object, loc desired.Location, in desired.Input,
) (string, error) {
	named, own := loc.Address.Namespace, t.rulerNamespace(loc.Cluster.Name)
	if t.MayWrite(named, in.Config.Cluster.Name) {
		return named, nil
	}
	found, err := in.Catalog.Find(ctx,
		desired.Query{Kind: v1alpha1.RuleNamespaceKind, Namespace: t.Name, ExternalName: named})
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(found, func(n desired.Object) bool {
		return n.GetAnnotations()[v1alpha1.AnnotationFollowTenancy] == "true"
	}) {
		const field = "the provider config's spec.tenancy.rulerNamespace"
		return own, cmp.Or(rules.ValidateName(field, own), rules.ValidateFileName(field, own))
	}
	field, fix := inSpec("namespace"), "name that one or none, here and in the objects that this one refers to"
	if o.KindName() == v1alpha1.RuleNamespaceKind {
		field, fix = desired.ExternalNameField, "use that as the external name"
	}
	return "", outOfBounds(field, "gives the ruler namespace %q, but this team's rulerNamespace is %q; %s",
		named, own, fix)
}

func errSourceTenants(field string) error {
	return outOfBounds(field, "asks for other tenants' series, but a team cannot set sourceTenants; remove them")
}

func (t Team) confineBlock(part desired.Part, series Series) (rules.Block, error) {
	b, within := part.Want.Content.Body, desired.ForProvider
	if part.Field != "" {
		within = inSpec(part.Field)
	}
	switch {
	case part.Want.Adopt:
		return b, errAdopt()
	case len(b.Settings.SourceTenants) > 0:
		return b, errSourceTenants(within)
	}
	b.Rules = slices.Clone(b.Rules)
	for i, r := range b.Rules {
		var err error
		field := within
		if b.Generated {
			r, err = t.labelGenerated(r)
		} else {
			field += "." + desired.Indexed("rules", i)
			r, err = t.labelWritten(r, series)
		}
		if err == nil {
			r, err = series.confineRule(r, part.SLO)
		}
		if b.Rules[i] = r; err != nil {
			return b, problem.Within(field, err)
		}
	}
	return b, nil
}

// labelGenerated checks the labels of a generated rule. The rates and totals that
// the SLO reads back have no namespace label, and get none: a new label would cut the
// history of its budget. Their slo label says whose they are.
func (t Team) labelGenerated(r rules.Rule) (rules.Rule, error) {
	if _, labelled := r.Labels[Label]; !labelled && r.Record != "" {
		return r, nil
	}
	return withLabel(r, Label, t.Name)
}

// labelWritten checks a rule that the team wrote, and labels it as the team's.
func (t Team) labelWritten(r rules.Rule, series Series) (rules.Rule, error) {
	if strings.HasPrefix(r.Record, sloSeries) {
		return r, outOfBounds("record",
			"is %q, but only a team's SLOs record %s series; rename it", r.Record, sloSeries)
	}
	name := r.Labels[rules.SLOLabel]
	if name != "" && !strings.HasPrefix(name, t.sloPrefix()) {
		return r, outOfBounds("labels."+rules.SLOLabel,
			"is %q, but a team's slo labels begin with %q; add that, or remove the label", name, t.sloPrefix())
	}
	if name == "" && makesLabel(r.Expr, rules.SLOLabel) {
		return r, outOfBounds("expr", "makes an slo label, but a team's slo labels begin with %q; set it under labels",
			t.sloPrefix())
	}
	labels := map[string]string{Label: t.Name}
	if r.Record != "" {
		// The team can then read what it records, and cannot record what another team reads.
		maps.Copy(labels, series.labels())
	}
	var err error
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if r, err = withLabel(r, label, labels[label]); err != nil {
			break
		}
	}
	return r, err
}

func withLabel(r rules.Rule, label, value string) (rules.Rule, error) {
	if own, set := r.Labels[label]; set && own != value {
		return r, outOfBounds("labels."+label, "is %q on %s, but this team's rules carry %s=%q; remove it",
			own, r.Name(), label, value)
	}
	return r.WithLabels(map[string]string{label: value}), nil
}

// makesLabel reports whether an expression writes a label of that name.
func makesLabel(text, label string) (found bool) {
	expr, err := rules.PromQL.ParseExpr(text)
	if err != nil {
		return false
	}
	parser.Inspect(expr, func(n parser.Node, _ []parser.Node) error {
		var target parser.Expr
		if call, ok := n.(*parser.Call); ok && (call.Func.Name == "label_replace" || call.Func.Name == "label_join") {
			target = call.Args[1]
		} else if sum, ok := n.(*parser.AggregateExpr); ok && sum.Op == parser.COUNT_VALUES {
			target = sum.Param
		} else {
			return nil
		}
		// The name may be in parentheses.
		parser.Inspect(target, func(n parser.Node, _ []parser.Node) error {
			name, ok := n.(*parser.StringLiteral)
			found = found || ok && name.Val == label
			return nil
		})
		return nil
	})
	return found
}
