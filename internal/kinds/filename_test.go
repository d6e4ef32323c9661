package kinds

import (
	"errors"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/problem"
)

func TestANamespaceMustFitTheRulersFileName(t *testing.T) {
	long := strings.Repeat("é", 45)
	for _, c := range []struct {
		flavor           v1alpha1.Flavor
		namespace, group string
		invalid          bool
	}{
		{v1alpha1.FlavorMimir, long, "g", true},
		{v1alpha1.FlavorCortex, "a" + strings.Repeat(" ", 85) + "b", "g", true},
		// Without a namespace, the group's name is used.
		{v1alpha1.FlavorCortex, "", long, true},
		{v1alpha1.FlavorCortex, "shop", long, false},
		{v1alpha1.FlavorCortex, strings.Repeat("é", 42) + "abc", "g", false},
		{v1alpha1.FlavorGrafana, long, "g", false},
	} {
		o := &v1alpha1.RuleGroup{}
		o.Name, o.ForProvider.Namespace = "checkout", c.namespace
		meta.SetExternalName(o, c.group)
		cfg := &v1alpha1.ProviderConfigSpec{Ruler: v1alpha1.RulerConfig{URL: "http://127.0.0.1", Flavor: c.flavor}}
		_, err := Want(t.Context(), o, &desired.Input{Config: cfg, Catalog: noObjects{}})
		e, invalid := errors.AsType[*problem.InvalidError](err)
		if invalid != c.invalid || !invalid && err != nil ||
			invalid && (!strings.HasSuffix(e.Field, "namespace") || !strings.Contains(e.Problem, "shorten it")) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}
