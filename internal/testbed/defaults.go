package testbed

import (
	"context"
	"fmt"
)

// DefaultTenant is where the default config keeps rules and routing.
const DefaultTenant = "demo"

// The root's receiver drops alerts. Its timings are short, so that a page comes
// while one is looking.
const defaults = `apiVersion: slo.m.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: default}
spec:
  cluster: {name: %s}
  ruler: {url: %[2]q, flavor: Cortex, tenant: %[3]s}
  alertmanager: {url: %[2]q, tenant: %[3]s}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata: {name: nobody, namespace: crossplane-system}
spec: {}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata: {name: root, namespace: crossplane-system}
spec:
  forProvider:
    route: {receiverRef: {name: nobody}, groupBy: [alertname, slo, cluster], groupWait: 1s, groupInterval: 10s}
`

// CreateDefaults gives each cluster a default config for the Cortex at the URL,
// and the same root policy.
func (s *Stack) CreateDefaults(ctx context.Context, cortex string) error {
	for _, c := range s.Clusters() {
		manifests := fmt.Sprintf(defaults, c.Name, cortex, DefaultTenant)
		if _, err := c.Kubectl(ctx, manifests, "apply", "-f", "-"); err != nil {
			return err
		}
		if _, err := c.Kubectl(ctx, "", "wait", "--for=condition=Ready", "--timeout=3m", "-n", crossplaneNamespace,
			"notificationpolicy/root", "contactpoint/nobody"); err != nil {
			return err
		}
		s.say("%s: the default config and the root policy are Ready", c.Name)
	}
	return nil
}
