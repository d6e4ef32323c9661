# Watches a group that something else owns, and writes nothing.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata:
  name: observed-disks
  annotations:
    crossplane.io/external-name: disks
spec:
  managementPolicies: [Observe]
  forProvider:
    namespace: nodes
