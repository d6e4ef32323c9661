# One budget for all clusters, and tickets only.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: homepage
spec:
  forProvider:
    target: 99.5
    scope: Fleet
    indicator:
      probe:
        success: probe_success{job="homepage"}
    alerting:
      page: {disabled: true}
