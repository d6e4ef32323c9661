# The root of the tree. An empty Alertmanager tenant takes the two together.
# With tenancy, create them in a trusted namespace.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationPolicy
metadata:
  name: platform
spec:
  forProvider:
    route:
      receiverRef: {name: unrouted}
      groupBy: [alertname, slo, severity]
      groupWait: 30s
      repeatInterval: 4h
---
# Without integrations, it drops what no team's route takes, and each such SLO
# shows Routed false. Grafana needs an integration, or its own receiver "empty".
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  name: unrouted
spec:
  forProvider:
    integrations: []
