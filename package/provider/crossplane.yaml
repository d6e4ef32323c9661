apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-slo
  annotations:
    meta.crossplane.io/source: github.com/provider-slo/provider-slo
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: SLOs, rules and notification routing that many clusters share safely in Mimir, Cortex, Grafana, Prometheus, Thanos or VictoriaMetrics.
    meta.crossplane.io/maintainer: The provider-slo authors
    meta.crossplane.io/readme: |
      Declare SLOs, rule groups and notification routing in Kubernetes. Many clusters can
      write to one tenant, and each changes only what it owns. See docs/install.md in the source.
spec:
  capabilities: [safe-start]
  crossplane:
    version: ">=v2.0.0-0"
