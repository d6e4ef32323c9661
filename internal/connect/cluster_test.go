package connect

import (
	"context"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

// oneConfig has a ProviderConfig, and answers all other lists with its error.
type oneConfig struct {
	client.Reader
	err error
}

func (r oneConfig) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if local, ok := list.(*v1alpha1.ProviderConfigList); ok {
		local.Items = make([]v1alpha1.ProviderConfig, 1)
		return nil
	}
	return r.err
}

func TestOnlyAMissingRightHidesConfigs(t *testing.T) {
	type result struct {
		Configs         int
		Partial, Failed bool
	}
	for name, c := range map[string]struct {
		err  error
		want result
	}{
		"allowed": {nil, result{Configs: 1}},
		"forbidden": {
			kerrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), result{Configs: 1, Partial: true},
		},
		"timeout": {kerrors.NewTimeoutError("slow", 1), result{Failed: true}},
	} {
		configs, partial, err := (&Cluster{kube: oneConfig{err: c.err}}).Configs(t.Context(), "team")
		if diff := cmp.Diff(c.want, result{len(configs), partial, err != nil}); diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
