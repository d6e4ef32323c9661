package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/connect"
)

// A selection is the configs that a command covers.
type selection struct {
	*connect.ClusterOptions
	name          string
	allNamespaces bool
}

func selectionFlags(cmd *cobra.Command) *selection {
	s := &selection{ClusterOptions: backendFlags(cmd)}
	cmd.Flags().StringVar(&s.name, "config", "", "Cover only the backends of the provider config of this name")
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Cover the ProviderConfigs of every namespace")
	return s
}

func (a *app) configs(ctx context.Context, c *connect.Cluster, s *selection) ([]connect.Config, error) {
	namespace := a.namespace()
	if s.allNamespaces {
		namespace = ""
	}
	configs, partial, err := c.Configs(ctx, namespace)
	if err != nil {
		return nil, err
	}
	if partial {
		a.note("warning: you may not list ClusterProviderConfigs, so their backends are not covered")
	}
	configs = slices.DeleteFunc(configs, func(c connect.Config) bool { return s.name != "" && c.Name != s.name })
	switch {
	case len(configs) == 0:
		return nil, errors.New("found no provider config; check --context, --namespace and --config")
	case len(configs) > 1 && c.Redirected():
		return nil, errors.New("a URL can stand in for one provider config's only, and there are several; add --config")
	}
	return configs, nil
}
