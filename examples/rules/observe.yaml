# Watches a group that something else owns, and writes nothing.
# It chooses its ruler namespace, so with tenancy it needs a trusted namespace.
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
