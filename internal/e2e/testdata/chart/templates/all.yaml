apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata: {name: prod}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Release.Namespace }} }
  forProvider:
    groups: [{name: node, rules: [{record: "node:up", expr: sum(up)}]}]
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata: {name: shop}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Release.Namespace }} }
  forProvider:
    namespaceRef: {name: prod}
    rules: [{record: "shop:up", expr: sum(up)}]
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: checkout}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Release.Namespace }} }
  forProvider:
    groupRef: {name: shop}
    target: 99.9
    indicator:
      probe: {success: up}
