package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

func TestAdmission(t *testing.T) {
	e := setup(t)
	const ratio = "ratio: {errors: a, total: b}"
	for _, c := range []struct{ kind, spec, want string }{
		{"ServiceLevelObjective", "forProvider: {indicator: {" + ratio + "}}", "is required; give a percentage"},
		{"ServiceLevelObjective", "forProvider: {target: 99}", "give one of ratio"},
		{"ServiceLevelObjective", "forProvider: {target: 999, indicator: {" + ratio + "}}", "must be a percentage"},
		{
			"ServiceLevelObjective",
			"forProvider: {target: 99, indicator: {probe: {success: up}, " + ratio + "}}", "exactly one of ratio",
		},
		{
			"ServiceLevelObjective", "forProvider: {target: 99, indicator: {ratio: {errors: a, good: b, total: c}}}",
			"exactly one of errors and good",
		},
		{
			"ServiceLevelObjective",
			"forProvider: {target: 99, window: month, indicator: {" + ratio + "}}", "forProvider.window",
		},
		{"ServiceLevelObjective", "forProvider: {targt: 99}", `unknown field "spec.forProvider.targt"`},
		{"RuleGroup", "forProvider: {rules: [{record: a, alert: a, expr: up}]}", "exactly one of record and alert"},
		{
			"RuleGroup", "forProvider: {rules: [" + strings.Repeat("{record: a, expr: up},", 2001) + "]}",
			"must have at most 2000 items",
		},
		{
			"RuleNamespace", "forProvider: {groups: [" + strings.Repeat("{name: a},", 501) + "]}",
			"must have at most 500 items",
		},
		{"RuleNamespace", "forProvider: {groups: [{name: a}, {name: a}]}", "Duplicate value"},
		{
			"ProviderConfig",
			"cluster: {name: eu}, ruler: {url: 'https://me:pw@mimir'}", "put a user and password in credentials",
		},
		{
			"ProviderConfig",
			"cluster: {name: eu}, ruler: {url: 'https://mimir', defaultNamespace: '${team}'}", "may use only",
		},
		{
			"ProviderConfig",
			"cluster: {name: eu}, ruler: {url: 'https://mimir'}, lock: {}", "exactly one of lease and etcd",
		},
	} {
		manifest := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: x}\nspec: {%s}\n", v1alpha1.GroupVersion,
			c.kind, c.spec)
		if _, err := e.eu.kubectl(manifest, "create", "--dry-run=server", "--filename=-"); contains(fmt.Sprint(err),
			c.want) != nil {
			t.Errorf("%.100s: got %v, want %q", c.spec, err, c.want)
		}
	}

	grafana := &v1alpha1.GrafanaConfig{URL: stack.GrafanaURL, OrgID: stack.Grafana.NewOrg().ID}
	withGrafana := e.eu.config(func(c *v1alpha1.ProviderConfigSpec) { c.Grafana = grafana })
	withGrafana.Name += "-grafana"
	contact := e.contactPoint("named")
	contact.ForProvider.Backend = v1alpha1.BackendGrafana
	e.eu.create(e.slo("checkout"), withGrafana, contact)
	for _, c := range []struct {
		object     client.Object
		spec, want string
	}{
		{e.slo("checkout"), `{"providerConfigRef": {"name": "other"}}`, "is immutable"},
		{e.eu.config(), `{"cluster": {"name": "other"}}`, "is immutable"},
		{e.eu.config(), `{"ruler": {"tenant": null}}`, "is immutable"},
		{contact, `{"forProvider": {"backend": "Alertmanager"}}`, "is immutable"},
		{withGrafana, `{"grafana": null}`, "cannot be removed"},
	} {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": `+c.spec+`}`))
		if err := e.eu.Client.Patch(t.Context(), c.object, patch); contains(fmt.Sprint(err), c.want) != nil {
			t.Errorf("%s: got %v", c.spec, err)
		}
	}
}
