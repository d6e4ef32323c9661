package demo

import (
	"context"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/internal/slo"
	"github.com/provider-slo/provider-slo/internal/testbed"
)

const prometheusConfig = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: eu, label: ""}
  ruler: {flavor: Prometheus, url: %q, objects: {namespace: %s}}
  alertmanager: {url: %q, configSecret: {namespace: %[2]s, name: %[4]s}}
`

func (r *runner) configurePrometheus(ctx context.Context) (err error) {
	if r.monitoring, err = r.stack.StartMonitoring(ctx); err != nil {
		return err
	}
	r.monitoring.Target.Serve("checkout", 50, 50)
	// A config cannot move to another kind of backend, so the old one goes first, with its users.
	if err := r.shellAll(ctx,
		"helm --kube-context eu uninstall search -n search",
		"kubectl --context eu delete contactpoint/platform clusterproviderconfig/default --timeout=2m"); err != nil {
		return err
	}
	return r.shell(ctx, fmt.Sprintf(prometheusConfig, r.monitoring.PrometheusURL, testbed.MonitoringNamespace,
		r.monitoring.AlertmanagerURL, testbed.AlertmanagerSecret), "kubectl --context eu apply -f -")
}

func (r *runner) installOnPrometheus(ctx context.Context) error {
	if err := r.applyPolicy(ctx, "eu", "eu-on-call"); err != nil {
		return err
	}
	if err := r.shellAll(ctx,
		"helm --kube-context eu install payments examples/team-chart -n shop --set webhook="+r.hooks.URL+"/payments",
		"helm --kube-context eu install checkout examples/chart -n shop",
		"kubectl --context eu -n shop wait slo/checkout --for=condition=Evaluating --timeout=2m",
		"kubectl --context eu -n monitoring get prometheusrules,secrets"); err != nil {
		return err
	}
	page := map[string]string{"alertname": slo.BurnAlert, "severity": "critical", "cluster": "eu"}
	if err := eventually(ctx, func() error {
		if paged := r.hooks.Paths(page); !slices.Equal(paged, []string{"/payments"}) {
			return fmt.Errorf("want eu's page at /payments; it is at %v", paged)
		}
		return nil
	}); err != nil {
		return err
	}
	r.printf("   webhooks: /payments now also has a page from Prometheus: %s\n",
		r.hooks.Received("/payments", page)[0].Annotations["summary"])
	for _, cluster := range []string{"us", "eu"} {
		if _, err := r.stack.Run(ctx, "", "kubectl", "--context", cluster, "-n", "shop", "wait", "slo/checkout",
			"--for=jsonpath={.status.atProvider.budgetRemaining}", "--timeout=2m"); err != nil {
			return err
		}
		if err := r.shell(ctx, "", "kubectl --context "+cluster+" -n shop get slo"); err != nil {
			return err
		}
	}
	return nil
}
