apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-slo
  annotations:
    meta.crossplane.io/source: github.com/provider-slo/provider-slo
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: SLOs, rules and notification routing that many clusters share safely in one Mimir, Cortex or Grafana.
spec:
  capabilities: [safe-start]
  crossplane:
    version: ">=v2.0.0-0"
