apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-slo
  annotations:
    meta.crossplane.io/source: github.com/provider-slo/provider-slo
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: ServiceLevel and ServiceLevelClaim, which turn a list of SLOs and a receiver into rules and a route.
spec:
  crossplane:
    version: ">=v2.0.0-0"
  # The provider is no dependency. One would tie this package to a registry, and
  # would install the provider without its runtime config.
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: xpkg.crossplane.io/crossplane-contrib/function-go-templating
      version: ">=v0.13.3"
