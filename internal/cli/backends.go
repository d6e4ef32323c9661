package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/provider-slo/provider-slo/internal/backend/turn"
	"github.com/provider-slo/provider-slo/internal/cli/live"
)

// backendFlags adds the flags of a command that reaches the backends.
func backendFlags(cmd *cobra.Command) *live.Options {
	o := &live.Options{Timing: turn.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}}
	const usage = "Reach the %s here, as through a port-forward, and not at the config's URL"
	cmd.Flags().StringVar(&o.RulerURL, "ruler-url", "", fmt.Sprintf(usage, "ruler"))
	cmd.Flags().StringVar(&o.AlertmanagerURL, "alertmanager-url", "", fmt.Sprintf(usage, "Alertmanager"))
	cmd.Flags().StringVar(&o.GrafanaURL, "grafana-url", "", fmt.Sprintf(usage, "Grafana"))
	return o
}

func (a *app) connect(o live.Options) (*live.Cluster, error) {
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.QPS = -1
	return live.Connect(config, o)
}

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
	configs, err := c.Configs(ctx, namespace)
	if err != nil {
		return nil, err
	}
	configs = slices.DeleteFunc(configs, func(c live.Config) bool { return s.name != "" && c.Name != s.name })
	switch {
	case len(configs) == 0:
		return nil, errors.New("found no provider config; check --context, --namespace and --config")
	case len(configs) > 1 && s.RulerURL+s.AlertmanagerURL+s.GrafanaURL != "":
		return nil, errors.New("a URL can stand in for one provider config's only, and there are several; add --config")
	}
	return configs, nil
}

// progress shows what is going on, in one line of a terminal. "" clears it.
func (a *app) progress(text string) {
	if f, ok := a.ErrOut.(*os.File); ok && term.IsTerminal(int(f.Fd())) { //nolint:gosec // A descriptor fits an int.
		_, _ = fmt.Fprintf(f, "\r\x1b[K%.78s", text)
	}
}

// moment reads a time on the calendar, or a duration before now.
func moment(flag, text string, now time.Time) (time.Time, error) {
	if ago, err := model.ParseDuration(strings.TrimPrefix(strings.TrimSuffix(text, " ago"), "-")); err == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.After(now) {
			return now, fmt.Errorf("--%s is in the future; a time without a zone is read as UTC", flag)
		} else if err == nil {
			return t, nil
		}
	}
	return now, fmt.Errorf("--%s is %q; give a time such as 2026-03-01T14:30Z, or how long ago, such as 2h", flag, text)
}
