# What the provider may do. Bind both roles to the identity that it runs as.
#
# The first is what Crossplane grants any provider, and is all that is needed.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-slo
rules:
  - apiGroups: [slo.m.crossplane.io]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch]
  - apiGroups: ["", coordination.k8s.io]
    resources: [secrets, configmaps, events, leases]
    verbs: ["*"]
---
# With this one, deleting a RuleGroup or RuleNamespace that is in use is refused.
# Without it, the deletion is accepted and waits.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: provider-slo-usages
rules:
  - apiGroups: [protection.crossplane.io]
    resources: [usages]
    verbs: [list, create, delete]
