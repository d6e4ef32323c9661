package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	kyaml "sigs.k8s.io/yaml"
)

const prometheusConfig = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: eu}
  ruler:
    flavor: VictoriaMetrics
    url: http://127.0.0.1
    defaultNamespace: Shop/EU
    objects: {namespace: monitoring, labels: {release: a, team: shop}}
`

func renderedObjects(t *testing.T, text string, args ...string) (objects []monitoringv1.PrometheusRule) {
	t.Helper()
	got := run(t, text, append([]string{"render", "--format=prometheusrule", "-"}, args...)...)
	for _, document := range strings.Split("\n"+got.Stdout, "\n---\n")[1:] {
		var o monitoringv1.PrometheusRule
		if err := kyaml.UnmarshalStrict([]byte(document), &o); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	if got.Code != 0 || len(objects) == 0 {
		t.Fatalf("got %+v", got)
	}
	return objects
}

func TestRenderGivesPrometheusRulesWithoutAConfig(t *testing.T) {
	for cluster, args := range map[string][]string{"": nil, "eu": {"--cluster=eu"}} {
		args = append(args, "--cluster-label=")
		objects := renderedObjects(t, checkout, append(args, "--label=release=stack")...)
		o := objects[0]
		if len(objects) != 1 || o.Kind != "PrometheusRule" || o.Name != "checkout" || o.Labels["release"] != "stack" {
			t.Fatalf("got %d objects, the first %+v", len(objects), o.ObjectMeta)
		}
		first := o.Spec.Groups[0].Rules[0]
		if !strings.Contains(first.Expr.StrVal, `http_requests_total{job="checkout"}`) ||
			first.Labels["cluster"] != cluster {
			t.Errorf("with %v the first rule is %+v", args, first)
		}
		for i, want := range rendered(t, checkout, args...)[0].Rules {
			got := o.Spec.Groups[0].Rules[i]
			if got.Expr.StrVal != want.Expr || !cmp.Equal(got.Annotations, want.Annotations) {
				t.Errorf("rule %d differs from the rule file's: %+v", i, got)
			}
		}
	}
}

func TestRenderTakesThePlaceAndTheDialectFromTheConfig(t *testing.T) {
	objects := renderedObjects(t, docs(prometheusConfig, checkout, ruleGroup), "--label=release=b")
	o := objects[0]
	if len(objects) != 1 || len(o.Spec.Groups) != 2 || o.Namespace != "monitoring" ||
		!strings.HasPrefix(o.Name, "shop-eu--") ||
		!cmp.Equal(o.Labels, map[string]string{"release": "b", "team": "shop"}) {
		t.Fatalf("got %d objects, the first %+v", len(objects), o.ObjectMeta)
	}
	byFlag := renderedObjects(t, checkout, "--cluster=eu", "--flavor=VictoriaMetrics")[0].Spec.Groups[0].Rules[0].Expr
	if byConfig := o.Spec.Groups[0].Rules[0].Expr; byFlag != byConfig || !strings.Contains(byFlag.StrVal, "increase(") {
		t.Errorf("the flag gives %s, and the config %s", byFlag.StrVal, byConfig.StrVal)
	}
}

func TestRenderRefusesWhatAPrometheusRuleCannotHold(t *testing.T) {
	for words, c := range map[string]struct {
		text, flag string
		code       int
	}{
		"sourceTenants":           {ruleGroup + "    sourceTenants: [a]\n", "--cluster=eu", ExitFound},
		"--label":                 {ruleGroup, "--label=a b=c", 2},
		"--flavor":                {ruleGroup, "--flavor=Loki", 2},
		"--cluster-label":         {ruleGroup, "--cluster-label=slo", 2},
		"need the cluster's name": {checkout, "--cluster-label=region", ExitFound},
	} {
		got := run(t, c.text, "render", "--format=prometheusrule", c.flag, "-")
		if got.Code != c.code || got.Stdout != "" || !strings.Contains(got.Stderr, words) {
			t.Errorf("want %q, got %+v", words, got)
		}
	}
}
