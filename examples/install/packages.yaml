# Apply cluster/runtime.yaml first, and name the registry that you pushed to.
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-slo
spec:
  package: registry.example.org/team/provider-slo:v0.1.0
  runtimeConfigRef: {name: provider-slo}
---
# Optional: ServiceLevel and ServiceLevelClaim.
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-slo
spec:
  package: registry.example.org/team/configuration-slo:v0.1.0
