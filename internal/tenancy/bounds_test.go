package tenancy_test

import (
	"fmt"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

const (
	sloKind   = "ServiceLevelObjective"
	indicator = `target: 99, indicator: {ratio: {errors: 'x{code="500"}', total: x}}`
)

func config(seriesMatcher string) *v1alpha1.ProviderConfigSpec {
	return &v1alpha1.ProviderConfigSpec{
		Cluster: v1alpha1.ClusterIdentity{Name: "eu"}, Ruler: v1alpha1.RulerConfig{Flavor: v1alpha1.FlavorMimir},
		Alertmanager: &v1alpha1.AlertmanagerConfig{},
		Tenancy:      &v1alpha1.Tenancy{Trusted: []string{"monitoring"}, SeriesMatcher: seriesMatcher},
	}
}

// object gives one in the namespace shop. forProvider is the inside of a YAML map.
func object(t *testing.T, kind, forProvider string) desired.Object {
	t.Helper()
	o := kinds.Named(kind).New()
	text := fmt.Sprintf("{metadata: {namespace: shop, name: it}, spec: {forProvider: {%s}}}", forProvider)
	if err := yaml.UnmarshalStrict([]byte(text), o); err != nil {
		t.Fatal(err)
	}
	o.SetProviderConfigReference(&xpv2.ProviderConfigReference{})
	if slo, ok := o.(*v1alpha1.ServiceLevelObjective); ok {
		slo.ForProvider.Scope = v1alpha1.ScopeCluster
	}
	return o
}

func want(t *testing.T, cfg *v1alpha1.ProviderConfigSpec, o ...desired.Object) (desired.Wanted, error) {
	t.Helper()
	return kinds.Want(t.Context(), o[0], &desired.Input{Config: cfg, Catalog: manifest.NewCatalog(o)})
}

func TestWhatIsOutOfBoundsNamesItsField(t *testing.T) {
	t.Parallel()
	alert := func(fields string) string { return "rules: [{alert: A, " + fields + "}]" }
	contact := func(kind, settings string) string {
		return fmt.Sprintf("integrations: [{type: %s, settings: {%s}}]", kind, settings)
	}
	for _, c := range []struct{ kind, forProvider, externalName, field string }{
		{"RuleGroup", "adopt: true, " + alert("expr: up"), "", "adopt"},
		{"RuleGroup", "sourceTenants: [other]", "", "sourceTenants"},
		{"RuleGroup", "namespace: platform, " + alert("expr: up"), "", "namespace"},
		{"RuleGroup", alert("expr: up, labels: {namespace: bank}"), "", "rules[0].labels.namespace"},
		{"RuleGroup", alert("expr: up, labels: {namespace: '{{ $labels.to }}'}"), "", "rules[0].labels.namespace"},
		{"RuleGroup", alert("expr: up, labels: {slo: shopping/api}"), "", "rules[0].labels.slo"},
		{"RuleGroup", alert(`expr: 'label_replace(up, ("slo"), "bank/api", "", "")'`), "", "rules[0].expr"},
		{"RuleGroup", alert(`expr: 'count_values("slo", up)'`), "", "rules[0].expr"},
		{"RuleGroup", alert(`expr: 'up{namespace="bank"}'`), "", "rules[0].expr"},
		{"RuleGroup", alert(`expr: 'slo:events:rate5m{slo="bank/api"}'`), "", "rules[0].expr"},
		{"RuleGroup", alert(`expr: info(up)`), "", "rules[0].expr"},
		{"RuleGroup", alert(`expr: up, annotations: {a: '{{ with "up" | query }}x{{ end }}'}`), "", "annotations.a"},
		{"RuleGroup", "rules: [{record: 'slo:events:rate5m', expr: up}]", "", "rules[0].record"},
		{"RuleNamespace", "", "platform", "external-name"},
		{"RuleNamespace", "groups: [{name: g, source_tenants: [b], " + alert("expr: up") + "}]", "shop", "groups[0]"},
		{sloKind, indicator, "bank/api", "external-name"},
		{sloKind, indicator + ", adopt: true", "", "adopt"},
		{sloKind, indicator + ", groupBy: [namespace]", "", "groupBy[0]"},
		{sloKind, indicator + ", labels: {namespace: bank}", "", "labels.namespace"},
		{sloKind, indicator + ", alerting: {page: {labels: {namespace: bank}}}", "", "labels.namespace"},
		{sloKind, indicator + `, alerting: {annotations: {a: '{{ query "up" }}'}}`, "", "annotations.a"},
		{sloKind, `target: 99, indicator: {probe: {success: 'up{namespace="bank"}'}}`, "", "probe.success"},
		{"NotificationPolicy", "route: {receiver: r}", "", "metadata.namespace"},
		{"NotificationRoute", "route: {matchers: [namespace=bank]}", "", "route"},
		{"NotificationRoute", "adopt: true, route: {matchers: [a=b]}", "", "adopt"},
		{"MuteTiming", "adopt: true", "", "adopt"},
		{"ContactPoint", "adopt: true", "", "adopt"},
		{"ContactPoint", contact("opsgenie", "api_url: 'https://team.test'"), "", "settings.api_url"},
		{"ContactPoint", contact("email", "to: a@team.test, smarthost: 'team.test:25'"), "", "settings.smarthost"},
		{"ContactPoint", contact("webhook", "url: 'https://team.test', http_config: {bearer_token_file: token}"), "",
			"settings.http_config.bearer_token_file"},
	} {
		o, cfg := object(t, c.kind, c.forProvider), config(`namespace="${namespace}"`)
		if c.externalName != "" {
			o.SetAnnotations(map[string]string{"crossplane.io/external-name": c.externalName})
		}
		_, err := want(t, cfg, o)
		if !problem.IsInvalid(err) || !strings.Contains(err.Error(), c.field+": ") ||
			!strings.Contains(err.Error(), "tenancy") {
			t.Errorf("%s {%s} gives %v, want an error at %s", c.kind, c.forProvider, err, c.field)
		}
		o.SetNamespace("monitoring")
		if _, err := want(t, cfg, o); err != nil {
			t.Errorf("in a trusted namespace, %s {%s} gives %v", c.kind, c.forProvider, err)
		}
	}
}

func TestATeamsRulesAreConfined(t *testing.T) {
	t.Parallel()
	cfg := config(`team="${namespace}"`)
	cfg.Tenancy.RulerNamespace = "${cluster}/${namespace}"
	w, err := want(t, cfg, object(t, "RuleGroup", `rules: [{record: r, expr: 'sum(up) + sum(slo:events:rate5m)'},
		{alert: A, expr: r, annotations: {a: 'a slow query: {{ $labels.query | printf "query %s" }}'}}]`))
	if err != nil {
		t.Fatal(err)
	}
	wantRules := []rules.Rule{{
		Record: "r", Expr: `sum(up{team="shop"}) + sum(slo:events:rate5m{slo=~"shop/.*"})`,
		Labels: map[string]string{"namespace": "shop", "team": "shop"},
	}, {
		Alert: "A", Expr: `r{team="shop"}`, Labels: map[string]string{"namespace": "shop"},
		Annotations: map[string]string{"a": `a slow query: {{ $labels.query | printf "query %s" }}`},
	}}
	if diff := cmp.Diff(wantRules, w.Parts[0].Want.Content.Body.Rules); diff != "" {
		t.Error(diff)
	}
	if got := w.Parts[0].Address.Namespace; got != "fleet/shop" {
		t.Errorf("the ruler namespace is %q", got)
	}
}

// A team's SLO is the one that a trusted namespace would get with the matcher written out.
func TestATeamsSLOOnlyGainsTheMatcher(t *testing.T) {
	t.Parallel()
	for _, in := range []string{
		`ratio: {errors: 'x{code="500",MORE}', total: 'x{MORE}'}`,
		`ratio: {good: 'x{code="200",MORE}', total: 'x{MORE}'}`,
		`latency: {histogram: 'x{MORE}', threshold: 1}`,
		`probe: {success: 'x{MORE}'}`,
		`query: {errors: 'sum(rate(y{MORE}[{{.window}}]))', total: 'sum(rate(x{MORE}[{{ .window }}]))'}`,
		`query: {errorRatio: 'avg_over_time(max(x{MORE})[{{.window}}:1m])'}`,
	} {
		spec := func(more string) desired.Object {
			return object(t, sloKind, "target: 99, indicator: {"+strings.ReplaceAll(in, "MORE", more)+"}")
		}
		cfg := config(`team="${namespace}"`)
		got, err := want(t, cfg, spec(""))
		cfg.Tenancy = nil
		plain, plainErr := want(t, cfg, spec(`team="shop"`))
		if err != nil || plainErr != nil {
			t.Fatal(err, plainErr)
		}
		a, b := plain.Parts[0].Want, got.Parts[0].Want
		if diff := cmp.Diff(a.Content.Body.Rules, b.Content.Body.Rules); diff != "" || a.Digest != b.Digest {
			t.Errorf("%s: the digests are %s and %s: %s", in, a.Digest, b.Digest, diff)
		}
	}
}

func TestARuleNamespaceCanFollowTenancy(t *testing.T) {
	t.Parallel()
	namespace := object(t, "RuleNamespace", "")
	namespace.SetAnnotations(map[string]string{v1alpha1.AnnotationFollowTenancy: "true"})
	group := object(t, "RuleGroup", "namespaceRef: {name: it}")
	slo := object(t, sloKind, indicator+", groupRef: {name: it}")
	for _, o := range []desired.Object{namespace, group, slo} {
		if w, err := want(t, config(""), o, namespace, group); err != nil || w.Location.Address.Namespace != "shop" {
			t.Errorf("the %s goes to %v: %v", o.KindName(), w.Location.Address, err)
		}
	}
}

func TestABadSeriesMatcherNamesTheConfig(t *testing.T) {
	t.Parallel()
	for _, matcher := range []string{"namespace", `a="b"} or {c="d"`, `cluster="eu"`, `namespace="other"`, " "} {
		_, err := want(t, config(matcher), object(t, sloKind, indicator))
		if !problem.IsInvalid(err) || !strings.Contains(err.Error(), "spec.tenancy.seriesMatcher") {
			t.Errorf("%q gives %v", matcher, err)
		}
	}
}
