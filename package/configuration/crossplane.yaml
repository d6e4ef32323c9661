apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-slo
  annotations:
    meta.crossplane.io/source: github.com/provider-slo/provider-slo
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: ServiceLevel and ServiceLevelClaim, which turn a list of SLOs and a receiver into rules and a route.
    meta.crossplane.io/maintainer: The provider-slo authors
    meta.crossplane.io/readme: |
      Install provider-slo first. A ServiceLevel then gives a team its SLOs, their rules
      and a route to its receiver in one object. See docs/composition.md in the source.
spec:
  crossplane:
    # Earlier releases refuse a Configuration that has an activation policy.
    version: ">=v2.0.3-0"
  # The provider is no dependency. One would tie this package to a registry, and
  # would install the provider without its runtime config.
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: xpkg.crossplane.io/crossplane-contrib/function-go-templating
      version: ">=v0.13.3"
