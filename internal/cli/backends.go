package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/store"
)

// backendFlags adds the flags of a command that reaches the backends.
func backendFlags(cmd *cobra.Command) *connect.ClusterOptions {
	o := &connect.ClusterOptions{Timing: store.Timing{Poll: time.Minute, WriteWindow: 5 * time.Second}}
	const usage = "Reach the %s here, as through a port-forward, and not at the config's URL"
	cmd.Flags().StringVar(&o.RulerURL, "ruler-url", "", fmt.Sprintf(usage, "ruler"))
	cmd.Flags().StringVar(&o.RulesURL, "rules-url", "", fmt.Sprintf(usage, "server of ruler.rulesURL"))
	cmd.Flags().StringVar(&o.AlertmanagerURL, "alertmanager-url", "", fmt.Sprintf(usage, "Alertmanager"))
	cmd.Flags().StringVar(&o.GrafanaURL, "grafana-url", "", fmt.Sprintf(usage, "Grafana"))
	return o
}

func (a *app) connect(o connect.ClusterOptions) (*connect.Cluster, error) {
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	config.QPS = -1
	return connect.Dial(config, o)
}
