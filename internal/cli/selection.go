package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/cli/live"
)

// A selection is the configs that a command covers.
type selection struct {
	*live.Options
	name          string
	allNamespaces bool
}

func selectionFlags(cmd *cobra.Command) *selection {
	s := &selection{Options: backendFlags(cmd)}
	cmd.Flags().StringVar(&s.name, "config", "", "Cover only the backends of the provider config of this name")
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Cover the ProviderConfigs of every namespace")
	return s
}

func (a *app) configs(ctx context.Context, c *live.Cluster, s *selection) ([]live.Config, error) {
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
	configs = slices.DeleteFunc(configs, func(c live.Config) bool { return s.name != "" && c.Name != s.name })
	switch {
	case len(configs) == 0:
		return nil, errors.New("found no provider config; check --context, --namespace and --config")
	case len(configs) > 1 && c.Redirected():
		return nil, errors.New("a URL can stand in for one provider config's only, and there are several; add --config")
	}
	return configs, nil
}
