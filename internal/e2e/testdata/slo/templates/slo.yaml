apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata: {name: checkout}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Release.Namespace }} }
  forProvider:
    target: 99.9
    indicator:
      ratio: {errors: 'http_requests_total{code=~"5.."}', total: http_requests_total}
